/* A cursor reads one revision of a world's tree of edits, on one thread. */
#ifndef KARST_RUNTIME_WORLDS_CURSOR_H
#define KARST_RUNTIME_WORLDS_CURSOR_H

#include "base/hash.h"
#include "runtime/store/tree_store.h"
#include "runtime/worlds/blocks.h"

enum {
    /* It holds the last bricks that it gave. The core needs 64 of them. */
    KARSTD_CURSOR_BRICKS = 72
};

typedef struct karstd_cursor {
    karst_brick_store diff; /* The core reads the bricks through this. */
    karstd_edit_cache *cache;
    /* With NULL, the cursor fails with KARST_ERR_UNAVAILABLE rather than wait for the disk. */
    karstd_tree_store *store;
    uint64_t world, digest;
    /* It holds the last one seen at each level. */
    karstd_edit_node *indexes[KARSTD_ROOT_LEVEL + 1];
    karstd_edit_node *bricks[KARSTD_CURSOR_BRICKS];
    size_t bricks_found;
    /* After a failure nodes seem to be missing, so whatever was made of them must be thrown out. */
    karst_problem *problem;
    karst_status status;

    /* To read a mirror, the owner sets these two after opening. */
    karstd_blocks *blocks;
    uint64_t serial;
    karst_zone_key last_block; /* This one was asked for last, if `has_last_block`. */
    bool has_last_block;
    /* Some ground that was read has yet to be loaded, and seemed undug. The blocks are now wanted.
     */
    bool lacks_blocks;
} karstd_cursor;

/* The cursor must then stay where it is. */
void karstd_cursor_open(karstd_cursor *cursor, karstd_edit_cache *cache, karstd_tree_store *store,
                        uint64_t world, uint64_t digest, karst_problem *problem);

/* Returns the cursor's status. */
karst_status karstd_cursor_close(karstd_cursor *cursor);

/* Returns the sum of the node at a place, which is 0 where there is no edit. */
uint64_t karstd_cursor_sum(karstd_cursor *cursor, karstd_place place);

/* Returns the node at a place, held for the caller, or NULL. */
karstd_edit_node *karstd_cursor_hold(karstd_cursor *cursor, karstd_place place);

/* Returns a brick's node, or NULL. The cursor holds it through the next 64 calls. */
const karstd_edit_node *karstd_cursor_brick(karstd_cursor *cursor, karst_brick_key key);

/* Mixes the tile's edits, if it has any, into what was its terrain's id. */
void karstd_cursor_identify(karstd_cursor *cursor, karst_tile_key tile, bool with_props,
                            uint8_t ground[KARST_HASH_SIZE]);

#endif

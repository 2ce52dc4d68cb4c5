/* A mirror holds its world's edits only where they are used. The unit of that is a *block* of
 * 4 x 4 x 4 zones of one LOD. This set lists the blocks that readers have asked for, and says which
 * of them are there. Any thread may ask; only the loop's changes what is there. */
#ifndef KARST_RUNTIME_WORLDS_BLOCKS_H
#define KARST_RUNTIME_WORLDS_BLOCKS_H

#include <uv.h>

#include "base/list.h"
#include "base/table.h"
#include "core/karst_store.h"

enum {
    KARSTD_BLOCK_SIDE = 4,
    KARSTD_BLOCK_ZONES = KARSTD_BLOCK_SIDE * KARSTD_BLOCK_SIDE * KARSTD_BLOCK_SIDE
};

typedef struct karstd_block {
    karst_zone_key first; /* This is its lowest zone. */
    karstd_entry by_key;
    karstd_link link;
    uint64_t since; /* The tree has its edits from this serial on. It is UINT64_MAX while readers
                       must wait for it. */
    bool is_used;   /* A reader has asked for it since the loop last cleared this. */
    bool is_up_to_date; /* The replica has all of its zones. */
    bool was_shown;     /* It has been there before, so views may show its earlier edits. */
} karstd_block;

typedef struct karstd_blocks {
    uv_mutex_t lock; /* It guards the rest, and the fields of every block. */
    karstd_table by_key;
    karstd_link all;
    bool has_changed; /* A block was added or removed since the loop last cleared this. */
} karstd_blocks;

void karstd_blocks_init(karstd_blocks *blocks);
void karstd_blocks_free(karstd_blocks *blocks);

/* Returns the lowest zone of the block that holds a zone. */
karst_zone_key karstd_block_start(karst_zone_key zone);

/* `index` runs from 0 to 63. A zone at the world's edge may not be valid. */
karst_zone_key karstd_block_zone(const karstd_block *block, int index);

/* Tells whether a reader at that serial sees the edits of the zone's block. If nobody has asked for
 * the block yet, it is added. This takes the lock. */
bool karstd_blocks_use(karstd_blocks *blocks, karst_zone_key zone, uint64_t serial);

/* Gives the first and the last of the bricks that a tile reads at a LOD: its own for its ground, or
 * 0 for its props. */
void karstd_bricks_of_tile(karst_tile_key tile, int32_t lod, karst_brick_key *first,
                           karst_brick_key *last);

/* Is karstd_blocks_use for the zones of all those bricks. */
bool karstd_blocks_use_tile(karstd_blocks *blocks, karst_tile_key tile, int32_t lod,
                            uint64_t serial);

/* The caller of these two holds the lock. The first returns NULL if there is no such block. */
karstd_block *karstd_blocks_find(const karstd_blocks *blocks, karst_zone_key zone);
void karstd_blocks_remove(karstd_blocks *blocks, karstd_block *block);

#endif

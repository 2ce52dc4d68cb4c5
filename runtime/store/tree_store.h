/* A world's checkpoint has one row for each node of its tree of edits, in the table `parts`. A
 * fork has rows only for the nodes that it has changed. When a checkpoint replaces a row that a
 * fork may share, that row moves to `kept_parts`.
 *
 * A checkpoint must be stored all at once, and thousands of rows take long. So a large one is first
 * stored as a few *bundles* of rows, which later transactions unpack one after another. Until then
 * a bundle stands in for its rows. A world's bundles must all be unpacked before it gets another
 * checkpoint, or a fork. */
#ifndef KARST_RUNTIME_STORE_TREE_STORE_H
#define KARST_RUNTIME_STORE_TREE_STORE_H

#include <zstd.h>

#include "runtime/store/db.h"
#include "runtime/store/edit_cache.h"

/* This is one thread's way to the stored nodes. The owner sets the first two fields, and zeroes the
 * rest. */
typedef struct karstd_tree_store {
    karstd_db *db;
    karst_isa isa;
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    karst_buffer plain, work, bundle;
    karstd_listing listing; /* It is that of the row that was last unpacked, and lies in `room`. */
    uint8_t room[KARSTD_LISTING_ROOM];
    /* These are the revisions of the checkpoint that is being written, and of the latest that one
     * of its world's forks shares. */
    uint64_t checkpoint, shared_checkpoint;
} karstd_tree_store;

/* A row's key is big-endian, with its axes interleaved, so that neighbours are stored near each
 * other. The table's order is that of memcmp. */
typedef struct karstd_place_key {
    uint8_t bytes[14];
} karstd_place_key;

karstd_place_key karstd_key_of_place(karstd_place place);

/* This is a packed node on its way to its row. A size of 0 removes the row. */
typedef struct karstd_part {
    karstd_place_key key;
    const uint8_t *bytes;
    size_t size;
} karstd_part;

/* This query gives a column of the row that the world $1 had at the place $2 as of its checkpoint
 * $3, which a fork must share. */
#define KARSTD_PART_AT(column)                                                                  \
    "SELECT " column " FROM parts WHERE world = $1 AND place = $2 AND written <= $3 UNION ALL " \
    "SELECT " column " FROM (SELECT * FROM kept_parts WHERE world = $1 AND place = $2 AND "     \
    "written <= $3 ORDER BY written DESC LIMIT 1) AS kept WHERE replaced > $3"

/* This closes the connection too. */
void karstd_tree_store_free(karstd_tree_store *store);

/* Reads a node into the cache, and holds it for the caller. It returns NULL, with a problem, unless
 * the row has that very sum. */
karstd_edit_node *karstd_tree_store_read(karstd_tree_store *store, karstd_edit_cache *cache,
                                         const karstd_edit_node_id *id, karst_problem *problem);

/* Gives the sum of a world's own stored root, or 0 if it has none. */
karst_status karstd_tree_store_read_digest(karstd_tree_store *store, uint64_t world,
                                           uint64_t *digest, karst_problem *problem);

/* Packs a node into `work` as it is stored, and returns its size, or 0 if there is no memory. */
size_t karstd_tree_store_pack(karstd_tree_store *store, karst_scratch *scratch,
                              const karstd_edit_node *node);

/* Does the same for a brick that is in no node, as a frame of samples. */
size_t karstd_tree_store_pack_brick(karstd_tree_store *store, karst_scratch *scratch,
                                    const karst_edit_brick *brick);

/* Unpacks a stored brick into `work` and `listing`. Any bytes are safe: bad ones give the sum 0. */
karst_status karstd_tree_store_unpack(karstd_tree_store *store, karst_brick_key key,
                                      const void *bytes, size_t size, uint64_t *sum,
                                      karst_problem *problem);

/* Starts a checkpoint within the caller's transaction, which must then write each changed node. */
karst_status karstd_tree_store_begin(karstd_tree_store *store, uint64_t world, uint64_t revision,
                                     uint64_t digest, karst_problem *problem);

/* Writes one row of that checkpoint. */
karst_status karstd_tree_store_put(karstd_tree_store *store, uint64_t world,
                                   const karstd_part *part, karst_problem *problem);

/* Writes all of its rows as bundles instead. They are in order of their keys. */
karst_status karstd_tree_store_bundle(karstd_tree_store *store, uint64_t world,
                                      const karstd_part *parts, size_t count,
                                      karst_problem *problem);

karst_status karstd_tree_store_has_bundles(karstd_tree_store *store, uint64_t world, bool *has_any,
                                           karst_problem *problem);

/* Unpacks up to `most` of a world's bundles within the caller's transaction, and counts them. In a
 * shared database the caller has locked the world. */
karst_status karstd_tree_store_unbundle(karstd_tree_store *store, uint64_t world, size_t most,
                                        size_t *count, karst_problem *problem);

/* Packs a node and writes it. A NULL node removes the row. */
karst_status karstd_tree_store_write(karstd_tree_store *store, karst_scratch *scratch,
                                     uint64_t world, karstd_place place,
                                     const karstd_edit_node *node, karst_problem *problem);

#endif

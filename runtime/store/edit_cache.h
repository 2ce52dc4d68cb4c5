/* A world's edits are a tree. Its *nodes* are edit bricks at level 0, and above them indexes that
 * list their children's sums. An index's own sum is the total of those, so the root's is the
 * world's digest, and every node that is read can be checked against its parent.
 *
 * Nodes never change. An edit makes new ones from the brick up to the root, so a digest names one
 * revision of the whole tree. The edit cache holds nodes by place and sum, for all threads. */
#ifndef KARST_RUNTIME_STORE_EDIT_CACHE_H
#define KARST_RUNTIME_STORE_EDIT_CACHE_H

#include <uv.h>

#include "base/buffer.h"
#include "base/list.h"
#include "base/table.h"
#include "core/karst_store.h"
#include "runtime/env/metrics.h"
#include "runtime/store/listing.h"

enum {
    KARSTD_ZONE_LEVEL = 1,
    KARSTD_ROOT_LEVEL = 7 /* The root's children are the LODs. */
};

typedef struct karstd_place {
    uint16_t level, lod;
    uint32_t at[3];
} karstd_place;

karstd_place karstd_place_of_brick(karst_brick_key key);
/* For the place of an index, this returns the first brick under it. */
karst_brick_key karstd_brick_of_place(karstd_place place);

/* Returns the parent's place, and sets `*slot` to this place's number among its children. */
karstd_place karstd_place_above(karstd_place place, uint32_t *slot);
karstd_place karstd_place_below(karstd_place place, uint32_t slot);

/* An index is an array of these, in order of slot. */
typedef struct karstd_child {
    uint64_t sum, slot;
} karstd_child;

/* Returns where in an index a slot is, or would be. */
size_t karstd_child_search(const karstd_child *children, size_t count, uint32_t slot);

typedef struct karstd_edit_node_id {
    uint64_t world, sum;
    karstd_place place;
} karstd_edit_node_id;

typedef struct karstd_edit_node {
    karstd_edit_node_id id;
    karstd_entry in_cache;
    karstd_link by_use;
    uint32_t holds, size;
    uint32_t listing_size, listing_work; /* A brick's listing follows its content. */
    uint64_t content[]; /* This is a karst_edit_brick, or an array of karstd_child. */
} karstd_edit_node;

static inline uint64_t karstd_edit_node_sum(const karstd_edit_node *node)
{
    return node ? node->id.sum : 0;
}

static inline const karst_edit_brick *karstd_edit_node_brick(const karstd_edit_node *node)
{
    return node ? (const void *)node->content : NULL;
}

static inline karstd_listing karstd_edit_node_listing(const karstd_edit_node *node)
{
    return node ? (karstd_listing){(const uint8_t *)node->content + node->size, node->listing_size,
                                   node->listing_work}
                : karstd_listing_empty();
}

enum {
    KARSTD_EDIT_CACHE_SHARDS = 16
};

/* A dig finds or adds about a hundred nodes, so with one lock the workers would keep meeting there.
 * A node's sum picks its shard. */
typedef struct karstd_edit_shard {
    uv_mutex_t lock;
    karstd_table by_id;
    karstd_link unheld; /* Only these nodes can be dropped. The longest unused is first. */
    _Atomic bool may_have_unheld; /* This is read without the lock. */
} karstd_edit_shard;

typedef struct karstd_edit_cache {
    karstd_edit_shard shards[KARSTD_EDIT_CACHE_SHARDS];
    uv_mutex_t lock; /* It guards each world's karstd_versions. */
    _Atomic size_t bytes;
    size_t capacity;
    _Atomic size_t retired_bytes; /* This many are kept only for readers of old revisions. */
    karstd_metrics *metrics;
} karstd_edit_cache;

void karstd_edit_cache_init(karstd_edit_cache *cache, size_t capacity, karstd_metrics *metrics);
void karstd_edit_cache_free(karstd_edit_cache *cache);

/* Tells whether the nodes that are held take up half as much again as the cache's capacity. A cache
 * that is merely full stands at its capacity. */
bool karstd_edit_cache_is_overfull(karstd_edit_cache *cache);

/* Both return a node that is held for the caller. Finding returns NULL if it is not there. Adding
 * copies the content, and the listing unless that is NULL, if the node is not there already. It
 * returns NULL if there is no memory. */
karstd_edit_node *karstd_edit_cache_find(karstd_edit_cache *cache, const karstd_edit_node_id *id);
karstd_edit_node *karstd_edit_cache_add(karstd_edit_cache *cache, const karstd_edit_node_id *id,
                                        const void *content, size_t size,
                                        const karstd_listing *listing);
void karstd_edit_cache_release(karstd_edit_cache *cache, karstd_edit_node *const *held,
                               size_t count); /* Any of the nodes may be NULL. */

/* Releases nodes that are not likely to be wanted again. They are freed if no one else holds
 * them. */
void karstd_edit_cache_discard(karstd_edit_cache *cache, karstd_edit_node *const *held,
                               size_t count);

/* This names one state of a world's tree. */
typedef struct karstd_version {
    /* It grows with each change of the tree. It equals the revision, except in a mirror, whose tree
     * also changes as zones arrive and as edits are predicted. */
    uint64_t serial;
    uint64_t revision, digest;
} karstd_version;

/* The database keeps one version of each place. So a node that an edit has replaced stays in memory
 * for as long as anyone reads a revision from before that edit. */
typedef struct karstd_versions {
    karstd_edit_cache *cache;
    karstd_version latest;        /* A new reader starts here. Only the loop changes it. */
    karstd_link readers, retired; /* Both lists start with the oldest. */
    size_t retired_total;         /* Nodes of this many bytes have been retired so far. */
} karstd_versions;

typedef struct karstd_reader {
    karstd_link link;
    karstd_version version;
    size_t retired_before; /* This was the versions' `retired_total` when it started. */
} karstd_reader;

void karstd_versions_init(karstd_versions *versions);
void karstd_versions_free(karstd_versions *versions);

/* Takes over held nodes that no version from `serial` on has. */
void karstd_versions_retire(karstd_versions *versions, uint64_t serial,
                            karstd_edit_node *const *held, size_t count);
void karstd_versions_publish(karstd_versions *versions, karstd_version version);

/* Returns `retired_total`. A reader keeps in memory as much as that has grown since its start. */
size_t karstd_versions_retired(karstd_versions *versions);

void karstd_reader_start(karstd_versions *versions, karstd_reader *reader);
/* Starts a reader at the version of one that has not stopped. */
void karstd_reader_copy(karstd_versions *versions, karstd_reader *reader, karstd_reader *original);
void karstd_reader_stop(karstd_versions *versions, karstd_reader *reader);

#endif

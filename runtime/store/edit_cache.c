#include "runtime/store/edit_cache.h"

#include <string.h>

#include "base/process.h"

/* ---- Places ---- */

/* A step up from each level drops this many bits of each coordinate. */
static const int BITS[KARSTD_ROOT_LEVEL] = {2, 4, 5, 5, 6, 6, 0};

/* This puts the origin in the middle of a node at every level, and starts zones where the core
 * does. */
#define OFFSET (2U + (8U << 2) + (16U << 6) + (16U << 11) + (32U << 16) + (32U << 22))

karstd_place karstd_place_of_brick(karst_brick_key key)
{
    return (karstd_place){
        0,
        (uint16_t)key.lod,
        {(uint32_t)key.x + OFFSET, (uint32_t)key.y + OFFSET, (uint32_t)key.z + OFFSET}};
}

karst_brick_key karstd_brick_of_place(karstd_place place)
{
    int shift = 0;
    for (int level = 0; level < place.level; level++)
        shift += BITS[level];
    int32_t at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = (int32_t)((place.at[axis] << shift) - OFFSET);
    return (karst_brick_key){place.lod, at[0], at[1], at[2]};
}

karstd_place karstd_place_above(karstd_place place, uint32_t *slot)
{
    int bits = BITS[place.level++];
    *slot = 0;
    for (int axis = 2; axis >= 0; axis--) {
        *slot = *slot << bits | (place.at[axis] & ((1U << bits) - 1));
        place.at[axis] >>= bits;
    }
    if (place.level < KARSTD_ROOT_LEVEL)
        return place;
    *slot = place.lod;
    return (karstd_place){KARSTD_ROOT_LEVEL};
}

karstd_place karstd_place_below(karstd_place place, uint32_t slot)
{
    if (place.level == KARSTD_ROOT_LEVEL)
        return (karstd_place){KARSTD_ROOT_LEVEL - 1, (uint16_t)slot};
    int bits = BITS[--place.level];
    for (int axis = 0; axis < 3; axis++, slot >>= bits)
        place.at[axis] = place.at[axis] << bits | (slot & ((1U << bits) - 1));
    return place;
}

size_t karstd_child_search(const karstd_child *children, size_t count, uint32_t slot)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (children[middle].slot < slot)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* ---- The cache ---- */

static size_t footprint(const karstd_edit_node *node)
{
    return sizeof *node + node->size + node->listing_size + 32;
}

static karstd_edit_shard *shard_of(karstd_edit_cache *cache, const karstd_edit_node_id *id)
{
    return &cache->shards[id->sum % KARSTD_EDIT_CACHE_SHARDS];
}

/* The caller holds the shard's lock, and frees the node after releasing that. */
static void remove_node(karstd_edit_cache *cache, karstd_edit_node *node)
{
    karstd_table_remove(&shard_of(cache, &node->id)->by_id, &node->in_cache);
    cache->bytes -= footprint(node);
}

/* Returns false if all of the shard's nodes are held. */
static bool drop_oldest(karstd_edit_cache *cache, karstd_edit_shard *shard)
{
    if (!shard->may_have_unheld)
        return false;
    uv_mutex_lock(&shard->lock);
    karstd_link *link = karstd_list_pop(&shard->unheld);
    karstd_edit_node *node = link ? KARSTD_OWNER(link, karstd_edit_node, by_use) : NULL;
    if (node)
        remove_node(cache, node);
    else
        shard->may_have_unheld = false;
    uv_mutex_unlock(&shard->lock);
    free(node);
    return link != NULL;
}

/* The shards give up a node each in turn, from the one that `start` picks. */
static void trim(karstd_edit_cache *cache, uint64_t start)
{
    for (int misses = 0; misses < KARSTD_EDIT_CACHE_SHARDS && cache->bytes > cache->capacity;
         start++)
        misses =
            drop_oldest(cache, &cache->shards[start % KARSTD_EDIT_CACHE_SHARDS]) ? 0 : misses + 1;
    karstd_gauge(cache->metrics, KARSTD_EDIT_CACHE_BYTES, cache->bytes);
}

void karstd_edit_cache_init(karstd_edit_cache *cache, size_t capacity, karstd_metrics *metrics)
{
    *cache = (karstd_edit_cache){.capacity = capacity, .metrics = metrics};
    karstd_must_succeed(uv_mutex_init(&cache->lock));
    for (int i = 0; i < KARSTD_EDIT_CACHE_SHARDS; i++) {
        karstd_must_succeed(uv_mutex_init(&cache->shards[i].lock));
        karstd_table_init(&cache->shards[i].by_id, sizeof(karstd_edit_node_id));
        karstd_link_init(&cache->shards[i].unheld);
    }
}

void karstd_edit_cache_free(karstd_edit_cache *cache)
{
    cache->capacity = 0;
    trim(cache, 0);
    for (int i = 0; i < KARSTD_EDIT_CACHE_SHARDS; i++) {
        karstd_table_free(&cache->shards[i].by_id);
        uv_mutex_destroy(&cache->shards[i].lock);
    }
    uv_mutex_destroy(&cache->lock);
}

bool karstd_edit_cache_is_overfull(karstd_edit_cache *cache)
{
    return cache->bytes > cache->capacity + cache->capacity / 2;
}

static karstd_edit_node *hold(const karstd_edit_shard *shard, const karstd_edit_node_id *id)
{
    karstd_entry *found = karstd_table_find(&shard->by_id, id);
    karstd_edit_node *node = found ? KARSTD_OWNER(found, karstd_edit_node, in_cache) : NULL;
    if (node && node->holds++ == 0)
        karstd_link_remove(&node->by_use);
    return node;
}

karstd_edit_node *karstd_edit_cache_find(karstd_edit_cache *cache, const karstd_edit_node_id *id)
{
    karstd_edit_shard *shard = shard_of(cache, id);
    uv_mutex_lock(&shard->lock);
    karstd_edit_node *node = hold(shard, id);
    uv_mutex_unlock(&shard->lock);
    return node;
}

karstd_edit_node *karstd_edit_cache_add(karstd_edit_cache *cache, const karstd_edit_node_id *id,
                                        const void *content, size_t size,
                                        const karstd_listing *listing)
{
    uint32_t listing_size = listing ? listing->size : 0;
    karstd_edit_node *made = malloc(sizeof *made + size + listing_size);
    if (!made)
        return NULL;
    *made = (karstd_edit_node){.id = *id, .holds = 1, .size = (uint32_t)size};
    memcpy(made->content, content, size);
    if (listing_size > 0) {
        memcpy((uint8_t *)made->content + size, listing->bytes, listing_size);
        made->listing_size = listing_size;
        made->listing_work = listing->work;
    }
    karstd_edit_shard *shard = shard_of(cache, id);
    uv_mutex_lock(&shard->lock);
    karstd_edit_node *known = hold(shard, id);
    if (!known) {
        karstd_table_add(&shard->by_id, &made->in_cache, &made->id);
        cache->bytes += footprint(made);
    }
    uv_mutex_unlock(&shard->lock);
    if (known) {
        free(made);
        return known;
    }
    trim(cache, id->sum);
    return made;
}

static void release_all(karstd_edit_cache *cache, karstd_edit_node *const *held, size_t count,
                        bool replaced)
{
    uint64_t last_sum = 0;
    for (size_t i = 0; i < count; i++) {
        karstd_edit_node *node = held[i];
        if (!node)
            continue;
        karstd_edit_shard *shard = shard_of(cache, &node->id);
        last_sum = node->id.sum;
        uv_mutex_lock(&shard->lock);
        bool is_unheld = --node->holds == 0;
        if (is_unheld && replaced) {
            remove_node(cache, node);
        } else if (is_unheld) {
            karstd_list_append(&shard->unheld, &node->by_use);
            shard->may_have_unheld = true;
        }
        uv_mutex_unlock(&shard->lock);
        if (is_unheld && replaced)
            free(node);
    }
    trim(cache, last_sum);
}

void karstd_edit_cache_release(karstd_edit_cache *cache, karstd_edit_node *const *held,
                               size_t count)
{
    release_all(cache, held, count, false);
}

void karstd_edit_cache_discard(karstd_edit_cache *cache, karstd_edit_node *const *held,
                               size_t count)
{
    release_all(cache, held, count, true);
}

/* ---- Versions ---- */

typedef struct retired_nodes {
    karstd_link link;
    uint64_t serial;
    size_t count, bytes;
    karstd_edit_node *nodes[];
} retired_nodes;

void karstd_versions_init(karstd_versions *versions)
{
    *versions = (karstd_versions){0};
    karstd_link_init(&versions->readers);
    karstd_link_init(&versions->retired);
}

/* Releases the lock, which the caller holds, and then the nodes that no reader needs any more. */
static void unlock_and_release(karstd_versions *versions)
{
    karstd_edit_cache *cache = versions->cache;
    karstd_link unneeded;
    karstd_link_init(&unneeded);
    uint64_t oldest =
        karstd_link_alone(&versions->readers)
            ? versions->latest.serial
            : KARSTD_OWNER(versions->readers.next, karstd_reader, link)->version.serial;
    while (!karstd_link_alone(&versions->retired) &&
           KARSTD_OWNER(versions->retired.next, retired_nodes, link)->serial <= oldest)
        karstd_list_append(&unneeded, karstd_list_pop(&versions->retired));
    uv_mutex_unlock(&cache->lock);
    for (karstd_link *link; (link = karstd_list_pop(&unneeded));) {
        retired_nodes *gone = KARSTD_OWNER(link, retired_nodes, link);
        release_all(cache, gone->nodes, gone->count, true);
        cache->retired_bytes -= gone->bytes;
        free(gone);
    }
}

void karstd_versions_free(karstd_versions *versions)
{
    if (!karstd_link_alone(&versions->retired))
        karstd_versions_publish(versions, (karstd_version){UINT64_MAX});
}

void karstd_versions_retire(karstd_versions *versions, uint64_t serial,
                            karstd_edit_node *const *held, size_t count)
{
    retired_nodes *added = karstd_alloc(sizeof *added + count * sizeof(karstd_edit_node *));
    added->serial = serial;
    for (; added->count < count; added->count++) {
        added->nodes[added->count] = held[added->count];
        added->bytes += held[added->count] ? footprint(held[added->count]) : 0;
    }
    uv_mutex_lock(&versions->cache->lock);
    versions->cache->retired_bytes += added->bytes;
    versions->retired_total += added->bytes;
    karstd_list_append(&versions->retired, &added->link);
    uv_mutex_unlock(&versions->cache->lock);
}

void karstd_versions_publish(karstd_versions *versions, karstd_version version)
{
    uv_mutex_lock(&versions->cache->lock);
    versions->latest = version;
    unlock_and_release(versions);
}

size_t karstd_versions_retired(karstd_versions *versions)
{
    uv_mutex_lock(&versions->cache->lock);
    size_t bytes = versions->retired_total;
    uv_mutex_unlock(&versions->cache->lock);
    return bytes;
}

void karstd_reader_start(karstd_versions *versions, karstd_reader *reader)
{
    uv_mutex_lock(&versions->cache->lock);
    reader->version = versions->latest;
    reader->retired_before = versions->retired_total;
    karstd_list_append(&versions->readers, &reader->link);
    uv_mutex_unlock(&versions->cache->lock);
}

void karstd_reader_copy(karstd_versions *versions, karstd_reader *reader, karstd_reader *original)
{
    uv_mutex_lock(&versions->cache->lock);
    *reader = *original;
    karstd_list_prepend(&original->link, &reader->link); /* So it comes next, in order of age. */
    uv_mutex_unlock(&versions->cache->lock);
}

void karstd_reader_stop(karstd_versions *versions, karstd_reader *reader)
{
    uv_mutex_lock(&versions->cache->lock);
    karstd_link_remove(&reader->link);
    unlock_and_release(versions);
}

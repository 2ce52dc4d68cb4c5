#include "runtime/store/edit_cache.h"

#include <string.h>

#include "base/process.h"

/* ---- Places ---- */

/* Bits of each coordinate that a step up from a level takes away. */
static const int BITS[KARSTD_ROOT_LEVEL] = {2, 4, 5, 5, 6, 6, 0};

/* It puts the origin in the middle of a part at every level, and starts zones where the core does.
 */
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

static size_t footprint(const karstd_part *part)
{
    return sizeof *part + part->size + 32;
}

static void trim(karstd_parts *parts)
{
    while (parts->bytes > parts->capacity && !karstd_link_alone(&parts->unheld)) {
        karstd_part *part = KARSTD_OWNER(karstd_list_pop(&parts->unheld), karstd_part, by_use);
        karstd_table_remove(&parts->by_id, &part->in_cache);
        parts->bytes -= footprint(part);
        free(part);
    }
    karstd_gauge(parts->metrics, KARSTD_EDIT_CACHE_BYTES, parts->bytes);
}

void karstd_parts_init(karstd_parts *parts, size_t capacity, karstd_metrics *metrics)
{
    *parts = (karstd_parts){.capacity = capacity, .metrics = metrics};
    karstd_must_succeed(uv_mutex_init(&parts->lock));
    karstd_table_init(&parts->by_id, sizeof(karstd_part_id));
    karstd_link_init(&parts->unheld);
}

void karstd_parts_free(karstd_parts *parts)
{
    parts->capacity = 0;
    trim(parts);
    karstd_table_free(&parts->by_id);
    uv_mutex_destroy(&parts->lock);
}

static karstd_part *hold(const karstd_parts *parts, const karstd_part_id *id)
{
    karstd_entry *node = karstd_table_find(&parts->by_id, id);
    karstd_part *part = node ? KARSTD_OWNER(node, karstd_part, in_cache) : NULL;
    if (part && part->holds++ == 0)
        karstd_link_remove(&part->by_use);
    return part;
}

karstd_part *karstd_parts_find(karstd_parts *parts, const karstd_part_id *id)
{
    uv_mutex_lock(&parts->lock);
    karstd_part *part = hold(parts, id);
    uv_mutex_unlock(&parts->lock);
    return part;
}

karstd_part *karstd_parts_add(karstd_parts *parts, const karstd_part_id *id, const void *content,
                              size_t size)
{
    karstd_part *made = karstd_must(malloc(sizeof *made + size));
    *made = (karstd_part){.id = *id, .holds = 1, .size = (uint32_t)size};
    memcpy(made->content, content, size);
    uv_mutex_lock(&parts->lock);
    karstd_part *known = hold(parts, id);
    if (!known) {
        karstd_table_add(&parts->by_id, &made->in_cache, &made->id);
        parts->bytes += footprint(made);
        trim(parts);
    }
    uv_mutex_unlock(&parts->lock);
    if (!known)
        return made;
    free(made);
    return known;
}

/* With the lock held. */
static void release(karstd_parts *parts, karstd_part *part, bool replaced)
{
    if (!part || --part->holds > 0)
        return;
    if (!replaced) {
        karstd_list_append(&parts->unheld, &part->by_use);
        return;
    }
    karstd_table_remove(&parts->by_id, &part->in_cache);
    parts->bytes -= footprint(part);
    free(part);
}

static void release_all(karstd_parts *parts, karstd_part *const *held, size_t count, bool replaced)
{
    uv_mutex_lock(&parts->lock);
    for (size_t i = 0; i < count; i++)
        release(parts, held[i], replaced);
    trim(parts);
    uv_mutex_unlock(&parts->lock);
}

void karstd_parts_release(karstd_parts *parts, karstd_part *const *held, size_t count)
{
    release_all(parts, held, count, false);
}

void karstd_parts_discard(karstd_parts *parts, karstd_part *const *held, size_t count)
{
    release_all(parts, held, count, true);
}

/* ---- Versions ---- */

typedef struct retirees {
    karstd_link link;
    uint64_t revision;
    size_t count;
    karstd_part *parts[];
} retirees;

void karstd_versions_init(karstd_versions *versions)
{
    *versions = (karstd_versions){0};
    karstd_link_init(&versions->readers);
    karstd_link_init(&versions->retired);
}

/* With the lock held. */
static void release_retired(karstd_versions *versions)
{
    uint64_t oldest = karstd_link_alone(&versions->readers)
                          ? versions->revision
                          : KARSTD_OWNER(versions->readers.next, karstd_reader, link)->revision;
    while (!karstd_link_alone(&versions->retired) &&
           KARSTD_OWNER(versions->retired.next, retirees, link)->revision <= oldest) {
        retirees *gone = KARSTD_OWNER(karstd_list_pop(&versions->retired), retirees, link);
        for (size_t i = 0; i < gone->count; i++)
            release(versions->parts, gone->parts[i], true);
        free(gone);
    }
}

void karstd_versions_free(karstd_versions *versions)
{
    if (!karstd_link_alone(&versions->retired))
        karstd_versions_publish(versions, UINT64_MAX, 0);
}

void karstd_versions_retire(karstd_versions *versions, uint64_t revision, karstd_part *const *held,
                            size_t count)
{
    retirees *added = karstd_alloc(sizeof *added + count * sizeof(karstd_part *));
    added->revision = revision;
    for (; added->count < count; added->count++)
        added->parts[added->count] = held[added->count];
    uv_mutex_lock(&versions->parts->lock);
    karstd_list_append(&versions->retired, &added->link);
    uv_mutex_unlock(&versions->parts->lock);
}

void karstd_versions_publish(karstd_versions *versions, uint64_t revision, uint64_t digest)
{
    uv_mutex_lock(&versions->parts->lock);
    versions->revision = revision;
    versions->digest = digest;
    release_retired(versions);
    uv_mutex_unlock(&versions->parts->lock);
}

void karstd_reader_start(karstd_versions *versions, karstd_reader *reader)
{
    uv_mutex_lock(&versions->parts->lock);
    reader->revision = versions->revision;
    reader->digest = versions->digest;
    karstd_list_append(&versions->readers, &reader->link);
    uv_mutex_unlock(&versions->parts->lock);
}

void karstd_reader_stop(karstd_versions *versions, karstd_reader *reader)
{
    uv_mutex_lock(&versions->parts->lock);
    karstd_link_remove(&reader->link);
    release_retired(versions);
    uv_mutex_unlock(&versions->parts->lock);
}

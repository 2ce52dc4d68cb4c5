#include "client-lib/focus.h"

#include <stdlib.h>
#include <string.h>

#include "core/karst_store.h"

typedef struct ranked_zone {
    karst_zone_key key;
    int32_t rank;
} ranked_zone;

void karst_focus_free(karst_focus *focus)
{
    karst_buffer_free(&focus->centers);
    karst_buffer_free(&focus->wanted);
    karst_buffer_free(&focus->held);
}

static size_t count_of(const karst_buffer *zones)
{
    return zones->size / sizeof(karst_zone_key);
}

static karst_zone_key *keys_of(const karst_buffer *zones)
{
    return (void *)zones->bytes;
}

bool karst_focus_set(karst_focus *focus, const karst_point *places, uint32_t count)
{
    size_t lods = (size_t)focus->coarsest_lod + 1, before = count_of(&focus->centers);
    if (!karst_buffer_reserve(&focus->centers, (count * lods + 1) * sizeof(karst_zone_key)))
        return false;
    karst_zone_key *centers = keys_of(&focus->centers);
    focus->moved |= before != count * lods;
    for (size_t i = 0; i < count * lods; i++) {
        karst_zone_key center = karst_zone_at(places[i / lods], (int32_t)(i % lods));
        focus->moved = focus->moved || memcmp(&center, &centers[i], sizeof center) != 0;
        centers[i] = center;
    }
    focus->centers.size = count * lods * sizeof *centers;
    return true;
}

static int by_key(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(karst_zone_key));
}

static int by_rank(const void *a, const void *b)
{
    int order = ((const ranked_zone *)a)->rank - ((const ranked_zone *)b)->rank;
    return order ? order : by_key(a, b);
}

static int by_key_then_rank(const void *a, const void *b)
{
    return by_key(a, b) ? by_key(a, b) : by_rank(a, b);
}

static size_t list_around(karst_zone_key center, int32_t radius, ranked_zone *zones)
{
    int32_t side = 2 * radius + 1;
    size_t count = 0;
    for (int32_t i = 0; i < side * side * side; i++) {
        int32_t x = i % side - radius, y = i / side % side - radius, z = i / side / side - radius;
        /* The rank is the squared distance, in quarters of a LOD 0 zone. A zone's own size counts a
         * little. */
        zones[count] = (ranked_zone){{center.lod, center.x + x, center.y + y, center.z + z},
                                     (4 * (x * x + y * y + z * z) + 1) << 2 * center.lod};
        count += karst_zone_valid(zones[count].key) != 0;
    }
    return count;
}

static bool list_wanted(karst_focus *focus)
{
    size_t side = 2 * (size_t)focus->radius + 1, count = 0, kept = 0;
    ranked_zone *zones = calloc(count_of(&focus->centers) * side * side * side + 1, sizeof *zones);
    if (!zones)
        return false;
    for (size_t i = 0; i < count_of(&focus->centers); i++)
        count += list_around(keys_of(&focus->centers)[i], focus->radius, zones + count);
    qsort(zones, count, sizeof *zones, by_key_then_rank);
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || by_key(&zones[kept - 1], &zones[i]) != 0)
            zones[kept++] = zones[i];
    }
    qsort(zones, kept, sizeof *zones, by_rank);
    focus->wanted.size = 0;
    bool listed = true;
    for (size_t i = 0; i < kept && listed; i++)
        listed = karst_buffer_append(&focus->wanted, &zones[i].key, sizeof zones[i].key);
    free(zones);
    return listed;
}

static bool is_near(const karst_focus *focus, karst_zone_key zone)
{
    for (size_t i = (size_t)zone.lod; i < count_of(&focus->centers);
         i += (size_t)focus->coarsest_lod + 1) {
        karst_zone_key center = keys_of(&focus->centers)[i];
        int32_t reach = focus->radius + 1;
        if (abs(zone.x - center.x) <= reach && abs(zone.y - center.y) <= reach &&
            abs(zone.z - center.z) <= reach)
            return true;
    }
    return false;
}

bool karst_focus_update(karst_focus *focus, karst_replica *replica)
{
    if (!focus->moved)
        return true;
    if (!list_wanted(focus) ||
        !karst_buffer_append(&focus->held, focus->wanted.bytes, focus->wanted.size))
        return false;
    focus->moved = false;
    karst_zone_key *held = keys_of(&focus->held);
    size_t count = count_of(&focus->held), kept = 0;
    if (count > 0)
        qsort(held, count, sizeof *held, by_key);
    for (size_t i = 0; i < count; i++) {
        if (!is_near(focus, held[i]))
            karst_replica_drop(replica, held[i]);
        else if (kept == 0 || by_key(&held[kept - 1], &held[i]) != 0)
            held[kept++] = held[i];
    }
    focus->held.size = kept * sizeof *held;
    return true;
}

uint32_t karst_focus_missing(const karst_focus *focus, const karst_replica *replica,
                             karst_zone_key *zones, uint32_t capacity)
{
    uint32_t missing = 0;
    for (size_t i = 0; i < count_of(&focus->wanted); i++) {
        karst_zone_key zone = keys_of(&focus->wanted)[i];
        if (!karst_replica_holds(replica, zone) && missing++ < capacity)
            zones[missing - 1] = zone;
    }
    return missing;
}

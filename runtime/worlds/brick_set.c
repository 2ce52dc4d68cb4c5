#include "runtime/worlds/brick_set.h"

#include <stdlib.h>

#include "base/regions.h"

typedef struct member {
    karst_zone_key zone;
    karstd_entry by_zone;
    karstd_link link;
    uint64_t slots;
} member;

void karstd_brick_set_init(karstd_brick_set *set)
{
    karstd_table_init(&set->by_zone, sizeof(karst_zone_key));
    karstd_link_init(&set->zones);
    set->bytes = 0;
}

void karstd_brick_set_free(karstd_brick_set *set)
{
    karstd_table_free(&set->by_zone);
    for (karstd_link *link; (link = karstd_list_pop(&set->zones));)
        free(KARSTD_OWNER(link, member, link));
}

static member *find(const karstd_brick_set *set, karst_zone_key zone)
{
    karstd_entry *found = karstd_table_find(&set->by_zone, &zone);
    return found ? KARSTD_OWNER(found, member, by_zone) : NULL;
}

bool karstd_brick_set_add(karstd_brick_set *set, karst_zone_key zone, uint64_t slots)
{
    member *own = find(set, zone);
    if (!own) {
        if (!(own = calloc(1, sizeof *own)))
            return false;
        own->zone = zone;
        karstd_table_add(&set->by_zone, &own->by_zone, &own->zone);
        karstd_list_append(&set->zones, &own->link);
        set->bytes += sizeof *own;
    }
    own->slots |= slots;
    return true;
}

uint64_t karstd_brick_set_slots(const karstd_brick_set *set, karst_zone_key zone)
{
    const member *own = find(set, zone);
    return own ? own->slots : 0;
}

static uint64_t slot_of(karst_brick_key key)
{
    karst_brick_key first = karst_brick_in(karst_zone_of(key), 0);
    return UINT64_C(1) << (key.x - first.x + 4 * (key.y - first.y) + 16 * (key.z - first.z));
}

bool karstd_brick_set_add_one(karstd_brick_set *set, karst_brick_key key)
{
    return karstd_brick_set_add(set, karst_zone_of(key), slot_of(key));
}

bool karstd_brick_set_has(const karstd_brick_set *set, karst_brick_key key)
{
    return karstd_brick_set_slots(set, karst_zone_of(key)) & slot_of(key);
}

bool karstd_brick_set_pop(karstd_brick_set *set, karst_brick_key *key)
{
    KARSTD_EACH (member, first, &set->zones, link) {
        for (int32_t slot = 0; slot < KARST_ZONE_BRICKS; slot++) {
            if (!(first->slots >> slot & 1))
                continue;
            first->slots &= first->slots - 1;
            *key = karst_brick_in(first->zone, slot);
            return true;
        }
        karstd_table_remove(&set->by_zone, &first->by_zone);
        karstd_link_remove(&first->link);
        set->bytes -= sizeof *first;
        free(first);
    }
    return false;
}

/* Gives the lowest and the highest of the bricks that come within `cells` of some voxels. */
static void bricks_near(int32_t lod, const karst_region *voxels, int32_t cells,
                        karst_brick_key *low, karst_brick_key *high)
{
    karst_region points;
    lod = karstd_lattice_lod(lod);
    for (int axis = 0; axis < 3; axis++) {
        points.low[axis] = (karst_within(voxels->low[axis], KARST_WORLD_EDGE) >> lod) - cells;
        points.high[axis] = (karst_within(voxels->high[axis], KARST_WORLD_EDGE) >> lod) + cells;
    }
    *low = karstd_brick_at(lod, points.low);
    *high = karstd_brick_at(lod, points.high);
}

uint64_t karstd_slots_near(karst_zone_key zone, const karst_region *voxels, int32_t cells)
{
    karst_brick_key low, high, first = karst_brick_in(zone, 0);
    bricks_near(zone.lod, voxels, cells, &low, &high);
    uint64_t xs = 0, ys = 0, zs = 0;
    for (int32_t i = 0; i < 4; i++) {
        if (low.x <= first.x + i && first.x + i <= high.x)
            xs |= UINT64_C(0x1111111111111111) << i;
        if (low.y <= first.y + i && first.y + i <= high.y)
            ys |= UINT64_C(0x000f000f000f000f) << 4 * i;
        if (low.z <= first.z + i && first.z + i <= high.z)
            zs |= UINT64_C(0xffff) << 16 * i;
    }
    return xs & ys & zs;
}

bool karstd_brick_set_add_near(karstd_brick_set *set, int32_t lod, const karst_region *voxels,
                               int32_t cells)
{
    karst_brick_key low, high;
    bricks_near(lod, voxels, cells, &low, &high);
    karst_zone_key first = karst_zone_of(low), last = karst_zone_of(high), zone = first;
    zone.lod = lod;
    bool fits = true;
    for (zone.z = first.z; zone.z <= last.z; zone.z++)
        for (zone.y = first.y; zone.y <= last.y; zone.y++)
            for (zone.x = first.x; fits && zone.x <= last.x; zone.x++)
                fits = karstd_brick_set_add(set, zone, karstd_slots_near(zone, voxels, cells));
    return fits;
}

karst_region karstd_brick_points(karst_brick_key key)
{
    return (karst_region){{16 * key.x - 8, 16 * key.y - 8, 16 * key.z - 8},
                          {16 * key.x + 7, 16 * key.y + 7, 16 * key.z + 7}};
}

karst_region karstd_brick_voxel(karst_brick_key key, int32_t index)
{
    karst_region voxel = karstd_brick_points(key);
    for (int axis = 0; axis < 3; axis++)
        voxel.low[axis] = voxel.high[axis] =
            (voxel.low[axis] + (index >> 4 * axis & 15)) * (1 << karstd_lattice_lod(key.lod));
    return voxel;
}

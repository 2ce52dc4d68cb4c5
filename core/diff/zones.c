/* This file has a replica's hash tables of zones. */
#include "core/diff/replica.h"
#include "core/math/hash.h"

void *karst_replica_allocate(karst_replica *replica, size_t size)
{
    void *memory = replica->def.allocate(replica->def.context, size);
    replica->failed |= !memory;
    return memory;
}

void karst_replica_release(karst_replica *replica, void *memory)
{
    if (memory)
        replica->def.release(replica->def.context, memory);
}

static void *take_zeros(karst_replica *replica, size_t size)
{
    void *memory = karst_replica_allocate(replica, size);
    return memory ? memset(memory, 0, size) : NULL;
}

/* It gives the link that points to the zone, or the NULL at the end of its bucket. The table must
 * have buckets. */
static karst_zone **link_to(const karst_zones *zones, karst_zone_key key)
{
    uint64_t hash =
        karst_salt_pair((uint32_t)key.x | (uint64_t)(uint32_t)key.lod << 32, key.y, key.z);
    karst_zone **link = &zones->buckets[hash & (zones->bucket_count - 1)];
    while (*link && memcmp(&(*link)->key, &key, sizeof key) != 0)
        link = &(*link)->next;
    return link;
}

karst_zone *karst_zones_find(const karst_zones *zones, karst_zone_key key)
{
    return zones->count ? *link_to(zones, key) : NULL;
}

static bool grow(karst_replica *replica, karst_zones *zones)
{
    karst_zones old = *zones;
    size_t count = old.bucket_count ? 2 * old.bucket_count : 64;
    karst_zone **buckets = take_zeros(replica, count * sizeof(karst_zone *));
    if (!buckets)
        return false;
    zones->buckets = buckets;
    zones->bucket_count = count;
    for (size_t i = 0; i < old.bucket_count; i++) {
        for (karst_zone *zone = old.buckets[i], *next; zone; zone = next) {
            next = zone->next;
            zone->next = NULL;
            *link_to(zones, zone->key) = zone;
        }
    }
    karst_replica_release(replica, (void *)old.buckets);
    return true;
}

karst_zone *karst_zones_add(karst_replica *replica, karst_zones *zones, karst_zone_key key)
{
    karst_zone *zone = karst_zones_find(zones, key);
    if (zone || (zones->count == zones->bucket_count && !grow(replica, zones)))
        return zone;
    zone = take_zeros(replica, sizeof *zone);
    if (zone) {
        zone->key = key;
        *link_to(zones, key) = zone;
        zones->count++;
    }
    return zone;
}

static void remove_first(karst_replica *replica, karst_zones *zones, karst_zone **link)
{
    karst_zone *zone = *link;
    *link = zone->next;
    zones->count--;
    zones->sum -= zone->sum;
    for (int32_t slot = 0; zone->bricks && slot < KARST_ZONE_BRICKS; slot++)
        karst_replica_release(replica, zone->bricks[slot]);
    karst_replica_release(replica, (void *)zone->bricks);
    karst_replica_release(replica, zone);
}

void karst_zones_remove(karst_replica *replica, karst_zones *zones, karst_zone_key key)
{
    if (karst_zones_find(zones, key))
        remove_first(replica, zones, link_to(zones, key));
}

void karst_zones_clear(karst_replica *replica, karst_zones *zones)
{
    for (size_t i = 0; i < zones->bucket_count; i++)
        while (zones->buckets[i])
            remove_first(replica, zones, &zones->buckets[i]);
    karst_replica_release(replica, (void *)zones->buckets);
    *zones = (karst_zones){0};
}

void karst_zones_put(karst_replica *replica, karst_zones *zones, karst_brick_key key,
                     const karst_edit_brick *brick)
{
    karst_zone *zone = karst_zones_add(replica, zones, karst_zone_of(key));
    if (zone && !zone->bricks)
        zone->bricks = take_zeros(replica, KARST_ZONE_BRICKS * sizeof(karst_edit_brick *));
    if (!zone || !zone->bricks)
        return;
    karst_edit_brick **slot = &zone->bricks[karst_slot_of(key)];
    uint64_t change = 0 - (*slot ? (*slot)->sum : 0);
    karst_replica_release(replica, *slot);
    *slot = brick ? karst_replica_allocate(replica, karst_brick_size(brick)) : NULL;
    if (*slot) {
        memcpy(*slot, brick, karst_brick_size(brick));
        change += brick->sum;
    }
    zone->set |= UINT64_C(1) << karst_slot_of(key);
    zone->sum += change;
    zones->sum += change;
}

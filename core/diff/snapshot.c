/* A replica's zones, to and from snapshots. */
#include "core/diff/replica.h"

/* Without a replica it only checks. */
static void read_zone(karst_reader *in, karst_scratch *scratch, karst_replica *replica,
                      uint64_t revision)
{
    karst_zone_key key = karst_zone_key_read(in);
    uint64_t present = karst_get_unsigned(in, UINT64_MAX), sum = 0;
    scratch->used = 0;
    karst_edit_brick *draft = karst_brick_take(scratch);
    if (replica) {
        karst_zones_remove(replica, &replica->confirmed, key);
        karst_zone *zone = karst_zones_add(replica, &replica->confirmed, key);
        if (zone)
            zone->as_of = revision;
    }
    for (uint64_t rest = present; rest && !in->bad; rest &= rest - 1) {
        karst_brick_key at = karst_brick_in(key, karst_lowest_bit(rest));
        const karst_edit_brick *brick = karst_brick_parse(scratch->isa, in, at, draft);
        sum += brick ? brick->sum : 0;
        if (replica)
            karst_zones_put(replica, &replica->confirmed, at, brick);
    }
    if (present && karst_get_sum(in) != sum)
        in->bad = true;
}

karst_status karst_replica_load(karst_replica *replica, karst_scratch *scratch,
                                const void *snapshot, size_t size)
{
    karst_reader in = {snapshot, size, false};
    uint64_t version = karst_get_unsigned(&in, UINT64_MAX);
    if (version < 1 || version > KARST_SNAPSHOT_VERSION)
        return in.bad ? KARST_ERR_BAD_REQUEST : KARST_ERR_VERSION;
    if (version > 1 && karst_get_sum(&in) != replica->plan.terrain_sum)
        return in.bad ? KARST_ERR_BAD_REQUEST : KARST_ERR_DIVERGED;
    uint64_t revision = karst_get_unsigned(&in, UINT64_MAX);
    bool whole = karst_get_unsigned(&in, 1);
    karst_reader trial = in;
    while (trial.left > 0 && !trial.bad)
        read_zone(&trial, scratch, NULL, 0);
    if (trial.bad)
        return KARST_ERR_BAD_REQUEST;
    /* A whole replica's digest would not hold with a zone from ahead of it. */
    if (!whole &&
        (revision < replica->revision || (replica->whole && revision > replica->revision)))
        return KARST_ERR_CONFLICT;
    if (whole) {
        karst_zones_clear(replica, &replica->confirmed);
        replica->revision = revision;
        replica->whole = true;
    }
    while (in.left > 0 && !replica->failed)
        read_zone(&in, scratch, replica, revision);
    return karst_replica_conclude(replica, scratch, KARST_OK);
}

typedef struct choice {
    const karst_replica *replica;
    karst_scratch *scratch;
    const karst_zone_key *zones;
    uint32_t count;
} choice;

static void write_zone(const choice *of, karst_zone_key key, karst_writer *out)
{
    static const karst_edit_brick *const none[KARST_ZONE_BRICKS] = {NULL};
    const karst_zone *zone = karst_zones_find(&of->replica->confirmed, key);
    karst_snapshot_add(out, of->scratch, key,
                       zone && zone->bricks ? (const karst_edit_brick *const *)zone->bricks : none);
}

static void write_snapshot(const void *context, karst_writer *out)
{
    const choice *of = context;
    const karst_zones *all = &of->replica->confirmed;
    karst_snapshot_begin(out, KARST_SNAPSHOT_VERSION, &of->replica->plan, of->replica->revision,
                         !of->zones);
    for (uint32_t i = 0; of->zones && i < of->count; i++)
        write_zone(of, of->zones[i], out);
    for (size_t i = 0; !of->zones && i < all->bucket_count; i++)
        for (const karst_zone *zone = all->buckets[i]; zone; zone = zone->next)
            write_zone(of, zone->key, out);
}

karst_status karst_replica_snapshot(karst_replica *replica, karst_scratch *scratch,
                                    const karst_zone_key *zones, uint32_t count,
                                    const uint8_t **snapshot, size_t *size)
{
    for (uint32_t i = 0; zones && i < count; i++) {
        const karst_zone *zone = karst_zones_find(&replica->confirmed, zones[i]);
        if (!karst_zone_valid(zones[i]))
            return KARST_ERR_OUT_OF_RANGE;
        if (zone ? zone->as_of > replica->revision : !replica->whole)
            return KARST_ERR_UNAVAILABLE;
    }
    if (!zones && !replica->whole)
        return KARST_ERR_UNAVAILABLE;
    return karst_replica_write(replica, write_snapshot, &(choice){replica, scratch, zones, count},
                               snapshot, size);
}

/* This is the inside of a replica. */
#ifndef KARST_DIFF_REPLICA_H
#define KARST_DIFF_REPLICA_H

#include "core/diff/formats.h"
#include "core/field/plan.h"

typedef struct karst_zone {
    struct karst_zone *next;
    karst_zone_key key;
    uint64_t sum;
    uint64_t as_of; /* This is the revision of its snapshot: it has that edit and all before. */
    /* It is NULL while the zone has no brick. Among predictions, `set` tells which slots hide the
     * confirmed brick. */
    karst_edit_brick **bricks;
    uint64_t set;
} karst_zone;

typedef struct karst_zones {
    karst_zone **buckets;
    size_t bucket_count, count;
    uint64_t sum;
} karst_zones;

typedef struct karst_prediction {
    struct karst_prediction *next;
    uint64_t tag;
    uint32_t count;
    karst_stroke2 strokes[];
} karst_prediction;

struct karst_replica {
    karst_replica_def def;
    karst_plan plan; /* This plan sees `diff`. */
    karst_brick_store diff;
    uint64_t revision;
    uint64_t loaded_revision; /* No zone is as of a later revision than this. */
    bool whole;
    bool failed; /* Memory ran out in the change that is under way. */
    karst_zones confirmed, predicted;
    karst_prediction *predictions; /* The oldest comes first. */
    karst_writer out;              /* This is what commit or snapshot last gave. */
    /* This is NULL until a prop is removed, and then has room for KARST_REMOVED_PROPS_MAX. */
    karst_prop *removed_props;
    uint32_t removed_prop_count;
};

/* ---- zones.c. Where memory runs out these set `failed`. ---- */

void *karst_replica_allocate(karst_replica *replica, size_t size);
void karst_replica_release(karst_replica *replica, void *memory); /* The memory may be NULL. */

karst_zone *karst_zones_find(const karst_zones *zones, karst_zone_key key);
karst_zone *karst_zones_add(karst_replica *replica, karst_zones *zones,
                            karst_zone_key key); /* It finds the zone if that exists. */
void karst_zones_remove(karst_replica *replica, karst_zones *zones, karst_zone_key key);
void karst_zones_clear(karst_replica *replica, karst_zones *zones);

/* It copies a brick, which may be NULL, into its zone. */
void karst_zones_put(karst_replica *replica, karst_zones *zones, karst_brick_key key,
                     const karst_edit_brick *brick);

#endif

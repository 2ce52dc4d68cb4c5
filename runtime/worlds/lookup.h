/* A lookup is a request about a world that is not for a tile: a batch of queries, the props of a
 * region, or its manifest. */
#ifndef KARST_RUNTIME_WORLDS_LOOKUP_H
#define KARST_RUNTIME_WORLDS_LOOKUP_H

#include <stdatomic.h>

#include "core/karst_query.h"
#include "proto/json/write.h"
#include "proto/terrain.h"

enum {
    KARST_LOOKUP_QUERIES_MAX = 4096,
    KARST_LOOKUP_PROPS_MAX = 32768,
    KARST_LOOKUP_FEATURES_MAX = 16384 /* The points of routes count too. */
};

typedef enum karst_lookup_kind {
    KARST_LOOKUP_QUERIES,
    KARST_LOOKUP_PROPS,
    KARST_LOOKUP_MANIFEST
} karst_lookup_kind;

typedef struct karst_lookup {
    karst_lookup_kind kind;
    karst_region region;
    karst_buffer queries; /* It holds an array of karst_query. */
    karst_buffer result;  /* It holds an array of karst_answer or karst_prop, or the manifest. */
    /* Unless this is NULL, another thread may set it to stop a manifest, which has no scratch. */
    const atomic_bool *is_cancelled;
} karst_lookup;

void karst_lookup_free(karst_lookup *lookup);

/* It checks a lookup, which may sample at most about `work_limit` blocks of 16 voxels cubed. */
karst_status karst_lookup_check(const karst_lookup *lookup, const karst_plan *plan,
                                uint64_t work_limit, karst_problem *problem);

/* It fills in the result of a lookup that has passed its check. */
karst_status karst_lookup_run(karst_lookup *lookup, const karst_terrain *terrain,
                              karst_scratch *scratch, karst_problem *problem);

/* It gives the result of queries or props as JSON. A manifest is JSON already. */
json_t *karst_json_lookup(const karst_lookup *lookup, karst_legend legend, uint64_t revision);

#endif

/* What a build makes of one tile, stage by stage, each as one list of numbers. */
#ifndef KARST_CHECK_VALUES_H
#define KARST_CHECK_VALUES_H

#include "core/karst_check.h"
#include "core/karst_edit.h"
#include "core/scratch.h"

/* Goldens and saved reports go by these numbers. */
typedef enum karst_check_stage {
    KARST_CHECK_DENSITY,
    KARST_CHECK_MATERIALS,
    KARST_CHECK_PACKED,
    KARST_CHECK_MESH, /* With all skirts. */
    KARST_CHECK_QUERIES,
    KARST_CHECK_PROPS,
    KARST_CHECK_FEATURES,
    KARST_CHECK_STAGES
} karst_check_stage;

extern const char *const karst_check_stage_names[KARST_CHECK_STAGES];

enum {
    KARST_VALUES_MAX = KARST_PACKED_MAX, /* Those past it are left out. */
    KARST_CHECK_QUERY_COUNT = 9,
    KARST_CHECK_PROPS_MAX = 512
};

typedef struct karst_values {
    int32_t count;
    int32_t at[KARST_VALUES_MAX];
    /* Working memory. */
    int16_t density[KARST_BRICK_SAMPLES];
    karst_prop props[KARST_CHECK_PROPS_MAX];
} karst_values;

karst_status karst_values_make(const karst_plan *plan, karst_scratch *scratch, karst_tile_key key,
                               karst_check_stage stage, karst_values *values);

/* The same from results that were made elsewhere. */
void karst_values_of_density(const int16_t *density, karst_values *values);
void karst_values_of_bytes(const uint8_t *bytes, uint32_t size, karst_values *values);
void karst_values_of_answers(const karst_answer *answers, karst_values *values);
void karst_values_of_props(const karst_prop *props, uint32_t count, karst_values *values);

/* What is asked about a tile: these queries, and the props and features of this region. */
void karst_check_queries(karst_tile_key key, karst_query queries[KARST_CHECK_QUERY_COUNT]);
karst_region karst_check_region(karst_tile_key key);

uint64_t karst_values_hash(const karst_values *values);

/* The index of the one value that keeps the list from having that hash, and what it should be. It
 * is -1 if more than one is wrong. */
int32_t karst_values_locate(const karst_values *values, uint64_t hash, int32_t *expected);

#endif

/* A terrain is a seed and a recipe, with their plan and id. It is immutable, so threads may share
 * one. */
#ifndef KARST_PROTO_TERRAIN_H
#define KARST_PROTO_TERRAIN_H

#include "base/hash.h"
#include "base/problem.h"
#include "core/karst_asset.h"
#include "core/karst_check.h"

typedef struct karst_terrain {
    uint64_t seed;
    uint8_t id[KARST_HASH_SIZE];
    const karst_plan *plan;
    const uint8_t *recipe;
    size_t recipe_size;
} karst_terrain;

/* It copies the recipe. The result is one allocation, released with free(). It gives NULL on
 * failure. */
karst_terrain *karst_terrain_new(uint64_t seed, const void *recipe, size_t recipe_size,
                                 karst_problem *problem);

/* It is the same for a recipe that may name assets. It borrows their bytes. */
karst_terrain *karst_terrain_with_assets(uint64_t seed, const void *recipe, size_t recipe_size,
                                         const karst_asset *assets, int32_t asset_count,
                                         karst_problem *problem);

/* It puts a plan's fault or warning into words. */
void karst_plan_fault_describe(const karst_plan_fault *fault, karst_problem *problem);

/* It runs karst_core_fingerprint in memory of its own. */
karst_status karst_own_fingerprint(karst_isa isa, uint64_t *fingerprint);

#endif

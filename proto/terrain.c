#include "proto/terrain.h"

#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"

void karst_plan_fault_describe(const karst_plan_fault *fault, karst_problem *problem)
{
    if (fault->missing_hash)
        karst_fail(problem, KARST_ERR_NO_ASSET,
                   "asset:%s is missing, or is not of the kind that its use needs; without a "
                   "server that has it, write its file's name instead",
                   karst_hash_text(fault->missing_hash, (char[KARST_HASH_TEXT_SIZE]){0}));
    else if (fault->strate)
        karst_fail(problem, KARST_ERR_BAD_LAYOUT, "in spline %d of the strate '%s', %s",
                   (int)fault->number, fault->strate, fault->message);
    else
        karst_fail(problem, KARST_ERR_BAD_LAYOUT, "in stamp %d, %s", (int)fault->number,
                   fault->message);
}

karst_terrain *karst_terrain_new(uint64_t seed, const void *recipe, size_t recipe_size,
                                 karst_problem *problem)
{
    return karst_terrain_with_assets(seed, recipe, recipe_size, NULL, 0, problem);
}

karst_terrain *karst_terrain_with_assets(uint64_t seed, const void *recipe, size_t recipe_size,
                                         const karst_asset *assets, int32_t asset_count,
                                         karst_problem *problem)
{
    size_t plan_size = karst_plan_size(recipe, recipe_size);
    if (plan_size == 0) {
        karst_fail(problem, KARST_ERR_BAD_LAYOUT,
                   "the recipe is damaged, or was written by a newer version of Karst");
        return NULL;
    }
    size_t identity_size = sizeof seed + recipe_size;
    karst_terrain *terrain = malloc(sizeof *terrain + identity_size + plan_size);
    if (!terrain) {
        karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for the world's plan");
        return NULL;
    }
    uint8_t *identity = (uint8_t *)(terrain + 1);
    karst_store64(identity, seed);
    terrain->seed = seed;
    terrain->recipe = memcpy(identity + sizeof seed, recipe, recipe_size);
    terrain->recipe_size = recipe_size;
    karst_hash(identity, identity_size, terrain->id);
    karst_status status =
        karst_plan_init_with_assets(identity + identity_size, plan_size, seed, recipe, recipe_size,
                                    assets, asset_count, &terrain->plan);
    if (status == KARST_OK)
        return terrain;
    if (status == KARST_ERR_OUT_OF_RANGE || status == KARST_ERR_NO_ASSET)
        karst_plan_fault_describe(karst_plan_fault_in(identity + identity_size), problem);
    else
        karst_fail(problem, status, "%s", karst_status_text(status));
    free(terrain);
    return NULL;
}

karst_status karst_own_fingerprint(karst_isa isa, uint64_t *fingerprint)
{
    void *memory = malloc(karst_check_size());
    karst_status status = karst_core_fingerprint(memory, karst_check_size(), isa, fingerprint);
    free(memory);
    return status;
}

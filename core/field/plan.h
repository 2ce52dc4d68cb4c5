/* A plan's insides. */
#ifndef KARST_FIELD_PLAN_H
#define KARST_FIELD_PLAN_H

#include "core/field/op.h"
#include "core/field/stamps.h"

/* Stands for a floor or ceiling that is not there: beyond the world, in voxels. */
#define KARST_ENDLESS (KARST_WORLD_EDGE + KARST_WORLD_EDGE / 2)

/* The heights that a strate keeps open at one LOD, in voxels. All between bands is solid. Bands
 * overlap where they have no seal. */
typedef struct karst_band {
    const karst_strate *strate;
    int32_t floor, ceiling; /* It holds floor <= z < ceiling. */
    int32_t
        reach; /* The strate is sampled down to here, so that its ground continues in the seal. */
} karst_band;

typedef struct karst_bands {
    const karst_band *at; /* Top to bottom. */
    int32_t count;
} karst_bands;

struct karst_plan {
    uint64_t terrain_sum; /* A checksum of the seed and the recipe, which snapshots carry. */
    int32_t radius;       /* Voxels, or 0. */
    bool endless;
    int32_t strate_count, stamp_count;
    karst_strate *strates; /* Top to bottom. */
    karst_stamp *stamps;
    karst_bands bands[KARST_LOD_MAX + 1];
    const karst_palette *palette;
    const struct karst_brick_store *diff; /* NULL without edits. */
};

/* A view of a plan that sees these edits, or none. It lasts as long as the plan and the diff. */
KARST_INLINE karst_plan karst_plan_with(const karst_plan *plan,
                                        const struct karst_brick_store *diff)
{
    karst_plan view = *plan;
    view.diff = diff;
    return view;
}

/* Puts the strates, whose lines are set, in their order and at their heights. */
void karst_stack_strates(karst_plan *plan, uint64_t seed, const int32_t *world_values);

/* `bands` has room for one per strate. The strates are prepared. */
karst_bands karst_find_bands(const karst_plan *plan, int32_t lod, karst_band *bands);

KARST_INLINE const int32_t *karst_strate_settings(const karst_strate *strate)
{
    return strate->lines[KARST_LINE_STRATE].at->node.values;
}

#endif

/* Smoothing moves the surface toward a blurred copy of itself. Planes stay, and bumps and hollows
 * even out. */
#include "core/brushes/stroke.h"

/* Each step blurs over about 1.6 voxels, so a larger brush takes more of them. */
static int32_t step_count(const karst_stroke2 *stroke)
{
    return karst_clamp(karst_soft_depth(stroke) / (8 * KARST_UNIT), 1, 8);
}

KARST_VECTORIZED(blend,
                 (const karst_reshaping *shared, const int16_t *restrict blurred,
                  int16_t *restrict distances),
                 (shared, blurred, distances))
{
    const int16_t *restrict outside = shared->outside;
    const int32_t strength = shared->stroke->strength, growth = shared->growth;
    const karst_falloff falloff =
        karst_falloff_of(karst_min(karst_soft_depth(shared->stroke) / 2, KARST_FAR / 2));
    for (int32_t i = 0, count = shared->set->count & -KARST_LANES_MAX; i < count; i++) {
        int32_t share = karst_falloff_at(falloff, growth - outside[i]) * strength >> 8;
        distances[i] =
            (int16_t)(distances[i] + (((blurred[i] - distances[i]) * share + KARST_Q15 / 2) >> 15));
    }
}

static void step(const karst_reshaping *on)
{
    karst_level_set_blur(on->set);
    blend[on->set->isa](on, on->set->spare[0], on->set->distances);
}

static const karst_stroke2 DEFAULTS = {.strength = KARST_UNIT};

const karst_brush karst_brush_smooth = {
    .kind = {"smooth", "Evens out bumps and hollows, by a strength from 0 to 1.",
             KARST_TAKES_STRENGTH | KARST_TAKES_AFFECTS, .defaults = &DEFAULTS},
    .fault = karst_share_fault,
    .step = step,
    .step_count = step_count,
    .step_reach = 2,
};

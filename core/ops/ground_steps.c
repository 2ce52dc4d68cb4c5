#include "core/ops/ground_steps.h"

static bool shows(const karst_ground_steps *steps, int32_t lod)
{
    return steps->step >= 2 * KARST_UNIT << lod;
}

KARST_VECTORIZED(cut_steps,
                 (const karst_ground_steps *shared, int32_t count, const int32_t *restrict drift,
                  int32_t *restrict height),
                 (shared, count, drift, height))
{
    const karst_ground_steps steps = *shared;
    int32_t sharpness = (1 << 27) / steps.riser; /* It is Q12. */
    int32_t bias = (1 << 23) / steps.step * steps.step;
    for (int32_t i = 0; i < count; i++) {
        int32_t level = karst_max(height[i] + drift[i] + bias, 0);
        int32_t within =
            karst_divide((level - karst_divide(level, steps.step) * steps.step) << 15, steps.step);
        int32_t climbed = karst_clamp(
            (((within - KARST_Q15 / 2) * sharpness) >> 12) + KARST_Q15 / 2, 0, KARST_Q15);
        int32_t gate = karst_fade(
            karst_divide(karst_clamp(height[i] - steps.start, 0, steps.step) << 15, steps.step));
        int32_t change = ((karst_fade(climbed) - within) * steps.strength) >> 15;
        height[i] += (((change * gate) >> 15) * steps.step) >> 15;
    }
}

static void reshape(const void *state, karst_scratch *scratch, int32_t lod,
                    const karst_points *points, int32_t *height)
{
    const karst_ground_steps *steps = state;
    if (shows(steps, lod))
        cut_steps[scratch->isa](steps, points->count,
                                karst_noise2(scratch, &steps->drift, lod, points), height);
}

/* A height moves most where the riser has all but ended, a quarter of it from its middle. */
static karst_interval bound(const void *state, const karst_scope *scope, karst_interval height)
{
    const karst_ground_steps *steps = state;
    if (!shows(steps, scope->lod) || height.high <= steps->start)
        return height;
    int32_t most =
        karst_scale(karst_scale(steps->step, KARST_Q15 / 2 - steps->riser / 4), steps->strength) +
        8;
    return (karst_interval){height.low - most, height.high + most};
}

const karst_ground_hooks karst_ground_steps_hooks = {reshape, bound};

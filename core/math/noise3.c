/* This file computes 3D noise on a box's lattice. It builds the tables for each axis that the
 * kernels work from. */
#include "core/math/cellular.h"
#include "core/math/hash.h"
#include "core/math/kernels.h"

enum {
    AXIS_POINTS = 48 /* This is KARST_BOX_MAX in whole vectors of 32-bit lanes. */
};

KARST_VECTORIZED(tabulate_axis,
                 (const karst_octave *octave, const karst_box *box, int axis, int32_t amplitude,
                  karst_noise_axis *restrict table),
                 (octave, box, axis, amplitude, table))
{
    uint64_t step = (uint64_t)octave->frequency << box->lod;
    uint64_t phase = (uint64_t)(int64_t)box->origin[axis] * step + octave->offset[axis];
    uint32_t salt = octave->salt[axis];
    uint32_t cells[AXIS_POINTS];
    int32_t deltas[AXIS_POINTS];
    for (int i = 0; i < AXIS_POINTS; i++, phase += step) {
        cells[i] = (uint32_t)(phase >> 32);
        deltas[i] = (int32_t)((uint32_t)phase >> 17);
    }
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < AXIS_POINTS; i++) {
            karst_noise_weights weights = karst_noise_weigh(deltas[i], side, amplitude);
            uint32_t hash = karst_mix32((cells[i] + (uint32_t)side) ^ salt);
            table->value_weight[side][i] = (int16_t)weights.value;
            table->slope_weight[side][i] = (int16_t)weights.slope;
            table->hash[side][i] = hash;
            table->short_hash[side][i] = (int16_t)hash;
        }
    }
}

static void run_octaves(karst_scratch *scratch, const karst_noise *noise, const karst_grid *grid,
                        bool replace)
{
    size_t mark = scratch->used;
    karst_noise_pass *pass = KARST_TAKE(scratch, karst_noise_pass, 1);
    pass->ridged = noise->style == KARST_NOISE_RIDGED;
    for (int32_t i = 0; i < karst_noise_octaves_at(noise, grid->box.lod); i++) {
        const karst_octave *octave = &noise->octaves[i];
        int32_t amplitude = octave->amplitude >> grid->box.lod;
        assert(amplitude <= INT16_MAX);
        for (int axis = 0; axis < 3; axis++)
            tabulate_axis[scratch->isa](octave, &grid->box, axis, axis == 2 ? amplitude : KARST_Q15,
                                        &pass->axes[axis]);
        pass->replace = replace && i == 0;
        pass->lift = (int16_t)karst_ridge_lift(amplitude);
        karst_kernels_for(scratch)->noise_pass(pass, grid);
    }
    scratch->used = mark;
}

void karst_noise3_add(karst_scratch *scratch, const karst_noise *noise, const karst_grid *grid)
{
    if (noise->style != KARST_NOISE_CELLULAR) {
        run_octaves(scratch, noise, grid, false);
        return;
    }
    for (int32_t i = 0; i < karst_noise_octaves_at(noise, grid->box.lod); i++)
        karst_cellular_add(scratch, &noise->octaves[i], grid);
}

void karst_noise3_set(karst_scratch *scratch, const karst_noise *noise, const karst_grid *grid)
{
    if (noise->style != KARST_NOISE_CELLULAR) {
        run_octaves(scratch, noise, grid, true);
        return;
    }
    karst_grid_fill(scratch->isa, grid, 0);
    karst_noise3_add(scratch, noise, grid);
}

static karst_interval bound_octave(karst_noise_style style, int32_t amplitude)
{
    if (style == KARST_NOISE_CELLULAR)
        return (karst_interval){karst_cellular_value(0, amplitude),
                                karst_cellular_value(KARST_CELLULAR_REACH, amplitude)};
    /* Along each axis the slope weights sum to a half at most. The rest covers rounding. */
    int32_t reach = amplitude * 3 / 2 + amplitude / 1024 + 8;
    if (style == KARST_NOISE_RIDGED)
        return (karst_interval){karst_ridge_lift(amplitude) - reach, karst_ridge_lift(amplitude)};
    return (karst_interval){-reach, reach};
}

karst_interval karst_noise3_bound(const karst_noise *noise, int32_t lod)
{
    karst_interval sum = {0, 0};
    for (int32_t i = 0; i < karst_noise_octaves_at(noise, lod); i++)
        sum =
            karst_interval_add(sum, bound_octave(noise->style, noise->octaves[i].amplitude >> lod));
    return sum;
}

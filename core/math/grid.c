#include "core/math/grid.h"

karst_grid karst_grid_take(karst_scratch *scratch, const karst_box *box)
{
    int32_t stride = karst_whole_vectors(box->size[0] * box->size[1]);
    return (karst_grid){*box, stride, KARST_TAKE(scratch, int16_t, stride * box->size[2])};
}

KARST_VECTORIZED(fill, (int16_t * samples, int32_t count, int16_t value), (samples, count, value))
{
    for (int32_t i = 0; i < count; i++)
        samples[i] = value;
}

void karst_grid_fill(karst_isa isa, const karst_grid *grid, int32_t value)
{
    fill[isa](grid->samples, grid->stride * grid->box.size[2], (int16_t)value);
}

KARST_VECTORIZED(clamp_far, (int16_t * samples, int32_t count), (samples, count))
{
    for (int32_t i = 0; i < count; i++)
        samples[i] = karst_clamp16(samples[i], -KARST_FAR, KARST_FAR);
}

void karst_grid_clamp(karst_isa isa, const karst_grid *grid)
{
    clamp_far[isa](grid->samples, grid->stride * grid->box.size[2]);
}

KARST_VECTORIZED(copy_clamped,
                 (const int16_t *restrict from, int32_t count, karst_interval limits, bool merge,
                  int16_t *restrict to),
                 (from, count, limits, merge, to))
{
    int16_t low = (int16_t)limits.low;
    int16_t high = (int16_t)limits.high;
    if (merge) {
        for (int32_t i = 0; i < count; i++)
            to[i] = karst_clamp16(karst_clamp16(from[i], low, high), to[i], INT16_MAX);
    } else {
        for (int32_t i = 0; i < count; i++)
            to[i] = karst_clamp16(from[i], low, high);
    }
}

void karst_grid_export(karst_isa isa, const karst_grid *grid, int32_t z, karst_interval limits,
                       bool merge, int16_t *slice)
{
    copy_clamped[isa](karst_grid_slice(grid, z), grid->box.size[0] * grid->box.size[1], limits,
                      merge, slice);
}

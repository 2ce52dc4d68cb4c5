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

KARST_INLINE int16_t clamp16(int16_t value, int16_t low, int16_t high)
{
    int16_t raised = (int16_t)(value > low ? value : low);
    return (int16_t)(raised < high ? raised : high);
}

KARST_VECTORIZED(copy_clamped,
                 (const int16_t *restrict from, int32_t count, int16_t low, int16_t high,
                  int16_t *restrict to),
                 (from, count, low, high, to))
{
    for (int32_t i = 0; i < count; i++)
        to[i] = clamp16(from[i], low, high);
}

void karst_grid_export(karst_isa isa, const karst_grid *grid, int32_t z, karst_interval limits,
                       int16_t *samples)
{
    int32_t count = grid->box.size[0] * grid->box.size[1];
    copy_clamped[isa](karst_grid_slice(grid, z), count, (int16_t)limits.low, (int16_t)limits.high,
                      samples + (ptrdiff_t)z * count);
}

#include "core/ops/walls.h"

KARST_VECTORIZED(move_walls,
                 (const int16_t *restrict rise, const int32_t *restrict columns, int32_t count,
                  int32_t depth, int16_t *restrict samples),
                 (rise, columns, count, depth, samples))
{
    for (int32_t i = 0; i < count; i++) {
        int32_t share = karst_wall_share(rise[i]) * (columns ? columns[i] : 256);
        samples[i] =
            (int16_t)karst_clamp(samples[i] + ((share * depth) >> 16), -KARST_FAR, KARST_FAR);
    }
}

void karst_move_walls(karst_canvas *canvas, int32_t slice, int32_t depth, const int32_t *columns)
{
    const karst_grid *grid = canvas->grid;
    const int16_t *rise = karst_canvas_rise(canvas) + (ptrdiff_t)slice * grid->stride;
    if (depth)
        move_walls[canvas->scratch->isa](rise, columns, grid->stride, depth,
                                         karst_grid_slice(grid, slice));
}

int32_t karst_bed_wave(uint64_t salt, int32_t spacing, int32_t z)
{
    int32_t bed = karst_floor_divide(z, spacing);
    int32_t wave = (KARST_Q15 - karst_cosine((z - bed * spacing) * KARST_TURN / spacing)) / 2;
    return karst_scale(wave, karst_roll(salt, (uint32_t)bed, KARST_Q15 * 2 / 5, KARST_Q15));
}

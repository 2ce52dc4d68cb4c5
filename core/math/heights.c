#include "core/math/heights.h"

enum {
    /* It is in 1/256 cell. Even at the steepest slope, a gap this wide is beyond KARST_FAR. */
    WIDEST_GAP = (KARST_FAR + 1) * (KARST_LEVEL / KARST_STEEPEST)
};

/* The rises are over two cells, in 1/256 voxel. */
KARST_INLINE int32_t flatness_of(int32_t x_rise, int32_t y_rise, int32_t lod, int32_t steepest)
{
    int32_t x = karst_clamp(x_rise >> (lod + 1), -4096, 4096);
    int32_t y = karst_clamp(y_rise >> (lod + 1), -4096, 4096);
    int32_t length = karst_sqrt((KARST_UNIT * KARST_UNIT + x * x + y * y) * 16); /* It is Q10. */
    return karst_max(karst_divide(KARST_LEVEL << 10, length), steepest);
}

KARST_VECTORIZED(measure_slopes,
                 (const karst_box *box, int32_t steepest, const int32_t *restrict wide,
                  int32_t *restrict flatness),
                 (box, steepest, wide, flatness))
{
    int32_t row = box->size[0] + 2;
    int32_t lod = box->lod;
    int32_t count = row * box->size[1] - 2;
    const int32_t *centre = wide + row + 1;
    for (int32_t i = 0; i < count; i++)
        flatness[i] = flatness_of(centre[i + 1] - centre[i - 1], centre[i + row] - centre[i - row],
                                  lod, steepest);
}

/* It drops the last two of each row, and pads the end with the last value. */
KARST_VECTORIZED(crop,
                 (const karst_box *box, const int32_t *restrict wide, int32_t *restrict narrow),
                 (box, wide, narrow))
{
    int32_t width = box->size[0];
    int32_t count = width * box->size[1];
    for (int32_t y = 0; y < box->size[1]; y++)
        for (int32_t x = 0; x < width; x++)
            narrow[y * width + x] = wide[y * (width + 2) + x];
    for (int32_t i = count; i < karst_whole_vectors(count); i++)
        narrow[i] = narrow[count - 1];
}

int32_t *karst_crop_columns(karst_scratch *scratch, const karst_box *box, const int32_t *wide)
{
    int32_t *narrow =
        KARST_TAKE(scratch, int32_t, karst_whole_vectors(box->size[0] * box->size[1]));
    crop[scratch->isa](box, wide + box->size[0] + 3, narrow);
    return narrow;
}

karst_heights karst_heights_make(karst_scratch *scratch, const karst_box *box, karst_side side,
                                 const int32_t *wide)
{
    int32_t stride = karst_whole_vectors(box->size[0] * box->size[1]);
    karst_heights heights = {.side = side};
    heights.height = karst_crop_columns(scratch, box, wide);
    heights.flatness = KARST_TAKE(scratch, int32_t, stride);
    size_t mark = scratch->used;
    int32_t *flatness = KARST_TAKE(scratch, int32_t, (box->size[0] + 2) * box->size[1]);
    measure_slopes[scratch->isa](box, side.steepest, wide, flatness);
    crop[scratch->isa](box, flatness, heights.flatness);
    scratch->used = mark;
    return heights;
}

/* `gap` is how far into the air a point lies, straight up or down, in 1/256 voxel. */
KARST_INLINE int32_t distance_of(int32_t gap, int32_t flatness, int32_t lod)
{
    int32_t cells = karst_clamp(gap >> lod, -WIDEST_GAP, WIDEST_GAP);
    return karst_clamp((cells * flatness) >> 12, -KARST_FAR, KARST_FAR);
}

KARST_INLINE void distance_slices(const karst_heights *heights, const karst_grid *grid,
                                  karst_facing facing, bool unite)
{
    const int32_t *restrict height = heights->height;
    const int32_t *restrict flatness = heights->flatness;
    int32_t count = grid->stride;
    int32_t lod = grid->box.lod;
    for (int32_t z = 0; z < grid->box.size[2]; z++) {
        int16_t *restrict slice = karst_grid_slice(grid, z);
        int32_t level = karst_height_of_slice(&grid->box, z, heights->side.base);
        for (int32_t i = 0; i < count; i++) {
            int32_t gap = facing == KARST_FLOOR ? level - height[i] : height[i] - level;
            int16_t distance = (int16_t)distance_of(gap, flatness[i], lod);
            slice[i] = (int16_t)(unite && slice[i] < distance ? slice[i] : distance);
        }
    }
}

KARST_VECTORIZED(apply, (const karst_heights *heights, const karst_grid *grid, bool unite),
                 (heights, grid, unite))
{
    /* This is the common case, with constants folded in. */
    if (!unite && heights->side.facing == KARST_FLOOR)
        distance_slices(heights, grid, KARST_FLOOR, false);
    else
        distance_slices(heights, grid, heights->side.facing, unite);
}

void karst_heights_set(karst_isa isa, const karst_heights *heights, const karst_grid *grid)
{
    apply[isa](heights, grid, false);
}

void karst_heights_unite(karst_isa isa, const karst_heights *heights, const karst_grid *grid)
{
    apply[isa](heights, grid, true);
}

karst_interval karst_heights_bound(const karst_box *box, karst_side side, karst_interval range)
{
    karst_interval gap = {karst_height_of_slice(box, 0, side.base) - range.high,
                          karst_height_of_slice(box, box->size[2] - 1, side.base) - range.low};
    if (side.facing == KARST_ROOF)
        gap = (karst_interval){-gap.high, -gap.low};
    return (karst_interval){
        distance_of(gap.low, gap.low < 0 ? KARST_LEVEL : side.steepest, box->lod),
        distance_of(gap.high, gap.high < 0 ? side.steepest : KARST_LEVEL, box->lod)};
}

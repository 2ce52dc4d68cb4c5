/* This file estimates what a list of copies costs in its fullest tile, in one pass for each LOD.
 *
 * Work is counted in rows of samples, each of which takes about 10 ns. The copies in one cube of a
 * grid follow each other in a list, so only the current cube needs counters. A tile can get copies
 * from up to eight cubes, and the estimate is that of the one that gives it most. */
#include <string.h>

#include "core/field/stamps.h"

enum {
    TILE_ROWS_MAX = 1 << 21,
    COPY_ROWS = 384,  /* Placing and bounding a copy costs as much as this many. */
    MARGIN_CELLS = 6, /* A shape is drawn this far around itself. */
    CUBE_SIZES = 17,  /* A cube is 2^n voxels wide, for an n under this. */
    CUBE_PARTS = 4    /* Along each axis, these are its halves and one more on each side. */
};

typedef struct cube_tally {
    int32_t place[3]; /* This is that of the last copy. */
    int32_t rows[CUBE_PARTS][CUBE_PARTS][CUBE_PARTS], most;
} cube_tally;

/* `reach` is in voxels. */
static void count_in_cube(cube_tally *cube, int32_t size, const karst_copy *copy, int32_t reach,
                          int32_t rows)
{
    uint32_t differing = 0;
    karst_interval parts[3];
    for (int axis = 0; axis < 3; axis++) {
        differing |= (uint32_t)(cube->place[axis] ^ copy->place[axis]);
        cube->place[axis] = copy->place[axis];
        int32_t at = copy->place[axis] >> 8 & ((1 << size) - 1);
        parts[axis] = karst_interval_clamp(
            (karst_interval){((at - reach) >> (size - 1)) + 1, ((at + reach) >> (size - 1)) + 1}, 0,
            CUBE_PARTS - 1);
    }
    if (differing >> 8 >> size)
        memset(cube->rows, 0, sizeof cube->rows);
    for (int32_t z = parts[2].low; z <= parts[2].high; z++)
        for (int32_t y = parts[1].low; y <= parts[1].high; y++)
            for (int32_t x = parts[0].low; x <= parts[0].high; x++)
                cube->most = karst_max(cube->most, cube->rows[z][y][x] += rows);
}

static int32_t rows_along(int64_t length, int32_t lod)
{
    return karst_narrow((length >> 8 >> lod) + MARGIN_CELLS + MARGIN_CELLS, KARST_BRICK_SIDE);
}

/* A mesh's samples cost far more than a plain shape's, but only those near it do. */
static int32_t rows_of_copy(const karst_stamp *stamp, karst_stamp_extent extent, int32_t lod)
{
    int32_t across = rows_along(extent.width, lod);
    int32_t rows = across * rows_along(extent.top - extent.bottom, lod);
    return COPY_ROWS + (stamp->mesh.body ? rows * (across * across / 40 + 1) : rows);
}

/* A copy counts in cubes that are as wide as itself and a tile together. */
static int64_t rows_at_lod(const karst_stamp *stamp, int32_t lod)
{
    const karst_copy_list *list = &stamp->list;
    cube_tally cubes[CUBE_SIZES] = {0};
    for (int32_t i = 0; i < list->counts[0]; i++) {
        karst_copy copy = karst_copy_at(list, i);
        karst_stamp_extent extent = karst_extent_of_copy(stamp, copy.scale);
        int32_t width = (int32_t)(extent.width >> 8), size = lod + 6;
        while (size < CUBE_SIZES - 1 && 1 << size < width + (KARST_TILE_CELLS << lod))
            size++;
        /* Past the limit it stops counting, so that the sums fit. */
        if (width >> lod && cubes[size].most <= TILE_ROWS_MAX)
            count_in_cube(&cubes[size], size, &copy, width / 2 + (MARGIN_CELLS << lod),
                          rows_of_copy(stamp, extent, lod));
    }
    /* On the ground, copies of any z may end up side by side. */
    karst_copy_group all = karst_copy_group_at(list, list->top, 0);
    int32_t spread = stamp->ground ? (all.high[2] >> 8) - (all.low[2] >> 8) : 0;
    int64_t rows = 0;
    for (int32_t size = 0; size < CUBE_SIZES; size++)
        rows += (int64_t)cubes[size].most * (1 + (spread >> size));
    return rows;
}

bool karst_stamp_add_cost(const karst_stamp *stamp, int64_t rows[KARST_LOD_MAX + 1])
{
    for (int32_t lod = 0; stamp->list.counts[0] > 0 && lod <= KARST_LOD_MAX; lod++) {
        int64_t own = rows_at_lod(stamp, lod);
        rows[lod] += own;
        if (own == 0 || rows[lod] > TILE_ROWS_MAX)
            return own == 0;
    }
    return true;
}

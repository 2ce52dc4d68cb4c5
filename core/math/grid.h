/* This header has boxes of lattice points, and the samples on them. */
#ifndef KARST_MATH_GRID_H
#define KARST_MATH_GRID_H

#include "core/math/fixed.h"
#include "core/scratch.h"

enum {
    KARST_BOX_MAX = KARST_BRICK_SIDE, /* A box has at most this many points along an axis. */
    /* Along z there may be one more at each end for painting, and one for a strate's apron. */
    KARST_SLICES_MAX = KARST_BOX_MAX + 4,
    KARST_LANES_MAX = 32,   /* The widest vector has this many 16-bit lanes. */
    KARST_SLICE_MAX = 1248, /* This is the stride of the largest box. */
    /* Ops keep density within 64 cells, so that the sum of two still fits 16 bits. */
    KARST_FAR = 64 * KARST_UNIT - 1
};

/* Point (i, j, k) of a box lies at voxel (origin + (i, j, k)) << lod. */
typedef struct karst_box {
    int32_t lod;
    int32_t origin[3];
    int32_t size[3]; /* Each is at least 1. */
} karst_box;

/* A grid holds density in 1/256 cell, x fastest. Each z slice is padded to whole vectors, so that
 * loops over it need no tail. The padding holds values that mean nothing. */
typedef struct karst_grid {
    karst_box box;
    int32_t stride;
    int16_t *samples;
} karst_grid;

KARST_INLINE int32_t karst_whole_vectors(int32_t count)
{
    return (count + KARST_LANES_MAX - 1) & -KARST_LANES_MAX;
}

/* The result is in voxels. The apron of the outermost tile still fits 32 bits. */
KARST_INLINE int32_t karst_box_voxel(const karst_box *box, int axis, int32_t index)
{
    return (box->origin[axis] + index) * (1 << box->lod);
}

KARST_INLINE karst_interval karst_box_span(const karst_box *box, int axis)
{
    return (karst_interval){karst_box_voxel(box, axis, 0),
                            karst_box_voxel(box, axis, box->size[axis] - 1)};
}

/* It gives lattice points 0 to 32, and `apron` more on every side. */
KARST_INLINE karst_box karst_box_of_tile(karst_tile_key key, int32_t apron)
{
    int32_t side = KARST_TILE_CELLS + 1 + 2 * apron;
    return (karst_box){key.lod,
                       {key.x * KARST_TILE_CELLS - apron, key.y * KARST_TILE_CELLS - apron,
                        key.z * KARST_TILE_CELLS - apron},
                       {side, side, side}};
}

KARST_INLINE karst_box karst_box_slices(karst_box box, int32_t first, int32_t count)
{
    box.origin[2] += first;
    box.size[2] = count;
    return box;
}

KARST_INLINE int16_t *karst_grid_slice(const karst_grid *grid, int32_t z)
{
    return grid->samples + (ptrdiff_t)z * grid->stride;
}

/* It gives a view of some of the slices. */
KARST_INLINE karst_grid karst_grid_slices(const karst_grid *grid, int32_t first, int32_t count)
{
    return (karst_grid){karst_box_slices(grid->box, first, count), grid->stride,
                        karst_grid_slice(grid, first)};
}

karst_grid karst_grid_take(karst_scratch *scratch, const karst_box *box);

void karst_grid_fill(karst_isa isa, const karst_grid *grid, int32_t value);

/* It brings every sample within KARST_FAR. */
void karst_grid_clamp(karst_isa isa, const karst_grid *grid);

/* It writes one slice, clamped and without padding. With `merge`, air that is there already
 * stays. */
void karst_grid_export(karst_isa isa, const karst_grid *grid, int32_t z, karst_interval limits,
                       bool merge, int16_t *slice);

#endif

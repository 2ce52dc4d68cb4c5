/* These functions turn heights per column into density. */
#ifndef KARST_MATH_HEIGHTS_H
#define KARST_MATH_HEIGHTS_H

#include "core/math/grid.h"

enum {
    KARST_LEVEL = 1 << 12, /* This is the flatness of level ground. */
    KARST_STEEPEST = KARST_LEVEL / 16
};

/* A side is a floor, with rock below it, or a roof, with rock above. */
typedef enum karst_facing {
    KARST_FLOOR = 1,
    KARST_ROOF = -1
} karst_facing;

typedef struct karst_side {
    int64_t base; /* Heights count from this z. Both are in 1/256 voxel. */
    karst_facing facing;
    /* This is the least flatness, KARST_STEEPEST or more. The higher it is, the closer are the
     * bounds. */
    int32_t steepest;
} karst_side;

/* The arrays have one entry for each column of a grid, and are padded like its slices. */
typedef struct karst_heights {
    karst_side side;
    int32_t *height;
    int32_t *flatness; /* This is the cosine of the slope, which turns height into distance. */
} karst_heights;

/* `wide` holds heights within 2^27 for karst_points_of_box with an apron of 1. */
karst_heights karst_heights_make(karst_scratch *scratch, const karst_box *box, karst_side side,
                                 const int32_t *wide);

/* It copies values for those same points without the apron, and pads them like a slice. */
int32_t *karst_crop_columns(karst_scratch *scratch, const karst_box *box, const int32_t *wide);

/* It sets the grid to the distance from the heights, or adds their rock to it. */
void karst_heights_set(karst_isa isa, const karst_heights *heights, const karst_grid *grid);
void karst_heights_unite(karst_isa isa, const karst_heights *heights, const karst_grid *grid);

/* It bounds that distance in a box, for any heights in `range`. */
karst_interval karst_heights_bound(const karst_box *box, karst_side side, karst_interval range);

/* It gives a slice's z, counted as heights are. */
KARST_INLINE int32_t karst_height_of_slice(const karst_box *box, int32_t z, int64_t base)
{
    return karst_narrow((int64_t)karst_box_voxel(box, 2, z) * KARST_UNIT - base, 1 << 30);
}

#endif

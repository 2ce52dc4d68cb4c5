/* A placed stroke is a valid stroke on the lattice of one LOD. Its boxes are in lattice points, and
 * may be larger than a grid. */
#ifndef KARST_DIFF_PLACED_STROKE_H
#define KARST_DIFF_PLACED_STROKE_H

#include "core/brushes/stroke.h"

typedef struct karst_placed_stroke {
    const karst_stroke2 *stroke;
    const karst_brush *brush;
    karst_shape shape; /* Rules 1 use this, and rules 2 the body. */
    karst_body body;
    /* Under rules 2 no sample is nearer to the surface than the first two, inside and outside, and
     * none changes that is further out than the third. They are in 1/256 cell. */
    int16_t least_inside, least_outside, band;
    bool joins; /* The stroke is a box under a cell thick, and needs karst_ground_join. */
    /* The first is around the shape, and the second around all that the stroke changes. */
    karst_box inside, reach;
} karst_placed_stroke;

KARST_INLINE bool karst_box_is_empty(const karst_box *box)
{
    return box->size[0] <= 0 || box->size[1] <= 0 || box->size[2] <= 0;
}

/* It counts the axes along which a box has a point. With two, it is a shape's box that lies between
 * lattice points, but is crossed by the edge between them. */
KARST_INLINE int32_t karst_box_axes_held(const karst_box *box)
{
    return (box->size[0] > 0) + (box->size[1] > 0) + (box->size[2] > 0);
}

KARST_INLINE karst_box karst_box_overlap(karst_box a, const karst_box *b)
{
    for (int axis = 0; axis < 3; axis++) {
        int32_t end = karst_min(a.origin[axis] + a.size[axis], b->origin[axis] + b->size[axis]);
        a.origin[axis] = karst_max(a.origin[axis], b->origin[axis]);
        a.size[axis] = end - a.origin[axis];
    }
    return a;
}

KARST_INLINE karst_box karst_box_of_brick(karst_brick_key key)
{
    return (karst_box){
        key.lod,
        {karst_brick_start(key.x), karst_brick_start(key.y), karst_brick_start(key.z)},
        {KARST_EDIT_SIDE, KARST_EDIT_SIDE, KARST_EDIT_SIDE}};
}

/* The stroke changes no sample that lies less deep in its shape than this. */
KARST_INLINE int16_t karst_least_effective_depth(const karst_placed_stroke *placed)
{
    return placed->brush->writes_distance ? 1 - KARST_BRICK_LIMIT : 0;
}

/* The stroke must outlast the result. */
karst_placed_stroke karst_stroke_place(const karst_stroke2 *stroke, int32_t lod);

/* It gives the same stroke at another LOD. */
void karst_stroke_move_to_lod(karst_placed_stroke *placed, int32_t lod);

/* For rules 2 it writes how deep in the shape each point of a box lies, as a kernel takes that. */
void karst_stroke_measure(karst_isa isa, const karst_placed_stroke *placed, const karst_box *box,
                          int16_t *depths);

/* It runs the brush over the rows of `piece`, which is the part of its reach in the draft's brick.
 * The draft has the brush's planes. */
void karst_stroke_apply(karst_isa isa, const karst_placed_stroke *placed, const karst_box *piece,
                        const karst_grid *depths, karst_edit_brick *draft);

#endif

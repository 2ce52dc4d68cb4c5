#include "core/diff/placed_stroke.h"

enum {
    ROUNDING = 32,                /* This is the error of distances and hulls, in 1/256 cell. */
    FALLOFF_MAX = 60 * KARST_UNIT /* This keeps the falloff within KARST_FAR. */
};

/* It gives the lattice points within `margin` (in 1/256 cell) of the shape's own box. */
static karst_box box_around(const karst_shape *shape, int32_t lod, int32_t margin)
{
    karst_box box = {lod};
    for (int axis = 0; axis < 3; axis++) {
        int64_t middle = karst_component(shape->anchor, axis) >> lod,
                half = (shape->half[axis] >> lod) + margin;
        box.origin[axis] = (int32_t)((middle - half + KARST_UNIT - 1) >> 8);
        box.size[axis] = (int32_t)((middle + half) >> 8) - box.origin[axis] + 1;
    }
    return box;
}

void karst_stroke_move_to_lod(karst_placed_stroke *placed, int32_t lod)
{
    int32_t band =
        placed->brush->writes_distance ? KARST_BRICK_LIMIT * placed->shape.stretch / 256 : 0;
    placed->inside = box_around(&placed->shape, lod, ROUNDING);
    placed->reach = box_around(&placed->shape, lod, band + ROUNDING);
}

karst_placed_stroke karst_stroke_place(const karst_stroke2 *stroke, int32_t lod)
{
    karst_placed_stroke placed = {stroke, karst_brush_of(stroke->op),
                                  karst_brush_shape_of(stroke->shape)->build(stroke)};
    karst_stroke_move_to_lod(&placed, lod);
    return placed;
}

void karst_stroke_apply(karst_isa isa, const karst_placed_stroke *placed, const karst_box *piece,
                        const karst_grid *depths, karst_edit_brick *draft)
{
    const karst_stroke2 *stroke = placed->stroke;
    int32_t falloff = karst_min(karst_brush_shape_of(stroke->shape)->depth(stroke), FALLOFF_MAX);
    karst_brush_pass pass = {.piece = piece,
                             .depths = depths,
                             .material = (int32_t)stroke->material,
                             .strength = stroke->strength / (1 << piece->lod),
                             .falloff = karst_max(falloff >> piece->lod, 1)};
    int16_t defaults[KARST_PLANES][KARST_EDIT_SIDE];
    for (int plane = 0; plane < KARST_PLANES; plane++) {
        const int16_t *own = karst_brick_plane(draft, plane);
        for (int x = 0; x < KARST_EDIT_SIDE; x++)
            defaults[plane][x] = karst_plane_default(plane);
        pass.planes[plane] = own ? draft->samples + (own - draft->samples) : defaults[plane];
        pass.steps[plane] = own ? KARST_EDIT_SIDE : 0;
    }
    placed->brush->kernel[isa](&pass);
}

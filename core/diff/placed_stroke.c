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

/* A shape knows nothing of those beside it, so a point at a joint between two is given a depth of
 * nearly 0. An edge from there to a point outside would then be crossed at the joint. These least
 * distances keep the surface near its place. */
static void choose_least_distances(karst_placed_stroke *placed, int32_t lod)
{
    enum {
        SMALL_INSIDE = KARST_UNIT / 4,
        SMALL_OUTSIDE = KARST_UNIT * 3 / 32,
        COARSE_BOX_INSIDE = KARST_UNIT / 8,
        /* Against rock at -1 and at a cell's depth, this errs by under a tenth of a voxel. */
        DUG_BOX_INSIDE = 20
    };
    const karst_stroke2 *stroke = placed->stroke;
    bool is_box = karst_body_is_upright_box(&placed->body), fills = stroke->op == KARST_FILL;
    placed->least_outside = 1;
    placed->least_inside = is_box && !fills ? DUG_BOX_INSIDE : 1;
    placed->joins = false;
    if (lod == 0)
        return;
    if (karst_brush_shape_of(stroke->shape)->depth(stroke) >> lod < KARST_UNIT / 2) {
        placed->least_inside = SMALL_INSIDE;
        placed->least_outside = SMALL_OUTSIDE;
        placed->joins = is_box && placed->brush->writes_distance;
    } else if (is_box) {
        placed->least_inside = COARSE_BOX_INSIDE;
    }
}

/* Coarser LODs get only the distances that a mesh reads: two cells of them, or just the ends of the
 * edges that cross a shape which holds no point. */
static void move_body_to_lod(karst_placed_stroke *placed, int32_t lod)
{
    karst_body_move_to_lod(&placed->body, lod);
    placed->inside = karst_body_box(&placed->body, 0);
    int32_t cells = karst_max(karst_box_axes_held(&placed->inside) - 1, 0);
    placed->band = (int16_t)(lod == 0 ? KARST_BRICK_LIMIT - 1 : cells * KARST_UNIT);
    placed->reach = placed->brush->writes_distance ? karst_body_box(&placed->body, placed->band)
                                                   : placed->inside;
    choose_least_distances(placed, lod);
}

void karst_stroke_move_to_lod(karst_placed_stroke *placed, int32_t lod)
{
    if (placed->stroke->rules > 1) {
        move_body_to_lod(placed, lod);
        return;
    }
    int32_t band =
        placed->brush->writes_distance ? KARST_BRICK_LIMIT * placed->shape.stretch / 256 : 0;
    placed->inside = box_around(&placed->shape, lod, ROUNDING);
    placed->reach = box_around(&placed->shape, lod, band + ROUNDING);
}

karst_placed_stroke karst_stroke_place(const karst_stroke2 *stroke, int32_t lod)
{
    karst_placed_stroke placed = {stroke, karst_brush_of(stroke->op)};
    if (stroke->rules > 1)
        placed.body = karst_body_of(stroke);
    else
        placed.shape = karst_brush_shape_of(stroke->shape)->build(stroke);
    karst_stroke_move_to_lod(&placed, lod);
    return placed;
}

KARST_VECTORIZED(to_depths,
                 (const karst_placed_stroke *placed, int32_t count, int16_t *restrict values),
                 (placed, count, values))
{
    const int16_t inside = placed->least_inside, outside = placed->least_outside,
                  band = placed->band;
    /* Zero is air, so only a fill can give it to a point on its face. */
    const int16_t on_face = (int16_t)(placed->stroke->op != KARST_FILL);
    for (int32_t i = 0; i < count; i++) {
        int16_t away = (int16_t)(values[i] == 0 ? on_face : karst_max16(values[i], outside));
        int16_t near = (int16_t)(values[i] < 0 ? karst_max16((int16_t)-values[i], inside) : -away);
        values[i] = (int16_t)(values[i] > band ? -KARST_BRICK_LIMIT : near);
    }
}

void karst_stroke_measure(karst_isa isa, const karst_placed_stroke *placed, const karst_box *box,
                          int16_t *depths)
{
    karst_body_measure(isa, &placed->body, box, depths);
    to_depths[isa](placed, box->size[0] * box->size[1] * box->size[2], depths);
}

void karst_stroke_apply(karst_isa isa, const karst_placed_stroke *placed, const karst_box *piece,
                        const karst_grid *depths, karst_edit_brick *draft)
{
    const karst_stroke2 *stroke = placed->stroke;
    int32_t falloff = karst_min(karst_brush_shape_of(stroke->shape)->depth(stroke), FALLOFF_MAX);
    karst_brush_pass pass = {.piece = piece,
                             .depths = depths,
                             .material = (int32_t)stroke->material,
                             .least_inside = (int16_t)(stroke->rules > 1),
                             .strength = stroke->strength / (1 << piece->lod),
                             .falloff = karst_max(falloff >> piece->lod, 1)};
    int16_t defaults[KARST_PLANES][KARST_EDIT_SIDE];
    for (int plane = 0; plane < KARST_PLANES; plane++) {
        int16_t *own = karst_draft_plane(draft, plane);
        for (int x = 0; x < KARST_EDIT_SIDE; x++)
            defaults[plane][x] = karst_plane_default(plane);
        pass.planes[plane] = own ? own : defaults[plane];
        pass.steps[plane] = own ? KARST_EDIT_SIDE : 0;
    }
    placed->brush->kernel[isa](&pass);
}

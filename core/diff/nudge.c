/* A dig or a fill that is thinner than the lattice may hold no point that it could turn. A player
 * who aims at the ground would then swing for ever. So such a stroke moves the surface instead, by
 * its own depth. */
#include "core/diff/patch.h"
#include "core/field/field.h"
#include "core/mesh/lattice.h"
#include "core/mesh/packed.h"

enum {
    SIDE =
        4, /* This many points along each axis surround the centre, which is in the middle cell. */
    TOLERANCE = KARST_UNIT / 8
};

static int32_t density_of_corner(const int16_t *density, int corner)
{
    return density[1 + (corner & 1) + SIDE * (1 + (corner >> 1 & 1) + SIDE * (1 + (corner >> 2)))];
}

/* It goes by the triangles that a ray would hit. `place` is from the middle cell's corner. */
static bool is_on_surface(const int16_t *density, karst_point place)
{
    uint32_t solid = 0;
    for (int corner = 0; corner < 8; corner++)
        solid |= (uint32_t)(density_of_corner(density, corner) < 0) << corner;
    uint8_t edges[KARST_CELL_INDICES];
    karst_point corners[3];
    for (int32_t i = 0, count = karst_cube_edges(solid, edges); i < count; i++) {
        int from = edges[i] / 3, along = edges[i] % 3;
        int64_t at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = (int64_t)(from >> axis & 1) * KARST_UNIT;
        at[along] += karst_crossing(density_of_corner(density, from),
                                    density_of_corner(density, from | 1 << along));
        corners[i % 3] = karst_minus((karst_point){at[0], at[1], at[2]}, place);
        if (i % 3 < 2)
            continue;
        karst_point normal =
            karst_cross(karst_minus(corners[1], corners[0]), karst_minus(corners[2], corners[0]));
        int64_t gap = karst_dot(normal, corners[0]);
        if (karst_max64(gap, -gap) <= TOLERANCE * karst_length(normal))
            return true;
    }
    return false;
}

bool karst_stroke_needs_nudge(karst_baking *on)
{
    const karst_stroke2 *stroke = on->placed.stroke;
    karst_point center = stroke->center;
    karst_box box = {0, {0}, {SIDE, SIDE, SIDE}};
    for (int axis = 0; axis < 3; axis++)
        box.origin[axis] = (int32_t)(karst_component(center, axis) >> 8) - 1;
    if (!karst_stroke_is_thin(stroke) || !karst_store_holds_box(on->store, &box))
        return false;
    int16_t density[SIDE * SIDE * SIDE], outside[SIDE * SIDE * SIDE];
    karst_plan edited = karst_plan_with(on->plan, on->store);
    on->scratch->used = 0;
    karst_field_sample(&edited, on->scratch, &box, density, NULL);
    karst_body_measure(on->scratch->isa, &on->placed.body, &box, outside);
    for (int i = 0; i < KARST_COUNT_OF(density); i++)
        if (outside[i] < 0 && (density[i] < 0) == (stroke->op == KARST_DIG))
            return false;
    return is_on_surface(density, (karst_point){center.x & 255, center.y & 255, center.z & 255});
}

karst_stroke2 karst_nudge_of(const karst_stroke2 *stroke)
{
    int32_t depth = karst_clamp(karst_brush_shape_of(stroke->shape)->depth(stroke),
                                KARST_STROKE_DEPTH_MIN, KARST_UNIT);
    karst_stroke2 nudge = {stroke->center,
                           .op = KARST_SCULPT,
                           .shape = KARST_SPHERE,
                           .radius = KARST_SOFT_DEPTH_MIN,
                           .strength = stroke->op == KARST_DIG ? -depth : depth,
                           .material = stroke->material,
                           .rules = stroke->rules};
    memcpy(nudge.affects, stroke->affects, sizeof nudge.affects);
    return nudge;
}

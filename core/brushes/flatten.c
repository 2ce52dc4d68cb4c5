/* Flattening moves the surface toward a plane through the stroke's centre. */
#include "core/brushes/stroke.h"

/* A step moves the surface by at most a voxel, and the plane may be as far away as the shape is
 * deep, up to a limit. The count is a power of two, so that square roots share the strength out
 * among steps. */
static int32_t step_count(const karst_stroke2 *stroke)
{
    int32_t count = 4;
    while (count < 16 && count * KARST_UNIT < karst_soft_depth(stroke))
        count *= 2;
    return count;
}

typedef struct flattening {
    const karst_reshaping *on;
    int32_t normal[3]; /* It is Q14. */
    int32_t height;    /* The box's first point is this far above the plane, in 1/256 voxel. */
} flattening;

/* The result is Q30. A capsule's own up makes a ramp between its ends, unless it stands upright. */
static karst_point normal_of(const karst_reshaping *on)
{
    const int32_t *given = on->stroke->normal, *up = on->body->axes[2];
    if (given[0] || given[1] || given[2])
        return karst_unit_vector((karst_point){given[0], given[1], given[2]});
    bool stands = on->stroke->shape == KARST_CAPSULE && up[2] == 0;
    return stands ? (karst_point){0, 0, 1 << 30} : (karst_point){up[0], up[1], up[2]};
}

KARST_VECTORIZED(find_amounts,
                 (const flattening *shared, karst_feet *restrict feet, int32_t *restrict amounts),
                 (shared, feet, amounts))
{
    const flattening plane = *shared;
    const karst_reshaping *on = plane.on;
    const int32_t count = feet->count, strength = on->stroke->strength;
    int32_t left[KARST_FEET_MAX]; /* This share of a foot's height is to be left, in Q15. */
    karst_reshaping_weigh(on, karst_soft_depth(on->stroke) / 2, feet, left);
    for (int32_t i = 0; i < count; i++)
        left[i] = KARST_Q15 - (left[i] * strength >> 8);
    for (int32_t steps = step_count(on->stroke); steps > 1; steps /= 2)
        for (int32_t i = 0; i < count; i++)
            left[i] = karst_sqrt(left[i] * KARST_Q15 + left[i] / 2);
    for (int32_t i = 0; i < count; i++) {
        int32_t height = 1 << 13, facing = 0;
        for (int axis = 0; axis < 3; axis++) {
            height += feet->places[axis][i] * plane.normal[axis];
            facing += feet->normals[axis][i] * plane.normal[axis];
        }
        height = karst_clamp(plane.height + (height >> 14), -INT16_MAX, INT16_MAX);
        int32_t amount = karst_clamp((-height * (KARST_Q15 - left[i]) + (1 << 10)) >> 11,
                                     -KARST_LEVEL_CELL, KARST_LEVEL_CELL);
        /* The ground moves straight toward the plane, so a wall stays where it is. A surface that
         * faces away, such as the ceiling over a floor, stays too. */
        amounts[i] = amount * karst_clamp((facing + (1 << 17)) >> 18, 0, KARST_UNIT) / KARST_UNIT;
    }
}

static void speed(const void *context, karst_feet *feet, int32_t *amounts)
{
    find_amounts[((const flattening *)context)->on->set->isa](context, feet, amounts);
}

static void step(const karst_reshaping *on)
{
    const int32_t *origin = on->set->box.origin;
    karst_point normal = normal_of(on);
    karst_point first = {(int64_t)origin[0] * KARST_UNIT, (int64_t)origin[1] * KARST_UNIT,
                         (int64_t)origin[2] * KARST_UNIT};
    flattening plane = {
        on, .height =
                (int32_t)((karst_dot(karst_minus(first, on->stroke->center), normal) + (1 << 29)) >>
                          30)};
    for (int axis = 0; axis < 3; axis++)
        plane.normal[axis] = (int32_t)((karst_component(normal, axis) + (1 << 15)) >> 16);
    karst_level_set_move(on->set, KARST_LEVEL_CELL, speed, &plane);
}

/* Up is along the axis that is nearest to the plane's normal. */
static int32_t upward(const karst_reshaping *on)
{
    karst_point normal = normal_of(on);
    int32_t longest = 0, up = 0;
    for (int axis = 0; axis < 3; axis++) {
        int32_t part = (int32_t)karst_component(normal, axis);
        if (karst_abs(part) < longest)
            continue;
        longest = karst_abs(part);
        up = part < 0 ? -on->set->steps[axis] : on->set->steps[axis];
    }
    return up;
}

static const karst_stroke2 DEFAULTS = {.strength = KARST_UNIT};

const karst_brush karst_brush_flatten = {
    .kind = {"flatten",
             "Moves the surface to a plane through the centre, by a strength from 0 to 1.",
             KARST_TAKES_STRENGTH | KARST_TAKES_NORMAL | KARST_TAKES_AFFECTS,
             .defaults = &DEFAULTS},
    .fault = karst_share_fault,
    .step = step,
    .step_count = step_count,
    .step_reach = 1,
    .upward = upward,
};

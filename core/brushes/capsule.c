/* A capsule is all that lies within a radius of a segment. A sphere is one whose ends coincide. */
#include "core/brushes/stroke.h"

static karst_point other_end(const karst_stroke2 *stroke)
{
    return stroke->shape == KARST_CAPSULE ? stroke->end : stroke->center;
}

static int32_t depth(const karst_stroke2 *stroke)
{
    return stroke->radius;
}

static const char *fault(const karst_stroke2 *stroke)
{
    return stroke->radius < KARST_STROKE_DEPTH_MIN ? "the radius must be at least 0.25 voxels"
                                                   : NULL;
}

static karst_shape build(const karst_stroke2 *stroke)
{
    return karst_capsule((karst_capsule_def){
        {stroke->center, other_end(stroke)}, {stroke->radius, stroke->radius}, 0});
}

static int64_t axis_length(const karst_stroke2 *stroke)
{
    return karst_length(karst_minus(other_end(stroke), stroke->center));
}

KARST_VECTORIZED(round_distance,
                 (const karst_body *body, int32_t count, const int32_t *restrict x,
                  const int32_t *restrict y, const int32_t *restrict z,
                  int32_t *restrict distances),
                 (body, count, x, y, z, distances))
{
    const int32_t coarsen = body->coarsen, half = body->sizes.half[0];
    const int32_t radius = body->sizes.ball >> KARST_FINE_BITS;
    for (int32_t i = 0; i < count; i++)
        distances[i] = (karst_run_length(karst_root_part(karst_abs(x[i]) - half, coarsen),
                                         karst_root_part(karst_abs(y[i]), coarsen),
                                         karst_root_part(karst_abs(z[i]), coarsen))
                        << coarsen) -
                       radius;
}

static void build_body(const karst_stroke2 *stroke, karst_body *body)
{
    body->distance = round_distance;
    body->middle = karst_between(stroke->center, other_end(stroke), 1, 2);
    body->stated = (karst_body_sizes){{(int32_t)axis_length(stroke)}, 2 * stroke->radius};
    if (stroke->shape == KARST_SPHERE)
        karst_axes_of_turns(stroke, body->axes);
    else
        karst_axes_along(karst_minus(other_end(stroke), stroke->center), body->axes);
}

static int32_t length(const karst_stroke2 *stroke)
{
    return karst_narrow(axis_length(stroke) + 2 * (int64_t)stroke->radius, INT32_MAX);
}

/* The fraction 355 / 339 is a third of pi. */
static uint64_t volume(const karst_stroke2 *stroke, uint64_t margin)
{
    uint64_t radius = (uint64_t)stroke->radius / KARST_UNIT + margin;
    uint64_t axis = (uint64_t)axis_length(stroke) / KARST_UNIT;
    return radius * radius * (4 * radius + 3 * axis) * 355 / 339;
}

enum {
    OF_SPHERE = KARST_TAKES_CENTER | KARST_TAKES_RADIUS,
    OF_CAPSULE = OF_SPHERE | KARST_TAKES_END
};

const karst_brush_shape karst_brush_shape_sphere = {
    .kind = {"sphere", "Has a centre and a radius.", OF_SPHERE, OF_SPHERE},
    .fault = fault,
    .build = build,
    .build_body = build_body,
    .depth = depth,
    .length = length,
    .volume = volume,
};

const karst_brush_shape karst_brush_shape_capsule = {
    .kind = {"capsule", "Has two ends and a radius.", OF_CAPSULE, OF_CAPSULE},
    .fault = fault,
    .build = build,
    .build_body = build_body,
    .depth = depth,
    .length = length,
    .volume = volume,
};

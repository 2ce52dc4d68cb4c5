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
    .depth = depth,
    .length = length,
    .volume = volume,
};

const karst_brush_shape karst_brush_shape_capsule = {
    .kind = {"capsule", "Has two ends and a radius.", OF_CAPSULE, OF_CAPSULE},
    .fault = fault,
    .build = build,
    .depth = depth,
    .length = length,
    .volume = volume,
};

/* A box is upright, and may be turned about z. */
#include "core/brushes/stroke.h"

static int32_t depth(const karst_stroke2 *stroke)
{
    return karst_min(stroke->size[0], karst_min(stroke->size[1], stroke->size[2])) / 2;
}

static const char *fault(const karst_stroke2 *stroke)
{
    if (stroke->yaw >= KARST_TURN)
        return "the yaw must be under a whole turn";
    return depth(stroke) < KARST_STROKE_DEPTH_MIN ? "each side must be at least 0.5 voxels" : NULL;
}

static karst_shape build(const karst_stroke2 *stroke)
{
    const int32_t *size = stroke->size;
    return karst_prism((karst_prism_def){
        stroke->center, {size[0] / 2, size[1] / 2, size[2] / 2}, (int32_t)stroke->yaw});
}

static int32_t length(const karst_stroke2 *stroke)
{
    return karst_max(stroke->size[0], karst_max(stroke->size[1], stroke->size[2]));
}

static uint64_t volume(const karst_stroke2 *stroke, uint64_t margin)
{
    uint64_t voxels = 1;
    for (int axis = 0; axis < 3; axis++)
        voxels *= (uint64_t)stroke->size[axis] / KARST_UNIT + 2 * margin;
    return voxels;
}

const karst_brush_shape karst_brush_shape_box = {
    .kind = {"box", "Has a centre, three sides and a yaw.",
             KARST_TAKES_CENTER | KARST_TAKES_SIZE | KARST_TAKES_YAW,
             KARST_TAKES_CENTER | KARST_TAKES_SIZE},
    .fault = fault,
    .build = build,
    .depth = depth,
    .length = length,
    .volume = volume,
};

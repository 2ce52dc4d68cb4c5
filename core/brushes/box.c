/* A box has three sides. Rules 1 turn it only about z. */
#include "core/brushes/stroke.h"

static int32_t depth(const karst_stroke2 *stroke)
{
    return karst_min(stroke->size[0], karst_min(stroke->size[1], stroke->size[2])) / 2;
}

static const char *fault(const karst_stroke2 *stroke)
{
    return depth(stroke) < KARST_STROKE_DEPTH_MIN ? "each side must be at least 0.5 voxels" : NULL;
}

static karst_shape build(const karst_stroke2 *stroke)
{
    const int32_t *size = stroke->size;
    return karst_prism((karst_prism_def){
        stroke->center, {size[0] / 2, size[1] / 2, size[2] / 2}, (int32_t)stroke->yaw});
}

KARST_VECTORIZED(box_distance,
                 (const karst_body *body, int32_t count, const int32_t *restrict x,
                  const int32_t *restrict y, const int32_t *restrict z,
                  int32_t *restrict distances),
                 (body, count, x, y, z, distances))
{
    enum {
        ROUND = 1 << (KARST_FINE_BITS - 1)
    };
    const karst_body_sizes sizes = body->sizes;
    for (int32_t i = 0; i < count; i++) {
        int32_t a = karst_abs(x[i]) - sizes.half[0], b = karst_abs(y[i]) - sizes.half[1],
                c = karst_abs(z[i]) - sizes.half[2];
        int32_t most = karst_max(a, karst_max(b, c));
        int32_t outside =
            karst_run_length(karst_root_part(a + ROUND, 0), karst_root_part(b + ROUND, 0),
                             karst_root_part(c + ROUND, 0));
        distances[i] = outside + karst_min((most + ROUND) >> KARST_FINE_BITS, -(most < 0));
    }
}

static void build_body(const karst_stroke2 *stroke, karst_body *body)
{
    body->distance = box_distance;
    memcpy(body->stated.half, stroke->size, sizeof stroke->size);
    karst_axes_of_turns(stroke, body->axes);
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
    .kind = {"box", "Has a centre, three sides and three turns.",
             KARST_TAKES_CENTER | KARST_TAKES_SIZE | KARST_TAKES_TURNS,
             KARST_TAKES_CENTER | KARST_TAKES_SIZE},
    .fault = fault,
    .build = build,
    .build_body = build_body,
    .depth = depth,
    .length = length,
    .volume = volume,
};

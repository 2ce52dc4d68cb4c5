/* A cone stands along its own z, and may be cut off short of its tip. A cylinder is one that does
 * not narrow. */
#include "core/brushes/stroke.h"

static int32_t top_radius(const karst_stroke2 *stroke)
{
    return stroke->shape == KARST_CONE ? stroke->top_radius : stroke->radius;
}

static int32_t widest(const karst_stroke2 *stroke)
{
    return karst_max(stroke->radius, top_radius(stroke));
}

static const char *fault(const karst_stroke2 *stroke)
{
    if (stroke->radius < KARST_STROKE_DEPTH_MIN)
        return "the radius must be at least 0.25 voxels";
    if (stroke->top_radius < 0)
        return "the top radius must not be negative";
    return stroke->height < 2 * KARST_STROKE_DEPTH_MIN ? "the height must be at least 0.5 voxels"
                                                       : NULL;
}

/* The largest ball in it touches the side and the wider end, unless it meets both ends first. */
static int32_t depth(const karst_stroke2 *stroke)
{
    int64_t narrowing = karst_abs(stroke->radius - top_radius(stroke));
    int64_t side = karst_length((karst_point){narrowing, stroke->height, 0});
    return karst_clamp((int32_t)((int64_t)widest(stroke) * stroke->height / (side + narrowing)), 1,
                       stroke->height / 2);
}

static int32_t length(const karst_stroke2 *stroke)
{
    return karst_max(stroke->height, 2 * widest(stroke));
}

/* The fraction 355 / 339 is a third of pi. */
static uint64_t volume(const karst_stroke2 *stroke, uint64_t margin)
{
    uint64_t bottom = (uint64_t)stroke->radius / KARST_UNIT + margin;
    uint64_t top = (uint64_t)top_radius(stroke) / KARST_UNIT + margin;
    uint64_t height = (uint64_t)stroke->height / KARST_UNIT + 2 * margin;
    return (bottom * bottom + bottom * top + top * top) * height * 355 / 339;
}

/* In the plane through the axis, the nearest part is the side or the disc at the nearer end. */
KARST_VECTORIZED(cone_distance,
                 (const karst_body *body, int32_t count, const int32_t *restrict x,
                  const int32_t *restrict y, const int32_t *restrict z,
                  int32_t *restrict distances),
                 (body, count, x, y, z, distances))
{
    const int32_t coarsen = body->coarsen, half = body->sizes.half[2];
    const int32_t bottom = karst_root_part(body->sizes.discs[0], coarsen);
    const int32_t top = karst_root_part(body->sizes.discs[1], coarsen);
    const int32_t height = karst_root_part(2 * half, coarsen);
    /* The side runs this far from the bottom's rim, in a direction that is Q15. */
    const int32_t side = karst_sqrt((top - bottom) * (top - bottom) + height * height);
    const karst_point way = karst_unit_vector((karst_point){top - bottom, height, 0});
    const int32_t outward = (int32_t)(way.x >> 15), upward = (int32_t)(way.y >> 15);
    for (int32_t i = 0; i < count; i++) {
        int32_t out = karst_min(karst_run_length(karst_root_part(karst_abs(x[i]), coarsen),
                                                 karst_root_part(karst_abs(y[i]), coarsen), 0),
                                KARST_RUN_LIMIT);
        int32_t up = karst_run_clamp((z[i] + half) >> (KARST_FINE_BITS + coarsen));
        int32_t along = ((out - bottom) * outward + up * upward) >> 15;
        int32_t across = ((out - bottom) * upward - up * outward) >> 15;
        int32_t past_end = karst_abs(z[i]) - half;
        int32_t to_side = karst_run_length(karst_run_clamp(along - karst_clamp(along, 0, side)),
                                           karst_run_clamp(across), 0);
        int32_t to_end = karst_run_length(karst_max(out - (z[i] < 0 ? bottom : top), 0),
                                          karst_root_part(karst_abs(past_end), coarsen), 0);
        int32_t distance = karst_min(to_side, to_end) << coarsen;
        distances[i] = ((across < 0) & (past_end < 0)) ? -karst_max(distance, 1) : distance;
    }
}

static void build_body(const karst_stroke2 *stroke, karst_body *body)
{
    body->distance = cone_distance;
    body->stated = (karst_body_sizes){.half = {0, 0, stroke->height},
                                      .discs = {2 * stroke->radius, 2 * top_radius(stroke)}};
    karst_axes_of_turns(stroke, body->axes);
}

enum {
    NEEDED = KARST_TAKES_CENTER | KARST_TAKES_RADIUS | KARST_TAKES_HEIGHT
};

const karst_brush_shape karst_brush_shape_cylinder = {
    .kind = {"cylinder", "Has a centre, a radius, a height and three turns.",
             NEEDED | KARST_TAKES_TURNS, NEEDED},
    .fault = fault,
    .build_body = build_body,
    .depth = depth,
    .length = length,
    .volume = volume,
};

const karst_brush_shape karst_brush_shape_cone = {
    .kind = {"cone", "Is a cylinder that narrows to a top radius, by default 0.",
             NEEDED | KARST_TAKES_TURNS | KARST_TAKES_TOP_RADIUS, NEEDED},
    .fault = fault,
    .build_body = build_body,
    .depth = depth,
    .length = length,
    .volume = volume,
};

#include "core/field/stamps.h"

#include "core/field/palette.h"

enum {
    OP,
    SHAPE,
    X,
    Y,
    Z,
    RADIUS,
    LENGTH,
    WIDTH,
    HEIGHT,
    YAW,
    BLEND,
    MATERIAL
};

enum {
    DIG,
    FILL,
    PAINT
};

enum {
    SPHERE,
    BOX,
    CYLINDER,
    CAPSULE
};

static const char *const actions[] = {"dig", "fill", "paint"};
static const char *const shapes[] = {"sphere", "box", "cylinder", "capsule"};

#define PLACES KARST_PARAM_LENGTH, -KARST_LENGTH(1 << 22), KARST_LENGTH(1 << 22), 0
#define SIZES KARST_PARAM_LENGTH, KARST_LENGTH(1), KARST_LENGTH(1024)

static const karst_param params[] = {
    [OP] = {"op", KARST_PARAM_CHOICE, 0, PAINT, DIG, .help = "What it does.", .choices = actions},
    [SHAPE] = {"shape", KARST_PARAM_CHOICE, 0, CAPSULE, SPHERE,
               .help = "A cylinder stands upright, and a capsule lies level.", .choices = shapes},
    [X] = {"x", PLACES, .help = "Its centre."},
    [Y] = {"y", PLACES, .help = "Its centre."},
    [Z] = {"z", PLACES, .help = "Its centre."},
    [RADIUS] = {"radius", SIZES, KARST_LENGTH(8), .help = "Of a sphere, cylinder or capsule."},
    [LENGTH] = {"length", SIZES, KARST_LENGTH(16),
                .help = "Of a box, or between a capsule's two centres."},
    [WIDTH] = {"width", SIZES, KARST_LENGTH(16), .help = "Of a box."},
    [HEIGHT] = {"height", SIZES, KARST_LENGTH(16), .help = "Of a box or cylinder."},
    [YAW] = {"yaw", KARST_PARAM_RATIO, -360 * KARST_RATIO_ONE, 360 * KARST_RATIO_ONE, 0,
             .help = "Degrees anticlockwise from x to its length."},
    [BLEND] = {"blend", KARST_PARAM_LENGTH, 0, KARST_STAMP_BLEND_MAX, 0,
               .help = "Rounds its joint with the ground."},
    [MATERIAL] = {"material", KARST_PARAM_MATERIAL, 0, KARST_MATERIAL_MAX, 0,
                  .help = "Of the filling, the paint or the hollow's lining. `auto` changes none."},
};

static const char *check(const int32_t *values, int32_t height)
{
    (void)height;
    return values[OP] == PAINT && !values[MATERIAL] ? "'op: paint' needs a 'material'" : NULL;
}

const karst_schema karst_stamp_schema = {
    "stamp", "A shape at a fixed place, drawn over everything else in the order listed.", params,
    KARST_COUNT_OF(params), check};

static karst_shape shape_of(const int32_t *values)
{
    karst_point center = {values[X], values[Y], values[Z]};
    int32_t radius = values[RADIUS];
    int32_t yaw = values[YAW] / 360;
    int32_t half_length = values[LENGTH] / 2;
    switch (values[SHAPE]) {
    case BOX:
        return karst_prism((karst_prism_def){
            center, {half_length, values[WIDTH] / 2, values[HEIGHT] / 2}, .yaw = yaw});
    case CYLINDER:
        return karst_prism(
            (karst_prism_def){center, {radius, radius, values[HEIGHT] / 2}, .corner = radius});
    case CAPSULE:
        return karst_capsule((karst_capsule_def){
            {karst_toward(center, yaw, -half_length), karst_toward(center, yaw, half_length)},
            {radius, radius},
            0});
    default:
        return karst_sphere(center, radius);
    }
}

karst_stamp karst_stamp_make(const int32_t *values, const karst_asset *assets)
{
    (void)assets;
    return (karst_stamp){shape_of(values), values[OP], values[BLEND], (uint8_t)values[MATERIAL]};
}

void karst_stamp_draw(const karst_stamp *stamp, karst_canvas *canvas)
{
    const int32_t *half = stamp->shape.half;
    if (!karst_canvas_shows(canvas, 2 * karst_max(half[0], karst_max(half[1], half[2]))))
        return;
    if (stamp->action == DIG)
        karst_carve(canvas, &stamp->shape, stamp->blend, stamp->material);
    else if (stamp->action == FILL)
        karst_build(canvas, &stamp->shape, stamp->blend, stamp->material);
    else
        karst_tint(canvas, &stamp->shape, stamp->material);
}

#include "core/math/shape.h"

#include "core/math/lengths.h"

static int32_t hypotenuse(int32_t a, int32_t b)
{
    return (int32_t)karst_length((karst_point){a, b, 0}) + 1;
}

/* ---- Capsules ---- */

static int16_t rate_of(int64_t rise, int64_t run)
{
    return (int16_t)karst_narrow(rise * KARST_Q15 / run, INT16_MAX);
}

static karst_capsule_terms capsule_terms_of(const karst_shape *shape, int32_t scale)
{
    karst_point axis = {shape->axis[0], shape->axis[1], shape->axis[2]};
    const int32_t *radii = shape->as.capsule.radii;
    int64_t half_length = karst_length(axis) + 1;
    int64_t level_square = axis.x * axis.x + axis.y * axis.y + 1;
    return (karst_capsule_terms){
        .direction = {rate_of(axis.x, half_length), rate_of(axis.y, half_length),
                      rate_of(axis.z, half_length)},
        .half_length = (int16_t)((half_length - 1) >> scale),
        .radius = (int16_t)((radii[0] + radii[1]) >> (scale + 1)),
        .widening = rate_of(radii[1] - radii[0], 2 * half_length),
        .floor = karst_saturate16(shape->as.capsule.floor >> scale),
        .grade = {rate_of(axis.x * axis.z, level_square), rate_of(axis.y * axis.z, level_square)},
        .half_rise = (int16_t)(karst_abs(shape->axis[2]) >> scale)};
}

enum {
    PASS_LANES = 20 * KARST_LANES_MAX /* So a run takes at most two passes, and little stack. */
};

/* Most of a cave's time goes here, so all but the root keeps to 16 bits. Far from the capsule the
 * floor's terms may wrap, which can only raise a distance that is too large to matter. */
KARST_INLINE void capsule_pass(const karst_capsule_terms c, const karst_run at, bool has_floor,
                               int16_t *restrict distances)
{
    _Alignas(KARST_ALIGNMENT) int16_t aside[3][PASS_LANES], radii[PASS_LANES];
    int16_t end = (int16_t)(c.half_length / 2);
    for (int32_t i = 0; i < at.count; i++) {
        int16_t x = at.x[i], y = at.y[i], z = at.z[i];
        int16_t half_along = (int16_t)(karst_high_product(x, c.direction[0]) +
                                       karst_high_product(y, c.direction[1]) +
                                       karst_high_product(z, c.direction[2]) + 1);
        int16_t along = (int16_t)(2 * karst_clamp16(half_along, (int16_t)-end, end));
        aside[0][i] = (int16_t)(x - karst_scale16(along, c.direction[0]));
        aside[1][i] = (int16_t)(y - karst_scale16(along, c.direction[1]));
        aside[2][i] = (int16_t)(z - karst_scale16(along, c.direction[2]));
        radii[i] = (int16_t)(c.radius + karst_scale16(along, c.widening));
    }
    karst_lengths(at.isa, aside[0], aside[1], aside[2], at.count, distances);
    for (int32_t i = 0; i < at.count; i++) {
        int16_t x = at.x[i], y = at.y[i], z = at.z[i];
        /* Rounding can take a cone's tip a little under 0. */
        int16_t round = (int16_t)(karst_clamp16(distances[i], INT16_MIN, INT16_MAX - 8) - radii[i]);
        int16_t axis_z =
            karst_max16((int16_t)(karst_scale16(x, c.grade[0]) + karst_scale16(y, c.grade[1])),
                        (int16_t)-c.half_rise);
        int16_t under = karst_max16((int16_t)(axis_z - z), (int16_t)(c.floor - INT16_MAX));
        distances[i] =
            (int16_t)(has_floor ? karst_max16(round, (int16_t)(under - c.floor)) : round);
    }
}

KARST_INLINE void capsule_run(const karst_capsule_terms c, const karst_run at, bool has_floor,
                              int16_t *restrict distances)
{
    for (int32_t first = 0; first < at.count; first += PASS_LANES) {
        int32_t count = karst_min(at.count - first, PASS_LANES) & -KARST_LANES_MAX;
        capsule_pass(c,
                     (karst_run){count, at.scale, at.x + first, at.y + first, at.z + first, at.isa},
                     has_floor, distances + first);
    }
}

KARST_VECTORIZED(capsule_distance,
                 (const karst_shape *shape, const karst_run *run, int16_t *restrict distances),
                 (shape, run, distances))
{
    karst_run_notes *notes = run->notes;
    if (!notes->are_made)
        *notes = (karst_run_notes){true, capsule_terms_of(shape, run->scale)};
    if (shape->as.capsule.floor)
        capsule_run(notes->capsule, *run, true, distances);
    else
        capsule_run(notes->capsule, *run, false, distances);
}

karst_shape karst_capsule(karst_capsule_def def)
{
    karst_shape shape = {.distance = capsule_distance,
                         .anchor = karst_between(def.ends[0], def.ends[1], 1, 2),
                         .radius = karst_max(def.radii[0], def.radii[1]),
                         .stretch = 256,
                         .as.capsule = {{def.radii[0], def.radii[1]}, def.floor}};
    for (int axis = 0; axis < 3; axis++) {
        shape.axis[axis] = (int32_t)karst_component(karst_minus(def.ends[1], shape.anchor), axis);
        shape.half[axis] = karst_abs(shape.axis[axis]) + shape.radius;
    }
    return shape;
}

karst_shape karst_sphere(karst_point center, int32_t radius)
{
    return karst_capsule((karst_capsule_def){{center, center}, {radius, radius}, 0});
}

/* ---- Ellipsoids: a sphere of the least radius, stretched ---- */

static int32_t least_radius(const karst_ellipsoid_def *def)
{
    return karst_min(def->radii[0], karst_min(def->radii[1], def->radii[2]));
}

KARST_VECTORIZED(ellipsoid_distance,
                 (const karst_shape *shape, const karst_run *run, int16_t *restrict distances),
                 (shape, run, distances))
{
    const karst_ellipsoid_def *def = &shape->as.ellipsoid;
    const karst_run at = *run;
    int32_t squeeze[3];
    for (int axis = 0; axis < 3; axis++)
        squeeze[axis] =
            (int32_t)(((int64_t)least_radius(def) * KARST_Q15 - 1) / def->radii[axis]) + 1;
    int32_t radius = least_radius(def) >> at.scale;
    int32_t floor = def->floor ? def->floor >> at.scale : 1 << 20;
    for (int32_t i = 0; i < at.count; i++) {
        int32_t round = karst_run_length((at.x[i] * squeeze[0]) >> 15, (at.y[i] * squeeze[1]) >> 15,
                                         (at.z[i] * squeeze[2]) >> 15);
        distances[i] = karst_saturate16(karst_max(round - radius, -floor - at.z[i]));
    }
}

karst_shape karst_ellipsoid(karst_ellipsoid_def def)
{
    for (int axis = 0; axis < 3; axis++)
        def.radii[axis] = karst_max(def.radii[axis], 1);
    int32_t cosine = karst_cosine(def.yaw);
    int32_t sine = karst_sine(def.yaw);
    int32_t longest = karst_max(def.radii[0], karst_max(def.radii[1], def.radii[2]));
    return (karst_shape){
        .distance = ellipsoid_distance,
        .anchor = def.center,
        .yaw = def.yaw,
        .half = {hypotenuse(karst_scale(def.radii[0], cosine), karst_scale(def.radii[1], sine)),
                 hypotenuse(karst_scale(def.radii[0], sine), karst_scale(def.radii[1], cosine)),
                 def.radii[2]},
        .radius = longest,
        .stretch = longest * 256 / least_radius(&def) + 1,
        .as.ellipsoid = def};
}

/* ---- Prisms ---- */

/* It gives the distance from a rounded corner, given those from its two sides. */
KARST_INLINE int32_t round_corner(int32_t a, int32_t b, int32_t radius)
{
    a += radius;
    b += radius;
    return karst_run_length(karst_clamp(a, 0, KARST_RUN_LIMIT), karst_clamp(b, 0, KARST_RUN_LIMIT),
                            0) +
           karst_min(karst_max(a, b), 0) - radius;
}

KARST_INLINE void prism_run(const karst_prism_def p, const karst_run at, bool soft_edge,
                            int16_t *restrict distances)
{
    for (int32_t i = 0; i < at.count; i++) {
        int32_t z = at.z[i];
        int32_t within = karst_clamp(z, -p.half[2] >> at.scale, p.half[2] >> at.scale);
        int32_t x = karst_abs(at.x[i] - ((within * p.lean[0]) >> 15)) - (p.half[0] >> at.scale);
        int32_t y = karst_abs(at.y[i] - ((within * p.lean[1]) >> 15)) - (p.half[1] >> at.scale);
        int32_t side = round_corner(x, y, p.corner >> at.scale) + ((within * p.taper) >> 15);
        int32_t end = karst_abs(z - ((at.x[i] * p.slope) >> 15)) - (p.half[2] >> at.scale);
        distances[i] = karst_saturate16(soft_edge ? round_corner(side, end, p.edge >> at.scale)
                                                  : karst_max(side, end));
    }
}

KARST_VECTORIZED(prism_distance,
                 (const karst_shape *shape, const karst_run *run, int16_t *restrict distances),
                 (shape, run, distances))
{
    if (shape->as.prism.edge)
        prism_run(shape->as.prism, *run, true, distances);
    else
        prism_run(shape->as.prism, *run, false, distances);
}

/* The hull's segment runs along z or along the prism's own x, whichever is longer. */
static void fit_prism_hull(karst_shape *shape, const karst_prism_def *def, int32_t flare,
                           const int32_t shift[2], int32_t rise)
{
    karst_point axis = {shift[0], shift[1], def->half[2] + karst_abs(rise)};
    shape->radius =
        hypotenuse(def->half[0] - def->corner, def->half[1] - def->corner) + def->corner + flare;
    int32_t lying = hypotenuse(def->half[1] + flare + karst_abs(shift[1]), def->half[2]);
    if (lying < shape->radius) {
        axis = (karst_point){def->half[0] + flare + karst_abs(shift[0]), 0, rise};
        shape->radius = lying;
    }
    karst_point turned = karst_offset((karst_point){0, 0, axis.z}, def->yaw, axis.x, axis.y);
    for (int a = 0; a < 3; a++)
        shape->axis[a] = (int32_t)karst_component(turned, a);
}

karst_shape karst_prism(karst_prism_def def)
{
    def.corner = karst_min(def.corner, karst_min(def.half[0], def.half[1]));
    karst_shape shape = {
        .distance = prism_distance, .anchor = def.center, .yaw = def.yaw, .as.prism = def};
    int32_t flare = karst_scale(def.half[2], karst_abs(def.taper)) + 1;
    int32_t shift[2] = {karst_scale(def.half[2], def.lean[0]),
                        karst_scale(def.half[2], def.lean[1])};
    int32_t rise = karst_scale(def.half[0], def.slope);
    int32_t turn[2] = {karst_abs(karst_cosine(def.yaw)), karst_abs(karst_sine(def.yaw))};
    for (int axis = 0; axis < 2; axis++)
        shape.half[axis] =
            karst_scale(def.half[0] - def.corner + karst_abs(shift[0]), turn[axis]) +
            karst_scale(def.half[1] - def.corner + karst_abs(shift[1]), turn[!axis]) + def.corner +
            flare;
    shape.half[2] = def.half[2] + karst_abs(rise);
    fit_prism_hull(&shape, &def, flare, shift, rise);
    /* Side and end meet in a maximum, which is up to sqrt(2) short of the distance. */
    shape.stretch = 364 + karst_abs(def.slope) / 100;
    return shape;
}

/* ---- Hoops ---- */

KARST_VECTORIZED(hoop_distance,
                 (const karst_shape *shape, const karst_run *run, int16_t *restrict distances),
                 (shape, run, distances))
{
    const karst_hoop_def def = shape->as.hoop;
    const int16_t *restrict x = run->x;
    const int16_t *restrict across = def.upright ? run->z : run->y;
    const int16_t *restrict off_plane = def.upright ? run->y : run->z;
    int32_t squeeze = (int32_t)((int64_t)def.radii[1] * KARST_Q15 / def.radii[0]);
    int32_t radius = def.radii[1] >> run->scale;
    int32_t tube = def.tube >> run->scale;
    for (int32_t i = 0, count = run->count; i < count; i++) {
        int32_t out = karst_run_length((x[i] * squeeze) >> 15, across[i], 0) - radius;
        distances[i] =
            karst_saturate16(karst_run_length(karst_run_clamp(out), off_plane[i], 0) - tube);
    }
}

karst_shape karst_hoop(karst_hoop_def def)
{
    int32_t outer = def.radii[0] + (int32_t)((int64_t)def.tube * def.radii[0] / def.radii[1]) + 1;
    return (karst_shape){.distance = hoop_distance,
                         .anchor = def.center,
                         .yaw = def.yaw,
                         .half = {outer, outer, def.tube + (def.upright ? def.radii[1] : 0)},
                         .radius = outer,
                         .stretch = def.radii[0] * 256 / def.radii[1] + 1,
                         .as.hoop = def};
}

/* ---- Bounds ---- */

static int64_t clamp64(int64_t value, int64_t limit)
{
    if (value < -limit)
        return -limit;
    return value > limit ? limit : value;
}

static int64_t abs64(int64_t value)
{
    return value < 0 ? -value : value;
}

static karst_point into_box(karst_point point, karst_point half)
{
    return (karst_point){clamp64(point.x, half.x), clamp64(point.y, half.y),
                         clamp64(point.z, half.z)};
}

/* The result is no more than the distance from a box around the origin to a segment. It is their
 * gap along one line, which a few steps back and forth between the two bring close to the best. */
static int64_t segment_gap(karst_point middle, karst_point axis, karst_point half)
{
    int64_t axis_square = karst_dot(axis, axis) / 4096 + 1;
    karst_point in_box = {0, 0, 0};
    karst_point delta = in_box;
    for (int step = 0; step < 3; step++) {
        int64_t along = clamp64(karst_dot(karst_minus(in_box, middle), axis) / axis_square, 4096);
        karst_point on_segment = karst_between(middle, karst_plus(middle, axis), along, 4096);
        in_box = into_box(on_segment, half);
        delta = karst_minus(on_segment, in_box);
    }
    int64_t gap = karst_dot(delta, middle) - abs64(karst_dot(delta, axis)) -
                  karst_dot((karst_point){abs64(delta.x), abs64(delta.y), abs64(delta.z)}, half);
    return gap > 0 ? gap / (karst_length(delta) + 1) : 0;
}

int64_t karst_shape_least(const karst_shape *shape, karst_point center, karst_point half)
{
    karst_point middle = karst_minus(shape->anchor, center);
    karst_point wider =
        karst_plus(half, (karst_point){shape->half[0], shape->half[1], shape->half[2]});
    int64_t box_gap = karst_length(karst_minus(middle, into_box(middle, wider)));
    karst_point axis = {shape->axis[0], shape->axis[1], shape->axis[2]};
    int64_t gap = segment_gap(middle, axis, half) - shape->radius;
    if (box_gap > 0 && box_gap > gap)
        gap = box_gap;
    return gap > 0 ? gap * 256 / shape->stretch : -shape->radius;
}

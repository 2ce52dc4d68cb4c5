#include "core/field/canvas.h"

#include <string.h>

#include "core/math/hash.h"

/* ---- Warps ---- */

/* The canvas asks these of its warp. Both are worked out once, when a shape first needs them. */

/* These are the two axes that an axis's shift depends on, the faster one first. */
static const int others[3][2] = {{1, 2}, {0, 2}, {0, 1}};

karst_warp karst_warp_make(uint64_t salt, int32_t wavelength, int32_t level, int32_t upright)
{
    karst_warp warp = {.limit = {level, level, upright}};
    for (uint32_t axis = 0; axis < 3; axis++) {
        assert(warp.limit[axis] <= KARST_WARP_MAX);
        /* The noise passes two thirds of its amplitude about once in a thousand wavelengths. */
        karst_noise_def def = {KARST_NOISE_FBM, 1, wavelength, warp.limit[axis] * 3 / 2, 0};
        warp.along[axis] = karst_noise_make(karst_salt(salt, axis), def);
    }
    return warp;
}

karst_point karst_warp_apply(const karst_warp *warp, karst_point point)
{
    int32_t shift[3];
    for (int axis = 0; axis < 3; axis++)
        shift[axis] = karst_clamp(karst_noise2_at(&warp->along[axis], 0,
                                                  karst_component(point, others[axis][0]),
                                                  karst_component(point, others[axis][1])),
                                  -warp->limit[axis], warp->limit[axis]);
    return karst_plus(point, (karst_point){shift[0], shift[1], shift[2]});
}

karst_point karst_warp_undo(const karst_warp *warp, karst_point point)
{
    karst_point guess = point;
    for (int step = 0; step < 6; step++)
        guess = karst_minus(guess, karst_minus(karst_warp_apply(warp, guess), point));
    return guess;
}

void karst_canvas_warp(karst_canvas *canvas, const karst_warp *warp)
{
    if (warp == canvas->warp)
        return;
    canvas->warp = warp;
    canvas->shift_known = false;
    canvas->places = (karst_places){0};
}

/* It gives a box whose x and y are the axes that `axis` depends on. */
static karst_box plane_across(const karst_box *box, int axis)
{
    const int *at = others[axis];
    return (karst_box){box->lod,
                       {box->origin[at[0]], box->origin[at[1]], 0},
                       {box->size[at[0]], box->size[at[1]], 1}};
}

/* It gives the range of the shift along each axis. */
static const karst_interval *warp_shift(karst_canvas *canvas)
{
    const karst_warp *warp = canvas->warp;
    for (int axis = 0; axis < 3 && !canvas->shift_known; axis++) {
        karst_box plane = plane_across(&canvas->box, axis);
        karst_area area = karst_area_of_box(&plane);
        canvas->shift[axis] = (karst_interval){0, 0};
        if (warp)
            canvas->shift[axis] = karst_interval_clamp(
                karst_noise2_bound(canvas->scratch->isa, &warp->along[axis], plane.lod, &area),
                -warp->limit[axis], warp->limit[axis]);
    }
    canvas->shift_known = true;
    return canvas->shift;
}

enum {
    ROW_LANES = 48 /* A row is written whole vectors at a time, and the next overwrites the rest. */
};

/* `shifts` is the noise on plane_across(box, axis). */
KARST_VECTORIZED(spread_places,
                 (const karst_box *box, int axis, const int16_t *restrict shifts, int32_t slices,
                  int16_t *restrict places),
                 (box, axis, shifts, slices, places))
{
    int32_t width = box->size[0];
    int32_t depth = box->size[1];
    int32_t stride = karst_whole_vectors(width * depth);
    int16_t steps[ROW_LANES];
    for (int32_t x = 0; x < ROW_LANES; x++)
        steps[x] = (int16_t)(x * KARST_UNIT);
    /* A row is one that all share, or that of its y or z, plus a constant. */
    for (int32_t z = 0; z < slices; z++) {
        for (int32_t y = 0; y < depth; y++) {
            int16_t *restrict row = places + (ptrdiff_t)z * stride + (ptrdiff_t)y * width;
            const int16_t *restrict along =
                axis == 0 ? steps : shifts + (ptrdiff_t)(axis == 1 ? z : y) * width;
            int16_t base =
                (int16_t)(axis == 0 ? shifts[z * depth + y] : (axis == 1) * y * KARST_UNIT);
            KARST_KEEP_LOOP
            for (int32_t x = 0; x < ROW_LANES; x++)
                row[x] = (int16_t)(base + along[x]);
        }
    }
}

static karst_interval range_of_shifts(const int16_t *shifts, int32_t count)
{
    int16_t low = INT16_MAX, high = INT16_MIN;
    for (int32_t i = 0; i < count; i++) {
        low = (int16_t)(shifts[i] < low ? shifts[i] : low);
        high = karst_max16(high, shifts[i]);
    }
    return (karst_interval){low, high};
}

static const int16_t *take_shifts(karst_canvas *canvas, int axis)
{
    enum {
        COUNT = KARST_BOX_MAX * KARST_SLICES_MAX + ROW_LANES
    };
    int16_t *shifts = KARST_TAKE(canvas->scratch, int16_t, COUNT);
    for (int32_t i = 0; i < COUNT; i++)
        shifts[i] = 0;
    if (!canvas->warp)
        return shifts;
    karst_box plane = plane_across(&canvas->box, axis);
    karst_points points = karst_points_of_box(canvas->scratch, &plane, 0);
    const int32_t *noise =
        karst_noise2(canvas->scratch, &canvas->warp->along[axis], plane.lod, &points);
    int16_t limit = (int16_t)canvas->warp->limit[axis];
    for (int32_t i = 0; i < points.count; i++)
        shifts[i] =
            (int16_t)(karst_clamp16((int16_t)noise[i], (int16_t)-limit, limit) >> plane.lod);
    /* The plane has a row for each slice, but for the shift along z, which all slices share. */
    int32_t count = plane.size[0] * (axis == 2 ? plane.size[1] : 1);
    karst_interval range = {0, 0};
    for (int32_t z = 0; z < canvas->box.size[2]; z++) {
        if (axis != 2 || z == 0)
            range = range_of_shifts(shifts + (ptrdiff_t)z * count, count);
        canvas->places.shifts[axis].low[z] = range.low;
        canvas->places.shifts[axis].high[z] = range.high;
    }
    return shifts;
}

static const karst_places *sample_places(karst_canvas *canvas)
{
    karst_scratch *scratch = canvas->scratch;
    const karst_box *box = &canvas->box;
    int32_t stride = karst_whole_vectors(box->size[0] * box->size[1]);
    if (canvas->places.shifts)
        return &canvas->places;
    canvas->places.shifts =
        memset(KARST_TAKE(scratch, karst_slice_spans, 3), 0, 3 * sizeof(karst_slice_spans));
    for (int axis = 0; axis < 3; axis++) {
        int32_t slices = canvas->warp && axis != 2 ? box->size[2] : 1;
        int16_t *places = KARST_TAKE(scratch, int16_t, slices * stride + ROW_LANES);
        size_t mark = scratch->used;
        spread_places[scratch->isa](box, axis, take_shifts(canvas, axis), slices, places);
        scratch->used = mark;
        canvas->places.coordinates[axis] = places;
        canvas->places.stride[axis] = slices > 1 ? stride : 0;
    }
    return &canvas->places;
}

/* ---- Drawing ---- */

enum {
    ROUNDING = 8, /* This is a distance function's error, in its run's unit. */
    LINING = KARST_UNIT * 3 / 2
};

void karst_canvas_start(karst_canvas *canvas, bool solid)
{
    int32_t value = solid ? -KARST_FAR : KARST_FAR;
    canvas->bound = (karst_interval){value, value};
    if (canvas->grid)
        karst_grid_fill(canvas->scratch->isa, canvas->grid, value);
}

karst_region karst_canvas_region(const karst_canvas *canvas, int32_t stretch)
{
    int64_t margin = ((int64_t)canvas->margin + KARST_UNIT / 2) * stretch << canvas->box.lod >> 8;
    karst_region region;
    for (int axis = 0; axis < 3; axis++) {
        int32_t reach =
            (int32_t)((margin + (canvas->warp ? canvas->warp->limit[axis] : 0)) >> 8) + 2;
        region.low[axis] = karst_box_span(&canvas->box, axis).low - reach;
        region.high[axis] = karst_box_span(&canvas->box, axis).high + reach;
    }
    return region;
}

uint8_t *karst_canvas_tint(karst_canvas *canvas)
{
    size_t size = (size_t)canvas->grid->stride * (size_t)canvas->box.size[2];
    if (!canvas->tint)
        canvas->tint = memset(KARST_TAKE(canvas->scratch, uint8_t, size), 0, size);
    return canvas->tint;
}

/* This says how one shape lies on the canvas. Lengths are in 1/256 cell. */
typedef struct placement {
    const karst_shape *shape;
    int32_t sign; /* 1 carves, -1 builds, 0 only tints. */
    int32_t blend;
    int32_t tint_within; /* The material goes where the distance is under this. */
    uint8_t material;
    int32_t coarsen;   /* A large shape works in a unit that is 2^coarsen larger. */
    int32_t offset[3]; /* The box's first sample lies this far from the anchor. */
    int32_t first[3], end[3];
} placement;

/* This is a blend's width, and how to divide by it in 16 bits: `boost` brings it near their top. */
typedef struct joint {
    int16_t width, boost, inverse;
} joint;

static joint joint_of(int32_t blend)
{
    int32_t boost = 1;
    while (blend > 0 && blend * boost <= INT16_MAX / 2)
        boost *= 2;
    return (joint){(int16_t)blend, (int16_t)boost,
                   karst_saturate16((1 << 29) / karst_max(blend * boost, 1))};
}

/* A maximum that rises by up to a quarter of the blend where the two are near each other. Their
 * difference must fit 16 bits. */
KARST_INLINE int16_t smooth_max(int16_t a, int16_t b, joint blend)
{
    int16_t gap = karst_max16((int16_t)(a - b), (int16_t)(b - a));
    int16_t near = karst_max16((int16_t)(blend.width - gap), 0);
    /* It is Q13. */
    int16_t share = karst_high_product((int16_t)(near * blend.boost), blend.inverse);
    return (int16_t)(karst_max16(a, b) + karst_high_product(near, (int16_t)(2 * share)));
}

/* It finds the samples that the shape can change, and returns the least distance there. */
static int32_t place_shape(karst_canvas *canvas, placement *s)
{
    const karst_shape *shape = s->shape;
    const karst_box *box = &canvas->box;
    karst_region near = karst_canvas_region(canvas, shape->stretch);
    karst_point extent = {shape->half[0], shape->half[1], shape->half[2]};
    karst_region hull = karst_region_around(karst_minus(shape->anchor, extent),
                                            karst_plus(shape->anchor, extent), 0);
    if (!karst_regions_meet(&near, &hull))
        return canvas->margin;

    int64_t reach = ((int64_t)canvas->margin * shape->stretch >> 8) + KARST_UNIT / 4;
    int64_t size = (karst_length(extent) >> box->lod) + reach;
    while (size >> s->coarsen > KARST_RUN_REACH)
        s->coarsen++;
    const karst_interval *shift = warp_shift(canvas);
    int64_t middle[3];
    int64_t half[3];
    for (int axis = 0; axis < 3; axis++) {
        karst_interval span = karst_box_span(box, axis);
        int64_t low = (int64_t)span.low * KARST_UNIT + shift[axis].low;
        half[axis] = ((int64_t)span.high * KARST_UNIT + shift[axis].high - low) / 2 + 1;
        middle[axis] = low + half[axis];
        int64_t offset = (int64_t)box->origin[axis] * KARST_UNIT -
                         (karst_component(shape->anchor, axis) >> box->lod);
        int64_t wide = (shape->half[axis] >> box->lod) + reach +
                       (ROUNDING << s->coarsen) * shape->stretch / 256;
        s->offset[axis] = (int32_t)offset;
        s->first[axis] =
            karst_max((int32_t)((-wide - offset - (shift[axis].high >> box->lod)) >> 8), 0);
        s->end[axis] = karst_min(
            (int32_t)((wide - offset - (shift[axis].low >> box->lod)) >> 8) + 2, box->size[axis]);
    }
    karst_point center = {middle[0], middle[1], middle[2]};
    int64_t least = karst_shape_least(shape, center, (karst_point){half[0], half[1], half[2]});
    if (shape->least) {
        /* Such a distance may be steep, so the box grows by the rounding of the run's places. */
        int64_t slack = ROUNDING << s->coarsen << box->lod;
        int64_t own = shape->least(
            shape, center, (karst_point){half[0] + slack, half[1] + slack, half[2] + slack});
        least = least > slack ? karst_max64(least, own) : own;
    }
    return karst_narrow((least >> box->lod) - (ROUNDING << s->coarsen), KARST_FAR * 2);
}

static void bound_shape(karst_canvas *canvas, const placement *s, int32_t least)
{
    int32_t *side = s->sign > 0 ? &canvas->bound.high : &canvas->bound.low;
    int32_t most = smooth_max((int16_t)(*side * s->sign),
                              (int16_t)karst_narrow(-least, KARST_FAR + 1), joint_of(s->blend)) +
                   1;
    *side = karst_min(most, canvas->limit) * s->sign;
}

/* This is working memory for the part of one slice that a shape can reach. */
typedef struct run_memory {
    int16_t coordinates[3][KARST_SLICE_MAX];
    int16_t distances[KARST_SLICE_MAX];
} run_memory;

/* Clamping before the sum keeps all in 16 bits. */
KARST_INLINE void offset_places(const int16_t *restrict from, int32_t offset, int32_t count,
                                int16_t *restrict to)
{
    offset = karst_narrow(offset, KARST_RUN_LIMIT + INT16_MAX);
    int16_t low = karst_saturate16(-KARST_RUN_LIMIT - offset);
    int16_t high = karst_saturate16(KARST_RUN_LIMIT - offset);
    for (int32_t i = 0; i < count; i++)
        to[i] = (int16_t)(karst_clamp16(from[i], low, high) + (int16_t)offset);
}

KARST_VECTORIZED(locate_run,
                 (const karst_places *places, const placement *s, int32_t z, int32_t first,
                  int32_t count, run_memory *restrict run),
                 (places, s, z, first, count, run))
{
    int32_t coarsen = s->coarsen;
    /* The count is whole vectors already, and this tells the compiler so. */
    count &= -KARST_LANES_MAX;
    for (int axis = 0; axis < 3; axis++) {
        const int16_t *restrict from =
            places->coordinates[axis] + (ptrdiff_t)z * places->stride[axis] + first;
        int32_t offset = s->offset[axis] + (axis == 2 ? z * KARST_UNIT : 0);
        if (coarsen == 0)
            offset_places(from, offset, count, run->coordinates[axis]);
        for (int32_t i = 0; coarsen > 0 && i < count; i++)
            run->coordinates[axis][i] = (int16_t)karst_run_clamp((from[i] + offset) >> coarsen);
    }
    if (s->shape->yaw == 0)
        return;
    int32_t cosine = karst_cosine(s->shape->yaw);
    int32_t sine = karst_sine(s->shape->yaw);
    for (int32_t i = 0; i < count; i++) {
        int32_t x = run->coordinates[0][i];
        int32_t y = run->coordinates[1][i];
        run->coordinates[0][i] = (int16_t)karst_run_clamp((x * cosine + y * sine) >> 15);
        run->coordinates[1][i] = (int16_t)karst_run_clamp((y * cosine - x * sine) >> 15);
    }
}

KARST_VECTORIZED(combine_run,
                 (const karst_canvas *canvas, const placement *s, const joint *shared,
                  const int16_t *restrict distances, int32_t count, int16_t *restrict samples),
                 (canvas, s, shared, distances, count, samples))
{
    const joint blend = *shared;
    int16_t margin = (int16_t)canvas->margin;
    int16_t limit = (int16_t)canvas->limit;
    int16_t sign = (int16_t)s->sign;
    int16_t unit = (int16_t)(1 << s->coarsen);
    int16_t far = (int16_t)((KARST_FAR + 1) >> s->coarsen);
    for (int32_t i = 0; i < count; i++) {
        int16_t distance = (int16_t)(karst_clamp16(distances[i], (int16_t)-far, far) * unit);
        int16_t old = (int16_t)(samples[i] * sign);
        int16_t joined =
            karst_clamp16(smooth_max(old, (int16_t)-distance, blend), INT16_MIN, limit);
        samples[i] = (int16_t)((distance < margin ? joined : old) * sign);
    }
}

KARST_VECTORIZED(tint_run,
                 (const placement *s, const int16_t *restrict distances, int32_t count,
                  uint8_t *restrict tint),
                 (s, distances, count, tint))
{
    int16_t within = (int16_t)(s->tint_within >> s->coarsen);
    uint8_t material = s->material;
    for (int32_t i = 0; i < count; i++)
        tint[i] = distances[i] < within ? material : tint[i];
}

enum {
    BALL_SPACING = 4 * KARST_UNIT /* It is in 1/256 cell. */
};
_Static_assert((int)KARST_SLICE_LANES >= (int)KARST_SLICES_MAX, "each slice needs a lane");

/* It widens the y that the shape reaches in each slice by a ball of that squared radius. `at` is
 * its middle, from the box's first sample. */
KARST_VECTORIZED(reach_ball,
                 (const karst_canvas *canvas, const int32_t at[3], int32_t room,
                  karst_slice_spans *restrict reach),
                 (canvas, at, room, reach))
{
    const karst_slice_spans *restrict shifts = canvas->places.shifts;
    int32_t x = at[0], y = at[1], z = at[2], width = (canvas->box.size[0] - 1) * KARST_UNIT;
    for (int32_t i = 0; i < KARST_SLICE_LANES; i++) {
        int32_t under = z - i * KARST_UNIT;
        int32_t aside = karst_max(shifts[0].low[i] - x, x - width - shifts[0].high[i]);
        int32_t apart = karst_max(shifts[2].low[i] - under, under - shifts[2].high[i]);
        aside = karst_clamp(aside, 0, INT16_MAX);
        apart = karst_clamp(apart, 0, INT16_MAX);
        int32_t square = room - aside * aside - apart * apart;
        int32_t half = karst_sqrt(karst_max(square, 0)) + 1 - (square >> 31 & 1 << 20);
        reach->low[i] = karst_min(reach->low[i], y - half - shifts[1].high[i]);
        reach->high[i] = karst_max(reach->high[i], y + half - shifts[1].low[i]);
    }
}

/* Over half of the samples in a shape's box are beyond its margin. So a row of balls along its
 * segment covers the rest, and each slice is drawn only in the rows that they reach. The reach is
 * along y, in 1/256 cell from the first row. */
static void find_reach_of_slices(const karst_canvas *canvas, const placement *s,
                                 karst_slice_spans *reach)
{
    const karst_shape *shape = s->shape;
    int32_t lod = canvas->box.lod;
    karst_point axis = {shape->axis[0] >> lod, shape->axis[1] >> lod, shape->axis[2] >> lod};
    int64_t radius = (shape->radius >> lod) + KARST_UNIT / 2 +
                     ((int64_t)(canvas->margin + ROUNDING) * shape->stretch >> 8);
    bool is_large = s->coarsen > 0 || radius > KARST_RUN_REACH;
    for (int32_t i = 0; i < KARST_SLICE_LANES; i++)
        reach->low[i] = -(reach->high[i] = is_large ? 1 << 28 : -(1 << 28));
    if (is_large)
        return;
    /* The way to the segment is square to it, and a ball is then within half a spacing. */
    int32_t room = (int32_t)(radius * radius) + BALL_SPACING * BALL_SPACING / 4;
    int32_t gaps = (int32_t)(2 * karst_length(axis) / BALL_SPACING) + 1;
    for (int32_t i = 0; i <= gaps; i++) {
        karst_point at = karst_between((karst_point){0}, axis, 2 * i - gaps, gaps);
        const int32_t middle[3] = {(int32_t)at.x - s->offset[0], (int32_t)at.y - s->offset[1],
                                   (int32_t)at.z - s->offset[2]};
        reach_ball[canvas->scratch->isa](canvas, middle, room, reach);
    }
}

static void sample_shape(karst_canvas *canvas, const placement *s)
{
    const karst_grid *grid = canvas->grid;
    karst_scratch *scratch = canvas->scratch;
    if (!karst_scratch_has_room(scratch))
        return;
    const karst_places *places = sample_places(canvas);
    if (s->material)
        karst_canvas_tint(canvas);
    size_t mark = scratch->used;
    run_memory *memory = KARST_TAKE(scratch, run_memory, 1);
    joint blend = joint_of(s->blend);
    karst_run_notes notes = {0};
    karst_slice_spans reach;
    find_reach_of_slices(canvas, s, &reach);
    for (int32_t z = s->first[2]; z < s->end[2]; z++) {
        int32_t first_row = karst_max((reach.low[z] + KARST_UNIT - 1) >> 8, s->first[1]);
        int32_t end_row = karst_min((reach.high[z] >> 8) + 1, s->end[1]);
        if (first_row >= end_row)
            continue;
        int32_t first = first_row * grid->box.size[0] & -KARST_LANES_MAX;
        int32_t end = karst_whole_vectors(end_row * grid->box.size[0]);
        karst_run run = {end - first,
                         grid->box.lod + s->coarsen,
                         memory->coordinates[0],
                         memory->coordinates[1],
                         memory->coordinates[2],
                         scratch->isa,
                         &notes};
        int32_t count = karst_min(end, grid->stride) - first;
        locate_run[scratch->isa](places, s, z, first, run.count, memory);
        s->shape->distance[scratch->isa](s->shape, &run, memory->distances);
        if (s->sign)
            combine_run[scratch->isa](canvas, s, &blend, memory->distances, count,
                                      karst_grid_slice(grid, z) + first);
        if (s->material)
            tint_run[scratch->isa](s, memory->distances, count,
                                   canvas->tint + (ptrdiff_t)z * grid->stride + first);
    }
    scratch->used = mark;
}

static void draw(karst_canvas *canvas, placement s)
{
    s.material = canvas->wants_materials ? s.material : 0;
    if (!s.sign && !s.material)
        return;
    int32_t least = place_shape(canvas, &s);
    if (least >= canvas->margin || s.first[1] >= s.end[1] || s.first[2] >= s.end[2])
        return;
    s.blend >>= canvas->box.lod;
    if (canvas->grid)
        sample_shape(canvas, &s);
    else
        bound_shape(canvas, &s, least);
}

/* It gives how far out a shape's material reaches, to cover rock that blending and roughness
 * add. */
static int32_t tint_reach(const karst_canvas *canvas)
{
    return canvas->margin - KARST_BRICK_LIMIT;
}

void karst_carve(karst_canvas *canvas, const karst_shape *shape, int32_t blend, uint8_t material)
{
    draw(canvas, (placement){.shape = shape,
                             .sign = 1,
                             .blend = blend,
                             .material = material,
                             .tint_within = LINING + tint_reach(canvas) / 2});
}

void karst_build(karst_canvas *canvas, const karst_shape *shape, int32_t blend, uint8_t material)
{
    draw(canvas, (placement){.shape = shape,
                             .sign = -1,
                             .blend = blend,
                             .material = material,
                             .tint_within = karst_min(tint_reach(canvas) / 2, LINING)});
}

void karst_tint(karst_canvas *canvas, const karst_shape *shape, uint8_t material)
{
    draw(canvas, (placement){.shape = shape, .material = material});
}

KARST_VECTORIZED(measure_rise, (const karst_grid *grid, int16_t *restrict rise), (grid, rise))
{
    const int16_t *restrict samples = grid->samples;
    int32_t stride = grid->stride;
    int32_t end = stride * (grid->box.size[2] - 1);
    for (int32_t i = 0; i < stride; i++)
        rise[i] = rise[end + i] = 0;
    for (int32_t i = stride; i < end; i++)
        rise[i] =
            karst_clamp16((int16_t)((int16_t)(samples[i + stride] - samples[i - stride]) >> 1),
                          -KARST_UNIT, KARST_UNIT);
}

const int16_t *karst_canvas_rise(karst_canvas *canvas)
{
    if (!canvas->rise) {
        int16_t *rise = karst_grid_take(canvas->scratch, &canvas->box).samples;
        measure_rise[canvas->scratch->isa](canvas->grid, rise);
        canvas->rise = rise;
    }
    return canvas->rise;
}

void karst_canvas_loosen(karst_canvas *canvas, int32_t least, int32_t most)
{
    karst_interval change = {-(-least >> canvas->box.lod) - 1, (most >> canvas->box.lod) + 1};
    canvas->bound =
        karst_interval_clamp(karst_interval_add(canvas->bound, change), -KARST_FAR, KARST_FAR);
}

KARST_VECTORIZED(add_cut_off,
                 (const int16_t *restrict noise, int32_t count, int16_t depth,
                  int16_t *restrict samples),
                 (noise, count, depth, samples))
{
    for (int32_t i = 0; i < count; i++)
        samples[i] =
            karst_clamp16((int16_t)(samples[i] + karst_clamp16(noise[i], (int16_t)-depth, depth)),
                          -KARST_FAR, KARST_FAR);
}

void karst_roughen(karst_canvas *canvas, const karst_noise *noise, int32_t depth)
{
    depth = karst_min(depth >> canvas->box.lod, KARST_FAR);
    if (depth == 0 || !karst_canvas_shows(canvas, noise->octaves[0].wavelength / 3))
        return;
    if (!canvas->grid) {
        canvas->bound =
            karst_interval_clamp(karst_interval_add(canvas->bound, (karst_interval){-depth, depth}),
                                 -KARST_FAR, KARST_FAR);
        return;
    }
    size_t mark = canvas->scratch->used;
    karst_grid bumps = karst_grid_take(canvas->scratch, &canvas->box);
    karst_noise3_set(canvas->scratch, noise, &bumps);
    add_cut_off[canvas->scratch->isa](bumps.samples, bumps.stride * bumps.box.size[2],
                                      (int16_t)depth, canvas->grid->samples);
    canvas->scratch->used = mark;
}

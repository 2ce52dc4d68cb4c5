#include "core/field/canvas.h"

#include <string.h>

#include "core/field/warp.h"

enum {
    ROUNDING = 8, /* A distance function's error, in its run's unit. */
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

/* How one shape lies on the canvas. Lengths are in 1/256 cell. */
typedef struct stroke {
    const karst_shape *shape;
    int32_t sign; /* 1 carves, -1 builds, 0 only tints. */
    int32_t blend, inverse_blend;
    int32_t tint_within; /* The material goes where the distance is under this. */
    uint8_t material;
    int32_t coarsen;   /* A large shape works in a unit that is 2^coarsen larger. */
    int32_t offset[3]; /* Of the box's first sample from the anchor. */
    int32_t first[3], end[3];
} stroke;

/* A maximum that rises by up to a quarter of the blend where the two are near each other. */
KARST_INLINE int32_t smooth_max(int32_t a, int32_t b, int32_t blend, int32_t inverse_blend)
{
    int32_t near = karst_max(blend - karst_abs(a - b), 0);
    return karst_max(a, b) + ((((near * inverse_blend) >> 7) * near) >> 17);
}

/* Finds the samples that the shape can change, and returns the least distance there. */
static int32_t place_stroke(karst_canvas *canvas, stroke *s)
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
    const karst_interval *shift = karst_canvas_shift(canvas);
    int64_t middle[3];
    int64_t half[3];
    for (int axis = 0; axis < 3; axis++) {
        karst_interval span = karst_box_span(box, axis);
        int64_t low = (int64_t)span.low * KARST_UNIT + shift[axis].low;
        half[axis] = ((int64_t)span.high * KARST_UNIT + shift[axis].high - low) / 2 + 1;
        middle[axis] = low + half[axis];
        int64_t offset =
            (int64_t)box->origin[axis] * KARST_UNIT - (karst_part(shape->anchor, axis) >> box->lod);
        int64_t wide = (shape->half[axis] >> box->lod) + reach +
                       (ROUNDING << s->coarsen) * shape->stretch / 256;
        s->offset[axis] = (int32_t)offset;
        s->first[axis] =
            karst_max((int32_t)((-wide - offset - (shift[axis].high >> box->lod)) >> 8), 0);
        s->end[axis] = karst_min(
            (int32_t)((wide - offset - (shift[axis].low >> box->lod)) >> 8) + 2, box->size[axis]);
    }
    int64_t least = karst_shape_least(shape, (karst_point){middle[0], middle[1], middle[2]},
                                      (karst_point){half[0], half[1], half[2]});
    return karst_narrow((least >> box->lod) - (ROUNDING << s->coarsen), KARST_FAR * 2);
}

static void bound_stroke(karst_canvas *canvas, const stroke *s, int32_t least)
{
    int32_t *side = s->sign > 0 ? &canvas->bound.high : &canvas->bound.low;
    int32_t most = smooth_max(*side * s->sign, -least, s->blend, s->inverse_blend) + 1;
    *side = karst_min(most, canvas->limit) * s->sign;
}

/* Working memory for the part of one slice that a shape can reach. */
typedef struct run_memory {
    int32_t part[3][KARST_SLICE_MAX];
    int32_t distances[KARST_SLICE_MAX];
} run_memory;

KARST_VECTORIZED(locate_run,
                 (const karst_places *places, const stroke *s, int32_t z, int32_t first,
                  int32_t count, run_memory *restrict run),
                 (places, s, z, first, count, run))
{
    int32_t coarsen = s->coarsen;
    for (int axis = 0; axis < 3; axis++) {
        const int16_t *restrict from =
            places->part[axis] + (ptrdiff_t)z * places->stride[axis] + first;
        int32_t offset = s->offset[axis] + (axis == 2 ? z * KARST_UNIT : 0);
        for (int32_t i = 0; i < count; i++)
            run->part[axis][i] = karst_run_clamp((from[i] + offset) >> coarsen);
    }
    if (s->shape->yaw == 0)
        return;
    int32_t cosine = karst_cosine(s->shape->yaw);
    int32_t sine = karst_sine(s->shape->yaw);
    for (int32_t i = 0; i < count; i++) {
        int32_t x = run->part[0][i];
        int32_t y = run->part[1][i];
        run->part[0][i] = karst_run_clamp((x * cosine + y * sine) >> 15);
        run->part[1][i] = karst_run_clamp((y * cosine - x * sine) >> 15);
    }
}

KARST_VECTORIZED(combine_run,
                 (const karst_canvas *canvas, const stroke *shared,
                  const int32_t *restrict distances, int32_t count, int16_t *restrict samples),
                 (canvas, shared, distances, count, samples))
{
    const stroke s = *shared;
    int32_t margin = canvas->margin;
    int32_t limit = canvas->limit;
    int32_t flip = s.sign >> 1; /* (v ^ flip) - flip is v * sign. */
    for (int32_t i = 0; i < count; i++) {
        int32_t distance = karst_clamp(distances[i], -KARST_FAR, KARST_FAR) * (1 << s.coarsen);
        int32_t old = (samples[i] ^ flip) - flip;
        int32_t joined = karst_min(smooth_max(old, -distance, s.blend, s.inverse_blend), limit);
        samples[i] = (int16_t)(((distance < margin ? joined : old) ^ flip) - flip);
    }
}

KARST_VECTORIZED(tint_run,
                 (const stroke *s, const int32_t *restrict distances, int32_t count,
                  uint8_t *restrict tint),
                 (s, distances, count, tint))
{
    int32_t within = s->tint_within >> s->coarsen;
    uint8_t material = s->material;
    for (int32_t i = 0; i < count; i++)
        tint[i] = distances[i] < within ? material : tint[i];
}

static void sample_stroke(karst_canvas *canvas, const stroke *s)
{
    const karst_grid *grid = canvas->grid;
    karst_scratch *scratch = canvas->scratch;
    const karst_places *places = karst_canvas_places(canvas);
    if (s->material)
        karst_canvas_tint(canvas);
    size_t mark = scratch->used;
    run_memory *memory = KARST_TAKE(scratch, run_memory, 1);
    int32_t first = s->first[1] * grid->box.size[0] & -KARST_LANES_MAX;
    int32_t end = karst_whole_vectors(s->end[1] * grid->box.size[0]);
    karst_run run = {end - first, grid->box.lod + s->coarsen, memory->part[0], memory->part[1],
                     memory->part[2]};
    int32_t count = karst_min(end, grid->stride) - first;
    for (int32_t z = s->first[2]; z < s->end[2]; z++) {
        locate_run[scratch->isa](places, s, z, first, run.count, memory);
        s->shape->distance[scratch->isa](s->shape, &run, memory->distances);
        if (s->sign)
            combine_run[scratch->isa](canvas, s, memory->distances, count,
                                      karst_grid_slice(grid, z) + first);
        if (s->material)
            tint_run[scratch->isa](s, memory->distances, count,
                                   canvas->tint + (ptrdiff_t)z * grid->stride + first);
    }
    scratch->used = mark;
}

static void draw(karst_canvas *canvas, stroke s)
{
    s.material = canvas->wants_materials ? s.material : 0;
    if (!s.sign && !s.material)
        return;
    int32_t least = place_stroke(canvas, &s);
    if (least >= canvas->margin || s.first[1] >= s.end[1] || s.first[2] >= s.end[2])
        return;
    s.blend >>= canvas->box.lod;
    s.inverse_blend = s.blend ? (1 << 22) / s.blend : 0;
    if (canvas->grid)
        sample_stroke(canvas, &s);
    else
        bound_stroke(canvas, &s, least);
}

/* How far out a shape's material reaches, to cover rock that blending and roughness add. */
static int32_t coat(const karst_canvas *canvas)
{
    return canvas->margin - KARST_BRICK_LIMIT;
}

void karst_carve(karst_canvas *canvas, const karst_shape *shape, int32_t blend, uint8_t material)
{
    draw(canvas, (stroke){.shape = shape,
                          .sign = 1,
                          .blend = blend,
                          .material = material,
                          .tint_within = LINING + coat(canvas) / 2});
}

void karst_build(karst_canvas *canvas, const karst_shape *shape, int32_t blend, uint8_t material)
{
    draw(canvas, (stroke){.shape = shape,
                          .sign = -1,
                          .blend = blend,
                          .material = material,
                          .tint_within = karst_min(coat(canvas) / 2, LINING)});
}

void karst_tint(karst_canvas *canvas, const karst_shape *shape, uint8_t material)
{
    draw(canvas, (stroke){.shape = shape, .material = material});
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

#include "core/field/warp.h"

#include "core/math/hash.h"

/* The two axes that an axis's shift depends on, the faster one first. */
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
        shift[axis] =
            karst_clamp(karst_noise2_at(&warp->along[axis], 0, karst_part(point, others[axis][0]),
                                        karst_part(point, others[axis][1])),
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

/* A box whose x and y are the axes that `axis` depends on. */
static karst_box plane_across(const karst_box *box, int axis)
{
    const int *at = others[axis];
    return (karst_box){box->lod,
                       {box->origin[at[0]], box->origin[at[1]], 0},
                       {box->size[at[0]], box->size[at[1]], 1}};
}

const karst_interval *karst_canvas_shift(karst_canvas *canvas)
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
    ROW_LANES = 40 /* A row is written whole vectors at a time, and the next overwrites the rest. */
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
    return shifts;
}

const karst_places *karst_canvas_places(karst_canvas *canvas)
{
    karst_scratch *scratch = canvas->scratch;
    const karst_box *box = &canvas->box;
    int32_t stride = karst_whole_vectors(box->size[0] * box->size[1]);
    for (int axis = 0; axis < 3 && !canvas->places.part[2]; axis++) {
        int32_t slices = canvas->warp && axis != 2 ? box->size[2] : 1;
        int16_t *places = KARST_TAKE(scratch, int16_t, slices * stride + ROW_LANES);
        size_t mark = scratch->used;
        spread_places[scratch->isa](box, axis, take_shifts(canvas, axis), slices, places);
        scratch->used = mark;
        canvas->places.part[axis] = places;
        canvas->places.stride[axis] = slices > 1 ? stride : 0;
    }
    return &canvas->places;
}

/* This file computes gradient noise at any points of the plane. Warped points do not factor by
 * axis, so each is computed whole, 32 bits wide. */
#include <string.h>

#include "core/math/noise.h"

/* A phase is a place in an octave's lattice: 12 bits of cell, 20 of fraction. It wraps, so each
 * octave repeats after 4096 cells, at a distance that no other octave shares. */
enum {
    PHASE_BITS = 20,
    CELL_MASK = 4095,
    PROBES = 6,      /* This many probes along each axis bound an octave. */
    PROBE_LANES = 48 /* This is PROBES squared, in whole vectors. */
};

KARST_INLINE uint32_t phase_per_voxel(const karst_octave *octave)
{
    return octave->frequency >> (32 - PHASE_BITS);
}

KARST_INLINE uint32_t phase_of(uint32_t step, uint32_t offset, int32_t voxel, int32_t fraction)
{
    return (uint32_t)voxel * step + (((uint32_t)fraction * step) >> 8) + offset;
}

/* These are the hashes of a cell's corners, x fastest. The halves of each are its gradient. */
typedef struct cell_corners {
    uint32_t hash[4];
} cell_corners;

KARST_INLINE uint32_t corner_hash(uint32_t corner)
{
    uint32_t hash = (corner ^ corner >> 15) * 0xbb67ae85U;
    return hash ^ hash >> 16;
}

KARST_INLINE cell_corners corners_around(uint32_t x, uint32_t y, const karst_octave *octave)
{
    uint32_t west = ((x >> PHASE_BITS) ^ octave->salt[0]) * 0x6a09e667U;
    uint32_t east = ((((x >> PHASE_BITS) + 1) & CELL_MASK) ^ octave->salt[0]) * 0x6a09e667U;
    uint32_t south = ((y >> PHASE_BITS) ^ octave->salt[1]) * 0x3c6ef373U;
    uint32_t north = ((((y >> PHASE_BITS) + 1) & CELL_MASK) ^ octave->salt[1]) * 0x3c6ef373U;
    return (cell_corners){{corner_hash(west ^ south), corner_hash(east ^ south),
                           corner_hash(west ^ north), corner_hash(east ^ north)}};
}

/* It gives a corner's gradient times the offset from that corner, in Q15. */
KARST_INLINE int32_t corner_slope(uint32_t hash, int32_t dx, int32_t dy)
{
    return ((((int32_t)hash >> 17) * dx + ((int32_t)(hash << 16) >> 17) * dy) + 8192) >> 14;
}

KARST_INLINE int32_t blend(int32_t from, int32_t to, int32_t weight)
{
    return from + ((((to - from) >> 1) * weight + 8192) >> 14);
}

/* The result is Q15, and within 1 either way but for a few units of rounding. */
KARST_INLINE int32_t gradient_noise(uint32_t x, uint32_t y, cell_corners corners)
{
    int32_t dx = (int32_t)(x >> (PHASE_BITS - 15)) & (KARST_Q15 - 1);
    int32_t dy = (int32_t)(y >> (PHASE_BITS - 15)) & (KARST_Q15 - 1);
    int32_t across = karst_fade(dx);
    int32_t near = blend(corner_slope(corners.hash[0], dx, dy),
                         corner_slope(corners.hash[1], dx - KARST_Q15, dy), across);
    int32_t far = blend(corner_slope(corners.hash[2], dx, dy - KARST_Q15),
                        corner_slope(corners.hash[3], dx - KARST_Q15, dy - KARST_Q15), across);
    return blend(near, far, karst_fade(dy));
}

/* Unless `shared` is NULL, all points lie in the cell with those corners. */
KARST_INLINE void add_octave(const karst_octave own, bool ridged, const karst_points at,
                             const cell_corners *shared, int32_t *restrict values)
{
    uint32_t step = phase_per_voxel(&own);
    int32_t lift = ridged ? karst_ridge_lift(own.amplitude) : 0;
    int32_t sign_mask = ridged ? -1 : 0;
    for (int32_t i = 0; i < at.count; i++) {
        uint32_t x = phase_of(step, own.offset[0], at.voxel[0][i], at.fraction[0][i]);
        uint32_t y = phase_of(step, own.offset[1], at.voxel[1][i], at.fraction[1][i]);
        int32_t unit = gradient_noise(x, y, shared ? *shared : corners_around(x, y, &own));
        unit -= 2 * (karst_max(unit, 0) & sign_mask);
        values[i] += lift + karst_scale(own.amplitude, unit);
    }
}

KARST_INLINE bool stays_in_cell(uint32_t phase, uint64_t width)
{
    return phase % (1U << PHASE_BITS) + width < 1U << PHASE_BITS;
}

/* It tells whether the area lies in one cell of the octave, and gives the phases of its start. */
KARST_INLINE bool is_in_one_cell(const karst_octave *octave, const karst_area *area,
                                 uint32_t start[2])
{
    bool is_within = true;
    for (int axis = 0; axis < 2; axis++) {
        karst_interval span = area->span[axis];
        start[axis] = phase_of(phase_per_voxel(octave), octave->offset[axis], span.low, 0);
        uint64_t width = (uint64_t)((int64_t)span.high + 1 - span.low) * phase_per_voxel(octave);
        is_within &= stays_in_cell(start[axis], width);
    }
    return is_within;
}

/* Most octaves are much wider than a tile. Their corners are then hashed once, which leaves little
 * over half of the work for each point. */
KARST_VECTORIZED(add_octaves,
                 (const karst_noise *noise, int32_t count, const karst_points *points,
                  int32_t *restrict values),
                 (noise, count, points, values))
{
    const karst_points at = *points;
    karst_area area;
    for (int axis = 0; axis < 2; axis++) {
        int32_t low = INT32_MAX, high = INT32_MIN;
        for (int32_t i = 0; i < at.count; i++) {
            low = karst_min(low, at.voxel[axis][i]);
            high = karst_max(high, at.voxel[axis][i]);
        }
        area.span[axis] = (karst_interval){low, high};
    }
    bool ridged = noise->style == KARST_NOISE_RIDGED;
    for (const karst_octave *octave = noise->octaves; octave < noise->octaves + count; octave++) {
        uint32_t start[2];
        if (is_in_one_cell(octave, &area, start)) {
            const cell_corners shared = corners_around(start[0], start[1], octave);
            add_octave(*octave, ridged, at, &shared, values);
        } else {
            add_octave(*octave, ridged, at, NULL, values);
        }
    }
}

void karst_noise2_add(karst_isa isa, const karst_noise *noise, int32_t lod,
                      const karst_points *points, int32_t *values)
{
    add_octaves[isa](noise, karst_noise_octaves_at(noise, lod), points, values);
}

int32_t *karst_noise2(karst_scratch *scratch, const karst_noise *noise, int32_t lod,
                      const karst_points *points)
{
    int32_t *values = KARST_TAKE(scratch, int32_t, points->count);
    memset(values, 0, sizeof *values * (size_t)points->count);
    karst_noise2_add(scratch->isa, noise, lod, points, values);
    return values;
}

int32_t karst_noise2_at(const karst_noise *noise, int32_t lod, int64_t x, int64_t y)
{
    int32_t components[4] = {(int32_t)(x >> 8), (int32_t)(y >> 8), (int32_t)(x & 255),
                             (int32_t)(y & 255)};
    karst_points point = {1, {&components[0], &components[1]}, {&components[2], &components[3]}};
    int32_t value = 0;
    for (int32_t i = 0; i < karst_noise_octaves_at(noise, lod); i++)
        add_octave(noise->octaves[i], noise->style == KARST_NOISE_RIDGED, point, NULL, &value);
    return value;
}

KARST_VECTORIZED(count_up, (int32_t first, int32_t step, int32_t count, int32_t *restrict values),
                 (first, step, count, values))
{
    for (int32_t i = 0; i < count; i++)
        values[i] = first + i * step;
}

karst_points karst_points_of_box(karst_scratch *scratch, const karst_box *box, int32_t apron)
{
    int32_t width = box->size[0] + 2 * apron;
    int32_t depth = box->size[1] + 2 * apron;
    int32_t count = karst_whole_vectors(width * depth);
    int32_t *xs = KARST_TAKE(scratch, int32_t, count);
    int32_t *ys = KARST_TAKE(scratch, int32_t, count);
    int32_t *zeros = memset(KARST_TAKE(scratch, int32_t, count), 0, sizeof *zeros * (size_t)count);
    for (int32_t y = 0; y < depth; y++) {
        ptrdiff_t row = (ptrdiff_t)y * width;
        count_up[scratch->isa](karst_box_voxel(box, 0, -apron), 1 << box->lod, width, xs + row);
        count_up[scratch->isa](karst_box_voxel(box, 1, y - apron), 0, width, ys + row);
    }
    for (int32_t i = width * depth; i < count; i++) {
        xs[i] = xs[i - 1];
        ys[i] = ys[i - 1];
    }
    scratch->columns_computed += (uint32_t)(width * depth);
    return (karst_points){count, {xs, ys}, {zeros, zeros}};
}

karst_points karst_points_at(karst_scratch *scratch, const karst_point *places, int32_t count)
{
    karst_points points = {.count = karst_whole_vectors(count)};
    for (int axis = 0; axis < 2; axis++) {
        points.voxel[axis] = KARST_TAKE(scratch, int32_t, points.count);
        points.fraction[axis] = KARST_TAKE(scratch, int32_t, points.count);
        for (int32_t i = 0; i < points.count; i++) {
            const karst_point *place = &places[karst_min(i, count - 1)];
            points.voxel[axis][i] = (int32_t)((axis ? place->y : place->x) >> 8);
            points.fraction[axis][i] = (int32_t)((axis ? place->y : place->x) & (KARST_UNIT - 1));
        }
    }
    return points;
}

/* `shifts` become the new fractions. */
KARST_VECTORIZED(shift_points,
                 (const karst_points *points, int axis, int32_t *restrict shifts,
                  int32_t *restrict voxels),
                 (points, axis, shifts, voxels))
{
    const karst_points from = *points;
    for (int32_t i = 0; i < from.count; i++) {
        int32_t fine = shifts[i] + from.fraction[axis][i];
        voxels[i] = from.voxel[axis][i] + (fine >> 8);
        shifts[i] = fine & (KARST_UNIT - 1);
    }
}

karst_points karst_points_warped(karst_scratch *scratch, const karst_points *points,
                                 const karst_noise warp[2], int32_t lod)
{
    karst_points moved = {.count = points->count};
    for (int axis = 0; axis < 2; axis++) {
        moved.fraction[axis] = karst_noise2(scratch, &warp[axis], lod, points);
        moved.voxel[axis] = KARST_TAKE(scratch, int32_t, moved.count);
        shift_points[scratch->isa](points, axis, moved.fraction[axis], moved.voxel[axis]);
    }
    return moved;
}

KARST_INLINE karst_interval probe_lattice(const karst_octave *octave, const uint32_t start[2],
                                          const uint32_t step[2], const cell_corners *shared)
{
    int32_t low = INT32_MAX;
    int32_t high = INT32_MIN;
    for (uint32_t i = 0; i < PROBE_LANES; i++) {
        uint32_t row = i / PROBES;
        uint32_t x = start[0] + (i - row * PROBES) * step[0];
        uint32_t y = start[1] + (row < PROBES ? row : 0) * step[1];
        int32_t unit = gradient_noise(x, y, shared ? *shared : corners_around(x, y, octave));
        low = karst_min(low, unit);
        high = karst_max(high, unit);
    }
    return (karst_interval){low, high};
}

/* It gives the least and greatest noise on a lattice of probes. */
KARST_VECTORIZED(probe_octave,
                 (const karst_octave *octave, const uint32_t start[2], const uint32_t step[2],
                  karst_interval *seen),
                 (octave, start, step, seen))
{
    if (stays_in_cell(start[0], (PROBES - 1) * step[0]) &&
        stays_in_cell(start[1], (PROBES - 1) * step[1])) {
        const cell_corners shared = corners_around(start[0], start[1], octave);
        *seen = probe_lattice(octave, start, step, &shared);
    } else {
        *seen = probe_lattice(octave, start, step, NULL);
    }
}

/* Between probes h apart, a function strays from their range by at most h^2 / 8 times its second
 * derivative along each axis, and this noise's is under 12. */
static karst_interval bound_unit(karst_isa isa, const karst_octave *octave, const karst_area *area)
{
    enum {
        ROUNDING = 32,
        WHOLE = KARST_Q15 + ROUNDING
    };
    uint32_t start[2];
    uint32_t step[2];
    int32_t margin = 2 * ROUNDING;
    for (int axis = 0; axis < 2; axis++) {
        karst_interval span = area->span[axis];
        uint64_t width = (uint64_t)((int64_t)span.high - span.low) * phase_per_voxel(octave);
        if (width > 2 << PHASE_BITS) /* The probes would learn nothing. */
            return (karst_interval){-WHOLE, WHOLE};
        start[axis] = phase_of(phase_per_voxel(octave), octave->offset[axis], span.low, 0);
        step[axis] = (uint32_t)width / (PROBES - 1) + 1;
        int32_t gap = (int32_t)(step[axis] >> (PHASE_BITS - 15)) + 1;
        margin += (gap * gap >> 15) * 12 / 8;
    }
    karst_interval seen;
    probe_octave[isa](octave, start, step, &seen);
    return (karst_interval){karst_max(seen.low - margin, -WHOLE),
                            karst_min(seen.high + margin, WHOLE)};
}

karst_interval karst_noise2_bound(karst_isa isa, const karst_noise *noise, int32_t lod,
                                  const karst_area *area)
{
    karst_interval sum = {0, 0};
    for (int32_t i = 0; i < karst_noise_octaves_at(noise, lod); i++) {
        int32_t amplitude = noise->octaves[i].amplitude;
        karst_interval unit = bound_unit(isa, &noise->octaves[i], area);
        int32_t lift = 0;
        if (noise->style == KARST_NOISE_RIDGED) {
            lift = karst_ridge_lift(amplitude);
            unit = (karst_interval){karst_min(unit.low, -unit.high),
                                    karst_min(karst_min(unit.high, -unit.low), 0)};
        }
        sum.low += lift + karst_scale(amplitude, unit.low);
        sum.high += lift + karst_scale(amplitude, unit.high);
    }
    return sum;
}

karst_area karst_area_warped(karst_isa isa, const karst_area *area, const karst_noise warp[2],
                             int32_t lod)
{
    karst_area moved = *area;
    for (int axis = 0; axis < 2; axis++) {
        karst_interval shift = karst_noise2_bound(isa, &warp[axis], lod, area);
        moved.span[axis].low += shift.low >> 8;
        moved.span[axis].high += (shift.high >> 8) + 1;
    }
    return moved;
}

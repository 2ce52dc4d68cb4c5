#include "core/math/level_set.h"

#include <string.h>

#include "core/math/bytes.h"

enum {
    CELL = KARST_LEVEL_CELL,
    /* Each sweep carries distances one point further, and this many reach the clamp along a
     * diagonal. The number is even, so that the last one ends in the array of the first. */
    SWEEPS = 6
};

/* It takes an array of zeros, with room to read a slice before it and one after it. */
static int16_t *take_array(const karst_level_set *set, karst_scratch *scratch)
{
    int32_t room = karst_whole_vectors(set->steps[2]) + KARST_LANES_MAX;
    size_t size = (size_t)(set->count + 2 * room) * sizeof(int16_t);
    return (int16_t *)memset(karst_take_bytes(scratch, size), 0, size) + room;
}

karst_level_set karst_level_set_take(karst_scratch *scratch, const karst_box *box)
{
    const int32_t *size = box->size, slice = size[0] * size[1];
    karst_level_set set = {
        scratch->isa, *box, {1, size[0], slice}, karst_whole_vectors(slice * size[2])};
    set.distances = take_array(&set, scratch);
    set.border = take_array(&set, scratch);
    for (int i = 0; i < 3; i++)
        set.spare[i] = take_array(&set, scratch);
    set.marks = KARST_TAKE(scratch, uint8_t, set.count);
    set.listed = KARST_TAKE(scratch, int32_t, set.count);
    memset(set.border, 0xff, (size_t)set.count * sizeof *set.border);
    int16_t *inner = set.border + slice;
    for (int32_t y = 1; y < size[1] - 1; y++)
        memset(inner + (y * size[0] + 1), 0, (size_t)(size[0] - 2) * sizeof *inner);
    for (int32_t z = 1; z < size[2] - 2; z++)
        memcpy(inner + (ptrdiff_t)z * slice, inner, (size_t)slice * sizeof *inner);
    return set;
}

int32_t karst_level_set_list(const karst_level_set *set)
{
    int32_t *restrict listed = set->listed, count = 0;
    const uint8_t *marks = set->marks;
    for (int32_t i = 0, end = set->count; i < end; i += 32) {
        /* The product gathers a bit from each of eight bytes. */
        uint64_t bits = 0;
        for (int part = 0; part < 32; part += 8)
            bits |= karst_load_le64(marks + i + part) * UINT64_C(0x0102040810204080) >> 56 << part;
        for (; bits; bits &= bits - 1)
            listed[count++] = i + karst_lowest_bit(bits);
    }
    return count;
}

/* The result is negative at the surface. */
KARST_INLINE int16_t sign_changes(const int16_t *at, ptrdiff_t row, ptrdiff_t slice)
{
    return (int16_t)((*at ^ at[-1]) | (*at ^ at[1]) | (*at ^ at[-row]) | (*at ^ at[row]) |
                     (*at ^ at[-slice]) | (*at ^ at[slice]));
}

KARST_VECTORIZED(mark_surface, (const karst_level_set set, uint8_t *restrict marks), (set, marks))
{
    for (int32_t i = 0; i < (set.count & -KARST_LANES_MAX); i++)
        marks[i] = (int16_t)(sign_changes(set.distances + i, set.steps[1], set.steps[2]) &
                             ~set.border[i]) < 0;
}

int32_t karst_level_set_list_surface(const karst_level_set *set)
{
    mark_surface[set->isa](*set, set->marks);
    return karst_level_set_list(set);
}

KARST_VECTORIZED(widen, (const int16_t *restrict density, int32_t count, int16_t *restrict wide),
                 (density, count, wide))
{
    for (int32_t i = 0; i < (count & -KARST_LANES_MAX); i++)
        wide[i] = (int16_t)(density[i] * (1 << KARST_LEVEL_BITS));
}

void karst_level_set_load(const karst_level_set *set, const int16_t *density)
{
    widen[set->isa](density, set->count, set->distances);
}

/* ---- The points at the surface ---- */

/* This is the mean of two differences where they agree, and less at a crease. */
KARST_INLINE int32_t limited_slope(int32_t before, int32_t after)
{
    int32_t least = karst_min(karst_abs(before), karst_abs(after));
    return (before ^ after) < 0 ? 0 : karst_min(karst_abs(before + after) / 2, 2 * least);
}

/* Along the edge with the nearest crossing, both ends use that edge's own difference. So they are
 * scaled alike, and the crossing stays. */
KARST_VECTORIZED(normalise_points,
                 (const karst_level_set *set, const int16_t *density, const int32_t *indices,
                  int32_t count),
                 (set, density, indices, count))
{
    enum {
        TOLERANCE = 8 /* A curved surface's slopes are off by this much, and are left alone. */
    };
    int32_t own[KARST_FEET_MAX], beside[3][2][KARST_FEET_MAX];
    for (int32_t i = 0; i < count; i++) {
        own[i] = density[indices[i]];
        for (int axis = 0; axis < 3; axis++) {
            beside[axis][0][i] = density[indices[i] - set->steps[axis]];
            beside[axis][1][i] = density[indices[i] + set->steps[axis]];
        }
    }
    for (int32_t i = 0; i < count; i++) {
        int32_t value = own[i], square = 0, steepest = 0, replaced = 0;
        for (int axis = 0; axis < 3; axis++) {
            int32_t before = beside[axis][0][i], after = beside[axis][1][i];
            int32_t slope = limited_slope(value - before, after - value);
            int32_t crossing = karst_max((value ^ before) < 0 ? karst_abs(value - before) : 0,
                                         (value ^ after) < 0 ? karst_abs(value - after) : 0);
            square += slope * slope;
            replaced = crossing > steepest ? slope : replaced;
            steepest = karst_max(steepest, crossing);
        }
        /* The slope has two more bits, since a joint's may be as small as 1. */
        int32_t slope = karst_sqrt(16 * (square - replaced * replaced + steepest * steepest));
        int32_t kept =
            karst_clamp(slope, 4 * (KARST_UNIT - TOLERANCE), 4 * (KARST_UNIT + TOLERANCE));
        int32_t size = karst_divide(karst_abs(value) * kept * (1 << KARST_LEVEL_BITS), slope);
        own[i] = value < 0 ? -karst_max(size, 1) : size;
    }
    for (int32_t i = 0; i < count; i++)
        set->distances[indices[i]] = (int16_t)own[i];
}

void karst_level_set_normalise(const karst_level_set *set, const int16_t *density)
{
    int32_t count = karst_level_set_list_surface(set);
    for (int32_t first = 0; first < count; first += KARST_FEET_MAX)
        normalise_points[set->isa](set, density, set->listed + first,
                                   karst_min(count - first, KARST_FEET_MAX));
}

/* ---- All other points ---- */

KARST_INLINE int16_t least_of(int16_t a, int16_t b)
{
    return (int16_t)(a < b ? a : b);
}

KARST_INLINE int16_t size_of(int16_t value)
{
    return karst_max16(value, (int16_t)-value);
}

/* It takes and gives Q14. */
KARST_INLINE int16_t quarter_square(int16_t rise)
{
    return karst_high_product(karst_max16(rise, 0), karst_max16(rise, 0));
}

/* It gives the distance at which the slope is 1, from the lesser neighbour along each axis. That is
 * the root of a quadratic, which two steps from a close guess find without leaving 16 bits. */
KARST_INLINE int16_t distance_beyond(int16_t a, int16_t b, int16_t c)
{
    enum {
        ONE = 4 * CELL,
        DIAGONAL = 9459, /* This is the root of a third. */
        THIRD = 21845,
        GAIN = 24000 /* This is Q16, and one over the quadratic's mean slope. */
    };
    int16_t least = least_of(a, least_of(b, c));
    a = least_of((int16_t)(a - least), CELL);
    b = least_of((int16_t)(b - least), CELL);
    c = least_of((int16_t)(c - least), CELL);
    int16_t rise =
        least_of((int16_t)(DIAGONAL + 4 * karst_high_product((int16_t)(a + b + c), THIRD)), ONE);
    for (int step = 0; step < 2; step++) {
        /* No factor here is negative, since gcc 12 vectorises a product by a constant as unsigned.
         */
        int16_t sum = (int16_t)(quarter_square((int16_t)(rise - 4 * a)) +
                                quarter_square((int16_t)(rise - 4 * b)) +
                                quarter_square((int16_t)(rise - 4 * c)));
        rise = (int16_t)(rise - 4 * (karst_high_product(sum, GAIN) - (CELL * GAIN >> 16)));
    }
    return least_of((int16_t)(least + (rise >> 2)), KARST_LEVEL_FAR);
}

KARST_VECTORIZED(sweep,
                 (const karst_level_set set, const int16_t *restrict known,
                  const int16_t *restrict from, int16_t *restrict to),
                 (set, known, from, to))
{
    const ptrdiff_t row = set.steps[1], slice = set.steps[2];
    for (ptrdiff_t i = 0; i < (set.count & -KARST_LANES_MAX); i++) {
        int16_t own = from[i], found = distance_beyond(least_of(from[i - 1], from[i + 1]),
                                                       least_of(from[i - row], from[i + row]),
                                                       least_of(from[i - slice], from[i + slice]));
        to[i] = (int16_t)(known[i] < 0 ? own : found);
    }
}

KARST_VECTORIZED(drop_signs,
                 (const karst_level_set set, int16_t *restrict known, int16_t *restrict sizes),
                 (set, known, sizes))
{
    for (int32_t i = 0; i < (set.count & -KARST_LANES_MAX); i++) {
        int16_t size = size_of(set.distances[i]);
        known[i] =
            (int16_t)(sign_changes(set.distances + i, set.steps[1], set.steps[2]) | set.border[i]);
        sizes[i] = (int16_t)(known[i] < 0 ? size : KARST_LEVEL_FAR);
    }
}

KARST_VECTORIZED(restore_signs,
                 (const int16_t *restrict sizes, int32_t count, int16_t *restrict distances),
                 (sizes, count, distances))
{
    for (int32_t i = 0; i < (count & -KARST_LANES_MAX); i++)
        distances[i] = (int16_t)(distances[i] < 0 ? -sizes[i] : sizes[i]);
}

void karst_level_set_extend(const karst_level_set *set)
{
    int16_t *const *spare = set->spare;
    drop_signs[set->isa](*set, spare[2], spare[0]);
    for (int i = 0; i < SWEEPS; i++)
        sweep[set->isa](*set, spare[2], spare[i % 2], spare[1 - i % 2]);
    restore_signs[set->isa](spare[0], set->count, set->distances);
}

/* ---- Blurring ---- */

KARST_VECTORIZED(blur_along,
                 (const int16_t *restrict from, ptrdiff_t step, int32_t count,
                  int16_t *restrict to),
                 (from, step, count, to))
{
    for (ptrdiff_t i = 3 * step; i < count - 3 * step; i++)
        to[i] = (int16_t)((4 * from[i] + 3 * (from[i - step] + from[i + step]) +
                           2 * (from[i - 2 * step] + from[i + 2 * step]) + from[i - 3 * step] +
                           from[i + 3 * step] + 8) >>
                          4);
}

void karst_level_set_blur(const karst_level_set *set)
{
    blur_along[set->isa](set->distances, set->steps[0], set->count, set->spare[0]);
    blur_along[set->isa](set->spare[0], set->steps[1], set->count, set->spare[1]);
    blur_along[set->isa](set->spare[1], set->steps[2], set->count, set->spare[0]);
}

/* ---- Moving the surface ---- */

KARST_VECTORIZED(find_feet,
                 (const karst_level_set *set, const int32_t *restrict indices,
                  karst_feet *restrict feet),
                 (set, indices, feet))
{
    const int32_t count = feet->count, row = set->steps[1], slice = set->steps[2];
    int32_t own[KARST_FEET_MAX];
    for (int32_t i = 0; i < count; i++) {
        const int16_t *at = set->distances + indices[i];
        own[i] = *at;
        feet->normals[0][i] = (at[1] - at[-1]) >> 1;
        feet->normals[1][i] = (at[row] - at[-row]) >> 1;
        feet->normals[2][i] = (at[slice] - at[-slice]) >> 1;
    }
    for (int32_t i = 0; i < count; i++) {
        int32_t z = karst_divide(indices[i], slice), y = karst_divide(indices[i] - z * slice, row);
        const int32_t point[3] = {indices[i] - z * slice - y * row, y, z};
        int32_t square = 0;
        for (int axis = 0; axis < 3; axis++)
            square += feet->normals[axis][i] * feet->normals[axis][i];
        /* Midway between two surfaces there is no slope, and the normal stays short. */
        int32_t inverse = karst_divide(CELL << 14, karst_max(karst_sqrt(square), CELL / 4));
        for (int axis = 0; axis < 3; axis++) {
            int32_t normal = (feet->normals[axis][i] * inverse + (1 << 13)) >> 14;
            feet->normals[axis][i] = normal;
            feet->places[axis][i] =
                point[axis] * KARST_UNIT - ((own[i] * normal + (1 << 15)) >> 16);
        }
    }
}

void karst_level_set_find_feet(const karst_level_set *set, const int32_t *indices, int32_t count,
                               karst_feet *feet)
{
    feet->count = karst_min(count, KARST_FEET_MAX);
    find_feet[set->isa](set, indices, feet);
}

KARST_VECTORIZED(mark_within, (const karst_level_set set, int16_t within, uint8_t *restrict marks),
                 (set, within, marks))
{
    for (int32_t i = 0; i < (set.count & -KARST_LANES_MAX); i++)
        marks[i] = (size_of(set.distances[i]) <= within) & (set.border[i] == 0);
}

/* Extending takes one-sided differences, which err by half of the second difference along each
 * axis. Left in the points that reach the surface, that would wear down every bump as it moves. */
KARST_VECTORIZED(add_curvature,
                 (const karst_level_set *set, const int32_t *restrict indices,
                  const karst_feet *restrict feet, int32_t *restrict amounts),
                 (set, indices, feet, amounts))
{
    const int32_t count = feet->count;
    int32_t bends[3][KARST_FEET_MAX];
    for (int32_t i = 0; i < count; i++) {
        const int16_t *at = set->distances + indices[i];
        int32_t is_extended = sign_changes(at, set->steps[1], set->steps[2]) >= 0;
        for (int axis = 0; axis < 3; axis++)
            bends[axis][i] = (at[-set->steps[axis]] + at[set->steps[axis]] - 2 * *at) * is_extended;
    }
    for (int32_t i = 0; i < count; i++) {
        int32_t sum = 0, weights = 1;
        for (int axis = 0; axis < 3; axis++) {
            int32_t weight = karst_abs(feet->normals[axis][i]);
            sum += weight * karst_clamp(bends[axis][i], -CELL / 4, CELL / 4);
            weights += 2 * weight;
        }
        int32_t size = karst_divide(karst_abs(sum), weights);
        amounts[i] += sum < 0 ? -size : size;
    }
}

/* A point goes by the speed at its foot, not at its own place. So the points along one normal move
 * together, and stay a distance. */
void karst_level_set_move(const karst_level_set *set, int32_t most, karst_surface_speed *speed,
                          const void *context)
{
    mark_within[set->isa](*set, (int16_t)(most + CELL + CELL / 8), set->marks);
    int32_t count = karst_level_set_list(set);
    int16_t *moved = set->spare[0];
    for (int32_t first = 0; first < count; first += KARST_FEET_MAX) {
        karst_feet feet;
        int32_t amounts[KARST_FEET_MAX];
        karst_level_set_find_feet(set, set->listed + first, count - first, &feet);
        speed(context, &feet, amounts);
        add_curvature[set->isa](set, set->listed + first, &feet, amounts);
        for (int32_t i = 0; i < feet.count; i++)
            moved[first + i] = (int16_t)amounts[i];
    }
    for (int32_t i = 0; i < count; i++)
        set->distances[set->listed[i]] = (int16_t)(set->distances[set->listed[i]] - moved[i]);
}

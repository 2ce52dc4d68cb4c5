#include "core/brushes/body.h"

#include "core/brushes/stroke.h"

enum {
    ONE = 1 << 30,
    LANES = 16,
    BATCH = 512,       /* This many points are measured at a time, on the stack. */
    ROOT_REACH = 23000 /* A radius and KARST_BODY_RANGE are within this, in the unit of roots. */
};

/* ---- Axes ---- */

/* The result is Q30. The 15 bits of karst_sine would move the face of a large box by a tenth of a
 * voxel. */
static int64_t fine_sine(uint32_t angle)
{
    const int64_t half_pi = 1686629713;
    int32_t centred = (int16_t)(angle & (KARST_TURN - 1));
    int32_t quarter = KARST_TURN / 4 - karst_abs(karst_abs(centred) - KARST_TURN / 4);
    int64_t radians = half_pi * quarter / (KARST_TURN / 4), square = radians * radians >> 30;
    int64_t series = ONE;
    for (int64_t power = 13; power > 1; power -= 2)
        series = ONE - (series * square >> 30) / (power * (power - 1));
    int64_t size = quarter == KARST_TURN / 4 ? ONE : karst_min64(radians * series >> 30, ONE);
    return centred < 0 ? -size : size;
}

void karst_axes_of_turns(const karst_stroke2 *stroke, int32_t axes[3][3])
{
    const uint32_t turns[3] = {stroke->roll, stroke->pitch, stroke->yaw};
    for (int i = 0; i < 9; i++)
        axes[i / 3][i % 3] = i / 3 == i % 3 ? ONE : 0;
    for (int about = 0; about < 3; about++) {
        if (turns[about] == 0)
            continue;
        int64_t sine = fine_sine(turns[about]), cosine = fine_sine(turns[about] + KARST_TURN / 4);
        for (int own = 0; own < 3; own++) {
            int32_t *u = &axes[own][(about + 1) % 3], *v = &axes[own][(about + 2) % 3];
            int64_t turned = (*u * cosine - *v * sine) >> 30;
            *v = (int32_t)((*u * sine + *v * cosine) >> 30);
            *u = (int32_t)turned;
        }
    }
}

karst_point karst_unit_vector(karst_point vector)
{
    int64_t longest = 0;
    for (int axis = 0; axis < 3; axis++)
        longest = karst_max64(
            longest, karst_max64(karst_component(vector, axis), -karst_component(vector, axis)));
    if (longest == 0)
        return vector;
    vector = karst_between((karst_point){0}, vector, ONE, longest);
    return karst_between((karst_point){0}, vector, ONE, karst_length(vector));
}

void karst_axes_along(karst_point direction, int32_t axes[3][3])
{
    bool is_level = direction.x || direction.y;
    karst_point own[3] = {
        karst_unit_vector(is_level || direction.z ? direction : (karst_point){1, 0, 0}),
        karst_unit_vector((karst_point){-direction.y, is_level ? direction.x : 1, 0})};
    own[2] = karst_between((karst_point){0}, karst_cross(own[0], own[1]), 1, ONE);
    for (int i = 0; i < 9; i++)
        axes[i / 3][i % 3] = (int32_t)karst_component(own[i / 3], i % 3);
}

static bool is_upright(const karst_body *body)
{
    int32_t exact = 0;
    for (int i = 0; i < 9; i++)
        exact += karst_abs(body->axes[i / 3][i % 3]) == ONE;
    return exact == 3;
}

/* ---- Sizes ---- */

karst_body karst_body_of(const karst_stroke2 *stroke)
{
    karst_body body = {.middle = stroke->center};
    karst_brush_shape_of(stroke->shape)->build_body(stroke, &body);
    /* Turned blocks cannot share a face exactly, since their centres are rounded. So they overlap
     * by as much as that rounding. */
    for (int axis = 0; axis < 3 && !body.stated.ball && !is_upright(&body); axis++)
        body.stated.half[axis] += body.stated.half[axis] ? 2 : 0;
    karst_body_move_to_lod(&body, 0);
    return body;
}

static int32_t at_lod(int32_t stated, int32_t lod)
{
    return (stated << (KARST_FINE_BITS - 1)) >> lod;
}

/* Above LOD 0, a ball or a rod that is a cell thick grows until it cannot slip between the lattice
 * points. */
static int32_t radius_at_lod(int32_t stated, int32_t lod, int32_t least)
{
    int32_t radius = at_lod(stated, lod);
    bool is_cell_thick = lod > 0 && radius >= KARST_UNIT / 2 << KARST_FINE_BITS;
    return is_cell_thick ? karst_max(radius, least << KARST_FINE_BITS) : radius;
}

void karst_body_move_to_lod(karst_body *body, int32_t lod)
{
    enum {
        DISC_MIN = 184 /* This is half of the diagonal of a cell's face. */
    };
    const karst_body_sizes *stated = &body->stated;
    karst_body_sizes *sizes = &body->sizes;
    body->lod = lod;
    for (int axis = 0; axis < 3; axis++)
        sizes->half[axis] = at_lod(stated->half[axis], lod);
    sizes->ball = radius_at_lod(stated->ball, lod, KARST_BALL_MIN);
    for (int end = 0; end < 2; end++)
        sizes->discs[end] = radius_at_lod(stated->discs[end], lod, DISC_MIN);
    int32_t disc = karst_max(sizes->discs[0], sizes->discs[1]);
    int32_t longest = sizes->ball + (disc ? karst_max(disc, 2 * sizes->half[2]) : 0);
    body->coarsen = 0;
    while (((longest >> KARST_FINE_BITS) + KARST_BODY_RANGE) >> body->coarsen > ROOT_REACH)
        body->coarsen++;
}

/* The result is in the unit of `sizes`, and rounded up. */
static int64_t extent_along(const karst_body *body, const karst_body_sizes *sizes, int axis)
{
    int64_t tilt = body->axes[2][axis];
    int64_t sum = karst_max(sizes->discs[0], sizes->discs[1]);
    if (sum > 0)
        sum *= karst_sqrt64((uint64_t)karst_max64((int64_t)ONE * ONE - tilt * tilt, 0));
    for (int own = 0; own < 3; own++)
        sum += (int64_t)sizes->half[own] * karst_abs(body->axes[own][axis]);
    return ((sum + ONE - 1) >> 30) + sizes->ball;
}

karst_point karst_body_extent(const karst_body *body)
{
    return (karst_point){(extent_along(body, &body->stated, 0) + 1) / 2,
                         (extent_along(body, &body->stated, 1) + 1) / 2,
                         (extent_along(body, &body->stated, 2) + 1) / 2};
}

bool karst_body_is_upright_box(const karst_body *body)
{
    return body->stated.half[1] > 0 && is_upright(body);
}

bool karst_body_is_whole_voxels(const karst_body *body)
{
    bool is_whole = karst_body_is_upright_box(body);
    for (int axis = 0; axis < 3 && is_whole; axis++) {
        int64_t middle = 2 * karst_component(body->middle, axis);
        int64_t half = extent_along(body, &body->stated, axis);
        is_whole = (((middle - half) | (middle + half)) & (2 * KARST_UNIT - 1)) == 0;
    }
    return is_whole;
}

karst_box karst_body_box(const karst_body *body, int32_t margin)
{
    karst_box box = {body->lod};
    margin += 4 << body->coarsen; /* This is more than the error of a distance. */
    for (int axis = 0; axis < 3; axis++) {
        int64_t middle = karst_component(body->middle, axis) >> body->lod;
        int64_t half = (extent_along(body, &body->sizes, axis) >> KARST_FINE_BITS) + margin;
        box.origin[axis] = (int32_t)((middle - half + KARST_UNIT - 1) >> 8);
        box.size[axis] = (int32_t)((middle + half) >> 8) - box.origin[axis] + 1;
    }
    return box;
}

/* ---- Measuring ---- */

/* This is a box's lattice in the body's own frame. */
typedef struct own_lattice {
    int32_t first[3];
    int32_t steps[3][3]; /* The first index is the body's axis, and the second the world's. */
} own_lattice;

/* Places are whole steps from the lattice point at the body's middle, so that no box changes them.
 * For upright bodies they are exact, but for the least step toward +x, +y and +z, off any face. */
static own_lattice own_lattice_of(const karst_body *body, const karst_box *box)
{
    enum {
        STEP_BITS = 30 - 8 - KARST_FINE_BITS
    };
    const int64_t cell = (int64_t)KARST_UNIT << box->lod;
    own_lattice lattice;
    for (int own = 0; own < 3; own++) {
        int64_t whole = 0, part = 0, off_face = ONE / 2;
        for (int axis = 0; axis < 3; axis++) {
            int64_t middle = karst_component(body->middle, axis);
            int32_t direction = body->axes[own][axis];
            lattice.steps[own][axis] = (direction + (1 << STEP_BITS) / 2) >> STEP_BITS;
            whole += (box->origin[axis] - (middle >> (8 + box->lod))) * lattice.steps[own][axis];
            part -= (middle & (cell - 1)) * direction;
            off_face += direction;
        }
        lattice.first[own] =
            (int32_t)(whole + (part >> (30 - KARST_FINE_BITS + box->lod)) + (off_face >> 30));
    }
    return lattice;
}

KARST_VECTORIZED(measure_box,
                 (karst_isa isa, const karst_body *body, const karst_box *box,
                  int16_t *restrict distances),
                 (isa, body, box, distances))
{
    const own_lattice lattice = own_lattice_of(body, box);
    _Alignas(KARST_ALIGNMENT) int32_t places[3][BATCH + LANES], found[BATCH], row[3][128] = {{0}};
    int32_t width = box->size[0], y = 0, z = 0;
    for (int own = 0; own < 3; own++)
        for (int32_t x = 0; x < ((width + LANES - 1) & -LANES); x++)
            row[own][x] = lattice.first[own] + x * lattice.steps[own][0];
    while (z < box->size[2]) {
        int32_t count = 0;
        for (; count + width <= BATCH && z < box->size[2]; count += width) {
            for (int own = 0; own < 3; own++) {
                int32_t shift = y * lattice.steps[own][1] + z * lattice.steps[own][2];
                for (int32_t start = 0; start < width; start += LANES) {
                    KARST_KEEP_LOOP
                    for (int32_t x = 0; x < LANES; x++)
                        (places[own] + count + start)[x] = (row[own] + start)[x] + shift;
                }
            }
            y = y + 1 < box->size[1] ? y + 1 : 0;
            z += y == 0;
        }
        body->distance[isa](body, count, places[0], places[1], places[2], found);
        for (int32_t i = 0; i < count; i++)
            distances[i] = (int16_t)karst_clamp(found[i], -KARST_FAR, KARST_FAR);
        distances += count;
    }
}

void karst_body_measure(karst_isa isa, const karst_body *body, const karst_box *box,
                        int16_t *distances)
{
    measure_box[isa](isa, body, box, distances);
}

KARST_VECTORIZED(measure_places,
                 (karst_isa isa, const karst_body *body, const karst_box *box, int32_t count,
                  int32_t places[3][KARST_PLACES_MAX], int32_t *distances),
                 (isa, body, box, count, places, distances))
{
    const own_lattice lattice = own_lattice_of(body, box);
    _Alignas(KARST_ALIGNMENT) int32_t turned[3][KARST_PLACES_MAX];
    for (int own = 0; own < 3; own++) {
        const int32_t *steps = lattice.steps[own];
        for (int32_t i = 0; i < count; i++)
            turned[own][i] = lattice.first[own] +
                             ((places[0][i] * (steps[0] >> 4) + places[1][i] * (steps[1] >> 4) +
                               places[2][i] * (steps[2] >> 4)) >>
                              4);
    }
    body->distance[isa](body, count, turned[0], turned[1], turned[2], distances);
}

void karst_body_measure_places(karst_isa isa, const karst_body *body, const karst_box *box,
                               int32_t count, int32_t places[3][KARST_PLACES_MAX],
                               int32_t *distances)
{
    measure_places[isa](isa, body, box, count, places, distances);
}

bool karst_body_misses(const karst_body *body, const karst_box *box, int32_t margin)
{
    const own_lattice lattice = own_lattice_of(body, box);
    int32_t middle[3], distance, square = 0;
    for (int own = 0; own < 3; own++) {
        middle[own] = lattice.first[own];
        for (int axis = 0; axis < 3; axis++)
            middle[own] += (box->size[axis] - 1) * lattice.steps[own][axis] / 2;
        square += (box->size[own] - 1) * (box->size[own] - 1) * (KARST_UNIT * KARST_UNIT / 4);
    }
    body->distance[KARST_ISA_BASELINE](body, 1, &middle[0], &middle[1], &middle[2], &distance);
    return distance > karst_sqrt(square) + margin + (8 << body->coarsen);
}

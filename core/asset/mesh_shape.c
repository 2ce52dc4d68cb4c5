/* This file makes a shape of a mesh's asset.
 *
 * Distances are a quadratic B-spline of the grid's. Its slope is continuous, so the grid shows no
 * facets, and its weights are never negative, so the least node nearby bounds it. Its box is the
 * grid without the outermost nodes, and the shape's anchor is the middle of that. */
#include "core/asset/mesh.h"

enum {
    /* Places and distances in the grid are in this fraction of a cell. */
    SPLINE_BITS = 12,
    SPLINE_ONE = 1 << SPLINE_BITS,
    PER_STEP = SPLINE_ONE / KARST_MESH_STEPS
};

/* It gives a number of half cells in 1/256 voxel. */
static int64_t half_cells(const karst_placed_mesh *def, int64_t count)
{
    int64_t cell = def->field->grid.cell * def->scale; /* It is in 1/2^32 voxel. */
    return count * cell >> 25;
}

static int32_t node_distance(const uint8_t *row, ptrdiff_t x)
{
    return (int16_t)karst_load_le16(row + 2 * x);
}

static int32_t nearest_node(int32_t place)
{
    return (place + SPLINE_ONE / 2) >> SPLINE_BITS;
}

/* The place is within the box. */
static int32_t spline_at(const karst_mesh_field *field, const int32_t place[3])
{
    int32_t first[3], weights[3][3];
    for (int axis = 0; axis < 3; axis++) {
        int32_t after = (place[axis] + SPLINE_ONE / 2) & (SPLINE_ONE - 1);
        first[axis] = nearest_node(place[axis]) - 1;
        weights[axis][0] = (SPLINE_ONE - after) * (SPLINE_ONE - after) >> (SPLINE_BITS + 1);
        weights[axis][2] = after * after >> (SPLINE_BITS + 1);
        weights[axis][1] = SPLINE_ONE - weights[axis][0] - weights[axis][2];
    }
    int64_t sum = 0;
    for (int32_t z = 0; z < 3; z++) {
        int64_t slice = 0;
        for (int32_t y = 0; y < 3; y++) {
            const uint8_t *row = field->body + karst_mesh_offset(field->levels, first[0],
                                                                 first[1] + y, first[2] + z);
            slice += (int64_t)weights[1][y] * (weights[0][0] * node_distance(row, 0) +
                                               weights[0][1] * node_distance(row, 1) +
                                               weights[0][2] * node_distance(row, 2));
        }
        sum += slice * weights[2][z];
    }
    return (int32_t)(sum * PER_STEP >> 3 * SPLINE_BITS);
}

/* It reads 8 nodes where the spline reads 27. */
static int32_t linear_at(const karst_mesh_field *field, const int32_t place[3])
{
    int32_t after[3], rows[4];
    for (int axis = 0; axis < 3; axis++)
        after[axis] = place[axis] & (SPLINE_ONE - 1);
    for (int32_t i = 0; i < 4; i++) {
        const uint8_t *row = field->body + karst_mesh_offset(field->levels, place[0] >> SPLINE_BITS,
                                                             (place[1] >> SPLINE_BITS) + (i & 1),
                                                             (place[2] >> SPLINE_BITS) + (i >> 1));
        rows[i] =
            node_distance(row, 0) * (SPLINE_ONE - after[0]) + node_distance(row, 1) * after[0];
    }
    int64_t lower = (int64_t)rows[0] * (SPLINE_ONE - after[1]) + (int64_t)rows[1] * after[1];
    int64_t upper = (int64_t)rows[2] * (SPLINE_ONE - after[1]) + (int64_t)rows[3] * after[1];
    return (int32_t)((lower * (SPLINE_ONE - after[2]) + upper * after[2]) * PER_STEP >>
                     3 * SPLINE_BITS);
}

/* This is what a run needs to know of a mesh. Lengths are in the run's unit. */
typedef struct mesh_terms {
    const karst_mesh_field *field;
    int64_t to_grid, from_grid; /* They are Q12 and Q28. */
    int32_t half[3], cutoff;
    bool is_fine; /* The grid is so much finer than the samples that its facets cannot show. */
} mesh_terms;

static mesh_terms mesh_terms_of(const karst_placed_mesh *def, int32_t scale)
{
    int64_t cell = def->field->grid.cell * def->scale;
    mesh_terms terms = {def->field, (INT64_C(1) << (48 + scale)) / cell, cell >> (8 + scale),
                        .cutoff = (def->exact_within >> scale) + 2,
                        .is_fine = cell >> scale <= INT64_C(1) << 30};
    for (int axis = 0; axis < 3; axis++)
        terms.half[axis] = (int32_t)(half_cells(def, def->field->grid.size[axis] - 3) >> scale);
    return terms;
}

static int32_t run_length_of(const mesh_terms *terms, int32_t distance)
{
    return karst_narrow((distance * terms->from_grid + (1 << 27)) >> 28, INT16_MAX);
}

/* Past the box, the slope on it tells the angle between the gap and the way to the surface, and the
 * law of cosines does the rest. The result is at least the gap and at least the distance on the
 * box. */
static int32_t mesh_distance_at(const mesh_terms *terms, const int32_t at[3])
{
    const karst_mesh_field *field = terms->field;
    const int32_t *size = field->grid.size;
    int32_t place[3];
    for (int axis = 0; axis < 3; axis++) {
        int32_t from_middle = karst_narrow(at[axis] * terms->to_grid >> 12, 1 << 30);
        place[axis] = karst_clamp(from_middle + (size[axis] - 1) * (SPLINE_ONE / 2), SPLINE_ONE,
                                  (size[axis] - 2) * SPLINE_ONE);
    }
    const uint8_t *node =
        field->body + karst_mesh_offset(field->levels, nearest_node(place[0]),
                                        nearest_node(place[1]), nearest_node(place[2]));
    int32_t rough = node_distance(node, 0) * PER_STEP;
    bool is_clear = run_length_of(terms, karst_abs(rough) - SPLINE_ONE) > terms->cutoff;
    if (!is_clear)
        rough = terms->is_fine ? linear_at(field, place) : spline_at(field, place);
    int32_t distance = run_length_of(terms, rough), square = 0, along = 0;
    for (ptrdiff_t axis = 0, stride = 1; axis < 3; stride *= size[axis++]) {
        int32_t gap = karst_abs(at[axis]) - terms->half[axis];
        if (gap <= 0)
            continue;
        int32_t rise = node_distance(node, stride) - node_distance(node, -stride);
        square += gap * gap;
        along += gap * karst_clamp(at[axis] < 0 ? -rise : rise, 0, 2 * KARST_MESH_STEPS);
    }
    if (square == 0 || distance > terms->cutoff)
        return distance;
    distance = karst_max(distance, 0);
    return karst_sqrt(square + distance * (distance + along / KARST_MESH_STEPS));
}

KARST_VECTORIZED(mesh_distance,
                 (const karst_shape *shape, const karst_run *run, int16_t *restrict distances),
                 (shape, run, distances))
{
    const mesh_terms terms = mesh_terms_of(shape->as.own, run->scale);
    const karst_run at = *run;
    /* Most of a run is far from the box, and vectors find that part. */
    for (int32_t i = 0; i < at.count; i++) {
        int32_t x = karst_max(karst_abs(at.x[i]) - terms.half[0], 0);
        int32_t y = karst_max(karst_abs(at.y[i]) - terms.half[1], 0);
        int32_t z = karst_max(karst_abs(at.z[i]) - terms.half[2], 0);
        distances[i] = x * x + y * y + z * z > terms.cutoff * terms.cutoff ? INT16_MAX : 0;
    }
    for (int32_t i = 0; i < at.count; i++)
        if (distances[i] == 0)
            distances[i] =
                (int16_t)mesh_distance_at(&terms, (const int32_t[]){at.x[i], at.y[i], at.z[i]});
}

/* It gives half the sides, along x and y, of the box around a turned one. */
static karst_point turned_half(karst_point half, int32_t yaw)
{
    int64_t cosine = karst_abs(karst_cosine(yaw)), sine = karst_abs(karst_sine(yaw));
    return (karst_point){((half.x * cosine + half.y * sine) >> 15) + 1,
                         ((half.x * sine + half.y * cosine) >> 15) + 1, half.z + 1};
}

static int64_t mesh_least(const karst_shape *shape, karst_point center, karst_point half)
{
    enum {
        BLOCKS = 6 /* The level is chosen so that the box spans about this many entries. */
    };
    const karst_placed_mesh *def = shape->as.own;
    const karst_mesh_field *field = def->field;
    int64_t cell = field->grid.cell * def->scale;
    karst_point away = karst_minus(center, shape->anchor);
    int64_t cosine = karst_cosine(shape->yaw), sine = karst_sine(shape->yaw);
    karst_point middle = {(away.x * cosine + away.y * sine) >> 15,
                          (away.y * cosine - away.x * sine) >> 15, away.z};
    half = turned_half(half, shape->yaw);
    int32_t low[3], high[3], level = 0;
    for (int axis = 0; axis < 3; axis++) {
        int32_t last = field->grid.size[axis] - 1;
        int64_t at = karst_component(middle, axis), reach = karst_component(half, axis);
        /* These count half cells from the first node. The spline reads three further. */
        int64_t from = (at - reach) * (1 << 25) / cell + last - 4;
        int64_t to = (at + reach) * (1 << 25) / cell + last + 4;
        low[axis] = karst_clamp(karst_narrow(from >> 1, last), 0, last - 2);
        high[axis] = karst_max(karst_narrow(to >> 1, last), 2);
        while ((high[axis] - low[axis]) >> level > BLOCKS)
            level++;
    }
    for (int axis = 0; axis < 3; axis++) {
        low[axis] >>= level;
        high[axis] >>= level;
    }
    int64_t least = karst_mesh_least(field, level, low, high) * (cell >> 8) >> 24;
    return least - karst_max64(least, -least) / 256; /* That allows for the rates' rounding. */
}

karst_shape karst_mesh_shape(const karst_placed_mesh *def)
{
    const karst_mesh_grid *grid = &def->field->grid;
    int64_t middle[3], half[3];
    for (int axis = 0; axis < 3; axis++) {
        middle[axis] = half_cells(def, 2 * (int64_t)grid->first[axis] + grid->size[axis] - 1);
        half[axis] = half_cells(def, grid->size[axis] - 3) + 1;
    }
    karst_point box = {half[0], half[1], half[2]}, hull = turned_half(box, def->yaw);
    return (karst_shape){.distance = mesh_distance,
                         .least = mesh_least,
                         .anchor = karst_offset(karst_raised(def->origin, middle[2]), def->yaw,
                                                middle[0], middle[1]),
                         .yaw = def->yaw,
                         .half = {(int32_t)hull.x, (int32_t)hull.y, (int32_t)hull.z},
                         .radius = (int32_t)karst_length(box) + 1,
                         .stretch = 260,
                         .as.own = def};
}

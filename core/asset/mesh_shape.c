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
static int64_t half_cells(const karst_mesh_def *def, int64_t count)
{
    int64_t cell = def->field->grid.cell * def->scale; /* It is in 1/2^32 voxel. */
    return count * cell >> 25;
}

/* It gives how much of the grid a length of 2^bits / 256 voxel covers, times 2^12. */
static int64_t grid_rate(const karst_mesh_def *def, int32_t bits)
{
    return (INT64_C(1) << (48 + bits)) / (def->field->grid.cell * def->scale);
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

static int32_t into_grid(const karst_mesh_field *field, int axis, int64_t place)
{
    return (int32_t)karst_min64(karst_max64(place, SPLINE_ONE),
                                (int64_t)(field->grid.size[axis] - 2) * SPLINE_ONE);
}

/* It goes on from a place on the box by `gap`, which is not 0. The slope there tells the angle
 * between that and the way to the surface, and the law of cosines does the rest. The result is at
 * least the gap and at least the distance on the box. */
static int64_t beyond_grid(const karst_mesh_field *field, const int32_t place[3], karst_point gap)
{
    int64_t length = karst_length(gap);
    int32_t inward[3];
    for (int axis = 0; axis < 3; axis++)
        inward[axis] =
            into_grid(field, axis, place[axis] - karst_component(gap, axis) * SPLINE_ONE / length);
    int32_t rest = karst_max(spline_at(field, place), 0);
    int64_t cosine = karst_clamp(rest - spline_at(field, inward), 0, SPLINE_ONE);
    return karst_sqrt64((uint64_t)(length * length + (int64_t)rest * rest +
                                   (2 * length * rest * cosine >> SPLINE_BITS)));
}

/* The place is measured from the middle. A distance over `cutoff` may be given as INT32_MAX. */
static int64_t grid_distance(const karst_mesh_field *field, karst_point from_middle, int64_t cutoff)
{
    int32_t place[3];
    int64_t past[3];
    for (int axis = 0; axis < 3; axis++) {
        int64_t wanted = karst_component(from_middle, axis) +
                         (int64_t)(field->grid.size[axis] - 1) * SPLINE_ONE / 2;
        place[axis] = into_grid(field, axis, wanted);
        past[axis] = wanted - place[axis];
    }
    karst_point gap = {past[0], past[1], past[2]};
    int64_t square = karst_dot(gap, gap);
    int64_t rough =
        (int64_t)PER_STEP *
        node_distance(field->body + karst_mesh_offset(field->levels, 0, nearest_node(place[1]),
                                                      nearest_node(place[2])),
                      nearest_node(place[0]));
    int64_t clear = karst_max64(rough - SPLINE_ONE, 0);
    if (square + clear * clear > cutoff * cutoff)
        return INT32_MAX;
    if (square > 0)
        return beyond_grid(field, place, gap);
    return rough + SPLINE_ONE < -cutoff ? rough : spline_at(field, place);
}

/* Looking nodes up gains nothing from vectors, so all instruction sets share this. */
static void mesh_distance(const karst_shape *shape, const karst_run *run, int16_t *distances)
{
    const karst_mesh_def *def = shape->as.own;
    int64_t rate = grid_rate(def, run->scale);
    int64_t back = def->field->grid.cell * def->scale >> (8 + run->scale); /* It is Q28. */
    int64_t cutoff = (def->exact_within * rate >> (12 + run->scale)) + 1;
    int32_t limits[3];
    for (int axis = 0; axis < 3; axis++)
        limits[axis] =
            (int32_t)((half_cells(def, def->field->grid.size[axis] - 3) + def->exact_within) >>
                      run->scale);
    for (int32_t i = 0; i < run->count; i++) {
        distances[i] = INT16_MAX;
        if (karst_abs(run->x[i]) > limits[0] || karst_abs(run->y[i]) > limits[1] ||
            karst_abs(run->z[i]) > limits[2])
            continue;
        karst_point place = {run->x[i] * rate >> 12, run->y[i] * rate >> 12,
                             run->z[i] * rate >> 12};
        int64_t distance = grid_distance(def->field, place, cutoff);
        if (distance != INT32_MAX)
            distances[i] = (int16_t)karst_narrow((distance * back + (1 << 27)) >> 28, INT16_MAX);
    }
}

static karst_distance_function *const mesh_distances[KARST_ISA_COUNT] = {
    mesh_distance, mesh_distance, mesh_distance, mesh_distance};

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
    const karst_mesh_def *def = shape->as.own;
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

karst_shape karst_mesh_shape(const karst_mesh_def *def)
{
    const karst_mesh_grid *grid = &def->field->grid;
    int64_t middle[3], half[3];
    for (int axis = 0; axis < 3; axis++) {
        middle[axis] = half_cells(def, 2 * (int64_t)grid->first[axis] + grid->size[axis] - 1);
        half[axis] = half_cells(def, grid->size[axis] - 3) + 1;
    }
    karst_point box = {half[0], half[1], half[2]}, hull = turned_half(box, def->yaw);
    return (karst_shape){.distance = mesh_distances,
                         .least = mesh_least,
                         .anchor = karst_offset(karst_raised(def->origin, middle[2]), def->yaw,
                                                middle[0], middle[1]),
                         .yaw = def->yaw,
                         .half = {(int32_t)hull.x, (int32_t)hull.y, (int32_t)hull.z},
                         .radius = (int32_t)karst_length(box) + 1,
                         .stretch = 260,
                         .as.own = def};
}

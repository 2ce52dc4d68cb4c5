/* Squared distance is a sum over the axes, so each point is stamped onto the samples within its
 * reach with one add and one minimum per sample, and no sample searches for its neighbours. */
#include "core/math/cellular.h"

#include "core/math/hash.h"

enum {
    CELL = 1 << 12,   /* Places in the lattice are Q12. */
    AXIS_POINTS = 48, /* This is KARST_SLICES_MAX in whole vectors of 32-bit lanes. */
    BATCH_POINTS = 3
};

typedef struct cell_axis {
    uint32_t first_cell; /* This is the cell before that of the first sample. */
    int32_t cell_count;
    /* These are the samples' places, from the start of `first_cell`. */
    int32_t places[AXIS_POINTS], last;
} cell_axis;

/* These are a point's squared distances from the samples, along each axis. They are cut off at
 * KARST_CELLULAR_REACH, so a sample that is out of reach along one axis stays as it is. */
typedef struct point_squares {
    uint16_t along[3][AXIS_POINTS];
} point_squares;

static void place_samples(const karst_octave *octave, const karst_box *box, int axis,
                          cell_axis *along)
{
    uint64_t step = (uint64_t)octave->frequency << box->lod;
    if (step > UINT64_C(1) << 31)
        step = UINT64_C(1) << 31;
    uint64_t phase = (uint64_t)(int64_t)box->origin[axis] * step + octave->offset[axis];
    along->first_cell = (uint32_t)(phase >> 32) - 1;
    phase = (phase & UINT32_MAX) + (UINT64_C(1) << 32);
    for (int32_t i = 0; i < AXIS_POINTS; i++, phase += step)
        along->places[i] = i < box->size[axis] ? (int32_t)(phase >> 20) : INT32_MAX;
    along->last = along->places[box->size[axis] - 1];
    along->cell_count = along->last / CELL + 2;
}

/* It returns false if the cell's point reaches no sample. */
KARST_INLINE bool measure_point(const karst_octave *octave, const cell_axis axes[3],
                                const int32_t cell[3], point_squares *restrict squares,
                                karst_interval spans[3])
{
    uint32_t hash = 0;
    for (int axis = 0; axis < 3; axis++)
        hash = karst_mix32(hash +
                           ((axes[axis].first_cell + (uint32_t)cell[axis]) ^ octave->salt[axis]));
    int32_t place[3];
    for (int axis = 0; axis < 3; axis++, hash >>= 10) {
        place[axis] = cell[axis] * CELL + (int32_t)(hash & 1023) * 4;
        if (place[axis] <= axes[axis].places[0] - CELL || place[axis] >= axes[axis].last + CELL)
            return false;
    }
    for (int axis = 0; axis < 3; axis++) {
        spans[axis] = karst_interval_hull(spans[axis], (karst_interval){place[axis], place[axis]});
        for (int32_t i = 0; i < AXIS_POINTS; i++) {
            int32_t delta = karst_clamp(axes[axis].places[i] - place[axis], -CELL, CELL);
            squares->along[axis][i] = (uint16_t)((delta * delta) >> 10);
        }
    }
    return true;
}

/* It gives the first and last sample within reach of points that lie in `span`. */
KARST_INLINE karst_interval samples_near(const cell_axis *along, karst_interval span)
{
    int32_t first = 0, end = 0;
    for (int32_t i = 0; i < AXIS_POINTS; i++) {
        first += along->places[i] <= span.low - CELL;
        end += along->places[i] < span.high + CELL;
    }
    return (karst_interval){first, end - 1};
}

/* These are points of one row of cells. They reach much the same samples, so each sample is loaded
 * and stored once for all of them. */
typedef struct point_batch {
    /* They hold each point's squared distance in XY, laid out as a slice. */
    _Alignas(KARST_ALIGNMENT) uint16_t planes[BATCH_POINTS][KARST_SLICE_MAX + 2 * KARST_LANES_MAX];
    point_squares points[BATCH_POINTS];
} point_batch;

KARST_INLINE void stamp_batch(point_batch *restrict work, int32_t count, karst_interval rows,
                              karst_interval slices, const karst_grid *nearest)
{
    int32_t width = nearest->box.size[0];
    int32_t first = rows.low * width & -KARST_LANES_MAX;
    int32_t end = karst_whole_vectors((rows.high + 1) * width);
    for (int32_t point = 0; point < count; point++) {
        uint16_t *restrict plane = work->planes[point];
        const point_squares *squares = &work->points[point];
        for (int32_t i = 0; i < KARST_LANES_MAX; i++)
            plane[first + i] = plane[end - KARST_LANES_MAX + i] = KARST_CELLULAR_REACH;
        for (int32_t y = rows.low; y <= rows.high; y++)
            for (int32_t x = 0; x < AXIS_POINTS; x++)
                plane[y * width + x] = (uint16_t)(squares->along[0][x] + squares->along[1][y]);
    }
    for (int32_t z = slices.low; z <= slices.high; z++) {
        uint16_t *restrict slice = (uint16_t *)karst_grid_slice(nearest, z) + first;
        for (int32_t i = 0; i < ((end - first) & -KARST_LANES_MAX); i++) {
            uint16_t least = slice[i];
            for (int32_t point = 0; point < count; point++) {
                uint16_t square =
                    (uint16_t)(work->planes[point][first + i] + work->points[point].along[2][z]);
                least = square < least ? square : least;
            }
            slice[i] = least;
        }
    }
}

KARST_VECTORIZED(stamp_points,
                 (const karst_octave *octave, const cell_axis axes[3], const karst_grid *nearest,
                  point_batch *work),
                 (octave, axes, nearest, work))
{
    int32_t cell[3];
    for (cell[2] = 0; cell[2] < axes[2].cell_count; cell[2]++) {
        for (cell[1] = 0; cell[1] < axes[1].cell_count; cell[1]++) {
            for (cell[0] = 0; cell[0] < axes[0].cell_count;) {
                const karst_interval none = {INT32_MAX, INT32_MIN};
                karst_interval spans[3] = {none, none, none};
                int32_t count = 0;
                for (; count < BATCH_POINTS && cell[0] < axes[0].cell_count; cell[0]++)
                    count += measure_point(octave, axes, cell, &work->points[count], spans);
                if (count == 0)
                    continue;
                karst_interval rows = samples_near(&axes[1], spans[1]);
                karst_interval slices = samples_near(&axes[2], spans[2]);
                /* With a constant count, the loop over the points is unrolled. */
                if (count == 1)
                    stamp_batch(work, 1, rows, slices, nearest);
                else if (count == 2)
                    stamp_batch(work, 2, rows, slices, nearest);
                else
                    stamp_batch(work, BATCH_POINTS, rows, slices, nearest);
            }
        }
    }
}

KARST_VECTORIZED(add_values,
                 (const int16_t *restrict squares, int32_t amplitude, int32_t count,
                  int16_t *restrict samples),
                 (squares, amplitude, count, samples))
{
    for (int32_t i = 0; i < count; i++)
        samples[i] = karst_saturate16(samples[i] + karst_cellular_value(squares[i], amplitude));
}

void karst_cellular_add(karst_scratch *scratch, const karst_octave *octave, const karst_grid *grid)
{
    size_t mark = scratch->used;
    cell_axis axes[3];
    for (int axis = 0; axis < 3; axis++)
        place_samples(octave, &grid->box, axis, &axes[axis]);
    karst_grid nearest = karst_grid_take(scratch, &grid->box);
    karst_grid_fill(scratch->isa, &nearest, KARST_CELLULAR_REACH);
    stamp_points[scratch->isa](octave, axes, &nearest, KARST_TAKE(scratch, point_batch, 1));
    add_values[scratch->isa](nearest.samples, octave->amplitude >> grid->box.lod,
                             grid->stride * grid->box.size[2], grid->samples);
    scratch->used = mark;
}

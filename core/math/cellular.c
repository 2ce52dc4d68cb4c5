/* Squared distance is a sum over the axes, so each point is stamped onto the samples within its
 * reach with one add and one minimum per sample, and no sample searches for its neighbours. */
#include "core/math/cellular.h"

#include "core/math/hash.h"

enum {
    CELL = 1 << 12, /* Places in the lattice are Q12. */
    AXIS_POINTS = 64
};

typedef struct cell_axis {
    uint32_t first_cell; /* This is the cell before that of the first sample. */
    int32_t cell_count;
    /* These are the samples' places, from the start of `first_cell`. */
    int32_t places[AXIS_POINTS];
} cell_axis;

/* These are the samples within a point's reach along one axis. */
typedef struct reach {
    int32_t first, end;
    uint16_t squares[AXIS_POINTS];
} reach;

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
    along->cell_count = along->places[box->size[axis] - 1] / CELL + 2;
}

KARST_INLINE void find_reach(const cell_axis *along, int32_t point, reach *restrict within)
{
    int32_t first = 0;
    int32_t end = 0;
    for (int32_t i = 0; i < AXIS_POINTS; i++) {
        int32_t delta = karst_clamp(along->places[i] - point, -CELL, CELL);
        first += delta == -CELL;
        end += delta < CELL;
        within->squares[i] = (uint16_t)((delta * delta) >> 10);
    }
    within->first = first;
    within->end = end;
}

/* It works on whole vectors of a slice: `plane` holds the point's squared distance in XY. */
KARST_INLINE void stamp_point(const reach within[3], const karst_grid *nearest,
                              uint16_t *restrict plane)
{
    int32_t width = nearest->box.size[0];
    int32_t first = within[1].first * width & -KARST_LANES_MAX;
    int32_t end = karst_whole_vectors(within[1].end * width);
    for (int32_t i = 0; i < KARST_LANES_MAX; i++)
        plane[first + i] = plane[end - KARST_LANES_MAX + i] = KARST_CELLULAR_REACH;
    for (int32_t y = within[1].first; y < within[1].end; y++)
        for (int32_t x = 0; x < AXIS_POINTS; x++)
            plane[y * width + x] = (uint16_t)(within[0].squares[x] + within[1].squares[y]);
    for (int32_t z = within[2].first; z < within[2].end; z++) {
        uint16_t *restrict slice = (uint16_t *)karst_grid_slice(nearest, z);
        uint16_t height = within[2].squares[z];
        for (int32_t at = first; at < end; at += KARST_LANES_MAX) {
            for (int32_t i = 0; i < KARST_LANES_MAX; i++) {
                uint16_t square = (uint16_t)(plane[at + i] + height);
                slice[at + i] = square < slice[at + i] ? square : slice[at + i];
            }
        }
    }
}

KARST_INLINE bool reach_of_cell(const karst_octave *octave, const cell_axis axes[3],
                                const int32_t cell[3], reach within[3])
{
    uint32_t hash = 0;
    for (int axis = 0; axis < 3; axis++)
        hash = karst_mix32(hash +
                           ((axes[axis].first_cell + (uint32_t)cell[axis]) ^ octave->salt[axis]));
    for (int axis = 0; axis < 3; axis++, hash >>= 10) {
        find_reach(&axes[axis], cell[axis] * CELL + (int32_t)(hash & 1023) * 4, &within[axis]);
        if (within[axis].first >= within[axis].end)
            return false;
    }
    return true;
}

KARST_VECTORIZED(stamp_points,
                 (const karst_octave *octave, const cell_axis axes[3], const karst_grid *nearest,
                  uint16_t *plane),
                 (octave, axes, nearest, plane))
{
    int32_t cell[3];
    reach within[3];
    for (cell[2] = 0; cell[2] < axes[2].cell_count; cell[2]++)
        for (cell[1] = 0; cell[1] < axes[1].cell_count; cell[1]++)
            for (cell[0] = 0; cell[0] < axes[0].cell_count; cell[0]++)
                if (reach_of_cell(octave, axes, cell, within))
                    stamp_point(within, nearest, plane);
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
    stamp_points[scratch->isa](octave, axes, &nearest,
                               KARST_TAKE(scratch, uint16_t, KARST_SLICE_MAX + AXIS_POINTS));
    add_values[scratch->isa](nearest.samples, octave->amplitude >> grid->box.lod,
                             grid->stride * grid->box.size[2], grid->samples);
    scratch->used = mark;
}

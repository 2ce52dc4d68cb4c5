#include "core/diff/stroke_list.h"

#include "core/diff/formats.h"

enum {
    SIDE = KARST_EDIT_SIDE,
    LIMIT = KARST_BRICK_LIMIT,
    RUN_ROWS = 64,       /* Depths are measured this many rows at a time, to spare the stack. */
    FIXED_WORK_ROWS = 16 /* Reading and placing a stroke takes about as long as this many rows. */
};

/* ---- Depths within one brick ---- */

/* A replay happens while a tile holds the scratch, and a brick's few rows are not worth a canvas.
 * So this gives what a canvas would, in one pass and on the stack. Baking compares the two before
 * it lets a stroke be listed. */
KARST_VECTORIZED(measure_rows,
                 (karst_isa isa, const karst_shape *shape, const karst_box *rows,
                  int16_t *restrict depths),
                 (isa, shape, rows, depths))
{
    karst_point extent = {shape->half[0], shape->half[1], shape->half[2]};
    int64_t size =
        (karst_length(extent) >> rows->lod) + (LIMIT * shape->stretch >> 8) + KARST_UNIT / 4;
    int32_t coarsen = 0;
    while (size >> coarsen > KARST_RUN_REACH)
        coarsen++;
    int16_t along[3][SIDE];
    for (int axis = 0; axis < 3; axis++) {
        int32_t offset = (int32_t)((int64_t)rows->origin[axis] * KARST_UNIT -
                                   (karst_component(shape->anchor, axis) >> rows->lod));
        for (int32_t i = 0; i < SIDE; i++)
            along[axis][i] = (int16_t)karst_run_clamp((i * KARST_UNIT + offset) >> coarsen);
    }
    int32_t cosine = karst_cosine(shape->yaw), sine = karst_sine(shape->yaw);
    int16_t unit = (int16_t)(1 << coarsen), far = (int16_t)((KARST_FAR + 1) >> coarsen);
    int32_t total = rows->size[1] * rows->size[2], y = 0, z = 0;
    karst_run_notes notes = {0};
    for (int32_t first = 0; first < total; first += RUN_ROWS) {
        _Alignas(64) int16_t xs[RUN_ROWS * SIDE], ys[RUN_ROWS * SIDE], zs[RUN_ROWS * SIDE];
        int32_t count = karst_whole_vectors(karst_min(total - first, RUN_ROWS) * SIDE);
        for (int32_t row = 0; row < count; row += SIDE) {
            int16_t row_y = along[1][y], row_z = along[2][z];
            KARST_KEEP_LOOP
            for (int32_t x = 0; x < SIDE; x++) {
                xs[row + x] = along[0][x];
                ys[row + x] = row_y;
                zs[row + x] = row_z;
            }
            y = y + 1 < rows->size[1] ? y + 1 : 0;
            z = (z + (y == 0)) % SIDE;
        }
        for (int32_t i = 0; shape->yaw != 0 && i < count; i++) {
            int32_t turned_x = (xs[i] * cosine + ys[i] * sine) >> 15;
            ys[i] = (int16_t)karst_run_clamp((ys[i] * cosine - xs[i] * sine) >> 15);
            xs[i] = (int16_t)karst_run_clamp(turned_x);
        }
        int16_t *run = depths + (ptrdiff_t)first * SIDE;
        shape->distance[isa](
            shape, &(karst_run){count, rows->lod + coarsen, xs, ys, zs, isa, &notes}, run);
        for (int32_t i = 0; i < count; i++)
            run[i] = karst_clamp16((int16_t)(-karst_clamp16(run[i], (int16_t)-far, far) * unit),
                                   -LIMIT, KARST_FAR);
    }
}

/* `samples` has room for a whole brick. */
static karst_grid measure_piece(karst_isa isa, const karst_placed_stroke *placed, karst_box piece,
                                int16_t *samples)
{
    piece.origin[0] = karst_brick_start(karst_brick_of(piece.origin[0]));
    piece.size[0] = SIDE;
    if (placed->stroke->rules > 1)
        karst_stroke_measure(isa, placed, &piece, samples);
    else
        measure_rows[isa](isa, &placed->shape, &piece, samples);
    return (karst_grid){piece, SIDE * piece.size[1], samples};
}

bool karst_stroke_replays(karst_isa isa, const karst_placed_stroke *placed, const karst_box *piece,
                          const karst_grid *depths)
{
    _Alignas(64) int16_t samples[KARST_EDIT_SAMPLES];
    const int16_t *row = measure_piece(isa, placed, *piece, samples).samples;
    const karst_brush_pass baked = {.piece = piece, .depths = depths};
    for (int32_t z = piece->origin[2]; z < piece->origin[2] + piece->size[2]; z++) {
        for (int32_t y = piece->origin[1]; y < piece->origin[1] + piece->size[1]; y++) {
            if (memcmp(row, karst_row_depths(&baked, y, z), SIDE * sizeof *row) != 0)
                return false;
            row += SIDE;
        }
    }
    return true;
}

/* ---- Bytes, as docs/formats.md gives them ---- */

enum {
    SHAPE_BITS = 3,
    NUMBERS = 7,
    HAS_END = 1 << 1, /* The other low bits say which numbers are there. */
    OF_RULES_2 = 2 << NUMBERS,
    HAS_LATER_MEMBERS = 4 << NUMBERS
};

static karst_point middle_of(karst_brick_key key)
{
    int64_t side = (int64_t)SIDE * KARST_UNIT << key.lod;
    return (karst_point){key.x * side, key.y * side, key.z * side};
}

static void write_offset(karst_writer *out, karst_point point, karst_point from)
{
    for (int axis = 0; axis < 3; axis++)
        karst_put_signed(out, karst_component(karst_minus(point, from), axis));
}

static karst_point read_offset(karst_reader *in, karst_point from)
{
    int32_t offset[3];
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = karst_get_int32(in);
    return karst_plus(from, (karst_point){offset[0], offset[1], offset[2]});
}

static uint32_t bit_of_number(int index)
{
    return index == 0 ? 1 : 2U << index;
}

static uint32_t work_of(const karst_box *piece)
{
    return (uint32_t)(FIXED_WORK_ROWS + piece->size[1] * piece->size[2]);
}

uint32_t karst_brick_list_stroke(karst_writer *out, karst_brick_key key,
                                 const karst_stroke2 *stroke)
{
    const int32_t numbers[NUMBERS] = {
        stroke->radius,  (int32_t)stroke->material, stroke->strength,    stroke->size[0],
        stroke->size[1], stroke->size[2],           (int32_t)stroke->yaw};
    uint32_t present = stroke->end.x || stroke->end.y || stroke->end.z ? HAS_END : 0;
    for (int i = 0; i < NUMBERS; i++)
        present |= numbers[i] ? bit_of_number(i) : 0;
    present |= stroke->rules > 1 ? OF_RULES_2 : 0;
    present |= karst_stroke_has_later_members(stroke) ? HAS_LATER_MEMBERS : 0;
    karst_put_unsigned(out, (uint32_t)stroke->op << SHAPE_BITS | (uint32_t)stroke->shape);
    karst_put_unsigned(out, present);
    write_offset(out, stroke->center, middle_of(key));
    if (present & HAS_END)
        write_offset(out, stroke->end, stroke->center);
    for (int i = 0; i < NUMBERS; i++) {
        if (numbers[i])
            karst_put_signed(out, numbers[i]);
    }
    if (present & HAS_LATER_MEMBERS)
        karst_later_members_write(out, stroke);
    karst_placed_stroke placed = karst_stroke_place(stroke, key.lod);
    karst_box piece = karst_box_overlap(karst_box_of_brick(key), &placed.reach);
    return work_of(&piece);
}

static karst_stroke2 read_listed(karst_reader *in, karst_brick_key key)
{
    int32_t kinds = (int32_t)karst_get_unsigned(in, INT32_MAX), numbers[NUMBERS];
    uint64_t present = karst_get_unsigned(in, 2 * HAS_LATER_MEMBERS - 1);
    karst_point center = read_offset(in, middle_of(key));
    karst_point end = present & HAS_END ? read_offset(in, center) : (karst_point){0};
    for (int i = 0; i < NUMBERS; i++)
        numbers[i] = present & bit_of_number(i) ? karst_get_int32(in) : 0;
    karst_stroke2 stroke = {center,
                            end,
                            kinds >> SHAPE_BITS,
                            kinds & ((1 << SHAPE_BITS) - 1),
                            numbers[0],
                            {numbers[3], numbers[4], numbers[5]},
                            (uint32_t)numbers[6],
                            numbers[2],
                            (uint32_t)numbers[1],
                            .rules = present & OF_RULES_2 ? 2 : 1};
    if (present & HAS_LATER_MEMBERS)
        karst_later_members_read(in, &stroke);
    return stroke;
}

/* ---- Replaying ---- */

const karst_edit_brick *karst_brick_replay(karst_isa isa, karst_brick_key key, int32_t has_base,
                                           const void *list, size_t size, void *memory,
                                           uint32_t *work)
{
    _Alignas(64) int16_t samples[KARST_EDIT_SAMPLES];
    karst_edit_brick *draft = memory;
    if (!has_base)
        draft->planes = 0;
    *work = 0;
    for (karst_reader in = {list, size, false}; in.left > 0;) {
        karst_stroke2 stroke = read_listed(&in, key);
        if (in.bad || !karst_stroke_is_safe(&stroke) || karst_stroke_reads_ground(&stroke))
            return NULL;
        karst_placed_stroke placed = karst_stroke_place(&stroke, key.lod);
        karst_box piece = karst_box_overlap(karst_box_of_brick(key), &placed.reach);
        if (karst_box_is_empty(&piece))
            return NULL;
        karst_grid depths = measure_piece(isa, &placed, piece, samples);
        karst_brick_open(isa, draft, draft, placed.brush->planes);
        karst_stroke_apply(isa, &placed, &piece, &depths, draft);
        *work += work_of(&piece);
    }
    return karst_brick_finish(isa, draft, key);
}

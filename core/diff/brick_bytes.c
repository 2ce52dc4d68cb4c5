/* This file writes a brick as bytes, and reads it back. Each plane is differenced along z, y and x
 * in turn, which leaves zeros wherever it is flat. Two bits then tell whether a row of 16 needs no
 * byte, one or two for each sample. */
#include "core/diff/brick.h"

enum {
    SIDE = KARST_EDIT_SIDE,
    SLICE = KARST_EDIT_ROWS,
    COUNT = KARST_EDIT_SAMPLES,
    BOUNDS = 1 << KARST_LOW | 1 << KARST_HIGH,
    AS_PLAIN = 1 << KARST_PLANES /* In the mask of planes, plain samples stand for those two. */
};

/* Both arrays have a slice of zeros before them. Arithmetic wraps. */
KARST_VECTORIZED(difference,
                 (const int16_t *restrict samples, int16_t usual, uint16_t *restrict a,
                  uint16_t *restrict b),
                 (samples, usual, a, b))
{
    for (int32_t i = 0; i < COUNT; i++)
        a[i] = (uint16_t)(samples[i] - usual);
    for (int32_t i = 0; i < COUNT; i++)
        b[i] = (uint16_t)(a[i] - a[i - SLICE]);
    for (uint16_t i = 0; i < (uint16_t)COUNT; i++)
        a[i] = (uint16_t)(b[i] - (b[i - SIDE] & ((i & (SLICE - SIDE)) ? 0xffff : 0)));
    for (uint16_t i = 0; i < (uint16_t)COUNT; i++) {
        int16_t step = (int16_t)(a[i] - (a[i - 1] & ((i & (SIDE - 1)) ? 0xffff : 0)));
        b[i] = (uint16_t)((uint16_t)step << 1 ^ (uint16_t)(step >> 15));
    }
}

KARST_VECTORIZED(split_bytes,
                 (const uint16_t *restrict codes, uint8_t *restrict low, uint8_t *restrict high),
                 (codes, low, high))
{
    for (int32_t i = 0; i < COUNT; i++) {
        low[i] = (uint8_t)codes[i];
        high[i] = (uint8_t)(codes[i] >> 8);
    }
}

static bool any_in_row(const uint8_t *bytes, size_t row)
{
    return (karst_load_le64(bytes + row * SIDE) | karst_load_le64(bytes + row * SIDE + 8)) != 0;
}

/* It writes a mask of the rows that are not all zero, and then those rows. */
static void write_rows(const uint8_t *bytes, karst_writer *out)
{
    uint8_t mask[KARST_EDIT_ROWS / 8] = {0};
    for (size_t row = 0; row < KARST_EDIT_ROWS; row++)
        mask[row / 8] |= (uint8_t)(any_in_row(bytes, row) << row % 8);
    karst_put_bytes(out, mask, sizeof mask);
    for (size_t word = 0; word < KARST_EDIT_ROWS / 64; word++)
        for (uint64_t rows = karst_load_le64(mask + 8 * word); rows; rows &= rows - 1)
            karst_put_bytes(out, bytes + (64 * word + (size_t)karst_lowest_bit(rows)) * SIDE, SIDE);
}

static void write_planes(karst_writer *out, karst_scratch *scratch, const karst_edit_brick *brick,
                         uint32_t planes)
{
    uint16_t *work[2];
    for (int i = 0; i < 2; i++)
        work[i] = (uint16_t *)memset(KARST_TAKE(scratch, uint16_t, SLICE + COUNT), 0,
                                     SLICE * sizeof(uint16_t)) +
                  SLICE;
    uint8_t *bytes = KARST_TAKE(scratch, uint8_t, 2 * COUNT);
    for (int plane = 0; plane < KARST_PLANES; plane++) {
        if (!(planes >> plane & 1))
            continue;
        difference[scratch->isa](karst_brick_plane(brick, plane), karst_plane_default(plane),
                                 work[0], work[1]);
        split_bytes[scratch->isa](work[1], bytes, bytes + COUNT);
        write_rows(bytes, out);
        write_rows(bytes + COUNT, out);
    }
}

void karst_brick_write_planes(karst_writer *out, karst_scratch *scratch,
                              const karst_edit_brick *brick)
{
    karst_scratch_begin(scratch);
    karst_put_unsigned(out, brick->planes);
    write_planes(out, scratch, brick, brick->planes);
}

void karst_brick_write(karst_writer *out, karst_scratch *scratch, const karst_edit_brick *brick)
{
    karst_scratch_begin(scratch);
    int16_t *plain = KARST_TAKE(scratch, int16_t, COUNT);
    if ((brick->planes & BOUNDS) != BOUNDS || !karst_brick_find_plain(scratch->isa, brick, plain)) {
        karst_brick_write_planes(out, scratch, brick);
        return;
    }
    karst_put_unsigned(out, brick->planes | AS_PLAIN);
    write_planes(out, scratch, brick, brick->planes & ~(uint32_t)BOUNDS);
    karst_plain_write(scratch->isa, out, plain);
}

static void read_rows(karst_reader *in, int shift, uint16_t *codes)
{
    const uint8_t *mask = karst_get_bytes(in, KARST_EDIT_ROWS / 8);
    for (size_t word = 0; word < KARST_EDIT_ROWS / 64; word++) {
        for (uint64_t rows = karst_load_le64(mask + 8 * word); rows; rows &= rows - 1) {
            const uint8_t *restrict bytes = karst_get_bytes(in, SIDE);
            uint16_t *restrict row = codes + (64 * word + (size_t)karst_lowest_bit(rows)) * SIDE;
            for (int x = 0; x < SIDE; x++)
                row[x] = (uint16_t)(row[x] | bytes[x] << shift);
        }
    }
}

KARST_VECTORIZED(integrate, (uint16_t * values, int16_t usual), (values, usual))
{
    for (int32_t i = 0; i < COUNT; i++)
        values[i] = (uint16_t)(values[i] >> 1 ^ -(values[i] & 1));
    values[0] = (uint16_t)(values[0] + usual);
    for (uint16_t *row = values; row < values + COUNT; row += SIDE)
        for (int32_t x = 1; x < SIDE; x++)
            row[x] = (uint16_t)(row[x] + row[x - 1]);
    for (uint16_t *slice = values; slice < values + COUNT; slice += SLICE)
        for (int32_t i = SIDE; i < SLICE; i++)
            slice[i] = (uint16_t)(slice[i] + slice[i - SIDE]);
    for (int32_t i = SLICE; i < COUNT; i++)
        values[i] = (uint16_t)(values[i] + values[i - SLICE]);
}

static bool is_in_range(const karst_edit_brick *brick)
{
    static const int16_t most[KARST_PLANES] = {2 * KARST_BRICK_LIMIT, KARST_BRICK_LIMIT,
                                               KARST_BRICK_LIMIT, UINT8_MAX};
    bool within = brick->least[KARST_PAINTED] >= 0;
    for (int plane = 0; plane < KARST_PLANES; plane++)
        within &= brick->least[plane] >= -most[plane] && brick->most[plane] <= most[plane];
    return within;
}

const karst_edit_brick *karst_brick_parse(karst_isa isa, karst_reader *in, karst_brick_key key,
                                          karst_edit_brick *draft)
{
    uint32_t mask = (uint32_t)karst_get_unsigned(in, 2 * AS_PLAIN - 1);
    uint32_t from_plain = mask & AS_PLAIN ? BOUNDS : 0;
    draft->planes = (mask & (AS_PLAIN - 1)) | from_plain;
    for (int plane = 0; plane < KARST_PLANES; plane++) {
        if (!((draft->planes & ~from_plain) >> plane & 1))
            continue;
        uint16_t *values = (uint16_t *)karst_draft_plane(draft, plane);
        memset(values, 0, COUNT * sizeof *values);
        read_rows(in, 0, values);
        read_rows(in, 8, values);
        integrate[isa](values, karst_plane_default(plane));
    }
    if (from_plain)
        karst_plain_read(isa, in, karst_draft_plane(draft, KARST_LOW),
                         karst_draft_plane(draft, KARST_HIGH));
    const karst_edit_brick *brick = karst_brick_finish(isa, draft, key);
    in->bad |= !brick || (key.lod != KARST_PROP_LAYER && !is_in_range(brick));
    return in->bad ? NULL : brick;
}

const karst_edit_brick *karst_brick_read(karst_isa isa, karst_brick_key key, const void *bytes,
                                         size_t size, void *memory)
{
    return karst_brick_parse(isa, &(karst_reader){bytes, size, false}, key, memory);
}

size_t karst_brick_size_max(void)
{
    enum {
        WRITTEN_MAX = 1 + KARST_PLANES * (KARST_EDIT_ROWS / 4 + 2 * COUNT)
    };
    _Static_assert(WRITTEN_MAX >= sizeof(karst_edit_brick) + sizeof(int16_t[KARST_PLANES][COUNT]),
                   "a brick in memory must fit too");
    return WRITTEN_MAX;
}

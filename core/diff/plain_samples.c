/* Strokes that read the ground leave a thin sheet of plain samples in a brick. Whole planes store
 * that badly, since each edge of the sheet is a jump in two of them. So this file writes only the
 * sheet: where it is, and how far each sample is from a guess. docs/formats.md has the bytes. */
#include "core/diff/brick.h"

enum {
    SIDE = KARST_EDIT_SIDE,
    ROWS = KARST_EDIT_ROWS,
    COUNT = KARST_EDIT_SAMPLES,
    LIMIT = KARST_BRICK_LIMIT,
    NONE = KARST_NOT_PLAIN
};

/* `others` is 0 if each sample that is not plain has both defaults. Masks stand in for conditions,
 * which gcc would turn into branches. */
KARST_VECTORIZED(find_plain,
                 (const int16_t *restrict low, const int16_t *restrict high,
                  int16_t *restrict plain, int16_t *others),
                 (low, high, plain, others))
{
    int16_t any = 0;
    for (int32_t i = 0; i < COUNT; i++) {
        int16_t least = (int16_t)(low ? low[i] : -LIMIT), most = (int16_t)(high ? high[i] : LIMIT);
        int16_t differs = (int16_t) - (least != most);
        plain[i] = (int16_t)((least & ~differs) | (NONE & differs));
        any = (int16_t)(any | (differs & ((least ^ -LIMIT) | (most ^ LIMIT))));
    }
    *others = any;
}

bool karst_brick_find_plain(karst_isa isa, const karst_edit_brick *brick, int16_t plain[COUNT])
{
    int16_t others;
    find_plain[isa](karst_brick_plane(brick, KARST_LOW), karst_brick_plane(brick, KARST_HIGH),
                    plain, &others);
    /* Bricks of props hold any bits, NONE among them. */
    return !others && brick->most[KARST_LOW] < NONE;
}

/* It guesses a row from those before it along y and z. Where the sheet is flat, the guess from
 * three neighbours is exact, and that from one is off by the same amount all along the row. */
KARST_INLINE void guess_row(const int16_t *plain, int32_t row, int16_t *restrict guesses)
{
    static const int16_t outside[SIDE] = {NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE,
                                          NONE, NONE, NONE, NONE, NONE, NONE, NONE, NONE};
    const int16_t *own = plain + (ptrdiff_t)row * SIDE;
    const int16_t *front = row % SIDE ? own - SIDE : outside;
    const int16_t *below = row >= SIDE ? own - ROWS : outside;
    const int16_t *both = row % SIDE && row >= SIDE ? own - SIDE - ROWS : outside;
    KARST_KEEP_LOOP
    for (int32_t x = 0; x < SIDE; x++) {
        int16_t a = front[x], b = below[x], c = both[x];
        int16_t from_one = (int16_t)(a != NONE ? a : b != NONE ? b : 0);
        bool has_all = (a != NONE) & (b != NONE) & (c != NONE);
        guesses[x] = (int16_t)(has_all ? a + b - c : from_one);
    }
}

KARST_VECTORIZED(write_sheet, (karst_writer * out, const int16_t *restrict plain), (out, plain))
{
    uint16_t bit[SIDE], masks[ROWS];
    uint8_t rows[ROWS / 8] = {0};
    for (int32_t x = 0; x < SIDE; x++)
        bit[x] = (uint16_t)(1 << x);
    for (int32_t row = 0; row < ROWS; row++) {
        uint16_t mask = 0;
        KARST_KEEP_LOOP
        for (int32_t x = 0; x < SIDE; x++)
            mask |= (uint16_t)(-(plain[row * SIDE + x] != NONE) & bit[x]);
        masks[row] = mask;
        rows[row / 8] |= (uint8_t)((mask != 0) << row % 8);
    }
    karst_put_bytes(out, rows, sizeof rows);
    for (int32_t row = 0; row < ROWS; row++) {
        if (!masks[row])
            continue;
        int16_t guesses[SIDE];
        guess_row(plain, row, guesses);
        uint8_t bytes[2 + 3 * SIDE] = {(uint8_t)masks[row], (uint8_t)(masks[row] >> 8)};
        size_t size = 2;
        int32_t last_error = 0;
        for (uint32_t rest = masks[row]; rest; rest &= rest - 1) {
            int32_t x = karst_lowest_bit(rest), error = plain[row * SIDE + x] - guesses[x];
            int16_t step = (int16_t)(error - last_error);
            uint32_t code = (uint16_t)((uint16_t)step << 1 ^ (uint16_t)(step >> 15));
            /* This is LEB128 without a branch: bytes that are not needed are written over. */
            bytes[size] = (uint8_t)(code | (uint32_t)(code > 127) << 7);
            bytes[size + 1] = (uint8_t)((code >> 7 & 127) | (uint32_t)(code > 16383) << 7);
            bytes[size + 2] = (uint8_t)(code >> 14);
            size += 1U + (code > 127) + (code > 16383);
            last_error = error;
        }
        karst_put_bytes(out, bytes, size);
    }
}

void karst_plain_write(karst_isa isa, karst_writer *out, const int16_t plain[COUNT])
{
    write_sheet[isa](out, plain);
}

KARST_VECTORIZED(read_sheet, (karst_reader * in, int16_t *restrict low, int16_t *restrict high),
                 (in, low, high))
{
    for (int32_t i = 0; i < COUNT; i++)
        low[i] = NONE;
    const uint8_t *rows = karst_get_bytes(in, ROWS / 8);
    for (int32_t row = 0; row < ROWS; row++) {
        if (!(rows[row / 8] >> row % 8 & 1))
            continue;
        int16_t guesses[SIDE], error = 0;
        guess_row(low, row, guesses);
        const uint8_t *mask = karst_get_bytes(in, 2);
        for (uint32_t rest = mask[0] | (uint32_t)mask[1] << 8; rest; rest &= rest - 1) {
            int32_t x = karst_lowest_bit(rest);
            error = (int16_t)(error + karst_get_signed(in, INT16_MAX));
            low[row * SIDE + x] = (int16_t)(guesses[x] + error);
        }
    }
    for (int32_t i = 0; i < COUNT; i++) {
        high[i] = (int16_t)(low[i] == NONE ? LIMIT : low[i]);
        low[i] = (int16_t)(low[i] == NONE ? -LIMIT : low[i]);
    }
}

void karst_plain_read(karst_isa isa, karst_reader *in, int16_t *low, int16_t *high)
{
    read_sheet[isa](in, low, high);
}

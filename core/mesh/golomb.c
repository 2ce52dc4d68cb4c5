#include "core/mesh/golomb.h"

#include "core/math/fixed.h"

enum {
    /* Each block starts with one of these modes, or with 1 more than the order of its code. */
    GOLOMB_ZEROS = 0,
    GOLOMB_BYTES = 7,
    GOLOMB_MODE_BITS = 3,
    GOLOMB_ORDER_MAX = 5,
    GOLOMB_ZEROS_MAX = 16 /* No 16-bit number's code starts with more. */
};

/* It counts the numbers of a block that reach each of five powers of two, in six bits each. */
KARST_INLINE uint32_t count_reaching(const uint16_t *numbers, int first_power)
{
    uint32_t counts = 0;
    KARST_KEEP_LOOP
    for (int i = 0; i < KARST_GOLOMB_BLOCK; i++)
        for (int k = 0; k < 5; k++)
            counts += ((1U << (first_power + k)) - 1 - numbers[i]) >> 31 << 6 * k;
    return counts;
}

/* A higher order costs a bit for each number that fits the present one, and saves about a bit for
 * each that is over twice too large. */
KARST_INLINE uint32_t choose_mode(const uint16_t *numbers, uint32_t count)
{
    uint64_t counts = count_reaching(numbers, 0) | (uint64_t)count_reaching(numbers, 5) << 30;
    uint32_t reaching[9];
    for (int power = 0; power < 9; power++)
        reaching[power] = counts >> 6 * power & 63;
    if (reaching[0] == 0)
        return GOLOMB_ZEROS;
    uint32_t order = 0;
    for (int power = 0; power < GOLOMB_ORDER_MAX; power++)
        order += reaching[power] + reaching[power + 1] > count;
    uint32_t bits = count * (order + 1);
    for (uint32_t power = 0; power < 8; power++)
        bits += power >= order ? 2 * reaching[power] : 0;
    bits -= reaching[order] / 2;
    return reaching[8] == 0 && bits >= 8 * count ? GOLOMB_BYTES : order + 1;
}

KARST_INLINE void put_block(karst_bit_writer *out, const uint16_t *numbers, int32_t count)
{
    uint32_t mode = choose_mode(numbers, (uint32_t)count);
    karst_put_bits(out, mode, GOLOMB_MODE_BITS);
    if (mode == GOLOMB_BYTES) {
        uint8_t bytes[KARST_GOLOMB_BLOCK];
        for (int i = 0; i < KARST_GOLOMB_BLOCK; i++)
            bytes[i] = (uint8_t)numbers[i];
        for (int32_t i = 0; i < count; i += 4)
            karst_put_bits(out, karst_load_le32(bytes + i), 8 * (uint32_t)karst_min(count - i, 4));
    } else if (mode != GOLOMB_ZEROS) {
        uint32_t order = mode - 1;
        for (int32_t i = 0; i < count; i++) {
            uint32_t raised = numbers[i] + (1U << order);
            uint32_t width = (uint32_t)karst_highest_bit(raised), zeros = width - order;
            karst_put_bits(out, (uint64_t)((raised ^ 1U << width) << 1 | 1) << zeros,
                           zeros + 1 + width);
        }
    }
}

KARST_VECTORIZED(put_blocks, (karst_bit_writer * out, const uint16_t *numbers, int32_t count),
                 (out, numbers, count))
{
    karst_bit_writer own = *out; /* The compiler cannot know that no store changes `*out`. */
    for (int32_t at = 0; at < count; at += KARST_GOLOMB_BLOCK)
        put_block(&own, numbers + at, karst_min(count - at, KARST_GOLOMB_BLOCK));
    *out = own;
}

void karst_put_numbers(karst_isa isa, karst_bit_writer *out, uint16_t *numbers, int32_t count)
{
    memset(numbers + count, 0, (size_t)(-count & (KARST_GOLOMB_BLOCK - 1)) * sizeof *numbers);
    put_blocks[isa](out, numbers, count);
}

/* It returns all bits that are set in any of the numbers, before those were cut to 16. */
KARST_INLINE uint32_t get_block(karst_bit_reader *in, uint16_t *numbers, int32_t count)
{
    uint32_t mode = karst_get_bits(in, GOLOMB_MODE_BITS), any = 0;
    if (mode == GOLOMB_ZEROS) {
        memset(numbers, 0, KARST_GOLOMB_BLOCK * sizeof *numbers);
    } else if (mode == GOLOMB_BYTES) {
        const uint8_t *restrict bytes = in->bytes + in->at / 8;
        for (int i = 0; i < KARST_GOLOMB_BLOCK; i++)
            numbers[i] = (uint8_t)((bytes[i] | bytes[i + 1] << 8) >> in->at % 8);
        in->at += 8 * (uint32_t)count;
    } else {
        uint32_t order = mode - 1;
        for (int32_t i = 0; i < count; i++) {
            uint64_t bits = karst_peek_bits(in);
            /* One zero too many makes a number that is too large. */
            uint32_t zeros = (uint32_t)karst_lowest_bit(bits | 2U << GOLOMB_ZEROS_MAX);
            uint32_t top = 1U << (zeros + order);
            uint32_t number = ((uint32_t)(bits >> (zeros + 1)) & (top - 1)) + top - (1U << order);
            in->at += 2 * zeros + 1 + order;
            numbers[i] = (uint16_t)number;
            any |= number;
        }
    }
    return any;
}

KARST_VECTORIZED(get_blocks,
                 (karst_bit_reader * in, uint16_t *restrict numbers, int32_t count, uint32_t *any),
                 (in, numbers, count, any))
{
    karst_bit_reader own = *in;
    for (int32_t at = 0; at < count && own.at <= own.end; at += KARST_GOLOMB_BLOCK)
        *any |= get_block(&own, numbers + at, karst_min(count - at, KARST_GOLOMB_BLOCK));
    *in = own;
}

bool karst_get_numbers(karst_isa isa, karst_bit_reader *in, uint16_t *numbers, int32_t count,
                       uint32_t most)
{
    uint32_t any = 0;
    get_blocks[isa](in, numbers, count, &any);
    return in->at <= in->end && any <= most;
}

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

/* It is karst_highest_bit in words that vectorise, and gives -127 for 0. A float holds every
 * number under 2^24 exactly, so its exponent is exact too. */
KARST_INLINE int32_t exponent_of(int32_t number)
{
    float converted = (float)number;
    int32_t bits;
    memcpy(&bits, &converted, sizeof bits);
    return (bits >> 23) - 127;
}

/* It counts the numbers of a block that reach each power of two up to 2^9, in six bits each. */
KARST_INLINE uint64_t count_reaching(const uint16_t *numbers)
{
    const uint32_t five_ones = 0x1041041;
    uint32_t low = 0, high = 0;
    KARST_KEEP_LOOP
    for (int i = 0; i < KARST_GOLOMB_BLOCK; i++) {
        int32_t exponent = exponent_of(numbers[i]);
        low += five_ones >> 6 * karst_clamp(4 - exponent, 0, 5);
        high += five_ones >> 6 * karst_clamp(9 - exponent, 0, 5);
    }
    return low | (uint64_t)high << 30;
}

/* A higher order costs a bit for each number that fits the present one, and saves about a bit for
 * each that is over twice too large. */
KARST_INLINE uint32_t choose_mode(const uint16_t *numbers, uint32_t count)
{
    uint64_t counts = count_reaching(numbers);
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

KARST_INLINE void put_codes(karst_bit_writer *out, const uint16_t *numbers, int32_t count,
                            int32_t order)
{
    uint32_t codes[KARST_GOLOMB_BLOCK], lengths[KARST_GOLOMB_BLOCK];
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < KARST_GOLOMB_BLOCK; i++) {
        int32_t raised = numbers[i] + (1 << order), width = exponent_of(raised);
        uint32_t is_listed = (uint32_t)((i - count) >> 31);
        codes[i] = (uint32_t)((raised ^ 1 << width) << 1 | 1) << (width - order) & is_listed;
        lengths[i] = (uint32_t)(2 * width - order + 1) & is_listed;
    }
    /* Four codes nearly always fit one write. */
    for (int32_t i = 0; i < count; i += 4) {
        uint32_t first_two = lengths[i] + lengths[i + 1];
        uint32_t all = first_two + lengths[i + 2] + lengths[i + 3];
        if (all > 56) {
            for (int32_t k = i; k < i + 4; k++)
                karst_put_bits(out, codes[k], lengths[k]);
            continue;
        }
        uint64_t last_two = codes[i + 2] | (uint64_t)codes[i + 3] << lengths[i + 2];
        karst_put_bits(out, codes[i] | (uint64_t)codes[i + 1] << lengths[i] | last_two << first_two,
                       all);
    }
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
        put_codes(out, numbers, count, (int32_t)mode - 1);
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

/* This is the code in which a lean tile keeps its lists of small numbers. Each block of a list has
 * an exponential Golomb code of its own order, so there are no tables to build or to send.
 * docs/formats.md gives the bits. */
#ifndef KARST_MESH_GOLOMB_H
#define KARST_MESH_GOLOMB_H

#include "core/math/bytes.h"

enum {
    KARST_GOLOMB_BLOCK = 32, /* A list must have room for whole blocks of this many numbers. */
    KARST_GOLOMB_SLACK = 192 /* This many bytes past the end of the code are written or read. */
};

/* Bits fill each byte from its lowest. */
typedef struct karst_bit_writer {
    uint8_t *at; /* This byte is not full yet, and has `count` bits, which `bits` holds too. */
    uint64_t bits;
    uint32_t count;
} karst_bit_writer;

/* It writes at most 56 bits, and `value` must have no others. */
KARST_INLINE void karst_put_bits(karst_bit_writer *out, uint64_t value, uint32_t count)
{
    out->bits |= value << out->count;
    out->count += count;
    karst_store_le64(out->at, out->bits);
    out->at += out->count / 8;
    out->bits >>= out->count & ~7U;
    out->count %= 8;
}

/* The numbers must be under 65,504. It sets those after the last to 0, up to the end of their
 * block. */
void karst_put_numbers(karst_isa isa, karst_bit_writer *out, uint16_t *numbers, int32_t count);

typedef struct karst_bit_reader {
    const uint8_t *bytes;
    uint32_t at, end; /* They count bits. */
} karst_bit_reader;

/* It gives the next 57 bits or more, and stays where it is. */
KARST_INLINE uint64_t karst_peek_bits(const karst_bit_reader *in)
{
    return karst_load_le64(in->bytes + in->at / 8) >> in->at % 8;
}

KARST_INLINE uint32_t karst_get_bits(karst_bit_reader *in, uint32_t count)
{
    uint64_t bits = karst_peek_bits(in);
    in->at += count;
    return (uint32_t)(bits & ((UINT64_C(1) << count) - 1));
}

/* It returns false if the code is cut short, or has a number over `most`, which is 255 or 65535. */
bool karst_get_numbers(karst_isa isa, karst_bit_reader *in, uint16_t *numbers, int32_t count,
                       uint32_t most);

#endif

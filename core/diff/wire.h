/* These functions write and read the byte strings of edits. Numbers are LEB128, and signed ones are
 * zigzag coded. */
#ifndef KARST_DIFF_WIRE_H
#define KARST_DIFF_WIRE_H

#include "core/karst_store.h"
#include "core/math/bytes.h"

static inline void karst_put_bytes(karst_writer *out, const void *bytes, size_t size)
{
    if (size > 0 && out->size + size <= out->capacity)
        memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
}

static inline void karst_put_unsigned(karst_writer *out, uint64_t value)
{
    for (bool more = true; more; value >>= 7) {
        more = value > 127;
        karst_put_bytes(out, &(uint8_t){(uint8_t)((value & 127) | (more ? 128 : 0))}, 1);
    }
}

static inline void karst_put_signed(karst_writer *out, int64_t value)
{
    karst_put_unsigned(out, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

static inline void karst_put_sum(karst_writer *out, uint64_t sum)
{
    uint8_t bytes[8];
    karst_store_le64(bytes, sum);
    karst_put_bytes(out, bytes, sizeof bytes);
}

/* After a fault it gives zeros. */
typedef struct karst_reader {
    const uint8_t *at;
    size_t left;
    bool bad;
} karst_reader;

/* `size` is at most 32. */
static inline const uint8_t *karst_get_bytes(karst_reader *in, size_t size)
{
    static const uint8_t zeros[32] = {0};
    in->bad |= size > in->left;
    if (in->bad)
        return zeros;
    in->at += size;
    in->left -= size;
    return in->at - size;
}

static inline uint64_t karst_get_unsigned(karst_reader *in, uint64_t most)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = *karst_get_bytes(in, 1);
        value |= (uint64_t)(byte & 127) << shift;
        if (byte < 128)
            break;
    }
    in->bad |= value > most;
    return in->bad ? 0 : value;
}

/* The result is from -most - 1 to most. */
static inline int64_t karst_get_signed(karst_reader *in, int64_t most)
{
    uint64_t bits = karst_get_unsigned(in, 2 * (uint64_t)most + 1);
    return (int64_t)(bits >> 1) ^ -(int64_t)(bits & 1);
}

static inline int32_t karst_get_int32(karst_reader *in)
{
    return (int32_t)karst_get_signed(in, INT32_MAX);
}

static inline uint64_t karst_get_sum(karst_reader *in)
{
    return karst_load_le64(karst_get_bytes(in, 8));
}

#endif

/* These load and store little-endian numbers and varints, at any alignment and on any host. */
#ifndef KARST_BASE_BYTES_H
#define KARST_BASE_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline uint16_t karst_load16(const uint8_t *at)
{
    return (uint16_t)(at[0] | at[1] << 8);
}

static inline uint32_t karst_load32(const uint8_t *at)
{
    return karst_load16(at) | (uint32_t)karst_load16(at + 2) << 16;
}

static inline uint64_t karst_load64(const uint8_t *at)
{
    return karst_load32(at) | (uint64_t)karst_load32(at + 4) << 32;
}

static inline void karst_store16(uint8_t *at, uint16_t value)
{
    memcpy(at, (uint8_t[]){(uint8_t)value, (uint8_t)(value >> 8)}, 2);
}

static inline void karst_store32(uint8_t *at, uint32_t value)
{
    karst_store16(at, (uint16_t)value);
    karst_store16(at + 2, (uint16_t)(value >> 16));
}

static inline void karst_store64(uint8_t *at, uint64_t value)
{
    karst_store32(at, (uint32_t)value);
    karst_store32(at + 4, (uint32_t)(value >> 32));
}

/* It copies 16-bit values from the host's byte order to little-endian, or back. */
static inline void karst_copy16(void *to, const void *from, size_t count)
{
    bool is_little_endian = *(const uint8_t *)&(uint16_t){1};
    if (is_little_endian)
        memcpy(to, from, 2 * count);
    for (size_t i = 0; !is_little_endian && i < count; i++)
        karst_store16((uint8_t *)to + 2 * i, ((const uint16_t *)from)[i]);
}

/* It stores a number as LEB128, in at most 10 bytes, and returns how many. */
static inline size_t karst_store_varint(uint8_t *at, uint64_t value)
{
    size_t size = 0;
    for (; value > 127; value >>= 7)
        at[size++] = (uint8_t)(value | 128);
    at[size] = (uint8_t)value;
    return size + 1;
}

/* It returns how many bytes the number took, or 0 if it does not end within `size` or 10 bytes. */
static inline size_t karst_load_varint(const uint8_t *at, size_t size, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < size && i < 10; i++) {
        *value |= (uint64_t)(at[i] & 127) << 7 * i;
        if (at[i] < 128)
            return i + 1;
    }
    return 0;
}

#endif

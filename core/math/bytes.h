/* These load and store little-endian numbers, at any alignment and on any host. */
#ifndef KARST_MATH_BYTES_H
#define KARST_MATH_BYTES_H

#include <string.h>

#include "core/math/platform.h"

KARST_INLINE uint16_t karst_load_le16(const uint8_t *at)
{
    return (uint16_t)(at[0] | at[1] << 8);
}

KARST_INLINE uint32_t karst_load_le32(const uint8_t *at)
{
    return karst_load_le16(at) | (uint32_t)karst_load_le16(at + 2) << 16;
}

KARST_INLINE uint64_t karst_load_le64(const uint8_t *at)
{
    if (KARST_BIG_ENDIAN)
        return karst_load_le32(at) | (uint64_t)karst_load_le32(at + 4) << 32;
    uint64_t value; /* The vectoriser needs the load in one piece. */
    memcpy(&value, at, sizeof value);
    return value;
}

KARST_INLINE void karst_store_le16(uint8_t *at, uint16_t value)
{
    at[0] = (uint8_t)value;
    at[1] = (uint8_t)(value >> 8);
}

KARST_INLINE void karst_store_le32(uint8_t *at, uint32_t value)
{
    karst_store_le16(at, (uint16_t)value);
    karst_store_le16(at + 2, (uint16_t)(value >> 16));
}

KARST_INLINE void karst_store_le64(uint8_t *at, uint64_t value)
{
    if (KARST_BIG_ENDIAN) {
        karst_store_le32(at, (uint32_t)value);
        karst_store_le32(at + 4, (uint32_t)(value >> 32));
    } else {
        memcpy(at, &value, sizeof value);
    }
}

/* It copies 16-bit values from the host's byte order to little-endian, or back. */
KARST_INLINE void karst_copy_le16(void *to, const void *from, size_t count)
{
    if (!KARST_BIG_ENDIAN) {
        memcpy(to, from, 2 * count);
        return;
    }
    for (size_t i = 0; i < 2 * count; i++)
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[i ^ 1];
}

#endif

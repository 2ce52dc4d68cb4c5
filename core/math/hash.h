/* Integer hashing is the core's only source of randomness. */
#ifndef KARST_MATH_HASH_H
#define KARST_MATH_HASH_H

#include "core/math/platform.h"

/* The multipliers are the fractional bits of square roots of primes, made odd. */

KARST_INLINE uint32_t karst_mix32(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x6a09e667U;
    bits = (bits ^ bits >> 15) * 0xbb67ae85U;
    return bits ^ bits >> 16;
}

KARST_INLINE uint64_t karst_mix64(uint64_t bits)
{
    bits = (bits ^ bits >> 32) * UINT64_C(0x6a09e667f3bcc909);
    bits = (bits ^ bits >> 29) * UINT64_C(0xbb67ae8584caa73b);
    bits = (bits ^ bits >> 32) * UINT64_C(0x3c6ef372fe94f82b);
    return bits ^ bits >> 31;
}

/* It gives a new salt that depends on both, and on their order. */
KARST_INLINE uint64_t karst_salt(uint64_t salt, uint64_t value)
{
    return karst_mix64(karst_mix64(salt + UINT64_C(0xa54ff53a5f1d36f1)) ^ value);
}

KARST_INLINE uint64_t karst_salt_text(uint64_t salt, const char *text)
{
    for (; *text; text++)
        salt = karst_salt(salt, (uint8_t)*text);
    return karst_salt(salt, 0);
}

/* It gives the `index`th random number of a salt, from `low` to `high`. Each roll names its own
 * index, so none depends on the order of the others. */
KARST_INLINE int32_t karst_roll(uint64_t salt, uint32_t index, int32_t low, int32_t high)
{
    uint64_t bits = karst_mix64(salt + (index + UINT64_C(1)) * UINT64_C(0x510e527fade682d1)) >> 32;
    return (int32_t)(low + (int64_t)(bits * (uint64_t)((int64_t)high - low + 1) >> 32));
}

/* `chance` is Q16. */
KARST_INLINE bool karst_happens(uint64_t salt, uint32_t index, int32_t chance)
{
    return karst_roll(salt, index, 0, 65535) < chance;
}

KARST_INLINE uint64_t karst_salt_pair(uint64_t salt, int32_t a, int32_t b)
{
    return karst_salt(salt, (uint32_t)a * (UINT64_C(1) << 32) + (uint32_t)b);
}

#endif

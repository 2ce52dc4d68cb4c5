/* These are integer helpers: limits, and hashing for tables and for repeatable random choices. */
#ifndef KARST_BASE_NUMBERS_H
#define KARST_BASE_NUMBERS_H

#include <stdint.h>

static inline int64_t karst_lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t karst_greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* It clamps a value to the range from -limit to limit. */
static inline int32_t karst_within(int64_t value, int32_t limit)
{
    return (int32_t)karst_greater(karst_lesser(value, limit), -limit);
}

/* Each bit of the result depends on every bit given. It is not meant to resist an attacker. */
static inline uint64_t karst_scramble(uint64_t bits)
{
    static const uint64_t odd[] = {0x6a09e667f3bcc909, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b};
    for (int i = 0; i < 3; i++)
        bits = (bits ^ bits >> (i == 1 ? 29 : 32)) * odd[i];
    return bits ^ bits >> 31;
}

/* It gives a new seed that depends on both, and on their order. */
static inline uint64_t karst_reseed(uint64_t seed, uint64_t value)
{
    return karst_scramble(karst_scramble(seed + 0xa54ff53a5f1d36f1) ^ value);
}

static inline uint64_t karst_reseed_pair(uint64_t seed, int32_t a, int32_t b)
{
    return karst_reseed(seed, (uint64_t)(uint32_t)a << 32 | (uint32_t)b);
}

/* It gives a seed's random number of that index, from `low` to `high`. */
static inline int32_t karst_pick(uint64_t seed, uint32_t index, int32_t low, int32_t high)
{
    uint64_t choices = (uint64_t)((int64_t)high - low + 1);
    uint64_t bits = karst_scramble(seed + (index + UINT64_C(1)) * 0x510e527fade682d1);
    return (int32_t)(low + (int64_t)((bits >> 32) * choices >> 32));
}

#endif

/* The kernels in plain C: the twin that defines what the intrinsics must do. */
#include <string.h>

#include "core/math/kernels.h"

#define LANES_INLINE KARST_INLINE
#define LANES_FUNCTION static

enum {
    LANES = 8
};

typedef struct lanes {
    int16_t at[LANES];
} lanes;

#define RETURN_EACH(expression)               \
    lanes result;                             \
    for (int i = 0; i < LANES; i++)           \
        result.at[i] = (int16_t)(expression); \
    return result

LANES_INLINE lanes lanes_load(const int16_t *from)
{
    RETURN_EACH(from[i]);
}
LANES_INLINE void lanes_store(int16_t *to, lanes a)
{
    memcpy(to, a.at, sizeof a.at);
}
LANES_INLINE lanes lanes_of(int16_t value)
{
    RETURN_EACH(value);
}
LANES_INLINE lanes lanes_xor(lanes a, lanes b)
{
    RETURN_EACH(a.at[i] ^ b.at[i]);
}
LANES_INLINE lanes lanes_high_byte(lanes a)
{
    RETURN_EACH((uint16_t)a.at[i] >> 8);
}
LANES_INLINE lanes lanes_wrapping_multiply(lanes a, lanes b)
{
    RETURN_EACH(a.at[i] * b.at[i]);
}
LANES_INLINE lanes lanes_scale(lanes a, lanes b)
{
    RETURN_EACH(karst_multiply16(a.at[i], b.at[i]));
}
LANES_INLINE lanes lanes_add(lanes a, lanes b)
{
    RETURN_EACH(karst_saturate16(a.at[i] + b.at[i]));
}
LANES_INLINE lanes lanes_negative_magnitude(lanes a)
{
    RETURN_EACH(-karst_abs(a.at[i]));
}

LANES_INLINE uint32_t negative_bits32(const int16_t *from)
{
    uint32_t bits = 0;
    for (unsigned i = 0; i < 32; i++)
        bits |= (uint32_t)(from[i] < 0) << i;
    return bits;
}

#include "core/math/noise3_lanes.h"
#include "core/math/signs_lanes.h"

const karst_kernels karst_kernels_plain = {noise_pass, brick_signs};

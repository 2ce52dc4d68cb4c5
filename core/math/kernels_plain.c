/* These kernels in plain C define what the intrinsics must do. They have one lane, and leave the
 * rest to the vectoriser. */
#include "core/math/kernels.h"

#define LANES_INLINE KARST_INLINE
#define LANES_FUNCTION static

enum {
    LANES = 1
};

typedef int16_t lanes;

#define lanes_load(from) (*(from))
#define lanes_store(to, a) (*(to) = (int16_t)(a))
#define lanes_of(value) ((lanes)(value))
#define lanes_xor(a, b) ((lanes)((a) ^ (b)))
#define lanes_high_byte(a) ((lanes)((uint16_t)(a) >> 8))
#define lanes_wrapping_multiply(a, b) ((lanes)((a) * (b)))
#define lanes_negative_magnitude(a) ((lanes)-karst_abs(a))

/* It gives (a * b + 2^14) >> 15, from the product's halves so that the vectoriser keeps to 16 bits.
 * One factor must not be INT16_MIN, where the vector units differ. */
LANES_INLINE lanes lanes_scale(lanes a, lanes b)
{
    int16_t high = karst_high_product(a, b);
    uint16_t low = (uint16_t)((uint32_t)(uint16_t)a * (uint16_t)b);
    return (lanes)(high * 2 + (((low >> 14) + 1) >> 1));
}

/* The sum saturates. */
LANES_INLINE lanes lanes_add(lanes a, lanes b)
{
    int16_t least = (int16_t)(INT16_MIN - karst_clamp16(a, INT16_MIN, 0));
    int16_t most = (int16_t)(INT16_MAX - karst_clamp16(a, 0, INT16_MAX));
    return (lanes)(a + karst_clamp16(b, least, most));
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

/* The kernels in plain C: the twin that defines what the intrinsics must do. It has one lane, and
 * leaves the rest to the vectoriser. */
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
#define lanes_scale karst_multiply16
#define lanes_add(a, b) karst_saturate16((a) + (b))
#define lanes_negative_magnitude(a) ((lanes)-karst_abs(a))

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

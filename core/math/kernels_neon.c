#include "core/math/kernels.h"

#if KARST_NEON
#include <arm_neon.h>

#define LANES_INLINE KARST_INLINE
#define LANES_FUNCTION static

enum {
    LANES = 8
};

typedef int16x8_t lanes;

#define lanes_load vld1q_s16
#define lanes_store vst1q_s16
#define lanes_of vdupq_n_s16
#define lanes_xor veorq_s16
#define lanes_high_byte(a) vreinterpretq_s16_u16(vshrq_n_u16(vreinterpretq_u16_s16(a), 8))
#define lanes_scale vqrdmulhq_s16
#define lanes_add vqaddq_s16
#define lanes_negative_magnitude(a) vminq_s16(a, vqnegq_s16(a))

LANES_INLINE lanes lanes_wrapping_multiply(lanes a, lanes b)
{
    return vreinterpretq_s16_u16(vmulq_u16(vreinterpretq_u16_s16(a), vreinterpretq_u16_s16(b)));
}

LANES_INLINE uint32_t negative_bits32(const int16_t *from)
{
    static const uint16_t weights[LANES] = {1, 2, 4, 8, 16, 32, 64, 128};
    uint32_t bits = 0;
    for (unsigned i = 0; i < 32; i += LANES) {
        uint16x8_t negative = vcltzq_s16(lanes_load(from + i));
        bits |= (uint32_t)vaddvq_u16(vandq_u16(negative, vld1q_u16(weights))) << i;
    }
    return bits;
}

#include "core/math/noise3_lanes.h"
#include "core/math/signs_lanes.h"

const karst_kernels karst_kernels_neon = {noise_pass, brick_signs};
#endif

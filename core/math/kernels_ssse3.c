/* These kernels stand in for the plain ones on any x86 processor that has SSSE3, which all have had
 * since 2011. Without its rounding multiply, noise would take twice as long. */
#include "core/math/kernels.h"

#if KARST_X86
#include "core/math/x86.h"

#define LANES_INLINE KARST_FOR_SSSE3 KARST_INLINE
#define LANES_FUNCTION KARST_FOR_SSSE3 static

enum {
    LANES = 8
};

typedef __m128i lanes;

#define lanes_load(from) _mm_loadu_si128((const __m128i *)(from))
#define lanes_store(to, a) _mm_storeu_si128((__m128i *)(to), a)
#define lanes_of _mm_set1_epi16
#define lanes_xor _mm_xor_si128
#define lanes_high_byte(a) _mm_srli_epi16(a, 8)
#define lanes_wrapping_multiply _mm_mullo_epi16
#define lanes_scale _mm_mulhrs_epi16
#define lanes_add _mm_adds_epi16
#define lanes_negative_magnitude(a) _mm_sub_epi16(_mm_setzero_si128(), _mm_abs_epi16(a))

LANES_INLINE uint32_t negative_bits16(const int16_t *from)
{
    return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(lanes_load(from), lanes_load(from + LANES)));
}

#define negative_bits32(from) (negative_bits16(from) | negative_bits16((from) + 16) << 16)

#include "core/math/noise3_lanes.h"
#include "core/math/signs_lanes.h"

const karst_kernels karst_kernels_ssse3 = {noise_pass, brick_signs};
#endif

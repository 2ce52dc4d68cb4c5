#include "core/math/kernels.h"

#if KARST_X86
#include "core/math/x86.h"

#define LANES_INLINE KARST_FOR_AVX512 KARST_INLINE
#define LANES_FUNCTION KARST_FOR_AVX512 static

enum {
    LANES = 32
};

typedef __m512i lanes;

#define lanes_load _mm512_loadu_si512
#define lanes_store _mm512_storeu_si512
#define lanes_of _mm512_set1_epi16
#define lanes_xor _mm512_xor_si512
#define lanes_high_byte(a) _mm512_srli_epi16(a, 8)
#define lanes_wrapping_multiply _mm512_mullo_epi16
#define lanes_scale _mm512_mulhrs_epi16
#define lanes_add _mm512_adds_epi16
#define lanes_negative_magnitude(a) _mm512_sub_epi16(_mm512_setzero_si512(), _mm512_abs_epi16(a))
#define negative_bits32(from) _mm512_movepi16_mask(lanes_load(from))

#include "core/math/noise3_lanes.h"
#include "core/math/signs_lanes.h"

const karst_kernels karst_kernels_avx512 = {noise_pass, brick_signs};
#endif

#include "core/math/kernels.h"

#if KARST_X86
#include "core/math/x86.h"

#define LANES_INLINE KARST_FOR_AVX2 KARST_INLINE
#define LANES_FUNCTION KARST_FOR_AVX2 static

enum {
    LANES = 16
};

typedef __m256i lanes;

#define lanes_load(from) _mm256_loadu_si256((const __m256i *)(from))
#define lanes_store(to, a) _mm256_storeu_si256((__m256i *)(to), a)
#define lanes_of _mm256_set1_epi16
#define lanes_xor _mm256_xor_si256
#define lanes_high_byte(a) _mm256_srli_epi16(a, 8)
#define lanes_wrapping_multiply _mm256_mullo_epi16
#define lanes_scale _mm256_mulhrs_epi16
#define lanes_add _mm256_adds_epi16
#define lanes_negative_magnitude(a) _mm256_sub_epi16(_mm256_setzero_si256(), _mm256_abs_epi16(a))

LANES_INLINE uint32_t negative_bits32(const int16_t *from)
{
    lanes bytes = _mm256_packs_epi16(lanes_load(from), lanes_load(from + LANES));
    return (uint32_t)_mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, 0xd8));
}

#include "core/math/noise3_lanes.h"
#include "core/math/signs_lanes.h"

const karst_kernels karst_kernels_avx2 = {noise_pass, brick_signs};
#endif

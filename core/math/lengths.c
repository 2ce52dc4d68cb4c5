#include "core/math/lengths.h"

#include "core/math/x86.h"

static void lengths_plain(const int16_t *restrict x, const int16_t *restrict y,
                          const int16_t *restrict z, int32_t count, int16_t *restrict lengths)
{
    for (int32_t i = 0; i < (count & -KARST_LANES_MAX); i++)
        lengths[i] =
            (int16_t)karst_min(karst_sqrt(x[i] * x[i] + y[i] * y[i] + z[i] * z[i]), INT16_MAX);
}

#if KARST_X86
/* Each 32-bit lane has x and y in `xy`, and z and 0 in `z0`. The root is found as in karst_sqrt. */
KARST_FOR_AVX2 KARST_INLINE __m256i eight_lengths(__m256i xy, __m256i z0)
{
    __m256i square = _mm256_add_epi32(_mm256_madd_epi16(xy, xy), _mm256_madd_epi16(z0, z0));
    __m256i root = _mm256_cvttps_epi32(
        _mm256_add_ps(_mm256_sqrt_ps(_mm256_cvtepi32_ps(square)), _mm256_set1_ps(0.5F)));
    return _mm256_add_epi32(root, _mm256_cmpgt_epi32(_mm256_mullo_epi32(root, root), square));
}

KARST_FOR_AVX2 static void lengths_avx2(const int16_t *x, const int16_t *y, const int16_t *z,
                                        int32_t count, int16_t *lengths)
{
    const __m256i zero = _mm256_setzero_si256();
    for (int32_t i = 0; i < count; i += 16) {
        __m256i a = _mm256_loadu_si256((const __m256i *)(x + i));
        __m256i b = _mm256_loadu_si256((const __m256i *)(y + i));
        __m256i c = _mm256_loadu_si256((const __m256i *)(z + i));
        __m256i low = eight_lengths(_mm256_unpacklo_epi16(a, b), _mm256_unpacklo_epi16(c, zero));
        __m256i high = eight_lengths(_mm256_unpackhi_epi16(a, b), _mm256_unpackhi_epi16(c, zero));
        _mm256_storeu_si256((__m256i *)(lengths + i), _mm256_packs_epi32(low, high));
    }
}

KARST_FOR_AVX512 KARST_INLINE __m512i sixteen_lengths(__m512i xy, __m512i z0)
{
    __m512i square = _mm512_add_epi32(_mm512_madd_epi16(xy, xy), _mm512_madd_epi16(z0, z0));
    __m512i root = _mm512_cvttps_epi32(
        _mm512_add_ps(_mm512_sqrt_ps(_mm512_cvtepi32_ps(square)), _mm512_set1_ps(0.5F)));
    __mmask16 is_over = _mm512_cmpgt_epi32_mask(_mm512_mullo_epi32(root, root), square);
    return _mm512_mask_sub_epi32(root, is_over, root, _mm512_set1_epi32(1));
}

KARST_FOR_AVX512 static void lengths_avx512(const int16_t *x, const int16_t *y, const int16_t *z,
                                            int32_t count, int16_t *lengths)
{
    const __m512i zero = _mm512_setzero_si512();
    for (int32_t i = 0; i < count; i += 32) {
        __m512i a = _mm512_loadu_si512(x + i);
        __m512i b = _mm512_loadu_si512(y + i);
        __m512i c = _mm512_loadu_si512(z + i);
        __m512i low = sixteen_lengths(_mm512_unpacklo_epi16(a, b), _mm512_unpacklo_epi16(c, zero));
        __m512i high = sixteen_lengths(_mm512_unpackhi_epi16(a, b), _mm512_unpackhi_epi16(c, zero));
        _mm512_storeu_si512(lengths + i, _mm512_packs_epi32(low, high));
    }
}
#endif

void karst_lengths(karst_isa isa, const int16_t *x, const int16_t *y, const int16_t *z,
                   int32_t count, int16_t *lengths)
{
#if KARST_X86
    if (isa != KARST_ISA_BASELINE) {
        (isa == KARST_ISA_AVX2 ? lengths_avx2 : lengths_avx512)(x, y, z, count, lengths);
        return;
    }
#endif
    (void)isa;
    lengths_plain(x, y, z, count, lengths);
}

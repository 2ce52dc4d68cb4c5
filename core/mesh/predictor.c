/* This file makes and undoes the predicted form of a density brick. Density is smooth, so what is
 * left after a difference along each axis is small. */
#include "core/math/bytes.h"

enum {
    SAMPLES = KARST_BRICK_SAMPLES,
    ROW = KARST_BRICK_SIDE,
    SLICE = ROW * ROW
};

KARST_INLINE void subtract_earlier(const uint16_t *restrict from, int step, uint16_t *restrict to)
{
    memcpy(to, from, (size_t)step * sizeof *to);
    for (int i = step; i < SAMPLES; i++)
        to[i] = (uint16_t)(from[i] - from[i - step]);
}

KARST_VECTORIZED(apply,
                 (const uint8_t *restrict brick, uint16_t *restrict work,
                  uint8_t *restrict residuals),
                 (brick, work, residuals))
{
    uint16_t *other = work + SAMPLES;
    karst_copy_le16(work, brick, SAMPLES);
    subtract_earlier(work, 1, other);
    subtract_earlier(other, ROW, work);
    subtract_earlier(work, SLICE, other);
    for (int i = 0; i < SAMPLES; i++) {
        uint16_t folded = (uint16_t)(other[i] << 1 ^ -(other[i] >> 15));
        residuals[i] = (uint8_t)folded;
        residuals[SAMPLES + i] = (uint8_t)(folded >> 8);
    }
}

void karst_density_predict(karst_isa isa, const uint8_t *brick, uint16_t *work, uint8_t *residuals)
{
    apply[isa](brick, work, residuals);
}

KARST_VECTORIZED(undo,
                 (const uint8_t *restrict residuals, uint16_t *restrict work,
                  uint8_t *restrict brick),
                 (residuals, work, brick))
{
    for (int i = 0; i < SAMPLES; i++) {
        uint16_t folded = (uint16_t)(residuals[i] | residuals[SAMPLES + i] << 8);
        work[i] = (uint16_t)(folded >> 1 ^ -(folded & 1));
    }
    for (int i = SLICE; i < SAMPLES; i++)
        work[i] = (uint16_t)(work[i] + work[i - SLICE]);
    for (int i = ROW; i < SAMPLES; i++)
        work[i] = (uint16_t)(work[i] + work[i - ROW]);
    uint16_t sum = 0;
    for (int i = 0; i < SAMPLES; i++)
        work[i] = sum = (uint16_t)(sum + work[i]);
    karst_copy_le16(brick, work, SAMPLES);
}

void karst_density_unpredict(karst_isa isa, const uint8_t *residuals, uint16_t *work,
                             uint8_t *brick)
{
    undo[isa](residuals, work, brick);
}

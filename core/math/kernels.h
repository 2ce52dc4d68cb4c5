/* These are the few loops that need intrinsics. A lane is one element of a SIMD vector. Each
 * kernels_*.c defines a vector of 16-bit `lanes` and its operations, then compiles the same
 * noise3_lanes.h and signs_lanes.h with them. */
#ifndef KARST_MATH_KERNELS_H
#define KARST_MATH_KERNELS_H

#include "core/math/grid.h"

enum {
    KARST_AXIS_LANES = 64 /* This is KARST_BOX_MAX in whole vectors. */
};

/* This says how each point along one axis of a box hangs between two planes of an octave's lattice,
 * the one at or before it [0] and the next [1]. Weights are Q15. */
typedef struct karst_noise_axis {
    int16_t value_weight[2][KARST_AXIS_LANES];
    /* It is the value weight times the distance from the plane. */
    int16_t slope_weight[2][KARST_AXIS_LANES];
    int16_t short_hash[2][KARST_AXIS_LANES];
    uint32_t hash[2][KARST_AXIS_LANES];
} karst_noise_axis;

typedef struct karst_noise_weights {
    int32_t value, slope;
} karst_noise_weights;

/* It gives one entry of those tables, for a point that is `delta` past a plane, in Q15. `amplitude`
 * scales the weights, and KARST_Q15 leaves them as they are. */
KARST_INLINE karst_noise_weights karst_noise_weigh(int32_t delta, int side, int32_t amplitude)
{
    int32_t fade = karst_fade(delta);
    int32_t weight = side ? fade : KARST_Q15 - 1 - fade;
    int32_t slope = (weight * (delta - side * KARST_Q15) + 16384) >> 15;
    return (karst_noise_weights){(weight * amplitude + 16384) >> 15,
                                 (slope * amplitude + 16384) >> 15};
}

/* These are the steps of the hash that runs in 16-bit lanes. The last one leads from one component
 * of a gradient to the next. */
enum {
    KARST_HASH16_FIRST = 0x6a09,
    KARST_HASH16_SECOND = 0x3c6f,
    KARST_HASH16_NEXT = 0x510d
};

/* This is one octave of gradient noise over a grid. */
typedef struct karst_noise_pass {
    karst_noise_axis axes[3]; /* The weights along z include the amplitude. */
    bool replace;             /* If it is false, the noise is added to the grid. */
    bool ridged;
    int16_t lift; /* A ridged octave is raised by this much. */
    /* This working memory holds value and slope on two lattice planes. */
    _Alignas(KARST_ALIGNMENT) int16_t planes[2][2][KARST_SLICE_MAX + KARST_AXIS_LANES];
} karst_noise_pass;

typedef struct karst_kernels {
    void (*noise_pass)(karst_noise_pass *pass, const karst_grid *grid);
    /* It writes one bit for each lattice point 0 to 32 of a brick, x fastest, which is set where
     * the point is solid. It writes up to 8 bytes of zeros past the last. */
    void (*brick_signs)(const int16_t *brick, uint8_t *signs);
} karst_kernels;

extern const karst_kernels karst_kernels_plain;
extern const karst_kernels karst_kernels_ssse3;
extern const karst_kernels karst_kernels_avx2;
extern const karst_kernels karst_kernels_avx512;
extern const karst_kernels karst_kernels_neon;

KARST_INLINE const karst_kernels *karst_kernels_for(const karst_scratch *scratch)
{
    karst_isa isa = scratch->isa;
#if KARST_X86
    if (isa != KARST_ISA_BASELINE)
        return isa == KARST_ISA_AVX2 ? &karst_kernels_avx2 : &karst_kernels_avx512;
    if (scratch->has_ssse3)
        return &karst_kernels_ssse3;
#elif KARST_NEON
    if (isa == KARST_ISA_NEON)
        return &karst_kernels_neon;
#endif
    (void)isa;
    return &karst_kernels_plain;
}

#endif

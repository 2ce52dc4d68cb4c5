/* 3D noise one sample at a time, with no tables and no vectors: what the kernels must equal. */
#ifndef KARST_TESTS_NOISE_REFERENCE_H
#define KARST_TESTS_NOISE_REFERENCE_H

#include "core/math/noise.h"

/* `point` is a lattice point of `lod`. */
int16_t reference_noise3(const karst_noise *noise, int32_t lod, const int32_t point[3]);

#endif

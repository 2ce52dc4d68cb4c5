/* This header gives the lengths of many short vectors. Compilers do not find the instruction that
 * squares and adds 16-bit lanes in one step, so on x86 this is written with intrinsics. */
#ifndef KARST_MATH_LENGTHS_H
#define KARST_MATH_LENGTHS_H

#include "core/math/grid.h"

/* Each length is rounded down, and cut off at INT16_MAX. Its square must be within the range of
 * karst_sqrt, and `count` is a whole number of vectors. */
void karst_lengths(karst_isa isa, const int16_t *x, const int16_t *y, const int16_t *z,
                   int32_t count, int16_t *lengths);

#endif

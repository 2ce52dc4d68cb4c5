/* Cellular noise has one hashed point in each lattice cell, and gives the squared distance to the
 * nearest. */
#ifndef KARST_MATH_CELLULAR_H
#define KARST_MATH_CELLULAR_H

#include "core/math/noise.h"

enum {
    /* This is a squared distance of one cell, where it is cut off. */
    KARST_CELLULAR_REACH = 1 << 14,
    KARST_CELLULAR_MEDIAN = 4588
};

KARST_INLINE int32_t karst_cellular_value(int32_t square, int32_t amplitude)
{
    return ((square - KARST_CELLULAR_MEDIAN) * amplitude) >> 14;
}

/* A wavelength under 2 cells is stretched to that, which bounds the number of points in a box. */
void karst_cellular_add(karst_scratch *scratch, const karst_octave *octave, const karst_grid *grid);

#endif

/* Under rules 2, sculpt, smooth and flatten *reshape* the ground: they move the surface that is
 * there, in steps. This is what such a brush works on. */
#ifndef KARST_BRUSHES_RESHAPING_H
#define KARST_BRUSHES_RESHAPING_H

#include "core/brushes/body.h"
#include "core/math/level_set.h"

enum {
    /* A thinner shape counts as this deep, since it could slip between the lattice points. */
    KARST_SOFT_DEPTH_MIN = KARST_UNIT * 3 / 2,
    /* A large stroke takes its steps in rounds, which each carry a change this many voxels along.
     */
    KARST_ROUND_REACH = 4
};

typedef struct karst_reshaping {
    const karst_stroke2 *stroke;
    const karst_body *body;
    int32_t growth; /* The brush acts this far outside the body, to be deep enough. */
    const karst_level_set *set;
    const int16_t *outside; /* It has the body's distance for each point of the set. */
} karst_reshaping;

/* It gives the depth of a stroke's shape, with its growth. */
int32_t karst_soft_depth(const karst_stroke2 *stroke);

/* It is the `fault` of a brush whose strength is a share. */
const char *karst_share_fault(const karst_stroke2 *stroke);

/* A brush's weight rises from 0 at the shape's surface to 1 at the depth `width`. */
typedef struct karst_falloff {
    int32_t width, inverse;
} karst_falloff;

KARST_INLINE karst_falloff karst_falloff_of(int32_t width)
{
    return (karst_falloff){width, (1 << 30) / width + 1};
}

/* The result is Q15. Its slope is 0 at both ends, so a stroke leaves no crease. */
KARST_INLINE int32_t karst_falloff_at(karst_falloff falloff, int32_t depth)
{
    int32_t t = karst_min(karst_clamp(depth, 0, falloff.width) * falloff.inverse >> 15, KARST_Q15);
    return (t * t >> 15) * ((3 * KARST_Q15 - 2 * t) >> 1) >> 14;
}

/* It gives the brush's weight at each foot. */
void karst_reshaping_weigh(const karst_reshaping *on, int32_t width, karst_feet *feet,
                           int32_t *weights);

#endif

/* Terraces and cliffs share this code, which cuts heights into steps. */
#ifndef KARST_OPS_GROUND_STEPS_H
#define KARST_OPS_GROUND_STEPS_H

#include "core/ops/ground.h"

typedef struct karst_ground_steps {
    int32_t step;      /* This is the height from one level to the next. */
    int32_t riser;     /* This is the share of a step's ground that carries its rise, in Q15. */
    int32_t strength;  /* It is Q15. 0 changes nothing, and 1 leaves the treads level. */
    int32_t start;     /* The steps fade in over one step above this height. */
    karst_noise drift; /* It shifts the levels, so that they do not follow contours. */
} karst_ground_steps;

/* These serve ops whose state is karst_ground_steps. */
extern const karst_ground_hooks karst_ground_steps_hooks;

#endif

/* Cutting heights into steps: what terraces and cliffs share. */
#ifndef KARST_OPS_GROUND_STEPS_H
#define KARST_OPS_GROUND_STEPS_H

#include "core/ops/ground.h"

typedef struct karst_ground_steps {
    int32_t step;      /* From one level to the next. */
    int32_t riser;     /* Q15: the share of a step's ground that carries its rise. */
    int32_t strength;  /* Q15: 0 changes nothing, and 1 leaves the treads level. */
    int32_t start;     /* They fade in over one step above this height. */
    karst_noise drift; /* Shifts the levels, so that they do not follow contours. */
} karst_ground_steps;

/* For ops whose state is karst_ground_steps. */
extern const karst_ground_hooks karst_ground_steps_hooks;

#endif

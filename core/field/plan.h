/* A plan's insides. */
#ifndef KARST_FIELD_PLAN_H
#define KARST_FIELD_PLAN_H

#include "core/field/op.h"

/* Stands for a floor or ceiling that is not there: beyond the world, in voxels. */
#define KARST_ENDLESS (KARST_WORLD_EDGE + KARST_WORLD_EDGE / 2)

typedef struct karst_strate {
    const karst_op *archetype;
    const void *state;
    int32_t bottom, top; /* Voxels; it holds bottom <= z < top. */
} karst_strate;

/* The heights that a strate keeps open at one LOD. All between bands is solid. */
typedef struct karst_band {
    const karst_strate *strate;
    int32_t floor, ceiling; /* Voxels; it holds floor <= z < ceiling. */
    int32_t
        reach; /* The strate is sampled down to here, so that its ground continues in the seal. */
} karst_band;

typedef struct karst_bands {
    const karst_band *at; /* Top to bottom. */
    int32_t count;
} karst_bands;

struct karst_plan {
    karst_bands bands[KARST_LOD_MAX + 1];
};

#endif

/* This header gives the ground of a `surface` strate as heights, and tells how modifiers work on
 * it. Heights are in 1/256 voxel above the mean ground. */
#ifndef KARST_OPS_GROUND_H
#define KARST_OPS_GROUND_H

#include "core/field/op.h"
#include "core/math/heights.h"

typedef struct karst_landscape {
    const karst_strate *strate;
    int64_t base; /* This is the z of the mean ground. */
    int32_t water, beach;
    int32_t mountain_base; /* It lifts the valleys between ridges to about 0. */
    int32_t stage_count;   /* This many of the strate's stages are prepared. */
    karst_noise warp[2], continents, relief, mountains, detail;
} karst_landscape;

/* A surface's state starts with its ground. */
KARST_INLINE const karst_landscape *karst_ground_of(const karst_strate *strate)
{
    return strate->stages[0].state;
}

/* These are the `hooks` of a modifier that reshapes heights. */
typedef struct karst_ground_hooks {
    void (*reshape)(const void *state, karst_scratch *scratch, int32_t lod,
                    const karst_points *points, int32_t *height);
    karst_interval (*bound)(const void *state, int32_t lod, karst_interval height);
} karst_ground_hooks;

/* The arrays have one entry for each point, and live in the scratch. */
typedef struct karst_ground_columns {
    karst_points warped;
    int32_t *height;
    /* These are the small bumps, which also fray the borders between materials. */
    const int32_t *detail;
    const uint8_t *biome; /* It is NULL without biomes. */
} karst_ground_columns;

karst_ground_columns karst_ground_at(const karst_landscape *ground, karst_scratch *scratch,
                                     int32_t lod, const karst_points *points);

/* `warped` is the area after the ground's warp. */
karst_interval karst_ground_bound(const karst_landscape *ground, karst_isa isa, int32_t lod,
                                  const karst_area *area, const karst_area *warped);

enum {
    KARST_MEASURE_MAX = 32
};

/* It sets the z of places that lie within 512 voxels of each other to the ground's at LOD 0. It
 * needs no scratch, so that planning and describing can call it. */
void karst_ground_measure(const karst_landscape *ground, karst_isa isa, karst_point *places,
                          int32_t count);

/* This is what a surface leaves on its canvas. */
typedef struct karst_surface_notes {
    karst_heights ground, cap;
    uint8_t *cover; /* This is each column's topmost material. */
} karst_surface_notes;

#endif

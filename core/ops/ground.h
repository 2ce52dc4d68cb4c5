/* This header gives the ground of a `surface` or `custom` strate as heights, and tells how
 * modifiers work on it. Heights are in 1/256 voxel above the mean ground. */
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
    /* If so, the expression gives the height in place of the noises. Without one that is 0. */
    bool is_custom;
    const karst_program *height;
    bool has_own_bed; /* If so, its sea lies only over ground that is lower. */
    bool has_density; /* If so, an expression may put rock anywhere, whatever the height. */
} karst_landscape;

enum {
    KARST_GROUND_REACH = 1 << 26 /* An expression takes the ground no further from its base. */
};

/* It turns the z of an expression into a height. */
KARST_INLINE int32_t karst_ground_height(const karst_landscape *ground, int64_t z)
{
    return (int32_t)karst_clamp64((z >> KARST_VALUE_TO_UNIT) - ground->base, -KARST_GROUND_REACH,
                                  KARST_GROUND_REACH);
}

KARST_INLINE karst_side karst_ground_floor(const karst_landscape *ground)
{
    return (karst_side){ground->base, KARST_FLOOR, KARST_STEEPEST};
}

/* The archetype's state starts with its ground. */
KARST_INLINE const karst_landscape *karst_ground_of(const karst_strate *strate)
{
    return strate->stages[0].state;
}

/* These are the `hooks` of a modifier that reshapes heights. */
typedef struct karst_ground_hooks {
    void (*reshape)(const void *state, karst_scratch *scratch, int32_t lod,
                    const karst_points *points, int32_t *height);
    karst_interval (*bound)(const void *state, const karst_scope *scope, karst_interval height);
} karst_ground_hooks;

/* The first sets the heights to an expression, for which they are `ground` on entry. The second
 * bounds that. */
void karst_ground_follow(const karst_landscape *ground, const karst_program *program,
                         karst_scratch *scratch, int32_t lod, const karst_points *points,
                         int32_t *height);
karst_interval karst_ground_range(const karst_landscape *ground, const karst_program *program,
                                  const karst_scope *scope);

/* The arrays have one entry for each point, and live in the scratch. */
typedef struct karst_ground_columns {
    karst_points warped;
    int32_t *height;
    /* These are the small bumps, which also fray the borders between materials. */
    const int32_t *detail;
    const uint8_t *biome; /* It is NULL without biomes. */
    /* These are NULL without splines. See karst_spline_columns. */
    const uint8_t *spline_material;
    const int32_t *river;
} karst_ground_columns;

karst_ground_columns karst_ground_at(const karst_landscape *ground, karst_scratch *scratch,
                                     int32_t lod, const karst_points *points);

/* It does the same for the `points` of a box with an apron of 1, unless the scratch has kept those
 * columns. They must not be changed, and last until the next call. */
karst_ground_columns karst_ground_of_box(const karst_landscape *ground, karst_scratch *scratch,
                                         const karst_box *box, const karst_points *points);

/* `warped` is the area after the ground's warp. */
karst_interval karst_ground_bound(const karst_landscape *ground, karst_isa isa, int32_t lod,
                                  const karst_area *area, const karst_area *warped);

enum {
    KARST_MEASURE_MAX = 32
};

/* It sets the z of places that lie within 512 voxels of each other to the ground's at LOD 0. The
 * scratch is left as it was. It may be NULL, so that planning and describing can call it. */
void karst_ground_measure(const karst_landscape *ground, karst_scratch *scratch,
                          karst_point *places, int32_t count);

/* An archetype puts its landing on its own ground. Once the strate is prepared, this moves that as
 * far as expressions, erosion and splines have moved the origin's ground. */
void karst_ground_settle_landing(karst_strate *strate);

/* This is what the ground leaves on its canvas. Only a `surface` sets the last two. */
typedef struct karst_surface_notes {
    karst_heights ground;
    const uint8_t *spline_material; /* It is NULL unless a column has one that is wanted. */
    karst_heights cap;
    uint8_t *cover; /* This is each column's topmost material. */
} karst_surface_notes;

typedef struct karst_drawn_ground {
    karst_points points; /* They have an apron of 1. */
    karst_ground_columns columns;
    karst_surface_notes *notes;
} karst_drawn_ground;

/* It sets the canvas's samples to the distance from the ground, and its biomes and notes. */
karst_drawn_ground karst_ground_draw(const karst_landscape *ground, karst_canvas *canvas);

/* It gives the samples just under a road or a river's bed that spline's material. */
void karst_ground_pave(const karst_canvas *canvas, const karst_samples *samples,
                       uint8_t *materials);

#endif

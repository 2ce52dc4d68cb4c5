/* A value of fractal noise depends on the noise, the LOD and the place, never on the box asked for.
 *
 * An octave of gradient noise has a standard deviation near a quarter of its amplitude, and a slope
 * near amplitude / wavelength. */
#ifndef KARST_MATH_NOISE_H
#define KARST_MATH_NOISE_H

#include "core/karst_world.h"
#include "core/math/grid.h"

enum {
    KARST_OCTAVES_MAX = 10,
    KARST_WAVELENGTH_MIN = 2 * KARST_UNIT,
    /* 3D noise is 16 bits wide, which longer waves would show as rough normals. */
    KARST_WAVELENGTH_MAX_3D = 128 * KARST_UNIT,
    KARST_WAVELENGTH_MAX_2D = 4096 * KARST_UNIT
};

typedef enum karst_noise_style {
    KARST_NOISE_FBM,
    KARST_NOISE_RIDGED, /* Each octave is a fifth of its amplitude minus its magnitude. */
    /* It is the squared distance to the nearest of scattered points, and exists only in 3D. */
    KARST_NOISE_CELLULAR
} karst_noise_style;

typedef struct karst_octave {
    uint32_t frequency; /* It is in lattice cells per voxel, Q32. */
    int32_t wavelength; /* It is in 1/256 voxel. */
    int32_t amplitude;  /* It is in 1/256 voxel, and in 3D under 128 voxels. */
    uint32_t offset[3]; /* This is a fraction of a lattice cell, Q32. */
    uint32_t salt[3];
} karst_octave;

typedef struct karst_noise {
    karst_noise_style style;
    int32_t octave_count;
    karst_octave octaves[KARST_OCTAVES_MAX];
} karst_noise;

typedef struct karst_noise_def {
    karst_noise_style style;
    int32_t octaves;
    int32_t wavelength, amplitude; /* They are those of the first octave. */
    int32_t gain;                  /* It is Q16, and 0 stands for one half. */
} karst_noise_def;

/* Octaves under KARST_WAVELENGTH_MIN are left out. */
karst_noise karst_noise_make(uint64_t salt, karst_noise_def def);

/* Of the 2D noises that a salt leads to, it gives the first whose value at the origin lies in a
 * range (Q15 of the amplitude). That depends on no length, and keeps the origin mild without
 * reshaping anything. */
karst_noise karst_noise_by_origin(uint64_t salt, karst_noise_def def, karst_interval range);

/* It gives how many octaves show at a LOD: above 0, the first and those of 4 cells or more. */
int32_t karst_noise_octaves_at(const karst_noise *noise, int32_t lod);

KARST_INLINE int32_t karst_ridge_lift(int32_t amplitude)
{
    return amplitude / 5;
}

/* ---- On the lattice, in 3D ---- */

/* It sets the grid to the noise, or adds the noise to it, in 1/256 cell. Sums saturate. */
void karst_noise3_set(karst_scratch *scratch, const karst_noise *noise, const karst_grid *grid);
void karst_noise3_add(karst_scratch *scratch, const karst_noise *noise, const karst_grid *grid);

/* This bound holds everywhere. */
karst_interval karst_noise3_bound(const karst_noise *noise, int32_t lod);

/* ---- At any points, in 2D ---- */

/* These are places on the XY plane, x then y, as whole voxels and a fraction from 0 to 255. */
typedef struct karst_points {
    int32_t count;
    int32_t *voxel[2];
    int32_t *fraction[2];
} karst_points;

/* It gives the columns of a box and `apron` more on every side, x fastest, then repeats of the last
 * up to a whole number of vectors. */
karst_points karst_points_of_box(karst_scratch *scratch, const karst_box *box, int32_t apron);

/* It gives points at places in 1/256 voxel, padded in the same way. */
karst_points karst_points_at(karst_scratch *scratch, const karst_point *places, int32_t count);

/* It gives the points, each moved by a noise per axis. */
karst_points karst_points_warped(karst_scratch *scratch, const karst_points *points,
                                 const karst_noise warp[2], int32_t lod);

/* It gives one value per point, in the amplitude's unit, taken from the scratch. */
int32_t *karst_noise2(karst_scratch *scratch, const karst_noise *noise, int32_t lod,
                      const karst_points *points);

void karst_noise2_add(karst_isa isa, const karst_noise *noise, int32_t lod,
                      const karst_points *points, int32_t *values);

/* It gives the same at one place, given in 1/256 voxel. */
int32_t karst_noise2_at(const karst_noise *noise, int32_t lod, int64_t x, int64_t y);

/* An area is part of the XY plane, in whole voxels. */
typedef struct karst_area {
    karst_interval span[2];
} karst_area;

KARST_INLINE karst_area karst_area_of_box(const karst_box *box)
{
    return (karst_area){{karst_box_span(box, 0), karst_box_span(box, 1)}};
}

karst_interval karst_noise2_bound(karst_isa isa, const karst_noise *noise, int32_t lod,
                                  const karst_area *area);

/* The result holds every place that karst_points_warped can take a point of the area to. */
karst_area karst_area_warped(karst_isa isa, const karst_area *area, const karst_noise warp[2],
                             int32_t lod);

#endif

/* Ops draw on a canvas. It holds either a box's samples or only an interval that bounds them, and
 * every call here does the right thing for both. So an op that is made of these calls has one
 * function for `bound` and `eval`, and its bound cannot be wrong.
 *
 * Lengths given to it are in 1/256 voxel; density is in 1/256 cell, within KARST_FAR. */
#ifndef KARST_FIELD_CANVAS_H
#define KARST_FIELD_CANVAS_H

#include "core/math/noise.h"
#include "core/math/shape.h"

enum {
    KARST_WARP_MAX = 48 * KARST_UNIT,
    KARST_BLEND_MAX = 32 * KARST_UNIT
};

/* A warp bends the space that shapes are drawn in. Each axis is shifted by a noise of the other
 * two, which is as good to the eye as three 3D noises, far cheaper, and has close bounds. */
typedef struct karst_warp {
    karst_noise along[3];
    int32_t limit[3]; /* No shift is larger. */
} karst_warp;

/* Shifts reach `level` along x and y and `upright` along z, but are mostly under half of that. */
karst_warp karst_warp_make(uint64_t salt, int32_t wavelength, int32_t level, int32_t upright);

/* The first tells where a point of the world lies among shapes drawn with this warp at LOD 0. The
 * second is about its inverse. */
karst_point karst_warp_apply(const karst_warp *warp, karst_point point);
karst_point karst_warp_undo(const karst_warp *warp, karst_point point);

enum {
    KARST_SLICE_LANES = 48 /* This is KARST_SLICES_MAX in whole vectors of 32-bit lanes. */
};

/* This has an interval for each slice. */
typedef struct karst_slice_spans {
    int32_t low[KARST_SLICE_LANES], high[KARST_SLICE_LANES];
} karst_slice_spans;

/* These are the samples' positions for shapes, in 1/256 cell from the box's first sample and
 * without the slice's height. */
typedef struct karst_places {
    const int16_t *coordinates[3]; /* They are NULL until a shape needs them. */
    int32_t stride[3];             /* This is the step from one slice to the next, and may be 0. */
    karst_slice_spans *shifts;     /* The warp moves each slice's by this much, along each axis. */
} karst_places;

typedef struct karst_canvas {
    karst_scratch *scratch;
    const struct karst_strate *strate; /* It is NULL for what is drawn over the whole stack. */
    karst_box box;
    const karst_grid *grid; /* It is NULL while bounding. */
    karst_interval bound;   /* It is used only while bounding. */
    karst_grid drawn;       /* Once a strate is sampled, these are its samples before any clamp. */
    const void *notes;      /* The archetype keeps what its `paint` needs here. */
    /* It holds each column's biome, once materials are wanted of a strate that has biomes. */
    const uint8_t *biome;

    /* Shapes change nothing further than this from their surface: the brick's clamp, and as far as
     * the strate's ops can move a surface. It is in 1/256 cell. */
    int32_t margin;
    int32_t limit; /* Density stays within it. */
    bool wants_materials;
    /* It holds the materials given by shapes, laid out as the samples. NULL and 0 stand for
     * none. */
    uint8_t *tint;

    const int16_t *rise; /* It is NULL until karst_canvas_rise is called. */

    const karst_warp *warp;
    bool shift_known;
    karst_interval shift[3]; /* This bounds the warp's shift within the box, in 1/256 voxel. */
    karst_places places;
} karst_canvas;

/* It makes the canvas all solid, or all air. */
void karst_canvas_start(karst_canvas *canvas, bool solid);

/* The warp applies to the shapes that follow, and NULL turns it off. It is off at the start of each
 * op. */
void karst_canvas_warp(karst_canvas *canvas, const karst_warp *warp);

/* It tells whether a feature of this width is drawn at this LOD: it must be at least a cell. */
KARST_INLINE bool karst_canvas_shows(const karst_canvas *canvas, int32_t width)
{
    return width >= KARST_UNIT << canvas->box.lod;
}

/* A shape that stays outside this region changes nothing, if its `stretch` (Q8) is at most the one
 * given: 256 for capsules, 364 for prisms and 700 for sloping ones, and for ellipsoids 256 times
 * the ratio of their radii, plus one. */
karst_region karst_canvas_region(const karst_canvas *canvas, int32_t stretch);

/* It hollows the shape out, or fills it with rock. `blend` rounds the joint. The `material`, unless
 * 0, lines the hollow or makes up the rock. Draw in an order that does not depend on the box. */
void karst_carve(karst_canvas *canvas, const karst_shape *shape, int32_t blend, uint8_t material);
void karst_build(karst_canvas *canvas, const karst_shape *shape, int32_t blend, uint8_t material);

/* It changes the material inside the shape, and nothing else. */
void karst_tint(karst_canvas *canvas, const karst_shape *shape, uint8_t material);

/* It gives the canvas's `tint`, taken from the scratch if it has none yet. */
uint8_t *karst_canvas_tint(karst_canvas *canvas);

/* It gives how fast density rises upward, laid out as the samples: 256 on floors, 0 on walls and
 * -256 on ceilings. It is that of the samples at the first call. The strate must have an apron. */
const int16_t *karst_canvas_rise(karst_canvas *canvas);

/* It widens the bound by what an op may add to any sample, in 1/256 voxel. */
void karst_canvas_loosen(karst_canvas *canvas, int32_t least, int32_t most);

/* It adds noise, cut off at `depth` either way. It is left out where its wavelength is under 3
 * cells. */
void karst_roughen(karst_canvas *canvas, const karst_noise *noise, int32_t depth);

#endif

/* What ops draw on. A canvas holds either a box's samples or only an interval that bounds them, and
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

/* Bends the space that shapes are drawn in. Each axis is shifted by a noise of the other two, which
 * is as good to the eye as three 3D noises, far cheaper, and has close bounds. */
typedef struct karst_warp {
    karst_noise along[3];
    int32_t limit[3]; /* No shift is larger. */
} karst_warp;

/* Shifts reach `level` along x and y and `upright` along z, but are mostly under half of that. */
karst_warp karst_warp_make(uint64_t salt, int32_t wavelength, int32_t level, int32_t upright);

/* Where a point of the world lies among shapes drawn with this warp at LOD 0, and about the
 * reverse. */
karst_point karst_warp_apply(const karst_warp *warp, karst_point point);
karst_point karst_warp_undo(const karst_warp *warp, karst_point point);

/* Where the samples are, for shapes: 1/256 cell from the box's first, without the slice's height.
 */
typedef struct karst_places {
    const int16_t *part[3]; /* NULL until a shape needs them. */
    int32_t stride[3];      /* From one slice to the next; may be 0. */
} karst_places;

typedef struct karst_canvas {
    karst_scratch *scratch;
    const struct karst_strate *strate; /* NULL for what is drawn over the whole stack. */
    karst_box box;
    const karst_grid *grid; /* NULL while bounding. */
    karst_interval bound;   /* Only while bounding. */
    const void *notes;      /* The archetype's own, for its `paint`. */
    const uint8_t *biome;   /* Each column's, once materials are wanted of a strate that has any. */

    /* Shapes change nothing further than this from their surface: the brick's clamp, and as far as
     * the strate's ops can move a surface. In 1/256 cell. */
    int32_t margin;
    int32_t limit; /* Density stays within it. */
    bool wants_materials;
    uint8_t *tint; /* Materials given by shapes, laid out as the samples; NULL or 0 for none. */

    const int16_t *rise; /* NULL until karst_canvas_rise. */

    const karst_warp *warp;
    bool shift_known;
    karst_interval shift[3]; /* Of the warp within this box, in 1/256 voxel. */
    karst_places places;
} karst_canvas;

/* All solid, or all air. */
void karst_canvas_start(karst_canvas *canvas, bool solid);

/* Applies to the shapes that follow; NULL for none. It is off at the start of each op. */
void karst_canvas_warp(karst_canvas *canvas, const karst_warp *warp);

/* Whether a feature of this width is drawn at this LOD: it must be at least a cell. */
KARST_INLINE bool karst_canvas_shows(const karst_canvas *canvas, int32_t width)
{
    return width >= KARST_UNIT << canvas->box.lod;
}

/* A shape that stays outside this region changes nothing, if its `stretch` (Q8) is at most the one
 * given: 256 for capsules, 364 for prisms and 700 for sloping ones, and for ellipsoids 256 times
 * the ratio of their radii, plus one. */
karst_region karst_canvas_region(const karst_canvas *canvas, int32_t stretch);

/* Hollows the shape out, or fills it with rock. `blend` rounds the joint. The `material`, unless 0,
 * lines the hollow or makes up the rock. Draw in an order that does not depend on the box. */
void karst_carve(karst_canvas *canvas, const karst_shape *shape, int32_t blend, uint8_t material);
void karst_build(karst_canvas *canvas, const karst_shape *shape, int32_t blend, uint8_t material);

/* Changes the material inside the shape, and nothing else. */
void karst_tint(karst_canvas *canvas, const karst_shape *shape, uint8_t material);

/* The canvas's `tint`, taken from the scratch if it has none yet. */
uint8_t *karst_canvas_tint(karst_canvas *canvas);

/* How fast density rises upward, laid out as the samples: 256 on floors, 0 on walls and -256 on
 * ceilings. It is that of the samples at the first call. The strate must have an apron. */
const int16_t *karst_canvas_rise(karst_canvas *canvas);

/* Widens the bound by what an op may add to any sample, in 1/256 voxel. */
void karst_canvas_loosen(karst_canvas *canvas, int32_t least, int32_t most);

/* Adds noise, cut off at `depth` either way. It is left out where its wavelength is under 3 cells.
 */
void karst_roughen(karst_canvas *canvas, const karst_noise *noise, int32_t depth);

#endif

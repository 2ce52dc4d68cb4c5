/* Painting sets the material inside the shape, and moves no surface. Under rules 2 it reads the
 * ground: see core/diff/coat.c. */
#include "core/brushes/stroke.h"

KARST_INLINE void paint(const karst_brush_pass *pass, int16_t depth, karst_edit_sample *sample)
{
    karst_sample_clamp(sample, 0, -KARST_BRICK_LIMIT, KARST_BRICK_LIMIT);
    sample->material = (int16_t)(depth >= 0 ? pass->material : sample->material);
}

KARST_BRUSH_KERNEL(bake_paint, paint)

static const char *fault(const karst_stroke2 *stroke)
{
    return stroke->depth < 0 || stroke->depth > KARST_BRICK_LIMIT
               ? "paint needs a depth from 0 to 4 voxels"
               : NULL;
}

const karst_brush karst_brush_paint = {
    .kind = {"paint", "Changes the material.",
             KARST_TAKES_MATERIAL | KARST_TAKES_AFFECTS | KARST_TAKES_DEPTH, KARST_TAKES_MATERIAL},
    .fault = fault,
    .kernel = bake_paint,
    .planes = 1 << KARST_PAINTED,
    .filters_air = true,
    .coats = true,
};

/* Filling lowers each sample to at most its distance from the shape, and sets the material inside.
 */
#include "core/brushes/stroke.h"

KARST_INLINE void fill(const karst_brush_pass *pass, int16_t depth, karst_edit_sample *sample)
{
    karst_sample_clamp(sample, 0, -KARST_BRICK_LIMIT, (int16_t)-karst_depth_clamped(depth));
    sample->material = (int16_t)(depth >= pass->least_inside ? pass->material : sample->material);
}

KARST_BRUSH_KERNEL(bake_fill, fill)

const karst_brush karst_brush_fill = {
    .kind = {"fill", "Adds the shape, by default of the material that would be generated there.",
             KARST_TAKES_MATERIAL | KARST_TAKES_AFFECTS | KARST_TAKES_ONLY},
    .kernel = bake_fill,
    .planes = 1 << KARST_HIGH | 1 << KARST_PAINTED,
    .writes_distance = true,
};

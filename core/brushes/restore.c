/* Restoring takes back every edit inside the shape. */
#include "core/brushes/stroke.h"

KARST_INLINE void restore(const karst_brush_pass *pass, int16_t depth, karst_edit_sample *sample)
{
    (void)pass;
    bool inside = depth >= 0;
    karst_sample_clamp(sample, 0, -KARST_BRICK_LIMIT, KARST_BRICK_LIMIT);
    sample->add = (int16_t)(inside ? 0 : sample->add);
    sample->low = (int16_t)(inside ? -KARST_BRICK_LIMIT : sample->low);
    sample->high = (int16_t)(inside ? KARST_BRICK_LIMIT : sample->high);
    sample->material = (int16_t)(inside ? 0 : sample->material);
}

KARST_BRUSH_KERNEL(bake_restore, restore)

const karst_brush karst_brush_restore = {
    .kind = {"restore", "Brings back the generated ground.", KARST_TAKES_AFFECTS},
    .kernel = bake_restore,
    .undoes_edits = true,
};

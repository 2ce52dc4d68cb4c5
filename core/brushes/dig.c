/* Digging raises each sample to at least its depth in the shape. */
#include "core/brushes/stroke.h"

KARST_INLINE void dig(const karst_brush_pass *pass, int16_t depth, karst_edit_sample *sample)
{
    (void)pass;
    karst_sample_clamp(sample, 0, karst_depth_clamped(depth), KARST_BRICK_LIMIT);
}

KARST_BRUSH_KERNEL(bake_dig, dig)

static bool removes_rock(const karst_stroke2 *stroke)
{
    (void)stroke;
    return true;
}

const karst_brush karst_brush_dig = {
    .kind = {"dig", "Removes the shape.", KARST_TAKES_AFFECTS},
    .kernel = bake_dig,
    .planes = 1 << KARST_LOW,
    .writes_distance = true,
    .removes_rock = removes_rock,
};

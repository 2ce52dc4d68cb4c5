/* The geometry of valid strokes. */
#ifndef KARST_DIFF_STROKE_H
#define KARST_DIFF_STROKE_H

#include "core/karst_edit.h"
#include "core/math/shape.h"

karst_shape karst_shape_of_stroke(const karst_stroke *stroke);

/* The whole voxels around its shape. */
karst_region karst_stroke_region(const karst_stroke *stroke);

/* From its middle to its nearest surface. */
int32_t karst_stroke_depth(const karst_stroke *stroke);

/* As karst_stroke_fault for a whole edit, with the core's own limits. */
karst_status karst_strokes_check(const karst_plan *plan, const karst_stroke *strokes,
                                 uint32_t count);

KARST_INLINE bool karst_stroke_affects(const karst_stroke *stroke, uint32_t material)
{
    return stroke->affects[material / 8] >> material % 8 & 1;
}

KARST_INLINE bool karst_stroke_is_choosy(const karst_stroke *stroke)
{
    uint8_t any = 0;
    for (size_t i = 0; i < sizeof stroke->affects; i++)
        any |= stroke->affects[i];
    return any != 0;
}

#endif

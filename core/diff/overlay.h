/* An overlay is the edit bricks that meet one box, to be laid over its generated samples. */
#ifndef KARST_DIFF_OVERLAY_H
#define KARST_DIFF_OVERLAY_H

#include "core/diff/brick.h"

typedef struct karst_overlay {
    karst_box box;
    int32_t first[3], count[3]; /* They give the range of the bricks along each axis. */
    const karst_edit_brick *bricks[4 * 4 * 4]; /* They are listed with x fastest. */
    /* It has a bit for each plane that any brick has, so it is 0 if the box has no edit. */
    uint32_t planes;
} karst_overlay;

/* `diff` may be NULL. */
void karst_overlay_find(karst_overlay *overlay, const karst_brick_store *diff,
                        const karst_box *box);

/* It bounds the edited samples, given a bound of the generated ones. */
karst_interval karst_overlay_bound(const karst_overlay *overlay, karst_interval generated);

/* `density` has no padding, but KARST_EDIT_SIDE samples of room before it and after it. */
void karst_overlay_density(karst_isa isa, const karst_overlay *overlay, int16_t *density);

/* It changes the materials of the samples at `offsets` that were filled or painted. */
void karst_overlay_materials(const karst_overlay *overlay, const uint16_t *offsets, int32_t count,
                             uint8_t *materials);

/* It gives one sample of a brick, which may be NULL. */
KARST_INLINE int32_t karst_edit_value(const karst_edit_brick *brick, int plane, int32_t index)
{
    const int16_t *values = karst_brick_plane(brick, plane);
    return values ? values[index] : karst_plane_default(plane);
}

KARST_INLINE int32_t karst_edited_density(const karst_edit_brick *brick, int32_t index,
                                          int32_t generated)
{
    return karst_clamp(generated + karst_edit_value(brick, KARST_ADD, index),
                       karst_edit_value(brick, KARST_LOW, index),
                       karst_edit_value(brick, KARST_HIGH, index));
}

#endif

/* Bakes strokes into the edit bricks of every LOD.
 *
 * What a stroke makes of a brick depends on that brick and the generated ground alone, never on its
 * neighbours. So a replica that holds only some zones gets them right. */
#ifndef KARST_DIFF_BAKE_H
#define KARST_DIFF_BAKE_H

#include "core/diff/brick.h"

typedef struct karst_oven {
    karst_diff diff; /* It must find what `put` was given. */
    /* Copies a brick that has changed; NULL means that it has no edit any more. */
    void (*put)(void *context, karst_brick_key key, const karst_edit_brick *brick);
    /* May be NULL. Bricks that are not wanted are passed over. */
    bool (*wants)(void *context, karst_brick_key key);
} karst_oven;

/* Takes valid strokes, and sets `outcome`. Without `counting` its volumes stay 0, which spares the
 * sampling of the ground unless there are rules to apply. After KARST_ERR_NO_MEMORY the bricks that
 * were put hold only a part of the edit, and must be thrown away. */
karst_status karst_bake(const karst_plan *plan, karst_scratch *scratch, const karst_oven *oven,
                        const karst_stroke *strokes, uint32_t count, bool counting,
                        karst_outcome *outcome);

#endif

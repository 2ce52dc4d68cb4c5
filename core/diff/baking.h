/* This is the state of one call that bakes, which the files of this folder share. */
#ifndef KARST_DIFF_BAKING_H
#define KARST_DIFF_BAKING_H

#include "core/diff/ground.h"

/* A stroke goes through those of these stages that it needs, in this order. */
enum {
    KARST_STAGE_BEGIN,
    KARST_STAGE_STAMP,   /* Its kernel runs at each LOD. */
    KARST_STAGE_RESHAPE, /* It reads and changes LOD 0. This and the next may repeat, in rounds. */
    KARST_STAGE_COMMIT,
    KARST_STAGE_COARSEN, /* Each further LOD is made from the one before. */
    KARST_STAGE_DONE
};

typedef struct karst_baking {
    const karst_plan *plan;
    karst_scratch *scratch;
    const karst_brick_store *store;
    karst_bake_progress *progress;
    karst_outcome *outcome;
    bool counting;
    bool has_worked, is_paused;
    /* These are of the stroke that is being baked. */
    karst_placed_stroke placed;
    karst_protection protection;
} karst_baking;

KARST_INLINE bool karst_baking_must_stop(const karst_baking *on)
{
    return on->is_paused || on->scratch->exhausted;
}

/* It comes before each piece of work, and empties the scratch. It returns false if the baking must
 * stop. */
KARST_INLINE bool karst_baking_go_on(karst_baking *on)
{
    const karst_bake_progress *progress = on->progress;
    on->is_paused =
        on->has_worked && progress->should_pause && progress->should_pause(progress->context);
    on->scratch->used = 0;
    on->has_worked = true;
    return !on->is_paused && karst_scratch_has_room(on->scratch);
}

/* ---- reshape.c ---- */

/* It takes the placed stroke, which reads the ground, from its stage to KARST_STAGE_DONE, unless
 * the baking must stop. */
void karst_bake_from_ground(karst_baking *on);

/* ---- prop_changes.c ---- */

/* The first goes before a stroke changes the ground, and the second after. Each returns false if
 * the baking must stop. Both are then called again, and go on where they stopped. */
bool karst_props_before_stroke(karst_baking *on, const karst_stroke2 *stroke);
bool karst_props_after_stroke(karst_baking *on, const karst_stroke2 *stroke);

/* ---- nudge.c ---- */

/* It tells whether the placed stroke is a thin dig or fill that lies on the surface, and would turn
 * no lattice point there. The second gives the sculpt that then follows it. */
bool karst_stroke_needs_nudge(karst_baking *on);
karst_stroke2 karst_nudge_of(const karst_stroke2 *stroke);

#endif

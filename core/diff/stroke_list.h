/* A store may keep a brick as a list of the strokes that made it: see karst_brick_replay. */
#ifndef KARST_DIFF_STROKE_LIST_H
#define KARST_DIFF_STROKE_LIST_H

#include "core/diff/placed_stroke.h"

/* It tells whether a replay would give the stroke these depths in the rows of `piece`, and so have
 * the same effect on that brick. It would not where the generated ground has held the stroke
 * back. */
bool karst_stroke_replays(karst_isa isa, const karst_placed_stroke *placed, const karst_box *piece,
                          const karst_grid *depths);

#endif

/* This file bakes strokes into the edit bricks of every LOD.
 *
 * What a dig, a fill or a restore makes of a brick depends on that brick and the generated ground
 * alone, as with every stroke of rules 1. So a replica that holds only some zones gets them right.
 * The other strokes read the ground around them at LOD 0: see reshape.c. */
#ifndef KARST_DIFF_BAKE_H
#define KARST_DIFF_BAKE_H

#include "core/brushes/stroke.h"

/* This is karst_store_bake for strokes that have been checked. Without `counting` the outcome's
 * volumes stay 0. */
karst_status karst_bake(const karst_plan *plan, karst_scratch *scratch,
                        const karst_brick_store *store, karst_strokes strokes, bool counting,
                        karst_outcome *outcome);

#endif

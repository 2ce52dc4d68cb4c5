/* The parts of baking that need the generated ground: what a stroke may not touch, and its yield.
 */
#ifndef KARST_DIFF_RULES_H
#define KARST_DIFF_RULES_H

#include "core/diff/brick.h"

/* The generated samples of a box of up to 32 cubed, and of one more on every side. */
typedef struct karst_bedding {
    karst_box box;
    const int16_t *density;
    const uint8_t *materials; /* What air would be made of, too. */
} karst_bedding;

karst_bedding karst_bedding_take(const karst_plan *plan, karst_scratch *scratch, karst_box box);

/* Which materials a stroke must leave alone. Index 0 is for air. Returns whether there are any. */
bool karst_find_protected(const karst_plan *plan, const karst_stroke *stroke, bool spared[256]);

/* Lowers the stroke's `depths` to no effect wherever it may not act. `piece` is their part that
 * lies in the brick. With `shield`, air beside such rock stays too, and so does that surface. */
void karst_protect(const karst_bedding *bedding, const karst_edit_brick *brick,
                   const karst_box *piece, const bool spared[256], bool shield,
                   const karst_grid *depths);

/* Adds up what changed from one brick to the next within `piece`. */
void karst_count_yield(const karst_bedding *bedding, const karst_edit_brick *before,
                       const karst_edit_brick *after, const karst_box *piece,
                       karst_outcome *outcome);

#endif

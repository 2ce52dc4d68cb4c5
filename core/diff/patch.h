/* A patch is a box of one LOD's ground, edits and all, for a stroke that reads the ground. The
 * stroke changes the patch, and what differs is written back as plain values (low == high).
 *
 * A large stroke takes many patches, and each must see its neighbours as they were. So density can
 * be written as *pending*: the old value goes into `low` and `high`, and the change into `add`,
 * where it has no effect until it is committed. */
#ifndef KARST_DIFF_PATCH_H
#define KARST_DIFF_PATCH_H

#include "core/diff/baking.h"

/* All arrays lie in the scratch, x fastest and without gaps. */
typedef struct karst_patch {
    karst_box box;
    int32_t count; /* It is the number of points, rounded up to whole vectors. */
    /* Index 0 is as it was found, and 1 is for the stroke to change. */
    int16_t *density[2], *painted[2];
    uint8_t *generated; /* It has the materials that were asked for, and otherwise 0. */
} karst_patch;

/* It tells whether the store knows every brick that meets a box. */
bool karst_store_holds_box(const karst_brick_store *store, const karst_box *box);

/* It tells whether the field's bounds leave room for a surface in the box. */
bool karst_may_have_surface(const karst_baking *on, const karst_box *box);

/* It takes the arrays, and reads the edits alone: what is painted, and with `wants_plain` the
 * density where that is plain. It returns false if the store lacks a brick, or the scratch has no
 * room. */
bool karst_patch_open(const karst_baking *on, const karst_box *box, bool wants_plain,
                      karst_patch *patch);

/* It fills in all the density, and returns false if the scratch ran out. Unless `outside` is NULL,
 * it also finds the generated materials of the solid points for which that is at most `margin`.
 * A nudge may fill with the generated material, so for that it finds those of air too. */
bool karst_patch_sample(const karst_baking *on, karst_patch *patch, const int16_t *outside,
                        int32_t margin);

/* It writes what changed within `core`, counts the yield at LOD 0, and tells whether anything did.
 */
bool karst_patch_store(const karst_baking *on, const karst_patch *patch, const karst_box *core,
                       bool pending);

/* It makes the pending values of the bricks that meet a box take effect. */
void karst_patch_commit(const karst_baking *on, const karst_box *box);

/* It sets the patch's new density from two level sets of it, from before and after a change. Where
 * they agree the old density stays, so a stroke leaves alone what it did not move. `rounding` is
 * added before the extra bits are dropped. */
void karst_patch_take_change(karst_isa isa, const karst_patch *patch, const int16_t *before,
                             const int16_t *after, int32_t rounding);

KARST_INLINE int32_t karst_index_in(const karst_box *box, int32_t x, int32_t y, int32_t z)
{
    return ((z - box->origin[2]) * box->size[1] + y - box->origin[1]) * box->size[0] + x -
           box->origin[0];
}

/* It gives what a solid point is made of. `when` is 0 or 1, as for the arrays. */
KARST_INLINE int32_t karst_patch_material(const karst_patch *patch, int when, int32_t index)
{
    return patch->painted[when][index] ? patch->painted[when][index] : patch->generated[index];
}

KARST_INLINE karst_box karst_box_grown(karst_box box, int32_t points)
{
    for (int axis = 0; axis < 3; axis++) {
        box.origin[axis] -= points;
        box.size[axis] += 2 * points;
    }
    return box;
}

/* These cut a box into the fewest even parts of at most `side` points along each axis. */
int32_t karst_part_count(const karst_box *box, int32_t side);
karst_box karst_part_of(const karst_box *box, int32_t side, int32_t index);

/* ---- coat.c and coarsen.c. Each works on `core`, and tells whether anything changed. ---- */

/* It paints at LOD 0. `box` is the core with the points around it that are to be read. */
bool karst_coat_part(const karst_baking *on, const karst_box *core, const karst_box *box);

/* It brings a LOD in line with the next finer one, where the placed stroke has acted. */
bool karst_coarsen_part(const karst_baking *on, const karst_box *core, const karst_box *box);

#endif

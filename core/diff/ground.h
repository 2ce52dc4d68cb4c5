/* These steps of baking need the generated ground: they find what a stroke may not touch, and count
 * its yield. Generating it is most of a stroke's cost, so that is done only where the stroke acts.
 */
#ifndef KARST_DIFF_GROUND_H
#define KARST_DIFF_GROUND_H

#include "core/diff/placed_stroke.h"

enum {
    KARST_CHUNK = 2 * KARST_EDIT_SIDE /* A stroke is baked in cubes of this many lattice points. */
};

/* This says what a stroke must leave alone. */
typedef struct karst_protection {
    bool any;
    bool shields;        /* The air beside such rock stays too, and so does that surface. */
    bool materials[256]; /* Index 0 is for air. */
} karst_protection;

void karst_protection_find(karst_protection *protection, const karst_plan *plan,
                           const karst_stroke2 *stroke);

/* This is the generated ground of one chunk, at the lattice points that were wanted. */
typedef struct karst_ground {
    /* Each row of `over` has a bit for each wanted point, from the one at x = `first_x`. */
    karst_box over;
    int32_t first_x;
    const uint32_t *wanted;
    karst_box box; /* The next two cover this box, unless no point is wanted. */
    const int16_t *density;
    const uint8_t *materials; /* Samples of air have the material that they would be made of. */
} karst_ground;

/* It samples the points of `over` that are at least `least_depth` deep, and `with_neighbours` those
 * beside them. `depths` covers `over` with whole rows of bricks. The result lies in the scratch. */
karst_ground karst_ground_sample(const karst_plan *plan, karst_scratch *scratch,
                                 const karst_grid *depths, const karst_box *over,
                                 int16_t least_depth, bool with_neighbours);

/* It lowers the stroke's `depths` to no effect wherever it may not act. `piece` is the part of the
 * ground's `over` that lies in the brick. */
void karst_ground_protect(const karst_ground *ground, const karst_protection *protection,
                          const karst_edit_brick *brick, const karst_box *piece,
                          const karst_grid *depths);

/* A layer that is dug from the ground, or laid on it, may hold no point of a coarse lattice. It
 * then shows only if the point that it touches counts as inside. This raises the depths of the
 * wanted points that have the stroke's sign already, but hardly. */
void karst_ground_join(const karst_ground *ground, const karst_placed_stroke *placed,
                       const karst_edit_brick *brick, const karst_box *piece,
                       const karst_grid *depths);

/* It gives the points of `piece` that were solid their old material back. The draft has that plane.
 */
void karst_ground_keep_materials(const karst_ground *ground, const karst_edit_brick *before,
                                 const karst_box *piece, karst_edit_brick *draft);

/* It adds up what changed from one brick to the next, at the wanted points of `piece`. */
void karst_ground_count(const karst_ground *ground, const karst_edit_brick *before,
                        const karst_edit_brick *after, const karst_box *piece,
                        karst_outcome *outcome);

#endif

/* These functions give the density and the materials of the whole stack of strates, in any box. */
#ifndef KARST_FIELD_FIELD_H
#define KARST_FIELD_FIELD_H

#include "core/diff/overlay.h"
#include "core/field/plan.h"

enum {
    KARST_LAYERS_MAX = 16 /* A band is at least 3 cells high, so no box meets more. */
};

/* These are the slices of a box that lie in one band. */
typedef struct karst_layer {
    const karst_band *band;
    int32_t first;
    karst_canvas canvas; /* Its box is those slices. */
} karst_layer;

/* This is what sampling a box leaves behind for painting it. It points into the scratch. */
typedef struct karst_sampled {
    karst_box box;
    const int16_t *density;
    /* This is the density before edits. It decides materials, so that digging grows no grass. */
    const int16_t *generated;
    karst_overlay edits;
    const uint8_t *tint; /* It comes from what is drawn over the whole stack, and may be NULL. */
    int32_t layer_count;
    karst_layer layers[KARST_LAYERS_MAX]; /* They run from top to bottom. */
} karst_sampled;

/* If the scratch runs out, the next two functions mark it as exhausted and give a result that is
 * safe to go on with: the widest bound, and a box of air. The public call then fails at its end. */

/* The interval holds every sample in the box. The scratch is left as it was. */
karst_interval karst_field_bound(const karst_plan *plan, karst_scratch *scratch,
                                 const karst_box *box);

/* It fills `density` without padding, x fastest, clamped as a brick is. `sampled` is NULL if no
 * materials are wanted. */
void karst_field_sample(const karst_plan *plan, karst_scratch *scratch, const karst_box *box,
                        int16_t *density, karst_sampled *sampled);

/* It gives the materials of the samples at `offsets` in the density. None may lie in the box's
 * first or last slice, since a floor is known by the samples above and below it. */
void karst_field_paint(const karst_sampled *sampled, const uint16_t *offsets, int32_t count,
                       uint8_t *materials);

/* It gives the rock of the strate at a height, without sampling. */
uint8_t karst_field_rock(const karst_plan *plan, int32_t lod, int32_t z);

#endif

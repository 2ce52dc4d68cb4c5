/* The density and materials of the whole stack of strates, in any box. */
#ifndef KARST_FIELD_FIELD_H
#define KARST_FIELD_FIELD_H

#include "core/field/plan.h"

/* Slices of a box that lie in one band, or between two. */
typedef struct karst_layer {
    int32_t first, count;
    const karst_band *above; /* The band that holds them, or else the next one up; may be NULL. */
    const karst_band *below; /* The next band down; may be NULL. */
    bool inside;             /* Whether `above` holds them. */
    const void *notes;
} karst_layer;

/* What sampling a box leaves behind for painting it. Its notes live in the scratch. */
typedef struct karst_sampled {
    karst_box box;
    const int16_t *density;
    int32_t layer_count;
    karst_layer layers[KARST_BOX_MAX];
} karst_sampled;

/* Holds every sample in the box. */
karst_interval karst_field_bound(const karst_plan *plan, karst_isa isa, const karst_box *box);

/* Fills `density` without padding, x fastest, clamped as a brick is. */
void karst_field_sample(const karst_plan *plan, karst_scratch *scratch, const karst_box *box,
                        int16_t *density, karst_sampled *sampled);

/* The materials of the solid samples at `offsets` in the density. */
void karst_field_paint(const karst_sampled *sampled, const uint16_t *offsets, int32_t count,
                       uint8_t *materials);

#endif

/* The predictor of PRODUCT_DENSITY_PREDICTED. Density is smooth, so what is left after a difference
 * along each axis is small. docs/formats.md gives the bytes. */
#ifndef KARST_PROTO_PRODUCT_PREDICTOR_H
#define KARST_PROTO_PRODUCT_PREDICTOR_H

#include "core/karst_core.h"

enum {
    KARST_BRICK_BYTES = 2 * KARST_BRICK_SAMPLES
};

/* Both take and give KARST_BRICK_BYTES; `brick` is little-endian. `work` holds twice
 * KARST_BRICK_SAMPLES. */
void karst_predictor_apply(karst_isa isa, const uint8_t *brick, uint16_t *work, uint8_t *residuals);
void karst_predictor_undo(karst_isa isa, const uint8_t *residuals, uint16_t *work, uint8_t *brick);

#endif

/* Stamps are shapes that a layout puts at fixed places, over everything else. */
#ifndef KARST_FIELD_STAMPS_H
#define KARST_FIELD_STAMPS_H

#include "core/field/canvas.h"
#include "core/field/schema.h"

extern const karst_schema karst_stamp_schema;

typedef struct karst_stamp {
    karst_shape shape;
    int32_t action, blend;
    uint8_t material;
} karst_stamp;

enum {
    /* Stamps see density after its clamp, so a wider blend would not work. */
    KARST_STAMP_BLEND_MAX = 4 * KARST_UNIT
};

karst_stamp karst_stamp_make(const int32_t *values, const karst_asset *assets);
void karst_stamp_draw(const karst_stamp *stamp, karst_canvas *canvas);

#endif

/* What the canvas asks of its warp. Both are worked out once, when a shape first needs them. */
#ifndef KARST_FIELD_WARP_H
#define KARST_FIELD_WARP_H

#include "core/field/canvas.h"

/* The range of the shift along each axis. */
const karst_interval *karst_canvas_shift(karst_canvas *canvas);

const karst_places *karst_canvas_places(karst_canvas *canvas);

#endif

/* The body of an island: a flattish top, and an underside that tapers down to a plane. Its contour
 * is a circle and three harmonics, which twist with depth. It is drawn without a warp. */
#ifndef KARST_OPS_ISLAND_SHAPE_H
#define KARST_OPS_ISLAND_SHAPE_H

#include "core/math/shape.h"

typedef struct karst_island_body {
    uint64_t id;
    karst_point top;
    int32_t radius, thickness;
    int32_t droop; /* How much lower the rim is than the middle. */
} karst_island_body;

enum {
    KARST_ISLAND_STRETCH = 364,
    KARST_ISLAND_SPREAD = 127 /* Percent of the radius that the contour reaches. */
};

/* The shape refers to the body. */
karst_shape karst_island_shape(const karst_island_body *body);

#endif

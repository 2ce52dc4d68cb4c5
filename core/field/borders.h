/* Where a strate's hollows pinch out without a seal: past an open boundary, and at the world's
 * radius. It is done per sample, so that it leaves no ledge between tiles. */
#ifndef KARST_FIELD_BORDERS_H
#define KARST_FIELD_BORDERS_H

#include "core/field/plan.h"

void karst_close_borders(const karst_plan *plan, karst_canvas *canvas);

/* How far an open boundary is lifted at a place, in 1/256 voxel. */
int32_t karst_border_lift(const karst_border *border, int32_t lod, int32_t x, int32_t y);

#endif

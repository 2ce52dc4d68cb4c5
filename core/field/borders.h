/* This closes a strate's hollows where they end without a seal: past an open boundary, and at the
 * world's radius. It works per sample, so that it leaves no ledge between tiles. */
#ifndef KARST_FIELD_BORDERS_H
#define KARST_FIELD_BORDERS_H

#include "core/field/plan.h"

void karst_close_borders(const karst_plan *plan, karst_canvas *canvas);

/* It gives how far an open boundary is lifted at a place, in 1/256 voxel. */
int32_t karst_border_lift(const karst_border *border, int32_t lod, int32_t x, int32_t y);

#endif

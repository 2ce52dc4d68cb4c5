/* The modifiers of cave walls share this code. Each adds to the density according to how upright
 * the nearest surface is, which karst_canvas_rise tells. */
#ifndef KARST_OPS_WALLS_H
#define KARST_OPS_WALLS_H

#include "core/field/op.h"

/* An op's `prepare` calls this to say that the op moves surfaces by at most `depth`. */
KARST_INLINE void karst_walls_prepare(karst_strate *strate, int32_t depth)
{
    strate->apron = 1;
    strate->displacement += depth + KARST_UNIT / 2;
}

/* The share is 256 on walls, and fades to 0 on floors and ceilings of 40 degrees or less. */
KARST_INLINE int32_t karst_wall_share(int32_t rise)
{
    return karst_clamp((200 - karst_abs(rise)) * 2, 0, 256);
}

/* It adds `depth * columns[i] / 256` to the walls of a slice, in 1/256 cell. `columns` run from 0
 * to 256, and NULL stands for 256. */
void karst_move_walls(karst_canvas *canvas, int32_t slice, int32_t depth, const int32_t *columns);

/* It gives a Q15 wave from 0 to 1 and back in each bed of `spacing` voxels. Each bed has its own
 * strength. */
int32_t karst_bed_wave(uint64_t salt, int32_t spacing, int32_t z);

#endif

/* These functions write tiles as Wavefront OBJ, with Y up, metres, one group per tile unless
 * welded, an sRGB colour after each position. */
#ifndef KARST_PROTO_EXPORT_OBJ_H
#define KARST_PROTO_EXPORT_OBJ_H

#include <stdbool.h>
#include <stdio.h>

#include "proto/export/colors.h"

typedef struct karst_obj {
    FILE *file;
    const karst_colors *palette;
    double zero[3];
    uint64_t position_count, normal_count;
} karst_obj;

/* It borrows the file and the palette. Positions are measured from the corner of tile `anchor`, or
 * from the world's origin if that is NULL. Both calls give false, with errno, if a write fails. */
bool karst_obj_begin(karst_obj *obj, FILE *file, const karst_colors *palette,
                     const karst_tile_key *anchor);
/* `numbers` come from karst_weld, or are NULL if no tile is to share a vertex. */
bool karst_obj_add(karst_obj *obj, karst_tile_key key, const karst_mesh *mesh,
                   const uint64_t *numbers);

#endif

/* A welder numbers the vertices of tiles of one LOD, so that those in one place are one vertex. It
 * remembers only those on the tiles' borders. */
#ifndef KARST_PROTO_EXPORT_WELD_H
#define KARST_PROTO_EXPORT_WELD_H

#include "base/buffer.h"
#include "base/table.h"
#include "core/karst_core.h"

/* A zeroed welder is ready. */
typedef struct karst_welder {
    karstd_table places;
    karst_buffer numbers;
    uint64_t count; /* This many numbers have been given out, from 0 on. */
} karst_welder;

/* It gives the number of each vertex, or NULL if there is no memory. New places get the next
 * numbers, in order. The array lives until the next call. A blended mesh cannot be welded, since it
 * has copies of vertices within the tile. */
const uint64_t *karst_weld(karst_welder *welder, karst_tile_key key, const karst_mesh *mesh);

void karst_welder_free(karst_welder *welder);

#endif

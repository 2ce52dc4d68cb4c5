/* This is the set of tiles that rays from near a camera have entered. It has a bit for each tile in
 * a window around the camera, at each LOD that can be split. */
#ifndef KARST_RUNTIME_VIEWS_SEEN_H
#define KARST_RUNTIME_VIEWS_SEEN_H

#include <stdbool.h>

#include "core/karst_core.h"

enum {
    KARST_SEEN_SIDE = 32 /* A window is this many tiles wide, which is more than any LOD reaches. */
};

typedef struct karst_seen {
    struct karst_seen_window {
        int32_t low[3];
        uint32_t rows[KARST_SEEN_SIDE][KARST_SEEN_SIDE]; /* They go by z and y. Bits go by x. */
    } windows[KARST_LOD_MAX];                            /* The first is of LOD 1. */
} karst_seen;

/* Centres the windows on a place, and forgets the tiles that leave them. */
void karst_seen_center(karst_seen *seen, const double place[3]);

/* The LOD is at least 1. Nothing is known of a tile outside the window, so it counts as seen. */
static inline bool karst_seen_has(const karst_seen *seen, karst_tile_key key)
{
    const struct karst_seen_window *window = &seen->windows[key.lod - 1];
    uint32_t x = (uint32_t)(key.x - window->low[0]), y = (uint32_t)(key.y - window->low[1]),
             z = (uint32_t)(key.z - window->low[2]);
    return (x | y | z) >= KARST_SEEN_SIDE || window->rows[z][y] >> x & 1;
}

/* Adds a tile and all that contain it. */
void karst_seen_add(karst_seen *seen, karst_tile_key key);

#endif

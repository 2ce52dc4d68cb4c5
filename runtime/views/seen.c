#include "runtime/views/seen.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void move_window(struct karst_seen_window *window, const int32_t low[3])
{
    struct karst_seen_window old = *window;
    *window = (struct karst_seen_window){{low[0], low[1], low[2]}};
    int32_t shift = low[0] - old.low[0];
    for (int32_t z = 0; z < KARST_SEEN_SIDE && abs(shift) < KARST_SEEN_SIDE; z++) {
        for (int32_t y = 0; y < KARST_SEEN_SIDE; y++) {
            uint32_t old_y = (uint32_t)(y + low[1] - old.low[1]),
                     old_z = (uint32_t)(z + low[2] - old.low[2]);
            uint32_t row = (old_y | old_z) < KARST_SEEN_SIDE ? old.rows[old_z][old_y] : 0;
            window->rows[z][y] = shift < 0 ? row << -shift : row >> shift;
        }
    }
}

void karst_seen_center(karst_seen *seen, const double place[3])
{
    for (int32_t lod = 1; lod <= KARST_LOD_MAX; lod++) {
        int32_t low[3];
        for (int axis = 0; axis < 3; axis++)
            low[axis] =
                (int32_t)round(place[axis] / (KARST_TILE_CELLS << lod)) - KARST_SEEN_SIDE / 2;
        if (memcmp(low, seen->windows[lod - 1].low, sizeof low) != 0)
            move_window(&seen->windows[lod - 1], low);
    }
}

void karst_seen_add(karst_seen *seen, karst_tile_key key)
{
    for (; key.lod <= KARST_LOD_MAX;
         key = (karst_tile_key){key.lod + 1, key.x >> 1, key.y >> 1, key.z >> 1}) {
        struct karst_seen_window *window = &seen->windows[key.lod - 1];
        if (!karst_seen_has(seen, key))
            window->rows[key.z - window->low[2]][key.y - window->low[1]] |=
                UINT32_C(1) << (key.x - window->low[0]);
    }
}

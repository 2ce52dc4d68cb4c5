/* The yardstick: stb_perlin's fBm, 4 octaves from a spacing of 64, over a brick. It is compiled
 * here from Debian's header so that it is tuned for this processor. */
#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_perlin.h>

#include "tests/bench/native/bench.h"

/* Exported, so that the compiler has to fill it. */
BENCH_API float bench_stb_brick[KARST_BRICK_SIDE][KARST_BRICK_SIDE][KARST_BRICK_SIDE];

static float coordinate(int32_t tile, int sample)
{
    return (float)(tile * KARST_TILE_CELLS + sample - 1) / 64;
}

BENCH_STAGE(stb_perlin)
{
    karst_tile_key key = tile->key;
    for (int z = 0; z < KARST_BRICK_SIDE; z++) {
        for (int y = 0; y < KARST_BRICK_SIDE; y++) {
            for (int x = 0; x < KARST_BRICK_SIDE; x++)
                bench_stb_brick[z][y][x] = stb_perlin_fbm_noise3(
                    coordinate(key.x, x), coordinate(key.y, y), coordinate(key.z, z), 2, 0.5F, 4);
        }
    }
    return sizeof bench_stb_brick;
}

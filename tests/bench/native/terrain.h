/* Samples of the tiles of any layout, for terrain.py. */
#ifndef KARST_BENCH_TERRAIN_H
#define KARST_BENCH_TERRAIN_H

#include <stdbool.h>

#include "tests/bench/native/bench.h"

typedef struct bench_sample bench_sample;

/* Makes the largest height map that there may be, for the layouts of later samples. */
BENCH_API bool bench_image_make(void);

/* Draws tiles of one LOD from within the strates and under the highest ground, around tile
 * (center, center) of LOD 0, until `wanted` have a surface or a hundred times as many were tried.
 * NULL on failure. It lives as long as the process. */
BENCH_API bench_sample *bench_sample_draw(const char *layout, int32_t lod, int32_t center,
                                          int32_t wanted);

/* The same tiles in another layout. */
BENCH_API bench_sample *bench_sample_twin(const bench_sample *sample, const char *layout);

/* Of the tiles drawn that have no surface, the share that is proven so. */
BENCH_API double bench_sample_proven(const bench_sample *sample);

/* Make and compress each tile that has a surface, and try to prove each tile that was drawn. Both
 * return the number of tiles. */
BENCH_API size_t bench_sample_make(const bench_sample *sample);
BENCH_API size_t bench_sample_prove(const bench_sample *sample);

/* Makes them a few times over, on one thread or shared between two. */
BENCH_API size_t bench_sample_share(const bench_sample *sample, bool with_second);

#endif

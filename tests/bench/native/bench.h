/* What the timed stages share. They are built into one library, which stages.py loads, so that
 * Karst and its peers can take turns within one process. */
#ifndef KARST_BENCH_H
#define KARST_BENCH_H

#include "core/karst_core.h"

#ifdef __cplusplus
#define BENCH_API extern "C" KARST_API
#else
#define BENCH_API KARST_API
#endif

enum {
    BENCH_TILES_MAX = 256,
    BENCH_POINTS = KARST_TILE_CELLS + 1 /* Along each axis of a tile's own lattice. */
};

/* One tile's inputs, made before any timing. They live as long as the process. */
typedef struct bench_tile {
    size_t index; /* Below BENCH_TILES_MAX, for a stage's own notes. */
    karst_tile_key key;
    int16_t density[KARST_BRICK_SAMPLES];
    karst_mesh mesh; /* Without skirts. */
} bench_tile;

/* Does one tile's work, and returns how much it made (bytes, triangles), or 0 if it failed. */
typedef size_t bench_stage(const bench_tile *tile);

/* Starts the definition of a stage that Python finds by its name. */
#define BENCH_STAGE(name)               \
    BENCH_API bench_stage bench_##name; \
    size_t bench_##name(const bench_tile *tile)

/* Makes the inputs for `count` tiles of a preset. Returns NULL, or what went wrong. */
BENCH_API const char *bench_open(const char *preset, uint64_t seed, const karst_tile_key *keys,
                                 size_t count);

/* The name of the instruction set that Karst's stages use. */
BENCH_API const char *bench_isa(void);

/* It has that instruction set. */
BENCH_API const karst_scratch *bench_scratch(void);

/* Runs a stage on every tile and adds up its results. 0 if it failed on any. */
BENCH_API size_t bench_run(bench_stage *stage);
BENCH_API size_t bench_run_some(bench_stage *stage, size_t count);

/* The angle in degrees that this share of the normals inside lean tiles keeps to, from those of
 * packed tiles. */
BENCH_API double bench_lean_error(double share);

/* Copies the densities of lattice points 0 to 32, which are all that a mesh spans. */
BENCH_API void bench_copy_lattice(size_t index, int16_t *points);

#endif

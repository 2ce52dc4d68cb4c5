/* The conformance corpus is a list of small worlds that between them use all that the core can do,
 * some tiles of each, and a golden hash for every stage of those tiles. It only ever grows at its
 * end. */
#ifndef KARST_CHECK_CORPUS_H
#define KARST_CHECK_CORPUS_H

#include "core/field/recipe.h"
#include "core/karst_check.h"
#include "core/karst_corpus.h"
#include "core/scratch.h"

/* What a build makes of one tile is flattened, stage by stage, to lists of numbers. */

enum {
    KARST_CHECK_STAGES = KARST_CHECK_LEAN + 1,
    KARST_CHECK_PROPS_MAX = 512,
    KARST_CHECK_QUERY_BYTES = 7 << 20
};

uint64_t karst_values_hash(const karst_values *values);

/* It gives the index of the one value that keeps the list from having that hash, and what that
 * value should be. The index is -1 if more than one is wrong. */
int32_t karst_values_locate(const karst_values *values, uint64_t hash, int32_t *expected);

typedef struct karst_case {
    const char *name;
    uint64_t seed;
    /* A short recipe leaves out the defaults. Its lengths are whole voxels, its ratios are
     * percentages, and its choices and materials go by name. An `expression` lists its steps with
     * each one after its operands. `steps` gives them as a recipe does. An `asset` has the name of
     * one of karst_case_assets. With a # in place of its =, a value is given as the recipe keeps
     * it. */
    const char *short_recipe;
    const karst_stroke2 *strokes; /* They make up one edit. */
    uint32_t stroke_count;
} karst_case;

/* A case whose name is this and then a preset's has exactly that preset's recipe. */
#define KARST_PRESET_CASE "preset-"

enum {
    KARST_CASE_ASSETS = 3,
    KARST_CASE_ASSET_BYTES = 1 << 15 /* None has more. */
};

typedef struct karst_case_asset {
    const char *name;
    /* It gives the asset's size. `work` has KARST_CHECK_QUERY_BYTES. */
    size_t (*write)(uint8_t *asset, void *work);
    karst_asset asset; /* It has no bytes. */
} karst_case_asset;

extern const karst_case_asset karst_case_assets[KARST_CASE_ASSETS];

typedef struct karst_golden {
    int32_t case_index;
    karst_tile_key key;
    uint64_t hashes[KARST_CHECK_STAGES]; /* A stage that is newer than the row has 0. */
} karst_golden;

extern const karst_case karst_cases[];
extern const int32_t karst_case_count;

/* They come in the order of their cases. */
extern const karst_golden karst_goldens[];
extern const int32_t karst_golden_count;

/* It returns false if the short recipe names something that does not exist. */
bool karst_short_recipe_read(const char *short_recipe, karst_layout *layout);

enum {
    KARST_CASE_TILES_MAX = 256,
    KARST_CASE_RECIPE_MAX = 1 << 16,
    KARST_CASE_POOL = 24 << 20 /* This many bytes hold a case's plan and edits. */
};

/* This is all that it takes to run cases, in karst_check_size() bytes. */
struct karst_checker {
    karst_scratch *scratch;
    const karst_plan *plan; /* It is that of the loaded case, with its edits. */
    karst_self_test_result result;
    size_t recipe_size, pool_used;
    karst_layout layout;
    karst_corpus_world world;
    karst_tile_key tiles[KARST_CASE_TILES_MAX];
    karst_asset assets[KARST_CASE_ASSETS]; /* They are made when a case first names one. */
    uint8_t asset_bytes[KARST_CASE_ASSETS][KARST_CASE_ASSET_BYTES];
    karst_values values;
    int16_t brick[KARST_BRICK_SAMPLES]; /* Making a stage works in these three. */
    karst_prop props[KARST_CHECK_PROPS_MAX];
    uint64_t query_memory[KARST_CHECK_QUERY_BYTES / sizeof(uint64_t)];
    uint8_t recipe[KARST_CASE_RECIPE_MAX];
    _Alignas(KARST_ALIGNMENT) uint8_t pool[KARST_CASE_POOL];
};

void karst_checker_make_assets(karst_checker *checker);

karst_status karst_checker_load_case(karst_checker *checker, const karst_case *world);

/* It does the same with the checker's layout as it stands, in place of the case's. */
karst_status karst_checker_build(karst_checker *checker, const karst_case *world);

#endif

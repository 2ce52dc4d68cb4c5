/* The conformance corpus: small worlds that between them use all that the core can do, some tiles
 * of each, and a golden hash for every stage of those tiles. It only ever grows at its end. */
#ifndef KARST_CHECK_CORPUS_H
#define KARST_CHECK_CORPUS_H

#include "core/check/values.h"
#include "core/field/recipe.h"

typedef struct karst_case {
    const char *name;
    uint64_t seed;
    /* A recipe without its defaults, where lengths are whole voxels, ratios are percentages, and
     * choices and materials go by name. */
    const char *sketch;
    const karst_stroke *strokes; /* One edit. */
    uint32_t stroke_count;
} karst_case;

typedef struct karst_golden {
    int32_t case_index;
    karst_tile_key key;
    uint64_t hashes[KARST_CHECK_STAGES];
} karst_golden;

extern const karst_case karst_cases[];
extern const int32_t karst_case_count;

/* In the order of their cases. */
extern const karst_golden karst_goldens[];
extern const int32_t karst_golden_count;

/* False if the sketch names something that does not exist. */
bool karst_sketch_read(const char *sketch, karst_layout *layout);

enum {
    KARST_CASE_TILES_MAX = 256,
    KARST_CASE_RECIPE_MAX = 1 << 16,
    KARST_CASE_POOL = 24 << 20 /* For a case's plan and edits. */
};

/* All that it takes to run cases, in karst_check_size() bytes. */
struct karst_checker {
    karst_scratch *scratch;
    const karst_plan *plan; /* Of the case that is loaded, with its edits. */
    karst_self_test_result result;
    size_t recipe_size, pool_used;
    karst_layout layout;
    karst_corpus_world world;
    karst_tile_key tiles[KARST_CASE_TILES_MAX];
    karst_values values;
    int16_t brick[KARST_BRICK_SAMPLES]; /* Making a stage works in these two. */
    karst_prop props[KARST_CHECK_PROPS_MAX];
    uint8_t recipe[KARST_CASE_RECIPE_MAX];
    _Alignas(KARST_ALIGNMENT) uint8_t pool[KARST_CASE_POOL];
};

karst_status karst_checker_load_case(karst_checker *checker, const karst_case *world);

/* The same with the checker's layout as it stands, in place of the case's. */
karst_status karst_checker_build(karst_checker *checker, const karst_case *world);

#endif

/* libkarst-core: the conformance corpus result by result, for tools that compare two builds, or a
 * build and a server, and name the first sample that differs. karst_check.h only says whether any
 * does.
 *
 * The corpus is a list of small worlds, with some tiles of each. It only grows at its end. */
#ifndef KARST_CORPUS_H
#define KARST_CORPUS_H

#include "karst_asset.h"
#include "karst_edit.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each stage of a tile is flattened to one list of numbers. docs/determinism.md tells what they
 * hold. */
typedef int32_t karst_check_stage;
enum {
    KARST_CHECK_DENSITY,   /* The list is the brick's samples. */
    KARST_CHECK_MATERIALS, /* The list is the brick's bytes. */
    KARST_CHECK_PACKED,    /* The list is the packed tile's bytes. */
    KARST_CHECK_MESH,
    KARST_CHECK_QUERIES,
    KARST_CHECK_PROPS,
    KARST_CHECK_FEATURES,
    KARST_CHECK_PATHS,
    KARST_CHECK_MAPS,
    KARST_CHECK_WATER,
    KARST_CHECK_WETNESS,
    KARST_CHECK_LEAN /* The list is the lean tile's bytes, and then the normals of its mesh. */
};

/* It gives NULL past the last stage. */
KARST_API const char *karst_check_stage_name(karst_check_stage stage);

enum {
    KARST_VALUES_MAX = KARST_PACKED_MAX, /* Numbers past this many are left out. */
    KARST_CHECK_QUERY_COUNT = 9,
    KARST_CHECK_PATH_COUNT = 4,
    KARST_CHECK_WETNESS_COUNT = 32
};

typedef struct karst_values {
    int32_t count;
    int32_t at[KARST_VALUES_MAX];
} karst_values;

/* ---- This build's results ---- */

/* A checker holds one world of the corpus at a time. */
typedef struct karst_checker karst_checker;

/* It lays a checker over karst_check_size() bytes, and fails as the functions of karst_check.h do.
 */
KARST_API karst_status karst_checker_init(void *memory, size_t size, karst_isa isa,
                                          karst_checker **checker);

/* This lives in the checker until the next load, and may grow at its end. */
typedef struct karst_corpus_world {
    const char *name;
    uint64_t seed;
    const uint8_t *recipe;
    const karst_stroke2 *strokes; /* They are its one edit, if there are any. */
    const karst_tile_key *tiles;
    uint32_t recipe_size, stroke_count, tile_count;
    uint32_t stroke_size;      /* It is the size of one stroke, for karst_stroke_at. */
    const karst_asset *assets; /* The recipe names none but these. */
    uint32_t asset_count;
} karst_corpus_world;

KARST_API int32_t karst_corpus_world_count(void);

/* It fails with KARST_ERR_OUT_OF_RANGE for an index that the corpus does not have. */
KARST_API karst_status karst_checker_load(karst_checker *checker, int32_t index,
                                          const karst_corpus_world **world);

/* It makes one stage of any tile of the world that is loaded. */
KARST_API karst_status karst_checker_make(karst_checker *checker, karst_tile_key key,
                                          karst_check_stage stage, karst_values *values);

/* ---- Results that are made elsewhere ---- */

/* The stages of queries and props ask these queries, and for the props of this region. */
KARST_API void karst_check_queries(karst_tile_key key,
                                   karst_query queries[KARST_CHECK_QUERY_COUNT]);
KARST_API karst_region karst_check_region(karst_tile_key key);

/* The stage of paths asks these. Both arrays have KARST_CHECK_PATH_COUNT elements of that size. */
KARST_API void karst_check_paths(karst_tile_key key, karst_query2 *queries, size_t size);
KARST_API void karst_values_of_paths(const karst_answer2 *answers, size_t size,
                                     karst_values *values);

/* The stage of wetness does likewise, with KARST_CHECK_WETNESS_COUNT elements. */
KARST_API void karst_check_wetness(karst_tile_key key, karst_query2 *queries, size_t size);
KARST_API void karst_values_of_wetness(const karst_answer2 *answers, size_t size,
                                       karst_values *values);

KARST_API void karst_values_of_answers(const karst_answer answers[KARST_CHECK_QUERY_COUNT],
                                       karst_values *values);
KARST_API void karst_values_of_props(const karst_prop *props, uint32_t count, karst_values *values);

#ifdef __cplusplus
}
#endif

#endif

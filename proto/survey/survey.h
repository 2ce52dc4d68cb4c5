/* A survey is a question about a world that is not a tile: a batch of queries, the props of a
 * region, or its manifest. The server and the offline karst command both answer through here. */
#ifndef KARST_PROTO_SURVEY_H
#define KARST_PROTO_SURVEY_H

#include "core/karst_query.h"
#include "proto/json/write.h"
#include "proto/terrain.h"

enum {
    KARST_SURVEY_QUERIES_MAX = 4096,
    KARST_SURVEY_PROPS_MAX = 32768,
    KARST_SURVEY_FEATURES_MAX = 16384 /* With the points of routes. */
};

typedef enum karst_survey_kind {
    KARST_SURVEY_QUERIES,
    KARST_SURVEY_PROPS,
    KARST_SURVEY_MANIFEST
} karst_survey_kind;

typedef struct karst_survey {
    karst_survey_kind kind;
    karst_region region;
    karst_buffer queries; /* Of karst_query. */
    karst_buffer result;  /* karst_answer, karst_prop, or the manifest's text. */
} karst_survey;

void karst_survey_free(karst_survey *survey);

/* Checks a survey, and that it samples at most about `work_limit` blocks of 16 voxels cubed. */
karst_status karst_survey_check(const karst_survey *survey, const karst_plan *plan,
                                uint64_t work_limit, karst_problem *problem);

/* Fills in the result of a survey that has passed its check. */
karst_status karst_survey_run(karst_survey *survey, const karst_terrain *terrain,
                              karst_scratch *scratch, karst_problem *problem);

/* ---- manifest.c ---- */

karst_status karst_manifest_write(const karst_terrain *terrain, const karst_region *region,
                                  karst_buffer *text, karst_problem *problem);

/* ---- text.c ---- */

/* From KARST_QUERY_POINT on, and then NULL. */
extern const char *const karst_query_kinds[];

/* Reads {"queries": [...]} into a survey. */
karst_status karst_survey_read_queries(const char *file_name, const void *text, size_t size,
                                       karst_survey *survey, karst_problem *problem);

json_t *karst_json_answer(const karst_answer *answer, karst_legend legend);

/* The result of queries or props. */
json_t *karst_json_survey(const karst_survey *survey, karst_legend legend, uint64_t revision);

#endif

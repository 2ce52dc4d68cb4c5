#include "proto/survey/survey.h"

#include <inttypes.h>

#include "base/numbers.h"

enum {
    BLOCKS_PER_TILE = 8,
    /* Listing a strate's features over this many voxels squared costs about as much as a block. */
    MANIFEST_PATCH = 64
};

void karst_survey_free(karst_survey *survey)
{
    karst_buffer_free(&survey->queries);
    karst_buffer_free(&survey->result);
}

static bool is_in_world(karst_point place)
{
    const int64_t edge = (int64_t)KARST_WORLD_EDGE * KARST_UNIT;
    return karst_lesser(place.x, karst_lesser(place.y, place.z)) >= -edge &&
           karst_greater(place.x, karst_greater(place.y, place.z)) < edge;
}

static karst_status weigh_queries(const karst_buffer *all, uint64_t *work, karst_problem *problem)
{
    const karst_query *queries = (const void *)all->bytes;
    size_t count = all->size / sizeof *queries;
    if (count > KARST_SURVEY_QUERIES_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "a batch of %zu queries is over the limit of %d", count,
                          KARST_SURVEY_QUERIES_MAX);
    for (size_t i = 0; i < count; i++) {
        const char *fault = karst_query_fault(&queries[i]);
        if (fault)
            return karst_fail(problem,
                              is_in_world(queries[i].position) ? KARST_ERR_BAD_REQUEST
                                                               : KARST_ERR_OUT_OF_RANGE,
                              "query %zu: %s", i + 1, fault);
        *work += karst_query_work(&queries[i]);
    }
    return KARST_OK;
}

static karst_status weigh_props(const karst_region *region, uint64_t *work, karst_problem *problem)
{
    double tiles = 1;
    for (int axis = 0; axis < 3; axis++)
        tiles *= (region->high[axis] >> 5) - (region->low[axis] >> 5) + 1;
    if (tiles > KARST_PROPS_TILES)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "the region touches %.0f tiles of LOD 0, and the limit for props is %d",
                          tiles, KARST_PROPS_TILES);
    *work = (uint64_t)tiles * BLOCKS_PER_TILE;
    return KARST_OK;
}

static karst_status weigh_manifest(const karst_region *region, const karst_plan *plan,
                                   uint64_t *work, karst_problem *problem)
{
    uint64_t patches = 1;
    for (int axis = 0; axis < 2; axis++) {
        int64_t span = (int64_t)region->high[axis] - region->low[axis] + 1;
        if (span > KARST_DESCRIBE_SPAN)
            return karst_fail(problem, KARST_ERR_TOO_LARGE,
                              "the region is %" PRId64 " voxels wide, and the limit for a "
                              "manifest is %d",
                              span, KARST_DESCRIBE_SPAN);
        patches *= (uint64_t)span / MANIFEST_PATCH + 1;
    }
    for (int32_t i = 0; karst_plan_strate(plan, i); i++) {
        const karst_strate_info *strate = karst_plan_strate(plan, i);
        *work += strate->bottom <= region->high[2] && strate->top >= region->low[2] ? patches : 1;
    }
    return KARST_OK;
}

static karst_status weigh(const karst_survey *survey, const karst_plan *plan, uint64_t *work,
                          karst_problem *problem)
{
    if (survey->kind == KARST_SURVEY_QUERIES)
        return weigh_queries(&survey->queries, work, problem);
    if (karst_region_check(&survey->region) != KARST_OK)
        return karst_fail(problem, KARST_ERR_OUT_OF_RANGE,
                          "the region is empty, or leaves the world, which ends %d voxels from "
                          "the origin",
                          KARST_WORLD_EDGE);
    return survey->kind == KARST_SURVEY_PROPS
               ? weigh_props(&survey->region, work, problem)
               : weigh_manifest(&survey->region, plan, work, problem);
}

karst_status karst_survey_check(const karst_survey *survey, const karst_plan *plan,
                                uint64_t work_limit, karst_problem *problem)
{
    uint64_t work = 0;
    if (weigh(survey, plan, &work, problem) != KARST_OK)
        return problem->status;
    if (work <= work_limit)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_TOO_LARGE,
                      "the request may sample %" PRIu64 " blocks, and the limit is %" PRIu64
                      " (query_work); ask for less at a time",
                      work, work_limit);
}

static karst_status run_queries(karst_survey *survey, const karst_plan *plan,
                                karst_scratch *scratch)
{
    size_t count = survey->queries.size / sizeof(karst_query);
    void *answers = karst_buffer_reserve(&survey->result, (count + 1) * sizeof(karst_answer));
    if (!answers)
        return KARST_ERR_NO_MEMORY;
    survey->result.size = count * sizeof(karst_answer);
    return karst_query_run(plan, scratch, (const void *)survey->queries.bytes, (uint32_t)count,
                           answers);
}

static karst_status run_props(karst_survey *survey, const karst_plan *plan, karst_scratch *scratch,
                              uint32_t *count)
{
    void *props =
        karst_buffer_reserve(&survey->result, KARST_SURVEY_PROPS_MAX * sizeof(karst_prop));
    if (!props)
        return KARST_ERR_NO_MEMORY;
    karst_status status =
        karst_props(plan, scratch, &survey->region, props, KARST_SURVEY_PROPS_MAX, count);
    survey->result.size = *count <= KARST_SURVEY_PROPS_MAX ? *count * sizeof(karst_prop) : 0;
    return status;
}

karst_status karst_survey_run(karst_survey *survey, const karst_terrain *terrain,
                              karst_scratch *scratch, karst_problem *problem)
{
    survey->result.size = 0;
    if (survey->kind == KARST_SURVEY_MANIFEST)
        return karst_manifest_write(terrain, &survey->region, &survey->result, problem);
    uint32_t props = 0;
    karst_status status = survey->kind == KARST_SURVEY_QUERIES
                              ? run_queries(survey, terrain->plan, scratch)
                              : run_props(survey, terrain->plan, scratch, &props);
    if (status != KARST_OK)
        return karst_fail(problem, status, "%s", karst_status_text(status));
    if (props > KARST_SURVEY_PROPS_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "the region has %u props, and the limit is %d; ask for a smaller one",
                          props, KARST_SURVEY_PROPS_MAX);
    return KARST_OK;
}

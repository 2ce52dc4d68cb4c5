#include "runtime/worlds/lookup.h"

#include <inttypes.h>

#include "base/numbers.h"

enum {
    BLOCKS_PER_TILE = 8,
    /* Listing a strate's features over this many voxels squared costs about as much as a block. */
    MANIFEST_PATCH = 64
};

void karst_lookup_free(karst_lookup *lookup)
{
    karst_buffer_free(&lookup->queries);
    karst_buffer_free(&lookup->result);
}

/* ---- Estimating the work ---- */

static bool is_in_world(karst_point place)
{
    const int64_t edge = (int64_t)KARST_WORLD_EDGE * KARST_UNIT;
    return karst_lesser(place.x, karst_lesser(place.y, place.z)) >= -edge &&
           karst_greater(place.x, karst_greater(place.y, place.z)) < edge;
}

static karst_status estimate_queries(const karst_buffer *all, uint64_t *work,
                                     karst_problem *problem)
{
    const karst_query *queries = (const void *)all->bytes;
    size_t count = all->size / sizeof *queries;
    if (count > KARST_LOOKUP_QUERIES_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "a batch of %zu queries is over the limit of %d", count,
                          KARST_LOOKUP_QUERIES_MAX);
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

static karst_status estimate_props(const karst_region *region, uint64_t *work,
                                   karst_problem *problem)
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

static karst_status estimate_manifest(const karst_region *region, const karst_plan *plan,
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

static karst_status estimate(const karst_lookup *lookup, const karst_plan *plan, uint64_t *work,
                             karst_problem *problem)
{
    if (lookup->kind == KARST_LOOKUP_QUERIES)
        return estimate_queries(&lookup->queries, work, problem);
    if (karst_region_check(&lookup->region) != KARST_OK)
        return karst_fail(problem, KARST_ERR_OUT_OF_RANGE,
                          "the region is empty, or leaves the world, which ends %d voxels from "
                          "the origin",
                          KARST_WORLD_EDGE);
    return lookup->kind == KARST_LOOKUP_PROPS
               ? estimate_props(&lookup->region, work, problem)
               : estimate_manifest(&lookup->region, plan, work, problem);
}

karst_status karst_lookup_check(const karst_lookup *lookup, const karst_plan *plan,
                                uint64_t work_limit, karst_problem *problem)
{
    uint64_t work = 0;
    if (estimate(lookup, plan, &work, problem) != KARST_OK)
        return problem->status;
    if (work <= work_limit)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_TOO_LARGE,
                      "the request may sample %" PRIu64 " blocks, and the limit is %" PRIu64
                      " (query_work); ask for less at a time",
                      work, work_limit);
}

/* ---- The manifest ---- */

typedef struct listing {
    const karst_plan *plan;
    json_t *features, *routes;
    int64_t count;
    const atomic_bool *is_cancelled;
} listing;

static const char *strate_name(const listing *all, int32_t strate)
{
    return karst_plan_strate(all->plan, strate)->name;
}

static void add_feature(void *context, int32_t strate, const karst_feature *feature)
{
    listing *all = context;
    if (++all->count > KARST_LOOKUP_FEATURES_MAX)
        return;
    json_t *entry =
        json_pack("{so ss ss so so}", "id", karst_json_id(feature->id), "kind", feature->kind,
                  "strate", strate_name(all, strate), "center", karst_json_point(feature->center),
                  "influence", karst_json_region(&feature->influence));
    if (feature->from || feature->to)
        entry = karst_json_with(
            entry, "links",
            json_pack("[oo]", karst_json_id(feature->from), karst_json_id(feature->to)));
    all->features = karst_json_append(all->features, entry);
}

static void add_route(void *context, int32_t strate, const karst_route *route)
{
    listing *all = context;
    all->count += route->point_count;
    if (all->count > KARST_LOOKUP_FEATURES_MAX)
        return;
    json_t *points = json_array();
    for (int32_t i = 0; i < route->point_count; i++)
        points = karst_json_append(points, karst_json_point(route->points[i]));
    all->routes = karst_json_append(
        all->routes, json_pack("{so ss ss so}", "id", karst_json_id(route->id), "kind", route->kind,
                               "strate", strate_name(all, strate), "points", points));
}

static int32_t is_pointless(void *context)
{
    const listing *all = context;
    return all->count > KARST_LOOKUP_FEATURES_MAX || (all->is_cancelled && *all->is_cancelled);
}

static karst_status write_manifest(const karst_terrain *terrain, karst_lookup *lookup,
                                   karst_problem *problem)
{
    const karst_region *region = &lookup->region;
    listing all = {terrain->plan, json_array(), json_array(), 0, lookup->is_cancelled};
    karst_status status = karst_describe_until(
        terrain->plan, region, &(karst_observer){&all, add_feature, add_route}, is_pointless);
    json_t *manifest =
        json_pack("{so so so so}", "terrain_id", karst_json_hash(terrain->id), "region",
                  karst_json_region(region), "features", all.features, "routes", all.routes);
    if (status != KARST_OK)
        json_decref(manifest);
    else if (!karst_json_print(karst_json_with_plan(manifest, terrain->plan), true,
                               &lookup->result))
        status = KARST_ERR_NO_MEMORY;
    if (all.count > KARST_LOOKUP_FEATURES_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "the region has over %d features and points of routes; ask for a "
                          "smaller one",
                          KARST_LOOKUP_FEATURES_MAX);
    return status == KARST_OK ? KARST_OK
                              : karst_fail(problem, status, "%s", karst_status_text(status));
}

/* ---- Running ---- */

static karst_status run_queries(karst_lookup *lookup, const karst_plan *plan,
                                karst_scratch *scratch)
{
    size_t count = lookup->queries.size / sizeof(karst_query);
    void *answers = karst_buffer_reserve(&lookup->result, (count + 1) * sizeof(karst_answer));
    if (!answers)
        return KARST_ERR_NO_MEMORY;
    lookup->result.size = count * sizeof(karst_answer);
    return karst_query_run(plan, scratch, (const void *)lookup->queries.bytes, (uint32_t)count,
                           answers);
}

static karst_status run_props(karst_lookup *lookup, const karst_plan *plan, karst_scratch *scratch,
                              uint32_t *count)
{
    void *props =
        karst_buffer_reserve(&lookup->result, KARST_LOOKUP_PROPS_MAX * sizeof(karst_prop));
    if (!props)
        return KARST_ERR_NO_MEMORY;
    karst_status status =
        karst_props(plan, scratch, &lookup->region, props, KARST_LOOKUP_PROPS_MAX, count);
    lookup->result.size = *count <= KARST_LOOKUP_PROPS_MAX ? *count * sizeof(karst_prop) : 0;
    return status;
}

karst_status karst_lookup_run(karst_lookup *lookup, const karst_terrain *terrain,
                              karst_scratch *scratch, karst_problem *problem)
{
    lookup->result.size = 0;
    if (lookup->kind == KARST_LOOKUP_MANIFEST)
        return write_manifest(terrain, lookup, problem);
    uint32_t props = 0;
    karst_status status = lookup->kind == KARST_LOOKUP_QUERIES
                              ? run_queries(lookup, terrain->plan, scratch)
                              : run_props(lookup, terrain->plan, scratch, &props);
    if (status != KARST_OK)
        return karst_fail(problem, status, "%s", karst_status_text(status));
    if (props > KARST_LOOKUP_PROPS_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "the region has %u props, and the limit is %d; ask for a smaller one",
                          props, KARST_LOOKUP_PROPS_MAX);
    return KARST_OK;
}

json_t *karst_json_lookup(const karst_lookup *lookup, karst_legend legend, uint64_t revision)
{
    const karst_buffer *result = &lookup->result;
    bool props = lookup->kind == KARST_LOOKUP_PROPS;
    json_t *list = json_array();
    for (size_t at = 0; at < result->size;
         at += props ? sizeof(karst_prop) : sizeof(karst_answer)) {
        const void *item = result->bytes + at;
        list = karst_json_append(list, props ? karst_json_prop(item, legend)
                                             : karst_json_answer(item, legend));
    }
    return json_pack("{sI so}", "revision", (json_int_t)revision, props ? "props" : "answers",
                     list);
}

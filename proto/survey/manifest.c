/* The manifest of a region, as canonical JSON. */
#include "proto/survey/survey.h"

typedef struct listing {
    const karst_plan *plan;
    json_t *features, *routes;
    int64_t count;
} listing;

static const char *strate_name(const listing *all, int32_t strate)
{
    return karst_plan_strate(all->plan, strate)->name;
}

static void add_feature(void *context, int32_t strate, const karst_feature *feature)
{
    listing *all = context;
    if (++all->count > KARST_SURVEY_FEATURES_MAX)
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
    if (all->count > KARST_SURVEY_FEATURES_MAX)
        return;
    json_t *points = json_array();
    for (int32_t i = 0; i < route->point_count; i++)
        points = karst_json_append(points, karst_json_point(route->points[i]));
    all->routes = karst_json_append(
        all->routes, json_pack("{so ss ss so}", "id", karst_json_id(route->id), "kind", route->kind,
                               "strate", strate_name(all, strate), "points", points));
}

karst_status karst_manifest_write(const karst_terrain *terrain, const karst_region *region,
                                  karst_buffer *text, karst_problem *problem)
{
    listing all = {terrain->plan, json_array(), json_array(), 0};
    karst_status status =
        karst_describe(terrain->plan, region, &(karst_observer){&all, add_feature, add_route});
    json_t *manifest =
        json_pack("{so so so so}", "terrain_id", karst_json_hash(terrain->id), "region",
                  karst_json_region(region), "features", all.features, "routes", all.routes);
    if (!karst_json_print(karst_json_with_plan(manifest, terrain->plan), true, text))
        status = KARST_ERR_NO_MEMORY;
    if (all.count > KARST_SURVEY_FEATURES_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "the region has over %d features and points of routes; ask for a "
                          "smaller one",
                          KARST_SURVEY_FEATURES_MAX);
    return status == KARST_OK ? KARST_OK
                              : karst_fail(problem, status, "%s", karst_status_text(status));
}

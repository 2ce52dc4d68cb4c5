#include "runtime/worlds/manifest.h"

#include <stdio.h>
#include <string.h>

#include "base/process.h"

enum {
    FEATURE_BYTES = 384 /* A feature takes about this much, as it is listed and as text. */
};

/* The core's pointers do not outlast its callbacks, so both of these have copies. */
typedef struct listed_feature {
    karst_feature feature;
    int32_t strate;
    char kind[KARST_NAME_SIZE];
} listed_feature;

typedef struct listed_route {
    uint64_t id;
    int32_t strate, point_count;
    size_t first_point;
    char kind[KARST_NAME_SIZE];
} listed_route;

void karst_manifest_free(karst_manifest *manifest)
{
    karst_buffer_free(&manifest->features);
    karst_buffer_free(&manifest->routes);
    karst_buffer_free(&manifest->points);
    karst_buffer_free(&manifest->frame);
    *manifest = (karst_manifest){0};
}

/* ---- Listing ---- */

static void append(karst_manifest *manifest, karst_buffer *buffer, const void *bytes, size_t size)
{
    manifest->lacks_memory |= !karst_buffer_append(buffer, bytes, size);
}

static void add_feature(void *context, int32_t strate, const karst_feature *feature)
{
    karst_manifest *manifest = context;
    if (++manifest->count > KARST_MANIFEST_FEATURES_MAX)
        return;
    listed_feature entry = {*feature, strate};
    (void)snprintf(entry.kind, sizeof entry.kind, "%s", feature->kind);
    append(manifest, &manifest->features, &entry, sizeof entry);
}

static void add_route(void *context, int32_t strate, const karst_route *route)
{
    karst_manifest *manifest = context;
    manifest->count += (size_t)route->point_count;
    if (manifest->count > KARST_MANIFEST_FEATURES_MAX)
        return;
    listed_route entry = {route->id, strate, route->point_count,
                          manifest->points.size / sizeof(karst_point)};
    (void)snprintf(entry.kind, sizeof entry.kind, "%s", route->kind);
    append(manifest, &manifest->routes, &entry, sizeof entry);
    append(manifest, &manifest->points, route->points,
           (size_t)route->point_count * sizeof(karst_point));
}

static int32_t pauses(void *context)
{
    const karst_manifest *manifest = context;
    return manifest->count > KARST_MANIFEST_FEATURES_MAX ||
           manifest->pacer.pauses(manifest->pacer.context, manifest->count * FEATURE_BYTES);
}

static karst_status list(karst_manifest *manifest, const karst_terrain *terrain,
                         const karst_region *region, karst_problem *problem)
{
    karst_status status = karst_describe_resume(terrain->plan, region,
                                                &(karst_observer){manifest, add_feature, add_route},
                                                &manifest->listed, pauses);
    if (status != KARST_OK)
        return karst_fail(problem, status, "%s", karst_status_text(status));
    if (manifest->count > KARST_MANIFEST_FEATURES_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "the region has over %d features and points of routes; ask for a "
                          "smaller one",
                          KARST_MANIFEST_FEATURES_MAX);
    if (!manifest->listed.is_done)
        return KARST_OK;
    json_t *frame = json_pack("{so so s[] s[]}", "terrain_id", karst_json_hash(terrain->id),
                              "region", karst_json_region(region), "features", "routes");
    manifest->lacks_memory |=
        !karst_json_print(karst_json_with_plan(frame, terrain->plan), true, &manifest->frame);
    append(manifest, &manifest->frame, "", 1);
    return KARST_OK;
}

/* ---- Printing ---- */

static json_t *json_of_feature(const listed_feature *entry, const karst_plan *plan)
{
    const karst_feature *feature = &entry->feature;
    json_t *value = json_pack("{so ss ss so so}", "id", karst_json_id(feature->id), "kind",
                              entry->kind, "strate", karst_plan_strate(plan, entry->strate)->name,
                              "center", karst_json_point(feature->center), "influence",
                              karst_json_region(&feature->influence));
    if (!feature->from && !feature->to)
        return value;
    return karst_json_with(
        value, "links",
        json_pack("[oo]", karst_json_id(feature->from), karst_json_id(feature->to)));
}

static json_t *json_of_route(const listed_route *entry, const karst_point *all_points,
                             const karst_plan *plan)
{
    json_t *points = json_array();
    for (int32_t i = 0; i < entry->point_count; i++)
        points =
            karst_json_append(points, karst_json_point(all_points[entry->first_point + (size_t)i]));
    return json_pack("{so ss ss so}", "id", karst_json_id(entry->id), "kind", entry->kind, "strate",
                     karst_plan_strate(plan, entry->strate)->name, "points", points);
}

/* It prints the frame up to the end of `opening`. A string cannot hold that, since its quotes would
 * be escaped. */
static void print_frame_through(karst_manifest *manifest, const char *opening, karst_buffer *text)
{
    const char *from = (const char *)manifest->frame.bytes + manifest->frame_done;
    size_t size = (size_t)(strstr(from, opening) - from) + strlen(opening);
    append(manifest, text, from, size);
    manifest->frame_done += size;
}

/* It returns false after the last piece. The frame's keys are sorted, so the features come before
 * the routes. */
static bool print_next(karst_manifest *manifest, const karst_plan *plan, karst_buffer *text)
{
    const listed_feature *features = (const void *)manifest->features.bytes;
    const listed_route *routes = (const void *)manifest->routes.bytes;
    if (manifest->lacks_memory)
        return false;
    json_t *item = NULL;
    size_t index = 0;
    if (manifest->features_done < manifest->features.size / sizeof *features) {
        index = manifest->features_done++;
        if (index == 0)
            print_frame_through(manifest, "\"features\":[", text);
        item = json_of_feature(&features[index], plan);
    } else if (manifest->routes_done < manifest->routes.size / sizeof *routes) {
        index = manifest->routes_done++;
        if (index == 0)
            print_frame_through(manifest, "\"routes\":[", text);
        item = json_of_route(&routes[index], (const void *)manifest->points.bytes, plan);
    } else {
        print_frame_through(manifest, "}\n", text);
        return false;
    }
    manifest->lacks_memory |= !karst_json_print_item(item, true, index == 0, text);
    return true;
}

karst_status karst_manifest_write(karst_manifest *manifest, const karst_terrain *terrain,
                                  const karst_region *region, karst_pacer pacer, karst_buffer *text,
                                  karst_problem *problem)
{
    manifest->pacer = pacer;
    if (!manifest->listed.is_done && list(manifest, terrain, region, problem) != KARST_OK)
        return problem->status;
    while (manifest->listed.is_done && !manifest->is_done) {
        manifest->is_done = !print_next(manifest, terrain->plan, text);
        if (!manifest->is_done && pauses(manifest))
            break;
    }
    return manifest->lacks_memory ? karstd_no_memory("the manifest", problem) : KARST_OK;
}

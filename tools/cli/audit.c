/* This file is `karst audit`. */
#include <inttypes.h>
#include <stdio.h>

#include "base/numbers.h"
#include "tools/cli/numbers.h"
#include "tools/cli/region.h"
#include "tools/cli/report.h"
#include "tools/cli/source.h"

static const cli_flag tiles_flag = {"--tiles", NULL, "N",
                                    "tiles to check the bounds of, at each LOD (default 400)"};

enum {
    /* The default region reaches this many voxels from the origin along x and y. */
    USUAL_REACH = 768
};

typedef struct audit {
    cli_call *call;
    const karst_plan *plan;
    karst_scratch *scratch;
    karst_region region;
    int64_t routes, tiles;
} audit;

static void fail_at(const audit *on, const char *what, const char *fault, karst_point place)
{
    karst_fail(&on->call->problem, KARST_ERR_INTERNAL, "%s fails the audit at %.2f,%.2f,%.2f: %s",
               what, (double)place.x / KARST_UNIT, (double)place.y / KARST_UNIT,
               (double)place.z / KARST_UNIT, fault);
}

static void audit_route(void *context, int32_t strate, const karst_route *route)
{
    audit *on = context;
    karst_point place;
    const char *fault = on->call->problem.status == KARST_OK
                            ? karst_audit_route(on->plan, on->scratch, route, &place)
                            : NULL;
    char what[128];
    (void)snprintf(what, sizeof what, "the %s %016" PRIx64 " of strate '%s'", route->kind,
                   route->id, karst_plan_strate(on->plan, strate)->name);
    if (fault)
        fail_at(on, what, fault, place);
    on->routes++;
}

/* Every run picks the same tiles, which are spread over the region. */
static karst_tile_key pick_tile(const karst_region *region, int32_t lod, int32_t index)
{
    int32_t at[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        at[axis] = karst_pick(karst_reseed_pair(0, lod, index), axis, region->low[axis],
                              region->high[axis]) >>
                   (lod + 5);
    return (karst_tile_key){lod, at[0], at[1], at[2]};
}

static void audit_bounds(audit *on, int32_t count)
{
    cli_progress progress =
        cli_progress_begin("Checking bounds", (uint64_t)count * (KARST_LOD_MAX + 1));
    for (int32_t i = 0; i < count * (KARST_LOD_MAX + 1) && on->call->problem.status == KARST_OK;
         i++) {
        karst_tile_key key = pick_tile(&on->region, i / count, i % count);
        karst_point place;
        const char *fault = karst_audit_bounds(on->plan, on->scratch, key, &place);
        char what[128];
        (void)snprintf(what, sizeof what, "tile (%d, %d, %d) at LOD %d", key.x, key.y, key.z,
                       key.lod);
        if (fault)
            fail_at(on, what, fault, place);
        cli_progress_show(&progress, (uint64_t)++on->tiles);
    }
    cli_progress_end(&progress);
}

static karst_status choose_region(audit *on)
{
    if (cli_value(on->call, &cli_from_flag) || cli_value(on->call, &cli_to_flag))
        return cli_voxels_read(on->call, &on->region);
    const karst_strate_info *last =
        karst_plan_strate(on->plan, karst_plan_strate_at(on->plan, INT64_MIN));
    on->region = (karst_region){
        {-USUAL_REACH, -USUAL_REACH, last->bottom - KARST_TILE_CELLS},
        {USUAL_REACH - 1, USUAL_REACH - 1, karst_plan_strate(on->plan, 0)->top + KARST_TILE_CELLS}};
    return KARST_OK;
}

static karst_status run_audits(cli_source *source, int32_t tiles)
{
    cli_call *call = source->call;
    audit on = {call, source->terrain->plan, karst_codec_scratch(source->codec)};
    if (choose_region(&on) != KARST_OK)
        return call->problem.status;
    if (karst_describe(on.plan, &on.region, &(karst_observer){&on, NULL, audit_route}) != KARST_OK)
        return karst_fail(&call->problem, KARST_ERR_TOO_LARGE,
                          "the region may be at most %d voxels along x and y", KARST_DESCRIBE_SPAN);
    audit_bounds(&on, tiles);
    if (call->problem.status != KARST_OK)
        return call->problem.status;
    return cli_print_record(call, json_pack("{sb so sI sI}", "passed", 1, "region",
                                            karst_json_region(&on.region), "routes",
                                            (json_int_t)on.routes, "tiles", (json_int_t)on.tiles));
}

static karst_status run(cli_call *call)
{
    int64_t tiles = 400;
    cli_source source = {0};
    karst_status status = cli_integer(call, &tiles_flag, 1, 1000000, &tiles);
    if (status == KARST_OK)
        status = cli_source_open_terrain(call, call->arguments[0], &source);
    if (status == KARST_OK)
        status = run_audits(&source, (int32_t)tiles);
    cli_source_close(&source);
    return status;
}

const cli_command cli_audit = {
    .name = "audit",
    .arguments = "[WORLD]",
    .most_arguments = 1,
    .summary = "Check that routes can be walked, and that no bound hides a surface",
    .details =
        "It checks the generated ground, without edits. By default the region is every strate,\n"
        "768 voxels each way from the origin. It exits with 1 at the first "
        "fault.\n\n" CLI_SOURCE_HELP "\n"
        "  karst audit --seed 7 --layout hills.yaml\n",
    .flags = {&cli_from_flag, &cli_to_flag, &tiles_flag, CLI_SOURCE_FLAGS},
    .run = run,
};

/* This file is `karst pregen`. */
#include "tools/cli/numbers.h"
#include "tools/cli/region.h"
#include "tools/cli/remote.h"
#include "tools/cli/report.h"

static const cli_flag coarsest_flag = {"--coarsest", NULL, "N",
                                       "every LOD from --lod to this one (default 10)"};

enum {
    CHUNK = 1024
};

typedef struct tally {
    cli_progress progress;
    uint64_t tiles, surfaces, bytes;
} tally;

static karst_status make_chunk(cli_call *call, const cli_remote *remote, const cli_region *region,
                               uint32_t first, tally *made)
{
    karst_tile_key keys[CHUNK];
    karst_get_tiles_def def = {.size = sizeof def,
                               .world = call->arguments[0],
                               .keys = keys,
                               .priority = KARST_TILES_BACKGROUND};
    for (; def.count < CHUNK && first + def.count < region->count; def.count++)
        keys[def.count] = cli_region_key(region, first + def.count);
    karst_request_id request;
    const karst_event *event = NULL;
    karst_status status =
        cli_remote_check(call, remote, karst_client_get_tiles(remote->client, &def, &request));
    while (status == KARST_OK) {
        /* A busy server may put these off for ever. The link notices one that has gone. */
        status = cli_remote_check(call, remote,
                                  karst_client_await(remote->client, request, UINT32_MAX, &event));
        if (status != KARST_OK || event->type != KARST_EVENT_TILE)
            break;
        made->surfaces += event->tile->state == KARST_TILE_SURFACE;
        made->bytes += event->tile->byte_count;
        cli_progress_show(&made->progress, ++made->tiles);
    }
    return status;
}

static karst_status pregenerate(cli_call *call, const cli_remote *remote)
{
    int64_t finest = 0, coarsest = KARST_LOD_MAX;
    karst_region voxels;
    cli_region regions[KARST_LOD_MAX + 1] = {{0}};
    uint64_t total = 0;
    if (cli_integer(call, &cli_lod_flag, 0, KARST_LOD_MAX, &finest) != KARST_OK ||
        cli_integer(call, &coarsest_flag, finest, KARST_LOD_MAX, &coarsest) != KARST_OK ||
        cli_voxels_read(call, &voxels) != KARST_OK)
        return call->problem.status;
    for (int64_t lod = finest; lod <= coarsest; total += regions[lod++].count) {
        if (cli_region_cover(call, &voxels, (int32_t)lod, &regions[lod]) != KARST_OK)
            return call->problem.status;
    }
    tally made = {cli_progress_begin("pregen", total)};
    karst_status status = KARST_OK;
    for (int64_t lod = coarsest; lod >= finest; lod--) {
        for (uint32_t first = 0; status == KARST_OK && first < regions[lod].count; first += CHUNK)
            status = make_chunk(call, remote, &regions[lod], first, &made);
    }
    cli_progress_end(&made.progress);
    if (status != KARST_OK)
        return status;
    return cli_print_record(call, json_pack("{sI sI sI}", "tiles", (json_int_t)made.tiles,
                                            "surface_tiles", (json_int_t)made.surfaces, "bytes",
                                            (json_int_t)made.bytes));
}

static karst_status run_pregen(cli_call *call)
{
    return cli_remote_run(call, pregenerate);
}

const cli_command cli_pregen = {
    .name = "pregen",
    .arguments = "WORLD",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Fill the server's caches with a region's tiles",
    .details = "The server makes them only while no player waits. They stay for as long as\n"
               "disk_cache_mb has room. Running it again skips what is there. With --data\n"
               "it fills the folder's cache.db, for a server that is started later.\n\n"
               "  karst pregen demo --from -1024,-1024,-256 --to 1024,1024,256\n",
    .flags = {&cli_from_flag, &cli_to_flag, &cli_lod_flag, &coarsest_flag, CLI_REMOTE_FLAGS,
              &cli_disk_cache_flag},
    .run = run_pregen,
    .folder_use = CLI_FILLS_CACHE,
};

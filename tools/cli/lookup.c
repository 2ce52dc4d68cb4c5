/* This file is `karst query`, `karst props` and `karst manifest`. */
#include <stdio.h>
#include <string.h>

#include "runtime/layout/requests.h"
#include "runtime/worlds/lookup.h"
#include "tools/cli/members.h"
#include "tools/cli/region.h"
#include "tools/cli/report.h"
#include "tools/cli/source.h"

static const cli_flag batch_flag = {"--batch", NULL, "FILE",
                                    "many queries, as JSON; - is standard input"};

enum {
    BATCH_BYTES_MAX = 4 << 20
};

static karst_status send_request(cli_source *source, const karst_lookup *lookup,
                                 karst_request_id *request)
{
    karst_client *client = source->remote.client;
    karst_region_def within = {sizeof within, lookup->region, source->world};
    karst_query_def batch = {sizeof batch, (uint32_t)(lookup->queries.size / sizeof(karst_query2)),
                             source->world, .queries2 = (const void *)lookup->queries.bytes,
                             .query_size = sizeof(karst_query2)};
    if (lookup->kind == KARST_LOOKUP_QUERIES)
        return karst_client_query(client, &batch, request);
    return lookup->kind == KARST_LOOKUP_PROPS ? karst_client_get_props(client, &within, request)
                                              : karst_client_get_manifest(client, &within, request);
}

static karst_status fetch_result(cli_source *source, karst_lookup *lookup, uint64_t *revision)
{
    cli_call *call = source->call;
    karst_request_id request = 0;
    const karst_event *event;
    if (cli_remote_ask(call, &source->remote, send_request(source, lookup, &request), &request,
                       &event) != KARST_OK)
        return call->problem.status;
    *revision = event->revision;
    karst_buffer *result = &lookup->result;
    bool kept =
        karst_buffer_append(result, event->answers2, event->answer_count * sizeof(karst_answer2)) &&
        karst_buffer_append(result, event->props, event->prop_count * sizeof(karst_prop)) &&
        (!event->manifest || karst_buffer_append(result, event->manifest, strlen(event->manifest)));
    return kept ? KARST_OK : cli_no_memory(call);
}

/* Without --json a list of answers or props is a table, and one answer a record. */
static karst_status print(cli_call *call, const karst_lookup *lookup, karst_legend legend,
                          uint64_t revision)
{
    if (lookup->kind == KARST_LOOKUP_QUERIES && !cli_value(call, &batch_flag)) {
        if (lookup->result.size != sizeof(karst_answer2))
            return karst_fail(&call->problem, KARST_ERR_BAD_FRAME,
                              "the server did not give one answer");
        return cli_print_record(call,
                                karst_json_answer((const void *)lookup->result.bytes, legend));
    }
    if (lookup->kind != KARST_LOOKUP_MANIFEST)
        return cli_print_record(call, karst_json_lookup(lookup, legend, revision));
    (void)fwrite(lookup->result.bytes, 1, lookup->result.size, stdout);
    return KARST_OK;
}

/* This frees the lookup. */
static karst_status run_lookup(cli_call *call, karst_status status, karst_lookup *lookup)
{
    cli_source source = {0};
    uint64_t revision = 0;
    if (status == KARST_OK)
        status = cli_source_open(call, call->arguments[0], &source);
    if (status == KARST_OK)
        status = fetch_result(&source, lookup, &revision);
    if (status == KARST_OK)
        status = print(call, lookup, source.legend, revision);
    cli_source_close(&source);
    karst_lookup_free(lookup);
    return status;
}

static karst_status read_query(cli_call *call, karst_lookup *lookup)
{
    karst_query2 query = {0};
    if (cli_members_read(call, (karst_legend){0}, &query) != KARST_OK)
        return call->problem.status;
    return karst_buffer_append(&lookup->queries, &query, sizeof query) ? KARST_OK
                                                                       : cli_no_memory(call);
}

static karst_status read_batch(cli_call *call, const char *path, karst_lookup *lookup)
{
    if (cli_members_refuse(call, &batch_flag) != KARST_OK)
        return call->problem.status;
    karst_buffer text = {0};
    karst_status status = cli_read_file(call, path, BATCH_BYTES_MAX, &text);
    if (status == KARST_OK)
        status = karst_queries_read(cli_file_name(path), text.bytes, text.size, &lookup->queries,
                                    &call->problem);
    karst_buffer_free(&text);
    return status;
}

static karst_status run_query(cli_call *call)
{
    karst_lookup lookup = {KARST_LOOKUP_QUERIES};
    const char *path = cli_value(call, &batch_flag);
    return run_lookup(call, path ? read_batch(call, path, &lookup) : read_query(call, &lookup),
                      &lookup);
}

static karst_status run_props(cli_call *call)
{
    karst_lookup lookup = {KARST_LOOKUP_PROPS};
    return run_lookup(call, cli_voxels_read(call, &lookup.region), &lookup);
}

static karst_status run_manifest(cli_call *call)
{
    karst_lookup lookup = {KARST_LOOKUP_MANIFEST};
    return run_lookup(call, cli_voxels_read(call, &lookup.region), &lookup);
}

const cli_command cli_query = {
    .name = "query",
    .arguments = "[WORLD]",
    .most_arguments = 1,
    .summary = "Ask about the ground: a point, a ray, a capsule, a spawn point or a path",
    .details =
        "Lengths are in voxels of 25 cm, with Z up. A capsule stands upright.\n\n" CLI_SOURCE_HELP
        "\n"
        "  karst query demo --kind ray --at 100,40,60 --distance 256\n"
        "  karst query demo --kind path --at 0,0,8 --to 60,40,8\n"
        "  karst query --seed 7 --preset tunnels --kind spawn --at 300,0,0 --distance 192\n",
    .members = karst_query_member,
    .flags = {&batch_flag, CLI_SOURCE_FLAGS},
    .run = run_query,
};

const cli_command cli_props = {
    .name = "props",
    .arguments = "[WORLD]",
    .most_arguments = 1,
    .summary = "List the props of a region",
    .details = "Each has an id, kind, strate, position, normal, yaw in degrees, and "
               "scale.\n\n" CLI_SOURCE_HELP "\n"
               "  karst props demo --from 0,0,-64 --to 128,128,64\n",
    .flags = {&cli_from_flag, &cli_to_flag, CLI_SOURCE_FLAGS},
    .run = run_props,
};

const cli_command cli_manifest = {
    .name = "manifest",
    .arguments = "[WORLD]",
    .most_arguments = 1,
    .summary = "Print a region's strates, features, links and routes",
    .details =
        "The manifest is always canonical JSON.\n\n" CLI_SOURCE_HELP "\n"
        "  karst manifest --seed 7 --preset islands --from -512,-512,-128 --to 512,512,128\n",
    .flags = {&cli_from_flag, &cli_to_flag, CLI_SOURCE_FLAGS},
    .run = run_manifest,
};

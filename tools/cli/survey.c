/* karst query, karst props and karst manifest */
#include <stdio.h>
#include <string.h>

#include "proto/survey/survey.h"
#include "tools/cli/numbers.h"
#include "tools/cli/region.h"
#include "tools/cli/report.h"
#include "tools/cli/source.h"

static const cli_flag at_flag = {"--at", NULL, "X,Y,Z",
                                 "the point, or the capsule's foot (default 0,0,0)"};
static const cli_flag direction_flag = {"--direction", NULL, "X,Y,Z",
                                        "of a ray or a sweep (default 0,0,-1)"};
static const cli_flag distance_flag = {"--distance", NULL, "N",
                                       "how far to go or to look (default 64)"};
static const cli_flag radius_flag = {"--radius", NULL, "N", "of the capsule (default 1.36)"};
static const cli_flag height_flag = {"--height", NULL, "N", "of the capsule (default 7.04)"};
static const cli_flag kind_flag = {"--kind", NULL, "KIND",
                                   "point, ray, overlap, sweep or spawn (default point)"};
static const cli_flag batch_flag = {"--batch", NULL, "FILE",
                                    "many queries, as JSON; - is standard input"};

enum {
    BATCH_BYTES_MAX = 4 << 20
};

static karst_status ask_server(cli_source *source, const karst_survey *survey,
                               karst_request_id *request)
{
    karst_client *client = source->remote.client;
    karst_region_def within = {sizeof within, survey->region, source->world};
    karst_query_def batch = {sizeof batch, (uint32_t)(survey->queries.size / sizeof(karst_query)),
                             source->world, (const void *)survey->queries.bytes};
    if (survey->kind == KARST_SURVEY_QUERIES)
        return karst_client_query(client, &batch, request);
    return survey->kind == KARST_SURVEY_PROPS ? karst_client_get_props(client, &within, request)
                                              : karst_client_get_manifest(client, &within, request);
}

static karst_status run_online(cli_source *source, karst_survey *survey, uint64_t *revision)
{
    cli_call *call = source->call;
    karst_request_id request = 0;
    const karst_event *event;
    if (cli_remote_ask(call, &source->remote, ask_server(source, survey, &request), &request,
                       &event) != KARST_OK)
        return call->problem.status;
    *revision = event->revision;
    karst_buffer *result = &survey->result;
    bool kept =
        karst_buffer_append(result, event->answers, event->answer_count * sizeof(karst_answer)) &&
        karst_buffer_append(result, event->props, event->prop_count * sizeof(karst_prop)) &&
        (!event->manifest || karst_buffer_append(result, event->manifest, strlen(event->manifest)));
    return kept ? KARST_OK : cli_no_memory(call);
}

/* Without --json a list of answers or props is a table, and one answer a record. */
static karst_status print(cli_call *call, const karst_survey *survey, karst_legend legend,
                          uint64_t revision)
{
    if (survey->kind == KARST_SURVEY_QUERIES && !cli_value(call, &batch_flag)) {
        if (survey->result.size != sizeof(karst_answer))
            return karst_fail(&call->problem, KARST_ERR_BAD_FRAME,
                              "the server did not give one answer");
        return cli_print_record(call,
                                karst_json_answer((const void *)survey->result.bytes, legend));
    }
    if (survey->kind != KARST_SURVEY_MANIFEST)
        return cli_print_record(call, karst_json_survey(survey, legend, revision));
    (void)fwrite(survey->result.bytes, 1, survey->result.size, stdout);
    return KARST_OK;
}

/* Frees the survey. */
static karst_status run_survey(cli_call *call, karst_status status, karst_survey *survey)
{
    cli_source source = {0};
    uint64_t revision = 0;
    if (status == KARST_OK)
        status = cli_source_open(call, call->arguments[0], &source);
    if (status == KARST_OK && !source.world)
        status = karst_survey_check(survey, source.terrain->plan, UINT64_MAX, &call->problem);
    if (status == KARST_OK)
        status = source.world ? run_online(&source, survey, &revision)
                              : karst_survey_run(survey, source.terrain,
                                                 karst_codec_scratch(source.codec), &call->problem);
    if (status == KARST_OK)
        status = print(call, survey, source.legend, revision);
    cli_source_close(&source);
    karst_survey_free(survey);
    return status;
}

static karst_status read_length(cli_call *call, const cli_flag *flag, int32_t *length)
{
    double voxels = 0;
    karst_status status =
        cli_real(call, flag, 1.0 / KARST_UNIT, (double)KARST_RAY_MAX / KARST_UNIT, &voxels);
    *length = status == KARST_OK ? (int32_t)cli_fine(voxels) : 0;
    return status;
}

static karst_status read_query(cli_call *call, karst_survey *survey)
{
    double at[3] = {0}, way[3] = {0, 0, -1};
    karst_query query = {0};
    int kind = 0;
    if (cli_choice(call, &kind_flag, karst_query_kinds, &kind) != KARST_OK ||
        cli_triple(call, &at_flag, at) != KARST_OK ||
        cli_triple(call, &direction_flag, way) != KARST_OK ||
        read_length(call, &distance_flag, &query.distance) != KARST_OK ||
        read_length(call, &radius_flag, &query.radius) != KARST_OK ||
        read_length(call, &height_flag, &query.height) != KARST_OK)
        return call->problem.status;
    query.kind = KARST_QUERY_POINT + kind;
    query.position = cli_point(at);
    double longest = fmax(fmax(fabs(way[0]), fabs(way[1])), fabs(way[2]));
    for (int axis = 0; axis < 3 && longest > 0; axis++)
        query.direction[axis] = (int32_t)lround(way[axis] / longest * (1 << 30));
    return karst_buffer_append(&survey->queries, &query, sizeof query) ? KARST_OK
                                                                       : cli_no_memory(call);
}

static karst_status read_batch(cli_call *call, const char *path, karst_survey *survey)
{
    for (const cli_flag *const *flag = call->command->flags; *flag != &batch_flag; flag++) {
        if (cli_value(call, *flag))
            return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "give --batch or %s, not both",
                              (*flag)->name);
    }
    karst_buffer text = {0};
    karst_status status = cli_read_file(call, path, BATCH_BYTES_MAX, &text);
    if (status == KARST_OK)
        status = karst_survey_read_queries(cli_file_name(path), text.bytes, text.size, survey,
                                           &call->problem);
    karst_buffer_free(&text);
    return status;
}

static karst_status run_query(cli_call *call)
{
    karst_survey survey = {KARST_SURVEY_QUERIES};
    const char *path = cli_value(call, &batch_flag);
    return run_survey(call, path ? read_batch(call, path, &survey) : read_query(call, &survey),
                      &survey);
}

static karst_status run_props(cli_call *call)
{
    karst_survey survey = {KARST_SURVEY_PROPS};
    return run_survey(call, cli_voxels_read(call, &survey.region), &survey);
}

static karst_status run_manifest(cli_call *call)
{
    karst_survey survey = {KARST_SURVEY_MANIFEST};
    return run_survey(call, cli_voxels_read(call, &survey.region), &survey);
}

const cli_command cli_query = {
    .name = "query",
    .arguments = "[WORLD]",
    .most_arguments = 1,
    .summary = "Ask about the ground: a point, a ray, a capsule or a spawn point",
    .details =
        "Lengths are in voxels of 25 cm, with Z up. A capsule stands upright.\n\n" CLI_SOURCE_HELP
        "\n"
        "  karst query demo --kind ray --at 100,40,60 --distance 256\n"
        "  karst query --seed 7 --preset tunnels --kind spawn --at 300,0,0 --distance 192\n",
    /* Those before --batch describe one query. */
    .flags = {&kind_flag, &at_flag, &direction_flag, &distance_flag, &radius_flag, &height_flag,
              &batch_flag, CLI_SOURCE_FLAGS},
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

/* This file is `karst verify`. */
#include <stdlib.h>
#include <string.h>

#include "proto/values.h"
#include "tools/cli/report.h"
#include "tools/cli/verify/side.h"

static const cli_flag server_flag = {"--server", NULL, "HOST:PORT", "a server to compare"};
static const cli_flag other_flag = {"--other", NULL, "HOST:PORT", "a second one"};
static const cli_flag world_flag = {"--world", NULL, "WORLD",
                                    "compare this world on both servers, not the corpus"};
static const cli_flag save_flag = {"--save", NULL, "FILE",
                                   "save a report of this build or the server; compare nothing"};

typedef struct verifier {
    cli_call *call;
    karst_isa isa;
    void *memory;
    karst_checker *checker;
    verify_side *sides[2];
    int side_count;
    karst_values values[2];
    cli_output output; /* It is open if there is a report to save. */
    verify_suite suite;
    int64_t tiles, results;
} verifier;

/* ---- Differences ---- */

typedef struct difference {
    const char *world, *stage;
    karst_tile_key tile;
    int32_t sample; /* It is -1 if it is not known. */
    const char *sides[2];
    char values[2][24];
} difference;

static karst_status fail_with(cli_call *call, const difference *found)
{
    int32_t at = found->sample;
    char sample[64], detail[400] = "in more than one sample; compare reports to see the first";
    if (strcmp(found->stage, karst_check_stage_name(KARST_CHECK_DENSITY)) == 0 ||
        strcmp(found->stage, karst_check_stage_name(KARST_CHECK_MATERIALS)) == 0)
        (void)snprintf(sample, sizeof sample, "%d, at lattice point (%d, %d, %d),", at,
                       at % KARST_BRICK_SIDE - 1, at / KARST_BRICK_SIDE % KARST_BRICK_SIDE - 1,
                       at / KARST_BRICK_SIDE / KARST_BRICK_SIDE - 1);
    else
        (void)snprintf(sample, sizeof sample, "%d", at);
    if (at >= 0)
        (void)snprintf(detail, sizeof detail, "first in sample %s which is %s for %s and %s for %s",
                       sample, found->values[0], found->sides[0], found->values[1],
                       found->sides[1]);
    return karst_fail(&call->problem, KARST_ERR_DIVERGED,
                      "tile (%d, %d, %d) at LOD %d of '%s' differs at the stage '%s', %s",
                      found->tile.x, found->tile.y, found->tile.z, found->tile.lod, found->world,
                      found->stage, detail);
}

static karst_status compare(verifier *self, int32_t index, karst_check_stage stage)
{
    const karst_values *a = &self->values[0], *b = &self->values[1];
    int32_t at = 0;
    while (at < a->count && at < b->count && a->at[at] == b->at[at])
        at++;
    if (at == a->count && at == b->count)
        return KARST_OK;
    difference found = {self->suite.name,
                        karst_check_stage_name(stage),
                        self->suite.keys[index],
                        at,
                        {self->sides[0]->name, self->sides[1]->name},
                        {"missing", "missing"}};
    for (int side = 0; side < 2; side++)
        if (at < self->values[side].count)
            (void)snprintf(found.values[side], sizeof found.values[side], "%d",
                           self->values[side].at[at]);
    return fail_with(self->call, &found);
}

/* ---- This build ---- */

static karst_status run_self_test(verifier *self)
{
    const karst_self_test_result *result = NULL;
    karst_status status = karst_self_test(self->memory, karst_check_size(), self->isa, &result);
    if (status == KARST_OK)
        return cli_print_record(
            self->call,
            json_pack("{sb ss ss si si so so so}", "passed", 1, "compared",
                      "this build and the corpus", "isa", karst_isa_name(self->isa), "tiles",
                      (int)result->tile_count, "results", (int)result->checked, "density",
                      karst_json_id(result->density_hash), "mesh", karst_json_id(result->mesh_hash),
                      "query", karst_json_id(result->query_hash)));
    difference found = {
        result->world, result->stage, result->tile, result->sample, {"this build", "the corpus"}};
    (void)snprintf(found.values[0], sizeof found.values[0], "%d", result->found);
    (void)snprintf(found.values[1], sizeof found.values[1], "%d", result->expected);
    return fail_with(self->call, &found);
}

static karst_status fetch_here(verify_side *side, const verify_suite *suite, int32_t index,
                               karst_check_stage stage, karst_values *values)
{
    karst_status status = karst_checker_make(suite->checker, suite->keys[index], stage, values);
    if (status != KARST_OK)
        karst_fail(&side->call->problem, status, "this build cannot make the %s of '%s'",
                   karst_check_stage_name(stage), suite->name);
    return status;
}

static karst_status open_this_build(cli_call *call, verify_side **side)
{
    *side = malloc(sizeof **side);
    if (!*side)
        return cli_no_memory(call);
    **side = (verify_side){call, "this build", .fetch = fetch_here};
    return KARST_OK;
}

/* ---- Running ---- */

static karst_status run_stage(verifier *self, int32_t index, karst_check_stage stage)
{
    for (int i = 0; i < self->side_count; i++) {
        verify_side *side = self->sides[i];
        karst_status status = side->fetch(side, &self->suite, index, stage, &self->values[i]);
        if (status != KARST_OK || self->values[i].count < 0)
            return status;
    }
    self->results++;
    self->tiles += stage == KARST_CHECK_DENSITY;
    return self->output.file
               ? verify_report_add(&self->output, &self->suite, index, stage, self->values)
               : compare(self, index, stage);
}

static karst_status run_suite(verifier *self)
{
    karst_status status = KARST_OK;
    for (int i = 0; status == KARST_OK && i < self->side_count; i++)
        if (self->sides[i]->begin)
            status = self->sides[i]->begin(self->sides[i], &self->suite);
    for (int32_t i = 0; i < self->suite.count; i++)
        for (karst_check_stage stage = 0; status == KARST_OK && karst_check_stage_name(stage);
             stage++)
            status = run_stage(self, i, stage);
    return status;
}

static karst_status run_corpus(verifier *self)
{
    cli_progress progress = cli_progress_begin("Verifying", (uint64_t)karst_corpus_world_count());
    progress.unit = "worlds";
    karst_status status = KARST_OK;
    for (int32_t i = 0; status == KARST_OK && i < karst_corpus_world_count(); i++) {
        const karst_corpus_world *world;
        if ((status = karst_checker_load(self->checker, i, &world)) != KARST_OK) {
            karst_fail(&self->call->problem, status,
                       "this build cannot make world %d of the corpus", i + 1);
            break;
        }
        verify_suite *suite = &self->suite;
        *suite = (verify_suite){world->name, world, self->checker};
        for (; suite->count < VERIFY_TILES_MAX && suite->count < (int32_t)world->tile_count;
             suite->count++)
            suite->keys[suite->count] = world->tiles[suite->count];
        status = run_suite(self);
        cli_progress_show(&progress, (uint64_t)i + 1);
    }
    cli_progress_end(&progress);
    return status;
}

static karst_status save(verifier *self, const char *path)
{
    if (cli_output_open(self->call, path, &self->output) != KARST_OK ||
        verify_report_begin(&self->output) != KARST_OK || run_corpus(self) != KARST_OK ||
        verify_report_end(&self->output) != KARST_OK ||
        cli_output_commit(&self->output) != KARST_OK)
        return self->call->problem.status;
    return cli_print_record(self->call,
                            json_pack("{so sI sI sI}", "file", cli_json_text(path), "tiles",
                                      (json_int_t)self->tiles, "results", (json_int_t)self->results,
                                      "bytes", (json_int_t)self->output.size));
}

static karst_status compare_sides(verifier *self, const char *world)
{
    self->suite.name = world;
    karst_status status =
        world ? verify_pick_tiles(self->sides[0], &self->suite) : run_corpus(self);
    if (status == KARST_OK && world)
        status = run_suite(self);
    if (status != KARST_OK)
        return status;
    if (self->results == 0)
        return karst_fail(&self->call->problem, KARST_ERR_DIVERGED,
                          "the two have no result in common");
    char both[2 * sizeof self->sides[0]->name + 8];
    (void)snprintf(both, sizeof both, "%s and %s", self->sides[0]->name, self->sides[1]->name);
    return cli_print_record(self->call,
                            json_pack("{sb so sI sI}", "passed", 1, "compared", cli_json_text(both),
                                      "tiles", (json_int_t)self->tiles, "results",
                                      (json_int_t)self->results));
}

static karst_status check_usage(cli_call *call, int named)
{
    bool two_servers = named - call->argument_count == 2;
    const char *fault = NULL;
    if (named > 2)
        fault = "name at most two servers and reports in all";
    else if (cli_value(call, &world_flag) && !two_servers)
        fault = "--world needs both --server and --other, or --data and one of them";
    else if (cli_value(call, &save_flag) && (named > 1 || call->argument_count > 0))
        fault = "--save takes the results of this build, or of one server";
    return fault ? karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "%s", fault) : KARST_OK;
}

static karst_status open_sides(verifier *self, bool with_this_build)
{
    const cli_flag *servers[] = {&cli_data_flag, &server_flag, &other_flag};
    cli_call *call = self->call;
    karst_status status =
        with_this_build ? open_this_build(call, &self->sides[self->side_count++]) : KARST_OK;
    for (int i = 0; status == KARST_OK && i < 3; i++)
        if (cli_value(call, servers[i]))
            status = verify_open_server(call, servers[i], &self->sides[self->side_count++]);
    for (int i = 0; status == KARST_OK && i < call->argument_count; i++)
        status = verify_open_report(call, call->arguments[i], &self->sides[self->side_count++]);
    return status;
}

static karst_status verify(verifier *self)
{
    cli_call *call = self->call;
    const char *path = cli_value(call, &save_flag);
    int named = call->argument_count + (cli_value(call, &server_flag) != NULL) +
                (cli_value(call, &other_flag) != NULL) + (cli_value(call, &cli_data_flag) != NULL);
    if (check_usage(call, named) != KARST_OK ||
        karst_isa_from_environment(&self->isa, &call->problem) != KARST_OK)
        return call->problem.status;
    self->memory = malloc(karst_check_size());
    if (karst_checker_init(self->memory, karst_check_size(), self->isa, &self->checker) != KARST_OK)
        return cli_no_memory(call);
    if (named == 0 && !path)
        return run_self_test(self);
    if (open_sides(self, named < (path ? 1 : 2)) != KARST_OK)
        return call->problem.status;
    return path ? save(self, path) : compare_sides(self, cli_value(call, &world_flag));
}

static karst_status run(cli_call *call)
{
    verifier *self = calloc(1, sizeof *self);
    if (!self)
        return cli_no_memory(call);
    self->call = call;
    karst_status status = verify(self);
    for (int i = 0; i < self->side_count; i++) {
        if (self->sides[i] && self->sides[i]->release)
            self->sides[i]->release(self->sides[i]);
        free(self->sides[i]);
    }
    cli_output_close(&self->output);
    free(self->memory);
    free(self);
    return status;
}

const cli_command cli_verify = {
    .name = "verify",
    .arguments = "[REPORT [REPORT]]",
    .most_arguments = 2,
    .summary = "Check that builds, servers or saved reports make the same bits",
    .details =
        "Alone, it checks this build against the corpus's golden hashes. One server or report\n"
        "is compared with this build, and two with each other. Servers make each tile anew.\n"
        "It exits with 1 at the first difference, and names its tile, stage and sample.\n"
        "A folder that --data names counts as a server.\n\n"
        "  karst verify --server 127.0.0.1:7700\n"
        "  karst verify --save laptop.report\n"
        "  karst verify laptop.report server.report\n",
    .flags = {&server_flag, &other_flag, &cli_data_flag, &cli_accept_loss_flag, &world_flag,
              &save_flag, &cli_timeout_flag, &cli_token_flag, &cli_server_key_flag},
    .run = run,
};

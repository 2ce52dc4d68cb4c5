/* This file is `karst world export` and `karst world import`. */
#include <errno.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "proto/edits/world_file.h"
#include "proto/messages.h"
#include "proto/values.h"
#include "tools/cli/output.h"
#include "tools/cli/remote.h"
#include "tools/cli/report.h"

enum {
    EDITS_IN_FLIGHT = 48
};

static karst_status write_edit(cli_call *call, karst_world_file *file,
                               const karst_edit_record *record)
{
    Karst__V1__Edit edit = KARST__V1__EDIT__INIT;
    edit.id = (char *)record->id;
    edit.actor = (char *)record->actor;
    edit.time_ms = record->time_ms;
    edit.n_strokes = record->stroke_count;
    edit.strokes =
        karst_message_list(&karst__v1__stroke__descriptor, karst_stroke_to_message,
                           record->strokes2, sizeof *record->strokes2, record->stroke_count);
    karst_status status = edit.strokes ? karst_world_file_write(file, &edit.base, &call->problem)
                                       : cli_no_memory(call);
    free((void *)edit.strokes);
    return status;
}

/* Only the numbers and arrays of `world` are read, since its pointers end with its event. */
static karst_status write_edits(cli_call *call, const cli_remote *remote, karst_world_file *file,
                                const karst_world_info *world)
{
    karst_get_edits_def def = {sizeof def, 0, call->arguments[0], 0, world->id};
    cli_progress progress = cli_progress_begin("export", world->revision);
    while (def.after_revision < world->revision && call->problem.status == KARST_OK) {
        karst_request_id request = 0;
        const karst_event *page;
        if (cli_remote_ask(call, remote, karst_client_get_edits(remote->client, &def, &request),
                           &request, &page) != KARST_OK)
            break;
        if (page->record_count == 0)
            karst_fail(&call->problem, KARST_ERR_DIVERGED, "the world's history ends early");
        for (uint32_t i = 0; i < page->record_count && def.after_revision < world->revision &&
                             write_edit(call, file, page->records[i]) == KARST_OK;
             i++)
            def.after_revision++;
        cli_progress_show(&progress, def.after_revision);
    }
    cli_progress_end(&progress);
    return call->problem.status;
}

static karst_status write_world(cli_call *call, const cli_remote *remote, cli_output *output,
                                karst_world_file *file)
{
    const karst_world_info *opened;
    if (cli_remote_open_world(call, remote, call->arguments[0], &opened) != KARST_OK ||
        cli_check_replicable(call, opened) != KARST_OK)
        return call->problem.status;
    karst_world_info world = *opened;
    Karst__V1__World head = KARST__V1__WORLD__INIT;
    head.name = (char *)world.name;
    head.seed = world.seed;
    head.revision = world.revision;
    head.digest = world.digest;
    head.chain = (ProtobufCBinaryData){KARST_ID_SIZE, world.chain};
    head.recipe = (ProtobufCBinaryData){world.recipe_size, (uint8_t *)world.recipe};
    if (karst_world_file_write(file, &head.base, &call->problem) != KARST_OK ||
        write_edits(call, remote, file, &world) != KARST_OK ||
        karst_world_file_write(file, NULL, &call->problem) != KARST_OK ||
        cli_output_commit(output) != KARST_OK)
        return call->problem.status;
    return cli_print_record(call, json_pack("{so sI sI}", "file", cli_json_text(output->name),
                                            "revision", (json_int_t)world.revision, "bytes",
                                            (json_int_t)output->size));
}

static karst_status export_world(cli_call *call, const cli_remote *remote)
{
    cli_output output;
    karst_status status = cli_output_open(call, call->arguments[1], &output);
    karst_world_file file = {output.file, call->arguments[1]};
    if (status == KARST_OK)
        status = write_world(call, remote, &output, &file);
    karst_world_file_free(&file);
    cli_output_close(&output);
    return status;
}

/* ---- Import. The edits are made again in a temporary world, which is kept only if it comes out
 * the same, so that a failure leaves nothing behind. ---- */

typedef struct import {
    cli_call *call;
    const cli_remote *remote;
    karst_world_file file;
    char temporary[64];
    uint64_t revision, digest;
    uint8_t chain[KARST_ID_SIZE];
} import;

static karst_status create_temporary(import *job)
{
    cli_call *call = job->call;
    const Karst__V1__World *head =
        karst_world_file_read(&job->file, &karst__v1__world__descriptor, &call->problem);
    if (!head)
        return call->problem.status;
    if (head->chain.len != KARST_ID_SIZE || head->recipe.len == 0)
        return karst_fail(&call->problem, KARST_ERR_STORAGE, "%s is damaged", job->file.name);
    job->revision = head->revision;
    job->digest = head->digest;
    memcpy(job->chain, head->chain.data, KARST_ID_SIZE);
    (void)snprintf(job->temporary, sizeof job->temporary, "import-%08x%08x", randombytes_random(),
                   randombytes_random());
    karst_create_world_def def = {sizeof def,
                                  .name = job->temporary,
                                  .seed = head->seed,
                                  .recipe = head->recipe.data,
                                  .recipe_size = (uint32_t)head->recipe.len,
                                  .temporary = 1};
    karst_request_id request = 0;
    return cli_remote_ask(call, job->remote,
                          karst_client_create_world(job->remote->client, &def, &request), &request,
                          NULL);
}

static karst_status send_edit(import *job, uint64_t revision, karst_request_id *request)
{
    cli_call *call = job->call;
    const Karst__V1__Edit *edit =
        karst_world_file_read(&job->file, &karst__v1__edit__descriptor, &call->problem);
    if (!edit)
        return call->problem.status;
    karst_stroke2 *strokes = calloc(edit->n_strokes + 1, sizeof *strokes);
    if (!strokes)
        return cli_no_memory(call);
    for (size_t i = 0; i < edit->n_strokes; i++)
        strokes[i] = karst_stroke_of_message(edit->strokes[i]);
    karst_edit_def def = {sizeof def,
                          (uint32_t)edit->n_strokes,
                          job->temporary,
                          NULL,
                          edit->id,
                          edit->actor,
                          revision,
                          1,
                          .time_ms = edit->time_ms,
                          .strokes2 = strokes,
                          .stroke_size = sizeof *strokes};
    karst_status status =
        cli_remote_check(call, job->remote, karst_client_edit(job->remote->client, &def, request));
    free(strokes);
    return status;
}

static karst_status replay(import *job)
{
    karst_request_id requests[EDITS_IN_FLIGHT] = {0};
    cli_progress progress = cli_progress_begin("import", job->revision);
    karst_status status = KARST_OK;
    for (uint64_t sent = 0, done = 0; done < job->revision && status == KARST_OK;
         cli_progress_show(&progress, done)) {
        if (sent < job->revision && sent - done < EDITS_IN_FLIGHT) {
            status = send_edit(job, sent, &requests[sent % EDITS_IN_FLIGHT]);
            sent++;
        } else {
            status =
                cli_remote_await(job->call, job->remote, requests[done++ % EDITS_IN_FLIGHT], NULL);
        }
    }
    cli_progress_end(&progress);
    return status == KARST_OK ? karst_world_file_finish(&job->file, &job->call->problem) : status;
}

static karst_status keep_temporary(import *job)
{
    cli_call *call = job->call;
    const karst_world_info *world;
    if (cli_remote_open_world(call, job->remote, job->temporary, &world) != KARST_OK)
        return call->problem.status;
    if (world->digest != job->digest || memcmp(world->chain, job->chain, KARST_ID_SIZE) != 0)
        return karst_fail(&call->problem, KARST_ERR_DIVERGED,
                          "the edits of %s do not give the world that it describes",
                          job->file.name);
    karst_fork_world_def def = {sizeof def, .name = call->arguments[1], .source = job->temporary};
    karst_request_id request = 0;
    if (cli_remote_check(call, job->remote,
                         karst_client_fork_world(job->remote->client, &def, &request)) != KARST_OK)
        return call->problem.status;
    return cli_remote_report_world(call, job->remote, request);
}

static karst_status import_world(cli_call *call, const cli_remote *remote)
{
    if (karst_check_world_name(call->arguments[1], &call->problem) != KARST_OK)
        return call->problem.status;
import job = {call, remote, { fopen(call->arguments[0], "rb"), call->arguments[0] } };
    if (!job.file.file)
        return karst_fail(&call->problem, KARST_ERR_STORAGE, "cannot read %s: %s", job.file.name,
                          strerror(errno));
    if (create_temporary(&job) == KARST_OK && replay(&job) == KARST_OK)
        keep_temporary(&job);
    karst_world_file_free(&job.file);
    (void)fclose(job.file.file);
    return call->problem.status;
}

static karst_status run_export(cli_call *call)
{
    return cli_remote_run(call, export_world);
}

static karst_status run_import(cli_call *call)
{
    return cli_remote_run(call, import_world);
}

const cli_command cli_world_export = {
    .name = "world export",
    .arguments = "NAME FILE",
    .least_arguments = 2,
    .most_arguments = 2,
    .summary = "Save a world and its history as one file",
    .details = "The world may be in use: the file holds it as it was when the export began.\n\n"
               "  karst world export demo demo.karst\n",
    .flags = {CLI_REMOTE_FLAGS},
    .run = run_export,
};

const cli_command cli_world_import = {
    .name = "world import",
    .arguments = "FILE NAME",
    .least_arguments = 2,
    .most_arguments = 2,
    .summary = "Make a world from an exported file",
    .details = "It appears whole or not at all, and never replaces another.\n\n"
               "  karst world import demo.karst demo-again\n",
    .flags = {CLI_REMOTE_FLAGS},
    .run = run_import,
    .folder_use = CLI_CREATES_FOLDER,
};

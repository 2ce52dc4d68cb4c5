/* This file is `karst world export` and `karst world import`. */
#include <errno.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "client-lib/client.h"
#include "proto/edits/world_file.h"
#include "proto/messages.h"
#include "proto/values.h"
#include "tools/cli/assets.h"
#include "tools/cli/output.h"
#include "tools/cli/remote.h"
#include "tools/cli/report.h"
#include "tools/cli/snapshot.h"

enum {
    EDITS_IN_FLIGHT = 48,
    NAME_SIZE = KARST_WORLD_NAME_MAX + 1
};

static void name_temporary(const char *purpose, char name[NAME_SIZE])
{
    (void)snprintf(name, NAME_SIZE, "%s-%08x%08x", purpose, randombytes_random(),
                   randombytes_random());
}

/* ---- Export ---- */

/* A snapshot's history is not made again, so each edit keeps what came of it. */
static karst_status write_record(cli_call *call, karst_world_file *file,
                                 const Karst__V1__Edit *edit, const karst_edit_record *record)
{
    Karst__V1__Region changed = karst_region_to_message(&record->changed);
    Karst__V1__EditRecord message = KARST__V1__EDIT_RECORD__INIT;
    message.revision = record->revision;
    message.digest = record->digest;
    message.chain = (ProtobufCBinaryData){KARST_ID_SIZE, (uint8_t *)record->chain};
    message.id = edit->id;
    message.actor = edit->actor;
    message.time_ms = edit->time_ms;
    message.rules = edit->rules;
    message.n_strokes = edit->n_strokes;
    message.strokes = edit->strokes;
    message.detach = edit->detach;
    message.undo = edit->undo;
    message.undone = record->undone;
    message.patch = edit->patch;
    message.changed = record->has_changed ? &changed : NULL;
    message.n_yields = record->yield_count;
    message.yields =
        karst_message_list(&karst__v1__yield__descriptor, karst_yield_to_message, record->yields,
                           sizeof *record->yields, record->yield_count);
    message.n_removed_props = record->removed_prop_count;
    message.removed_props =
        karst_message_list(&karst__v1__prop__descriptor, karst_prop_to_message,
                           record->removed_props, sizeof(karst_prop), record->removed_prop_count);
    message.n_restored_props = record->restored_prop_count;
    message.restored_props =
        karst_message_list(&karst__v1__prop__descriptor, karst_prop_to_message,
                           record->restored_props, sizeof(karst_prop), record->restored_prop_count);
    message.unlisted_props = record->unlisted_props;
    karst_status status = message.yields && message.removed_props && message.restored_props
                              ? karst_world_file_write(file, &message.base, &call->problem)
                              : cli_no_memory(call);
    free((void *)message.yields);
    free((void *)message.removed_props);
    free((void *)message.restored_props);
    return status;
}

static karst_status write_edit(cli_call *call, karst_world_file *file,
                               const karst_edit_record *record)
{
    Karst__V1__Edit edit = KARST__V1__EDIT__INIT;
    edit.id = (char *)record->id;
    edit.actor = (char *)record->actor;
    edit.time_ms = record->time_ms;
    edit.rules = karst_rules_to_stored(record->rules);
    karst_filter_message undo;
    edit.undo = karst_filter_to_message(record->undo, &undo);
    edit.detach = record->detach != 0;
    edit.has_patch = record->undo || record->detach;
    edit.patch = (ProtobufCBinaryData){record->patch_size, (uint8_t *)record->patch};
    edit.n_strokes = record->stroke_count;
    edit.strokes =
        karst_message_list(&karst__v1__stroke__descriptor, karst_stroke_to_message,
                           record->strokes2, sizeof *record->strokes2, record->stroke_count);
    if (!edit.strokes)
        return cli_no_memory(call);
    karst_status status = file->version == KARST_FILE_WITH_SNAPSHOT
                              ? write_record(call, file, &edit, record)
                              : karst_world_file_write(file, &edit.base, &call->problem);
    free((void *)edit.strokes);
    return status;
}

/* It writes the edits, or with `only_looks` raises the file's version if one of them needs that.
 * Only the numbers and arrays of `world` are read, since its pointers end with its event. */
static karst_status pass_over_edits(cli_call *call, const cli_remote *remote,
                                    karst_world_file *file, const char *name,
                                    const karst_world_info *world, bool only_looks)
{
    uint64_t start = world->trimmed_before ? world->trimmed_before - 1 : 0;
    karst_get_edits_def def = {sizeof def, 0, name, start, world->id, .with_patches = !only_looks};
    cli_progress progress =
        cli_progress_begin(only_looks ? NULL : "export", world->revision - start);
    while (def.after_revision < world->revision && call->problem.status == KARST_OK &&
           (!only_looks || file->version == KARST_FILE_OF_RULES1)) {
        karst_request_id request = 0;
        const karst_event *page;
        if (cli_remote_ask(call, remote, karst_client_get_edits(remote->client, &def, &request),
                           &request, &page) != KARST_OK)
            break;
        if (page->record_count == 0)
            karst_fail(&call->problem, KARST_ERR_DIVERGED, "the world's history ends early");
        for (uint32_t i = 0; i < page->record_count && def.after_revision < world->revision;
             i++, def.after_revision++) {
            if (only_looks && page->records[i]->rules > 1)
                file->version = KARST_FILE_WITH_RULES;
            if (!only_looks && write_edit(call, file, page->records[i]) != KARST_OK)
                break;
        }
        cli_progress_show(&progress, def.after_revision - start);
    }
    cli_progress_end(&progress);
    return call->problem.status;
}

/* A snapshot's pages must be of one revision, so they are read from a temporary fork. If the token
 * or the server allows none, the world itself does as well while nobody edits it. This sets the
 * name to read, and opens that world. */
static karst_status hold_still(cli_call *call, const cli_remote *remote, char name[NAME_SIZE],
                               const karst_world_info **world)
{
    char fork[NAME_SIZE];
    name_temporary("export", fork);
    karst_fork_world_def def = {sizeof def, .name = fork, .source = name, .temporary = 1};
    karst_request_id request = 0;
    karst_status status = cli_remote_ask(
        call, remote, karst_client_fork_world(remote->client, &def, &request), &request, NULL);
    if (status == KARST_OK)
        memcpy(name, fork, NAME_SIZE);
    else if (status != KARST_ERR_FORBIDDEN && status != KARST_ERR_LIMIT &&
             status != KARST_ERR_STORAGE)
        return status;
    call->problem = (karst_problem){KARST_OK};
    return cli_remote_open_world(call, remote, name, world);
}

/* It adds the protected boxes, of which a server of release 0.1.0 has none. */
static karst_status write_head(cli_call *call, const cli_remote *remote, const char *name,
                               Karst__V1__World head, karst_world_file *file)
{
    karst_protect_def def = {sizeof def, .world = name};
    karst_request_id request = 0;
    const karst_event *event = NULL;
    karst_status status = cli_remote_ask(
        call, remote, karst_client_protect(remote->client, &def, &request), &request, &event);
    Karst__V1__Protection protection = KARST__V1__PROTECTION__INIT;
    if (status == KARST_OK && event->box_count > 0) {
        protection.n_boxes = event->box_count;
        protection.boxes = karst_boxes_to_messages(event->boxes, event->box_count);
        head.protection = &protection;
        status = protection.boxes ? KARST_OK : cli_no_memory(call);
    }
    if (status == KARST_OK || status == KARST_ERR_UNSUPPORTED) {
        call->problem = (karst_problem){KARST_OK};
        status = karst_world_file_write(file, &head.base, &call->problem);
    }
    free((void *)protection.boxes);
    return status;
}

static karst_status write_world(cli_call *call, const cli_remote *remote, cli_output *output,
                                karst_world_file *file)
{
    const karst_world_info *opened;
    if (cli_remote_open_world(call, remote, call->arguments[0], &opened) != KARST_OK ||
        cli_check_replicable(call, opened) != KARST_OK)
        return call->problem.status;
    char name[NAME_SIZE];
    (void)snprintf(name, sizeof name, "%s", call->arguments[0]);
    /* Nobody else can edit a folder that this command has open. */
    if (opened->trimmed_before && !remote->def.local &&
        hold_still(call, remote, name, &opened) != KARST_OK)
        return call->problem.status;
    karst_world_info world = *opened;
    file->version = world.trimmed_before ? KARST_FILE_WITH_SNAPSHOT : KARST_FILE_OF_RULES1;
    Karst__V1__World head = KARST__V1__WORLD__INIT;
    head.name = (char *)call->arguments[0];
    head.trimmed_before = world.trimmed_before;
    head.seed = world.seed;
    head.revision = world.revision;
    head.digest = world.digest;
    head.chain = (ProtobufCBinaryData){KARST_ID_SIZE, world.chain};
    karst_buffer recipe = {0}; /* The world's own ends with the next event. */
    if (!karst_buffer_append(&recipe, world.recipe, world.recipe_size))
        return cli_no_memory(call);
    head.recipe = (ProtobufCBinaryData){recipe.size, recipe.bytes};
    file->has_assets =
        karst_recipe_assets(recipe.bytes, recipe.size, (karst_asset[KARST_ASSETS_MAX]){{{0}}}) > 0;
    bool has_head = pass_over_edits(call, remote, file, name, &world, true) == KARST_OK &&
                    write_head(call, remote, name, head, file) == KARST_OK &&
                    cli_export_assets(call, remote, name, head.recipe, file) == KARST_OK;
    karst_buffer_free(&recipe);
    if (!has_head ||
        (world.trimmed_before &&
         cli_snapshot_export(call, remote, name, &world, file) != KARST_OK) ||
        pass_over_edits(call, remote, file, name, &world, false) != KARST_OK ||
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
 * the same, so that a failure leaves nothing behind. snapshot.c does the like with a snapshot. ----
 */

typedef struct import {
    cli_call *call;
    const cli_remote *remote;
    karst_world_file file;
    char temporary[NAME_SIZE];
    karst_world_info world; /* It has the file's revision, digest, chain and `trimmed_before`. */
} import;

/* The imported world inherits the boxes. */
static karst_status protect_temporary(import *job, const Karst__V1__Protection *protection)
{
    Karst__V1__Protect body = KARST__V1__PROTECT__INIT;
    body.world = job->temporary;
    body.n_put = protection->n_boxes;
    body.put = protection->boxes;
    karst_request_id request = 0;
    karst_status asked =
        karst_call_queue(job->remote->client, KARST_REQUEST(PROTECT, protect, &body),
                         KARST__V1__REPLY__BODY_PROTECTION, &request);
    karst_status status = cli_remote_ask(job->call, job->remote, asked, &request, NULL);
    if (status != KARST_ERR_UNSUPPORTED)
        return status;
    return karst_fail(&job->call->problem, status,
                      "%s has protected boxes, which the server is too old to keep",
                      job->file.name);
}

static karst_status create_temporary(import *job, const Karst__V1__World *head)
{
    cli_call *call = job->call;
    if (head->chain.len != KARST_ID_SIZE || head->recipe.len == 0)
        return karst_fail(&call->problem, KARST_ERR_STORAGE, "%s is damaged", job->file.name);
    job->world.revision = head->revision;
    job->world.digest = head->digest;
    memcpy(job->world.chain, head->chain.data, KARST_ID_SIZE);
    job->world.trimmed_before = head->trimmed_before;
    name_temporary("import", job->temporary);
    karst_create_world_def def = {sizeof def,
                                  .name = job->temporary,
                                  .seed = head->seed,
                                  .recipe = head->recipe.data,
                                  .recipe_size = (uint32_t)head->recipe.len,
                                  .temporary = 1};
    karst_request_id request = 0;
    if (cli_import_assets(call, job->remote, head->recipe, &job->file) != KARST_OK ||
        cli_remote_ask(call, job->remote,
                       karst_client_create_world(job->remote->client, &def, &request), &request,
                       NULL) != KARST_OK)
        return call->problem.status;
    return head->protection ? protect_temporary(job, head->protection) : KARST_OK;
}

/* The head is copied, since reading the assets ends the file's own. */
static karst_status read_head(import *job)
{
    const Karst__V1__World *read =
        karst_world_file_read(&job->file, &karst__v1__world__descriptor, &job->call->problem);
    if (!read)
        return job->call->problem.status;
    Karst__V1__World *head = karst_message_copy(&read->base);
    karst_status status = head ? create_temporary(job, head) : cli_no_memory(job->call);
    karst_message_free(head);
    return status;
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
        strokes[i] =
            karst_stroke_of_message(edit->strokes[i], karst_world_file_rules(&job->file, edit));
    karst_filter_struct undo;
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
                          .stroke_size = sizeof *strokes,
                          .undo = karst_filter_of_message(edit->undo, &undo),
                          .detach = edit->detach != 0};
    if (edit->has_patch) {
        def.patch = edit->patch.len > 0 ? edit->patch.data : (const uint8_t *)"";
        def.patch_size = edit->patch.len;
    }
    karst_status status =
        cli_remote_check(call, job->remote, karst_client_edit(job->remote->client, &def, request));
    free(strokes);
    return status;
}

static karst_status replay(import *job)
{
    karst_request_id requests[EDITS_IN_FLIGHT] = {0};
    cli_progress progress = cli_progress_begin("import", job->world.revision);
    karst_status status = KARST_OK;
    for (uint64_t sent = 0, done = 0; done < job->world.revision && status == KARST_OK;
         cli_progress_show(&progress, done)) {
        if (sent < job->world.revision && sent - done < EDITS_IN_FLIGHT) {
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
    if (world->digest != job->world.digest ||
        memcmp(world->chain, job->world.chain, KARST_ID_SIZE) != 0)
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
    karst_status status = read_head(&job);
    if (status == KARST_OK && job.file.version == KARST_FILE_WITH_SNAPSHOT)
        cli_snapshot_import(call, remote, &job.file, &job.world, job.temporary, call->arguments[1]);
    else if (status == KARST_OK && replay(&job) == KARST_OK)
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
    .details = "The world may be in use: the file holds it as it was when the export began.\n"
               "For a trimmed world, that takes the right to fork it.\n\n"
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

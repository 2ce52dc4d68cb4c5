#include "tools/cli/snapshot.h"

#include <string.h>

#include "client-lib/client.h"
#include "proto/messages.h"
#include "tools/cli/report.h"

enum {
    /* A part of an import has at most this many edits, and begins none past that many bytes. */
    PART_EDITS = 64,
    PART_BYTES = 64 << 10
};

/* ---- Export ---- */

/* Moves `after` on to the page's last brick. */
static karst_status write_page(cli_call *call, const karst_world_info *world,
                               const Karst__V1__Bricks *page, karst_world_file *file,
                               Karst__V1__Brick *after)
{
    if (page->revision != world->revision)
        return karst_fail(&call->problem, KARST_ERR_CONFLICT,
                          "the world was edited during the export, and could not be forked to hold "
                          "it still; try again, or as an admin with room for one more world");
    if (page->n_bricks == 0 && !page->is_last)
        return karst_fail(&call->problem, KARST_ERR_BAD_FRAME, "the server sent an empty page");
    if (page->n_bricks > 0) {
        const Karst__V1__Brick *last = page->bricks[page->n_bricks - 1];
        *after = (Karst__V1__Brick){after->base, last->lod, last->x, last->y, last->z};
    }
    return karst_world_file_write(file, &page->base, &call->problem);
}

karst_status cli_snapshot_export(cli_call *call, const cli_remote *remote, const char *name,
                                 const karst_world_info *world, karst_world_file *file)
{
    Karst__V1__Brick after = KARST__V1__BRICK__INIT;
    Karst__V1__GetBricks body = KARST__V1__GET_BRICKS__INIT;
    body.world = (char *)name;
    body.world_id = (ProtobufCBinaryData){KARST_ID_SIZE, (uint8_t *)world->id};
    karst_status status = KARST_OK;
    for (bool is_last = false; !is_last && status == KARST_OK; body.after = &after) {
        karst_request_id request = 0;
        const karst_event *event;
        karst_status asked =
            karst_call_queue(remote->client, KARST_REQUEST(GET_BRICKS, get_bricks, &body),
                             KARST__V1__REPLY__BODY_BRICKS, &request);
        if (cli_remote_ask(call, remote, asked, &request, &event) != KARST_OK)
            return call->problem.status;
        Karst__V1__Bricks *page =
            karst__v1__bricks__unpack(NULL, event->snapshot_size, event->snapshot);
        if (!page)
            return cli_no_memory(call);
        status = write_page(call, world, page, file, &after);
        is_last = page->is_last;
        karst_message_free(page);
    }
    return status;
}

/* ---- Import ---- */

typedef struct import {
    cli_call *call;
    const cli_remote *remote;
    karst_world_file *file;
    const karst_world_info *world;
    Karst__V1__AddToImport part;
} import;

static karst_status damaged(const import *job, const char *cause)
{
    karst_problem problem;
    karst_fail(&problem, KARST_ERR_STORAGE, "%s is damaged: %s", job->file->name, cause);
    job->call->problem = problem;
    return problem.status;
}

/* What the server finds wrong with these requests is the file's fault. */
static karst_status blame_file(const import *job, karst_status status)
{
    bool is_bad = status == KARST_ERR_BAD_REQUEST || status == KARST_ERR_OUT_OF_RANGE ||
                  status == KARST_ERR_TOO_LARGE;
    return is_bad ? damaged(job, job->call->problem.message) : status;
}

static karst_status send_part(import *job)
{
    karst_request_id request = 0;
    karst_status asked = karst_call_queue(job->remote->client,
                                          KARST_REQUEST(ADD_TO_IMPORT, add_to_import, &job->part),
                                          KARST__V1__REPLY__BODY_DONE, &request);
    return blame_file(job, cli_remote_ask(job->call, job->remote, asked, &request, NULL));
}

static karst_status send_bricks(import *job)
{
    karst_status status = KARST_OK;
    for (bool is_last = false; !is_last && status == KARST_OK;) {
        const Karst__V1__Bricks *page =
            karst_world_file_read(job->file, &karst__v1__bricks__descriptor, &job->call->problem);
        if (!page)
            return job->call->problem.status;
        is_last = page->is_last;
        job->part.bricks = page->bricks;
        job->part.n_bricks = page->n_bricks;
        status = send_part(job);
    }
    job->part.n_bricks = 0;
    return status;
}

/* Adds a copy of the file's next edit to the part. */
static karst_status read_edit(import *job, uint64_t revision)
{
    const karst_world_info *world = job->world;
    const Karst__V1__EditRecord *record =
        karst_world_file_read(job->file, &karst__v1__edit_record__descriptor, &job->call->problem);
    if (!record)
        return job->call->problem.status;
    if (record->revision != revision ||
        (revision == world->revision &&
         (record->digest != world->digest || record->chain.len != KARST_ID_SIZE ||
          memcmp(record->chain.data, world->chain, KARST_ID_SIZE) != 0)))
        return damaged(job, "its edits are not those of the world that it describes");
    Karst__V1__EditRecord *copy = karst_message_copy(&record->base);
    if (!copy)
        return cli_no_memory(job->call);
    job->part.history[job->part.n_history++] = copy;
    return KARST_OK;
}

static karst_status send_history(import *job)
{
    Karst__V1__EditRecord *records[PART_EDITS];
    Karst__V1__AddToImport *part = &job->part;
    uint64_t first = job->world->trimmed_before, last = job->world->revision;
    cli_progress progress = cli_progress_begin("import", last - first + 1);
    karst_status status = KARST_OK;
    part->history = records;
    for (uint64_t next = first; next <= last && status == KARST_OK;) {
        while (status == KARST_OK && next <= last && part->n_history < PART_EDITS &&
               protobuf_c_message_get_packed_size(&part->base) < PART_BYTES)
            status = read_edit(job, next++);
        if (status == KARST_OK)
            status = send_part(job);
        while (part->n_history > 0)
            karst_message_free(records[--part->n_history]);
        cli_progress_show(&progress, next - first);
    }
    part->history = NULL;
    cli_progress_end(&progress);
    return status;
}

karst_status cli_snapshot_import(cli_call *call, const cli_remote *remote, karst_world_file *file,
                                 const karst_world_info *world, const char *temporary,
                                 const char *name)
{
import job = {call, remote, file, world, KARST__V1__ADD_TO_IMPORT__INIT };
    job.part.temporary = (char *)temporary;
    if (world->trimmed_before == 0 || world->trimmed_before > world->revision)
        return damaged(&job, "its history has no start");
    if (send_bricks(&job) != KARST_OK || send_history(&job) != KARST_OK ||
        karst_world_file_finish(file, &call->problem) != KARST_OK)
        return call->problem.status;
    Karst__V1__FinishImport body = KARST__V1__FINISH_IMPORT__INIT;
    body.temporary = (char *)temporary;
    body.name = (char *)name;
    karst_request_id request = 0;
    karst_status asked =
        karst_call_queue(remote->client, KARST_REQUEST(FINISH_IMPORT, finish_import, &body),
                         KARST__V1__REPLY__BODY_WORLD, &request);
    if (cli_remote_check(call, remote, asked) != KARST_OK)
        return call->problem.status;
    return blame_file(&job, cli_remote_report_world(call, remote, request));
}

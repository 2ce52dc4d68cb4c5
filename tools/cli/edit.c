/* This file is `karst edit`, `karst undo` and `karst world history`. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proto/edits/piece_json.h"
#include "runtime/layout/requests.h"
#include "tools/cli/members.h"
#include "tools/cli/numbers.h"
#include "tools/cli/report.h"
#include "tools/cli/source.h"

static const cli_flag batch_flag = {"--batch", NULL, "FILE",
                                    "many strokes, as YAML or JSON; - is standard input"};
static const cli_flag id_flag = {"--id", NULL, "TEXT", "makes it safe to run again"};
static const cli_flag actor_flag = {"--actor", NULL, "TEXT", "who did it, for the history"};
static const cli_flag expect_flag = {"--expected-revision", NULL, "N",
                                     "refuse unless the world is at it"};
static const cli_flag dry_run_flag = {"--dry-run", NULL, NULL, "only tell what it would do"};
static const cli_flag rules_flag = {"--rules", NULL, "N",
                                    "1 gives the results of release 0.1.0 (default 2)"};
static const cli_flag detach_flag = {"--detach", NULL, NULL,
                                     "remove the pieces that it cuts off; --json has their meshes"};
static const cli_flag after_flag = {"--after", NULL, "REVISION",
                                    "start after this one (default: with the first that is kept)"};
static const cli_flag limit_flag = {"--limit", NULL, "N", "list at most this many (default 100)"};

static const cli_flag whose_flag = {"--actor", NULL, "TEXT", "only this actor's edits"};
static const cli_flag since_flag = {"--since", NULL, "TIME",
                                    "only those from then on, as in 2030-01-31T18:00:00Z"};
static const cli_flag revisions_flag = {"--revisions", NULL, "N,N", "only these revisions"};
static const cli_flag from_flag = {"--from", NULL, "X,Y,Z", "only in the box from this corner"};
static const cli_flag to_flag = {"--to", NULL, "X,Y,Z", "to this one"};
static const cli_flag as_flag = {"--as", NULL, "TEXT", "who undid them, for the history"};

#define FILTER_FLAGS &whose_flag, &since_flag, &revisions_flag, &from_flag, &to_flag

enum {
    BATCH_BYTES_MAX = 4 << 20,
    LIMIT_DEFAULT = 100,
    LIMIT_MAX = 100000
};

static karst_status read_stroke(cli_call *call, karst_legend legend, karst_edit_request *edit)
{
    karst_stroke2 stroke = {0};
    if (cli_members_read(call, legend, &stroke) != KARST_OK)
        return call->problem.status;
    return karst_buffer_append(&edit->strokes, &stroke, sizeof stroke) ? KARST_OK
                                                                       : cli_no_memory(call);
}

static karst_status read_batch(cli_call *call, const char *path, karst_legend legend,
                               karst_edit_request *edit)
{
    if (cli_members_refuse(call, &batch_flag) != KARST_OK)
        return call->problem.status;
    karst_buffer text = {0};
    karst_status status = cli_read_file(call, path, BATCH_BYTES_MAX, &text);
    if (status == KARST_OK)
        status = karst_edit_read(cli_file_name(path), text.bytes, text.size, legend, edit,
                                 &call->problem);
    karst_buffer_free(&text);
    return status;
}

static karst_status read_filter(cli_call *call, Karst__V1__EditFilter **filter)
{
    const cli_flag *const flags[] = {FILTER_FLAGS};
    const char *names[5], *texts[5];
    for (size_t i = 0; i < 5; i++) {
        names[i] = flags[i]->name;
        texts[i] = cli_value(call, flags[i]);
    }
    return karst_filter_parse(names, texts, filter, &call->problem);
}

static karst_status read_edit(cli_call *call, karst_legend legend, karst_edit_request *edit)
{
    if (call->command != &cli_undo) {
        const char *path = cli_value(call, &batch_flag);
        return path ? read_batch(call, path, legend, edit) : read_stroke(call, legend, edit);
    }
    if (read_filter(call, &edit->undo) != KARST_OK)
        return call->problem.status;
    return edit->undo ? KARST_OK
                      : karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                                   "say what to undo, with --revisions, --actor, --since or a box");
}

/* People get a piece's centre and volume, and programs its mesh too. */
static karst_status print_with_pieces(cli_call *call, json_t *reply, const karst_event *event,
                                      karst_legend legend)
{
    if (!call->json) {
        json_t *list = json_array();
        for (uint32_t i = 0; i < event->detached_count; i++)
            list = karst_json_append(list, karst_json_piece(event->detached[i], legend));
        return cli_print_record(call, karst_json_with(reply, "detached", list));
    }
    karst_buffer text = {0};
    bool fits =
        karst_json_print_detached(reply, event->detached, event->detached_count, legend, &text);
    if (fits)
        (void)fwrite(text.bytes, 1, text.size, stdout);
    karst_buffer_free(&text);
    return fits ? KARST_OK : cli_no_memory(call);
}

static karst_status send_edit(cli_source *source, karst_edit_request *edit)
{
    cli_call *call = source->call;
    karst_legend legend = source->legend;
    const char *id = cli_value(call, &id_flag),
               *actor = cli_value(call, call->command == &cli_undo ? &as_flag : &actor_flag);
    karst_filter_struct undo;
    int64_t expected = -1;
    if (read_edit(call, legend, edit) != KARST_OK ||
        cli_integer(call, &expect_flag, 0, INT64_MAX, &expected) != KARST_OK)
        return call->problem.status;
    int64_t rules = cli_value(call, &batch_flag) ? edit->rules : KARST_RULES_NEWEST;
    if (cli_integer(call, &rules_flag, 1, KARST_RULES_NEWEST, &rules) != KARST_OK)
        return call->problem.status;
    karst_edit_set_rules(edit, (uint32_t)rules);
    karst_edit_def def = {sizeof def,
                          karst_edit_count(edit),
                          source->world,
                          NULL,
                          id ? id : edit->id,
                          actor ? actor : edit->actor,
                          expected >= 0 ? (uint64_t)expected : edit->expected_revision,
                          expected >= 0 || edit->has_expected,
                          edit->dry_run || cli_value(call, &dry_run_flag),
                          .strokes2 = karst_edit_strokes(edit),
                          .stroke_size = sizeof(karst_stroke2),
                          .undo = karst_filter_of_message(edit->undo, &undo),
                          .detach = edit->detach || cli_value(call, &detach_flag)};
    karst_request_id request = 0;
    const karst_event *event;
    if (cli_remote_ask(call, &source->remote,
                       karst_client_edit(source->remote.client, &def, &request), &request,
                       &event) != KARST_OK)
        return call->problem.status;
    json_t *reply = karst_json_edited(event->records[0], def.dry_run, event->repeated, legend);
    return def.detach ? print_with_pieces(call, reply, event, legend)
                      : cli_print_record(call, reply);
}

static karst_status run_edit(cli_call *call)
{
    cli_source source;
    karst_edit_request edit = {0};
    karst_status status = cli_source_open(call, call->arguments[0], &source);
    if (status == KARST_OK)
        status = send_edit(&source, &edit);
    karst_edit_free(&edit);
    cli_source_close(&source);
    return status;
}

/* ---- History ---- */

static void print_line(const karst_edit_record *record, json_t *described)
{
    const json_t *first = json_array_get(json_object_get(described, "strokes"), 0);
    const char *op = json_string_value(json_object_get(first, "op")),
               *time = json_string_value(json_object_get(described, "time"));
    karst_point at = record->stroke_count ? record->strokes2[0].center : (karst_point){0};
    printf("%8" PRIu64 "  %s  %5u  %7u  ", record->revision, time ? time : "", record->rules,
           record->stroke_count);
    if (record->undo)
        printf("undo    of %u  %s\n", record->undone, record->actor);
    else
        printf("%-7s at %" PRId64 ",%" PRId64 ",%" PRId64 "  %s\n", op ? op : "", at.x / KARST_UNIT,
               at.y / KARST_UNIT, at.z / KARST_UNIT, record->actor);
    json_decref(described);
}

static karst_status list_history(cli_source *source, int64_t after, int64_t limit,
                                 const Karst__V1__EditFilter *only)
{
    cli_call *call = source->call;
    json_t *edits = json_array();
    karst_filter_struct filter;
    karst_get_edits_def def = {sizeof def, (uint32_t)limit, source->world, (uint64_t)after,
                               .only = karst_filter_of_message(only, &filter)};
    const karst_event *page = NULL;
    karst_request_id request = 0;
    if (!call->json)
        printf("REVISION  %-24s  RULES  STROKES  FIRST STROKE, AND ACTOR\n", "TIME");
    while (!page || (def.limit > 0 && page->record_count > 0)) {
        if (cli_remote_ask(call, &source->remote,
                           karst_client_get_edits(source->remote.client, &def, &request), &request,
                           &page) != KARST_OK) {
            json_decref(edits);
            return call->problem.status;
        }
        for (uint32_t i = 0; i < page->record_count && def.limit > 0; i++, def.limit--) {
            def.after_revision = page->records[i]->revision;
            json_t *described = karst_json_record(page->records[i], source->legend);
            if (call->json)
                edits = karst_json_append(edits, described);
            else
                print_line(page->records[i], described);
        }
    }
    if (call->json)
        return cli_print_json(
            call, json_pack("{sI so}", "revision", (json_int_t)page->revision, "edits", edits));
    if (only && def.limit == 0 && def.after_revision < page->revision)
        printf("There may be more; go on with --after %" PRIu64 "\n", def.after_revision);
    else if (!only && def.after_revision < page->revision)
        printf("%" PRIu64 " more; go on with --after %" PRIu64 "\n",
               page->revision - def.after_revision, def.after_revision);
    json_decref(edits);
    return KARST_OK;
}

/* Without --after, the list starts where the history does. */
static karst_status skip_trimmed(const cli_source *source, int64_t *after)
{
    const karst_world_info *world;
    if (cli_remote_open_world(source->call, &source->remote, source->world, &world) != KARST_OK)
        return source->call->problem.status;
    *after = world->trimmed_before ? (int64_t)(world->trimmed_before - 1) : 0;
    if (world->trimmed_before && !source->call->json)
        printf("The history before revision %" PRIu64 " was trimmed.\n", world->trimmed_before);
    return KARST_OK;
}

static karst_status run_history(cli_call *call)
{
    int64_t after = 0, limit = LIMIT_DEFAULT;
    Karst__V1__EditFilter *only = NULL;
    if (cli_integer(call, &after_flag, 0, INT64_MAX, &after) != KARST_OK ||
        cli_integer(call, &limit_flag, 1, LIMIT_MAX, &limit) != KARST_OK ||
        read_filter(call, &only) != KARST_OK)
        return call->problem.status;
    cli_source source;
    karst_status status = cli_source_open(call, call->arguments[0], &source);
    if (status == KARST_OK && !cli_value(call, &after_flag))
        status = skip_trimmed(&source, &after);
    if (status == KARST_OK)
        status = list_history(&source, after, limit, only);
    karst_message_free(only);
    cli_source_close(&source);
    return status;
}

const cli_command cli_edit = {
    .name = "edit",
    .arguments = "WORLD",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Change the ground: dig, fill, sculpt and so on",
    .details =
        "Lengths are in voxels of 25 cm, with Z up. It prints the new revision, the changed box,\n"
        "and the voxels removed and added by material.\n\n"
        "  karst edit demo --at 40,0,0 --radius 6\n"
        "  karst edit demo --op fill --at 0,30,10 --box 40,6,2 --yaw 30 --material rock\n",
    .members = karst_stroke_member,
    .flags = {&batch_flag, &detach_flag, &id_flag, &actor_flag, &expect_flag, &dry_run_flag,
              &rules_flag, CLI_REMOTE_FLAGS},
    .run = run_edit,
};

const cli_command cli_undo = {
    .name = "undo",
    .arguments = "WORLD",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Take edits back, and leave the others",
    .details =
        "It is one new edit. `karst world history` with the same flags lists what it takes.\n\n"
        "  karst undo demo --actor eve --from -64,-64,-64 --to 64,64,64\n"
        "  karst undo demo --revisions 12,15 --dry-run\n",
    .flags = {FILTER_FLAGS, &as_flag, &id_flag, &expect_flag, &dry_run_flag, CLI_REMOTE_FLAGS},
    .run = run_edit,
};

const cli_command cli_world_history = {
    .name = "world history",
    .arguments = "NAME",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "List a world's edits",
    .details = "With --json each has its strokes and its yield.\n\n"
               "  karst world history demo --after 100 --limit 20\n"
               "  karst world history demo --actor eve --since 2030-01-31T18:00:00Z\n",
    .flags = {&after_flag, &limit_flag, FILTER_FLAGS, CLI_REMOTE_FLAGS},
    .run = run_history,
};

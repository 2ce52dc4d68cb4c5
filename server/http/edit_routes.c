/* Editing a world, and listing its history. */
#include "server/http/routes.h"

#include "base/process.h"
#include "proto/edits/piece_json.h"
#include "proto/pieces.h"
#include "runtime/layout/requests.h"
#include "runtime/worlds/history.h"
#include "runtime/worlds/patch.h"

/* A patch has a fixed limit, which bounds all of this. */
static void respond_with_pieces(karstd_exchange *exchange, json_t *reply,
                                const karstd_record *record, karst_legend legend)
{
    Karst__V1__Patch *patch =
        karstd_must(karstd_patch_unpack(karstd_record_patch(record), &(karst_problem){0}));
    size_t count = patch->n_detached;
    void *memory = karstd_alloc(karst_pieces_size(patch->detached, count) + 1);
    if (!karst_json_print_detached(reply, karst_pieces_of_messages(patch->detached, count, memory),
                                   count, legend, &exchange->content))
        karstd_out_of("memory");
    karstd_respond(exchange, 200, "application/json");
    free(memory);
    karst_message_free(patch);
}

static void on_edited(void *owner, const karstd_outcome *outcome)
{
    karstd_exchange *exchange = owner;
    exchange->change = NULL;
    if (outcome->problem.status == KARST_OK) {
        karst_edit_record *record = karstd_must(karstd_record_open(outcome->record));
        karst_legend legend = karst_legend_of(outcome->world->terrain->plan);
        json_t *reply = karst_json_edited(record, outcome->dry_run, outcome->repeated, legend);
        if (record->detach)
            respond_with_pieces(exchange, reply, outcome->record, legend);
        else
            karstd_respond_json(exchange, 200, reply);
        free(record);
    } else {
        karstd_respond_problem(exchange, 0, &outcome->problem);
    }
    exchange->ready(exchange);
}

karst_status karstd_http_post_edit(karstd_exchange *exchange, char **parts, karst_problem *problem)
{
    static const char *const names[] = {"world_id", NULL};
    if (karstd_read_query(&exchange->target, names, &(const char *){0}, problem) != KARST_OK)
        return problem->status;
    karstd_world *world = karstd_read_world(exchange, parts[0], problem);
    karst_edit_request edit = {0};
    if (world && karst_edit_read("body", exchange->request.body.bytes, exchange->request.body.size,
                                 karst_legend_of(world->terrain->plan), &edit, problem) == KARST_OK)
        exchange->change = karstd_runtime_edit(&exchange->service->runtime, &exchange->caller,
                                               world, &edit, on_edited, exchange, problem);
    karst_edit_free(&edit);
    return exchange->change ? KARST_OK : problem->status;
}

static json_t *json_of_record(const karstd_json_list *list, size_t index)
{
    const karstd_history_page *page = list->items;
    karst_edit_record *record = karstd_record_open(page->records[index]);
    json_t *value = record ? karst_json_record(record, list->legend) : NULL;
    free(record);
    return value;
}

static bool print_history(uint64_t tag, const karstd_history_page *page, karst_buffer *text)
{
    enum {
        /* A stroke's `affects` can be hundreds of times as long in names as it is in the log. */
        TEXT_MAX = 4 << 20
    };
    (void)tag;
    (void)text;
    return karstd_print_list(page->job, &(karstd_json_list){page->revision, "edits", page->count,
                                                            json_of_record, page,
                                                            karst_legend_of(page->plan), TEXT_MAX});
}

karst_status karstd_http_get_edits(karstd_exchange *exchange, char **parts, karst_problem *problem)
{
    static const char *const names[] = {"after",     "limit", "actor", "since",
                                        "revisions", "from",  "to",    KARSTD_WORLD_PARAMETERS,
                                        NULL};
    const char *values[sizeof names / sizeof *names] = {0};
    uint64_t after = 0;
    int64_t limit = 100;
    if (karstd_read_query(&exchange->target, names, values, problem) != KARST_OK ||
        (values[0] && karst_parse_unsigned(names[0], values[0], &after, problem) != KARST_OK) ||
        (values[1] &&
         karst_parse_integer(names[1], values[1], 1, 1000, &limit, problem) != KARST_OK))
        return problem->status;
    karstd_world *world = karstd_read_world(exchange, parts[0], problem);
    if (!world)
        return problem->status;
    karstd_history_def def = {after, (uint32_t)limit, .encode = print_history};
    if (karst_filter_parse(names + 2, values + 2, &def.only, problem) != KARST_OK)
        return problem->status;
    karstd_respond_by_job(exchange, world, karstd_history_job_new(&def), "application/json");
    return KARST_OK;
}

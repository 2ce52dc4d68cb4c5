/* Editing a world, and listing its history. */
#include "server/http/routes.h"

#include "base/process.h"
#include "runtime/layout/requests.h"
#include "runtime/store/edit_store.h"

static void on_edited(void *owner, const karstd_outcome *outcome)
{
    karstd_exchange *exchange = owner;
    exchange->change = NULL;
    if (outcome->problem.status == KARST_OK) {
        karst_edit_record *record = karstd_record_open(outcome->record);
        karstd_respond_json(exchange, 200,
                            karst_json_edited(record, outcome->dry_run, outcome->repeated,
                                              karst_legend_of(outcome->world->terrain->plan)));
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
    karst_buffer_free(&edit.strokes);
    return exchange->change ? KARST_OK : problem->status;
}

typedef struct history_errand {
    karstd_errand errand;
    uint64_t after, limit;
} history_errand;

static karst_status list_history(karstd_errand *errand, const karstd_errand_view *view,
                                 karst_buffer *text, karst_problem *problem)
{
    const history_errand *asked = KARSTD_OWNER(errand, history_errand, errand);
    uint64_t after = asked->after < view->revision ? asked->after : view->revision;
    uint64_t last = view->revision - after < asked->limit ? view->revision : after + asked->limit;
    karstd_records records = {0};
    karst_status status = karstd_store_read_records(view->cursor->store->db, view->cursor->world,
                                                    after + 1, last, &records, problem);
    json_t *list = json_array();
    for (size_t i = 0; i < karstd_records_count(&records); i++) {
        karst_edit_record *record = karstd_record_open(karstd_records_at(&records, i));
        list = karst_json_append(list,
                                 karst_json_record(record, karst_legend_of(view->terrain->plan)));
        free(record);
    }
    karstd_records_free(&records);
    if (!karst_json_print(
            json_pack("{sI so}", "revision", (json_int_t)view->revision, "edits", list), false,
            text))
        karstd_out_of("memory");
    return status;
}

static void release(karstd_errand *errand)
{
    free(errand);
}

karst_status karstd_http_get_edits(karstd_exchange *exchange, char **parts, karst_problem *problem)
{
    static const char *const names[] = {"after", "limit", KARSTD_WORLD_PARAMETERS, NULL};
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
    history_errand *asked = karstd_alloc(sizeof *asked);
    *asked = (history_errand){{list_history, release}, after, (uint64_t)limit};
    karstd_respond_by_errand(exchange, world, &asked->errand);
    return KARST_OK;
}

/* This file sends a KarstConnection's edits and queries. */
#include <stdlib.h>

#include "client-lib/godot/src/connection.h"
#include "client-lib/godot/src/members.h"

enum {
    ITEMS_MAX = 4096 /* No request has more strokes, queries or revisions. */
};

typedef struct list {
    void *items; /* This is for free(). */
    uint32_t count;
} list;

/* Without `members`, the items are uint64_t. */
static karst_status read_list(const gd_units *units, const gd_value *request, const char *key,
                              karst_members *members, size_t size, list *read,
                              karst_problem *problem)
{
    gd_value given = gd_get(request, key);
    int64_t count = gd_count(&given);
    karst_status status = KARST_OK;
    if (count > ITEMS_MAX)
        status = karst_fail(problem, KARST_ERR_TOO_LARGE, "there are too many %s", key);
    else if (!(read->items = calloc((size_t)count + 1, size)))
        status = karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for the %s", key);
    for (; status == KARST_OK && read->items && read->count < count; read->count++) {
        gd_value entry = gd_at(&given, read->count);
        void *item = (char *)read->items + read->count * size;
        const int64_t *number = gd_inside(&entry, GD_TYPE(INT));
        karst_problem cause;
        if (!members)
            *(uint64_t *)item = number ? (uint64_t)*number : 0;
        else if (gd_read_members(units, members, &entry, item, &cause) != KARST_OK)
            status =
                karst_fail(problem, cause.status, "%s[%u]: %s", key, read->count, cause.message);
        gd_drop(entry);
    }
    gd_drop(given);
    return status;
}

static karst_status refusal(karst_client *client, karst_status status, karst_problem *problem)
{
    return status ? karst_fail(problem, status, "%s", karst_client_message(client)) : KARST_OK;
}

static karst_status send_queries(gd_connection *connection, const gd_value *request, list *items,
                                 karst_request_id *id, karst_problem *problem)
{
    if (read_list(&connection->units, request, "queries", karst_query_member, sizeof(karst_query2),
                  items, problem) != KARST_OK)
        return problem->status;
    karst_query_def def = {sizeof def, items->count, connection->world, .queries2 = items->items,
                           .query_size = sizeof(karst_query2)};
    karst_client *client = connection->requests.client;
    return refusal(client, karst_client_query(client, &def, id), problem);
}

/* An undo has `revisions` in place of `strokes`. */
static karst_status send_edit(gd_connection *connection, const gd_value *request, list *items,
                              karst_request_id *id, karst_problem *problem)
{
    char label[KARST_LABEL_MAX + 1], actor[KARST_LABEL_MAX + 1];
    bool is_undo = gd_number_at(request, "undo") > 0;
    if (gd_text_at(request, "id", label, sizeof label, problem) != KARST_OK ||
        gd_text_at(request, "actor", actor, sizeof actor, problem) != KARST_OK ||
        (is_undo ? read_list(NULL, request, "revisions", NULL, sizeof(uint64_t), items, problem)
                 : read_list(&connection->units, request, "strokes", karst_stroke_member,
                             sizeof(karst_stroke2), items, problem)) != KARST_OK)
        return problem->status;
    /* A filter without conditions would choose every edit. */
    if (is_undo && items->count == 0)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "an undo needs at least one revision");
    karst_edit_filter undo = {sizeof undo, items->count, items->items};
    karst_edit_def def = {sizeof def,
                          .world = connection->world,
                          .id = label,
                          .actor = actor,
                          .undo = is_undo ? &undo : NULL,
                          .dry_run = gd_number_at(request, "dry_run") > 0,
                          .detach = gd_number_at(request, "detach") > 0};
    if (!is_undo) {
        def.count = items->count;
        def.strokes2 = items->items;
        def.stroke_size = sizeof(karst_stroke2);
    }
    karst_client *client = connection->requests.client;
    return refusal(client, karst_client_edit(client, &def, id), problem);
}

/* A request has the `origin` that the scene had when it was made, since it may be sent again after
 * a shift. It gives the request's id. */
gd_value gd_send(void *self, const gd_value *const *arguments)
{
    gd_connection *connection = self;
    const gd_value *request = arguments[0];
    if (!connection->requests.client)
        return gd_failure(KARST_ERR_CONNECTION, "");
    double *origin = connection->units.origin, now[3];
    memcpy(now, origin, sizeof now);
    gd_value then = gd_get(request, "origin"), queries = gd_get(request, "queries");
    gd_read_vector(&then, origin);
    list items = {0};
    karst_request_id id = 0;
    karst_problem problem;
    karst_status status = (gd_type(&queries) == GD_TYPE(ARRAY) ? send_queries : send_edit)(
        connection, request, &items, &id, &problem);
    memcpy(origin, now, sizeof now);
    free(items.items);
    gd_drop(then);
    gd_drop(queries);
    return status == KARST_OK ? gd_int((int64_t)id) : gd_failure(status, problem.message);
}

#include "server/http/exchange.h"

#include <string.h>

#include "base/process.h"

void karstd_exchange_reset(karstd_exchange *exchange)
{
    karstd_service *service = exchange->service;
    if (exchange->change)
        karstd_worlds_abandon(service->runtime.worlds, exchange->change);
    exchange->change = NULL;
    if (exchange->request.want.job) {
        karstd_count(service->metrics, KARSTD_TILES_CANCELLED, 1);
        karstd_tiles_withdraw(service->runtime.tiles, &exchange->request);
    }
    karstd_watch_stop(&exchange->watch);
    karstd_tile_release(exchange->tile);
    exchange->tile = NULL;
    karstd_caller_free(&exchange->caller);
    exchange->status = 0;
    exchange->host.size = exchange->origin.size = exchange->authorization.size = 0;
    exchange->path.size = exchange->query.size = exchange->headers.size = 0;
    exchange->accept_encoding.size = exchange->if_none_match.size = 0;
    karst_buffer_free(&exchange->body);
    karst_buffer_free(&exchange->content);
}

void karstd_exchange_free(karstd_exchange *exchange)
{
    karstd_exchange_reset(exchange);
    karst_buffer_free(&exchange->path);
    karst_buffer_free(&exchange->query);
    karst_buffer_free(&exchange->accept_encoding);
    karst_buffer_free(&exchange->if_none_match);
    karst_buffer_free(&exchange->headers);
    karst_buffer_free(&exchange->host);
    karst_buffer_free(&exchange->origin);
    karst_buffer_free(&exchange->authorization);
    karstd_slot_leave(&exchange->slot);
}

karstd_client *karstd_exchange_client(karstd_exchange *exchange)
{
    karstd_client_init(&exchange->client);
    return exchange->caller.account ? &exchange->caller.account->client : &exchange->client;
}

void karstd_respond(karstd_exchange *exchange, int status, const char *content_type)
{
    exchange->status = status;
    karstd_print(&exchange->headers,
                 "Content-Type: %s\r\nCache-Control: no-store\r\n"
                 "X-Content-Type-Options: nosniff\r\n",
                 content_type);
}

void karstd_respond_json(karstd_exchange *exchange, int status, json_t *value)
{
    if (!karst_json_print(value, false, &exchange->content))
        karstd_out_of("memory");
    karstd_respond(exchange, status, "application/json");
}

static int http_status_of(karst_status status)
{
    switch (status) {
    case KARST_ERR_BAD_REQUEST:
    case KARST_ERR_OUT_OF_RANGE:
    case KARST_ERR_BAD_LAYOUT:
        return 400;
    case KARST_ERR_UNAUTHORIZED:
        return 401;
    case KARST_ERR_FORBIDDEN:
        return 403;
    case KARST_ERR_NO_WORLD:
    case KARST_ERR_UNSUPPORTED:
        return 404;
    case KARST_ERR_WORLD_EXISTS:
    case KARST_ERR_CONFLICT:
    case KARST_ERR_ID_REUSED:
    case KARST_ERR_DIVERGED:
        return 409;
    case KARST_ERR_TOO_LARGE:
        return 413;
    case KARST_ERR_LIMIT:
        return 429;
    case KARST_ERR_UNAVAILABLE:
        return 503;
    default:
        return 500;
    }
}

void karstd_respond_problem(karstd_exchange *exchange, int status, const karst_problem *problem)
{
    if (karstd_retry_seconds(problem->status))
        karstd_print(&exchange->headers, "Retry-After: %u\r\n",
                     karstd_retry_seconds(problem->status));
    if (problem->status == KARST_ERR_UNAUTHORIZED)
        karstd_print(&exchange->headers, "WWW-Authenticate: Bearer\r\n");
    karstd_respond_json(exchange, status ? status : http_status_of(problem->status),
                        json_pack("{s{ssss}}", "error", "code", karst_status_code(problem->status),
                                  "message", problem->message));
}

static void on_world_deleted(karstd_watch *watch)
{
    karstd_exchange *exchange = KARSTD_OWNER(watch, karstd_exchange, watch);
    karstd_count(exchange->service->metrics, KARSTD_TILES_CANCELLED, 1);
    karstd_tiles_withdraw(exchange->service->runtime.tiles, &exchange->request);
    karstd_explain_missing_tile(watch->world, KARST_ERR_NO_WORLD, &exchange->problem);
    exchange->request.deliver(&exchange->request, NULL, KARST_ERR_NO_WORLD);
}

void karstd_exchange_watch(karstd_exchange *exchange)
{
    karstd_watch_start(&exchange->watch, exchange->request.world, on_world_deleted);
}

static void deliver_json(karstd_tile_request *request, karstd_tile *reply, karst_status status)
{
    karstd_exchange *exchange = KARSTD_OWNER(request, karstd_exchange, request);
    if (status == KARST_OK) {
        exchange->tile = karstd_tile_retain(reply);
        karstd_respond(exchange, 200, "application/json");
    } else {
        karstd_respond_problem(exchange, 0, &exchange->problem);
    }
    karstd_watch_stop(&exchange->watch);
    exchange->ready(exchange);
}

void karstd_respond_by_errand(karstd_exchange *exchange, karstd_world *world, karstd_errand *errand)
{
    exchange->request = (karstd_tile_request){
        .want = {.client = karstd_exchange_client(exchange), .priority = KARSTD_URGENT},
        .world = world,
        .deliver = deliver_json,
        .problem = &exchange->problem};
    karstd_exchange_watch(exchange);
    karstd_tiles_run(exchange->service->runtime.tiles, &exchange->request, errand);
}

static karst_status unknown_parameter(const char *pair, const char *const *names,
                                      karst_problem *problem)
{
    karst_buffer known = {0};
    karstd_print(&known, "%s", names[0] ? names[0] : "none");
    for (size_t i = 1; names[0] && names[i]; i++)
        karstd_print(&known, ", %s", names[i]);
    karst_fail(problem, KARST_ERR_BAD_REQUEST, "unknown parameter '%.64s'; this route takes %s",
               pair, (const char *)known.bytes);
    karst_buffer_free(&known);
    return problem->status;
}

karst_status karstd_read_query(const karstd_exchange *exchange, const char *const *names,
                               const char **values, karst_problem *problem)
{
    for (size_t at = 0; at < exchange->query.size;) {
        const char *pair = (const char *)exchange->query.bytes + at;
        at += strlen(pair) + 1;
        size_t length = strcspn(pair, "=");
        size_t i = 0;
        while (names[i] && (strlen(names[i]) != length || memcmp(names[i], pair, length) != 0))
            i++;
        if (!pair[0])
            continue;
        if (!names[i])
            return unknown_parameter(pair, names, problem);
        if (values[i])
            return karst_fail(problem, KARST_ERR_BAD_REQUEST, "%s is given twice", names[i]);
        values[i] = pair + length + (pair[length] == '=');
    }
    return KARST_OK;
}

karst_status karstd_check_no_query(const karstd_exchange *exchange, karst_problem *problem)
{
    const char *unused = NULL;
    return karstd_read_query(exchange, (const char *const[]){NULL}, &unused, problem);
}

karstd_world *karstd_read_world(const karstd_exchange *exchange, const char *name,
                                const char *min_revision, karst_problem *problem)
{
    uint64_t revision = 0;
    if (min_revision &&
        karst_parse_unsigned("min_revision", min_revision, &revision, problem) != KARST_OK)
        return NULL;
    return karstd_worlds_find(exchange->service->runtime.worlds, name, revision, problem);
}

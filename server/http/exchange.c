#include "server/http/exchange.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/process.h"
#include "runtime/worlds/upload.h"

static void withdraw(karstd_exchange *exchange)
{
    karstd_runtime *runtime = &exchange->service->runtime;
    if (exchange->job.want.job || exchange->read.want.job)
        karstd_count(&runtime->env.metrics, KARSTD_TILES_CANCELLED, 1);
    karstd_tiles_withdraw(runtime->tiles, &exchange->job);
    karstd_reads_withdraw(&runtime->reads, &exchange->read);
}

void karstd_exchange_reset(karstd_exchange *exchange)
{
    karstd_service *service = exchange->service;
    if (exchange->change)
        karstd_worlds_abandon(service->runtime.worlds, exchange->change);
    exchange->change = NULL;
    karstd_upload_free(exchange->upload);
    exchange->upload = NULL;
    withdraw(exchange);
    karstd_watch_stop(&exchange->watch);
    karstd_tile_release(exchange->tile);
    exchange->tile = NULL;
    karstd_caller_free(&exchange->caller);
    exchange->status = 0;
    exchange->respond_empty = NULL;
    exchange->varies_by_encoding = false;
    karstd_request_free(&exchange->request);
    karst_buffer_free(&exchange->headers);
    karst_buffer_free(&exchange->content);
    karstd_quota_charge(exchange->quota, &exchange->charged, 0);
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
    case KARST_ERR_NO_ASSET:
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

void karstd_exchange_refuse(karstd_exchange *exchange, const karst_problem *problem)
{
    withdraw(exchange);
    karstd_watch_stop(&exchange->watch);
    karstd_respond_problem(exchange, 0, problem);
}

static void on_world_deleted(karstd_watch *watch)
{
    karstd_exchange *exchange = KARSTD_OWNER(watch, karstd_exchange, watch);
    karst_problem problem;
    karstd_world_gone(watch->world, &problem);
    karstd_exchange_refuse(exchange, &problem);
    exchange->ready(exchange);
}

void karstd_exchange_watch(karstd_exchange *exchange, karstd_world *world)
{
    karstd_watch_start(&exchange->watch, world, on_world_deleted);
}

static void deliver_read(karstd_read_request *request, karst_buffer *reply,
                         const karst_problem *problem)
{
    karstd_exchange *exchange = KARSTD_OWNER(request, karstd_exchange, read);
    if (problem->status == KARST_OK) {
        exchange->content = *reply;
        *reply = (karst_buffer){0};
        karstd_quota_charge(exchange->quota, &exchange->charged, exchange->content.size);
        karstd_respond(exchange, 200, exchange->read_type);
    } else {
        karstd_respond_problem(exchange, 0, problem);
    }
    karstd_watch_stop(&exchange->watch);
    exchange->ready(exchange);
}

void karstd_respond_by_job(karstd_exchange *exchange, karstd_world *world, karstd_read_job *job,
                           const char *media_type)
{
    exchange->read_type = media_type;
    exchange->read =
        (karstd_read_request){{karstd_exchange_client(exchange)}, deliver_read, exchange->quota};
    karstd_exchange_watch(exchange, world);
    karstd_reads_submit(&exchange->service->runtime.reads, world, job, &exchange->read);
}

bool karstd_print_list(karstd_read_job *job, const karstd_json_list *list)
{
    karst_buffer *text = &job->reply;
    char head[64];
    int size = snprintf(head, sizeof head, "{\"revision\": %" PRIu64 ", \"%s\": [", list->revision,
                        list->name);
    if (text->size == 0 && !karst_buffer_append(text, head, (size_t)size))
        return false;
    while (job->encoded < list->count && (!list->size_max || text->size < list->size_max)) {
        if (!karst_json_print_item(list->item(list, job->encoded), false, job->encoded == 0, text))
            return false;
        job->encoded++;
        if (karstd_read_pauses(job, 0))
            return true;
    }
    return karst_buffer_append(text, "]}\n", 3);
}

karstd_world *karstd_read_world(const karstd_exchange *exchange, const char *name,
                                karst_problem *problem)
{
    const char *min_revision = karstd_target_parameter(&exchange->target, "min_revision");
    const char *id_text = karstd_target_parameter(&exchange->target, "world_id");
    uint64_t revision = 0;
    uint8_t id[KARSTD_WORLD_ID_SIZE];
    size_t id_size = 0;
    if (min_revision &&
        karst_parse_unsigned("min_revision", min_revision, &revision, problem) != KARST_OK)
        return NULL;
    if (id_text && (sodium_hex2bin(id, sizeof id, id_text, strlen(id_text), NULL, &id_size, NULL) ||
                    id_size != sizeof id)) {
        karst_fail(problem, KARST_ERR_BAD_REQUEST,
                   "world_id must be a world's id, of 32 hexadecimal digits, not '%.64s'", id_text);
        return NULL;
    }
    /* The id is judged first, since waiting would not help a client that names another world. */
    karstd_worlds *worlds = exchange->service->runtime.worlds;
    if (id_text && !karstd_worlds_find_known(worlds, name, id, id_size, 0, problem))
        return NULL;
    return karstd_worlds_find(worlds, name, revision, problem);
}

/* This file creates and frees a client, and gives out its events. */
#include "client-lib/client.h"

#include <inttypes.h>
#include <stdlib.h>

#include "client-lib/def.h"

enum {
    ANY_REQUEST = 0,
    /* A poll reads at most this many frames that give no event, such as the tiles of a cancelled
     * call. */
    FRAMES_PER_POLL = 256
};

karst_status karst_client_new(const karst_client_def *def, karst_client **client)
{
    *client = NULL;
    karst_client_def settings;
    karst_problem problem;
    if (karst_def_read(def, &settings, sizeof settings, &problem) != KARST_OK)
        return problem.status;
    karst_client *made = calloc(1, sizeof *made);
    if (!made)
        return KARST_ERR_NO_MEMORY;
    for (int list = 0; list < KARST_CALL_LISTS; list++)
        karstd_link_init(&made->calls[list]);
    karstd_link_init(&made->held);
    karst_link_open(&made->link, &settings);
    *client = made;
    return KARST_OK;
}

static void forget_event(karst_client *client)
{
    free(client->emitted_tile);
    karst_call_free(client->emitted_call);
    client->emitted_tile = NULL;
    client->emitted_call = NULL;
}

void karst_client_free(karst_client *client)
{
    if (!client)
        return;
    forget_event(client);
    for (int list = 0; list < KARST_CALL_LISTS; list++) {
        karstd_link *head = &client->calls[list];
        for (karstd_link *at = head->next, *next; at != head; at = next) {
            next = at->next;
            karst_call_free((karst_call *)at);
        }
    }
    for (karstd_link *at = client->held.next, *next; at != &client->held; at = next) {
        next = at->next;
        free(at);
    }
    karst_link_free(&client->link);
    free(client);
}

const char *karst_client_message(const karst_client *client)
{
    return client->refusal.message;
}

/* ---- Events ---- */

static karst_event *emit(karst_client *client, karst_event_type type, karst_request_id request,
                         karst_status status, const char *message)
{
    client->event =
        (karst_event){.type = type, .status = status, .request = request, .message = message};
    return &client->event;
}

static const karst_event *emit_held_tile(karst_client *client, karst_held_tile *held)
{
    karstd_link_remove(&held->entry.link);
    client->emitted_tile = held;
    karst_event *event = emit(client, KARST_EVENT_TILE, held->entry.request, held->status,
                              held->status == KARST_OK ? "" : held->payload);
    event->tile = &held->tile;
    event->tile_index = held->index;
    return event;
}

/* An ended call gives a failure for each tile that was not answered, and then its own end. */
static const karst_event *emit_ending(karst_client *client, karst_call *call)
{
    karst_event *event = emit(client, KARST_EVENT_DONE, call->entry.request, call->outcome.status,
                              call->outcome.message);
    while (call->first_unanswered < call->tiles.count && call->answered[call->first_unanswered])
        call->first_unanswered++;
    if (call->first_unanswered < call->tiles.count) {
        event->type = KARST_EVENT_TILE;
        event->tile_index = call->first_unanswered++;
        event->tile = &client->failed_tile;
        client->failed_tile = (karst_tile_data){.size = sizeof client->failed_tile,
                                                .product = call->tiles.product,
                                                .key = call->tiles.keys[event->tile_index]};
        return event;
    }
    if (call->outcome.status == KARST_OK) {
        *event = call->results;
        event->type = KARST_EVENT_DONE;
        event->request = call->entry.request;
        event->message = "";
    }
    karstd_link_remove(&call->entry.link);
    client->emitted_call = call;
    return event;
}

/* After a loss, calls are ended one at a time so that no poll has to walk them all. */
static karst_call *cut_off_call(karst_client *client, karst_request_id request)
{
    karst_call *call = karst_call_find(client, request);
    if (call) {
        call->outcome = client->link.loss;
        karst_call_end(client, call);
    }
    return call;
}

static const karst_event *ready_event(karst_client *client, karst_request_id request)
{
    const karst_link *link = &client->link;
    if (request == ANY_REQUEST && link->welcomed && !client->reported_connected) {
        client->reported_connected = true;
        return emit(client, KARST_EVENT_CONNECTED, 0, KARST_OK, link->server);
    }
    karst_entry *held = karst_entry_find(&client->held, request);
    if (held)
        return emit_held_tile(client, (karst_held_tile *)held);
    if (request == ANY_REQUEST && !link->connection && !client->reported_lost) {
        client->reported_lost = true;
        return emit(client, KARST_EVENT_DISCONNECTED, 0, link->loss.status, link->loss.message);
    }
    karst_call *call = (karst_call *)karst_entry_find(&client->calls[KARST_CALLS_ENDED], request);
    if (!call && !link->connection)
        call = cut_off_call(client, request);
    return call ? emit_ending(client, call) : NULL;
}

static const karst_event *next_event(karst_client *client, karst_request_id request)
{
    forget_event(client);
    karst_calls_send(client);
    karst_link_exchange(&client->link);
    const karst_event *event = ready_event(client, request);
    for (int i = 0; !event && i < FRAMES_PER_POLL && karst_link_has_frame(&client->link); i++) {
        const Karst__V1__Reply *reply = karst_link_read(&client->link);
        if (reply)
            karst_reply_take(client, reply);
        /* An awaited call's tiles are found once, not searched for after each frame of another. */
        if (request == ANY_REQUEST)
            event = ready_event(client, request);
    }
    /* The replies may have made room, and a caller that gets no event may go to sleep. */
    if (!event)
        karst_calls_send(client);
    return event ? event : ready_event(client, request);
}

const karst_event *karst_client_poll(karst_client *client)
{
    return next_event(client, ANY_REQUEST);
}

static const karst_event *wait_for(karst_client *client, karst_request_id request,
                                   uint32_t timeout_ms)
{
    uint64_t deadline = karst_system_now() + timeout_ms;
    for (;;) {
        const karst_event *event = next_event(client, request);
        uint64_t now = karst_system_now();
        if (event || !client->link.connection || now >= deadline)
            return event;
        if (!karst_link_has_frame(&client->link))
            karst_link_sleep(&client->link, deadline - now);
    }
}

const karst_event *karst_client_wait(karst_client *client, uint32_t timeout_ms)
{
    return wait_for(client, ANY_REQUEST, timeout_ms);
}

karst_status karst_client_await(karst_client *client, karst_request_id request, uint32_t timeout_ms,
                                const karst_event **event)
{
    bool open = request != ANY_REQUEST && karst_call_find(client, request);
    const karst_event *next = open ? wait_for(client, request, timeout_ms) : NULL;
    if (event)
        *event = next;
    if (!open)
        return karst_fail(&client->refusal, KARST_ERR_BAD_REQUEST,
                          "request %" PRIu64 " has ended, or was never made", request);
    if (!next)
        return karst_fail(&client->refusal, KARST_ERR_TIMEOUT, "no answer from %s in %u ms",
                          client->link.address, timeout_ms);
    if (next->status != KARST_OK)
        karst_fail(&client->refusal, next->status, "%s", next->message);
    return next->status;
}

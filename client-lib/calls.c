/* This file creates and ends calls, and sends them as wire requests within the server's limits. */
#include <sodium.h>
#include <stdlib.h>

#include "client-lib/assets.h"

enum {
    /* The client's own limits bound a poll's work, and the tiles that a cancel comes too late
     * for. */
    BATCH_MAX = 256,
    WINDOW_MAX = 4096,
    /* Protobuf takes at most this many bytes for a GetTiles without its entries, and for one
     * entry. */
    BATCH_BYTES = 128,
    ENTRY_BYTES = 48
};

karst_entry *karst_entry_find(karstd_link *list, karst_request_id request)
{
    for (karstd_link *at = list->next; at != list; at = at->next) {
        karst_entry *entry = (karst_entry *)at;
        if (request == 0 || entry->request == request)
            return entry;
    }
    return NULL;
}

karst_call *karst_call_find(karst_client *client, karst_request_id request)
{
    karst_entry *entry = NULL;
    for (int list = KARST_CALL_LISTS - 1; list >= 0 && !entry; list--)
        entry = karst_entry_find(&client->calls[list], request);
    return (karst_call *)entry;
}

karst_call *karst_call_new(karst_client *client, uint64_t extra, karst_request_id *request)
{
    karst_call *call = extra < SIZE_MAX / 2 ? calloc(1, sizeof *call + (size_t)extra) : NULL;
    if (!call) {
        karst_fail(&client->refusal, KARST_ERR_NO_MEMORY, "no memory for the request");
        return NULL;
    }
    karstd_link_init(&call->entry.link);
    call->entry.request = ++client->link.last_id;
    if (request)
        *request = call->entry.request;
    return call;
}

void karst_call_free(karst_call *call)
{
    if (!call)
        return;
    karst_buffer_free(&call->frame);
    if (call->transfer)
        karst_assembly_free(&call->transfer->assembly);
    free(call->result_memory);
    free(call);
}

void *karst_call_take(karst_call *call, size_t size)
{
    call->result_memory = calloc(1, size + 1);
    return call->result_memory;
}

void karst_call_end(karst_client *client, karst_call *call)
{
    for (uint32_t i = 0; i < client->wire_count; i++) {
        karst_wire_request *wire = &client->wire_requests[i];
        if (wire->call != call)
            continue;
        wire->call = NULL;
        if ((wire->open > 0 || call->answer == KARST__V1__REPLY__BODY_EDITS) &&
            client->link.connection)
            karst_link_cancel(&client->link, wire->id);
    }
    call->ended = true;
    karstd_list_move_last(&client->calls[KARST_CALLS_ENDED], &call->entry.link);
}

void karst_client_cancel(karst_client *client, karst_request_id request)
{
    karst_call *call = request ? karst_call_find(client, request) : NULL;
    if (!call || call->ended)
        return;
    karst_fail(&call->outcome, KARST_ERR_CANCELLED, "%s", karst_status_text(KARST_ERR_CANCELLED));
    karst_call_end(client, call);
}

/* ---- Wire requests ---- */

static void add_wire_request(karst_client *client, karst_call *call, uint64_t id, uint32_t count)
{
    client->wire_requests[client->wire_count++] =
        (karst_wire_request){id, call, call->sent, count, count};
    client->tiles_in_flight += count;
    call->open_requests++;
    call->sent += count;
    if (call->sent == call->tiles.count)
        karstd_list_move_last(&client->calls[KARST_CALLS_SENT], &call->entry.link);
}

/* A frame over the limit would cost the whole connection, so it fails here, alone. */
static void send_plain(karst_client *client, karst_call *call)
{
    karst_link *link = &client->link;
    size_t size = call->frame.size - KARST_FRAME_HEADER;
    if (size > link->limits.request_bytes) {
        karst_fail(&call->outcome, KARST_ERR_TOO_LARGE,
                   "a request of %zu bytes is over the server's limit of %u", size,
                   link->limits.request_bytes);
        karst_call_end(client, call);
    } else if (karst_link_check_rules(link, call->rules, &call->outcome) != KARST_OK) {
        karst_call_end(client, call);
    } else if (karst_buffer_append(&link->out, call->frame.bytes, call->frame.size)) {
        add_wire_request(client, call, call->entry.request, 0);
    } else {
        karst_link_lose(link, KARST_ERR_NO_MEMORY, "no memory to send a request");
    }
    karst_buffer_free(&call->frame);
}

static void describe_want(const karst_get_tiles_def *tiles, size_t index, Karst__V1__TileWant *want)
{
    karst__v1__tile_want__init(want);
    karst_tile_key key = tiles->keys[index];
    want->lod = (uint32_t)key.lod;
    want->x = key.x;
    want->y = key.y;
    want->z = key.z;
    const uint8_t *hash = tiles->known_hashes ? tiles->known_hashes + index * KARST_ID_SIZE : NULL;
    if (hash && !sodium_is_zero(hash, KARST_ID_SIZE))
        want->known_hash = (ProtobufCBinaryData){KARST_ID_SIZE, (uint8_t *)hash};
}

static void send_batch(karst_client *client, karst_call *call, uint32_t count)
{
    Karst__V1__TileWant wants[BATCH_MAX], *entries[BATCH_MAX];
    for (uint32_t i = 0; i < count; i++) {
        describe_want(&call->tiles, call->sent + i, &wants[i]);
        entries[i] = &wants[i];
    }
    Karst__V1__GetTiles batch = KARST__V1__GET_TILES__INIT;
    batch.world = (char *)call->tiles.world;
    batch.product = (Karst__V1__Product)karst_wire_product(call->tiles.product);
    batch.priority = (Karst__V1__Priority)call->tiles.priority;
    batch.min_revision = call->tiles.min_revision;
    batch.options = call->tiles.options;
    batch.fresh = call->tiles.fresh != 0;
    batch.n_tiles = count;
    batch.tiles = entries;
    Karst__V1__Request request = KARST__V1__REQUEST__INIT;
    request.id = ++client->link.last_id;
    request.body_case = KARST__V1__REQUEST__BODY_GET_TILES;
    request.get_tiles = &batch;
    karst_link_send(&client->link, &request);
    add_wire_request(client, call, request.id, count);
}

static uint32_t least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* This returns the part of a limit that a list may fill. Each priority leaves a quarter to the one
 * above, which can then go out at once however much slower work is queued. */
static uint32_t share(uint32_t limit, int list)
{
    uint32_t above = list > KARST_WAITING_URGENT ? (uint32_t)(list - KARST_WAITING_URGENT) : 0;
    return limit - limit / 4 * above;
}

/* This returns the size of a call's next batch, or 0 while there is no room for it. Batches are a
 * fraction of the window, so that the server has work while the next one travels. */
static uint32_t next_batch(const karst_client *client, const karst_call *call, int list)
{
    const Karst__V1__Limits *limits = &client->link.limits;
    uint32_t window = least(limits->tiles_in_flight, WINDOW_MAX);
    uint32_t fitting = limits->request_bytes > BATCH_BYTES + ENTRY_BYTES
                           ? (limits->request_bytes - BATCH_BYTES) / ENTRY_BYTES
                           : 1;
    uint32_t count = least(least(limits->batch_tiles, BATCH_MAX), least(fitting, (window + 3) / 4));
    count = least(count, call->tiles.count - call->sent);
    return client->tiles_in_flight + count <= share(window, list) ? count : 0;
}

void karst_calls_send(karst_client *client)
{
    int list = KARST_WAITING_PLAIN;
    for (int step = 0;
         step < KARST_WIRE_REQUESTS_MAX && client->link.welcomed && client->link.connection;
         step++) {
        while (list < KARST_CALLS_SENT && !karst_entry_find(&client->calls[list], 0))
            list++;
        if (list == KARST_CALLS_SENT || client->wire_count >= share(KARST_WIRE_REQUESTS_MAX, list))
            return;
        karst_call *call = (karst_call *)client->calls[list].next;
        if (list == KARST_WAITING_PLAIN) {
            send_plain(client, call);
            continue;
        }
        uint32_t count = next_batch(client, call, list);
        if (count == 0)
            return;
        send_batch(client, call, count);
    }
}

#include "client-lib/link.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_TIMEOUT_MS = 10000,
    HELLO_ID = 1,
    /* One exchange sends at most this many bytes, and receives as many. */
    TRANSFER_MAX = 256 << 10,
    FIRST_CLIENT_STATUS = 100, /* Statuses from here on never come from a server. */
    /* Unpacking takes many times the bytes of a message with small fields, such as a palette. */
    ARENA_FACTOR = 32,
    ARENA_MIN = 64 << 10,
    ARENA_MAX = 64 << 20
};

static const karst_transport TCP = {karst_socket_connect, karst_socket_send, karst_socket_receive,
                                    karst_socket_sleep, karst_socket_close};

void karst_link_lose(karst_link *link, karst_status status, const char *reason)
{
    if (link->loss.status != KARST_OK)
        return;
    karst_fail(&link->loss, status, "%s %s: %s",
               link->welcomed ? "lost the connection to" : "cannot connect to", link->address,
               reason);
    if (link->connection)
        link->transport->close(link->connection);
    link->connection = NULL;
}

static void lose_for_memory(karst_link *link)
{
    karst_link_lose(link, KARST_ERR_NO_MEMORY, karst_status_text(KARST_ERR_NO_MEMORY));
}

void karst_link_send(karst_link *link, const Karst__V1__Request *request)
{
    if (!karst_frame_append(&link->out, &request->base))
        lose_for_memory(link);
}

karst_status karst_link_check_rules(const karst_link *link, uint32_t rules, karst_problem *problem)
{
    if (rules <= 1 || link->version > 1)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_VERSION,
                      "the server (%s) has only rules 1, and no undo, filters or forks with a new "
                      "layout; upgrade it, or ask for those rules",
                      link->server);
}

void karst_link_cancel(karst_link *link, uint64_t id)
{
    Karst__V1__Cancel cancel = KARST__V1__CANCEL__INIT;
    cancel.request_id = id;
    Karst__V1__Request request = KARST__V1__REQUEST__INIT;
    request.id = id | KARST_ID_IGNORED;
    request.body_case = KARST__V1__REQUEST__BODY_CANCEL;
    request.cancel = &cancel;
    karst_link_send(link, &request);
}

static void greet(karst_link *link, const karst_client_def *def)
{
    char client[128];
    (void)snprintf(client, sizeof client, "%s", def->name ? def->name : "libkarst " KARST_VERSION);
    karst_text_tame(client);
    Karst__V1__Hello hello = KARST__V1__HELLO__INIT;
    hello.min_version = KARST_PROTOCOL_OLDEST;
    hello.max_version = KARST_PROTOCOL_VERSION;
    hello.client = client;
    hello.fingerprint = def->fingerprint;
    if (def->token)
        hello.token = (ProtobufCBinaryData){strlen(def->token), (uint8_t *)def->token};
    Karst__V1__Request request = KARST__V1__REQUEST__INIT;
    request.id = link->last_id = HELLO_ID;
    request.body_case = KARST__V1__REQUEST__BODY_HELLO;
    request.hello = &hello;
    if (!def->local && !link->is_encrypted &&
        !karst_buffer_append(&link->out, KARST_PREAMBLE, KARST_PREAMBLE_SIZE))
        lose_for_memory(link);
    karst_link_send(link, &request);
}

static karst_status start_handshake(karst_link *link, const char *server_key)
{
    uint8_t key[KARST_KEY_SIZE], call[KARST_HANDSHAKE_SIZE];
    size_t size = 0;
    link->is_encrypted = true;
    if (sodium_init() < 0 ||
        sodium_hex2bin(key, sizeof key, server_key, strlen(server_key), " \r\n", &size, NULL) !=
            0 ||
        size != sizeof key || !karst_cipher_initiate(&link->cipher, key, call))
        return karst_fail(
            &link->loss, KARST_ERR_BAD_REQUEST,
            "the server's key must be the 64 hexadecimal digits of `karst keygen --tcp`");
    if (!karst_buffer_append(&link->encrypted_out, KARST_CIPHER_PREAMBLE, KARST_PREAMBLE_SIZE) ||
        !karst_buffer_append(&link->encrypted_out, call, sizeof call))
        lose_for_memory(link);
    return link->loss.status;
}

void karst_link_open(karst_link *link, const karst_client_def *def)
{
    const char *text = def->address ? def->address : KARST_DEFAULT_ADDRESS;
    (void)snprintf(link->address, sizeof link->address, "%s",
                   def->local ? "the local instance" : text);
    karst_problem problem;
    if (def->local) {
        link->transport = karst_methods_of(def->local)->transport;
        link->connection = karst_methods_of(def->local)->open(def->local, &problem);
    } else {
        link->timeout_ms = def->timeout_ms ? def->timeout_ms : DEFAULT_TIMEOUT_MS;
        link->last_tick = karst_system_now();
        karst_address address;
        if (karst_parse_address("the server's address", text, &address, &link->loss) != KARST_OK ||
            (def->server_key && start_handshake(link, def->server_key) != KARST_OK))
            return;
        link->transport = &TCP;
        link->connection = karst_socket_open(&address, &problem);
    }
    if (link->connection)
        greet(link, def);
    else
        karst_link_lose(link, problem.status, problem.message);
}

void karst_link_free(karst_link *link)
{
    if (link->connection)
        link->transport->close(link->connection);
    karst_buffer_free(&link->out);
    karst_buffer_free(&link->in);
    karst_buffer_free(&link->encrypted_out);
    karst_buffer_free(&link->encrypted_in);
    sodium_memzero(&link->cipher, sizeof link->cipher);
    free(link->arena.memory);
}

/* ---- The time-out ---- */

/* This returns the time-out of whichever end gives up on a silent peer first. */
static uint64_t silence_limit_ms(const karst_link *link)
{
    uint64_t servers = link->limits.idle_seconds * UINT64_C(1000);
    return servers > 0 && servers < link->timeout_ms ? servers : link->timeout_ms;
}

/* One gap between polls counts for at most this long, so that a loading screen or a breakpoint in
 * the game is not blamed on the server. */
static uint64_t tick_max(const karst_link *link)
{
    return link->timeout_ms ? silence_limit_ms(link) / 8 + 1 : UINT32_MAX;
}

static void ping(karst_link *link)
{
    Karst__V1__Ping body = KARST__V1__PING__INIT;
    Karst__V1__Request request = KARST__V1__REQUEST__INIT;
    request.id = ++link->last_id | KARST_ID_IGNORED;
    request.body_case = KARST__V1__REQUEST__BODY_PING;
    request.ping = &body;
    karst_link_send(link, &request);
    link->pinged = true;
}

static void count_silence(karst_link *link, bool heard)
{
    uint64_t now = karst_system_now();
    uint64_t gap = now - link->last_tick;
    link->last_tick = now;
    link->silent_ms += gap < tick_max(link) ? gap : tick_max(link);
    if (heard) {
        link->silent_ms = 0;
        link->pinged = false;
    } else if (link->silent_ms >= link->timeout_ms) {
        char reason[64];
        (void)snprintf(reason, sizeof reason, "no answer for %u ms", link->timeout_ms);
        karst_link_lose(link, KARST_ERR_TIMEOUT, reason);
    } else if (link->welcomed && !link->pinged && link->silent_ms >= silence_limit_ms(link) / 2) {
        ping(link);
    }
}

bool karst_link_is_sending(const karst_link *link)
{
    bool is_held_back = link->is_encrypted && !link->cipher.is_established;
    return link->encrypted_out.size > 0 || (link->out.size > 0 && !is_held_back);
}

void karst_link_sleep(karst_link *link, uint64_t timeout_ms)
{
    if (link->connection)
        link->transport->sleep(
            link->connection, karst_link_is_sending(link),
            (uint32_t)(timeout_ms < tick_max(link) ? timeout_ms : tick_max(link)));
}

/* ---- Bytes ---- */

static karst_status find_frame(const karst_link *link, size_t *size, karst_problem *problem)
{
    *size = 0;
    if (!link->connection || link->in_start == link->in.size)
        return KARST_OK;
    return karst_frame_find(link->in.bytes + link->in_start, link->in.size - link->in_start,
                            KARST_REPLY_MAX, size, problem);
}

bool karst_link_has_frame(const karst_link *link)
{
    size_t size;
    karst_problem problem;
    return find_frame(link, &size, &problem) != KARST_OK || size > 0;
}

static size_t within_transfer(size_t size)
{
    return size < TRANSFER_MAX ? size : TRANSFER_MAX;
}

static karst_status send_some(karst_link *link, karst_problem *problem)
{
    if (link->cipher.is_established && link->encrypted_out.size == 0) {
        size_t size = within_transfer(link->out.size);
        if (!karst_cipher_encrypt(&link->cipher, link->out.bytes, size, &link->encrypted_out))
            return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory to encrypt a request");
        karst_buffer_consume(&link->out, size);
    }
    karst_buffer *out = link->is_encrypted ? &link->encrypted_out : &link->out;
    if (out->size > 0)
        karst_buffer_consume(
            out, link->transport->send(link->connection, out->bytes, within_transfer(out->size)));
    return KARST_OK;
}

/* A server that cannot answer the handshake says why in plain text, which anyone could forge. */
static karst_status decrypt(karst_link *link, karst_problem *problem)
{
    karst_buffer *encrypted = &link->encrypted_in;
    if (!link->cipher.is_established) {
        if (encrypted->size < KARST_HANDSHAKE_SIZE)
            return KARST_OK;
        if (!karst_cipher_finish(&link->cipher, encrypted->bytes))
            return karst_fail(problem, KARST_ERR_UNAUTHORIZED,
                              "it does not hold the pinned key, or does not encrypt");
        karst_buffer_consume(encrypted, KARST_HANDSHAKE_SIZE);
    }
    return karst_cipher_decrypt(&link->cipher, encrypted, &link->in, problem);
}

static karst_status transfer(karst_link *link, size_t *received, karst_problem *problem)
{
    if (send_some(link, problem) != KARST_OK)
        return problem->status;
    if (karst_link_has_frame(link))
        return KARST_OK;
    karst_buffer_consume(&link->in, link->in_start);
    link->in_start = 0;
    karst_buffer *in = link->is_encrypted ? &link->encrypted_in : &link->in;
    uint8_t *room = karst_buffer_reserve(in, TRANSFER_MAX);
    if (!room)
        return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for a reply");
    karst_status status =
        link->transport->receive(link->connection, room, TRANSFER_MAX, received, problem);
    in->size += *received;
    return status == KARST_OK && link->is_encrypted ? decrypt(link, problem) : status;
}

void karst_link_exchange(karst_link *link)
{
    if (!link->connection)
        return;
    karst_problem problem;
    size_t received = 0;
    karst_status status = KARST_OK;
    if (!link->connected)
        status = link->transport->connect(link->connection, &link->connected, &problem);
    if (link->connected)
        status = transfer(link, &received, &problem);
    if (status != KARST_OK)
        karst_link_lose(link, status, problem.message);
    else if (link->timeout_ms)
        count_silence(link, received > 0 || karst_link_has_frame(link));
}

/* ---- Replies ---- */

void karst_link_error(const Karst__V1__Error *error, karst_problem *problem)
{
    karst_status status = (karst_status)error->code;
    if (status <= KARST_OK || status >= FIRST_CLIENT_STATUS)
        status = KARST_ERR_INTERNAL;
    karst_fail(problem, status, "%s",
               error->message[0] ? error->message : karst_status_text(status));
}

static const Karst__V1__Reply *unpack(karst_link *link, karst_problem *problem)
{
    size_t size;
    if (find_frame(link, &size, problem) != KARST_OK)
        return NULL;
    size_t wanted = ARENA_MIN + size * ARENA_FACTOR;
    if (wanted > ARENA_MAX)
        wanted = ARENA_MAX;
    if (link->arena.capacity < wanted) {
        free(link->arena.memory);
        link->arena = (karst_message_arena){.memory = malloc(wanted), .capacity = wanted};
    }
    if (!link->arena.memory) {
        karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory to unpack a reply");
        return NULL;
    }
    const uint8_t *body = link->in.bytes + link->in_start + KARST_FRAME_HEADER;
    link->in_start += size;
    return (const Karst__V1__Reply *)karst_message_unpack(
        &link->arena, &karst__v1__reply__descriptor, body, size - KARST_FRAME_HEADER, problem);
}

static karst_status take_welcome(karst_link *link, const Karst__V1__Reply *reply,
                                 karst_problem *problem)
{
    if (reply && reply->body_case == KARST__V1__REPLY__BODY_ERROR) {
        karst_link_error(reply->error, problem);
        return problem->status;
    }
    if (!reply || reply->id != HELLO_ID || reply->body_case != KARST__V1__REPLY__BODY_WELCOME)
        return karst_fail(problem, KARST_ERR_BAD_FRAME,
                          "it does not speak Karst's protocol; is that the HTTP port?");
    if (reply->welcome->version < KARST_PROTOCOL_OLDEST ||
        reply->welcome->version > KARST_PROTOCOL_VERSION)
        return karst_fail(problem, KARST_ERR_VERSION,
                          "it speaks protocol version %u, and this client speaks %d to %d",
                          reply->welcome->version, KARST_PROTOCOL_OLDEST, KARST_PROTOCOL_VERSION);
    const Karst__V1__Limits *limits = reply->welcome->limits;
    if (!limits || !limits->request_bytes || !limits->batch_tiles || !limits->tiles_in_flight)
        return karst_fail(problem, KARST_ERR_BAD_FRAME, "its welcome lacks a limit");
    link->limits = *limits;
    link->version = reply->welcome->version;
    (void)snprintf(link->server, sizeof link->server, "%s", reply->welcome->server);
    karst_text_tame(link->server);
    link->welcomed = true;
    return KARST_OK;
}

const Karst__V1__Reply *karst_link_read(karst_link *link)
{
    karst_problem problem;
    const Karst__V1__Reply *reply = unpack(link, &problem);
    if (!link->welcomed) {
        if (take_welcome(link, reply, &problem) == KARST_OK)
            return NULL;
    } else if (reply && reply->id == 0 && reply->body_case == KARST__V1__REPLY__BODY_ERROR) {
        karst_link_error(reply->error, &problem);
    } else if (reply) {
        return reply->id == 0 || reply->id & KARST_ID_IGNORED ? NULL : reply;
    }
    karst_link_lose(link, problem.status, problem.message);
    return NULL;
}

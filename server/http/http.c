#include "server/http/http.h"

#include "base/process.h"
#include "server/http/routes.h"
#include "server/http/websocket.h"

enum {
    /* A client that pipelines gets this many answers before other connections are served. */
    REQUESTS_PER_TURN = 16,
    UPLOAD_STEP = 256 << 10, /* An upload gets http_seconds anew for each this many bytes. */
    PROBE_MILLISECONDS = 20, /* The pause between the bytes of `probe` starts here, and doubles. */
    REFUSAL_MILLISECONDS = 2000 /* A connection over a limit has this long to ask. */
};

typedef enum phase {
    READING_HEAD,
    READING_BODY,
    SKIPPING_BODY, /* The request has been refused, but others may follow its body. */
    WAITING,       /* The request is whole. Its response is not there, or has no room yet. */
    TIMED_OUT,
    UPGRADED,
    DONE
} phase;

typedef struct http_client {
    karstd_http *http;
    karstd_connection *connection;
    karstd_request_reader reader;
    karstd_exchange exchange;
    phase phase;
    size_t sent_ahead; /* This many bytes of the response were sent before it was known. */
    bool is_probe_due;
} http_client;

static void renew_deadline(const http_client *self)
{
    karstd_connection *connection = self->connection;
    karstd_connection_set_deadline(connection,
                                   connection->slot.verdict == KARSTD_ADMITTED
                                       ? connection->service->config->http_seconds * 1000
                                       : REFUSAL_MILLISECONDS);
}

static void await_request(http_client *self)
{
    karstd_exchange_reset(&self->exchange);
    karstd_request_reader_start(&self->reader, self->connection->service->config,
                                &self->exchange.request);
    self->phase = READING_HEAD;
    renew_deadline(self);
}

/* ---- Responding ---- */

/* Writes the response. The phase is DONE if the connection is then to close. */
static void respond(http_client *self, bool is_last, karstd_output *output)
{
    const karstd_exchange *exchange = &self->exchange;
    is_last |= !exchange->request.keeps_alive || exchange->service->phase != KARSTD_SERVING ||
               exchange->slot->verdict != KARSTD_ADMITTED || exchange->quota->is_evicted;
    is_last &= exchange->status != 101;
    karstd_response_write(exchange, &self->http->date, self->sent_ahead, is_last, output);
    self->sent_ahead = 0;
    if (is_last)
        self->phase = DONE;
}

static void respond_to_whole(http_client *self, karstd_output *output)
{
    respond(self, false, output);
    if (self->exchange.status == 101)
        self->phase = UPGRADED;
    else if (self->phase != DONE)
        await_request(self);
}

static void fail(http_client *self, const karstd_request_fault *fault, karstd_output *output)
{
    if (!self->exchange.status) {
        karstd_respond_problem(&self->exchange, fault->status, &fault->problem);
        respond(self, true, output);
    }
    self->phase = DONE;
}

static void time_out(http_client *self, karstd_output *output)
{
    karstd_request_fault fault = {408};
    if (karstd_slot_check(self->exchange.slot, &fault.problem) != KARST_OK)
        fault.status = 429;
    else
        karst_fail(&fault.problem, KARST_ERR_TIMEOUT,
                   "the request did not come whole within %u s (http_seconds)",
                   self->exchange.service->config->http_seconds);
    fail(self, &fault, output);
}

static void on_ready(karstd_exchange *exchange)
{
    const http_client *self = KARSTD_OWNER(exchange, http_client, exchange);
    renew_deadline(self);
    karstd_connection_wake(self->connection);
}

/* A client that has left looks like one that has only closed its sending half, until something is
 * sent to it: then the first resets the connection, which ends its work. All responses start alike,
 * so the first bytes of this one serve, one at a time. */
static void probe(http_client *self, karstd_output *output)
{
    if (!self->connection->peer_finished || !self->is_probe_due ||
        !KARSTD_RESPONSE_START[self->sent_ahead])
        return;
    self->is_probe_due = false;
    karstd_connection_set_deadline(self->connection,
                                   (uint32_t)PROBE_MILLISECONDS << self->sent_ahead);
    karstd_output_add_bytes(output, &KARSTD_RESPONSE_START[self->sent_ahead++], 1);
}

/* ---- Reading ---- */

static void on_head(http_client *self, karstd_output *output)
{
    static const char go_on[] = KARSTD_RESPONSE_START "100 Continue\r\n\r\n";
    karstd_exchange *exchange = &self->exchange;
    const karstd_request *request = &exchange->request;
    karstd_count(exchange->service->metrics, KARSTD_HTTP_REQUESTS, 1);
    self->phase = READING_BODY;
    if (karstd_route_admit(exchange)) {
        if (request->expects_continue)
            karstd_output_add_bytes(output, go_on, sizeof go_on - 1);
    } else if (request->has_body) {
        self->phase = SKIPPING_BODY;
        self->reader.discards_body = true;
        /* There is no telling whether a client that waits for 100 will send its body now. */
        respond(self, request->expects_continue, output);
    }
}

static void on_whole(http_client *self)
{
    if (self->phase == SKIPPING_BODY) {
        await_request(self);
        return;
    }
    self->phase = WAITING;
    self->is_probe_due = true;
    if (!self->exchange.status)
        karstd_route_run(&self->exchange);
    if (!self->exchange.status)
        karstd_connection_set_deadline(self->connection, 0);
}

/* Reads on until the request is whole. Returns false if that takes more input. */
static bool read_request(http_client *self, size_t *offset, karstd_output *output)
{
    karstd_request_fault fault;
    bool had_begun = self->reader.has_begun;
    size_t steps = self->exchange.request.body.size / UPLOAD_STEP;
    karstd_request_progress progress =
        karstd_request_read(&self->reader, &self->connection->input, offset, &fault);
    if ((self->reader.has_begun && !had_begun) ||
        (self->exchange.upload && self->exchange.request.body.size / UPLOAD_STEP > steps))
        renew_deadline(self);
    if (progress == KARSTD_REQUEST_HAS_HEAD) {
        on_head(self, output);
        if (self->phase == DONE)
            return true;
        progress = karstd_request_read(&self->reader, &self->connection->input, offset, &fault);
    }
    if (progress == KARSTD_REQUEST_IS_WHOLE) {
        on_whole(self);
    } else if (progress == KARSTD_REQUEST_IS_FAULTY) {
        karstd_count(self->exchange.service->metrics, KARSTD_PROTOCOL_ERRORS, fault.status == 400);
        fail(self, &fault, output);
    }
    return progress != KARSTD_REQUEST_NEEDS_MORE;
}

static void on_input_ended(http_client *self, karstd_output *output)
{
    karstd_request_fault fault = {400};
    karst_fail(&fault.problem, KARST_ERR_BAD_REQUEST, "the connection ended within a request");
    if (self->reader.has_begun)
        fail(self, &fault, output);
    self->phase = DONE;
}

/* ---- The protocol ---- */

static void free_client(void *state)
{
    http_client *self = state;
    karstd_exchange_reset(&self->exchange);
    free(self);
}

/* Takes one request as far as it goes. Returns whether the next could follow at once. */
static bool advance(http_client *self, size_t *offset, karstd_output *output)
{
    const karstd_connection *connection = self->connection;
    if (self->phase == TIMED_OUT)
        time_out(self, output);
    if (self->phase < WAITING &&
        (*offset == connection->input.size || !read_request(self, offset, output))) {
        if (connection->input_ended)
            on_input_ended(self, output);
        return false;
    }
    karst_problem eviction;
    if (self->phase == WAITING && !self->exchange.status && self->exchange.watch.world &&
        karstd_quota_check(&connection->quota, &eviction) != KARST_OK)
        karstd_exchange_refuse(&self->exchange, &eviction);
    if (self->phase == WAITING && self->exchange.status)
        respond_to_whole(self, output);
    else if (self->phase == WAITING)
        probe(self, output);
    return self->phase == READING_HEAD;
}

static bool serve(void *state, karstd_output *output, size_t budget)
{
    http_client *self = state;
    karstd_connection *connection = self->connection;
    size_t offset = 0;
    bool has_more = budget > 0;
    uint64_t turn_end = karstd_turn_end();
    for (int i = 0; has_more && i < REQUESTS_PER_TURN && output->size < budget &&
                    (i == 0 || offset == connection->input.size || uv_hrtime() < turn_end);
         i++)
        has_more = advance(self, &offset, output);
    karst_buffer_consume(&connection->input, offset);
    if (has_more && (connection->input.size > 0 || connection->input_ended))
        karstd_connection_wake(connection);
    if (self->phase == DONE) {
        renew_deadline(self);
        karstd_connection_finish(connection);
    } else if (self->phase == UPGRADED) {
        free_client(self);
        karstd_websocket_start(connection);
    }
    /* So a client that pipelines and never reads holds one read's input and one write's output. */
    return connection->input.size == 0;
}

static void expire(void *state)
{
    http_client *self = state;
    if (self->phase == WAITING && !self->exchange.status)
        self->is_probe_due = true;
    else if (self->phase < WAITING && self->reader.has_begun && self->connection->sending.size == 0)
        self->phase = TIMED_OUT;
    else
        karstd_connection_abort(self->connection);
}

static bool is_busy(const void *state)
{
    const http_client *self = state;
    return self->phase == READING_BODY || self->phase == WAITING;
}

static void start(karstd_port *port, karstd_connection *connection)
{
    static const karstd_protocol protocol = {serve, expire, is_busy, free_client};
    http_client *self = karstd_alloc(sizeof *self);
    self->http = KARSTD_OWNER(port, karstd_http, port);
    self->connection = connection;
    self->exchange.service = connection->service;
    self->exchange.slot = &connection->slot;
    self->exchange.quota = &connection->quota;
    self->exchange.viewer = &self->http->viewer;
    self->exchange.ready = on_ready;
    connection->protocol = &protocol;
    connection->state = self;
    await_request(self);
}

/* An address that was copied from a browser ends in a slash, which no Origin header has. */
static void warn_of_unmatchable_origins(const char *list)
{
    for (size_t length; (length = karst_list_next(&list)); list += length) {
        if (list[length - 1] == '/')
            karstd_log(KARSTD_WARNING,
                       "no page has the origin '%.*s': leave out the last '/' (cors_origins)",
                       (int)length, list);
    }
}

karst_status karstd_http_init(karstd_http *http, karstd_network *network,
                              const karstd_config *config, karst_problem *problem)
{
    *http = (karstd_http){{network, {KARSTD_HTTP_CONNECTIONS}, .start = start}};
    karstd_viewer_load(&http->viewer, config);
    warn_of_unmatchable_origins(config->cors_origins);
    if (!config->tls_cert[0])
        return KARST_OK;
    http->port.tls = karstd_tls_context_new(config, problem);
    return http->port.tls ? KARST_OK : problem->status;
}

void karstd_http_free(karstd_http *http)
{
    karstd_tls_context_free(http->port.tls);
    karstd_viewer_free(&http->viewer);
}

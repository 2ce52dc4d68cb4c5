#include "server/http/http.h"

#include <libwebsockets.h>
#include <string.h>
#include <strings.h>

#include "base/process.h"
#include "server/http/origin.h"
#include "server/http/request.h"
#include "server/http/routes.h"
#include "server/http/socket.h"
#include "server/http/tls.h"

enum {
    SERVICE_BUFFER_BYTES = 64 << 10,
    WRITE_BYTES = 256 << 10, /* The library's default would split a tile over several writes. */
    /* Closing with input unread resets the connection, which can destroy the response. */
    LINGER_SECONDS = 2,
    KEEP = 0, /* What a callback tells the library to do with the connection. */
    CLOSE = -1
};

struct karstd_http {
    karstd_service *service;
    struct lws_context *context; /* The library clears it once it is gone. */
    struct lws_vhost *host;
    karstd_link connections;
    SSL_CTX *tls;      /* The library's, or NULL. */
    karst_buffer wire; /* The piece of a response that is being written. */
};

typedef enum phase {
    IDLE,
    READING_BODY,
    WAITING, /* For the response, or for room to start on it. */
    SENDING,
    LINGERING
} phase;

typedef struct connection {
    karstd_http *http;
    struct lws *socket;
    karstd_link link;
    karstd_exchange exchange;
    karstd_socket *upgraded; /* Once it is a WebSocket. */
    phase phase;
    size_t sent; /* Of the content. */
    bool last;   /* Where this request ends is not known, so none can follow it. */
} connection;

static void set_deadline(const connection *client, uint32_t seconds)
{
    lws_set_timeout(client->socket, seconds ? PENDING_TIMEOUT_USER_OK : NO_PENDING_TIMEOUT,
                    (int)seconds);
}

/* ---- Responses ---- */

static const char *reason_of(int status)
{
    static const struct {
        int status;
        const char *reason;
    } reasons[] = {
        {200, "OK"},
        {201, "Created"},
        {204, "No Content"},
        {304, "Not Modified"},
        {400, "Bad Request"},
        {401, "Unauthorized"},
        {403, "Forbidden"},
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {409, "Conflict"},
        {411, "Length Required"},
        {413, "Content Too Large"},
        {415, "Unsupported Media Type"},
        {429, "Too Many Requests"},
        {503, "Service Unavailable"},
    };
    for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++) {
        if (reasons[i].status == status)
            return reasons[i].reason;
    }
    return "Internal Server Error";
}

/* Empties the shared buffer, but for the headroom that the library wants. */
static karst_buffer *start_piece(karstd_http *http)
{
    http->wire.size = 0;
    karstd_append(&http->wire, (uint8_t[LWS_PRE]){0}, LWS_PRE);
    return &http->wire;
}

static int write_piece(const connection *client)
{
    const karstd_service *service = client->http->service;
    const karst_buffer *wire = &client->http->wire;
    size_t size = wire->size - LWS_PRE;
    karstd_count(service->metrics, KARSTD_SENT_BYTES, (int64_t)size);
    return lws_write(client->socket, wire->bytes + LWS_PRE, size, LWS_WRITE_HTTP) < 0 ? CLOSE
                                                                                      : KEEP;
}

static void print_head(const connection *client, size_t content_size, karst_buffer *wire)
{
    const karstd_exchange *exchange = &client->exchange;
    int status = exchange->status;
    karstd_print(wire, "HTTP/1.1 %d %s\r\n", status, reason_of(status));
    karstd_append(wire, exchange->headers.bytes, exchange->headers.size);
    if (client->last)
        karstd_print(wire, "Connection: close\r\n");
    if (status != 204 && status != 304)
        karstd_print(wire, "Content-Length: %zu\r\n", content_size);
    karstd_append(wire, "\r\n", 2);
}

static int finish_response(connection *client)
{
    karstd_exchange_reset(&client->exchange);
    if (!client->last) {
        client->phase = IDLE;
        return lws_http_transaction_completed(client->socket) ? CLOSE : KEEP;
    }
    client->phase = LINGERING;
    set_deadline(client, LINGER_SECONDS);
    shutdown(lws_get_socket_fd(client->socket), SHUT_WR);
    return KEEP;
}

/* Writes the next piece. The head and the content's start go out together. */
static int send_response(connection *client)
{
    const karstd_exchange *exchange = &client->exchange;
    karst_bytes content = {exchange->content.bytes, exchange->content.size};
    if (exchange->tile)
        content = (karst_bytes){exchange->tile->bytes, exchange->tile->size};
    karst_buffer *wire = start_piece(client->http);
    if (client->phase != SENDING) {
        client->last |= exchange->service->phase != KARSTD_SERVING;
        print_head(client, content.size, wire);
        client->sent = exchange->method == KARSTD_HEAD ? content.size : 0;
        client->phase = SENDING;
    }
    size_t size = content.size - client->sent;
    if (size > WRITE_BYTES - wire->size)
        size = WRITE_BYTES - wire->size;
    if (size > 0)
        karstd_append(wire, content.bytes + client->sent, size);
    client->sent += size;
    if (wire->size > LWS_PRE && write_piece(client) == CLOSE)
        return CLOSE;
    if (client->sent == content.size && !lws_partial_buffered(client->socket))
        return finish_response(client);
    set_deadline(client, client->http->service->config->http_seconds);
    lws_callback_on_writable(client->socket);
    return KEEP;
}

static void on_ready(karstd_exchange *exchange)
{
    const connection *client = KARSTD_OWNER(exchange, connection, exchange);
    set_deadline(client, exchange->service->config->http_seconds);
    lws_callback_on_writable(client->socket);
}

/* ---- Requests ---- */

static int await_body(connection *client)
{
    client->phase = READING_BODY;
    if (lws_hdr_total_length(client->socket, WSI_TOKEN_HTTP_EXPECT) == 0)
        return KEEP;
    karstd_print(start_piece(client->http), "HTTP/1.1 100 Continue\r\n\r\n");
    return write_piece(client);
}

static void route(connection *client)
{
    client->phase = WAITING;
    karstd_route_run(&client->exchange);
    if (!client->exchange.status)
        set_deadline(client, 0);
}

static int on_request(connection *client)
{
    const karstd_service *service = client->http->service;
    if (client->phase != IDLE)
        return CLOSE;
    karstd_count(service->metrics, KARSTD_HTTP_REQUESTS, 1);
    karstd_exchange *exchange = &client->exchange;
    client->last = !karstd_request_read(client->socket, exchange);
    karst_problem problem;
    uint64_t body_size = 0;
    if (karstd_slot_check(&exchange->slot, &problem) != KARST_OK ||
        (service->phase == KARSTD_DRAINING && karstd_shutting_down(&problem) != KARST_OK))
        karstd_respond_problem(exchange, 0, &problem);
    bool is_readable =
        !exchange->status && karstd_request_body_size(client->socket, exchange, &body_size);
    if (!is_readable || !karstd_route_admit(exchange)) {
        client->last |= !is_readable || body_size > 0;
        return send_response(client);
    }
    if (body_size > 0)
        return await_body(client);
    route(client);
    return client->exchange.status ? send_response(client) : KEEP;
}

static void on_body_complete(connection *client)
{
    route(client);
    if (client->exchange.status)
        on_ready(&client->exchange);
}

/* ---- Connections ---- */

/* The library may hold the socket a little longer, but says nothing more about it to us. */
static void free_connection(connection *client)
{
    lws_set_opaque_user_data(client->socket, NULL);
    karstd_link_remove(&client->link);
    if (client->upgraded)
        karstd_socket_free(client->upgraded);
    karstd_exchange_free(&client->exchange);
    free(client);
}

static int confirm_upgrade(connection *client, const char *protocol)
{
    karstd_exchange *exchange = &client->exchange;
    karstd_request_read(client->socket, exchange);
    karst_problem problem;
    bool is_ours = exchange->method == KARSTD_GET &&
                   strcmp((const char *)exchange->path.bytes, "/v1/socket") == 0 &&
                   strcasecmp(protocol, "websocket") == 0;
    bool is_foreign =
        karstd_check_origin(exchange->service->config, (const char *)exchange->host.bytes,
                            (const char *)exchange->origin.bytes, &problem) != KARST_OK;
    if (is_foreign) {
        client->last = true;
        karstd_respond_problem(exchange, 0, &problem);
        (void)send_response(client);
    }
    karstd_exchange_reset(exchange);
    return is_ours && !is_foreign ? KEEP : CLOSE;
}

static int on_event(struct lws *socket, enum lws_callback_reasons reason, void *user, void *bytes,
                    size_t size)
{
    if (reason == LWS_CALLBACK_OPENSSL_LOAD_EXTRA_SERVER_VERIFY_CERTS) {
        karstd_http *http = lws_context_user(lws_get_context(socket));
        http->tls = user;
        return KEEP;
    }
    connection *client = socket ? lws_get_opaque_user_data(socket) : NULL;
    if (!client)
        return reason == LWS_CALLBACK_HTTP || reason == LWS_CALLBACK_HTTP_CONFIRM_UPGRADE ? CLOSE
                                                                                          : KEEP;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        return on_request(client);
    case LWS_CALLBACK_HTTP_BODY:
        if (client->phase == READING_BODY)
            karstd_append(&client->exchange.body, bytes, size);
        return KEEP;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        if (client->phase == READING_BODY)
            on_body_complete(client);
        return client->phase == LINGERING ? CLOSE : KEEP;
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return client->exchange.status ? send_response(client) : KEEP;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return confirm_upgrade(client, bytes);
    case LWS_CALLBACK_ESTABLISHED:
        client->upgraded = karstd_socket_open(&client->exchange.slot, socket, &client->http->wire);
        return KEEP;
    case LWS_CALLBACK_RECEIVE:
        karstd_socket_receive(client->upgraded, bytes, size);
        return KEEP;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return karstd_socket_write(client->upgraded) ? KEEP : CLOSE;
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLOSED_HTTP:
    case LWS_CALLBACK_WSI_DESTROY:
        free_connection(client);
        return KEEP;
    default:
        return KEEP;
    }
}

static void accept_connection(void *context, int descriptor)
{
    karstd_http *http = context;
    karstd_slot slot;
    if (!karstd_slot_take(&slot, http->service, KARSTD_HTTP_CONNECTIONS, descriptor))
        return;
    struct lws *socket = lws_adopt_socket_vhost(http->host, descriptor);
    if (!socket) {
        karstd_slot_leave(&slot);
        return;
    }
    connection *client = karstd_alloc(sizeof *client);
    client->http = http;
    client->socket = socket;
    client->exchange.service = http->service;
    client->exchange.ready = on_ready;
    client->exchange.slot = slot;
    karstd_list_append(&http->connections, &client->link);
    lws_set_opaque_user_data(socket, client);
    if (slot.verdict != KARSTD_ADMITTED)
        set_deadline(client, LINGER_SECONDS);
}

karstd_http *karstd_http_start(karstd_service *service, karstd_listener *listener,
                               karst_problem *problem)
{
    static const struct lws_protocols protocols[] = {
        {.name = "http", .callback = on_event, .tx_packet_size = WRITE_BYTES}, {0}};
    const karstd_config *config = service->config;
    bool has_tls = config->tls_cert[0] != '\0';
    if (has_tls && karstd_tls_load(config, NULL, problem) != KARST_OK)
        return NULL;
    karstd_http *http = karstd_alloc(sizeof *http);
    http->service = service;
    karstd_link_init(&http->connections);
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN |
                   (has_tls ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0),
        .ssl_cert_filepath = has_tls ? config->tls_cert : NULL,
        .ssl_private_key_filepath = has_tls ? config->tls_key : NULL,
        .ssl_options_set = SSL_OP_NO_TLSv1 | SSL_OP_NO_TLSv1_1 | SSL_OP_NO_RENEGOTIATION,
        .alpn = "http/1.1",
        .user = http,
        .foreign_loops = (void *[]){service->loop},
        .pcontext = &http->context,
        .pt_serv_buf_size = SERVICE_BUFFER_BYTES,
        .max_http_header_data2 = config->header_kb << 10,
        .keepalive_timeout = (int)config->http_seconds,
        .timeout_secs = config->http_seconds,
        .timeout_secs_ah_idle = config->http_seconds,
        .gid = -1,
        .uid = -1};
    lws_set_log_level(0, NULL);
    http->context = lws_create_context(&info);
    if (!http->context) {
        free(http);
        karst_fail(problem, KARST_ERR_INTERNAL,
                   "libwebsockets cannot run on libuv; is libwebsockets-evlib-uv installed?");
        return NULL;
    }
    http->host = karstd_must(lws_create_vhost(http->context, &info));
    karstd_viewer_load(service);
    listener->accept = accept_connection;
    listener->context = http;
    return http;
}

karst_status karstd_http_reload(const karstd_http *http, karst_problem *problem)
{
    return http->tls ? karstd_tls_load(http->service->config, http->tls, problem) : KARST_OK;
}

bool karstd_http_is_busy(const karstd_http *http)
{
    for (karstd_link *link = http->connections.next; link != &http->connections;
         link = link->next) {
        const connection *client = KARSTD_OWNER(link, connection, link);
        if (client->upgraded ? karstd_socket_is_busy(client->upgraded)
                             : client->phase != IDLE && client->phase != LINGERING)
            return true;
    }
    return false;
}

void karstd_http_stop(karstd_http *http)
{
    for (karstd_link *link; (link = karstd_list_pop(&http->connections));)
        free_connection(KARSTD_OWNER(link, connection, link));
    lws_context_destroy(http->context);
}

void karstd_http_free(karstd_http *http)
{
    if (http->context)
        lws_context_destroy(http->context);
    for (int i = 0; i < KARSTD_VIEWER_FILES; i++)
        karst_buffer_free(&http->service->viewer[i]);
    karst_buffer_free(&http->wire);
    free(http);
}

#include "server/http/http.h"

#include <inttypes.h>
#include <libwebsockets.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "server/base/process.h"
#include "server/http/routes.h"
#include "server/http/socket.h"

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
    size_t count;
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
    size_t place; /* Among the connections, when it was accepted. */
    size_t sent;  /* Of the content. */
    bool last;    /* Where this request ends is not known, so none can follow it. */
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
        {404, "Not Found"},
        {405, "Method Not Allowed"},
        {409, "Conflict"},
        {411, "Length Required"},
        {413, "Content Too Large"},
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

/* Appends the header's value, or one `fragment` of it if that is not negative, and a NUL. */
static const char *copy_header(struct lws *socket, enum lws_token_indexes header, int fragment,
                               karst_buffer *text)
{
    int length = fragment < 0 ? lws_hdr_total_length(socket, header)
                              : lws_hdr_fragment_length(socket, header, fragment);
    char *copy = karstd_must(karst_buffer_reserve(text, (size_t)length + 2));
    int copied = fragment < 0 ? lws_hdr_copy(socket, copy, length + 2, header)
                              : lws_hdr_copy_fragment(socket, copy, length + 2, header, fragment);
    if (copied <= 0)
        copy[0] = '\0';
    text->size += strlen(copy) + 1;
    return copy;
}

static unsigned method_of(int method)
{
    switch (method) {
    case LWSHUMETH_GET:
        return KARSTD_GET;
    case LWSHUMETH_HEAD:
        return KARSTD_HEAD;
    case LWSHUMETH_PUT:
        return KARSTD_PUT;
    case LWSHUMETH_POST:
        return KARSTD_POST;
    case LWSHUMETH_DELETE:
        return KARSTD_DELETE;
    default:
        return KARSTD_OTHER_METHOD;
    }
}

static void read_head(connection *client)
{
    struct lws *socket = client->socket;
    karstd_exchange *exchange = &client->exchange;
    char *path = NULL;
    int length = 0;
    int method = lws_http_get_uri_and_method(socket, &path, &length);
    exchange->method = method_of(method);
    karstd_append(&exchange->path, path, (size_t)length);
    karstd_append(&exchange->path, "", 1);
    int query_length = lws_hdr_total_length(socket, WSI_TOKEN_HTTP_URI_ARGS);
    for (int i = 0; i < query_length && exchange->query.size < (size_t)query_length; i++)
        copy_header(socket, WSI_TOKEN_HTTP_URI_ARGS, i, &exchange->query);
    copy_header(socket, WSI_TOKEN_HTTP_ACCEPT_ENCODING, -1, &exchange->accept_encoding);
    copy_header(socket, WSI_TOKEN_HTTP_IF_NONE_MATCH, -1, &exchange->if_none_match);
    /* Given no length, the library takes all that follows these methods for their body. */
    client->last =
        (method == LWSHUMETH_PUT || method == LWSHUMETH_POST || method == LWSHUMETH_PATCH) &&
        lws_hdr_total_length(socket, WSI_TOKEN_HTTP_CONTENT_LENGTH) == 0;
}

static karst_status read_body_size(const connection *client, uint64_t *size, karst_problem *problem)
{
    karst_buffer text = {0};
    karst_status status = KARST_OK;
    if (lws_hdr_total_length(client->socket, WSI_TOKEN_HTTP_CONTENT_LENGTH) > 0)
        status = karst_parse_unsigned(
            "Content-Length", copy_header(client->socket, WSI_TOKEN_HTTP_CONTENT_LENGTH, -1, &text),
            size, problem);
    karst_buffer_free(&text);
    uint32_t limit_kb = client->http->service->config->layout_kb;
    if (status == KARST_OK && *size > (uint64_t)limit_kb << 10)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "a body of %" PRIu64 " bytes is over the limit of %u KiB (layout_kb)",
                          *size, limit_kb);
    return status;
}

/* Answers without reading the body. */
static int refuse(connection *client, int status, const karst_problem *problem)
{
    client->last = true;
    karstd_respond_problem(&client->exchange, status, problem);
    return send_response(client);
}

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
    karstd_route(&client->exchange);
    if (!client->exchange.status)
        set_deadline(client, 0);
}

static int on_request(connection *client)
{
    const karstd_service *service = client->http->service;
    if (client->phase != IDLE)
        return CLOSE;
    karstd_count(service->metrics, KARSTD_HTTP_REQUESTS, 1);
    read_head(client);
    karst_problem problem;
    uint64_t body_size = 0;
    if (lws_hdr_total_length(client->socket, WSI_TOKEN_HTTP_TRANSFER_ENCODING) > 0) {
        karst_fail(&problem, KARST_ERR_UNSUPPORTED,
                   "a body needs a Content-Length; chunked bodies are not read");
        return refuse(client, 411, &problem);
    }
    if (karstd_admit(service, client->place, &problem) != KARST_OK ||
        read_body_size(client, &body_size, &problem) != KARST_OK)
        return refuse(client, 0, &problem);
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
    karstd_http *http = client->http;
    lws_set_opaque_user_data(client->socket, NULL);
    karstd_link_remove(&client->link);
    karstd_gauge(http->service->metrics, KARSTD_HTTP_CONNECTIONS, --http->count);
    karstd_exchange_free(&client->exchange);
    if (client->upgraded)
        karstd_socket_free(client->upgraded);
    free(client);
}

static int confirm_upgrade(struct lws *socket, const char *protocol)
{
    char *path = NULL;
    int length = 0;
    bool is_get = lws_http_get_uri_and_method(socket, &path, &length) == LWSHUMETH_GET;
    return is_get && strcmp(path, "/v1/socket") == 0 && strcasecmp(protocol, "websocket") == 0
               ? KEEP
               : CLOSE;
}

static int on_event(struct lws *socket, enum lws_callback_reasons reason, void *user, void *bytes,
                    size_t size)
{
    (void)user;
    if (reason == LWS_CALLBACK_HTTP_CONFIRM_UPGRADE)
        return confirm_upgrade(socket, bytes);
    connection *client = socket ? lws_get_opaque_user_data(socket) : NULL;
    if (!client)
        return reason == LWS_CALLBACK_HTTP ? CLOSE : KEEP;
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
    case LWS_CALLBACK_ESTABLISHED:
        client->upgraded =
            karstd_socket_open(client->http->service, socket, client->place, &client->http->wire);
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

/* A descriptor of its own for the library to close, or -1. */
static int accept_descriptor(uv_stream_t *listener)
{
    uv_tcp_t *accepted = karstd_alloc(sizeof *accepted);
    karstd_must_succeed(uv_tcp_init(listener->loop, accepted));
    accepted->data = accepted;
    uv_os_fd_t descriptor = -1;
    if (uv_accept(listener, (uv_stream_t *)accepted) == 0 && uv_tcp_nodelay(accepted, 1) == 0 &&
        uv_fileno((uv_handle_t *)accepted, &descriptor) == 0)
        descriptor = dup(descriptor);
    uv_close((uv_handle_t *)accepted, karstd_free_handle_data);
    return descriptor;
}

static void accept_connection(void *context, uv_stream_t *listener)
{
    karstd_http *http = context;
    int descriptor = accept_descriptor(listener);
    struct lws *socket = descriptor < 0 ? NULL : lws_adopt_socket_vhost(http->host, descriptor);
    if (!socket)
        return;
    connection *client = karstd_alloc(sizeof *client);
    client->http = http;
    client->socket = socket;
    client->exchange.service = http->service;
    client->exchange.ready = on_ready;
    client->place = ++http->count;
    karstd_list_append(&http->connections, &client->link);
    karstd_gauge(http->service->metrics, KARSTD_HTTP_CONNECTIONS, http->count);
    lws_set_opaque_user_data(socket, client);
    if (client->place > http->service->config->max_connections)
        set_deadline(client, LINGER_SECONDS);
}

karstd_http *karstd_http_start(karstd_service *service, karstd_listener *listener,
                               karst_problem *problem)
{
    static const struct lws_protocols protocols[] = {
        {.name = "http", .callback = on_event, .tx_packet_size = WRITE_BYTES}, {0}};
    const karstd_config *config = service->config;
    karstd_http *http = karstd_alloc(sizeof *http);
    http->service = service;
    karstd_link_init(&http->connections);
    struct lws_context_creation_info info = {.port = CONTEXT_PORT_NO_LISTEN_SERVER,
                                             .protocols = protocols,
                                             .options = LWS_SERVER_OPTION_LIBUV |
                                                        LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                                                        LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN,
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

#include "server/net/tcp.h"

#include <netinet/tcp.h>
#include <string.h>

#include "server/base/process.h"
#include "server/session/session.h"

enum {
    READ_BYTES = 64 << 10,
    /* What has gone to the kernel can no longer be overtaken or cancelled. So the kernel is to hold
     * little that is unsent, and a client that falls behind gets small writes. */
    KERNEL_UNSENT_BYTES = 64 << 10,
    SMALL_WRITE_BYTES = 16 << 10,
    /* Closing with input unread resets the connection, which can destroy the last reply. */
    LINGER_MILLISECONDS = 2000,
    KEEPALIVE_SECONDS = 60
};

struct karstd_tcp {
    karstd_service *service;
    karstd_link connections;
    karstd_link woken;
    size_t count;
    uv_prepare_t
        before_sleep; /* Serves the woken, so that one write carries a whole turn's work. */
    karst_buffer runs;
    char read_buffer[READ_BYTES];
};

typedef struct connection {
    karstd_tcp *tcp;
    karstd_link in_all, in_woken;
    uv_tcp_t socket;
    uv_timer_t deadline; /* For the hello, and then for lingering. */
    uv_write_t write;
    uv_shutdown_t shutdown;
    karstd_session session;
    karst_buffer input;    /* Read, but not yet handled. */
    karstd_output sending; /* Empty unless a write is under way. */
    size_t write_budget;
    bool has_preamble, reading, lingering, shut, closed;
} connection;

static uv_stream_t *stream_of(connection *client)
{
    return (uv_stream_t *)&client->socket;
}

static void wake(void *context)
{
    connection *client = context;
    if (karstd_link_alone(&client->in_woken) && !client->closed)
        karstd_list_append(&client->tcp->woken, &client->in_woken);
}

/* ---- Closing ---- */

static void on_socket_closed(uv_handle_t *socket)
{
    connection *client = socket->data;
    karst_buffer_free(&client->input);
    uv_close((uv_handle_t *)&client->deadline, karstd_free_handle_data);
}

static void close_connection(connection *client)
{
    if (client->closed)
        return;
    client->closed = true;
    karstd_link_remove(&client->in_all);
    karstd_link_remove(&client->in_woken);
    karstd_gauge(client->tcp->service->metrics, KARSTD_TCP_CONNECTIONS, --client->tcp->count);
    karstd_session_free(&client->session);
    uv_timer_stop(&client->deadline);
    uv_close((uv_handle_t *)&client->socket, on_socket_closed);
}

static void on_deadline(uv_timer_t *timer)
{
    connection *client = timer->data;
    if (client->lingering) {
        close_connection(client);
    } else if (!client->session.greeted) {
        karst_problem problem;
        karst_fail(&problem, KARST_ERR_BAD_FRAME, "no hello came within %u s (hello_seconds)",
                   client->tcp->service->config->hello_seconds);
        karstd_session_end(&client->session, &problem);
    }
}

static void linger(connection *client)
{
    if (!client->lingering)
        uv_timer_start(&client->deadline, on_deadline, LINGER_MILLISECONDS, 0);
    client->lingering = true;
    if (client->shut || client->session.replies.size > 0)
        return;
    client->shut = true;
    if (uv_shutdown(&client->shutdown, stream_of(client), NULL) != 0)
        close_connection(client);
}

/* ---- Reading ---- */

/* Judges as much of the preamble as there is, so that a stray client hears at once. */
static karst_status check_preamble(const uint8_t *bytes, size_t size, karst_problem *problem)
{
    size_t magic_size = strcspn(KARST_PREAMBLE, "\1");
    if (memcmp(bytes, KARST_PREAMBLE, size < magic_size ? size : magic_size) != 0)
        return karst_fail(problem, KARST_ERR_BAD_FRAME,
                          "this port speaks the Karst protocol, which starts with 'KARST'; "
                          "HTTP has a port of its own");
    if (size < KARST_PREAMBLE_SIZE || memcmp(bytes, KARST_PREAMBLE, KARST_PREAMBLE_SIZE) == 0)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_VERSION,
                      "the preamble ends in the bytes %u, %u, %u; this server knows only 1, 0, 0 "
                      "(framing version 1, plain)",
                      bytes[magic_size], bytes[magic_size + 1], bytes[magic_size + 2]);
}

/* Handles the preamble or a frame, and returns its size; 0 if it is incomplete or bad. */
static size_t handle_one(connection *client, const uint8_t *bytes, size_t size)
{
    if (client->has_preamble)
        return karstd_session_take_frame(&client->session, bytes, size);
    karst_problem problem;
    if (check_preamble(bytes, size, &problem) == KARST_OK)
        client->has_preamble = size >= KARST_PREAMBLE_SIZE;
    else
        karstd_session_end(&client->session, &problem);
    return client->has_preamble ? KARST_PREAMBLE_SIZE : 0;
}

static void handle_input(connection *client)
{
    karst_buffer *input = &client->input;
    size_t used = 0;
    for (size_t size = 1;
         size > 0 && used < input->size && karstd_session_listening(&client->session); used += size)
        size = handle_one(client, input->bytes + used, input->size - used);
    if (used == input->size || client->session.ended)
        karst_buffer_free(input);
    else
        karst_buffer_consume(input, used);
}

static void lend_buffer(uv_handle_t *socket, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    const connection *client = socket->data;
    *buffer = uv_buf_init(client->tcp->read_buffer, READ_BYTES);
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    connection *client = socket->data;
    if (size < 0) {
        close_connection(client);
        return;
    }
    karstd_append(&client->input, buffer->base, (size_t)size);
    wake(client);
    /* One buffer a turn, so that a client with much to say does not hold up the others. */
    if (size == READ_BYTES) {
        uv_read_stop(socket);
        client->reading = false;
    }
}

static void set_reading(connection *client, bool reading)
{
    if (reading == client->reading)
        return;
    client->reading = reading;
    if (!reading)
        uv_read_stop(stream_of(client));
    else if (uv_read_start(stream_of(client), lend_buffer, on_read) != 0)
        close_connection(client);
}

/* ---- Writing ---- */

static void on_written(uv_write_t *write, int status)
{
    connection *client = write->handle->data;
    karstd_output_free(&client->sending);
    if (status == 0)
        wake(client);
    else
        close_connection(client);
}

static void adapt_budget(connection *client)
{
    size_t most = (size_t)client->tcp->service->config->send_kb << 10;
    if (uv_stream_get_write_queue_size(stream_of(client)) > 0)
        client->write_budget /= 2;
    else if (client->sending.size >= client->write_budget)
        client->write_budget *= 2;
    if (client->write_budget < SMALL_WRITE_BYTES)
        client->write_budget = SMALL_WRITE_BYTES;
    if (client->write_budget > most)
        client->write_budget = most;
}

static void send_output(connection *client)
{
    if (client->sending.size > 0)
        return;
    client->sending = karstd_session_take_output(&client->session, client->write_budget);
    if (client->sending.size == 0)
        return;
    uint64_t start = uv_hrtime();
    karst_buffer *runs = &client->tcp->runs;
    runs->size = 0;
    karstd_output_gather(&client->sending, runs);
    if (uv_write(&client->write, stream_of(client), (const void *)runs->bytes,
                 (unsigned)(runs->size / sizeof(uv_buf_t)), on_written) != 0) {
        karstd_output_free(&client->sending);
        close_connection(client);
        return;
    }
    adapt_budget(client);
    karstd_metrics *metrics = client->tcp->service->metrics;
    karstd_count(metrics, KARSTD_SENT_BYTES, (int64_t)client->sending.size);
    karstd_time_stage(metrics, KARSTD_STAGE_SEND, start);
}

/* ---- Serving ---- */

static void serve(connection *client)
{
    handle_input(client);
    /* Asked before sending makes room: requests may be left over, and more are not to pile up. */
    bool reading = karstd_session_listening(&client->session) || client->session.ended;
    karstd_link_remove(&client->in_woken);
    send_output(client);
    if (!client->closed)
        set_reading(client, reading);
    if (!client->closed && client->session.ended)
        linger(client);
}

static void serve_woken(uv_prepare_t *handle)
{
    karstd_tcp *tcp = handle->data;
    while (!karstd_link_alone(&tcp->woken))
        serve(KARSTD_OWNER(tcp->woken.next, connection, in_woken));
}

static void tune_socket(uv_tcp_t *socket)
{
    uv_os_fd_t descriptor = -1;
    int unsent = KERNEL_UNSENT_BYTES;
    uv_tcp_nodelay(socket, 1);
    uv_tcp_keepalive(socket, 1, KEEPALIVE_SECONDS);
    uv_fileno((uv_handle_t *)socket, &descriptor);
    setsockopt(descriptor, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent, sizeof unsent);
}

static void accept_connection(void *context, uv_stream_t *listener)
{
    karstd_tcp *tcp = context;
    karstd_service *service = tcp->service;
    connection *client = karstd_alloc(sizeof *client);
    client->tcp = tcp;
    client->write_budget = SMALL_WRITE_BYTES;
    karstd_must_succeed(uv_tcp_init(service->loop, &client->socket));
    karstd_must_succeed(uv_timer_init(service->loop, &client->deadline));
    client->socket.data = client->deadline.data = client;
    karstd_link_init(&client->in_woken);
    karstd_list_append(&tcp->connections, &client->in_all);
    karstd_gauge(service->metrics, KARSTD_TCP_CONNECTIONS, ++tcp->count);
    karstd_session_init(&client->session, service, wake, client);
    if (uv_accept(listener, stream_of(client)) != 0) {
        close_connection(client);
        return;
    }
    tune_socket(&client->socket);
    uv_timer_start(&client->deadline, on_deadline, service->config->hello_seconds * UINT64_C(1000),
                   0);
    wake(client);
    karst_problem problem;
    if (karstd_admit(service, tcp->count, &problem) != KARST_OK)
        karstd_session_end(&client->session, &problem);
}

karstd_tcp *karstd_tcp_start(karstd_service *service, karstd_listener *listener)
{
    karstd_tcp *tcp = karstd_alloc(sizeof *tcp);
    tcp->service = service;
    karstd_link_init(&tcp->connections);
    karstd_link_init(&tcp->woken);
    karstd_must_succeed(uv_prepare_init(service->loop, &tcp->before_sleep));
    tcp->before_sleep.data = tcp;
    uv_prepare_start(&tcp->before_sleep, serve_woken);
    listener->accept = accept_connection;
    listener->context = tcp;
    return tcp;
}

void karstd_tcp_stop(karstd_tcp *tcp)
{
    karst_problem goodbye;
    karst_fail(&goodbye, KARST_ERR_UNAVAILABLE, "the server is shutting down");
    for (karstd_link *link; (link = karstd_list_pop(&tcp->connections));) {
        connection *client = KARSTD_OWNER(link, connection, in_all);
        karstd_session_end(&client->session, &goodbye);
        send_output(client);
        close_connection(client);
    }
    karst_buffer_free(&tcp->runs);
    uv_close((uv_handle_t *)&tcp->before_sleep, karstd_free_handle_data);
}

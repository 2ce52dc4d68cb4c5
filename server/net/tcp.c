#include "server/net/tcp.h"

#include <netinet/tcp.h>

#include "base/process.h"
#include "runtime/session/session.h"
#include "server/net/opening.h"
#include "server/net/slot.h"

enum {
    READ_BYTES = 64 << 10,
    /* What has gone to the kernel can no longer be overtaken or cancelled. So the kernel is to hold
     * little that is unsent, and a client that falls behind gets small writes. */
    KERNEL_UNSENT_BYTES = 64 << 10,
    SMALL_WRITE_BYTES = 16 << 10,
    /* Closing with input unread resets the connection, which can destroy the last reply. */
    LINGER_MILLISECONDS = 2000,
    OPENING_MILLISECONDS = 1000
};

struct karstd_tcp {
    karstd_service *service;
    karstd_link connections;
    karstd_link woken;
    uv_prepare_t
        before_sleep; /* Serves the woken, so that one write carries a whole turn's work. */
    karst_buffer runs, plain;
    char read_buffer[READ_BYTES];
};

typedef struct encryption {
    karst_cipher cipher;
    karst_buffer received; /* Of a record that is not whole yet. */
} encryption;

typedef struct connection {
    karstd_tcp *tcp;
    karstd_link in_all, in_woken;
    uv_tcp_t socket;
    uv_timer_t deadline; /* For the hello, and then for lingering. */
    uv_write_t write;
    uv_shutdown_t shutdown;
    karstd_slot slot;
    karstd_session session;
    encryption *encrypted; /* NULL on a plain connection. */
    karst_buffer input;    /* Read, but not yet handled. */
    karstd_output sending; /* Empty unless a write is under way. */
    size_t write_budget;
    bool is_open, reading, lingering, shut, closed;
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
    if (client->encrypted) {
        karst_buffer_free(&client->encrypted->received);
        sodium_memzero(client->encrypted, sizeof *client->encrypted);
    }
    free(client->encrypted);
    uv_close((uv_handle_t *)&client->deadline, karstd_free_handle_data);
}

static void close_connection(connection *client)
{
    if (client->closed)
        return;
    client->closed = true;
    karstd_link_remove(&client->in_all);
    karstd_link_remove(&client->in_woken);
    karstd_session_free(&client->session);
    karstd_slot_leave(&client->slot);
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
        if (karstd_slot_check(&client->slot, &problem) == KARST_OK)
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

/* Nothing has been written before, so the socket has room for the handshake's answer. */
static karst_status open_connection(connection *client, karst_problem *problem)
{
    karstd_opening opening;
    if (karstd_opening_read(client->input.bytes, client->input.size,
                            &client->tcp->service->guard.tcp_keys, &opening, problem) != KARST_OK)
        return problem->status;
    if (opening.size == 0)
        return KARST_OK;
    client->is_open = true;
    karst_buffer_consume(&client->input, opening.size);
    if (opening.is_encrypted) {
        client->encrypted = karstd_alloc(sizeof *client->encrypted);
        *client->encrypted = (encryption){opening.cipher, client->input};
        client->input = (karst_buffer){0};
        uv_buf_t answer = uv_buf_init((char *)opening.answer, sizeof opening.answer);
        (void)uv_try_write(stream_of(client), &answer, 1);
    }
    return karstd_slot_check(&client->slot, problem);
}

static karst_buffer *received_by(connection *client)
{
    return client->encrypted ? &client->encrypted->received : &client->input;
}

static void handle_input(connection *client)
{
    karst_problem problem;
    karst_status status = KARST_OK;
    if (!client->is_open && !client->session.ended && client->input.size > 0)
        status = open_connection(client, &problem);
    if (status == KARST_OK && client->encrypted && !client->session.ended)
        status = karst_cipher_decrypt(&client->encrypted->cipher, received_by(client),
                                      &client->input, &problem);
    if (status != KARST_OK)
        karstd_session_end(&client->session, &problem);
    if (client->is_open)
        karstd_session_take_input(&client->session, &client->input);
    if (client->session.ended || received_by(client)->size == 0)
        karst_buffer_free(received_by(client));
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
    karstd_append(received_by(client), buffer->base, (size_t)size);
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
    size_t most = (size_t)client->tcp->service->config->runtime.send_kb << 10;
    if (uv_stream_get_write_queue_size(stream_of(client)) > 0)
        client->write_budget /= 2;
    else if (client->sending.size >= client->write_budget)
        client->write_budget *= 2;
    if (client->write_budget < SMALL_WRITE_BYTES)
        client->write_budget = SMALL_WRITE_BYTES;
    if (client->write_budget > most)
        client->write_budget = most;
}

/* Records are cut now, and not when replies are queued, so that replies can overtake tiles. */
static karstd_output take_output(connection *client)
{
    karstd_output output = karstd_session_take_output(&client->session, client->write_budget);
    if (!client->encrypted)
        return output;
    karst_buffer *plain = &client->tcp->plain;
    plain->size = 0;
    karstd_output_copy(&output, plain);
    karstd_output_free(&output);
    if (!karst_cipher_encrypt(&client->encrypted->cipher, plain->bytes, plain->size, &output.text))
        karstd_out_of("memory");
    output.size = output.text.size;
    return output;
}

static void send_output(connection *client)
{
    if (client->sending.size > 0)
        return;
    client->sending = take_output(client);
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

static void accept_connection(void *context, int socket)
{
    karstd_tcp *tcp = context;
    karstd_service *service = tcp->service;
    karstd_slot slot;
    if (!karstd_slot_take(&slot, service, KARSTD_TCP_CONNECTIONS, socket))
        return;
    connection *client = karstd_alloc(sizeof *client);
    client->tcp = tcp;
    client->write_budget = SMALL_WRITE_BYTES;
    karstd_must_succeed(uv_tcp_init(service->loop, &client->socket));
    karstd_must_succeed(uv_timer_init(service->loop, &client->deadline));
    client->socket.data = client->deadline.data = client;
    karstd_link_init(&client->in_woken);
    karstd_list_append(&tcp->connections, &client->in_all);
    client->slot = slot;
    karstd_session_init(&client->session, &service->runtime,
                        (karstd_peer){client->slot.peer, client->slot.address}, wake, client);
    karstd_must_succeed(uv_tcp_open(&client->socket, socket));
    setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){KERNEL_UNSENT_BYTES}, sizeof(int));
    /* A refusal waits a little for the opening, which tells whether to encrypt it. */
    uv_timer_start(&client->deadline, on_deadline,
                   client->slot.verdict == KARSTD_ADMITTED
                       ? service->config->hello_seconds * UINT64_C(1000)
                       : OPENING_MILLISECONDS,
                   0);
    wake(client);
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

bool karstd_tcp_is_busy(const karstd_tcp *tcp)
{
    for (karstd_link *link = tcp->connections.next; link != &tcp->connections; link = link->next) {
        const connection *client = KARSTD_OWNER(link, connection, in_all);
        if (!client->shut || client->sending.size > 0)
            return true;
    }
    return false;
}

void karstd_tcp_stop(karstd_tcp *tcp)
{
    karst_problem goodbye;
    karstd_shutting_down(&goodbye);
    for (karstd_link *link; (link = karstd_list_pop(&tcp->connections));) {
        connection *client = KARSTD_OWNER(link, connection, in_all);
        karstd_session_end(&client->session, &goodbye);
        karstd_output last = take_output(client);
        tcp->plain.size = 0;
        karstd_output_copy(&last, &tcp->plain);
        karstd_output_free(&last);
        uv_buf_t bytes = uv_buf_init((char *)tcp->plain.bytes, (unsigned)tcp->plain.size);
        (void)uv_try_write(stream_of(client), &bytes, 1);
        close_connection(client);
    }
    karst_buffer_free(&tcp->runs);
    karst_buffer_free(&tcp->plain);
    uv_close((uv_handle_t *)&tcp->before_sleep, karstd_free_handle_data);
}

#include "server/http/socket.h"

#include <netinet/tcp.h>

#include "server/base/process.h"

enum {
    /* As on TCP: what has gone to the kernel can no longer be overtaken. */
    KERNEL_UNSENT_BYTES = 64 << 10,
    WRITE_BYTES = 64 << 10,
    LINGER_SECONDS = 2
};

struct karstd_socket {
    struct lws *socket;
    karstd_session session;
    karst_buffer input, runs, *wire;
    bool paused, has_deadline, closed;
};

static void wake(void *context)
{
    const karstd_socket *client = context;
    if (!client->closed)
        lws_callback_on_writable(client->socket);
}

karstd_socket *karstd_socket_open(karstd_service *service, struct lws *socket, size_t place,
                                  karst_buffer *wire)
{
    karstd_socket *client = karstd_alloc(sizeof *client);
    *client = (karstd_socket){socket, .wire = wire, .has_deadline = true};
    karstd_session_init(&client->session, service, wake, client);
    setsockopt(lws_get_socket_fd(socket), IPPROTO_TCP, TCP_NOTSENT_LOWAT,
               &(int){KERNEL_UNSENT_BYTES}, sizeof(int));
    lws_set_timeout(socket, PENDING_TIMEOUT_USER_OK, (int)service->config->hello_seconds);
    karst_problem problem;
    if (karstd_admit(service, place, &problem) != KARST_OK)
        karstd_session_end(&client->session, &problem);
    return client;
}

void karstd_socket_free(karstd_socket *client)
{
    client->closed = true;
    karstd_session_free(&client->session);
    karst_buffer_free(&client->input);
    karst_buffer_free(&client->runs);
    free(client);
}

static void handle_input(karstd_socket *client)
{
    karstd_session *session = &client->session;
    karst_buffer *input = &client->input;
    size_t used = 0;
    for (size_t size = 1; size > 0 && used < input->size && karstd_session_listening(session);
         used += size)
        size = karstd_session_take_frame(session, input->bytes + used, input->size - used);
    if (used == input->size || session->ended)
        karst_buffer_free(input);
    else
        karst_buffer_consume(input, used);
    if (client->has_deadline && session->greeted)
        lws_set_timeout(client->socket, NO_PENDING_TIMEOUT, 0);
    client->has_deadline &= !session->greeted;
    bool pause = !karstd_session_listening(session) && !session->ended;
    if (pause != client->paused)
        lws_rx_flow_control(client->socket, !pause);
    client->paused = pause;
}

void karstd_socket_receive(karstd_socket *client, const void *bytes, size_t size)
{
    karst_problem problem;
    if (lws_frame_is_binary(client->socket)) {
        karstd_append(&client->input, bytes, size);
    } else {
        karst_fail(&problem, KARST_ERR_BAD_FRAME,
                   "the Karst protocol needs binary messages, not text");
        karstd_session_end(&client->session, &problem);
    }
    handle_input(client);
}

bool karstd_socket_write(karstd_socket *client)
{
    karstd_session *session = &client->session;
    handle_input(client);
    karstd_output output = karstd_session_take_output(session, WRITE_BYTES);
    size_t size = output.size;
    if (size == 0 && session->ended)
        lws_close_reason(client->socket, LWS_CLOSE_STATUS_NORMAL, NULL, 0);
    if (size == 0)
        return !session->ended;
    if (session->ended)
        lws_set_timeout(client->socket, PENDING_TIMEOUT_USER_OK, LINGER_SECONDS);
    client->runs.size = client->wire->size = 0;
    karstd_output_gather(&output, &client->runs);
    karstd_append(client->wire, (uint8_t[LWS_PRE]){0}, LWS_PRE);
    const uv_buf_t *runs = (const void *)client->runs.bytes;
    for (size_t i = 0; i < client->runs.size / sizeof *runs; i++)
        karstd_append(client->wire, runs[i].base, runs[i].len);
    karstd_output_free(&output);
    karstd_count(session->service->metrics, KARSTD_SENT_BYTES, (int64_t)size);
    wake(client);
    return lws_write(client->socket, client->wire->bytes + LWS_PRE, size, LWS_WRITE_BINARY) >= 0;
}

#include "server/http/socket.h"

#include <netinet/tcp.h>

#include "base/process.h"

enum {
    /* As on TCP: what has gone to the kernel can no longer be overtaken. */
    KERNEL_UNSENT_BYTES = 64 << 10,
    WRITE_BYTES = 64 << 10,
    LINGER_SECONDS = 2
};

struct karstd_socket {
    struct lws *socket;
    karstd_session session;
    karst_buffer input, *wire;
    bool paused, has_deadline, lingering, has_said_all, closed;
};

static void wake(void *context)
{
    karstd_socket *client = context;
    if (client->closed)
        return;
    lws_callback_on_writable(client->socket);
    if (client->session.ended && !client->lingering)
        lws_set_timeout(client->socket, PENDING_TIMEOUT_USER_OK, LINGER_SECONDS);
    client->lingering = client->session.ended;
}

karstd_socket *karstd_socket_open(const karstd_slot *slot, struct lws *socket, karst_buffer *wire)
{
    karstd_socket *client = karstd_alloc(sizeof *client);
    *client = (karstd_socket){socket, .wire = wire, .has_deadline = true};
    karstd_session_init(&client->session, &slot->service->runtime,
                        (karstd_peer){slot->peer, slot->address}, wake, client);
    setsockopt(lws_get_socket_fd(socket), IPPROTO_TCP, TCP_NOTSENT_LOWAT,
               &(int){KERNEL_UNSENT_BYTES}, sizeof(int));
    lws_set_timeout(socket, PENDING_TIMEOUT_USER_OK, (int)slot->service->config->hello_seconds);
    karst_problem problem;
    if (karstd_slot_check(slot, &problem) != KARST_OK)
        karstd_session_end(&client->session, &problem);
    return client;
}

void karstd_socket_free(karstd_socket *client)
{
    client->closed = true;
    karstd_session_free(&client->session);
    karst_buffer_free(&client->input);
    free(client);
}

static void handle_input(karstd_socket *client)
{
    karstd_session *session = &client->session;
    karstd_session_take_input(session, &client->input);
    if (client->has_deadline && session->greeted && !session->ended)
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
    client->has_said_all = size == 0 && session->ended;
    if (client->has_said_all)
        lws_close_reason(client->socket, LWS_CLOSE_STATUS_NORMAL, NULL, 0);
    if (size == 0)
        return !session->ended;
    client->wire->size = 0;
    karstd_append(client->wire, (uint8_t[LWS_PRE]){0}, LWS_PRE);
    karstd_output_copy(&output, client->wire);
    karstd_output_free(&output);
    karstd_count(&session->runtime->env.metrics, KARSTD_SENT_BYTES, (int64_t)size);
    wake(client);
    return lws_write(client->socket, client->wire->bytes + LWS_PRE, size, LWS_WRITE_BINARY) >= 0;
}

bool karstd_socket_is_busy(const karstd_socket *client)
{
    return !client->has_said_all;
}

#include "server/net/tcp.h"

#include "base/process.h"
#include "server/net/hosted_session.h"
#include "server/net/opening.h"

typedef struct encryption {
    karst_cipher cipher;
    karst_buffer plain; /* It has been decrypted, but not yet handled. */
} encryption;

typedef struct tcp_session {
    karstd_hosted_session hosted;
    encryption *encrypted; /* It is NULL on a plain connection. */
    bool is_open;
} tcp_session;

/* Nothing has been sent before, so `output` may take the handshake's answer whatever the budget. */
static karst_status read_opening(tcp_session *self, karstd_output *output, karst_problem *problem)
{
    karstd_connection *connection = self->hosted.connection;
    karstd_opening opening;
    if (karstd_opening_read(connection->input.bytes, connection->input.size,
                            &connection->service->guard.tcp_keys, &opening, problem) != KARST_OK)
        return problem->status;
    if (opening.size == 0)
        return KARST_OK;
    self->is_open = true;
    karst_buffer_consume(&connection->input, opening.size);
    if (opening.is_encrypted) {
        self->encrypted = karstd_alloc(sizeof *self->encrypted);
        self->encrypted->cipher = opening.cipher;
        karstd_output_add_bytes(output, opening.answer, sizeof opening.answer);
    }
    return karstd_slot_check(&connection->slot, problem);
}

static void handle_input(tcp_session *self, karstd_output *output)
{
    karstd_session *session = &self->hosted.session;
    karst_buffer *input = &self->hosted.connection->input;
    karst_problem problem;
    karst_status status = KARST_OK;
    if (!self->is_open && !session->ended && input->size > 0)
        status = read_opening(self, output, &problem);
    if (status == KARST_OK && self->encrypted && !session->ended)
        status = karst_cipher_decrypt(&self->encrypted->cipher, input, &self->encrypted->plain,
                                      &problem);
    if (status != KARST_OK)
        karstd_session_end(session, &problem);
    if (self->is_open)
        karstd_session_take_input(session, self->encrypted ? &self->encrypted->plain : input);
}

/* Records are cut now, and not when replies are queued, so that replies can overtake tiles. */
static void encrypt_frames(encryption *encrypted, karstd_output *frames, karstd_output *output)
{
    karst_buffer plain = {0};
    if (frames->size > 0)
        karstd_must(karst_buffer_reserve(&plain, frames->size));
    karstd_output_copy(frames, &plain);
    karstd_output_free(frames);
    if (!karst_cipher_encrypt(&encrypted->cipher, plain.bytes, plain.size, &output->text))
        karstd_out_of("memory");
    output->size = output->text.size;
    karst_buffer_free(&plain);
}

static bool serve(void *state, karstd_output *output, size_t budget)
{
    tcp_session *self = state;
    handle_input(self, output);
    /* This is asked before sending makes room: requests may be left over, and must not pile up. */
    bool wants_input = karstd_hosted_session_wants_input(&self->hosted);
    karstd_output frames = karstd_hosted_session_output(&self->hosted, budget, &(bool){0});
    if (self->encrypted)
        encrypt_frames(self->encrypted, &frames, output);
    else
        *output = frames;
    if (self->hosted.connection->input_ended)
        karstd_connection_abort(self->hosted.connection);
    return wants_input;
}

static void free_session(void *state)
{
    tcp_session *self = state;
    karstd_session_free(&self->hosted.session);
    if (self->encrypted) {
        karst_buffer_free(&self->encrypted->plain);
        sodium_memzero(self->encrypted, sizeof *self->encrypted);
    }
    free(self->encrypted);
    free(self);
}

static void start(karstd_port *port, karstd_connection *connection)
{
    static const karstd_protocol protocol = {serve, karstd_hosted_session_expire,
                                             karstd_hosted_session_is_busy, free_session};
    (void)port;
    tcp_session *self = karstd_alloc(sizeof *self);
    karstd_hosted_session_init(&self->hosted, connection);
    connection->protocol = &protocol;
    connection->state = self;
}

karstd_port karstd_tcp_port(karstd_network *network)
{
    return (karstd_port){network, {KARSTD_TCP_CONNECTIONS}, .start = start};
}

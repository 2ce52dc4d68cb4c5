#include "server/http/websocket.h"

#include <string.h>
#include <wslay/wslay.h>

#include "base/process.h"
#include "server/net/hosted_session.h"

enum {
    FINAL = 0x80,       /* This bit of a frame's first byte marks a message's last frame. */
    SHORT_LENGTH = 125, /* A longer payload has its length in 2 or 8 more bytes. */
    MASK_BYTES = 4
};

typedef struct websocket {
    karstd_hosted_session hosted;
    /* It takes over 8 KiB, so it exists only while a message is part-way in. */
    wslay_event_context_ptr reader;
    size_t taken;        /* The reader has had this much of the connection's input. */
    uint64_t unfinished; /* It has had this many bytes of frames that have not ended. */
    struct wslay_event_on_frame_recv_start_arg frame; /* It is the one that is being read. */
    bool in_message;                                  /* A continuation frame has yet to come. */
    karst_buffer payload;                             /* The session has yet to take these bytes. */
    karstd_output control; /* Pongs, and perhaps a Close frame after them, wait here. */
    uint16_t fault;        /* It is the Close code for a fault that wslay lets pass, or 0. */
    bool has_close;        /* A Close frame has been queued, so nothing may follow. */
} websocket;

/* ---- Writing ---- */

static size_t length_bytes(uint64_t payload_size)
{
    return payload_size <= SHORT_LENGTH ? 0 : payload_size <= UINT16_MAX ? 2 : 8;
}

/* A server's frames are not masked, so tiles follow this header straight from the cache, where
 * wslay would copy them twice. */
static void add_header(karstd_output *output, uint8_t opcode, uint64_t payload_size)
{
    size_t extra = length_bytes(payload_size);
    uint8_t header[10] = {FINAL | opcode, extra == 0   ? (uint8_t)payload_size
                                          : extra == 2 ? SHORT_LENGTH + 1
                                                       : SHORT_LENGTH + 2};
    for (size_t i = 0; i < extra; i++)
        header[2 + i] = (uint8_t)(payload_size >> 8 * (extra - 1 - i));
    karstd_output_add_bytes(output, header, 2 + extra);
}

static void queue_close(websocket *self, uint16_t code, const char *reason)
{
    if (self->has_close)
        return;
    self->has_close = true;
    add_header(&self->control, WSLAY_CONNECTION_CLOSE, 2 + strlen(reason));
    karstd_output_add_bytes(&self->control, (uint8_t[]){(uint8_t)(code >> 8), (uint8_t)code}, 2);
    karstd_output_add_bytes(&self->control, reason, strlen(reason));
}

/* Only the codes of RFC 6455 itself are used, since some clients take later ones for a fault. */
static uint16_t close_code_of(karst_status status)
{
    switch (status) {
    case KARST_ERR_UNAVAILABLE:
        return WSLAY_CODE_GOING_AWAY;
    case KARST_ERR_BAD_FRAME:
    case KARST_ERR_VERSION:
        return WSLAY_CODE_PROTOCOL_ERROR;
    case KARST_ERR_TOO_LARGE:
        return WSLAY_CODE_MESSAGE_TOO_BIG;
    case KARST_ERR_STORAGE:
    case KARST_ERR_NO_MEMORY:
    case KARST_ERR_INTERNAL:
        return WSLAY_CODE_INTERNAL_SERVER_ERROR;
    default:
        return WSLAY_CODE_POLICY_VIOLATION;
    }
}

/* ---- wslay's callbacks ---- */

static ssize_t give_input(wslay_event_context_ptr reader, uint8_t *room, size_t size, int flags,
                          void *context)
{
    (void)flags;
    websocket *self = context;
    const karst_buffer *input = &self->hosted.connection->input;
    if (size > input->size - self->taken)
        size = input->size - self->taken;
    if (size == 0) {
        wslay_event_set_error(reader, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(room, input->bytes + self->taken, size);
    self->taken += size;
    self->unfinished += size;
    return (ssize_t)size;
}

static ssize_t take_control(wslay_event_context_ptr reader, const uint8_t *bytes, size_t size,
                            int flags, void *context)
{
    (void)reader;
    (void)flags;
    websocket *self = context;
    karstd_output_add_bytes(&self->control, bytes, size);
    return (ssize_t)size;
}

static void on_frame_start(wslay_event_context_ptr reader,
                           const struct wslay_event_on_frame_recv_start_arg *frame, void *context)
{
    websocket *self = context;
    self->frame = *frame;
    if (!wslay_is_ctrl_frame(frame->opcode))
        self->in_message = !frame->fin;
    if (frame->opcode == WSLAY_TEXT_FRAME)
        self->fault = WSLAY_CODE_UNSUPPORTED_DATA;
    if (frame->opcode == WSLAY_CONNECTION_CLOSE && frame->payload_length == 1)
        self->fault = WSLAY_CODE_PROTOCOL_ERROR;
    if (self->fault)
        wslay_event_shutdown_read(reader);
    /* wslay drops the pongs that it still holds when a Close comes. */
    (void)wslay_event_send(reader);
}

static void on_frame_chunk(wslay_event_context_ptr reader,
                           const struct wslay_event_on_frame_recv_chunk_arg *chunk, void *context)
{
    (void)reader;
    websocket *self = context;
    if (!wslay_is_ctrl_frame(self->frame.opcode) && !self->fault)
        karstd_append(&self->payload, chunk->data, chunk->data_length);
}

/* wslay refuses a length that is not written in the fewest bytes, so the header's size is known. */
static void on_frame_end(wslay_event_context_ptr reader, void *context)
{
    (void)reader;
    websocket *self = context;
    uint64_t size = self->frame.payload_length;
    self->unfinished -= 2 + length_bytes(size) + MASK_BYTES + size;
}

/* ---- Reading ---- */

static void open_reader(websocket *self)
{
    static const struct wslay_event_callbacks callbacks = {
        give_input, take_control, NULL, on_frame_start, on_frame_chunk, on_frame_end};
    if (wslay_event_context_server_init(&self->reader, &callbacks, self) != 0)
        karstd_out_of("memory");
    wslay_event_config_set_no_buffering(self->reader, 1);
}

/* Turns all of the connection's input into payload and control frames. */
static void read_frames(websocket *self)
{
    karstd_connection *connection = self->hosted.connection;
    if (!self->reader)
        open_reader(self);
    self->taken = 0;
    /* For a malformed header wslay would send a Close without a code. */
    if (wslay_event_recv(self->reader) != 0)
        self->fault = WSLAY_CODE_PROTOCOL_ERROR;
    connection->input.size = 0;
    if (!self->fault) {
        (void)wslay_event_send(self->reader);
        self->has_close = wslay_event_get_close_sent(self->reader);
    }
    if (self->fault == WSLAY_CODE_PROTOCOL_ERROR ||
        (self->has_close && !wslay_event_get_close_received(self->reader)))
        karstd_count(connection->service->metrics, KARSTD_PROTOCOL_ERRORS, 1);
    if (self->unfinished == 0 && !self->in_message) {
        wslay_event_context_free(self->reader);
        self->reader = NULL;
    }
}

static void handle_input(websocket *self)
{
    karstd_connection *connection = self->hosted.connection;
    karstd_session *session = &self->hosted.session;
    if (connection->input.size > 0 && !self->has_close && !self->fault)
        read_frames(self);
    karstd_session_take_input(session, &self->payload);
    if (self->fault == WSLAY_CODE_UNSUPPORTED_DATA) {
        karst_problem problem;
        karst_fail(&problem, KARST_ERR_BAD_FRAME,
                   "the Karst protocol needs binary messages, not text");
        karstd_session_end(session, &problem);
    } else if (self->fault || connection->input_ended) {
        queue_close(self, WSLAY_CODE_PROTOCOL_ERROR, karst_status_code(KARST_ERR_BAD_FRAME));
    }
}

/* ---- The protocol ---- */

static bool serve(void *state, karstd_output *output, size_t budget)
{
    websocket *self = state;
    const karstd_session *session = &self->hosted.session;
    handle_input(self);
    /* A client that pings and never reads is held up by its own pongs. */
    bool wants_input = karstd_hosted_session_wants_input(&self->hosted) && !self->has_close &&
                       (budget > 0 || self->control.size == 0);
    bool is_last = false;
    karstd_output frames = karstd_hosted_session_output(&self->hosted, budget, &is_last);
    if (frames.size > 0)
        add_header(output, WSLAY_BINARY_FRAME, frames.size);
    if (!karstd_output_move(output, &frames))
        karstd_out_of("memory");
    if (is_last)
        queue_close(self, self->fault ? self->fault : close_code_of(session->end_status),
                    karst_status_code(session->end_status));
    if (budget > 0)
        if (!karstd_output_move(output, &self->control))
            karstd_out_of("memory");
    if (self->has_close)
        karstd_connection_limit_deadline(self->hosted.connection, KARSTD_LINGER_MILLISECONDS);
    if (self->has_close && budget > 0)
        karstd_connection_finish(self->hosted.connection);
    return wants_input;
}

static void expire(void *state)
{
    websocket *self = state;
    if (self->has_close)
        karstd_connection_abort(self->hosted.connection);
    else
        karstd_hosted_session_expire(state);
}

static void free_websocket(void *state)
{
    websocket *self = state;
    karstd_session_free(&self->hosted.session);
    wslay_event_context_free(self->reader);
    karst_buffer_free(&self->payload);
    karstd_output_free(&self->control);
    free(self);
}

void karstd_websocket_start(karstd_connection *connection)
{
    static const karstd_protocol protocol = {serve, expire, karstd_hosted_session_is_busy,
                                             free_websocket};
    websocket *self = karstd_alloc(sizeof *self);
    karstd_hosted_session_init(&self->hosted, connection);
    connection->protocol = &protocol;
    connection->state = self;
    karst_problem problem;
    if (karstd_slot_check(&connection->slot, &problem) != KARST_OK)
        karstd_session_end(&self->hosted.session, &problem);
    karstd_connection_wake(connection);
}

/* Replies cross to the client as a karstd_output, which refers to tiles without copying them. The
 * lock is held only to pass that on, so a game's frame never waits for the loop's work. */
#include "client-lib/local/channel.h"

#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "runtime/session/session.h"

enum {
    REQUESTS_MAX = 256 << 10 /* A client may send this many bytes ahead of the loop's reading. */
};

typedef struct channel {
    karst_local *local; /* It is retained. */

    /* The instance's lock guards this group. The end that leaves last frees the channel. */
    karst_buffer requests;
    karstd_output replies;
    karstd_link in_signalled;
    uv_cond_t changed;   /* The client sleeps on this. */
    bool waits_for_room; /* The session has stopped until the client takes `replies`. */
    bool client_has_left, session_has_left;

    /* Only the client uses this group. */
    karstd_output reading;
    karst_buffer runs; /* These are the uv_buf_t runs of `reading`, cut down as they are read. */
    size_t next_run;

    /* Only the loop uses this group. The session starts when the channel joins `channels`. */
    karstd_link in_channels, in_runnable;
    karstd_session session;
    karst_buffer input;
} channel;

static void free_channel(channel *self)
{
    karst_local *local = self->local;
    karst_buffer_free(&self->requests);
    karstd_output_free(&self->replies);
    karstd_output_free(&self->reading);
    karst_buffer_free(&self->runs);
    uv_cond_destroy(&self->changed);
    free(self);
    karst_local_release(local);
}

/* ---- The client's end ---- */

static karst_status closed(karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_CONNECTION, "it was closed");
}

/* The caller holds the lock. */
static void signal_loop(channel *self)
{
    karst_local *local = self->local;
    if (self->session_has_left || !karstd_link_alone(&self->in_signalled))
        return;
    karstd_list_append(&local->signalled, &self->in_signalled);
    if (!local->is_closing)
        uv_async_send(&local->wake_loop);
}

static void *open_channel(karst_local *local, karst_problem *problem)
{
    channel *self = calloc(1, sizeof *self);
    if (!self || uv_cond_init(&self->changed) != 0) {
        free(self);
        karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for a connection");
        return NULL;
    }
    self->local = local;
    karst_local_retain(local);
    karstd_link_init(&self->in_signalled);
    karstd_link_init(&self->in_channels);
    karstd_link_init(&self->in_runnable);
    uv_mutex_lock(&local->lock);
    self->session_has_left = local->is_closing;
    signal_loop(self);
    uv_mutex_unlock(&local->lock);
    return self;
}

static karst_status connect_channel(void *connection, bool *connected, karst_problem *problem)
{
    (void)connection;
    (void)problem;
    *connected = true;
    return KARST_OK;
}

/* Without memory nothing is taken, and the link offers the bytes again. */
static size_t send_requests(void *connection, const void *bytes, size_t size)
{
    channel *self = connection;
    uv_mutex_lock(&self->local->lock);
    size_t room = REQUESTS_MAX - self->requests.size, taken = size < room ? size : room;
    if (taken > 0 && karst_buffer_append(&self->requests, bytes, taken))
        signal_loop(self);
    else
        taken = 0;
    uv_mutex_unlock(&self->local->lock);
    return taken;
}

static size_t run_count(const channel *self)
{
    return self->runs.size / sizeof(uv_buf_t);
}

/* This takes the waiting replies, and returns false if there are none and none will come. */
static bool take_replies(channel *self)
{
    karstd_output_free(&self->reading);
    uv_mutex_lock(&self->local->lock);
    self->reading = self->replies;
    self->replies = (karstd_output){0};
    if (self->waits_for_room)
        signal_loop(self);
    self->waits_for_room = false;
    bool is_open = self->reading.size > 0 || !self->session_has_left;
    uv_mutex_unlock(&self->local->lock);
    self->runs.size = self->next_run = 0;
    karstd_output_gather(&self->reading, &self->runs);
    return is_open;
}

static karst_status receive_replies(void *connection, void *bytes, size_t capacity,
                                    size_t *received, karst_problem *problem)
{
    channel *self = connection;
    *received = 0;
    if (self->next_run == run_count(self) && !take_replies(self))
        return closed(problem);
    while (self->next_run < run_count(self) && *received < capacity) {
        uv_buf_t *run = (uv_buf_t *)(void *)self->runs.bytes + self->next_run;
        size_t size = run->len < capacity - *received ? run->len : capacity - *received;
        memcpy((char *)bytes + *received, run->base, size);
        *received += size;
        *run = uv_buf_init(run->base + size, (unsigned)(run->len - size));
        self->next_run += run->len == 0;
    }
    return KARST_OK;
}

static void sleep_on_channel(void *connection, bool sending, uint32_t timeout_ms)
{
    channel *self = connection;
    if (self->next_run < run_count(self))
        return;
    uv_mutex_lock(&self->local->lock);
    if (self->replies.size == 0 && !self->session_has_left &&
        !(sending && self->requests.size < REQUESTS_MAX))
        (void)uv_cond_timedwait(&self->changed, &self->local->lock, timeout_ms * UINT64_C(1000000));
    uv_mutex_unlock(&self->local->lock);
}

static void close_channel(void *connection)
{
    channel *self = connection;
    karst_local *local = self->local;
    uv_mutex_lock(&local->lock);
    self->client_has_left = true;
    bool is_last = self->session_has_left;
    signal_loop(self);
    uv_mutex_unlock(&local->lock);
    if (is_last)
        free_channel(self);
}

const karst_local_methods *karst_channel_methods(void)
{
    static const karst_transport transport = {connect_channel, send_requests, receive_replies,
                                              sleep_on_channel, close_channel};
    static const karst_local_methods methods = {karst_local_retain, karst_local_release,
                                                open_channel, &transport};
    return &methods;
}

/* ---- The session's end ---- */

static void end_session(channel *self)
{
    karst_local *local = self->local;
    karstd_session_free(&self->session);
    karst_buffer_free(&self->input);
    karstd_link_remove(&self->in_channels);
    karstd_link_remove(&self->in_runnable);
    uv_mutex_lock(&local->lock);
    karstd_link_remove(&self->in_signalled);
    self->session_has_left = true;
    bool is_last = self->client_has_left;
    uv_cond_signal(&self->changed);
    uv_mutex_unlock(&local->lock);
    if (is_last)
        free_channel(self);
}

static void serve_runnable(uv_idle_t *handle);

static void schedule(void *context)
{
    channel *self = context;
    if (karstd_link_alone(&self->in_runnable))
        karstd_list_append(&self->local->runnable, &self->in_runnable);
    uv_idle_start(&self->local->serve, serve_runnable);
}

static void run_out(channel *self)
{
    karst_problem reason;
    karstd_no_memory("a message", &reason);
    karstd_session_end(&self->session, &reason);
}

/* Requests are taken only when the session has used up the earlier ones, so they cannot pile up. */
static void handle_requests(channel *self)
{
    karstd_session_take_input(&self->session, &self->input);
    if (!karstd_session_listening(&self->session))
        return;
    uv_mutex_lock(&self->local->lock);
    karst_buffer requests = self->requests;
    self->requests = (karst_buffer){0};
    if (requests.size == REQUESTS_MAX)
        uv_cond_signal(&self->changed);
    uv_mutex_unlock(&self->local->lock);
    if (!karst_buffer_append(&self->input, requests.bytes, requests.size))
        run_out(self);
    karst_buffer_free(&requests);
    karstd_session_take_input(&self->session, &self->input);
}

static void serve(channel *self)
{
    karst_local *local = self->local;
    size_t limit = (size_t)local->runtime.env.settings.send_kb << 10;
    handle_requests(self);
    uv_mutex_lock(&local->lock);
    bool client_has_left = self->client_has_left;
    size_t room = self->replies.size < limit ? limit - self->replies.size : 0;
    self->waits_for_room = room == 0;
    uv_mutex_unlock(&local->lock);
    if (room == 0 && !client_has_left)
        return;
    karstd_output output =
        client_has_left ? (karstd_output){0} : karstd_session_take_output(&self->session, room);
    if (output.size > 0) {
        uv_mutex_lock(&local->lock);
        bool is_first = self->replies.size == 0;
        if (is_first)
            self->replies = output;
        bool is_passed = is_first || karstd_output_move(&self->replies, &output);
        uv_mutex_unlock(&local->lock);
        if (!is_passed) {
            karstd_output_free(&output);
            run_out(self);
        }
        uv_cond_signal(&self->changed);
        schedule(self); /* A session starts more work only when it is asked for output. */
    } else if (client_has_left || self->session.ended) {
        end_session(self);
    }
}

/* Each channel is served once, so that a busy one cannot keep the loop from its other work. */
static void serve_runnable(uv_idle_t *handle)
{
    karst_local *local = handle->data;
    karstd_link turn;
    karstd_list_move(&local->runnable, &turn);
    for (karstd_link *link; (link = karstd_list_pop(&turn));)
        serve(KARSTD_OWNER(link, channel, in_runnable));
    if (karstd_link_alone(&local->runnable))
        uv_idle_stop(handle);
}

void karst_channels_take_signals(karst_local *local)
{
    uv_mutex_lock(&local->lock);
    for (karstd_link *link; (link = karstd_list_pop(&local->signalled));) {
        channel *self = KARSTD_OWNER(link, channel, in_signalled);
        if (karstd_link_alone(&self->in_channels)) {
            karstd_list_append(&local->channels, &self->in_channels);
            karstd_session_init(&self->session, &local->runtime, (karstd_peer){0}, schedule, self);
        }
        schedule(self);
    }
    uv_mutex_unlock(&local->lock);
}

void karst_channels_close(karst_local *local)
{
    karst_channels_take_signals(local);
    for (karstd_link *link; (link = karstd_list_pop(&local->channels));)
        end_session(KARSTD_OWNER(link, channel, in_channels));
}

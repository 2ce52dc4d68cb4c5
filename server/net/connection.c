/* The sockets are polled and used directly. libuv's streams would make one more system call for
 * each write, and cannot tell that a peer has reset a connection that is not being read. */
#include "server/net/connection.h"

#include <errno.h>
#include <unistd.h>

#include "base/process.h"

enum {
    /* One read in each turn of the loop keeps a client with much to say from holding up others. */
    READ_BYTES = 64 << 10,
    /* What has gone to the kernel can no longer be overtaken or cancelled, so a client that falls
     * behind gets writes as small as this. */
    SMALL_WRITE_BYTES = 16 << 10,
    PROGRESS_BYTES = 64 << 10, /* A slow reader that takes this much has its deadline renewed. */
    RUNS_MAX = 1024            /* Linux takes no more in one call. */
};

/* After this long the loop looks at its sockets and workers again, whoever is still to be served.
 */
#define TURN_NANOSECONDS 3000000

struct karstd_network {
    karstd_service *service;
    karstd_link connections, woken;
    karstd_link refused; /* These are over a limit, and are open only to be told so. */
    size_t refused_count;
    /* The woken are served just before the loop sleeps, so one write carries a whole turn's work.
     */
    uv_prepare_t before_sleep;
    uv_idle_t stay_awake; /* It runs while connections wait for the next turn. */
    uint64_t clock;       /* This is the highest rank that has been served. */
    bool is_behind;       /* The last turn left some of the woken unserved. */
    karst_buffer runs;
    char read_buffer[READ_BYTES];
};

void karstd_connection_wake(void *connection)
{
    karstd_connection *self = connection;
    if (!karstd_link_alone(&self->in_woken) || self->phase == KARSTD_CONNECTION_CLOSED)
        return;
    self->rank = self->network->clock + self->cost;
    karstd_list_append(&self->network->woken, &self->in_woken);
}

/* ---- Closing ---- */

static void release_protocol(karstd_connection *self)
{
    if (self->protocol)
        self->protocol->free(self->state);
    self->protocol = NULL;
}

static void on_poll_closed(uv_handle_t *poll)
{
    karstd_connection *self = poll->data;
    uv_close((uv_handle_t *)&self->timer, karstd_free_handle_data);
}

static void close_connection(karstd_connection *self)
{
    self->phase = KARSTD_CONNECTION_CLOSED;
    self->network->refused_count -= !karstd_link_alone(&self->in_refused);
    karstd_link_remove(&self->in_refused);
    karstd_link_remove(&self->in_all);
    karstd_link_remove(&self->in_woken);
    release_protocol(self);
    karstd_quota_free(&self->quota);
    karstd_slot_leave(&self->slot);
    karstd_tls_free(self->tls);
    karst_buffer_free(&self->input);
    karstd_output_free(&self->sending);
    uv_timer_stop(&self->timer);
    uv_close((uv_handle_t *)&self->poll, on_poll_closed);
    close(self->socket);
}

void karstd_connection_finish(karstd_connection *connection)
{
    if (connection->phase == KARSTD_CONNECTION_OPEN)
        connection->phase = KARSTD_CONNECTION_FINISHING;
    karstd_connection_wake(connection);
}

/* ---- Deadlines ---- */

static void on_timer(uv_timer_t *timer);

/* Every HTTP request moves the deadline on, so a timer that is due too early is left running. */
static void start_timer(karstd_connection *self)
{
    if (self->deadline == 0 || (self->timer_due != 0 && self->timer_due <= self->deadline))
        return;
    self->timer_due = self->deadline;
    uv_timer_start(&self->timer, on_timer, self->deadline - uv_now(self->service->loop), 0);
}

static void on_timer(uv_timer_t *timer)
{
    karstd_connection *self = timer->data;
    self->timer_due = 0;
    if (self->deadline == 0 || self->deadline > uv_now(self->service->loop)) {
        start_timer(self);
    } else if (self->phase == KARSTD_CONNECTION_OPEN) {
        self->deadline = self->renewal = 0;
        self->protocol->expire(self->state);
        karstd_connection_wake(self);
    } else {
        close_connection(self);
    }
}

void karstd_connection_set_deadline(karstd_connection *connection, uint32_t milliseconds)
{
    connection->renewal = milliseconds;
    connection->deadline = milliseconds ? uv_now(connection->service->loop) + milliseconds : 0;
    start_timer(connection);
}

void karstd_connection_set_firm_deadline(karstd_connection *connection, uint32_t milliseconds)
{
    karstd_connection_set_deadline(connection, milliseconds);
    connection->renewal = 0;
}

void karstd_connection_limit_deadline(karstd_connection *connection, uint32_t milliseconds)
{
    if (connection->deadline == 0 ||
        connection->deadline > uv_now(connection->service->loop) + milliseconds)
        karstd_connection_set_deadline(connection, milliseconds);
}

void karstd_connection_abort(karstd_connection *connection)
{
    karstd_connection_finish(connection);
    if (connection->sending.size > 0)
        karstd_connection_set_deadline(connection, 1);
}

/* ---- Reading and writing. Each returns false if the connection is lost. ---- */

static bool would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

static bool receive(karstd_connection *self)
{
    char *bytes = self->network->read_buffer;
    ssize_t size = recv(self->socket, bytes, READ_BYTES, 0);
    if (size < 0)
        return would_block();
    karstd_tls_state state = size == 0 ? KARSTD_TLS_ENDED : KARSTD_TLS_OPEN;
    if (size > 0 && self->phase == KARSTD_CONNECTION_OPEN) {
        if (self->tls)
            state = karstd_tls_decrypt(self->tls, bytes, (size_t)size, &self->input);
        else
            karstd_append(&self->input, bytes, (size_t)size);
    }
    if (state == KARSTD_TLS_ENDED)
        self->input_ended = self->peer_finished = true;
    if (state == KARSTD_TLS_BROKEN)
        karstd_connection_finish(self);
    return true;
}

/* Some output is unsent. */
static bool send_more(karstd_connection *self)
{
    karstd_metrics *metrics = self->service->metrics;
    uint64_t start = uv_hrtime();
    karst_buffer *gathered = &self->network->runs;
    gathered->size = 0;
    karstd_output_gather(&self->sending, gathered);
    /* libuv lays out uv_buf_t as struct iovec. */
    struct iovec *runs = (void *)gathered->bytes, *end = runs + gathered->size / sizeof *runs;
    size_t skipped = self->sent;
    for (; skipped >= runs->iov_len; runs++)
        skipped -= runs->iov_len;
    *runs = (struct iovec){(char *)runs->iov_base + skipped, runs->iov_len - skipped};
    struct msghdr message = {.msg_iov = runs,
                             .msg_iovlen = end - runs < RUNS_MAX ? (size_t)(end - runs) : RUNS_MAX};
    ssize_t size = sendmsg(self->socket, &message, MSG_NOSIGNAL);
    if (size < 0)
        return would_block();
    karstd_count(metrics, KARSTD_SENT_BYTES, size);
    karstd_time_stage(metrics, KARSTD_STAGE_SEND, start);
    self->sent += (size_t)size;
    if (self->sent == self->sending.size)
        karstd_output_free(&self->sending);
    karstd_quota_charge(&self->quota, &self->charged, self->sending.size);
    return true;
}

/* Large writes are cheaper, so the budget grows for as long as the socket takes each one whole. */
static void adapt_budget(karstd_connection *self, size_t written)
{
    size_t most = (size_t)self->service->config->runtime.send_kb << 10;
    if (self->sending.size > 0)
        self->write_budget /= 2;
    else if (written >= self->write_budget)
        self->write_budget *= 2;
    if (self->write_budget < SMALL_WRITE_BYTES)
        self->write_budget = SMALL_WRITE_BYTES;
    if (self->write_budget > most)
        self->write_budget = most;
}

/* Takes over `output`. No earlier output is unsent. */
static bool start_sending(karstd_connection *self, karstd_output *output)
{
    if (self->phase == KARSTD_CONNECTION_FINISHING)
        self->phase = KARSTD_CONNECTION_FLUSHING;
    if (self->tls)
        karstd_tls_encrypt(self->tls, output, self->phase == KARSTD_CONNECTION_FLUSHING);
    if (output->size == 0) {
        karstd_output_free(output);
        return true;
    }
    self->sending = *output;
    self->sent = self->sent_at_deadline = 0;
    bool is_alive = send_more(self);
    karstd_quota_charge(&self->quota, &self->charged, self->sending.size);
    adapt_budget(self, output->size);
    return is_alive;
}

static bool resume_sending(karstd_connection *self)
{
    if (!send_more(self))
        return false;
    bool has_progressed =
        self->sending.size == 0 || self->sent - self->sent_at_deadline >= PROGRESS_BYTES;
    if (has_progressed && self->renewal > 0) {
        self->sent_at_deadline = self->sent;
        karstd_connection_set_deadline(self, self->renewal);
    }
    return true;
}

/* Only serving chooses the events anew. So a connection that waits for its turn still gets those
 * that it has dealt with, and may be writable with nothing left to send. */
static void on_events(uv_poll_t *poll, int status, int events)
{
    karstd_connection *self = poll->data;
    self->peer_finished |= (events & UV_DISCONNECT) != 0;
    if (status < 0 || events & UV_PRIORITIZED ||
        (events & UV_WRITABLE && self->sending.size > 0 && !resume_sending(self)) ||
        (events & UV_READABLE && !self->is_overdue && !receive(self))) {
        /* Freeing a session takes time too, and many may be lost at once, so each waits its turn.
         */
        self->is_lost = true;
        uv_poll_stop(poll);
    }
    karstd_connection_wake(self);
}

/* Chooses the events to wait for. libuv reports a reset only while it waits for some event, so it
 * always waits for urgent data, which none of the protocols has. */
static void watch(karstd_connection *self, bool wants_input)
{
    /* TLS answers some input by itself, and those answers must not pile up behind unsent output. */
    bool reads = wants_input && !self->input_ended &&
                 !(self->tls && karstd_tls_has_pending(self->tls) && self->sending.size > 0);
    int events = UV_PRIORITIZED | (reads ? UV_READABLE : 0) |
                 (self->peer_finished ? 0 : UV_DISCONNECT) |
                 (self->sending.size > 0 ? UV_WRITABLE : 0);
    if (events != self->events)
        karstd_must_succeed(uv_poll_start(&self->poll, events, on_events));
    self->events = events;
}

/* ---- Serving ---- */

/* Ends the stream once all is sent. Returns false if the connection can close at once. */
static bool linger(karstd_connection *self)
{
    if (self->input_ended)
        return false;
    if (self->phase == KARSTD_CONNECTION_LINGERING)
        return true;
    self->phase = KARSTD_CONNECTION_LINGERING;
    karstd_connection_limit_deadline(self, KARSTD_LINGER_MILLISECONDS);
    return shutdown(self->socket, SHUT_WR) == 0;
}

/* Lets the protocol take input and give output, sends that, and moves on through the phases. */
static void serve(karstd_connection *self)
{
    if (self->is_lost) {
        close_connection(self);
        return;
    }
    karstd_output output = {0};
    bool can_send = self->sending.size == 0, wants_input = true;
    if (self->phase == KARSTD_CONNECTION_OPEN)
        wants_input =
            self->protocol->serve(self->state, &output, can_send ? self->write_budget : 0);
    if (self->phase != KARSTD_CONNECTION_OPEN) {
        release_protocol(self);
        if (self->deadline == 0)
            karstd_connection_set_deadline(self, KARSTD_LINGER_MILLISECONDS);
        self->input.size = 0;
        wants_input = true;
    }
    if (self->input.size == 0)
        karst_buffer_free(&self->input);
    bool is_alive = true;
    if (can_send && self->phase <= KARSTD_CONNECTION_FINISHING)
        is_alive = start_sending(self, &output);
    if (is_alive && self->phase >= KARSTD_CONNECTION_FLUSHING && self->sending.size == 0)
        is_alive = linger(self);
    if (is_alive && !(self->quota.is_evicted && self->sending.size > 0))
        watch(self, wants_input);
    else
        close_connection(self);
}

static void do_nothing(uv_idle_t *handle)
{
    (void)handle;
}

static int compare_ranks(const void *a, const void *b)
{
    uint64_t first = (*(karstd_connection *const *)a)->rank;
    uint64_t second = (*(karstd_connection *const *)b)->rank;
    return (first > second) - (first < second);
}

static void sort_by_rank(karstd_link *list)
{
    karst_buffer sorted = {0};
    for (karstd_link *link; (link = karstd_list_pop(list));)
        karstd_append(&sorted,
                      &(karstd_connection *){KARSTD_OWNER(link, karstd_connection, in_woken)},
                      sizeof(karstd_connection *));
    karstd_connection **all = (void *)sorted.bytes;
    size_t count = sorted.size / sizeof(karstd_connection *);
    if (count > 0)
        qsort((void *)all, count, sizeof(karstd_connection *), compare_ranks);
    for (size_t i = 0; i < count; i++)
        karstd_list_append(list, &all[i]->in_woken);
    karst_buffer_free(&sorted);
}

/* A connection that is woken meanwhile waits for the next turn, so each is served once in a turn.
 * While one turn is too short for all, this is self-clocked fair queueing: each gets an equal share
 * of the time, and so those that are quick to serve go first. */
static void serve_woken(uv_prepare_t *handle)
{
    karstd_network *network = handle->data;
    karstd_link due;
    karstd_list_move(&network->woken, &due);
    if (network->is_behind)
        sort_by_rank(&due);
    uint64_t start = uv_hrtime(), now = start;
    while (!karstd_link_alone(&due) && now - start < TURN_NANOSECONDS) {
        /* If serving closes it, it is still not freed before the turn's end. */
        karstd_connection *self = KARSTD_OWNER(karstd_list_pop(&due), karstd_connection, in_woken);
        network->clock = self->rank > network->clock ? self->rank : network->clock;
        self->is_overdue = false;
        serve(self);
        uint64_t before = now;
        now = uv_hrtime();
        self->cost = (self->cost + now - before) / 2;
        self->rank = network->clock + self->cost;
    }
    if (now > start)
        karstd_time_stage(network->service->metrics, KARSTD_STAGE_TURN, start);
    network->is_behind = !karstd_link_alone(&due);
    for (karstd_link *link; (link = karstd_list_pop(&due));) {
        KARSTD_OWNER(link, karstd_connection, in_woken)->is_overdue = true;
        karstd_list_append(&network->woken, link);
    }
    if (karstd_link_alone(&network->woken))
        uv_idle_stop(&network->stay_awake);
    else
        uv_idle_start(&network->stay_awake, do_nothing);
}

/* Each refusal holds a descriptor. The oldest gives way, since a client that wants an answer asks
 * at once. */
static void admit_refusal(karstd_network *network, karstd_connection *self)
{
    if (network->refused_count == KARSTD_REFUSALS_MAX)
        close_connection(KARSTD_OWNER(network->refused.next, karstd_connection, in_refused));
    karstd_list_append(&network->refused, &self->in_refused);
    network->refused_count++;
}

void karstd_port_accept(karstd_port *port, int socket)
{
    karstd_network *network = port->network;
    karstd_connection *self = karstd_alloc(sizeof *self);
    self->service = network->service;
    self->network = network;
    self->socket = socket;
    self->write_budget = SMALL_WRITE_BYTES;
    self->tls = port->tls ? karstd_tls_new(port->tls) : NULL;
    karstd_must_succeed(uv_poll_init_socket(self->service->loop, &self->poll, socket));
    karstd_must_succeed(uv_timer_init(self->service->loop, &self->timer));
    self->poll.data = self->timer.data = self;
    karstd_link_init(&self->in_woken);
    karstd_link_init(&self->in_refused);
    karstd_quota_init(&self->quota, &self->service->runtime.quotas, karstd_connection_wake, self);
    karstd_list_append(&network->connections, &self->in_all);
    karstd_slot_take(&self->slot, self->service, &port->slots, socket);
    if (self->slot.verdict != KARSTD_ADMITTED)
        admit_refusal(network, self);
    port->start(port, self);
    watch(self, true);
}

karstd_network *karstd_network_start(karstd_service *service)
{
    karstd_network *network = karstd_alloc(sizeof *network);
    network->service = service;
    karstd_link_init(&network->connections);
    karstd_link_init(&network->woken);
    karstd_link_init(&network->refused);
    karstd_must_succeed(uv_prepare_init(service->loop, &network->before_sleep));
    karstd_must_succeed(uv_idle_init(service->loop, &network->stay_awake));
    network->before_sleep.data = network->stay_awake.data = network;
    uv_prepare_start(&network->before_sleep, serve_woken);
    return network;
}

bool karstd_network_is_busy(const karstd_network *network)
{
    for (karstd_link *link = network->connections.next; link != &network->connections;
         link = link->next) {
        const karstd_connection *self = KARSTD_OWNER(link, karstd_connection, in_all);
        if (self->sending.size > 0 || (self->protocol && self->protocol->is_busy(self->state)))
            return true;
    }
    return false;
}

static void on_prepare_closed(uv_handle_t *prepare)
{
    karstd_network *network = prepare->data;
    uv_close((uv_handle_t *)&network->stay_awake, karstd_free_handle_data);
}

void karstd_network_stop(karstd_network *network)
{
    for (karstd_link *link; (link = karstd_list_pop(&network->connections));) {
        karstd_connection *self = KARSTD_OWNER(link, karstd_connection, in_all);
        self->input.size = 0;
        serve(self);
        if (self->phase != KARSTD_CONNECTION_CLOSED)
            close_connection(self);
    }
    karst_buffer_free(&network->runs);
    uv_idle_stop(&network->stay_awake);
    uv_close((uv_handle_t *)&network->before_sleep, on_prepare_closed);
}

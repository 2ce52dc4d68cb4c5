/* The connection to the upstream server. It is libkarst's link, driven by the instance's loop. */
#include "client-lib/local/upstream.h"

#include <stdlib.h>

#include "base/process.h"
#include "client-lib/client.h"

enum {
    /* The link counts silence, and subscriptions keep their periods, to about this precision. */
    IDLE_MILLISECONDS = 100,
    /* Until there is a connected socket to wait on, the link is looked at this often. */
    CONNECTING_MILLISECONDS = 2
};

static karst_link *link_of(const karst_upstream *self)
{
    return self->reconnector.client ? &self->reconnector.client->link : NULL;
}

const Karst__V1__Limits *karst_upstream_limits(const karst_upstream *upstream)
{
    return &link_of(upstream)->limits;
}

karst_status karst_upstream_check_rules(const karst_upstream *upstream, uint32_t rules,
                                        karst_problem *problem)
{
    return karst_link_check_rules(link_of(upstream), rules, problem);
}

uint64_t karst_upstream_send(karst_upstream *upstream, Karst__V1__Request *request)
{
    request->id = ++link_of(upstream)->last_id;
    karst_link_send(link_of(upstream), request);
    return request->id;
}

void karst_upstream_cancel(karst_upstream *upstream, uint64_t id)
{
    karst_link_cancel(link_of(upstream), id);
}

void karst_upstream_disconnect(karst_upstream *upstream, const karst_problem *reason)
{
    karst_link_lose(link_of(upstream), reason->status, reason->message);
}

/* ---- Coming up and going down ---- */

static void publish_status(const karst_upstream *self, const karst_problem *status)
{
    uv_mutex_lock(&self->local->lock);
    self->local->upstream_status = *status;
    uv_mutex_unlock(&self->local->lock);
}

static void on_welcome(karst_upstream *self)
{
    self->is_up = true;
    self->edit_volume = link_of(self)->limits.edit_volume;
    karst_reconnector_succeed(&self->reconnector);
    publish_status(self, &(karst_problem){KARST_OK});
    karstd_log_to(&self->local->runtime.env.logger, KARSTD_INFO, "connected to %s",
                  link_of(self)->address);
}

static void free_poll(uv_handle_t *poll)
{
    free(poll);
}

static void close_poll(karst_upstream *self)
{
    if (self->poll)
        uv_close((uv_handle_t *)self->poll, free_poll);
    self->poll = NULL;
}

static void on_loss(karst_upstream *self)
{
    const karst_problem *loss = &link_of(self)->loss;
    if (self->is_up || loss->status != self->loss.status)
        karstd_log_to(&self->local->runtime.env.logger, KARSTD_WARNING, "%s", loss->message);
    self->is_up = false;
    self->loss = *loss;
    publish_status(self, loss);
    close_poll(self);
    karst_reconnector_disconnect(&self->reconnector);
    karst_subscriptions_disconnect(self);
    karst_relays_disconnect(self);
}

/* ---- One turn ---- */

static void receive(karst_upstream *self, karst_link *link)
{
    karst_link_exchange(link);
    while (karst_link_has_frame(link)) {
        const Karst__V1__Reply *reply = karst_link_read(link);
        if (link->welcomed && !self->is_up)
            on_welcome(self);
        if (reply) {
            karst_subscriptions_take(self, reply);
            karst_relays_take(self, reply);
        }
    }
}

static void run(karst_upstream *self);

static void on_socket(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    run(poll->data);
}

static void on_timer(uv_timer_t *timer)
{
    run(timer->data);
}

static void on_soon(uv_idle_t *soon)
{
    run(soon->data);
}

void karst_upstream_wake(void *upstream)
{
    uv_idle_start(&((karst_upstream *)upstream)->soon, on_soon);
}

/* If the socket cannot be polled, the short timer stands in. */
static void wait_for_more(karst_upstream *self)
{
    const karst_link *link = link_of(self);
    if (link && link->connected && !self->poll && !self->reconnector.def.local &&
        (self->poll = malloc(sizeof *self->poll))) {
        uv_os_sock_t socket = (uv_os_sock_t)karst_socket_descriptor(link->connection);
        if (uv_poll_init_socket(&self->local->loop, self->poll, socket) == 0) {
            self->poll->data = self;
        } else {
            free(self->poll);
            self->poll = NULL;
        }
    }
    if (link && self->poll)
        uv_poll_start(self->poll, UV_READABLE | (karst_link_is_sending(link) ? UV_WRITABLE : 0),
                      on_socket);
    uv_timer_start(&self->timer, on_timer,
                   link && !self->poll ? CONNECTING_MILLISECONDS : IDLE_MILLISECONDS, 0);
}

static void run(karst_upstream *self)
{
    uv_idle_stop(&self->soon);
    /* The link closes its socket when it fails, which libuv allows only once polling has stopped.
     */
    if (self->poll)
        uv_poll_stop(self->poll);
    if (!link_of(self))
        karst_reconnector_try(&self->reconnector, 0);
    karst_link *link = link_of(self);
    if (link)
        receive(self, link);
    karst_subscriptions_run(self);
    karst_relays_run(self);
    if (link && karst_link_is_sending(link))
        receive(self, link);
    if (link && !link->connection)
        on_loss(self);
    wait_for_more(self);
}

/* ---- Opening and closing ---- */

void karst_upstream_set_token(karst_upstream *upstream, const char *token)
{
    if (karst_reconnector_set_token(&upstream->reconnector, token) != KARST_OK)
        karstd_log_to(&upstream->local->runtime.env.logger, KARSTD_ERROR,
                      "no memory for the new token");
    karst_upstream_wake(upstream);
}

static void free_upstream(karst_upstream *self)
{
    free(self->scratch_memory);
    free(self);
}

karst_upstream *karst_upstream_open(karst_local *local, const karst_client_def *def,
                                    karst_problem *problem)
{
    karst_upstream *self = calloc(1, sizeof *self);
    if (!self || !(self->scratch_memory = malloc(karst_scratch_size()))) {
        free(self);
        karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory to follow a server");
        return NULL;
    }
    if (karst_reconnector_init(&self->reconnector, def, problem) != KARST_OK) {
        karst_reconnector_free(&self->reconnector);
        free_upstream(self);
        return NULL;
    }
    /* The runtime refuses to open unless this build has that fingerprint. */
    self->reconnector.def.fingerprint = KARST_FINGERPRINT;
    self->base = (karstd_upstream){karst_relays_start, karst_relays_withdraw};
    self->local = local;
    self->scratch =
        karst_scratch_init(self->scratch_memory, karst_scratch_size(), karst_isa_best());
    karstd_link_init(&self->relays);
    karstd_link_init(&self->subscriptions);
    uv_idle_init(&local->loop, &self->soon);
    uv_timer_init(&local->loop, &self->timer);
    self->soon.data = self->timer.data = self;
    karst_fail(&local->upstream_status, KARST_ERR_UNAVAILABLE, "still connecting to the server");
    karst_upstream_wake(self);
    return self;
}

static void on_timer_closed(uv_handle_t *timer)
{
    free_upstream(timer->data);
}

static void on_soon_closed(uv_handle_t *soon)
{
    uv_close((uv_handle_t *)&((karst_upstream *)soon->data)->timer, on_timer_closed);
}

void karst_upstream_close(karst_upstream *upstream)
{
    karst_subscriptions_free(upstream);
    karst_relays_free(upstream);
    close_poll(upstream);
    karst_reconnector_free(&upstream->reconnector);
    uv_timer_stop(&upstream->timer);
    uv_close((uv_handle_t *)&upstream->soon, on_soon_closed);
}

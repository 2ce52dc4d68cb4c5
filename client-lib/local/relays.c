/* Requests that only the upstream server can answer. Most replies are handed back as they come. An
 * edit is shown at once, and its reply waits until readers see its revision. An OpenWorld starts a
 * subscription, and waits likewise for its min_revision. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "client-lib/client.h"
#include "client-lib/local/download.h"

enum {
    EDITS_MAX = 256,     /* A replica takes no more predictions than this. */
    EDITS_IN_FLIGHT = 32 /* This is half of the fewest requests that a server takes at once. */
};

typedef struct relay {
    karstd_link link;
    karstd_relay *owner; /* It is NULL once the client has left. */
    Karst__V1__Request *request;
    uint64_t tag;          /* It names the prediction of an edit. */
    uint64_t min_revision; /* This is an OpenWorld's, which the server is not told. */
    uint64_t sent_as;      /* It is the request's id on the present connection, or 0. */
    /* It is an edit of a followed world, and so is sent on each new connection until it is
     * answered. That goes on even while the world is loaded anew. */
    bool is_resent;
    Karst__V1__Reply *reply;
    karst_problem failure; /* This is the answer, unless its status is KARST_OK. */
    /* An OpenWorld holds its world's assets, and is sent again once they are loaded. */
    karst_upstream *upstream;
    karstd_asset_set *assets;
    karstd_asset_wait download;
} relay;

/* Returns the request if it is an edit that changes its world, and otherwise NULL. */
static Karst__V1__Edit *edit_in(const Karst__V1__Request *request)
{
    return request->body_case == KARST__V1__REQUEST__BODY_EDIT && !request->edit->dry_run
               ? request->edit
               : NULL;
}

static karst_subscription *subscription_of(const karst_upstream *upstream,
                                           const Karst__V1__Edit *edit)
{
    karst_subscription *subscription = edit ? karst_subscription_find(upstream, edit->world) : NULL;
    return subscription && karstd_world_check_id(karst_subscription_world(subscription),
                                                 edit->world_id.data, edit->world_id.len,
                                                 &(karst_problem){0}) == KARST_OK
               ? subscription
               : NULL;
}

static void free_relay(karst_upstream *upstream, relay *self)
{
    karst_subscription *subscription = subscription_of(upstream, edit_in(self->request));
    if (subscription)
        karst_subscription_settle(subscription, self->tag);
    karstd_asset_loader_withdraw(karstd_worlds_loader(upstream->local->runtime.worlds),
                                 &self->download.want);
    karstd_asset_set_free(self->assets);
    karstd_link_remove(&self->link);
    karst_message_free(self->request);
    karst_message_free(self->reply);
    free(self);
}

static void predict(relay *self, karst_subscription *subscription)
{
    self->is_resent = true;
    karst_subscription_predict(subscription, self->tag, self->request->edit);
}

/* A session's client cannot be given the statuses that only libkarst has. */
static karst_status explain_loss(const karst_upstream *upstream, karst_problem *problem)
{
    karst_status status = upstream->loss.status;
    bool is_lasting = status == KARST_ERR_UNAUTHORIZED || status == KARST_ERR_VERSION ||
                      status == KARST_ERR_DIVERGED || status == KARST_ERR_BAD_REQUEST;
    return karst_fail(problem, is_lasting ? status : KARST_ERR_UNAVAILABLE, "%s",
                      upstream->loss.message);
}

/* ---- Starting ---- */

/* An edit may be sent more than once. So it gets an id, and is tied to the world that shows it. */
static Karst__V1__Request *copy_request(const Karst__V1__Request *request,
                                        const karst_subscription *subscription)
{
    if (!edit_in(request))
        return karst_message_copy(&request->base);
    Karst__V1__Edit edit = *request->edit;
    uint8_t random[KARST_HASH_SIZE];
    char id[KARST_HASH_TEXT_SIZE];
    randombytes_buf(random, sizeof random);
    karst_hash_text(random, id);
    /* An id would change the chain of an imported edit, whose revision keeps it from being made
     * twice. */
    bool is_imported = edit.time_ms != 0 && edit.condition_case != 0;
    edit.id = edit.id[0] || is_imported ? edit.id : id;
    if (subscription)
        edit.world_id = (ProtobufCBinaryData){
            KARST_ID_SIZE, (uint8_t *)karst_subscription_world(subscription)->id};
    return karst_message_copy(&KARST_REQUEST(EDIT, edit, &edit)->base);
}

karst_status karst_relays_start(karstd_upstream *base, const Karst__V1__Request *request,
                                karstd_relay *owner, karst_problem *problem)
{
    karst_upstream *upstream = KARSTD_OWNER(base, karst_upstream, base);
    karst_subscription *subscription = subscription_of(upstream, edit_in(request));
    if (!subscription && !upstream->reconnector.client && upstream->loss.status != KARST_OK)
        return explain_loss(upstream, problem);
    /* The server may lack the room to unpack it, and would then end each connection it came on. */
    if (request->body_case == KARST__V1__REQUEST__BODY_EDIT &&
        request->edit->n_strokes > KARST_STROKES_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE, "an edit has 1 to %d strokes, not %zu",
                          KARST_STROKES_MAX, request->edit->n_strokes);
    size_t edits = 0;
    KARSTD_EACH (relay, each, &upstream->relays, link)
        edits += edit_in(each->request) != NULL;
    if (edit_in(request) && edits >= EDITS_MAX)
        return karst_fail(problem, KARST_ERR_LIMIT, "%d edits are waiting for the server already",
                          EDITS_MAX);
    relay *self = calloc(1, sizeof *self);
    if (!self || !(self->request = copy_request(request, subscription))) {
        free(self);
        return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory to pass the request on");
    }
    self->owner = owner;
    self->tag = ++upstream->last_tag;
    if (request->body_case == KARST__V1__REQUEST__BODY_OPEN_WORLD) {
        self->min_revision = request->open_world->min_revision;
        self->request->open_world->min_revision = 0;
    }
    owner->state = self;
    karstd_list_append(&upstream->relays, &self->link);
    if (subscription)
        predict(self, subscription);
    karst_upstream_wake(upstream);
    return KARST_OK;
}

/* An edit has been shown, so it is still made after its client has left. */
void karst_relays_withdraw(karstd_upstream *base, karstd_relay *owner)
{
    karst_upstream *upstream = KARSTD_OWNER(base, karst_upstream, base);
    relay *self = owner->state;
    self->owner = NULL;
    owner->state = NULL;
    if (edit_in(self->request))
        return;
    if (self->sent_as)
        karst_upstream_cancel(upstream, self->sent_as);
    free_relay(upstream, self);
    karst_upstream_wake(upstream);
}

/* A frame over the server's limit would end the connection, each time that it was sent. */
static void send_request(karst_upstream *upstream, relay *self)
{
    self->request->id = UINT64_MAX;
    size_t size = protobuf_c_message_get_packed_size(&self->request->base);
    uint32_t limit = karst_upstream_limits(upstream)->request_bytes;
    if (size > limit)
        karst_fail(&self->failure, KARST_ERR_TOO_LARGE,
                   "a request of %zu bytes is over the server's limit of %u", size, limit);
    else if (karst_upstream_check_rules(upstream, karst_request_rules(self->request),
                                        &self->failure) == KARST_OK)
        self->sent_as = karst_upstream_send(upstream, self->request);
}

/* ---- Replies ---- */

/* The subscription would learn of the deletion too, but perhaps only after the client had. */
static void stop_following(const karst_upstream *upstream, const char *deleted)
{
    karst_subscription *subscription = karst_subscription_find(upstream, deleted);
    if (subscription)
        karst_subscription_stop(subscription, true);
}

/* The same goes for a trim. */
static void note_trim(const karst_upstream *upstream, const Karst__V1__World *world)
{
    karst_subscription *subscription = karst_subscription_find(upstream, world->name);
    if (subscription)
        karst_subscription_note_trim(subscription, world->trimmed_before);
}

static void on_downloaded(karstd_asset_wait *wait, const karst_problem *problem)
{
    relay *self = KARSTD_OWNER(wait, relay, download);
    if (self->failure.status == KARST_OK)
        self->failure = *problem;
    karst_upstream_wake(self->upstream);
}

/* Returns true if the world cannot be followed yet. Its reply is then dropped. */
static bool needs_download(karst_upstream *upstream, relay *self, const Karst__V1__World *world)
{
    if (world->recipe.len == 0)
        return false;
    karstd_asset_set *before = self->assets;
    self->assets =
        karstd_asset_set_new(&karstd_worlds_loader(upstream->local->runtime.worlds)->cache,
                             world->recipe.data, world->recipe.len);
    karstd_asset_set_free(before);
    if (!karstd_asset_set_lacking(self->assets))
        return false;
    karst_message_free(self->reply);
    self->reply = NULL;
    self->upstream = upstream;
    self->download.done = on_downloaded;
    karst_download_start(upstream, world, &self->download, &self->failure);
    return true;
}

/* Takes the reply to an OpenWorld. A new subscription shows the edits that still wait. */
static void follow(karst_upstream *upstream, relay *self, const Karst__V1__World *world)
{
    const char *name = self->request->open_world->name;
    karst_subscription *subscription = karst_subscription_find(upstream, name);
    if (strcmp(world->name, name) != 0) {
        karst_fail(&self->failure, KARST_ERR_INTERNAL, "the server opened another world");
        return;
    }
    if (needs_download(upstream, self, world))
        return;
    self->min_revision =
        self->min_revision < world->revision ? self->min_revision : world->revision;
    if (subscription &&
        karstd_world_check_id(karst_subscription_world(subscription), world->id.data, world->id.len,
                              &(karst_problem){0}) == KARST_OK)
        return;
    if (subscription)
        karst_subscription_stop(subscription, true);
    subscription = karst_subscription_start(upstream, world, &self->failure);
    KARSTD_EACH (relay, each, &upstream->relays, link) {
        if (subscription && !each->reply &&
            subscription_of(upstream, edit_in(each->request)) == subscription)
            predict(each, subscription);
    }
}

static void keep_reply(karst_upstream *upstream, relay *self, const Karst__V1__Reply *reply)
{
    self->sent_as = 0;
    if (reply->body_case == KARST__V1__REPLY__BODY_ERROR) {
        karst_problem refusal;
        karst_link_error(reply->error, &refusal);
        /* Later edits must not overtake this one, so all are sent again on a new connection. */
        if (karst_is_transient(refusal.status) && self->is_resent) {
            karst_upstream_disconnect(upstream, &refusal);
            return;
        }
    }
    if (!(self->reply = karst_message_copy(&reply->base)))
        karst_fail(&self->failure, KARST_ERR_NO_MEMORY, "no memory for the server's reply");
    else if (self->request->body_case == KARST__V1__REQUEST__BODY_OPEN_WORLD &&
             reply->body_case == KARST__V1__REPLY__BODY_WORLD)
        follow(upstream, self, reply->world);
    else if (self->request->body_case == KARST__V1__REQUEST__BODY_DELETE_WORLD &&
             reply->body_case == KARST__V1__REPLY__BODY_DONE)
        stop_following(upstream, self->request->delete_world->name);
    else if (self->request->body_case == KARST__V1__REQUEST__BODY_TRIM_WORLD &&
             reply->body_case == KARST__V1__REPLY__BODY_WORLD)
        note_trim(upstream, reply->world);
    karst_upstream_wake(upstream);
}

void karst_relays_take(karst_upstream *upstream, const Karst__V1__Reply *reply)
{
    KARSTD_EACH (relay, each, &upstream->relays, link) {
        if (each->sent_as == reply->id) {
            keep_reply(upstream, each, reply);
            return;
        }
    }
}

/* Tells whether the client may have its answer. A reply that names a revision waits until readers
 * see that. */
static bool may_be_seen(const karst_upstream *upstream, const relay *self)
{
    const Karst__V1__Reply *reply = self->reply;
    if (!reply || self->failure.status != KARST_OK)
        return self->failure.status != KARST_OK;
    karst_subscription *subscription = NULL;
    uint64_t revision = self->min_revision;
    if (reply->body_case == KARST__V1__REPLY__BODY_EDITED && reply->edited->record) {
        subscription = subscription_of(upstream, edit_in(self->request));
        revision = reply->edited->record->revision;
    } else if (reply->body_case == KARST__V1__REPLY__BODY_WORLD) {
        subscription = karst_subscription_find(upstream, reply->world->name);
    }
    return !subscription || karst_subscription_reach(subscription, revision);
}

/* The prediction goes first, so that a client which is refused no longer sees it. */
static void finish(karst_upstream *upstream, relay *self)
{
    karstd_relay *owner = self->owner;
    karst_problem failure = self->failure;
    Karst__V1__Reply *reply = self->reply;
    self->reply = NULL;
    free_relay(upstream, self);
    if (failure.status == KARST_OK && reply->body_case == KARST__V1__REPLY__BODY_ERROR)
        karst_link_error(reply->error, &failure);
    if (owner) {
        owner->state = NULL;
        owner->done(owner, failure.status == KARST_OK ? reply : NULL, &failure);
    }
    karst_message_free(reply);
}

void karst_relays_run(karst_upstream *upstream)
{
    size_t edits = 0;
    KARSTD_EACH (relay, each, &upstream->relays, link) {
        bool is_answered = each->reply || each->failure.status != KARST_OK;
        bool is_edit = !is_answered && edit_in(each->request);
        edits += is_edit;
        if (upstream->is_up && !is_answered && !each->sent_as && !each->download.want.job &&
            (!is_edit || edits <= EDITS_IN_FLIGHT))
            send_request(upstream, each);
        if (may_be_seen(upstream, each))
            finish(upstream, each);
    }
}

void karst_relays_disconnect(karst_upstream *upstream)
{
    KARSTD_EACH (relay, each, &upstream->relays, link) {
        each->sent_as = 0;
        if (!each->is_resent && (!each->reply || each->min_revision > 0))
            explain_loss(upstream, &each->failure);
    }
    karst_relays_run(upstream);
}

void karst_relays_free(karst_upstream *upstream)
{
    KARSTD_EACH (relay, each, &upstream->relays, link)
        free_relay(upstream, each);
}

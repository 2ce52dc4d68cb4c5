/* Keeps one world's mirror supplied with the server's edits.
 *
 * It works in rounds. A round asks for the zones that the mirror lacks, if any, and for the edits
 * since the last round. With nothing else to ask, it lets the server wait for an edit. Edits that
 * change a held zone of a fine LOD come in full, and are baked here. Of the others the server names
 * only the coarse zones that they changed, and those are loaded again once in each period. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "client-lib/client.h"
#include "client-lib/local/upstream.h"
#include "proto/messages.h"
#include "runtime/worlds/asset_loader.h"
#include "runtime/worlds/mirror.h"

enum {
    PERIOD_MILLISECONDS = 2000,
    SWEEP_PERIODS = 15, /* Zones that nobody uses for this many periods are let go. */
    ZONES_PER_ROUND = 2048,
    ZONE_REQUEST_BYTES = 32, /* No zone takes more than this in a request. */
    BEHIND_MAX = 8192,       /* Past this many edits, loading anew is quicker than catching up. */
    SLICE_NANOSECONDS = 2000000 /* Edits are baked for about this long in one turn of the loop. */
};

/* An edit of our own that is shown before the server has made it. */
typedef struct prediction {
    uint64_t tag;
    const char *id;
} prediction;

struct karst_subscription {
    karst_upstream *upstream;
    karstd_link link;
    karstd_world *world; /* It is retained. */
    karstd_head head;    /* The edits have been applied this far. */
    karst_buffer predictions;

    /* The round. A request's id is 0 unless its reply is awaited. */
    uint64_t zones_id, edits_id;
    bool is_waiting; /* The server holds its reply until there is an edit. */
    karst_buffer asked_zones;
    Karst__V1__Reply *zones, *edits;
    size_t next_edit;
    uint64_t reported_revision; /* The server had reported this one before the round began. */

    uint64_t loaded_revision; /* No zone was loaded at a later one. */
    uint64_t wanted_revision; /* Somebody waits for this one. */
    uint64_t period_ends_at;  /* It counts by uv_now. */
    uint32_t periods;         /* This many have begun since the last sweep. */
    bool needs_news;          /* The next round must not wait. */
    bool reloads_far;         /* The next round loads the coarse zones that have changed. */
    bool ends_period;         /* The present round is the period's last. */
    bool is_paused;           /* The server refused a round, so none starts in this period. */
    bool is_unverified;       /* The connection ended while zones were ahead of `head`. */
};

karst_subscription *karst_subscription_find(const karst_upstream *upstream, const char *name)
{
    KARSTD_EACH (karst_subscription, self, &upstream->subscriptions, link) {
        if (strcmp(self->world->name, name) == 0)
            return self;
    }
    return NULL;
}

const karstd_world *karst_subscription_world(const karst_subscription *subscription)
{
    return subscription->world;
}

void karst_subscription_note_trim(karst_subscription *subscription, uint64_t trimmed_before)
{
    if (trimmed_before > subscription->world->first_revision)
        subscription->world->first_revision = trimmed_before;
}

static bool read_head(uint64_t revision, uint64_t digest, ProtobufCBinaryData chain,
                      karstd_head *head)
{
    if (chain.len != sizeof head->chain)
        return false;
    *head = (karstd_head){revision, digest};
    memcpy(head->chain, chain.data, sizeof head->chain);
    return true;
}

static karst_status read_world(karstd_asset_cache *assets, const Karst__V1__World *world,
                               karstd_world_row *row, karstd_head *head, karst_problem *problem)
{
    if (world->withheld)
        return karst_fail(problem, KARST_ERR_FORBIDDEN,
                          "to make the tiles of '%s' here, the token needs the right 'replicate'",
                          world->name);
    if (world->id.len != sizeof row->id || world->recipe.len == 0 ||
        !read_head(world->revision, world->digest, world->chain, head))
        return karst_fail(problem, KARST_ERR_INTERNAL, "the server sent a malformed world");
    (void)snprintf(row->name, sizeof row->name, "%s", world->name);
    memcpy(row->id, world->id.data, sizeof row->id);
    row->owner = world->temporary != 0;
    karst_status status = karstd_world_row_plan(row, assets, world->seed, world->recipe.data,
                                                world->recipe.len, problem);
    return row->is_unbuilt ? karstd_world_row_build(row, problem) : status;
}

karst_subscription *karst_subscription_start(karst_upstream *upstream,
                                             const Karst__V1__World *world, karst_problem *problem)
{
    karstd_world_row row = {0};
    karstd_head head;
    karstd_asset_cache *assets = &karstd_worlds_loader(upstream->local->runtime.worlds)->cache;
    if (read_world(assets, world, &row, &head, problem) != KARST_OK) {
        karstd_world_row_free(&row);
        return NULL;
    }
    karst_subscription *self = karstd_alloc(sizeof *self);
    self->upstream = upstream;
    self->head = head;
    self->period_ends_at = uv_now(&upstream->local->loop) + PERIOD_MILLISECONDS;
    self->world = karstd_world_new(&row);
    karst_subscription_note_trim(self, world->trimmed_before);
    karstd_worlds_add_mirrored(upstream->local->runtime.worlds, self->world);
    karstd_mirror_start(self->world, &(karstd_mirror_def){head, upstream->scratch,
                                                          upstream->local->runtime.workers.pool,
                                                          karst_upstream_wake, upstream});
    karstd_list_append(&upstream->subscriptions, &self->link);
    return self;
}

static void forget_round(karst_subscription *self)
{
    karst_upstream *upstream = self->upstream;
    if (upstream->is_up && self->zones_id)
        karst_upstream_cancel(upstream, self->zones_id);
    if (upstream->is_up && self->edits_id)
        karst_upstream_cancel(upstream, self->edits_id);
    karst_message_free(self->zones);
    karst_message_free(self->edits);
    self->zones = self->edits = NULL;
    self->zones_id = self->edits_id = self->next_edit = 0;
    self->is_waiting = self->ends_period = false;
}

void karst_subscription_stop(karst_subscription *subscription, bool was_deleted)
{
    forget_round(subscription);
    karstd_link_remove(&subscription->link);
    subscription->world->was_stale = !was_deleted;
    karstd_worlds_remove_mirrored(subscription->upstream->local->runtime.worlds,
                                  subscription->world);
    karstd_mirror_stop(subscription->world->mirror);
    karstd_world_release(subscription->world);
    karst_buffer_free(&subscription->predictions);
    karst_buffer_free(&subscription->asked_zones);
    free(subscription);
}

/* ---- Our own edits ---- */

void karst_subscription_predict(karst_subscription *subscription, uint64_t tag,
                                const Karst__V1__Edit *edit)
{
    karst_edit_request request = {0};
    karst_problem unused;
    if (karst_edit_add_strokes(edit->strokes, edit->n_strokes, edit->rules, &request, &unused) ==
            KARST_OK &&
        karst_edit_check(&request, subscription->world->terrain->plan,
                         subscription->upstream->edit_volume, &(uint64_t){0},
                         &unused) == KARST_OK &&
        karst_buffer_append(&subscription->predictions, &(prediction){tag, edit->id},
                            sizeof(prediction)))
        karstd_mirror_predict(subscription->world->mirror, tag, karst_edit_strokes(&request),
                              karst_edit_count(&request));
    karst_buffer_free(&request.strokes);
}

/* Removes the first prediction that has the tag or the id, and returns its tag. Otherwise it
 * returns 0. */
static uint64_t take_prediction(karst_subscription *self, uint64_t tag, const char *id)
{
    prediction *all = (void *)self->predictions.bytes;
    size_t count = self->predictions.size / sizeof *all;
    for (size_t i = 0; i < count; i++) {
        if (id ? strcmp(all[i].id, id) != 0 : all[i].tag != tag)
            continue;
        tag = all[i].tag;
        memmove(all + i, all + i + 1, (count - i - 1) * sizeof *all);
        self->predictions.size -= sizeof *all;
        return tag;
    }
    return 0;
}

void karst_subscription_settle(karst_subscription *subscription, uint64_t tag)
{
    if (take_prediction(subscription, tag, NULL))
        karstd_mirror_settle(subscription->world->mirror, tag);
}

bool karst_subscription_reach(karst_subscription *subscription, uint64_t revision)
{
    if (revision > subscription->wanted_revision && revision > subscription->head.revision) {
        subscription->wanted_revision = revision;
        karst_upstream_wake(subscription->upstream);
    }
    return subscription->head.revision >= revision;
}

/* ---- Asking ---- */

static void ask_for_zones(karst_subscription *self, size_t count)
{
    Karst__V1__GetZones body = KARST__V1__GET_ZONES__INIT;
    body.world = self->world->name;
    body.world_id = (ProtobufCBinaryData){sizeof self->world->id, self->world->id};
    body.min_revision = self->head.revision;
    body.n_zones = count;
    body.zones =
        karstd_must(karst_message_list(&karst__v1__zone_sum__descriptor, karst_zone_to_message,
                                       self->asked_zones.bytes, sizeof(karst_zone_key), count));
    self->zones_id =
        karst_upstream_send(self->upstream, KARST_REQUEST(GET_ZONES, get_zones, &body));
    free((void *)body.zones);
}

static void ask_for_edits(karst_subscription *self)
{
    const karstd_zone_filter *filter = karstd_mirror_filter(self->world->mirror);
    Karst__V1__GetEdits body = KARST__V1__GET_EDITS__INIT;
    body.world = self->world->name;
    body.world_id = (ProtobufCBinaryData){sizeof self->world->id, self->world->id};
    body.after_revision = self->head.revision;
    body.chain = (ProtobufCBinaryData){sizeof self->head.chain, self->head.chain};
    body.wait = self->is_waiting;
    Karst__V1__ZoneFilter message = karstd_zone_filter_to_message(filter);
    body.filter = &message;
    self->edits_id =
        karst_upstream_send(self->upstream, KARST_REQUEST(GET_EDITS, get_edits, &body));
}

/* Zones are asked for only together with edits, so the filter covers them from their revision on.
 */
static void start_round(karst_subscription *self)
{
    uint32_t most = karst_upstream_limits(self->upstream)->request_bytes / ZONE_REQUEST_BYTES / 2;
    self->asked_zones.size = 0;
    karstd_mirror_list_missing(self->world->mirror, self->reloads_far,
                               most < ZONES_PER_ROUND ? most + 1 : ZONES_PER_ROUND,
                               &self->asked_zones);
    size_t count = self->asked_zones.size / sizeof(karst_zone_key);
    self->reloads_far &= count > 0;
    bool is_pressing = count > 0 || self->needs_news || self->wanted_revision > self->head.revision;
    if (self->is_waiting && !is_pressing)
        return;
    forget_round(self);
    self->is_waiting = !is_pressing;
    self->ends_period = self->needs_news;
    self->needs_news = false;
    self->reported_revision = self->wanted_revision;
    if (count > 0)
        ask_for_zones(self, count);
    ask_for_edits(self);
}

/* ---- Applying. Any failure here stops the subscription. ---- */

static karst_status load_zones(karst_subscription *self, const Karst__V1__Zones *reply,
                               karst_problem *problem)
{
    uint8_t *snapshot = NULL;
    if (reply->count > self->asked_zones.size / sizeof(karst_zone_key) || reply->count == 0)
        return karst_fail(problem, KARST_ERR_BAD_FRAME, "the server sent other zones than asked");
    karst_status status = karst_zones_decompress(reply, &snapshot, problem);
    if (status == KARST_OK)
        status = karstd_mirror_load(self->world->mirror, snapshot, reply->size,
                                    (const void *)self->asked_zones.bytes, reply->count, problem);
    free(snapshot);
    self->loaded_revision = reply->revision;
    /* Zones that go on changing wait for the next period. */
    self->reloads_far &= reply->count < self->asked_zones.size / sizeof(karst_zone_key);
    return status;
}

static karst_status move_to(karst_subscription *self, const Karst__V1__EditRecord *record,
                            karst_problem *problem)
{
    if (record->revision > self->head.revision &&
        read_head(record->revision, record->digest, record->chain, &self->head))
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_BAD_FRAME, "the server sent edits out of order");
}

/* Ends the round, unless its time runs out first. */
static karst_status apply_edits(karst_subscription *self, const Karst__V1__Edits *page,
                                karst_problem *problem)
{
    karstd_mirror *mirror = self->world->mirror;
    uint64_t deadline = uv_hrtime() + SLICE_NANOSECONDS;
    if (page->revision > self->head.revision + BEHIND_MAX)
        return karst_fail(problem, KARST_ERR_LIMIT, "it is over %d edits behind", BEHIND_MAX);
    /* A restore can take back only edits that had yet to arrive, which the chain does not show. */
    if (page->revision < self->reported_revision)
        return karstd_no_revision(self->reported_revision, problem);
    for (size_t i = 0; self->next_edit == 0 && i + 4 <= page->n_far_zones; i += 4) {
        const int32_t *key = &page->far_zones[i];
        karstd_mirror_outdate(mirror, (karst_zone_key){key[0], key[1], key[2], key[3]});
    }
    while (self->next_edit < page->n_edits) {
        const Karst__V1__EditRecord *record = page->edits[self->next_edit++];
        if (move_to(self, record, problem) != KARST_OK ||
            karstd_mirror_apply(mirror, record, &self->head, take_prediction(self, 0, record->id),
                                problem) != KARST_OK)
            return problem->status;
        if (self->next_edit < page->n_edits && uv_hrtime() > deadline)
            return karstd_mirror_publish(mirror, &self->head, problem);
    }
    if (page->last_skipped && move_to(self, page->last_skipped, problem) != KARST_OK)
        return problem->status;
    karst_subscription_note_trim(self, page->trimmed_before);
    self->reloads_far |= self->ends_period;
    forget_round(self);
    return karstd_mirror_publish(mirror, &self->head, problem);
}

static karst_status check_reply(const Karst__V1__Reply *reply, Karst__V1__Reply__BodyCase expected,
                                karst_problem *problem)
{
    if (!reply || reply->body_case == expected)
        return KARST_OK;
    if (reply->body_case != KARST__V1__REPLY__BODY_ERROR)
        return karst_fail(problem, KARST_ERR_BAD_FRAME, "the server sent the wrong kind of reply");
    karst_link_error(reply->error, problem);
    return problem->status;
}

/* Tells whether some zones hold edits that the chain of `head` does not vouch for. */
static bool has_zones_ahead(const karst_subscription *self)
{
    return self->loaded_revision > self->head.revision;
}

static karst_status apply_round(karst_subscription *self, karst_problem *problem)
{
    if (check_reply(self->zones, KARST__V1__REPLY__BODY_ZONES, problem) != KARST_OK ||
        check_reply(self->edits, KARST__V1__REPLY__BODY_EDITS, problem) != KARST_OK) {
        /* A server that is unavailable may be loading the world from a restored database. */
        self->is_paused = problem->status == KARST_ERR_LIMIT ||
                          (problem->status == KARST_ERR_UNAVAILABLE && !has_zones_ahead(self));
        forget_round(self);
        return self->is_paused ? KARST_OK : problem->status;
    }
    /* The zones are published first, since the page may outdate them again. */
    karst_status status = self->zones ? load_zones(self, self->zones->zones, problem) : KARST_OK;
    karst_message_free(self->zones);
    self->zones = NULL;
    return status == KARST_OK ? apply_edits(self, self->edits->edits, problem) : status;
}

void karst_subscriptions_take(karst_upstream *upstream, const Karst__V1__Reply *reply)
{
    KARSTD_EACH (karst_subscription, self, &upstream->subscriptions, link) {
        bool is_zones = reply->id == self->zones_id;
        if (!is_zones && reply->id != self->edits_id)
            continue;
        *(is_zones ? &self->zones_id : &self->edits_id) = 0;
        self->is_waiting = false;
        if (!(*(is_zones ? &self->zones : &self->edits) = karst_message_copy(&reply->base)))
            karst_upstream_disconnect(
                upstream, &(karst_problem){KARST_ERR_NO_MEMORY, "no memory for a reply"});
        karst_upstream_wake(upstream);
    }
}

/* ---- Taking turns ---- */

static void start_period(karst_subscription *self)
{
    self->period_ends_at = uv_now(&self->upstream->local->loop) + PERIOD_MILLISECONDS;
    self->periods++;
    self->needs_news = true;
    self->is_paused = false;
}

/* Returns false if nobody has used the world for a whole sweep. Nothing is let go while the server
 * is away, since it could not be had again. */
static bool sweep(karst_subscription *self)
{
    karstd_mirror *mirror = self->world->mirror;
    if (self->periods < (karstd_mirror_is_large(mirror) ? 1 : SWEEP_PERIODS))
        return true;
    self->periods = 0;
    return karstd_mirror_sweep(mirror) || self->predictions.size > 0 ||
           !karstd_link_alone(&self->world->watches);
}

static void run(karst_subscription *self)
{
    karst_upstream *upstream = self->upstream;
    karst_problem problem = {KARST_OK};
    if (uv_now(&upstream->local->loop) >= self->period_ends_at)
        start_period(self);
    if (upstream->is_up && self->is_unverified)
        karst_fail(&problem, KARST_ERR_CONNECTION, "the connection ended while it was loading");
    else if (self->edits && !self->zones_id)
        problem.status = apply_round(self, &problem);
    if (problem.status == KARST_OK)
        problem.status = karstd_mirror_check(self->world->mirror, &problem);
    if (problem.status != KARST_OK) {
        karstd_log_to(&upstream->local->runtime.env.logger, KARSTD_WARNING,
                      "stopped following '%s': %s", self->world->name, problem.message);
        karst_subscription_stop(self, problem.status == KARST_ERR_NO_WORLD);
        return;
    }
    bool is_in_round = self->edits || self->zones || self->zones_id || self->edits_id;
    if (self->edits && !self->zones_id)
        karst_upstream_wake(upstream);
    if (!upstream->is_up || self->is_paused || (is_in_round && !self->is_waiting))
        return;
    if (sweep(self))
        start_round(self);
    else
        karst_subscription_stop(self, false);
}

void karst_subscriptions_run(karst_upstream *upstream)
{
    KARSTD_EACH (karst_subscription, self, &upstream->subscriptions, link)
        run(self);
}

/* The chain will vouch for the server's history only as far as `head`. A page that is partly
 * applied is asked for again from there. */
void karst_subscriptions_disconnect(karst_upstream *upstream)
{
    KARSTD_EACH (karst_subscription, self, &upstream->subscriptions, link) {
        forget_round(self);
        self->needs_news = true;
        self->is_unverified = has_zones_ahead(self);
    }
}

void karst_subscriptions_free(karst_upstream *upstream)
{
    KARSTD_EACH (karst_subscription, self, &upstream->subscriptions, link)
        karst_subscription_stop(self, false);
}

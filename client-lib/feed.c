/* A feed opens its world, follows the edits with one waiting request, and loads zones beside that.
 */
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "client-lib/assets.h"
#include "client-lib/def.h"
#include "client-lib/focus.h"
#include "client-lib/karst_feed.h"
#include "client-lib/reconnector.h"
#include "client-lib/shelf.h"
#include "client-lib/system.h"
#include "proto/terrain.h"
#include "proto/values.h"

enum {
    RADIUS_DEFAULT = 2,
    RADIUS_MAX = 8,
    FOCUS_MAX = 1024,
    ZONES_PER_REQUEST = 256
};

/* This is an edit of our own whose outcome the server has yet to tell. */
typedef struct own_edit {
    karstd_link link;
    uint64_t tag;
    karst_request_id request;
    char id[KARST_HASH_TEXT_SIZE];
    uint8_t world_id[KARST_ID_SIZE];
    karst_outcome predicted;
    Karst__V1__EditFilter *undo; /* It is a copy, or NULL. */
    /* An edit that detaches stays on the list until it has had both of its events. */
    bool detach, has_ended, awaits_pieces;
    uint32_t count;
    karst_stroke2 strokes[];
} own_edit;

struct karst_feed {
    karst_reconnector reconnector;
    char world[KARST_WORLD_NAME_MAX + 1], actor[KARST_LABEL_MAX + 1];
    karst_focus focus;
    karst_problem refusal, event_text;
    karst_feed_event event;

    void *scratch_memory;
    karst_scratch *scratch;
    karst_shelf assets;
    karst_terrain *terrain;
    karst_replica *replica;
    uint8_t world_id[KARST_ID_SIZE], chain[KARST_ID_SIZE];
    bool following; /* The feed follows the world on its present connection. */
    bool has_diverged;

    karst_request_id opening, fetching, listening, loading;
    /* This is the client's last event, while its records are being applied. */
    const karst_event *page;
    uint32_t next_record;
    const karst_event
        *answer; /* This is the client's last event, if its pieces have just been told. */
    bool may_lack_zones, has_loaded, has_drifted;
    /* This gathers what the edits that left zones to be loaded again have changed. */
    karst_feed_event uncomputed;
    uint64_t loaded_revision; /* Zones count as loaded once the replica has come this far. */

    karstd_link own;
    uint64_t last_tag;
};

static karst_status set_up(karst_feed *feed, const karst_feed_def *def)
{
    karst_feed_def settings;
    karst_problem *problem = &feed->refusal;
    if (karst_def_read(def, &settings, sizeof settings, problem) != KARST_OK ||
        karst_check_world_name(settings.world ? settings.world : "", problem) != KARST_OK ||
        karst_reconnector_init(&feed->reconnector, settings.client, problem) != KARST_OK)
        return problem->status;
    const char *actor = settings.actor ? settings.actor : "";
    if (settings.radius > RADIUS_MAX || settings.coarsest_lod > KARST_LOD_MAX ||
        strlen(actor) > KARST_LABEL_MAX)
        return KARST_ERR_BAD_REQUEST;
    (void)snprintf(feed->world, sizeof feed->world, "%s", settings.world);
    (void)snprintf(feed->actor, sizeof feed->actor, "%s", actor);
    feed->focus.radius = settings.radius ? (int32_t)settings.radius : RADIUS_DEFAULT;
    feed->focus.coarsest_lod = (int32_t)settings.coarsest_lod;
    if (karst_own_fingerprint(karst_isa_best(), &feed->reconnector.def.fingerprint) != KARST_OK)
        return KARST_ERR_NO_MEMORY;
    feed->scratch_memory = malloc(karst_scratch_size());
    feed->scratch =
        karst_scratch_init(feed->scratch_memory, karst_scratch_size(), karst_isa_best());
    return feed->scratch ? KARST_OK : KARST_ERR_NO_MEMORY;
}

karst_status karst_feed_new(const karst_feed_def *def, karst_feed **feed)
{
    *feed = calloc(1, sizeof **feed);
    if (!*feed)
        return KARST_ERR_NO_MEMORY;
    karstd_link_init(&(*feed)->own);
    karst_status status = set_up(*feed, def);
    if (status != KARST_OK) {
        karst_feed_free(*feed);
        *feed = NULL;
    }
    return status;
}

static void free_own(own_edit *edit)
{
    karst_message_free(edit->undo);
    free(edit);
}

void karst_feed_free(karst_feed *feed)
{
    if (!feed)
        return;
    for (karstd_link *link; (link = karstd_list_pop(&feed->own));)
        free_own(KARSTD_OWNER(link, own_edit, link));
    karst_reconnector_free(&feed->reconnector);
    karst_focus_free(&feed->focus);
    karst_replica_free(feed->replica);
    free(feed->terrain);
    karst_shelf_keep_only(&feed->assets, NULL);
    free(feed->scratch_memory);
    free(feed);
}

karst_status karst_feed_set_token(karst_feed *feed, const char *token)
{
    return karst_reconnector_set_token(&feed->reconnector, token);
}

const char *karst_feed_message(const karst_feed *feed)
{
    return feed->refusal.message;
}

const karst_replica *karst_feed_replica(const karst_feed *feed)
{
    return feed->replica;
}

karst_status karst_feed_focus(karst_feed *feed, const karst_point *places, uint32_t count)
{
    if (count > FOCUS_MAX)
        return karst_fail(&feed->refusal, KARST_ERR_TOO_LARGE, "%u places are over the limit of %d",
                          count, FOCUS_MAX);
    for (uint32_t i = 0; i < count; i++) {
        const double voxels[3] = {(double)places[i].x / KARST_UNIT,
                                  (double)places[i].y / KARST_UNIT,
                                  (double)places[i].z / KARST_UNIT};
        if (karst_tile_at(KARST_CONVENTION_KARST, voxels, 0, &(karst_tile_key){0}) != KARST_OK)
            return karst_fail(&feed->refusal, KARST_ERR_OUT_OF_RANGE,
                              "place %u is outside the world", i + 1);
    }
    if (!karst_focus_set(&feed->focus, places, count))
        return karst_fail(&feed->refusal, KARST_ERR_NO_MEMORY, "no memory for the places");
    return KARST_OK;
}

/* ---- Events ---- */

static karst_feed_event *emit(karst_feed *feed, karst_feed_event_type type, karst_status status,
                              const char *message)
{
    karst_fail(&feed->event_text, status, "%s", message);
    feed->event = (karst_feed_event){type, status, feed->event_text.message};
    return &feed->event;
}

static const karst_feed_event *lose(karst_feed *feed, karst_status status, const char *message)
{
    const karst_feed_event *event =
        emit(feed, KARST_FEED_LOST, status, message ? message : karst_status_text(status));
    karst_reconnector_disconnect(&feed->reconnector);
    feed->following = false;
    feed->opening = feed->fetching = feed->listening = feed->loading = 0;
    feed->page = NULL;
    return event;
}

static void widen(karst_feed_event *event, uint32_t has_changed, const karst_region *region)
{
    for (int axis = 0; axis < 3 && has_changed; axis++) {
        if (!event->has_changed || region->low[axis] < event->changed.low[axis])
            event->changed.low[axis] = region->low[axis];
        if (!event->has_changed || region->high[axis] > event->changed.high[axis])
            event->changed.high[axis] = region->high[axis];
    }
    event->has_changed |= has_changed;
}

/* ---- Our own edits ---- */

/* This returns the edit that follows `edit`, or the oldest for NULL. It returns NULL after the
 * last. */
static own_edit *next_own(karst_feed *feed, own_edit *edit)
{
    karstd_link *next = (edit ? &edit->link : &feed->own)->next;
    return next == &feed->own ? NULL : KARSTD_OWNER(next, own_edit, link);
}

static karst_status send_own(karst_feed *feed, own_edit *edit)
{
    karst_filter_struct undo;
    karst_edit_def def = {sizeof def,
                          edit->count,
                          feed->world,
                          NULL,
                          edit->id,
                          feed->actor,
                          .world_id = edit->world_id,
                          .strokes2 = edit->strokes,
                          .stroke_size = sizeof *edit->strokes,
                          .undo = karst_filter_of_message(edit->undo, &undo),
                          .detach = edit->detach};
    return karst_client_edit(feed->reconnector.client, &def, &edit->request);
}

/* This takes over a new edit. It predicts the strokes, if there are any, and sends it. */
static karst_status start_own(karst_feed *feed, own_edit *edit, uint64_t *tag,
                              karst_outcome *predicted)
{
    edit->tag = ++feed->last_tag;
    memcpy(edit->world_id, feed->world_id, KARST_ID_SIZE);
    /* The id is random, since whoever guessed it could use it up first. */
    uint8_t id[KARST_HASH_SIZE];
    randombytes_buf(id, sizeof id);
    karst_hash_text(id, edit->id);
    karst_status status =
        edit->count == 0
            ? KARST_OK
            : karst_replica_predict2(feed->replica, feed->scratch, edit->tag, edit->strokes,
                                     sizeof *edit->strokes, edit->count, &edit->predicted);
    if (status == KARST_OK && feed->following && (status = send_own(feed, edit)) != KARST_OK)
        (void)karst_replica_settle(feed->replica, feed->scratch, edit->tag);
    if (status != KARST_OK) {
        free_own(edit);
        return karst_fail(&feed->refusal, status, "the edit was not taken: %s",
                          karst_status_text(status));
    }
    karstd_list_append(&feed->own, &edit->link);
    if (tag)
        *tag = edit->tag;
    if (predicted)
        *predicted = edit->predicted;
    return KARST_OK;
}

static karst_status start_strokes(karst_feed *feed, const karst_stroke2 *strokes,
                                  size_t stroke_size, uint32_t count, bool detach, uint64_t *tag,
                                  karst_outcome *predicted)
{
    if (!feed->replica)
        return karst_fail(&feed->refusal, KARST_ERR_UNAVAILABLE, "the world is not open yet");
    if (count == 0 || count > KARST_STROKES_MAX)
        return karst_fail(&feed->refusal, KARST_ERR_BAD_REQUEST, "an edit has 1 to %d strokes",
                          KARST_STROKES_MAX);
    karst_status status = KARST_OK;
    for (uint32_t i = 0; i < count; i++) {
        karst_stroke2 stroke = karst_stroke_at(strokes, stroke_size, i);
        const char *fault =
            karst_stroke_fault2(feed->terrain->plan, &stroke, sizeof stroke, &status);
        if (!fault && stroke.rules != karst_stroke_at(strokes, stroke_size, 0).rules) {
            status = KARST_ERR_BAD_REQUEST;
            fault = "an edit's strokes must all have the same rules";
        }
        if (fault)
            return karst_fail(&feed->refusal, status, "stroke %u: %s", i + 1, fault);
    }
    own_edit *edit = calloc(1, sizeof *edit + count * sizeof *strokes);
    if (!edit)
        return karst_fail(&feed->refusal, KARST_ERR_NO_MEMORY, "no memory for the edit");
    edit->count = count;
    edit->detach = edit->awaits_pieces = detach;
    for (uint32_t i = 0; i < count; i++)
        edit->strokes[i] = karst_stroke_at(strokes, stroke_size, i);
    return start_own(feed, edit, tag, predicted);
}

karst_status karst_feed_edit2(karst_feed *feed, const karst_stroke2 *strokes, size_t stroke_size,
                              uint32_t count, uint64_t *tag, karst_outcome *predicted)
{
    return start_strokes(feed, strokes, stroke_size, count, false, tag, predicted);
}

karst_status karst_feed_detach(karst_feed *feed, const karst_stroke2 *strokes, size_t stroke_size,
                               uint32_t count, uint64_t *tag, karst_outcome *predicted)
{
    return start_strokes(feed, strokes, stroke_size, count, true, tag, predicted);
}

karst_status karst_feed_undo(karst_feed *feed, const karst_edit_filter *filter, uint64_t *tag)
{
    karst_filter_message room;
    Karst__V1__EditFilter *given = NULL;
    if (!feed->replica)
        return karst_fail(&feed->refusal, KARST_ERR_UNAVAILABLE, "the world is not open yet");
    if (karst_filter_read(filter, &room, &given, &feed->refusal) != KARST_OK)
        return feed->refusal.status;
    if (!given)
        return karst_fail(&feed->refusal, KARST_ERR_BAD_REQUEST, "the filter is NULL");
    own_edit *edit = calloc(1, sizeof *edit);
    if (edit && (edit->undo = karst_message_copy(&given->base)))
        return start_own(feed, edit, tag, NULL);
    free(edit);
    return karst_fail(&feed->refusal, KARST_ERR_NO_MEMORY, "no memory for the edit");
}

karst_status karst_feed_edit(karst_feed *feed, const karst_stroke *strokes, uint32_t count,
                             uint64_t *tag, karst_outcome *predicted)
{
    return karst_feed_edit2(feed, (const void *)strokes, sizeof *strokes, count, tag, predicted);
}

/* This makes the event the one that ends an edit, and takes that off the list. */
static void finish_own(own_edit *edit, karst_feed_event *event)
{
    event->tag = edit->tag;
    widen(event, edit->predicted.has_changed, &edit->predicted.changed);
    edit->has_ended = true;
    if (edit->awaits_pieces)
        return;
    karstd_link_remove(&edit->link);
    free_own(edit);
}

static const karst_feed_event *tell_pieces(karst_feed *feed, own_edit *edit,
                                           const karst_event *reply)
{
    karst_feed_event *event = emit(feed, KARST_FEED_DETACHED, KARST_OK, "");
    event->tag = edit->tag;
    event->record = reply->records[0];
    event->detached = reply->detached;
    event->detached_count = reply->detached_count;
    edit->awaits_pieces = false;
    if (edit->has_ended)
        finish_own(edit, event);
    else
        feed->answer = reply;
    return event;
}

static const karst_feed_event *on_edited(karst_feed *feed, const karst_event *reply)
{
    own_edit *own = next_own(feed, NULL);
    while (own && own->request != reply->request)
        own = next_own(feed, own);
    if (own && own->awaits_pieces && reply->status == KARST_OK)
        return tell_pieces(feed, own, reply);
    /* An accepted edit ends when the history brings it, unless the replica started from beyond
     * it. */
    if (!own ||
        (reply->status == KARST_OK && reply->revision > karst_replica_revision(feed->replica)))
        return NULL;
    if (karst_is_transient(reply->status))
        return lose(feed, reply->status, reply->message);
    own->awaits_pieces = false;
    (void)karst_replica_settle(feed->replica, feed->scratch, own->tag);
    karst_feed_event *event =
        emit(feed, reply->status == KARST_OK ? KARST_FEED_EDIT : KARST_FEED_REFUSED, reply->status,
             reply->message);
    event->record = reply->status == KARST_OK ? reply->records[0] : NULL;
    finish_own(own, event);
    return event;
}

/* ---- Following ---- */

static karst_status follow(karst_feed *feed)
{
    karst_status status = KARST_OK;
    for (own_edit *edit = NULL; status == KARST_OK && (edit = next_own(feed, edit));)
        status = send_own(feed, edit);
    feed->following = feed->may_lack_zones = true;
    return status;
}

static void *allocate(void *context, size_t size)
{
    (void)context;
    return malloc(size);
}

static void release(void *context, void *memory)
{
    (void)context;
    free(memory);
}

static const karst_feed_event *start_afresh(karst_feed *feed, const karst_world_info *world)
{
    karst_problem problem;
    karst_replica *replica = NULL;
    if (world->withheld)
        return lose(feed, KARST_ERR_FORBIDDEN, "a feed needs a token with the right 'replicate'");
    uint8_t hash[KARST_HASH_SIZE];
    if (karst_shelf_lacks(&feed->assets, world->recipe, world->recipe_size, hash)) {
        karst_status status =
            karst_client_get_asset(feed->reconnector.client, feed->world, hash, &feed->fetching);
        return status == KARST_OK ? NULL : lose(feed, status, NULL);
    }
    karst_terrain *terrain = karst_shelf_terrain(&feed->assets, world, &problem);
    if (!terrain)
        return lose(feed, problem.status, problem.message);
    karst_replica_def def = {sizeof def, terrain->plan, NULL, allocate, release};
    if (karst_replica_new(&def, &replica) != KARST_OK) {
        free(terrain);
        return lose(feed, KARST_ERR_NO_MEMORY, NULL);
    }
    karst_replica_free(feed->replica);
    free(feed->terrain);
    feed->replica = replica;
    feed->terrain = terrain;
    karst_shelf_keep_only(&feed->assets, terrain);
    karst_replica_reset(replica, world->revision);
    memcpy(feed->world_id, world->id, KARST_ID_SIZE);
    memcpy(feed->chain, world->chain, KARST_ID_SIZE);
    feed->has_loaded = feed->has_drifted = feed->has_diverged = false;
    feed->loaded_revision = 0;
    feed->uncomputed.has_changed = 0;
    /* A failure to send shows on the next connection, which sends them all again. */
    if (follow(feed) != KARST_OK)
        (void)lose(feed, KARST_ERR_NO_MEMORY, NULL);
    return emit(feed, KARST_FEED_OPENED, KARST_OK, "");
}

static const karst_feed_event *apply_next(karst_feed *feed)
{
    const karst_edit_record *record = feed->page->records[feed->next_record++];
    if (feed->next_record == feed->page->record_count)
        feed->page = NULL;
    own_edit *own = next_own(feed, NULL);
    while (own && strcmp(own->id, record->id) != 0)
        own = next_own(feed, own);
    karst_status status = karst_replica_apply(feed->replica, feed->scratch, record->bytes,
                                              record->byte_count, own ? own->tag : 0, NULL);
    if (karst_replica_revision(feed->replica) != record->revision)
        return lose(feed, status == KARST_OK ? KARST_ERR_BAD_FRAME : status,
                    "the server sent an edit that cannot be applied");
    memcpy(feed->chain, record->chain, KARST_ID_SIZE);
    feed->has_drifted = status != KARST_OK;
    karst_feed_event *event = emit(feed, KARST_FEED_EDIT, KARST_OK, "");
    event->record = record;
    widen(event, record->has_changed, &record->changed);
    if (own)
        finish_own(own, event);
    widen(&feed->uncomputed, feed->has_drifted && event->has_changed, &event->changed);
    return event;
}

/* The world is then opened again, and started once no asset is missing. */
static const karst_feed_event *on_fetched(karst_feed *feed, const karst_event *reply)
{
    feed->fetching = 0;
    if (reply->status != KARST_OK)
        return lose(feed, reply->status, reply->message);
    return karst_shelf_add(&feed->assets, karst_client_take_asset(feed->reconnector.client))
               ? NULL
               : lose(feed, KARST_ERR_NO_MEMORY, NULL);
}

static const karst_feed_event *on_reply(karst_feed *feed, const karst_event *reply)
{
    if (reply->request == feed->fetching)
        return on_fetched(feed, reply);
    bool opened = reply->request == feed->opening, loaded = reply->request == feed->loading;
    if (!opened && !loaded && reply->request != feed->listening)
        return on_edited(feed, reply);
    *(opened ? &feed->opening : loaded ? &feed->loading : &feed->listening) = 0;
    feed->has_diverged |= reply->status == KARST_ERR_DIVERGED;
    if (reply->status != KARST_OK)
        return lose(feed, reply->status, reply->message);
    if (opened) {
        const karst_world_info *world = reply->worlds[0];
        karst_reconnector_succeed(&feed->reconnector);
        /* The chain vouches for zones only as far as the replica's own revision. */
        if (!feed->replica || feed->has_diverged ||
            memcmp(world->id, feed->world_id, KARST_ID_SIZE) != 0 ||
            feed->loaded_revision > karst_replica_revision(feed->replica))
            return start_afresh(feed, world);
        return follow(feed) == KARST_OK ? NULL : lose(feed, KARST_ERR_NO_MEMORY, NULL);
    }
    if (!loaded) {
        feed->page = reply->record_count > 0 ? reply : NULL;
        feed->next_record = 0;
        return NULL;
    }
    karst_status status =
        karst_replica_load(feed->replica, feed->scratch, reply->snapshot, reply->snapshot_size);
    feed->loaded_revision = reply->revision;
    feed->has_loaded = true;
    return status == KARST_OK ? NULL : lose(feed, status, "a snapshot could not be loaded");
}

static karst_status ask_for_zones(karst_feed *feed)
{
    feed->may_lack_zones |= feed->focus.moved;
    if (!karst_focus_update(&feed->focus, feed->replica))
        return KARST_ERR_NO_MEMORY;
    karst_zone_key zones[ZONES_PER_REQUEST];
    uint32_t missing = feed->may_lack_zones ? karst_focus_missing(&feed->focus, feed->replica,
                                                                  zones, ZONES_PER_REQUEST)
                                            : 0;
    feed->may_lack_zones = missing > 0;
    karst_get_zones_def def = {sizeof def,
                               missing < ZONES_PER_REQUEST ? missing : ZONES_PER_REQUEST,
                               feed->world,
                               zones,
                               karst_replica_revision(feed->replica),
                               feed->world_id};
    return missing ? karst_client_get_zones(feed->reconnector.client, &def, &feed->loading)
                   : KARST_OK;
}

static karst_status ask(karst_feed *feed)
{
    karst_client *client = feed->reconnector.client;
    if (!feed->following)
        return feed->opening || feed->fetching
                   ? KARST_OK
                   : karst_client_open_world(client, feed->world, &feed->opening);
    karst_get_edits_def def = {
        sizeof def,     0,           feed->world, karst_replica_revision(feed->replica),
        feed->world_id, feed->chain, .wait = 1};
    karst_status status =
        feed->listening ? KARST_OK : karst_client_get_edits(client, &def, &feed->listening);
    /* More zones wait for the replica to catch up with the last, so that edits get their turn. */
    return status != KARST_OK || feed->loading || feed->has_loaded ? status : ask_for_zones(feed);
}

static const karst_feed_event *pending_event(karst_feed *feed)
{
    const karst_event *answer = feed->answer;
    feed->answer = NULL;
    const karst_feed_event *ending = answer ? on_edited(feed, answer) : NULL;
    if (ending)
        return ending;
    if (feed->has_drifted) {
        feed->has_drifted = false;
        feed->may_lack_zones = true;
        return emit(feed, KARST_FEED_DRIFT, KARST_ERR_DIVERGED,
                    "some zones differ from the server's, and are loaded again");
    }
    if (feed->page)
        return apply_next(feed);
    if (!feed->has_loaded || karst_replica_revision(feed->replica) < feed->loaded_revision)
        return NULL;
    feed->has_loaded = false;
    if (!karst_focus_update(&feed->focus, feed->replica))
        return lose(feed, KARST_ERR_NO_MEMORY, NULL);
    karst_feed_event *event = emit(feed, KARST_FEED_LOADED, KARST_OK, "");
    event->missing = karst_focus_missing(&feed->focus, feed->replica, NULL, 0);
    widen(event, feed->uncomputed.has_changed, &feed->uncomputed.changed);
    feed->uncomputed.has_changed &= event->missing > 0;
    return event;
}

/* A snapshot must not be older than the replica, so edits are left unread while one is awaited. */
static const karst_event *next_reply(karst_feed *feed, uint32_t timeout_ms)
{
    const karst_event *reply = NULL;
    if (!feed->loading)
        return karst_client_wait(feed->reconnector.client, timeout_ms);
    (void)karst_client_await(feed->reconnector.client, feed->loading, timeout_ms, &reply);
    return reply;
}

const karst_feed_event *karst_feed_wait(karst_feed *feed, uint32_t timeout_ms)
{
    uint64_t deadline = karst_system_now() + timeout_ms;
    const karst_feed_event *event;
    while (!(event = pending_event(feed))) {
        uint64_t now = karst_system_now();
        uint32_t left = now < deadline ? (uint32_t)(deadline - now) : 0;
        if (!feed->reconnector.client && !karst_reconnector_try(&feed->reconnector, left))
            return NULL;
        karst_status status = ask(feed);
        if (status != KARST_OK)
            return lose(feed, status, NULL);
        const karst_event *reply = next_reply(feed, left);
        if (!reply)
            return NULL;
        if (reply->type == KARST_EVENT_DISCONNECTED)
            return lose(feed, reply->status, reply->message);
        if (reply->type == KARST_EVENT_DONE && (event = on_reply(feed, reply)))
            break;
    }
    return event;
}

const karst_feed_event *karst_feed_poll(karst_feed *feed)
{
    return karst_feed_wait(feed, 0);
}

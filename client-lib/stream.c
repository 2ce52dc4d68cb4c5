/* A stream speaks on its client's link directly, since a view's replies belong to no call. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client-lib/camera.h"
#include "client-lib/client.h"
#include "client-lib/def.h"
#include "client-lib/reconnector.h"
#include "client-lib/tile_set.h"
#include "proto/messages.h"
#include "proto/values.h"

/* A request that carries focus n has the id WORLD_ID + n. */
#define WORLD_ID (UINT64_C(1) << 32)

enum {
    FRAMES_PER_POLL = 1024,
    STAGED_MAX = 1 << 18
};

struct karst_stream {
    karst_reconnector reconnector;
    char world[KARST_WORLD_NAME_MAX + 1];
    uint32_t window_bytes, prop_lods, options;
    double event_radius;

    bool has_camera;
    Karst__V1__Camera camera;
    Karst__V1__Anchors anchors; /* It owns its list. */
    uint64_t focus, sent_focus;
    uint64_t view;    /* This is the id of the OpenView request, or 0. */
    bool is_awaiting; /* A focus is unanswered, so the next is held back. */
    /* This connection has refused to open a view for any focus up to this one, if it is not 0. */
    uint64_t refused_focus;
    uint32_t credit;

    karst_tile_set tiles;
    uint8_t terrain_id[KARST_ID_SIZE], shown_terrain_id[KARST_ID_SIZE];
    uint64_t shown_digest, batches;
    /* No node may show the stream this world as it was before `min_revision`. */
    uint8_t world_id[KARST_ID_SIZE], min_world_id[KARST_ID_SIZE];
    uint64_t min_revision;
    karst_buffer staged; /* It holds karst_set_tile pointers, for the next batch. */

    /* This group is the last event, and what it points to. */
    karst_stream_event event;
    karst_problem event_text;
    karst_call results;
    karst_buffer listed;
    karst_camera clamped;
};

karst_status karst_stream_new(const karst_stream_def *def, karst_stream **stream)
{
    karst_stream_def settings;
    karst_problem problem;
    *stream = NULL;
    if (karst_def_read(def, &settings, sizeof settings, &problem) != KARST_OK ||
        karst_check_world_name(settings.world ? settings.world : "", &problem) != KARST_OK)
        return problem.status;
    if (settings.prop_lods > KARST_PROP_LODS || settings.options & KARST_WITH_PROPS)
        return KARST_ERR_BAD_REQUEST;
    karst_stream *made = calloc(1, sizeof *made);
    if (!made)
        return KARST_ERR_NO_MEMORY;
    if (karst_reconnector_init(&made->reconnector, settings.client, &problem) != KARST_OK) {
        karst_stream_free(made);
        return problem.status;
    }
    (void)snprintf(made->world, sizeof made->world, "%s", settings.world);
    made->window_bytes = settings.window_bytes;
    made->prop_lods = settings.prop_lods;
    made->options = settings.options;
    made->event_radius = settings.event_radius;
    karst__v1__anchors__init(&made->anchors);
    *stream = made;
    return KARST_OK;
}

static size_t staged_count(const karst_stream *stream)
{
    return stream->staged.size / sizeof(karst_set_tile *);
}

static karst_set_tile **staged_tiles(const karst_stream *stream)
{
    return (void *)stream->staged.bytes;
}

static void forget_staged(karst_stream *stream)
{
    for (size_t i = 0; i < staged_count(stream); i++)
        free(staged_tiles(stream)[i]);
    karst_buffer_free(&stream->staged);
}

void karst_stream_free(karst_stream *stream)
{
    if (!stream)
        return;
    forget_staged(stream);
    karst_reconnector_free(&stream->reconnector);
    karst_tile_set_free(&stream->tiles);
    karst_buffer_free(&stream->listed);
    free(stream->results.result_memory);
    free((void *)stream->anchors.anchors);
    free(stream);
}

karst_status karst_stream_set_token(karst_stream *stream, const char *token)
{
    return karst_reconnector_set_token(&stream->reconnector, token);
}

static karst_status refocus(karst_stream *stream, bool has_camera, uint64_t *focus)
{
    stream->has_camera = has_camera;
    stream->focus++;
    if (focus)
        *focus = stream->focus;
    return KARST_OK;
}

karst_status karst_stream_look(karst_stream *stream, const karst_camera *camera, uint64_t *focus)
{
    karst_camera whole;
    karst_problem problem;
    if (karst_def_read(camera, &whole, sizeof whole, &problem) != KARST_OK ||
        (stream->focus && !stream->has_camera))
        return KARST_ERR_BAD_REQUEST;
    stream->camera = karst_camera_to_message(&whole);
    return refocus(stream, true, focus);
}

static void anchor_to_message(const void *item, void *message)
{
    const karst_anchor *from = item;
    Karst__V1__Anchor *to = message;
    *to = (Karst__V1__Anchor){to->base, from->position[0], from->position[1], from->position[2],
                              (float)from->radius};
}

karst_status karst_stream_anchor(karst_stream *stream, const karst_anchor *anchors, uint32_t count,
                                 uint64_t *focus)
{
    if (stream->has_camera || count > KARST_ANCHORS_MAX)
        return stream->has_camera ? KARST_ERR_BAD_REQUEST : KARST_ERR_TOO_LARGE;
    Karst__V1__Anchor **list = karst_message_list(&karst__v1__anchor__descriptor, anchor_to_message,
                                                  anchors, sizeof *anchors, count);
    if (!list)
        return KARST_ERR_NO_MEMORY;
    free((void *)stream->anchors.anchors);
    stream->anchors.anchors = list;
    stream->anchors.n_anchors = count;
    return refocus(stream, false, focus);
}

const karst_shown_tile *karst_stream_find(const karst_stream *stream, karst_tile_key key)
{
    return (const karst_shown_tile *)karst_tile_set_find(&stream->tiles, key);
}

const karst_shown_tile *karst_stream_next(const karst_stream *stream, const karst_shown_tile *tile)
{
    return (const karst_shown_tile *)karst_tile_set_next(&stream->tiles,
                                                         (const karst_set_tile *)tile);
}

/* ---- Requests ---- */

static void send_as(karst_link *link, uint64_t id, Karst__V1__Request *request)
{
    request->id = id;
    karst_link_send(link, request);
}

static void open_view(karst_stream *stream, karst_link *link)
{
    /* An update of a view that was refused may still have the id that this one is to get. */
    if (stream->is_awaiting)
        return;
    Karst__V1__OpenWorld world = KARST__V1__OPEN_WORLD__INIT;
    Karst__V1__OpenView view = KARST__V1__OPEN_VIEW__INIT;
    Karst__V1__HeldTiles held = KARST__V1__HELD_TILES__INIT;
    void *lists = karst_tile_set_describe(&stream->tiles, &held);
    if (!lists) {
        karst_link_lose(link, KARST_ERR_NO_MEMORY, "no memory to open a view");
        return;
    }
    held.terrain_id = (ProtobufCBinaryData){KARST_ID_SIZE, stream->shown_terrain_id};
    held.digest = stream->shown_digest;
    view.world = world.name = stream->world;
    view.focus_case = stream->has_camera ? KARST__V1__OPEN_VIEW__FOCUS_CAMERA
                                         : KARST__V1__OPEN_VIEW__FOCUS_ANCHORS;
    if (stream->has_camera)
        view.camera = &stream->camera;
    else
        view.anchors = &stream->anchors;
    view.window_bytes = stream->window_bytes;
    view.event_radius = (float)stream->event_radius;
    view.prop_lods = stream->prop_lods;
    view.options = stream->options;
    view.held = &held;
    view.min_revision = stream->min_revision;
    view.world_id =
        (ProtobufCBinaryData){stream->min_revision ? KARST_ID_SIZE : 0, stream->min_world_id};
    stream->view = WORLD_ID + (stream->sent_focus = stream->focus);
    if (!stream->refused_focus)
        send_as(link, WORLD_ID, KARST_REQUEST(OPEN_WORLD, open_world, &world));
    send_as(link, stream->view, KARST_REQUEST(OPEN_VIEW, open_view, &view));
    free(lists);
}

static void update_view(karst_stream *stream, karst_link *link)
{
    bool moves = stream->focus != stream->sent_focus && !stream->is_awaiting;
    if (!moves && stream->credit == 0)
        return;
    Karst__V1__UpdateView update = KARST__V1__UPDATE_VIEW__INIT;
    update.view = stream->view;
    update.credit = stream->credit;
    if (moves && stream->has_camera) {
        update.focus_case = KARST__V1__UPDATE_VIEW__FOCUS_CAMERA;
        update.camera = &stream->camera;
    } else if (moves) {
        update.focus_case = KARST__V1__UPDATE_VIEW__FOCUS_ANCHORS;
        update.anchors = &stream->anchors;
    }
    send_as(link, moves ? WORLD_ID + stream->focus : KARST_ID_IGNORED,
            KARST_REQUEST(UPDATE_VIEW, update_view, &update));
    stream->credit = 0;
    stream->is_awaiting |= moves;
    stream->sent_focus = moves ? stream->focus : stream->sent_focus;
}

/* ---- Replies ---- */

static karst_stream_event *emit(karst_stream *stream, karst_stream_event_type type,
                                karst_status status, const char *message)
{
    karst_fail(&stream->event_text, status, "%s", message);
    stream->event = (karst_stream_event){type, status, stream->event_text.message};
    return &stream->event;
}

static const karst_stream_event *lose(karst_stream *stream, karst_status status,
                                      const char *message)
{
    const karst_stream_event *event = emit(stream, KARST_STREAM_LOST, status, message);
    karst_reconnector_disconnect(&stream->reconnector);
    forget_staged(stream);
    stream->view = stream->refused_focus = stream->credit = 0;
    if (status == KARST_ERR_DIVERGED) /* That history is gone from every node. */
        stream->min_revision = 0;
    stream->is_awaiting = false;
    return event;
}

static karst_tile_key key_at(const int32_t *numbers)
{
    return (karst_tile_key){numbers[0], numbers[1], numbers[2], numbers[3]};
}

/* All that can fail comes first, so that a batch is swapped in whole or not at all. */
static const karst_stream_event *swap_in(karst_stream *stream, const Karst__V1__Batch *batch)
{
    size_t count = staged_count(stream), listed_count = 0;
    const karst_shown_tile **listed = (void *)karst_buffer_reserve(
        &stream->listed, (count + batch->n_skirts + 1) * sizeof(void *));
    if (!listed || !karst_records_keep(&stream->results, batch->edits, batch->n_edits))
        return lose(stream, KARST_ERR_NO_MEMORY, "no memory for a batch");
    karst_stream_event *event = emit(stream, KARST_STREAM_BATCH, KARST_OK, "");
    for (size_t i = 0; i + 4 <= batch->n_drops; i += 4)
        karst_tile_set_drop(&stream->tiles, key_at(batch->drops + i));
    /* The last tile goes first, so that of two with one key none is listed and then freed. */
    for (size_t i = count; i-- > 0;) {
        karst_set_tile *tile = staged_tiles(stream)[i],
                       *other = karst_tile_set_find(&stream->tiles, tile->shown.data.key);
        if (other && other->batch == tile->batch) {
            free(tile);
            continue;
        }
        karst_tile_set_put(&stream->tiles, tile);
        listed[listed_count++] = &tile->shown;
    }
    stream->staged.size = 0;
    stream->batches++;
    event->add_count = (uint32_t)listed_count;
    for (size_t i = 0; i + 5 <= batch->n_skirts; i += 5) {
        karst_set_tile *tile = karst_tile_set_find(&stream->tiles, key_at(batch->skirts + i));
        if (tile) {
            tile->shown.skirt_mask = (uint32_t)batch->skirts[i + 4] & KARST_SKIRTS_ALL;
            listed[listed_count++] = &tile->shown;
        }
    }
    stream->clamped = batch->clamped ? karst_camera_of_message(batch->clamped) : (karst_camera){0};
    *event = (karst_stream_event){event->type,
                                  KARST_OK,
                                  "",
                                  NULL,
                                  (const void *)batch->drops,
                                  listed,
                                  listed + event->add_count,
                                  stream->results.results.records,
                                  (uint32_t)(batch->n_drops / 4),
                                  event->add_count,
                                  (uint32_t)listed_count - event->add_count,
                                  (uint32_t)batch->n_edits,
                                  batch->revision,
                                  batch->focus - WORLD_ID,
                                  batch->ready != 0,
                                  batch->waiting,
                                  batch->bytes,
                                  batch->selections,
                                  batch->selection_nanoseconds,
                                  batch->detail,
                                  batch->clamped ? &stream->clamped : NULL,
                                  batch->missed_edits,
                                  batch->missed_after};
    stream->credit += batch->bytes;
    stream->shown_digest = batch->digest;
    stream->min_revision = batch->revision;
    memcpy(stream->min_world_id, stream->world_id, KARST_ID_SIZE);
    memcpy(stream->shown_terrain_id, stream->terrain_id, KARST_ID_SIZE);
    karst_reconnector_succeed(&stream->reconnector);
    return event;
}

static const karst_stream_event *stage(karst_stream *stream, const Karst__V1__Tile *message)
{
    karst_set_tile *tile = staged_count(stream) < STAGED_MAX ? karst_set_tile_new(message) : NULL;
    if (tile &&
        karst_buffer_append(&stream->staged, (const void *)&tile, sizeof(karst_set_tile *))) {
        tile->batch = stream->batches;
        return NULL;
    }
    free(tile);
    return lose(stream, KARST_ERR_BAD_FRAME, "a tile is malformed, or there is no memory for it");
}

/* A first view that was asked for wrongly would be refused on any connection. So the stream waits
 * for another focus, unless it was the options, which no focus can mend. */
static const karst_stream_event *end_view(karst_stream *stream, const karst_problem *problem)
{
    karst_status status = problem->status;
    if (stream->batches > 0 ||
        (status != KARST_ERR_BAD_REQUEST && status != KARST_ERR_OUT_OF_RANGE &&
         status != KARST_ERR_TOO_LARGE && status != KARST_ERR_UNSUPPORTED))
        return lose(stream, status, problem->message);
    stream->refused_focus = status == KARST_ERR_UNSUPPORTED ? UINT64_MAX : stream->view - WORLD_ID;
    stream->view = 0;
    forget_staged(stream);
    return emit(stream, KARST_STREAM_REFUSED, status, problem->message);
}

static const karst_stream_event *on_reply(karst_stream *stream, const Karst__V1__Reply *reply)
{
    karst_problem problem;
    bool is_update = reply->id != stream->view && reply->id != WORLD_ID;
    stream->is_awaiting &= !is_update;
    switch (reply->body_case) {
    case KARST__V1__REPLY__BODY_TILE:
        return stage(stream, reply->tile);
    case KARST__V1__REPLY__BODY_BATCH:
        return swap_in(stream, reply->batch);
    case KARST__V1__REPLY__BODY_ERROR:
        karst_link_error(reply->error, &problem);
        if (reply->id == WORLD_ID)
            return lose(stream, problem.status, problem.message);
        if (!is_update)
            return end_view(stream, &problem);
        /* Updates that were sent before the view's refusal came say nothing new. */
        return !stream->view ? NULL
                             : emit(stream, KARST_STREAM_REFUSED, problem.status, problem.message);
    case KARST__V1__REPLY__BODY_WORLD:
        if (karst_worlds_keep(&stream->results, &reply->world, 1, &problem) != KARST_OK)
            return lose(stream, problem.status, problem.message);
        emit(stream, KARST_STREAM_OPENED, KARST_OK, "")->world = stream->results.results.worlds[0];
        memcpy(stream->terrain_id, stream->event.world->terrain_id, KARST_ID_SIZE);
        memcpy(stream->world_id, stream->event.world->id, KARST_ID_SIZE);
        return &stream->event;
    default:
        return NULL;
    }
}

static const karst_stream_event *step(karst_stream *stream, karst_link *link)
{
    if (link->welcomed && stream->focus > stream->refused_focus)
        (stream->view ? update_view : open_view)(stream, link);
    karst_link_exchange(link);
    for (int i = 0; i < FRAMES_PER_POLL && karst_link_has_frame(link); i++) {
        const Karst__V1__Reply *reply = karst_link_read(link);
        const karst_stream_event *event = reply ? on_reply(stream, reply) : NULL;
        if (event)
            return event;
    }
    if (link->connection && link->welcomed && stream->focus > stream->refused_focus)
        (stream->view ? update_view : open_view)(stream, link);
    return link->connection ? NULL : lose(stream, link->loss.status, link->loss.message);
}

const karst_stream_event *karst_stream_wait(karst_stream *stream, uint32_t timeout_ms)
{
    free(stream->results.result_memory);
    stream->results.result_memory = NULL;
    uint64_t deadline = karst_system_now() + timeout_ms;
    if (!stream->reconnector.client && !karst_reconnector_try(&stream->reconnector, timeout_ms))
        return NULL;
    for (karst_link *link = &stream->reconnector.client->link;;) {
        const karst_stream_event *event = step(stream, link);
        uint64_t now = karst_system_now();
        if (event || now >= deadline)
            return event;
        if (!karst_link_has_frame(link))
            karst_link_sleep(link, deadline - now);
    }
}

const karst_stream_event *karst_stream_poll(karst_stream *stream)
{
    return karst_stream_wait(stream, 0);
}

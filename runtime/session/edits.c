#include "runtime/session/edits.h"

#include "base/process.h"
#include "core/karst_store.h"
#include "proto/messages.h"
#include "runtime/session/replies.h"
#include "runtime/store/edit_store.h"

enum {
    PAGE_MAX = 256,           /* Edits in one reply. */
    ZONES_MAX = 4096,         /* In one request. */
    SNAPSHOT_BYTES = 1 << 20, /* No zone is begun after this many. */
    RECORD_TAG = 1            /* In Edited and in Edits. */
};

/* ---- Edit ---- */

static void on_edited(void *owner, const karstd_outcome *outcome)
{
    karstd_call *call = owner;
    call->change = NULL;
    if (outcome->problem.status != KARST_OK) {
        karstd_call_end(call, &outcome->problem);
        return;
    }
    ProtobufCMessageUnknownField record = karstd_record_field(outcome->record, RECORD_TAG);
    Karst__V1__Edited body = {{&karst__v1__edited__descriptor, 1, &record},
                              .repeated = outcome->repeated};
    karstd_output_add(call->owner->replies, KARSTD_REPLY(call->id, EDITED, edited, &body), NULL);
    karstd_call_end(call, NULL);
}

static karst_status read_edit(const Karst__V1__Edit *request, karst_edit_request *edit,
                              karst_problem *problem)
{
    for (size_t i = 0; i < request->n_strokes && i <= KARST_STROKES_MAX; i++) {
        karst_stroke stroke = karst_stroke_of_message(request->strokes[i]);
        karstd_append(&edit->strokes, &stroke, sizeof stroke);
    }
    edit->has_expected = request->condition_case == KARST__V1__EDIT__CONDITION_EXPECTED_REVISION;
    edit->expected_revision = edit->has_expected ? request->expected_revision : 0;
    edit->dry_run = request->dry_run;
    edit->time_ms = request->time_ms;
    if (karst_edit_label("id", request->id, edit->id, problem) != KARST_OK)
        return problem->status;
    return karst_edit_label("actor", request->actor, edit->actor, problem);
}

karst_status karstd_calls_edit(karstd_calls *calls, uint64_t id, const Karst__V1__Edit *request,
                               karst_problem *problem)
{
    karstd_worlds *worlds = calls->batches->runtime->worlds;
    karst_edit_request edit = {0};
    karstd_world *world = karstd_worlds_find(worlds, request->world, 0, problem);
    karstd_call *call = NULL;
    if (world &&
        karstd_world_check_id(world, request->world_id.data, request->world_id.len, problem) ==
            KARST_OK &&
        read_edit(request, &edit, problem) == KARST_OK)
        call = karstd_calls_add(calls, id, world, problem);
    if (call)
        call->change = karstd_runtime_edit(calls->batches->runtime, &calls->batches->caller, world,
                                           &edit, on_edited, call, problem);
    karst_buffer_free(&edit.strokes);
    if (call && !call->change)
        karstd_call_end(call, problem);
    return call ? KARST_OK : problem->status;
}

/* ---- GetEdits ---- */

typedef struct history_errand {
    karstd_errand errand;
    uint64_t id, after;
    uint32_t limit;
    bool has_chain;
    uint8_t chain[KARST_HASH_SIZE];
} history_errand;

/* `records` starts with the client's own last one, unless that is revision 0. */
static karst_status frame_history(const history_errand *asked, const karstd_records *records,
                                  size_t first, uint64_t head, karst_buffer *frame,
                                  karst_problem *problem)
{
    ProtobufCMessageUnknownField fields[PAGE_MAX];
    Karst__V1__Edits body = {{&karst__v1__edits__descriptor, 0, fields}, .revision = head};
    for (size_t i = first;
         i < karstd_records_count(records) && body.base.n_unknown_fields < asked->limit; i++) {
        const karstd_record *record = karstd_records_at(records, i);
        if (record->head.revision > asked->after)
            fields[body.base.n_unknown_fields++] = karstd_record_field(record, RECORD_TAG);
        else if (asked->has_chain && memcmp(record->head.chain, asked->chain, KARST_HASH_SIZE) != 0)
            return karstd_no_revision(asked->after, problem);
    }
    karstd_frame(frame, KARSTD_REPLY(asked->id, EDITS, edits, &body));
    return KARST_OK;
}

static karst_status read_history(karstd_errand *errand, const karstd_errand_view *view,
                                 karst_buffer *frame, karst_problem *problem)
{
    const history_errand *asked = KARSTD_OWNER(errand, history_errand, errand);
    uint64_t last =
        view->revision - asked->after < asked->limit ? view->revision : asked->after + asked->limit;
    karstd_records records = {0};
    karst_status status =
        karstd_store_read_records(view->cursor->store->db, view->cursor->world,
                                  asked->after ? asked->after : 1, last, &records, problem);
    if (status == KARST_OK)
        status = frame_history(asked, &records, 0, view->revision, frame, problem);
    karstd_records_free(&records);
    return status;
}

static void free_errand(karstd_errand *errand)
{
    free(errand);
}

/* Answers from the world's recent edits if they reach back far enough, or else from the log. */
static void answer_history(karstd_call *call)
{
    const karstd_world *world = call->watch.world;
    const history_errand *asked = KARSTD_OWNER(call->errand, history_errand, errand);
    size_t count = karstd_records_count(&world->recent),
           behind = (size_t)(world->head.revision - asked->after);
    size_t wanted = behind + (asked->has_chain && asked->after > 0);
    if (wanted > count) {
        karstd_call_run(call, call->errand);
        return;
    }
    karstd_output *replies = call->owner->replies;
    size_t before = replies->text.size;
    karst_status status = frame_history(asked, &world->recent, count - wanted, world->head.revision,
                                        &replies->text, &call->problem);
    replies->size += replies->text.size - before;
    karstd_call_end(call, status == KARST_OK ? NULL : &call->problem);
}

static void on_advanced(karstd_follower *follower)
{
    karstd_link_remove(&follower->link);
    answer_history(KARSTD_OWNER(follower, karstd_call, follower));
}

karst_status karstd_calls_get_edits(karstd_calls *calls, uint64_t id,
                                    const Karst__V1__GetEdits *request, karst_problem *problem)
{
    karstd_world *world =
        karstd_worlds_find(calls->batches->runtime->worlds, request->world, 0, problem);
    if (!world || karstd_world_check_id(world, request->world_id.data, request->world_id.len,
                                        problem) != KARST_OK)
        return problem->status;
    size_t chain_size = request->chain.len;
    if (chain_size != 0 && chain_size != KARST_HASH_SIZE)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "chain must be empty or have %d bytes",
                          KARST_HASH_SIZE);
    bool at_head = request->after_revision == world->head.revision;
    if (request->after_revision > world->head.revision ||
        (at_head && chain_size && memcmp(request->chain.data, world->head.chain, chain_size) != 0))
        return karstd_no_revision(request->after_revision, problem);
    karstd_call *call = karstd_calls_add(calls, id, world, problem);
    if (!call)
        return problem->status;
    history_errand *asked = karstd_alloc(sizeof *asked);
    *asked =
        (history_errand){{read_history, free_errand},
                         id,
                         request->after_revision,
                         request->limit && request->limit < PAGE_MAX ? request->limit : PAGE_MAX,
                         chain_size && !at_head};
    if (asked->has_chain)
        memcpy(asked->chain, request->chain.data, chain_size);
    call->errand = &asked->errand;
    if (at_head && request->wait)
        karstd_follow(&call->follower, world, on_advanced);
    else
        answer_history(call);
    return KARST_OK;
}

/* ---- GetZones ---- */

typedef struct zones_errand {
    karstd_errand errand;
    uint64_t id;
    size_t count;
    uint32_t max_version;
    karst_zone_key zones[];
} zones_errand;

static void write_zone(const karstd_errand_view *view, karst_zone_key zone, karst_buffer *snapshot)
{
    enum {
        FRAMING_BYTES = 64
    };
    karstd_cursor *cursor = view->cursor;
    const karst_edit_brick *bricks[KARST_ZONE_BRICKS] = {NULL};
    uint32_t slot;
    bool any =
        karstd_cursor_sum(
            cursor, karstd_place_above(karstd_place_of_brick(karst_brick_in(zone, 0)), &slot)) != 0;
    size_t capacity = FRAMING_BYTES;
    for (int32_t i = 0; any && i < KARST_ZONE_BRICKS; i++) {
        bricks[i] = cursor->diff.find(cursor, karst_brick_in(zone, i));
        capacity += bricks[i] ? karst_brick_size_max() : 0;
    }
    karst_writer out = {karstd_must(karst_buffer_reserve(snapshot, capacity)), capacity, 0};
    karst_snapshot_add(&out, karst_codec_scratch(view->codec), zone, bricks);
    snapshot->size += out.size;
}

static karst_status read_zones(karstd_errand *errand, const karstd_errand_view *view,
                               karst_buffer *frame, karst_problem *problem)
{
    const zones_errand *asked = KARSTD_OWNER(errand, zones_errand, errand);
    uint8_t head[32];
    karst_writer out = {head, sizeof head, 0};
    karst_snapshot_begin(&out, asked->max_version, view->terrain->plan, view->revision, false);
    karst_buffer snapshot = {0};
    karstd_append(&snapshot, head, out.size);
    Karst__V1__Zones body = KARST__V1__ZONES__INIT;
    for (; body.count < asked->count && snapshot.size < SNAPSHOT_BYTES; body.count++)
        write_zone(view, asked->zones[body.count], &snapshot);
    karst_compressed compressed;
    karst_status status = karst_codec_compress(
        view->codec, &(karst_plain){.content = {snapshot.bytes, snapshot.size}}, &compressed);
    karst_buffer_free(&snapshot);
    if (status != KARST_OK)
        return karst_fail(problem, status, "%s", karst_status_text(status));
    body.revision = view->revision;
    body.size = compressed.plain_size;
    body.data = (ProtobufCBinaryData){compressed.frame.size, (uint8_t *)compressed.frame.bytes};
    karstd_frame(frame, KARSTD_REPLY(asked->id, ZONES, zones, &body));
    return KARST_OK;
}

karst_status karstd_calls_get_zones(karstd_calls *calls, uint64_t id,
                                    const Karst__V1__GetZones *request, karst_problem *problem)
{
    karstd_world *world = karstd_worlds_find_known(calls->batches->runtime->worlds, request->world,
                                                   request->world_id.data, request->world_id.len,
                                                   request->min_revision, problem);
    if (!world)
        return problem->status;
    if (request->n_zones > ZONES_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE, "%zu zones are over the limit of %d",
                          request->n_zones, ZONES_MAX);
    for (size_t i = 0; i < request->n_zones; i++) {
        if (!karst_zone_valid(karst_zone_of_message(request->zones[i])))
            return karst_fail(problem, KARST_ERR_OUT_OF_RANGE, "zone %zu is outside the world",
                              i + 1);
    }
    karstd_call *call = karstd_calls_add(calls, id, world, problem);
    if (!call)
        return problem->status;
    zones_errand *asked = karstd_alloc(sizeof *asked + request->n_zones * sizeof(karst_zone_key));
    *asked = (zones_errand){
        {read_zones, free_errand}, id, request->n_zones, calls->protocol == 1 ? 1 : UINT32_MAX};
    for (size_t i = 0; i < asked->count; i++)
        asked->zones[i] = karst_zone_of_message(request->zones[i]);
    karstd_call_run(call, &asked->errand);
    return KARST_OK;
}

/* This file adapts the messages that change the ground, or follow its changes. */
#include "runtime/session/handlers.h"

#include "base/process.h"
#include "core/karst_store.h"
#include "proto/messages.h"
#include "runtime/session/replies.h"
#include "runtime/worlds/brick_pages.h"
#include "runtime/worlds/history.h"
#include "runtime/worlds/patch.h"

enum {
    PAGE_MAX = 256,   /* One reply has at most this many edits. */
    ZONES_MAX = 4096, /* One request names at most this many zones. */
    RECORD_TAG = 1    /* This is the field of the records, in Edited and in Edits. */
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
    /* A client that also waits for edits hears of its own that way first, if it keeps reading. */
    size_t budget = (size_t)call->owner->batches->runtime->env.settings.send_kb << 10;
    if (call->owner->replies->size < budget)
        karstd_calls_answer_stirred(call->owner, budget);
    ProtobufCMessageUnknownField record =
        karstd_record_field(outcome->record, RECORD_TAG, call->owner->protocol);
    Karst__V1__Edited body = {{&karst__v1__edited__descriptor, 1, &record},
                              .repeated = outcome->repeated};
    karst_bytes packed =
        outcome->detaches ? karstd_record_patch(outcome->record) : (karst_bytes){0};
    Karst__V1__Patch *patch =
        packed.size > 0 ? karstd_patch_unpack(packed, &(karst_problem){0}) : NULL;
    if (patch) {
        body.detached = patch->detached;
        body.n_detached = patch->n_detached;
    }
    if (record.data && (patch || packed.size == 0))
        karstd_output_add(call->owner->replies, KARSTD_REPLY(call->id, EDITED, edited, &body),
                          NULL);
    else
        call->owner->replies->lacks_memory = true;
    karst_message_free(patch);
    karstd_call_end(call, NULL);
}

static karst_status read_edit(const Karst__V1__Edit *request, karst_edit_request *edit,
                              karst_problem *problem)
{
    if (karst_edit_add_strokes(request->strokes, request->n_strokes, request->rules, edit,
                               problem) != KARST_OK)
        return problem->status;
    if (karst_edit_add_undo(request->undo, request->has_patch ? &request->patch : NULL, edit,
                            problem) != KARST_OK)
        return problem->status;
    edit->has_expected = request->condition_case == KARST__V1__EDIT__CONDITION_EXPECTED_REVISION;
    edit->expected_revision = edit->has_expected ? request->expected_revision : 0;
    edit->detach = request->detach;
    edit->dry_run = request->dry_run;
    edit->time_ms = request->time_ms;
    if (karst_edit_label("id", request->id, edit->id, problem) != KARST_OK)
        return problem->status;
    return karst_edit_label("actor", request->actor, edit->actor, problem);
}

karst_status karstd_calls_settle_rules(const karstd_calls *calls, Karst__V1__Edit *request,
                                       karst_problem *problem)
{
    uint32_t newest = calls->protocol == 1 ? 1 : KARST_RULES_NEWEST;
    if (request->rules > newest)
        return karst_fail(problem, KARST_ERR_VERSION, "protocol %u has no rules %u",
                          calls->protocol, request->rules);
    request->rules = request->rules ? request->rules : newest;
    return KARST_OK;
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
    if (call) {
        call->is_edit = true;
        call->change = karstd_runtime_edit(calls->batches->runtime, &calls->batches->caller, world,
                                           &edit, on_edited, call, problem);
    }
    karst_edit_free(&edit);
    if (call && !call->change)
        karstd_call_end(call, problem);
    return call ? KARST_OK : problem->status;
}

/* ---- GetEdits ---- */

static bool frame_history(uint64_t id, const karstd_history_page *page, karst_buffer *frame)
{
    ProtobufCMessageUnknownField fields[PAGE_MAX];
    for (size_t i = 0; i < page->count; i++) {
        fields[i] = karstd_record_field(page->records[i], RECORD_TAG, page->protocol);
        if (!fields[i].data)
            return false;
    }
    Karst__V1__Edits body = {{&karst__v1__edits__descriptor, (unsigned)page->count, fields},
                             .revision = page->revision,
                             .trimmed_before = page->trimmed_before,
                             .n_far_zones = 4 * page->far_zone_count,
                             .far_zones = (void *)page->far_zones};
    Karst__V1__EditRecord skipped = KARST__V1__EDIT_RECORD__INIT;
    if (page->last_skipped) {
        skipped.revision = page->last_skipped->revision;
        skipped.digest = page->last_skipped->digest;
        skipped.chain =
            (ProtobufCBinaryData){KARST_HASH_SIZE, (uint8_t *)page->last_skipped->chain};
        body.last_skipped = &skipped;
    }
    return karst_frame_append(frame, &KARSTD_REPLY(id, EDITS, edits, &body)->base);
}

static bool frame_with_patches(uint64_t id, const karstd_history_page *page, karst_buffer *frame)
{
    Karst__V1__EditRecord *records[PAGE_MAX];
    Karst__V1__Edits body = KARST__V1__EDITS__INIT;
    body.edits = records;
    body.revision = page->revision;
    body.trimmed_before = page->trimmed_before;
    for (size_t i = 0; i < page->count && (records[i] = karstd_record_unpack(page->records[i]));
         i++, body.n_edits++) {
        karst_bytes patch = karstd_record_patch(page->records[i]);
        records[i]->patch = (ProtobufCBinaryData){patch.size, (uint8_t *)patch.bytes};
    }
    bool fits = body.n_edits == page->count &&
                karst_frame_append(frame, &KARSTD_REPLY(id, EDITS, edits, &body)->base);
    for (size_t i = 0; i < body.n_edits; i++) {
        records[i]->patch = (ProtobufCBinaryData){0};
        karst_message_free(records[i]);
    }
    return fits;
}

static void answer_history(karstd_call *call)
{
    karst_buffer frame = {0};
    karst_problem problem;
    if (karstd_history_answer_recent(call->job, call->watch.world, &frame, &problem))
        karstd_call_answer(call, &frame, &problem);
    else
        karstd_call_run(call, call->job);
    karst_buffer_free(&frame);
}

/* One edit may stir a million calls, so each is looked at in its own session's turn, and answered
 * only when its client has room. */
static void on_advanced(karstd_follower *follower, const karstd_news *news)
{
    (void)news;
    karstd_call *call = KARSTD_OWNER(follower, karstd_call, follower);
    karstd_calls *calls = call->owner;
    karstd_link_remove(&follower->link);
    karstd_list_append(&calls->stirred, &call->in_queue);
    calls->batches->wake(calls->batches->context);
}

void karstd_calls_answer_stirred(karstd_calls *calls, size_t budget)
{
    if (karstd_link_alone(&calls->stirred))
        return;
    uint64_t turn_end = karstd_turn_end();
    do {
        karstd_call *call = KARSTD_OWNER(karstd_list_pop(&calls->stirred), karstd_call, in_queue);
        if (karstd_history_is_due(call->job, call->watch.world))
            answer_history(call);
        else
            karstd_follow(&call->follower, call->watch.world);
        if (karstd_link_alone(&calls->stirred))
            return;
    } while (calls->replies->size < budget && uv_hrtime() < turn_end);
    calls->batches->wake(calls->batches->context);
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
    karstd_zone_filter filter;
    if (request->filter && karstd_zone_filter_read(request->filter, &filter, problem) != KARST_OK)
        return problem->status;
    if (request->only && (request->wait || request->filter || chain_size))
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "'only' goes with neither wait, chain nor filter");
    if (request->with_patches && request->filter)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "with_patches does not go with filter");
    Karst__V1__EditFilter *only = request->only ? karst_filter_copy(request->only, problem) : NULL;
    karstd_call *call = only || !request->only ? karstd_calls_add(calls, id, world, problem) : NULL;
    if (!call) {
        karst_message_free(only);
        return problem->status;
    }
    karstd_history_def def = {request->after_revision,
                              request->limit && request->limit < PAGE_MAX ? request->limit
                                                                          : PAGE_MAX,
                              chain_size && !at_head,
                              .encode = request->with_patches ? frame_with_patches : frame_history,
                              .tag = id,
                              .filter = request->filter ? &filter : NULL,
                              .only = only,
                              .protocol = calls->protocol};
    /* Only its export names the world's id and no chain. It would write the edits without their
     * strokes, and call a file good that nobody can import. */
    def.needs_rules1 = calls->is_first_command && request->world_id.len && !chain_size;
    if (def.has_chain)
        memcpy(def.chain, request->chain.data, chain_size);
    call->job = karstd_history_job_new(&def);
    call->follower.advanced = on_advanced;
    bool is_trimmed = request->after_revision + !def.has_chain < world->first_revision;
    if (request->wait && !is_trimmed && !karstd_history_is_due(call->job, world))
        karstd_follow(&call->follower, world);
    else
        answer_history(call);
    return KARST_OK;
}

/* ---- GetZones ---- */

static bool frame_zones(uint64_t id, const karstd_snapshot *snapshot, karst_buffer *frame)
{
    Karst__V1__Zones body = KARST__V1__ZONES__INIT;
    body.revision = snapshot->revision;
    body.count = snapshot->zone_count;
    body.size = snapshot->plain_size;
    body.data =
        (ProtobufCBinaryData){snapshot->compressed.size, (uint8_t *)snapshot->compressed.bytes};
    return karst_frame_append(frame, &KARSTD_REPLY(id, ZONES, zones, &body)->base);
}

karst_status karstd_calls_get_zones(karstd_calls *calls, uint64_t id,
                                    const Karst__V1__GetZones *request, karst_problem *problem)
{
    karstd_world *world = karstd_worlds_find_known(calls->batches->runtime->worlds, request->world,
                                                   request->world_id.data, request->world_id.len,
                                                   request->min_revision, problem);
    if (!world)
        return problem->status;
    if (calls->protocol == 1 && karst_plan_recipe_version(world->terrain->plan) > 1)
        return karst_fail(problem, KARST_ERR_VERSION,
                          "a replica of protocol 1 cannot make the terrain of '%s'", world->name);
    if (request->n_zones > ZONES_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE, "%zu zones are over the limit of %d",
                          request->n_zones, ZONES_MAX);
    for (size_t i = 0; i < request->n_zones; i++) {
        if (!karst_zone_valid(karst_zone_of_message(request->zones[i])))
            return karst_fail(problem, KARST_ERR_OUT_OF_RANGE, "zone %zu is outside the world",
                              i + 1);
    }
    karstd_snapshot_def def = {{0}, calls->protocol == 1 ? 1 : UINT32_MAX, frame_zones, id};
    size_t size = request->n_zones * sizeof(karst_zone_key);
    karst_zone_key *zones = (void *)karst_buffer_reserve(&def.zones, size);
    if (!zones)
        return karstd_no_memory("the list of zones", problem);
    for (size_t i = 0; i < request->n_zones; i++)
        zones[i] = karst_zone_of_message(request->zones[i]);
    def.zones.size = size;
    return karstd_calls_read(calls, id, world, karstd_snapshot_job_new(def), problem);
}

/* ---- GetBricks ---- */

static bool frame_bricks(uint64_t id, const Karst__V1__Bricks *page, karst_buffer *frame)
{
    return karst_frame_append(frame,
                              &KARSTD_REPLY(id, BRICKS, bricks, (Karst__V1__Bricks *)page)->base);
}

karst_status karstd_calls_get_bricks(karstd_calls *calls, uint64_t id,
                                     const Karst__V1__GetBricks *request, karst_problem *problem)
{
    karstd_world *world =
        karstd_worlds_find_known(calls->batches->runtime->worlds, request->world,
                                 request->world_id.data, request->world_id.len, 0, problem);
    karst_brick_key after;
    if (!world ||
        (request->after && karstd_brick_key_read(request->after, &after, problem) != KARST_OK))
        return problem->status;
    return karstd_calls_read(
        calls, id, world,
        karstd_brick_page_job_new(request->after ? &after : NULL, frame_bricks, id), problem);
}

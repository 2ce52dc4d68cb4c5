#include "runtime/worlds/sequencer.h"

#include <inttypes.h>

#include "base/process.h"
#include "proto/access/limits.h"

enum {
    REPLAY_PAGE = 64,
    /* One replay takes about this long, so that other worlds' edits go on. */
    REPLAY_NANOSECONDS = 8000000
};

void karstd_sequencer_init(karstd_sequencer *sequencer, karstd_baker *baker, karstd_world *world,
                           const karstd_head *head)
{
    *sequencer = (karstd_sequencer){baker, world, *head, *head};
    karstd_link_init(&sequencer->in_commit);
    karstd_delta_init(&sequencer->delta, baker->cache);
}

void karstd_sequencer_free(karstd_sequencer *sequencer)
{
    karstd_sequencer_reject(sequencer);
    karstd_delta_free(&sequencer->delta);
    karstd_protection_hold(&sequencer->protection, NULL);
}

/* ---- Baking ---- */

/* Ends an edit, and leaves only its draft and its outcome. */
static void reset_progress(karstd_baker *baker)
{
    baker->progress = (karst_bake_progress){baker->progress.should_pause, baker->progress.context};
    karstd_undo_free(baker->undo);
    karstd_detaching_free(baker->detaching);
    karst_buffer_free(&baker->packed_patch);
    karst_message_free(baker->patch);
    baker->undo = NULL;
    baker->detaching = NULL;
    baker->patch = NULL;
    karstd_copying_free(&baker->copying);
}

void karstd_baker_drop(karstd_baker *baker)
{
    karstd_delta_clear(&baker->draft, false);
    reset_progress(baker);
}

void karstd_baker_free(karstd_baker *baker)
{
    reset_progress(baker);
    karstd_delta_free(&baker->draft);
}

/* This is an edit to bake: a new one, or one from the log. */
typedef struct task {
    const karst_stroke2 *strokes;
    uint32_t count;
    karst_bytes patch;
    const karst_edit_request *request; /* It is NULL in a replay, which counts nothing. */
} task;

static bool work_out_patch(karstd_sequencer *sequencer, const karst_edit_request *edit,
                           karstd_slice *slice)
{
    karstd_baker *baker = sequencer->baker;
    if (edit->detach) {
        baker->detaching = baker->detaching ? baker->detaching : karstd_detaching_new();
        return karstd_detaching_run(baker->detaching, slice, &baker->packed_patch);
    }
    baker->undo = baker->undo ? baker->undo : karstd_undo_new();
    karstd_log log = {&sequencer->pending, sequencer->head.revision};
    return karstd_undo_make(baker->undo, edit, &log, slice, &baker->packed_patch);
}

/* Works out the patch, unless the edit brings it. Tells whether that is done. */
static bool make_patch(karstd_sequencer *sequencer, const task *edit, karstd_slice *slice)
{
    karstd_baker *baker = sequencer->baker;
    const karst_edit_request *request = edit->request;
    karst_bytes packed = edit->patch;
    if (request && karst_edit_makes_patch(request) && !request->has_patch) {
        if (!work_out_patch(sequencer, request, slice))
            return false;
        packed = (karst_bytes){baker->packed_patch.bytes, baker->packed_patch.size};
    }
    if (packed.size > 0 && !(baker->patch = karstd_patch_unpack(packed, slice->cursor->problem)))
        slice->cursor->status = slice->cursor->problem->status;
    return slice->cursor->status == KARST_OK;
}

/* Tells whether the draft has all of the edit's bricks. */
static bool bake_bricks(karstd_sequencer *sequencer, const task *edit, karstd_cursor *cursor)
{
    karstd_baker *baker = sequencer->baker;
    karstd_slice slice = {cursor,
                          &baker->draft,
                          sequencer->world->terrain->plan,
                          baker->scratch,
                          &baker->progress,
                          edit->request ? &edit->request->restraints : NULL,
                          sequencer->protection};
    karstd_delta_bake(&baker->draft, cursor, slice.plan, baker->scratch, edit->strokes, edit->count,
                      edit->request != NULL, &baker->outcome, &baker->progress);
    if (cursor->status != KARST_OK || baker->progress.strokes_done < edit->count ||
        (!baker->patch && !make_patch(sequencer, edit, &slice)))
        return false;
    return !baker->patch || karstd_patch_copy(baker->patch, &slice, &baker->copying,
                                              edit->request ? &baker->outcome : NULL);
}

/* Once it sets `*is_done`, the new nodes are in the baker's draft, and the caller ends the edit. */
static karst_status bake(karstd_sequencer *sequencer, const task *edit, bool *is_done,
                         uint64_t *digest, karst_problem *problem)
{
    karstd_baker *baker = sequencer->baker;
    uint64_t start = uv_hrtime();
    karstd_cursor cursor;
    karstd_cursor_open(&cursor, baker->cache, baker->store, sequencer->world->number,
                       sequencer->head.digest, problem);
    *is_done = bake_bricks(sequencer, edit, &cursor);
    *digest = *is_done ? karstd_delta_finish(&baker->draft, &cursor) : 0;
    sequencer->bake_nanoseconds +=
        karstd_time_stage(baker->cache->metrics, KARSTD_STAGE_BAKE, start) - start;
    karst_status status = karstd_cursor_close(&cursor);
    if (status != KARST_OK)
        karstd_baker_drop(baker);
    return status;
}

static void make_pending(karstd_sequencer *sequencer, karstd_record *record)
{
    karstd_baker *baker = sequencer->baker;
    baker->pending_bytes -= sequencer->delta.bytes;
    karstd_delta_merge(&sequencer->delta, &baker->draft);
    baker->pending_bytes += sequencer->delta.bytes;
    karstd_records_add(&sequencer->pending, karstd_record_retain(record));
    sequencer->head = record->head;
    reset_progress(baker);
}

static karst_status replay_one(karstd_sequencer *sequencer, karstd_record *record,
                               karst_problem *problem)
{
    karst_edit_record *edit = karstd_record_open(record);
    if (!edit)
        return karstd_no_memory("a stored edit", problem);
    uint64_t digest = 0;
    bool is_done = false;
    karst_status status =
        bake(sequencer, &(task){edit->strokes2, edit->stroke_count, karstd_record_patch(record)},
             &is_done, &digest, problem);
    record->has_changed = edit->has_changed;
    record->changed = edit->changed;
    free(edit);
    if (status != KARST_OK || !is_done)
        return status;
    if (digest != record->head.digest) {
        karstd_baker_drop(sequencer->baker);
        return karstd_damaged(sequencer->baker->store->db, problem,
                              "an edit does not give its digest again");
    }
    make_pending(sequencer, record);
    return KARST_OK;
}

karst_status karstd_sequencer_replay(karstd_sequencer *sequencer, uint64_t last,
                                     karst_problem *problem)
{
    uint64_t first = sequencer->head.revision + 1, deadline = uv_hrtime() + REPLAY_NANOSECONDS;
    uint64_t more = karstd_baker_is_paused(sequencer->baker) ? 0 : REPLAY_PAGE - 1;
    karstd_records page = {0};
    karst_status status =
        karstd_store_read_records(sequencer->baker->store->db, sequencer->world->number, first,
                                  last - first < more ? last : first + more, &page, problem);
    for (size_t i = 0; i < karstd_records_count(&page) && status == KARST_OK; i++) {
        status = replay_one(sequencer, karstd_records_at(&page, i), problem);
        if (karstd_baker_is_paused(sequencer->baker) || uv_hrtime() >= deadline)
            break;
    }
    karstd_records_free(&page);
    return status;
}

static karst_status find_earlier(const karstd_sequencer *sequencer, const char *id,
                                 karstd_record **record, karst_problem *problem)
{
    for (size_t i = 0; i < karstd_records_count(&sequencer->pending); i++) {
        if (strcmp(karstd_records_at(&sequencer->pending, i)->id, id) == 0) {
            *record = karstd_record_retain(karstd_records_at(&sequencer->pending, i));
            return KARST_OK;
        }
    }
    return karstd_store_find_record(sequencer->baker->store->db, sequencer->world->number, id,
                                    record, problem);
}

static karst_status check_repeat(const karst_edit_request *edit, const karstd_record *record,
                                 karst_problem *problem)
{
    karst_edit_record *earlier = karstd_record_open(record);
    if (!earlier)
        return karstd_no_memory("the earlier edit", problem);
    /* The client may have been upgraded between its tries, so the rules do not count. */
    bool same = earlier->stroke_count == karst_edit_count(edit) &&
                earlier->detach == edit->detach && karst_filters_equal(earlier->undo, edit->undo);
    for (uint32_t i = 0; same && i < earlier->stroke_count; i++) {
        karst_stroke2 stroke = karst_edit_strokes(edit)[i];
        stroke.rules = earlier->rules;
        same = memcmp(&earlier->strokes2[i], &stroke, sizeof stroke) == 0;
    }
    free(earlier);
    return same ? KARST_OK
                : karst_fail(problem, KARST_ERR_ID_REUSED,
                             "the id '%s' belongs to revision %" PRIu64 ", which has other strokes",
                             edit->id, record->head.revision);
}

/* Returns NULL if there is no memory. */
static karstd_record *describe_draft(const karstd_sequencer *sequencer,
                                     const karst_edit_request *edit, const karstd_head *head)
{
    karst_buffer zones = {0};
    const karstd_link *replacements = &sequencer->baker->draft.replacements;
    for (const karstd_link *link = replacements->next; link != replacements && !edit->dry_run;
         link = link->next) {
        const karstd_replacement *replacement = KARSTD_OWNER(link, karstd_replacement, link);
        if (replacement->place.level != KARSTD_ZONE_LEVEL)
            continue;
        karst_zone_key key = karst_zone_of(karstd_brick_of_place(replacement->place));
        Karst__V1__ZoneSum zone = {PROTOBUF_C_MESSAGE_INIT(&karst__v1__zone_sum__descriptor),
                                   (uint32_t)key.lod,
                                   key.x,
                                   key.y,
                                   key.z,
                                   karstd_edit_node_sum(replacement->after)};
        if (!karst_buffer_append(&zones, &zone, sizeof zone)) {
            karst_buffer_free(&zones);
            return NULL;
        }
    }
    karstd_record *record =
        karstd_record_new(edit, head, &sequencer->baker->outcome, &zones,
                          &sequencer->baker->draft.props, sequencer->baker->patch);
    karst_buffer_free(&zones);
    return record;
}

/* It sets `*record` if the edit is a repeat. */
static karst_status check_conditions(const karstd_sequencer *sequencer,
                                     const karst_edit_request *edit, karstd_record **record,
                                     karst_problem *problem)
{
    if (edit->id[0] && find_earlier(sequencer, edit->id, record, problem) != KARST_OK)
        return problem->status;
    if (*record)
        return check_repeat(edit, *record, problem);
    if (edit->restraints.refusal.status != KARST_OK) {
        *problem = edit->restraints.refusal;
        return problem->status;
    }
    if (edit->restraints.heeds_protection &&
        karstd_protection_check(sequencer->protection, edit, problem) != KARST_OK)
        return problem->status;
    if (edit->has_expected && edit->expected_revision != sequencer->head.revision)
        return karst_fail(problem, KARST_ERR_CONFLICT,
                          "the world is at revision %" PRIu64 ", not at the expected %" PRIu64,
                          sequencer->head.revision, edit->expected_revision);
    return KARST_OK;
}

static karst_status check_outcome(const karstd_sequencer *sequencer, const karst_edit_request *edit,
                                  karst_problem *problem)
{
    const karst_outcome *outcome = &sequencer->baker->outcome;
    if (edit->undo && outcome->has_changed &&
        karst_limits_check_span(&edit->restraints, &outcome->changed, problem) != KARST_OK)
        return problem->status;
    return karst_limits_check_outcome(&edit->restraints, sequencer->world->terrain->plan, outcome,
                                      problem);
}

karst_status karstd_sequencer_edit(karstd_sequencer *sequencer, const karst_edit_request *edit,
                                   karstd_record **record, bool *repeated, karst_problem *problem)
{
    *record = NULL;
    karst_status status = karstd_baker_is_paused(sequencer->baker)
                              ? KARST_OK
                              : check_conditions(sequencer, edit, record, problem);
    *repeated = *record != NULL;
    if (*repeated || status != KARST_OK)
        return status;
    karstd_head next = sequencer->head;
    task own = {karst_edit_strokes(edit),
                karst_edit_count(edit),
                {edit->patch.bytes, edit->patch.size},
                edit};
    bool is_done = false;
    status = bake(sequencer, &own, &is_done, &next.digest, problem);
    if (status != KARST_OK || !is_done)
        return status;
    if (check_outcome(sequencer, edit, problem) != KARST_OK) {
        karstd_baker_drop(sequencer->baker);
        return problem->status;
    }
    next.revision++;
    karstd_chain_add_edit(next.chain, edit);
    *record = describe_draft(sequencer, edit, edit->dry_run ? &sequencer->head : &next);
    if (edit->dry_run || !*record)
        karstd_baker_drop(sequencer->baker);
    else
        make_pending(sequencer, *record);
    return *record ? KARST_OK : karstd_no_memory("the edit", problem);
}

/* ---- From a worker to the writer ---- */

void karstd_sequencer_hand_over(karstd_sequencer *sequencer, karstd_baked *baked)
{
    *baked = (karstd_baked){sequencer->committed_head, karstd_protection_sum(sequencer->protection),
                            .nanoseconds = sequencer->bake_nanoseconds};
    size_t count = karstd_records_count(&sequencer->pending);
    for (size_t i = count - (size_t)(sequencer->head.revision - baked->base.revision); i < count;
         i++)
        karstd_records_add(&baked->records,
                           karstd_record_retain(karstd_records_at(&sequencer->pending, i)));
    sequencer->baker->pending_bytes -= sequencer->delta.bytes;
    karstd_delta_init(&baked->delta, sequencer->baker->cache);
    karstd_delta_merge(&baked->delta, &sequencer->delta);
    sequencer->committed_head = sequencer->head;
    sequencer->bake_nanoseconds = 0;
}

void karstd_sequencer_forget(karstd_sequencer *sequencer, uint64_t revision)
{
    size_t count = 0;
    while (count < karstd_records_count(&sequencer->pending) &&
           karstd_records_at(&sequencer->pending, count)->head.revision <= revision)
        count++;
    karstd_records_drop_first(&sequencer->pending, count);
}

void karstd_sequencer_restart(karstd_sequencer *sequencer, const karstd_head *head)
{
    sequencer->committed_head = *head;
    karstd_sequencer_reject(sequencer);
}

bool karstd_sequencer_take_over(karstd_sequencer *sequencer, karstd_baked *baked)
{
    if (memcmp(&baked->base, &sequencer->head, sizeof baked->base) != 0 ||
        baked->protection != karstd_protection_sum(sequencer->protection))
        return false;
    sequencer->baker->pending_bytes -= sequencer->delta.bytes;
    karstd_delta_merge(&sequencer->delta, &baked->delta);
    sequencer->baker->pending_bytes += sequencer->delta.bytes;
    sequencer->bake_nanoseconds += baked->nanoseconds;
    for (size_t i = 0; i < karstd_records_count(&baked->records); i++) {
        karstd_record *record = karstd_records_at(&baked->records, i);
        karstd_records_add(&sequencer->pending, karstd_record_retain(record));
        sequencer->head = record->head;
    }
    return true;
}

void karstd_baked_free(karstd_baked *baked)
{
    karstd_records_free(&baked->records);
    karstd_delta_free(&baked->delta);
}

/* ---- After the commit ---- */

karstd_accepted karstd_sequencer_accept(karstd_sequencer *sequencer)
{
    karstd_accepted accepted = {sequencer->pending, &sequencer->delta, sequencer->bake_nanoseconds};
    sequencer->pending = (karstd_records){0};
    sequencer->bake_nanoseconds = 0;
    sequencer->committed_head = sequencer->head;
    sequencer->baker->pending_bytes -= sequencer->delta.bytes;
    karstd_delta_retire(&sequencer->delta, &sequencer->world->versions, sequencer->head.revision);
    return accepted;
}

void karstd_sequencer_reject(karstd_sequencer *sequencer)
{
    sequencer->head = sequencer->committed_head;
    sequencer->bake_nanoseconds = 0;
    sequencer->baker->pending_bytes -= sequencer->delta.bytes;
    karstd_delta_clear(&sequencer->delta, false);
    karstd_records_free(&sequencer->pending);
}

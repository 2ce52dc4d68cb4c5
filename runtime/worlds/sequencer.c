#include "runtime/worlds/sequencer.h"

#include <inttypes.h>

#include "base/process.h"

enum {
    REPLAY_PAGE = 256,
    REPLAY_NANOSECONDS = 20000000 /* Of one step, so that other worlds' edits go on. */
};

/* The log's own word on the checkpoint must agree with the stored head, and with the stored root.
 */
static karst_status read_checkpoint(karstd_workshop *shop, uint64_t world,
                                    const karstd_stored_head *stored, karstd_head *head,
                                    karst_problem *problem)
{
    if (karstd_store_read_head_at(shop->shelf.db, world, stored->checkpoint, head, problem) !=
        KARST_OK)
        return problem->status;
    if (head->digest != stored->digest)
        return karstd_damaged(shop->shelf.db, problem, "a checkpoint disagrees with the log");
    karstd_cursor cursor;
    karstd_cursor_open(&cursor, shop->parts, &shop->shelf, world, head->digest, problem);
    karstd_cursor_sum(&cursor, karstd_place_of_brick((karst_brick_key){0}));
    return karstd_cursor_close(&cursor);
}

karstd_edit_lane *karstd_lane_open(karstd_workshop *shop, karstd_world *world, uint64_t *last,
                                   karst_problem *problem)
{
    karstd_stored_head stored = {0};
    karstd_head head = {0};
    uint32_t connection = shop->shelf.db->connections;
    if (karstd_store_read_head(shop->shelf.db, world->number, &stored, problem) != KARST_OK ||
        read_checkpoint(shop, world->number, &stored, &head, problem) != KARST_OK)
        return NULL;
    karstd_edit_lane *lane = karstd_alloc(sizeof *lane);
    *lane = (karstd_edit_lane){shop,
                               world,
                               .head = head,
                               .stored_head = head,
                               .checkpoint = stored.checkpoint,
                               .checked_on = connection};
    karstd_link_init(&lane->in_keeper);
    karstd_link_init(&lane->in_round);
    karstd_changes_init(&lane->grouped, shop->parts);
    karstd_changes_init(&lane->unsaved, shop->parts);
    world->versions.parts = shop->parts;
    world->lane = lane;
    *last = stored.revision;
    return lane;
}

void karstd_lane_free(karstd_edit_lane *lane)
{
    karstd_lane_drop_group(lane);
    lane->shop->held_bytes -= lane->unsaved.bytes;
    karstd_changes_free(&lane->grouped);
    karstd_changes_free(&lane->unsaved);
    karstd_link_remove(&lane->in_keeper);
    lane->world->lane = NULL;
    free(lane);
}

/* ---- Baking ---- */

/* Leaves the new parts in the workshop's draft, unless it fails. */
static karst_status bake(karstd_edit_lane *lane, const karst_stroke *strokes, uint32_t count,
                         bool counting, karst_outcome *outcome, uint64_t *digest,
                         karst_problem *problem)
{
    karstd_workshop *shop = lane->shop;
    uint64_t start = uv_hrtime();
    karstd_cursor cursor;
    karstd_cursor_open(&cursor, shop->parts, &shop->shelf, lane->world->number, lane->head.digest,
                       problem);
    *digest = karstd_changes_bake(&shop->draft, &cursor, lane->world->terrain->plan, shop->scratch,
                                  strokes, count, counting, outcome);
    lane->replay_nanoseconds +=
        karstd_time_stage(shop->parts->metrics, KARSTD_STAGE_BAKE, start) - start;
    karst_status status = karstd_cursor_close(&cursor);
    if (status != KARST_OK)
        karstd_changes_clear(&shop->draft, false);
    return status;
}

static void merge(karstd_workshop *shop, karstd_changes *earlier, karstd_changes *later)
{
    shop->held_bytes -= earlier->bytes;
    karstd_changes_merge(earlier, later);
    shop->held_bytes += earlier->bytes;
}

static void join_group(karstd_edit_lane *lane, karstd_record *record)
{
    merge(lane->shop, &lane->grouped, &lane->shop->draft);
    karstd_records_add(&lane->group, karstd_record_retain(record));
    lane->head = record->head;
}

static karst_status replay_one(karstd_edit_lane *lane, karstd_record *record,
                               karst_problem *problem)
{
    karst_edit_record *edit = karstd_record_open(record);
    karst_outcome outcome;
    uint64_t digest = 0;
    karst_status status =
        bake(lane, edit->strokes, edit->stroke_count, false, &outcome, &digest, problem);
    record->has_changed = edit->has_changed;
    record->changed = edit->changed;
    free(edit);
    if (status != KARST_OK)
        return status;
    if (digest != record->head.digest) {
        karstd_changes_clear(&lane->shop->draft, false);
        return karstd_damaged(lane->shop->shelf.db, problem,
                              "an edit does not give its digest again");
    }
    join_group(lane, record);
    return KARST_OK;
}

karst_status karstd_lane_replay(karstd_edit_lane *lane, uint64_t last, karst_problem *problem)
{
    uint64_t first = lane->head.revision + 1, deadline = uv_hrtime() + REPLAY_NANOSECONDS;
    karstd_records page = {0};
    karst_status status = karstd_store_read_records(
        lane->shop->shelf.db, lane->world->number, first,
        last - first < REPLAY_PAGE ? last : first + REPLAY_PAGE - 1, &page, problem);
    for (size_t i = 0; i < karstd_records_count(&page) && status == KARST_OK &&
                       (i == 0 || uv_hrtime() < deadline);
         i++)
        status = replay_one(lane, karstd_records_at(&page, i), problem);
    karstd_records_free(&page);
    return status;
}

static karst_status find_earlier(const karstd_edit_lane *lane, const char *id,
                                 karstd_record **record, karst_problem *problem)
{
    for (size_t i = 0; i < karstd_records_count(&lane->group); i++) {
        if (strcmp(karstd_records_at(&lane->group, i)->id, id) == 0) {
            *record = karstd_record_retain(karstd_records_at(&lane->group, i));
            return KARST_OK;
        }
    }
    return karstd_store_find_record(lane->shop->shelf.db, lane->world->number, id, record, problem);
}

static karst_status check_repeat(const karst_edit_request *edit, const karstd_record *record,
                                 karst_problem *problem)
{
    karst_edit_record *earlier = karstd_record_open(record);
    bool same = earlier->stroke_count == karst_edit_count(edit) &&
                memcmp(earlier->strokes, edit->strokes.bytes, edit->strokes.size) == 0;
    free(earlier);
    return same ? KARST_OK
                : karst_fail(problem, KARST_ERR_ID_REUSED,
                             "the id '%s' belongs to revision %" PRIu64 ", which has other strokes",
                             edit->id, record->head.revision);
}

static karstd_record *describe_draft(const karstd_edit_lane *lane, const karst_edit_request *edit,
                                     const karstd_head *head, const karst_outcome *outcome)
{
    karst_buffer zones = {0};
    const karstd_link *swaps = &lane->shop->draft.swaps;
    for (const karstd_link *link = swaps->next; link != swaps && !edit->dry_run;
         link = link->next) {
        const karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        if (swap->place.level != KARSTD_ZONE_LEVEL)
            continue;
        karst_zone_key key = karst_zone_of(karstd_brick_of_place(swap->place));
        Karst__V1__ZoneSum zone = {PROTOBUF_C_MESSAGE_INIT(&karst__v1__zone_sum__descriptor),
                                   (uint32_t)key.lod,
                                   key.x,
                                   key.y,
                                   key.z,
                                   karstd_part_sum(swap->after)};
        karstd_append(&zones, &zone, sizeof zone);
    }
    karstd_record *record = karstd_record_new(edit, head, outcome, &zones);
    karst_buffer_free(&zones);
    return record;
}

karst_status karstd_lane_edit(karstd_edit_lane *lane, const karst_edit_request *edit,
                              karstd_record **record, bool *repeated, karst_problem *problem)
{
    *record = NULL;
    if (edit->id[0] && find_earlier(lane, edit->id, record, problem) != KARST_OK)
        return problem->status;
    *repeated = *record != NULL;
    if (*repeated)
        return check_repeat(edit, *record, problem);
    if (edit->has_expected && edit->expected_revision != lane->head.revision)
        return karst_fail(problem, KARST_ERR_CONFLICT,
                          "the world is at revision %" PRIu64 ", not at the expected %" PRIu64,
                          lane->head.revision, edit->expected_revision);
    karst_outcome outcome;
    karstd_head next = lane->head;
    if (bake(lane, karst_edit_strokes(edit), karst_edit_count(edit), true, &outcome, &next.digest,
             problem) != KARST_OK)
        return problem->status;
    next.revision++;
    karstd_chain_extend(next.chain, edit->id, edit->actor, karst_edit_strokes(edit),
                        karst_edit_count(edit));
    *record = describe_draft(lane, edit, edit->dry_run ? &lane->head : &next, &outcome);
    if (edit->dry_run)
        karstd_changes_clear(&lane->shop->draft, false);
    else
        join_group(lane, *record);
    return KARST_OK;
}

/* ---- Keeping ---- */

karstd_records karstd_lane_keep_group(karstd_edit_lane *lane)
{
    karstd_records kept = lane->group;
    lane->group = (karstd_records){0};
    lane->stored_head = lane->head;
    lane->shop->held_bytes -= lane->grouped.bytes;
    karstd_changes_retire(&lane->grouped, &lane->world->versions, lane->head.revision);
    merge(lane->shop, &lane->unsaved, &lane->grouped);
    return kept;
}

void karstd_lane_drop_group(karstd_edit_lane *lane)
{
    lane->head = lane->stored_head;
    lane->shop->held_bytes -= lane->grouped.bytes;
    karstd_changes_clear(&lane->grouped, false);
    karstd_records_free(&lane->group);
}

/* Locks the world, and finds the revision up to which some node has stored its parts. */
static karst_status share_checkpoint(const karstd_edit_lane *lane, uint64_t *stored_up_to,
                                     karst_problem *problem)
{
    karstd_db *db = lane->shop->shelf.db;
    karstd_stored_head stored = {0};
    karst_status status = karstd_store_lock_head(db, lane->world->number, true, &stored, problem);
    *stored_up_to = stored.checkpoint;
    if (status != KARST_OK && status != KARST_ERR_NO_WORLD)
        return status;
    if (status != KARST_OK || lane->is_stale || lane->checked_on != db->connections ||
        stored.checkpoint > lane->head.revision)
        return karst_fail(problem, KARST_ERR_CONFLICT, "the world has changed meanwhile");
    return KARST_OK;
}

karst_status karstd_lane_checkpoint(karstd_edit_lane *lane, karst_problem *problem)
{
    karstd_workshop *shop = lane->shop;
    uint64_t start = uv_hrtime(), world = lane->world->number;
    karst_status status = karstd_db_begin(shop->shelf.db, problem);
    uint64_t stored_up_to = lane->checkpoint;
    if (status == KARST_OK && shop->shelf.db->is_shared)
        status = share_checkpoint(lane, &stored_up_to, problem);
    const karstd_link *swaps = &lane->unsaved.swaps;
    for (const karstd_link *link = swaps->next; link != swaps && status == KARST_OK;
         link = link->next) {
        const karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        if (swap->revision > stored_up_to)
            status = karstd_shelf_write(&shop->shelf, shop->scratch, world, swap->place,
                                        swap->after, problem);
    }
    if (status == KARST_OK)
        status =
            karstd_shelf_mark(&shop->shelf, world, lane->head.revision, lane->head.digest, problem);
    if (karstd_db_conclude(shop->shelf.db, status, problem) != KARST_OK)
        return problem->status;
    shop->held_bytes -= lane->unsaved.bytes;
    karstd_changes_clear(&lane->unsaved, true);
    lane->checkpoint = lane->head.revision;
    lane->replay_nanoseconds = 0;
    karstd_time_stage(shop->parts->metrics, KARSTD_STAGE_CHECKPOINT, start);
    return KARST_OK;
}

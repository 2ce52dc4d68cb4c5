/* Group commits, and when to write checkpoints. */
#include "server/worlds/keeper.h"

#include "server/base/process.h"

enum {
    /* A group ends at either of these, so that its first edit does not wait for long. */
    GROUP_EDITS = 256,
    GROUP_NANOSECONDS = 20000000,
    /* A checkpoint is due when a restart would spend this long on the edits after the last one. */
    REPLAY_NANOSECONDS = 200000000,
    RETRY_NANOSECONDS = 1000000000
};

/* Parts that are in no checkpoint cannot be dropped from the cache. At a quarter of it they are
 * written. If that fails, edits are refused from a half on. */
static bool holds_share(const karstd_keeper *keeper, size_t divisor)
{
    return keeper->shop.held_bytes >= keeper->shop.parts->capacity / divisor;
}

static karst_status bake_edit(karstd_keeper *keeper, karstd_change *change, karstd_link *lanes)
{
    karstd_edit_lane *lane = change->world->lane;
    karstd_outcome *outcome = &change->outcome;
    if (!lane)
        return karstd_no_world(change->world->name, &outcome->problem);
    if (keeper->next_checkpoint_at && holds_share(keeper, 2))
        return karst_fail(&outcome->problem, KARST_ERR_STORAGE, "edits wait for a checkpoint: %s",
                          keeper->last_failure.message);
    if (karstd_link_alone(&lane->in_round))
        karstd_list_append(lanes, &lane->in_round);
    return karstd_lane_edit(lane, &change->edit, &outcome->record, &outcome->repeated,
                            &outcome->problem);
}

static karst_status commit(const karstd_keeper *keeper, const karstd_link *lanes,
                           karst_problem *problem)
{
    uint64_t start = uv_hrtime();
    karstd_db *db = keeper->shop.shelf.db;
    karst_status status = KARST_OK;
    bool begun = false;
    for (const karstd_link *link = lanes->next; link != lanes && status == KARST_OK;
         link = link->next) {
        const karstd_edit_lane *lane = KARSTD_OWNER(link, karstd_edit_lane, in_round);
        if (karstd_records_count(&lane->group) == 0)
            continue;
        status = begun ? KARST_OK : karstd_db_begin(db, problem);
        begun = true;
        if (status == KARST_OK)
            status = karstd_store_append(db, lane->world->number, &lane->group, problem);
    }
    if (!begun)
        return KARST_OK;
    status = karstd_db_conclude(db, status, problem);
    karstd_time_stage(keeper->metrics, KARSTD_STAGE_COMMIT, start);
    return status;
}

static void announce(const karstd_keeper *keeper, karstd_edit_lane *lane, karstd_link *finished)
{
    karstd_count(keeper->metrics, KARSTD_EDITS, (int64_t)karstd_records_count(&lane->group));
    karstd_change *advance = karstd_alloc(sizeof *advance);
    advance->kind = KARSTD_ADVANCE;
    advance->world = lane->world;
    advance->records = karstd_lane_keep_group(lane);
    karstd_list_prepend(finished, &advance->link);
}

void karstd_keeper_run_edits(karstd_keeper *keeper)
{
    karstd_link round, lanes;
    karstd_link_init(&round);
    karstd_link_init(&lanes);
    uint64_t deadline = uv_hrtime() + GROUP_NANOSECONDS;
    karstd_change *change;
    for (int count = 0; count < GROUP_EDITS &&
                        (count == 0 || (uv_hrtime() < deadline && !holds_share(keeper, 2))) &&
                        (change = karstd_keeper_take(keeper, &keeper->edits));
         count++) {
        change->outcome.problem.status = bake_edit(keeper, change, &lanes);
        if (change->outcome.problem.status == KARST_ERR_STORAGE)
            karstd_count(keeper->metrics, KARSTD_STORE_ERRORS, 1);
        karstd_list_append(&round, &change->link);
    }
    karst_problem problem;
    bool stored = commit(keeper, &lanes, &problem) == KARST_OK;
    if (!stored) /* Dry runs and refusals too may rest on edits that are now gone. */
        karstd_keeper_complain(keeper, &problem);
    for (karstd_link *link = round.next; !stored && link != &round; link = link->next)
        KARSTD_OWNER(link, karstd_change, link)->outcome.problem = problem;
    for (karstd_link *link; (link = karstd_list_pop(&lanes));) {
        karstd_edit_lane *lane = KARSTD_OWNER(link, karstd_edit_lane, in_round);
        if (stored && karstd_records_count(&lane->group) > 0)
            announce(keeper, lane, &round);
        else
            karstd_lane_drop_group(lane);
    }
    if (!karstd_link_alone(&round))
        karstd_keeper_finish(keeper, &round);
}

void karstd_keeper_checkpoint(karstd_keeper *keeper, bool all)
{
    if (!all && uv_hrtime() < keeper->next_checkpoint_at)
        return;
    all |= holds_share(keeper, 4);
    keeper->next_checkpoint_at = 0;
    for (karstd_link *link = keeper->lanes.next; link != &keeper->lanes; link = link->next) {
        karstd_edit_lane *lane = KARSTD_OWNER(link, karstd_edit_lane, in_keeper);
        karst_problem problem;
        if (lane->checkpoint == lane->head.revision ||
            (!all && lane->replay_nanoseconds < REPLAY_NANOSECONDS) ||
            karstd_lane_checkpoint(lane, &problem) == KARST_OK)
            continue;
        karstd_keeper_complain(keeper, &problem);
        keeper->next_checkpoint_at = uv_hrtime() + RETRY_NANOSECONDS;
        return;
    }
}

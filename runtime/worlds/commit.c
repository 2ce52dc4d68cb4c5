/* Group commits, and when to write checkpoints. */
#include "runtime/worlds/writer.h"

#include "base/process.h"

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

/* The edits that share a commit. */
typedef struct edit_round {
    karstd_link edits, lanes;
    bool has_begun; /* Its transaction. */
} edit_round;

/* PostgreSQL orders the nodes: whoever holds a world's lock catches up, and then bakes on the true
 * head. Only a round's first lock is waited for, so no two nodes can wait for each other. */
static karst_status lock_world(karstd_keeper *keeper, edit_round *round, karstd_change *change)
{
    karstd_db *db = keeper->shop.shelf.db;
    karst_problem *problem = &change->outcome.problem;
    bool is_first = !round->has_begun;
    karstd_stored_head stored = {0};
    if (karstd_keeper_is_away(keeper))
        return karstd_database_down(problem);
    if (is_first && karstd_db_begin(db, problem) != KARST_OK) {
        karstd_keeper_complain(keeper, problem);
        return problem->status;
    }
    round->has_begun = true;
    karst_status status =
        karstd_store_lock_head(db, change->world->number, is_first, &stored, problem);
    if (status == KARST_ERR_NO_WORLD && !is_first)
        keeper->deferred = change;
    return status == KARST_OK ? karstd_keeper_follow(keeper, change->world->lane, &stored, problem)
                              : status;
}

static karst_status bake_edit(karstd_keeper *keeper, edit_round *round, karstd_change *change)
{
    karstd_edit_lane *lane = change->world->lane;
    karstd_outcome *outcome = &change->outcome;
    if (!lane)
        return karstd_world_gone(change->world, &outcome->problem);
    if (keeper->next_checkpoint_at && holds_share(keeper, 2) && !karstd_keeper_is_away(keeper))
        return karst_fail(&outcome->problem, KARST_ERR_STORAGE, "edits wait for a checkpoint: %s",
                          keeper->last_failure.message);
    if (karstd_link_alone(&lane->in_round)) {
        if (keeper->shop.shelf.db->is_shared && lock_world(keeper, round, change) != KARST_OK)
            return outcome->problem.status;
        karstd_list_append(&round->lanes, &lane->in_round);
    }
    return karstd_lane_edit(lane, &change->edit, &outcome->record, &outcome->repeated,
                            &outcome->problem);
}

static void bake_round(karstd_keeper *keeper, edit_round *round)
{
    uint64_t deadline = UINT64_MAX;
    karstd_change *change = keeper->deferred;
    keeper->deferred = NULL;
    for (int count = 0; count < GROUP_EDITS &&
                        (count == 0 || (uv_hrtime() < deadline && !holds_share(keeper, 2))) &&
                        (change || (change = karstd_keeper_take(keeper, &keeper->edits)));
         count++, change = NULL) {
        change->outcome.problem.status = bake_edit(keeper, round, change);
        if (keeper->deferred)
            return;
        if (change->outcome.problem.status == KARST_ERR_STORAGE)
            karstd_count(keeper->metrics, KARSTD_STORE_ERRORS, 1);
        karstd_list_append(&round->edits, &change->link);
        if (count == 0) /* From now, since the first may have waited for a lock. */
            deadline = uv_hrtime() + GROUP_NANOSECONDS;
    }
}

static karst_status commit(const karstd_keeper *keeper, edit_round *round, karst_problem *problem)
{
    uint64_t start = uv_hrtime();
    karstd_db *db = keeper->shop.shelf.db;
    karst_status status = KARST_OK;
    for (const karstd_link *link = round->lanes.next; link != &round->lanes && status == KARST_OK;
         link = link->next) {
        const karstd_edit_lane *lane = KARSTD_OWNER(link, karstd_edit_lane, in_round);
        if (karstd_records_count(&lane->group) == 0)
            continue;
        status = round->has_begun ? KARST_OK : karstd_db_begin(db, problem);
        round->has_begun = true;
        if (status == KARST_OK)
            status = karstd_store_append(db, lane->world->number, &lane->group, problem);
    }
    if (!round->has_begun)
        return KARST_OK;
    status = karstd_db_conclude(db, status, problem);
    karstd_time_stage(keeper->metrics, KARSTD_STAGE_COMMIT, start);
    return status;
}

karstd_change *karstd_keeper_advance(karstd_edit_lane *lane)
{
    karstd_change *advance = karstd_alloc(sizeof *advance);
    advance->kind = KARSTD_ADVANCE;
    advance->world = lane->world;
    advance->records = karstd_lane_keep_group(lane);
    return advance;
}

void karstd_keeper_run_edits(karstd_keeper *keeper)
{
    edit_round round = {0};
    karstd_link_init(&round.edits);
    karstd_link_init(&round.lanes);
    bake_round(keeper, &round);
    karst_problem problem;
    bool stored = commit(keeper, &round, &problem) == KARST_OK;
    if (!stored) /* Dry runs and refusals too may rest on edits that are now gone. */
        karstd_keeper_complain(keeper, &problem);
    for (karstd_link *link = round.edits.next; !stored && link != &round.edits; link = link->next)
        KARSTD_OWNER(link, karstd_change, link)->outcome.problem = problem;
    for (karstd_link *link; (link = karstd_list_pop(&round.lanes));) {
        karstd_edit_lane *lane = KARSTD_OWNER(link, karstd_edit_lane, in_round);
        size_t count = stored ? karstd_records_count(&lane->group) : 0;
        karstd_count(keeper->metrics, KARSTD_EDITS, (int64_t)count);
        if (count > 0)
            karstd_list_prepend(&round.edits, &karstd_keeper_advance(lane)->link);
        else
            karstd_lane_drop_group(lane);
    }
    if (!karstd_link_alone(&round.edits))
        karstd_keeper_finish(keeper, &round.edits);
}

void karstd_keeper_checkpoint(karstd_keeper *keeper, bool all)
{
    if (karstd_keeper_is_away(keeper) || (!all && uv_hrtime() < keeper->next_checkpoint_at))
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
        if (problem.status == KARST_ERR_CONFLICT) {
            keeper->next_survey_at = 0;
            continue;
        }
        karstd_keeper_complain(keeper, &problem);
        if (!karstd_keeper_is_away(keeper)) /* Or else it is due as soon as the database is back. */
            keeper->next_checkpoint_at = uv_hrtime() + RETRY_NANOSECONDS;
        return;
    }
}

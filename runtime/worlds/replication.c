/* Keeping up with the other nodes of a shared database, on the keeper's thread. */
#include "runtime/worlds/writer.h"

#include "base/process.h"
#include "runtime/store/cluster_store.h"
#include "runtime/store/world_store.h"

enum {
    /* A lane that is further behind the checkpoint starts again from there. */
    REPLAY_EDITS_MAX = 1024
};

#define SURVEY_NANOSECONDS UINT64_C(5000000000)
#define AWAY_SURVEY_NANOSECONDS UINT64_C(200000000)

/* ---- One lane ---- */

static karst_status give_up(karstd_keeper *keeper, karstd_edit_lane *lane, karst_problem *problem)
{
    lane->is_stale = true;
    keeper->next_survey_at = 0;
    return karstd_world_reloading(lane->world, problem);
}

/* A database that was restored, or has failed over, may have lost what this lane holds. */
static karst_status check_history(karstd_keeper *keeper, karstd_edit_lane *lane,
                                  const karstd_stored_head *stored, karst_problem *problem)
{
    karstd_db *db = keeper->shop.shelf.db;
    uint32_t connection = db->connections;
    karstd_head head = {0};
    if (stored->revision < lane->head.revision || stored->checkpoint < lane->checkpoint)
        return give_up(keeper, lane, problem);
    if (lane->checked_on == connection)
        return KARST_OK;
    if (karstd_store_read_head_at(db, lane->world->number, lane->head.revision, &head, problem) !=
        KARST_OK)
        return problem->status;
    lane->checked_on = connection;
    return memcmp(&head, &lane->head, sizeof head) == 0 ? KARST_OK : give_up(keeper, lane, problem);
}

karst_status karstd_keeper_follow(karstd_keeper *keeper, karstd_edit_lane *lane,
                                  const karstd_stored_head *stored, karst_problem *problem)
{
    if (lane->is_stale || stored->checkpoint > lane->head.revision + REPLAY_EDITS_MAX)
        return give_up(keeper, lane, problem);
    karst_status status = check_history(keeper, lane, stored, problem);
    while (status == KARST_OK && lane->head.revision < stored->revision) {
        status = karstd_lane_replay(lane, stored->revision, problem);
        karstd_count(keeper->metrics, KARSTD_EDITS_FOLLOWED,
                     (int64_t)karstd_records_count(&lane->group));
        if (karstd_records_count(&lane->group) > 0)
            karstd_keeper_finish_one(keeper, karstd_keeper_advance(lane));
    }
    /* The parts of its own revision may have been replaced, and dropped since. */
    bool is_overtaken = status == KARST_ERR_STORAGE && stored->checkpoint > lane->head.revision;
    return is_overtaken ? give_up(keeper, lane, problem) : status;
}

/* A world that is deleted while it is read looks damaged, so a fault counts only the second time.
 */
static karst_status follow_stored(karstd_keeper *keeper, karstd_edit_lane *lane,
                                  karst_problem *problem)
{
    karst_status status = KARST_ERR_STORAGE;
    for (int turn = 0; turn < 2 && status == KARST_ERR_STORAGE; turn++) {
        karstd_stored_head stored = {0};
        status =
            karstd_store_read_head(keeper->shop.shelf.db, lane->world->number, &stored, problem);
        if (status == KARST_OK)
            status = karstd_keeper_follow(keeper, lane, &stored, problem);
    }
    return status;
}

/* ---- The list of worlds ---- */

static void tell_loop(karstd_keeper *keeper, karstd_change_kind kind, karstd_world *world)
{
    karstd_change *change = karstd_alloc(sizeof *change + sizeof world->name);
    change->kind = kind;
    change->def.name = memcpy(change->copies, world->name, sizeof world->name);
    change->created = kind == KARSTD_CREATE ? world : NULL;
    change->is_foreign = true;
    karstd_keeper_finish_one(keeper, change);
}

static void forget(karstd_keeper *keeper, karstd_edit_lane *lane)
{
    karstd_world *world = lane->world;
    world->was_stale = lane->is_stale;
    karstd_count(keeper->metrics, KARSTD_WORLD_RELOADS, lane->is_stale);
    karstd_keeper_close_lane(keeper, lane);
    tell_loop(keeper, KARSTD_DELETE, world);
}

static karst_status adopt(karstd_keeper *keeper, uint64_t number, karst_problem *problem)
{
    karstd_world *world = NULL;
    karst_status status = karstd_store_load_world(keeper->shop.shelf.db, number, &world, problem);
    if (!world)
        return status;
    if (karstd_keeper_lane_named(keeper, world->name)) {
        keeper->next_survey_at = 0; /* Its forerunner has gone since the list was read. */
    } else if ((status = karstd_keeper_open_lane(keeper, world, problem)) == KARST_OK) {
        tell_loop(keeper, KARSTD_CREATE, world);
        return KARST_OK;
    }
    karstd_world_release(world);
    return status;
}

static int by_world(const void *a, const void *b)
{
    uint64_t first = ((const karstd_notification *)a)->world,
             second = ((const karstd_notification *)b)->world;
    return (first > second) - (first < second);
}

/* Only a database that is away ends the survey. One world's fault must not hold up the others. */
static karst_status judge(karstd_keeper *keeper, karst_status status, const karst_problem *problem)
{
    if (status == KARST_OK || status == KARST_ERR_NO_WORLD)
        return KARST_OK;
    karstd_keeper_complain(keeper, problem);
    return status == KARST_ERR_UNAVAILABLE ? status : KARST_OK;
}

static karst_status update_lane(karstd_keeper *keeper, karstd_edit_lane *lane,
                                const karstd_notification *stored, karst_problem *problem)
{
    karstd_db *db = keeper->shop.shelf.db;
    karst_status status = stored ? KARST_OK : KARST_ERR_NO_WORLD;
    if (stored && lane->is_unwanted &&
        (status = karstd_store_delete_world(db, stored->world, problem)) == KARST_OK)
        status = KARST_ERR_NO_WORLD;
    if (status == KARST_OK &&
        (stored->revision != lane->head.revision || lane->checked_on != db->connections))
        status = follow_stored(keeper, lane, problem);
    if (status != KARST_ERR_NO_WORLD && !lane->is_stale)
        return status;
    forget(keeper, lane);
    return KARST_ERR_NO_WORLD;
}

static karst_status survey(karstd_keeper *keeper, karst_problem *problem)
{
    karst_buffer list = {0};
    karstd_must(karst_buffer_reserve(&list, 1));
    karst_status status = karstd_store_list_heads(keeper->shop.shelf.db, &list, problem);
    if (status != KARST_OK)
        karstd_keeper_complain(keeper, problem);
    const karstd_notification *heads = (const void *)list.bytes;
    size_t count = list.size / sizeof *heads;
    bool *is_held = karstd_alloc(count + 1);
    for (karstd_link *link = keeper->lanes.next, *next;
         status == KARST_OK && link != &keeper->lanes; link = next) {
        next = link->next;
        karstd_edit_lane *lane = KARSTD_OWNER(link, karstd_edit_lane, in_keeper);
        const karstd_notification *stored = bsearch(&(karstd_notification){lane->world->number},
                                                    heads, count, sizeof *heads, by_world);
        status = update_lane(keeper, lane, stored, problem);
        if (stored && status != KARST_ERR_NO_WORLD)
            is_held[stored - heads] = true;
        status = judge(keeper, status, problem);
    }
    for (size_t i = 0; i < count && status == KARST_OK; i++)
        status =
            is_held[i] ? KARST_OK : judge(keeper, adopt(keeper, heads[i].world, problem), problem);
    free(is_held);
    karst_buffer_free(&list);
    return status;
}

karst_status karstd_keeper_survey(karstd_keeper *keeper, karst_problem *problem)
{
    karstd_db *db = keeper->shop.shelf.db;
    if (!db->is_shared)
        return KARST_OK;
    uint64_t now = uv_hrtime();
    keeper->next_survey_at = now + SURVEY_NANOSECONDS;
    if (survey(keeper, problem) != KARST_OK) {
        keeper->next_survey_at = uv_hrtime() + AWAY_SURVEY_NANOSECONDS;
        return problem->status;
    }
    if (karstd_keeper_is_away(keeper)) {
        karstd_log_to(&keeper->env->logger, KARSTD_INFO, "the database is back");
        keeper->last_failure = (karst_problem){0};
    }
    keeper->def.database->is_down = false;
    karstd_gauge(keeper->metrics, KARSTD_DATABASE_AWAY, 0);
    karst_problem fault;
    if (now >= keeper->next_tidying_at) {
        keeper->next_tidying_at = now + SURVEY_NANOSECONDS;
        judge(keeper, karstd_store_tidy(db, keeper->node, &fault), &fault);
    }
    return KARST_OK;
}

/* ---- What sets it going ---- */

static void heed(karstd_keeper *keeper, karstd_notification notice)
{
    karstd_edit_lane *lane = karstd_keeper_lane_numbered(keeper, notice.world);
    karst_problem problem;
    if (!lane || karstd_keeper_is_away(keeper) ||
        (lane->head.revision < notice.revision &&
         follow_stored(keeper, lane, &problem) != KARST_OK))
        keeper->next_survey_at = 0;
}

void karstd_keeper_keep_up(karstd_keeper *keeper)
{
    karstd_link waiting;
    karst_buffer notices = karstd_keeper_take_news(keeper, &waiting);
    for (size_t i = 0; i < notices.size / sizeof(karstd_notification); i++)
        heed(keeper, ((const karstd_notification *)(const void *)notices.bytes)[i]);
    karst_buffer_free(&notices);
    if (karstd_link_alone(&waiting) && uv_hrtime() < keeper->next_survey_at)
        return;
    karst_problem problem;
    bool failed = karstd_keeper_survey(keeper, &problem) != KARST_OK;
    for (karstd_link *link = waiting.next; failed && link != &waiting; link = link->next)
        KARSTD_OWNER(link, karstd_change, link)->outcome.problem = problem;
    karstd_keeper_finish(keeper, &waiting);
}

#include "runtime/worlds/replication.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/process.h"
#include "runtime/store/cluster_store.h"

enum {
    /* A world that is further behind the stored checkpoint is loaded anew from there. */
    REPLAY_EDITS_MAX = 1024,
    TURN_NANOSECONDS = 10000000
};

#define RESYNC_NANOSECONDS UINT64_C(5000000000)
#define RETRY_NANOSECONDS UINT64_C(200000000)

/* ---- One world ---- */

static karst_status mark_stale(karstd_replicator *replicator, karstd_catalog_entry *entry,
                               karst_problem *problem)
{
    entry->is_stale = true;
    entry->checkpoint.checked_on = 0;
    karstd_replicator_resync_soon(replicator);
    return karstd_world_reloading(entry->sequencer.world, problem);
}

/* A database that was restored, or has failed over, may have lost what this node holds. */
static karst_status check_history(karstd_replicator *replicator, karstd_catalog_entry *entry,
                                  const karstd_stored_head *stored, karst_problem *problem)
{
    karstd_db *db = replicator->catalog->db;
    uint32_t connection = db->connections;
    karstd_head head = {0};
    if (stored->revision < entry->sequencer.head.revision ||
        stored->checkpoint < entry->checkpoint.revision)
        return mark_stale(replicator, entry, problem);
    if (entry->checkpoint.checked_on == connection)
        return KARST_OK;
    if (karstd_store_read_head_at(db, entry->sequencer.world->number,
                                  entry->sequencer.head.revision, &head, problem) != KARST_OK &&
        problem->status != KARST_ERR_DIVERGED)
        return problem->status;
    entry->checkpoint.checked_on = connection;
    return memcmp(&head, &entry->sequencer.head, sizeof head) == 0
               ? KARST_OK
               : mark_stale(replicator, entry, problem);
}

/* If it `may_pause`, this replays for a few milliseconds, and leaves the rest to catch_up. */
static karst_status follow(karstd_replicator *replicator, karstd_catalog_entry *entry,
                           const karstd_stored_head *stored, bool may_pause, karst_problem *problem)
{
    if (entry->is_stale || stored->checkpoint > entry->sequencer.head.revision + REPLAY_EDITS_MAX)
        return mark_stale(replicator, entry, problem);
    karst_status status = check_history(replicator, entry, stored, problem);
    if (status == KARST_OK &&
        stored->protection != karstd_protection_sum(entry->sequencer.protection))
        status = karstd_catalog_read_protection(replicator->catalog, entry, problem);
    while (status == KARST_OK && entry->sequencer.head.revision < stored->revision) {
        karstd_records replayed;
        status = karstd_catalog_replay(replicator->catalog, entry, stored->revision, may_pause,
                                       &replayed, problem);
        karstd_count(&replicator->health->env->metrics, KARSTD_EDITS_FOLLOWED,
                     (int64_t)karstd_records_count(&replayed));
        if (karstd_records_count(&replayed) > 0)
            karstd_write_queue_finish_one(replicator->queue,
                                          karstd_change_advance(entry->sequencer.world, replayed));
        if (may_pause)
            break;
    }
    entry->is_behind |= status == KARST_OK && entry->sequencer.head.revision < stored->revision;
    replicator->has_behind |= entry->is_behind;
    /* Another node's checkpoint may have replaced the rows of this node's revision, and the
     * edits since then may have been trimmed. */
    bool is_overtaken =
        status == KARST_ERR_DIVERGED ||
        (status == KARST_ERR_STORAGE && stored->checkpoint > entry->sequencer.head.revision);
    return is_overtaken ? mark_stale(replicator, entry, problem) : status;
}

karst_status karstd_replicator_follow(karstd_replicator *replicator, karstd_catalog_entry *entry,
                                      const karstd_stored_head *stored, karst_problem *problem)
{
    return follow(replicator, entry, stored, false, problem);
}

/* Another node's checkpoint may pass this node's revision while it is read, which looks like
 * damage. So a fault counts only the second time. */
static karst_status refresh(karstd_replicator *replicator, karstd_catalog_entry *entry,
                            bool may_pause, karst_problem *problem)
{
    karst_status status = KARST_ERR_STORAGE;
    entry->is_behind = false;
    for (int turn = 0; turn < 2 && status == KARST_ERR_STORAGE; turn++) {
        karstd_stored_head stored = {0};
        status = karstd_store_read_head(replicator->catalog->db, entry->sequencer.world->number,
                                        &stored, problem);
        if (status == KARST_OK)
            status = follow(replicator, entry, &stored, may_pause, problem);
    }
    if (!entry->is_behind)
        karstd_catalog_give_up_replay(replicator->catalog, entry);
    if (status != KARST_ERR_NO_WORLD && !entry->is_stale)
        return status;
    karstd_catalog_close(replicator->catalog, entry);
    return KARST_OK;
}

karst_status karstd_replicator_refresh(karstd_replicator *replicator, karstd_catalog_entry *entry,
                                       karst_problem *problem)
{
    return refresh(replicator, entry, false, problem);
}

/* ---- All loaded worlds ---- */

static int by_world(const void *a, const void *b)
{
    uint64_t first = ((const karstd_extent *)a)->world, second = ((const karstd_extent *)b)->world;
    return (first > second) - (first < second);
}

/* Only a database that is down ends the resync. One world's fault must not hold up the others. */
static karst_status judge(karstd_replicator *replicator, karst_status status,
                          const karst_problem *problem)
{
    if (status == KARST_OK || status == KARST_ERR_NO_WORLD)
        return KARST_OK;
    karstd_health_fail(replicator->health, problem);
    return status == KARST_ERR_UNAVAILABLE ? status : KARST_OK;
}

static karst_status list_extents(const karstd_catalog *catalog, karst_buffer *extents,
                                 karst_problem *problem)
{
    karst_buffer numbers = {0};
    karstd_print(&numbers, "0");
    KARSTD_EACH (karstd_catalog_entry, each, &catalog->loaded, link)
        karstd_print(&numbers, ",%" PRIu64, each->checkpoint.world);
    karstd_must(karst_buffer_reserve(extents, 1));
    karst_status status = karstd_catalog_count(catalog, &(uint64_t){0}, problem);
    if (status == KARST_OK)
        status = karstd_store_list_extents(catalog->db, (char *)numbers.bytes, extents, problem);
    karst_buffer_free(&numbers);
    return status;
}

static karst_status compare_all(karstd_replicator *replicator, karst_problem *problem)
{
    karstd_catalog *catalog = replicator->catalog;
    karst_buffer list = {0};
    karst_status status = list_extents(catalog, &list, problem);
    if (status != KARST_OK)
        karstd_health_fail(replicator->health, problem);
    KARSTD_EACH (karstd_catalog_entry, each, &catalog->loaded, link) {
        if (status != KARST_OK)
            break;
        const karstd_extent *stored = bsearch(&(karstd_extent){each->checkpoint.world}, list.bytes,
                                              list.size / sizeof *stored, sizeof *stored, by_world);
        if (stored)
            each->sequencer.world->first_revision = stored->first_revision;
        if (!stored || stored->revision != each->sequencer.head.revision ||
            each->checkpoint.checked_on != catalog->db->connections)
            status = judge(replicator, refresh(replicator, each, true, problem), problem);
    }
    karst_buffer_free(&list);
    return status;
}

static void resync(karstd_replicator *replicator)
{
    uint64_t now = uv_hrtime();
    replicator->resync_at = now + RESYNC_NANOSECONDS;
    karst_status status = compare_all(replicator, &(karst_problem){0});
    if (status == KARST_OK)
        karstd_health_recover(replicator->health);
    else
        replicator->resync_at = uv_hrtime() + RETRY_NANOSECONDS;
    replicator->knows_down = karstd_health_is_down(replicator->health);
    if (status == KARST_OK && now >= replicator->tidy_at) {
        const karstd_catalog *catalog = replicator->catalog;
        karst_problem fault;
        replicator->tidy_at = now + RESYNC_NANOSECONDS;
        replicator->has_old_parts = true;
        judge(replicator, karstd_store_tidy(catalog->db, catalog->node, &fault), &fault);
    }
}

static void drop_old_parts(karstd_replicator *replicator)
{
    karst_problem fault;
    replicator->has_old_parts &= !karstd_health_is_down(replicator->health);
    if (replicator->has_old_parts)
        judge(replicator,
              karstd_store_drop_old_parts(replicator->catalog->db, &replicator->has_old_parts,
                                          &fault),
              &fault);
}

/* A database that has just gone down is tried again at once, since the failure may have been
 * brief. */
static uint64_t resync_due(const karstd_replicator *replicator)
{
    bool went_down = karstd_health_is_down(replicator->health) && !replicator->knows_down;
    return went_down ? 0 : replicator->resync_at;
}

uint64_t karstd_replicator_due(const karstd_replicator *replicator)
{
    return replicator->has_old_parts || replicator->has_behind ? 0 : resync_due(replicator);
}

/* ---- Notifications ---- */

static void act_on(karstd_replicator *replicator, karstd_notification notification)
{
    karstd_catalog_entry *entry = karstd_catalog_numbered(replicator->catalog, notification.world);
    if (!notification.world || karstd_health_is_down(replicator->health))
        karstd_replicator_resync_soon(replicator);
    else if (entry && !entry->is_loading && entry->sequencer.head.revision < notification.revision)
        entry->is_behind = replicator->has_behind = true;
}

/* The worlds that are behind take turns, for a few milliseconds in all. */
static void catch_up(karstd_replicator *replicator)
{
    karstd_link *loaded = &replicator->catalog->loaded, behind;
    karstd_link_init(&behind);
    KARSTD_EACH (karstd_catalog_entry, each, loaded, link) {
        if (each->is_behind)
            karstd_list_move_last(&behind, &each->link);
    }
    uint64_t deadline = uv_hrtime() + TURN_NANOSECONDS;
    replicator->has_behind = false;
    while (!karstd_link_alone(&behind) && uv_hrtime() < deadline) {
        karstd_catalog_entry *entry = KARSTD_OWNER(behind.next, karstd_catalog_entry, link);
        karstd_list_move_last(loaded, &entry->link);
        if (refresh(replicator, entry, true, &(karst_problem){0}) != KARST_OK)
            karstd_replicator_resync_soon(replicator);
    }
    while (!karstd_link_alone(&behind)) { /* These go first the next time. */
        karstd_link *last = behind.previous;
        karstd_link_remove(last);
        karstd_list_prepend(loaded, last);
        replicator->has_behind = true;
    }
}

void karstd_replicator_run(karstd_replicator *replicator)
{
    karst_buffer notifications = karstd_write_queue_take_notifications(replicator->queue);
    for (size_t i = 0; i < notifications.size / sizeof(karstd_notification); i++)
        act_on(replicator, ((const karstd_notification *)(const void *)notifications.bytes)[i]);
    karst_buffer_free(&notifications);
    if (replicator->has_behind)
        catch_up(replicator);
    if (uv_hrtime() >= resync_due(replicator))
        resync(replicator);
    drop_old_parts(replicator);
}

#include "runtime/worlds/replication.h"

#include <stdlib.h>

#include "base/process.h"

enum {
    /* A world that is further behind the stored checkpoint is loaded anew from there. */
    REPLAY_EDITS_MAX = 1024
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
                                  entry->sequencer.head.revision, &head, problem) != KARST_OK)
        return problem->status;
    entry->checkpoint.checked_on = connection;
    return memcmp(&head, &entry->sequencer.head, sizeof head) == 0
               ? KARST_OK
               : mark_stale(replicator, entry, problem);
}

karst_status karstd_replicator_follow(karstd_replicator *replicator, karstd_catalog_entry *entry,
                                      const karstd_stored_head *stored, karst_problem *problem)
{
    if (entry->is_stale || stored->checkpoint > entry->sequencer.head.revision + REPLAY_EDITS_MAX)
        return mark_stale(replicator, entry, problem);
    karst_status status = check_history(replicator, entry, stored, problem);
    while (status == KARST_OK && entry->sequencer.head.revision < stored->revision) {
        status = karstd_sequencer_replay(&entry->sequencer, stored->revision, problem);
        karstd_count(&replicator->health->env->metrics, KARSTD_EDITS_FOLLOWED,
                     (int64_t)karstd_records_count(&entry->sequencer.pending));
        if (karstd_records_count(&entry->sequencer.pending) > 0)
            karstd_write_queue_finish_one(
                replicator->queue,
                karstd_change_advance(entry->sequencer.world, karstd_catalog_accept(entry)));
    }
    /* Another node's checkpoint may have replaced the rows of this node's revision. */
    bool is_overtaken =
        status == KARST_ERR_STORAGE && stored->checkpoint > entry->sequencer.head.revision;
    return is_overtaken ? mark_stale(replicator, entry, problem) : status;
}

/* A world that is deleted while it is read looks damaged, so a fault counts only the second
 * time. */
static karst_status follow_stored(karstd_replicator *replicator, karstd_catalog_entry *entry,
                                  karst_problem *problem)
{
    karst_status status = KARST_ERR_STORAGE;
    for (int turn = 0; turn < 2 && status == KARST_ERR_STORAGE; turn++) {
        karstd_stored_head stored = {0};
        status = karstd_store_read_head(replicator->catalog->db, entry->sequencer.world->number,
                                        &stored, problem);
        if (status == KARST_OK)
            status = karstd_replicator_follow(replicator, entry, &stored, problem);
    }
    return status;
}

/* ---- The list of worlds ---- */

static void tell_loop(karstd_replicator *replicator, karstd_change_kind kind, karstd_world *world)
{
    karstd_change *change = karstd_alloc(sizeof *change + sizeof world->name);
    change->kind = kind;
    change->def.name = memcpy(change->copies, world->name, sizeof world->name);
    change->created = kind == KARSTD_CREATE ? world : NULL;
    change->is_foreign = true;
    karstd_write_queue_finish_one(replicator->queue, change);
}

static void forget(karstd_replicator *replicator, karstd_catalog_entry *entry)
{
    karstd_world *world = entry->sequencer.world;
    world->was_stale = entry->is_stale;
    karstd_count(&replicator->health->env->metrics, KARSTD_WORLD_RELOADS, entry->is_stale);
    karstd_catalog_close(replicator->catalog, entry);
    tell_loop(replicator, KARSTD_DELETE, world);
}

static karst_status adopt(karstd_replicator *replicator, uint64_t number, karst_problem *problem)
{
    karstd_catalog *catalog = replicator->catalog;
    karst_buffer rows = {0};
    karst_status status = karstd_store_load_world(catalog->db, number, &rows, problem);
    karstd_world_row *row = rows.size ? (void *)rows.bytes : NULL;
    if (row && karstd_catalog_named(catalog, row->name)) {
        /* An earlier world of that name was deleted after the list was read. */
        karstd_replicator_resync_soon(replicator);
    } else if (row) {
        karstd_world *world = karstd_catalog_open(catalog, row, problem);
        status = world ? KARST_OK : problem->status;
        if (world)
            tell_loop(replicator, KARSTD_CREATE, world);
    }
    karstd_world_rows_free(&rows);
    return status;
}

static int by_world(const void *a, const void *b)
{
    uint64_t first = ((const karstd_notification *)a)->world,
             second = ((const karstd_notification *)b)->world;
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

static karst_status update_entry(karstd_replicator *replicator, karstd_catalog_entry *entry,
                                 const karstd_notification *stored, karst_problem *problem)
{
    karstd_db *db = replicator->catalog->db;
    karst_status status = stored ? KARST_OK : KARST_ERR_NO_WORLD;
    if (stored && entry->is_unwanted &&
        (status = karstd_store_delete_world(db, stored->world, problem)) == KARST_OK)
        status = KARST_ERR_NO_WORLD;
    if (status == KARST_OK && (stored->revision != entry->sequencer.head.revision ||
                               entry->checkpoint.checked_on != db->connections))
        status = follow_stored(replicator, entry, problem);
    if (status != KARST_ERR_NO_WORLD && !entry->is_stale)
        return status;
    forget(replicator, entry);
    return KARST_ERR_NO_WORLD;
}

static karst_status compare_all(karstd_replicator *replicator, karst_problem *problem)
{
    karst_buffer list = {0};
    karstd_must(karst_buffer_reserve(&list, 1));
    karst_status status = karstd_store_list_heads(replicator->catalog->db, &list, problem);
    if (status != KARST_OK)
        karstd_health_fail(replicator->health, problem);
    const karstd_notification *heads = (const void *)list.bytes;
    size_t count = list.size / sizeof *heads;
    bool *is_held = karstd_alloc(count + 1);
    for (karstd_link *link = replicator->catalog->entries.next, *next;
         status == KARST_OK && link != &replicator->catalog->entries; link = next) {
        next = link->next;
        karstd_catalog_entry *entry = KARSTD_OWNER(link, karstd_catalog_entry, link);
        const karstd_notification *stored =
            bsearch(&(karstd_notification){entry->sequencer.world->number}, heads, count,
                    sizeof *heads, by_world);
        status = update_entry(replicator, entry, stored, problem);
        if (stored && status != KARST_ERR_NO_WORLD)
            is_held[stored - heads] = true;
        status = judge(replicator, status, problem);
    }
    for (size_t i = 0; i < count && status == KARST_OK; i++)
        status = is_held[i]
                     ? KARST_OK
                     : judge(replicator, adopt(replicator, heads[i].world, problem), problem);
    free(is_held);
    karst_buffer_free(&list);
    return status;
}

karst_status karstd_replicator_resync(karstd_replicator *replicator, karst_problem *problem)
{
    uint64_t now = uv_hrtime();
    replicator->resync_at = now + RESYNC_NANOSECONDS;
    karst_status status = compare_all(replicator, problem);
    if (status == KARST_OK)
        karstd_health_recover(replicator->health);
    else
        replicator->resync_at = uv_hrtime() + RETRY_NANOSECONDS;
    replicator->knows_down = karstd_health_is_down(replicator->health);
    if (status == KARST_OK && now >= replicator->tidy_at) {
        const karstd_catalog *catalog = replicator->catalog;
        karst_problem fault;
        replicator->tidy_at = now + RESYNC_NANOSECONDS;
        judge(replicator, karstd_store_tidy(catalog->db, catalog->node, &fault), &fault);
    }
    return status;
}

/* A database that has just gone down is tried again at once, since the failure may have been
 * brief. */
uint64_t karstd_replicator_due(const karstd_replicator *replicator)
{
    bool went_down = karstd_health_is_down(replicator->health) && !replicator->knows_down;
    return went_down ? 0 : replicator->resync_at;
}

/* ---- Notifications ---- */

static void act_on(karstd_replicator *replicator, karstd_notification notification)
{
    karstd_catalog_entry *entry = karstd_catalog_numbered(replicator->catalog, notification.world);
    karst_problem problem;
    if (!entry || karstd_health_is_down(replicator->health) ||
        (entry->sequencer.head.revision < notification.revision &&
         follow_stored(replicator, entry, &problem) != KARST_OK))
        karstd_replicator_resync_soon(replicator);
}

void karstd_replicator_run(karstd_replicator *replicator)
{
    karstd_link waiting;
    karst_buffer notifications = karstd_write_queue_take_notifications(replicator->queue, &waiting);
    for (size_t i = 0; i < notifications.size / sizeof(karstd_notification); i++)
        act_on(replicator, ((const karstd_notification *)(const void *)notifications.bytes)[i]);
    karst_buffer_free(&notifications);
    if (karstd_link_alone(&waiting) && uv_hrtime() < karstd_replicator_due(replicator))
        return;
    karst_problem problem;
    bool failed = karstd_replicator_resync(replicator, &problem) != KARST_OK;
    for (karstd_link *link = waiting.next; failed && link != &waiting; link = link->next)
        KARSTD_OWNER(link, karstd_change, link)->outcome.problem = problem;
    karstd_write_queue_finish(replicator->queue, &waiting);
}

#include "runtime/worlds/checkpoint.h"

#include "runtime/store/edit_store.h"

enum {
    /* A checkpoint is due when a restart would spend this long on the edits after the last one. */
    REPLAY_NANOSECONDS = 200000000,
    /* PostgreSQL takes tens of microseconds over a row, and every world's edits wait
     * meanwhile. So there a checkpoint is also due once it has this many rows. */
    SHARED_ROWS = 512,
    RETRY_NANOSECONDS = 1000000000,
    TURN_NANOSECONDS = 5000000 /* After this long the writer turns to its edits again. */
};

void karstd_checkpointer_init(karstd_checkpointer *checkpointer, karstd_edit_cache *cache,
                              karstd_tree_store *store, karst_scratch *scratch,
                              karstd_health *health)
{
    *checkpointer = (karstd_checkpointer){cache, store, scratch, health};
    karstd_link_init(&checkpointer->behind);
}

/* The log's own record of the checkpoint's revision must agree with the stored head, and with the
 * stored root. */
karst_status karstd_checkpoint_open(karstd_checkpoint *checkpoint, karstd_checkpointer *owner,
                                    uint64_t world, uint64_t *last, karst_problem *problem)
{
    karstd_db *db = owner->store->db;
    karstd_stored_head stored = {0};
    *checkpoint = (karstd_checkpoint){owner, .world = world, .checked_on = db->connections};
    if (karstd_store_read_head(db, world, &stored, problem) != KARST_OK ||
        karstd_store_read_checkpoint(db, world, &stored, &checkpoint->head, problem) != KARST_OK)
        return problem->status;
    karstd_cursor cursor;
    karstd_cursor_open(&cursor, owner->cache, owner->store, world, stored.digest, problem);
    karstd_cursor_sum(&cursor, karstd_place_of_brick((karst_brick_key){0}));
    if (karstd_cursor_close(&cursor) != KARST_OK)
        return problem->status;
    checkpoint->revision = stored.checkpoint;
    karstd_link_init(&checkpoint->in_behind);
    karstd_delta_init(&checkpoint->unsaved, owner->cache);
    *last = stored.revision;
    return KARST_OK;
}

void karstd_checkpoint_free(karstd_checkpoint *checkpoint)
{
    checkpoint->owner->unsaved_bytes -= checkpoint->unsaved.bytes;
    karstd_delta_free(&checkpoint->unsaved);
    karstd_link_remove(&checkpoint->in_behind);
}

void karstd_checkpoint_add(karstd_checkpoint *checkpoint, karstd_delta *delta,
                           const karstd_head *head, uint64_t bake_nanoseconds)
{
    karstd_checkpointer *owner = checkpoint->owner;
    owner->unsaved_bytes -= checkpoint->unsaved.bytes;
    karstd_delta_merge(&checkpoint->unsaved, delta);
    owner->unsaved_bytes += checkpoint->unsaved.bytes;
    checkpoint->head = *head;
    checkpoint->replay_nanoseconds += bake_nanoseconds;
    checkpoint->is_due |=
        checkpoint->replay_nanoseconds >= REPLAY_NANOSECONDS ||
        (owner->store->db->is_shared && checkpoint->unsaved.by_place.count >= SHARED_ROWS);
    if (karstd_link_alone(&checkpoint->in_behind))
        karstd_list_append(&owner->behind, &checkpoint->in_behind);
}

/* Locks the world in a shared database, and finds the revision up to which some node of the cluster
 * has written its checkpoint already. */
static karst_status lock_shared(const karstd_checkpoint *checkpoint, uint64_t *stored_up_to,
                                karst_problem *problem)
{
    karstd_db *db = checkpoint->owner->store->db;
    karstd_stored_head stored = {0};
    karst_status status = karstd_store_lock_head(db, checkpoint->world, true, &stored, problem);
    *stored_up_to = stored.checkpoint;
    if (status != KARST_OK && status != KARST_ERR_NO_WORLD)
        return status;
    if (status != KARST_OK || checkpoint->checked_on != db->connections ||
        stored.checkpoint > checkpoint->head.revision)
        return karst_fail(problem, KARST_ERR_CONFLICT, "the world has changed meanwhile");
    return KARST_OK;
}

karst_status karstd_checkpoint_write(karstd_checkpoint *checkpoint, karst_problem *problem)
{
    if (karstd_link_alone(&checkpoint->in_behind))
        return KARST_OK;
    karstd_checkpointer *owner = checkpoint->owner;
    karstd_tree_store *store = owner->store;
    uint64_t start = uv_hrtime(), stored_up_to = checkpoint->revision;
    karst_status status = karstd_db_begin(store->db, problem);
    if (status == KARST_OK && store->db->is_shared)
        status = lock_shared(checkpoint, &stored_up_to, problem);
    if (status == KARST_OK)
        status = karstd_tree_store_begin(store, checkpoint->world, checkpoint->head.revision,
                                         checkpoint->head.digest, problem);
    const karstd_link *all = &checkpoint->unsaved.replacements;
    for (const karstd_link *link = all->next; link != all && status == KARST_OK;
         link = link->next) {
        const karstd_replacement *changed = KARSTD_OWNER(link, karstd_replacement, link);
        if (owner->health->database->is_interrupted)
            status = karst_fail(problem, KARST_ERR_CANCELLED, "the runtime is closing");
        else if (changed->revision > stored_up_to)
            status = karstd_tree_store_write(store, owner->scratch, checkpoint->world,
                                             changed->place, changed->after, problem);
    }
    if (karstd_db_conclude(store->db, status, problem) != KARST_OK)
        return problem->status;
    owner->unsaved_bytes -= checkpoint->unsaved.bytes;
    karstd_delta_clear(&checkpoint->unsaved, true);
    karstd_link_remove(&checkpoint->in_behind);
    checkpoint->revision = checkpoint->head.revision;
    checkpoint->replay_nanoseconds = 0;
    checkpoint->is_due = false;
    karstd_time_stage(owner->cache->metrics, KARSTD_STAGE_CHECKPOINT, start);
    return KARST_OK;
}

void karstd_checkpointer_make_all_due(karstd_checkpointer *checkpointer)
{
    checkpointer->retry_at = 0;
    KARSTD_EACH (karstd_checkpoint, each, &checkpointer->behind, in_behind)
        each->is_due = true;
}

bool karstd_checkpointer_write(karstd_checkpointer *checkpointer)
{
    karstd_health *health = checkpointer->health;
    uint64_t start = uv_hrtime();
    checkpointer->has_paused = false;
    if (karstd_health_is_down(health) || checkpointer->store->db->is_on_reserve ||
        start < checkpointer->retry_at)
        return true;
    if (checkpointer->unsaved_bytes >= checkpointer->cache->capacity / 4)
        karstd_checkpointer_make_all_due(checkpointer);
    checkpointer->retry_at = 0;
    bool is_current = true, has_written = false;
    KARSTD_EACH (karstd_checkpoint, each, &checkpointer->behind, in_behind) {
        if (!each->is_due)
            continue;
        /* Small edits go on during a pause, so without this limit memory would have no bound. */
        checkpointer->has_paused = has_written && uv_hrtime() >= start + TURN_NANOSECONDS &&
                                   checkpointer->unsaved_bytes < 2 * checkpointer->cache->capacity;
        if (checkpointer->has_paused)
            break;
        karst_problem problem;
        if (karstd_checkpoint_write(each, &problem) == KARST_OK) {
            has_written = true;
            continue;
        }
        if (problem.status == KARST_ERR_CONFLICT || problem.status == KARST_ERR_NO_WORLD) {
            is_current = false;
            continue;
        }
        karstd_health_fail(health, &problem);
        /* If the database is down, the checkpoint is due as soon as that is back. */
        if (!karstd_health_is_down(health))
            checkpointer->retry_at = uv_hrtime() + RETRY_NANOSECONDS;
        break;
    }
    return is_current;
}

#include "runtime/worlds/checkpoint.h"

#include <stdlib.h>

#include "base/process.h"
#include "runtime/store/edit_store.h"

enum {
    /* A checkpoint is due when a restart would spend this long on the edits after the last one. */
    REPLAY_NANOSECONDS = 200000000,
    /* A checkpoint is full with this many rows. SQLite takes a few microseconds over each, and
     * PostgreSQL tens. */
    FULL_ROWS = 4096,
    FULL_SHARED_ROWS = 512,
    UNTIMED_ROWS = 64, /* The clock is read after packing this many. */
    RETRY_NANOSECONDS = 1000000000
};

typedef struct packed_row {
    karstd_place_key key;
    uint64_t revision;   /* No later one has changed the place. */
    size_t offset, size; /* It lies there in the packing's bytes. The size is 0 if it is removed. */
} packed_row;

static bool is_full(const karstd_checkpoint *checkpoint, size_t pending)
{
    return checkpoint->unsaved.by_place.count + pending >=
           (checkpoint->owner->store->db->is_shared ? FULL_SHARED_ROWS : FULL_ROWS);
}

static void drop_packing(karstd_checkpointer *checkpointer)
{
    karst_buffer_free(&checkpointer->packing.rows);
    karst_buffer_free(&checkpointer->packing.bytes);
    checkpointer->packing.of = NULL;
}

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
    if (checkpoint->owner->packing.of == checkpoint)
        drop_packing(checkpoint->owner);
    checkpoint->owner->unsaved_bytes -= checkpoint->unsaved.bytes;
    karstd_delta_free(&checkpoint->unsaved);
    karstd_link_remove(&checkpoint->in_behind);
}

void karstd_checkpoint_add(karstd_checkpoint *checkpoint, karstd_delta *delta,
                           const karstd_head *head, uint64_t bake_nanoseconds)
{
    karstd_checkpointer *owner = checkpoint->owner;
    if (owner->packing.of == checkpoint) {
        drop_packing(owner);
        checkpoint->was_overtaken = true;
    }
    owner->unsaved_bytes -= checkpoint->unsaved.bytes;
    karstd_delta_merge(&checkpoint->unsaved, delta);
    owner->unsaved_bytes += checkpoint->unsaved.bytes;
    checkpoint->head = *head;
    checkpoint->replay_nanoseconds += bake_nanoseconds;
    checkpoint->is_due |=
        checkpoint->replay_nanoseconds >= REPLAY_NANOSECONDS || is_full(checkpoint, 0);
    if (karstd_link_alone(&checkpoint->in_behind))
        karstd_list_append(&owner->behind, &checkpoint->in_behind);
}

bool karstd_checkpoint_holds_back(const karstd_checkpoint *checkpoint, size_t pending)
{
    const karstd_checkpointer *owner = checkpoint->owner;
    /* Without a pause it may be that checkpoints fail, and edits do not wait for those. */
    return (owner->has_paused && owner->packing.of == checkpoint) ||
           ((owner->has_paused || pending > 0) && is_full(checkpoint, pending));
}

/* ---- Packing ---- */

static int by_key(const void *a, const void *b)
{
    return memcmp(&((const packed_row *)a)->key, &((const packed_row *)b)->key,
                  sizeof(karstd_place_key));
}

static bool pack_row(karstd_checkpointer *owner, const karstd_replacement *changed)
{
    struct karstd_packing *packing = &owner->packing;
    packed_row row = {karstd_key_of_place(changed->place), changed->revision, packing->bytes.size};
    if (changed->after) {
        row.size = karstd_tree_store_pack(owner->store, owner->scratch, changed->after);
        if (!row.size || !karst_buffer_append(&packing->bytes, owner->store->work.bytes, row.size))
            return false;
    }
    return karst_buffer_append(&packing->rows, &row, sizeof row);
}

/* Packs more rows until the turn ends. After the last it sorts them, since the database then goes
 * through each of its pages once. */
static karst_status pack(karstd_checkpoint *checkpoint, uint64_t turn_end, karst_problem *problem)
{
    karstd_checkpointer *owner = checkpoint->owner;
    struct karstd_packing *packing = &owner->packing;
    const karstd_link *all = &checkpoint->unsaved.replacements;
    if (packing->of != checkpoint) {
        drop_packing(owner);
        *packing = (struct karstd_packing){checkpoint, all->next};
    }
    if (!packing->next)
        return KARST_OK;
    for (size_t count = 1; packing->next != all; count++) {
        if (owner->health->database->is_interrupted)
            return karst_fail(problem, KARST_ERR_CANCELLED, "the runtime is closing");
        if (!pack_row(owner, KARSTD_OWNER(packing->next, karstd_replacement, link)))
            return karstd_no_memory("a checkpoint", problem);
        packing->next = packing->next->next;
        if (count % UNTIMED_ROWS == 0 && uv_hrtime() >= turn_end)
            return KARST_OK;
    }
    if (packing->rows.size > 0)
        qsort(packing->rows.bytes, packing->rows.size / sizeof(packed_row), sizeof(packed_row),
              by_key);
    packing->next = NULL;
    return KARST_OK;
}

/* ---- Writing ---- */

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

static karst_status store_packed(karstd_checkpoint *checkpoint, karst_problem *problem)
{
    karstd_checkpointer *owner = checkpoint->owner;
    karstd_tree_store *store = owner->store;
    uint64_t start = uv_hrtime(), stored_up_to = checkpoint->revision;
    karst_status status = karstd_db_begin(store->db, problem);
    if (status == KARST_OK && store->db->is_shared)
        status = lock_shared(checkpoint, &stored_up_to, problem);
    if (status == KARST_OK)
        status = karstd_tree_store_begin(store, checkpoint->world, checkpoint->head.revision,
                                         checkpoint->head.digest, problem);
    const packed_row *rows = (const void *)owner->packing.rows.bytes;
    const uint8_t *bytes = owner->packing.bytes.bytes;
    for (size_t i = 0; i < owner->packing.rows.size / sizeof *rows && status == KARST_OK; i++) {
        if (owner->health->database->is_interrupted)
            status = karst_fail(problem, KARST_ERR_CANCELLED, "the runtime is closing");
        else if (rows[i].revision > stored_up_to)
            status = karstd_tree_store_put(store, checkpoint->world, rows[i].key,
                                           rows[i].size ? bytes + rows[i].offset : NULL,
                                           rows[i].size, problem);
    }
    if (karstd_db_conclude(store->db, status, problem) != KARST_OK)
        return problem->status;
    owner->unsaved_bytes -= checkpoint->unsaved.bytes;
    karstd_delta_clear(&checkpoint->unsaved, true);
    karstd_link_remove(&checkpoint->in_behind);
    checkpoint->revision = checkpoint->head.revision;
    checkpoint->replay_nanoseconds = 0;
    checkpoint->is_due = checkpoint->was_overtaken = false;
    karstd_time_stage(owner->cache->metrics, KARSTD_STAGE_CHECKPOINT, start);
    return KARST_OK;
}

/* Packs for a slice, and writes if all is packed. If the packing has used up the turn, the
 * transaction is left to the next. */
static karst_status advance(karstd_checkpoint *checkpoint, uint64_t turn_end,
                            karst_problem *problem)
{
    karstd_checkpointer *owner = checkpoint->owner;
    bool was_packed = owner->packing.of == checkpoint && !owner->packing.next;
    karst_status status = pack(checkpoint, turn_end, problem);
    if (status == KARST_OK && !was_packed && uv_hrtime() >= turn_end)
        return KARST_OK;
    if (status == KARST_OK)
        status = store_packed(checkpoint, problem);
    drop_packing(owner);
    return status;
}

karst_status karstd_checkpoint_write(karstd_checkpoint *checkpoint, karst_problem *problem)
{
    return karstd_link_alone(&checkpoint->in_behind) ? KARST_OK
                                                     : advance(checkpoint, UINT64_MAX, problem);
}

void karstd_checkpointer_make_all_due(karstd_checkpointer *checkpointer)
{
    checkpointer->retry_at = 0;
    KARSTD_EACH (karstd_checkpoint, each, &checkpointer->behind, in_behind)
        each->is_due = true;
}

bool karstd_checkpointer_write(karstd_checkpointer *checkpointer, uint64_t turn_end)
{
    karstd_health *health = checkpointer->health;
    checkpointer->has_paused = false;
    if (karstd_health_is_down(health) || checkpointer->store->db->is_on_reserve ||
        uv_hrtime() < checkpointer->retry_at)
        return true;
    if (checkpointer->unsaved_bytes >= checkpointer->cache->capacity / 4)
        karstd_checkpointer_make_all_due(checkpointer);
    checkpointer->retry_at = 0;
    karstd_checkpoint *begun = checkpointer->packing.of;
    if (begun) {
        karstd_link_remove(&begun->in_behind);
        karstd_list_prepend(&checkpointer->behind, &begun->in_behind);
    }
    bool is_current = true, has_written = false;
    KARSTD_EACH (karstd_checkpoint, each, &checkpointer->behind, in_behind) {
        if (!each->is_due)
            continue;
        /* Small edits go on during a pause, so without this limit memory would have no bound. */
        bool may_pause = checkpointer->unsaved_bytes < 2 * checkpointer->cache->capacity;
        checkpointer->has_paused = may_pause && has_written && uv_hrtime() >= turn_end;
        if (checkpointer->has_paused)
            break;
        karst_problem problem;
        if (advance(each, may_pause && !each->was_overtaken ? turn_end : UINT64_MAX, &problem) ==
            KARST_OK) {
            checkpointer->has_paused = checkpointer->packing.of != NULL;
            if (checkpointer->has_paused)
                break;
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

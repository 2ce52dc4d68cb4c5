#include "runtime/worlds/checkpoint.h"

#include <stdlib.h>

#include "base/process.h"
#include "runtime/store/edit_store.h"

enum {
    /* A checkpoint is due when a restart would spend this long on the edits after the last one. */
    REPLAY_NANOSECONDS = 200000000,
    UNTIMED_ROWS = 64, /* The clock is read after packing this many. */
    RETRY_NANOSECONDS = 1000000000
};

typedef struct limits {
    size_t full_rows;   /* A checkpoint with this many is *full*, and so due. */
    size_t direct_rows; /* One with more is stored as bundles. */
    size_t bundles;     /* One transaction unpacks this many. */
} limits;

/* SQLite takes a few microseconds over a row, and PostgreSQL tens. */
static limits limits_of(const karstd_checkpointer *checkpointer)
{
    return checkpointer->store->db->is_shared ? (limits){512, 768, 2} : (limits){3072, 4096, 8};
}

typedef struct packed_row {
    karstd_place_key key;
    uint64_t revision;   /* No later one has changed the place. */
    size_t offset, size; /* It lies there in the packing's bytes. */
} packed_row;

static bool is_full(const karstd_checkpoint *checkpoint, size_t pending)
{
    return checkpoint->unsaved.by_place.count + pending >= limits_of(checkpoint->owner).full_rows;
}

static void drop_packing(karstd_checkpointer *checkpointer)
{
    karst_buffer_free(&checkpointer->packing.rows);
    karst_buffer_free(&checkpointer->packing.bytes);
    if (checkpointer->packing.of)
        checkpointer->packing.of->was_set_back = checkpointer->packing.of->is_due;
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
    if (karstd_cursor_close(&cursor) != KARST_OK ||
        karstd_tree_store_has_bundles(owner->store, world, &checkpoint->has_bundles, problem) !=
            KARST_OK)
        return problem->status;
    checkpoint->revision = stored.checkpoint;
    karstd_link_init(&checkpoint->in_behind);
    if (checkpoint->has_bundles)
        karstd_list_append(&owner->behind, &checkpoint->in_behind);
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
    if (owner->packing.of == checkpoint)
        drop_packing(owner);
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
    return checkpoint->is_awaited || (owner->has_paused && owner->packing.of == checkpoint) ||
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

/* Writes the packed rows that have changed since `stored_up_to`. */
static karst_status write_rows(karstd_checkpoint *checkpoint, uint64_t stored_up_to,
                               bool as_bundles, karst_problem *problem)
{
    const karstd_checkpointer *owner = checkpoint->owner;
    const struct karstd_packing *packing = &owner->packing;
    const packed_row *rows = (const void *)packing->rows.bytes;
    karst_buffer parts = {0};
    karst_status status =
        karstd_tree_store_begin(owner->store, checkpoint->world, checkpoint->head.revision,
                                checkpoint->head.digest, problem);
    for (size_t i = 0; i < packing->rows.size / sizeof *rows && status == KARST_OK; i++) {
        karstd_part part = {
            rows[i].key, rows[i].size ? packing->bytes.bytes + rows[i].offset : NULL, rows[i].size};
        if (owner->health->database->is_interrupted)
            status = karst_fail(problem, KARST_ERR_CANCELLED, "the runtime is closing");
        else if (rows[i].revision <= stored_up_to)
            continue;
        else if (!as_bundles)
            status = karstd_tree_store_put(owner->store, checkpoint->world, &part, problem);
        else if (!karst_buffer_append(&parts, &part, sizeof part))
            status = karstd_no_memory("a checkpoint", problem);
    }
    if (status == KARST_OK)
        status = karstd_tree_store_bundle(owner->store, checkpoint->world, (void *)parts.bytes,
                                          parts.size / sizeof(karstd_part), problem);
    karst_buffer_free(&parts);
    return status;
}

static void note_stored(karstd_checkpoint *checkpoint)
{
    checkpoint->owner->unsaved_bytes -= checkpoint->unsaved.bytes;
    karstd_delta_clear(&checkpoint->unsaved, true);
    checkpoint->revision = checkpoint->head.revision;
    checkpoint->replay_nanoseconds = 0;
    checkpoint->is_due = false;
    drop_packing(checkpoint->owner);
}

static bool is_packed(const karstd_checkpoint *checkpoint)
{
    return checkpoint->owner->packing.of == checkpoint && !checkpoint->owner->packing.next;
}

/* One transaction unpacks some bundles, which an earlier process or another node may have left too.
 * If there are none it stores the checkpoint, provided that is packed. */
static karst_status transact(karstd_checkpoint *checkpoint, bool in_slices, karst_problem *problem)
{
    karstd_checkpointer *owner = checkpoint->owner;
    karstd_tree_store *store = owner->store;
    limits most = limits_of(owner);
    uint64_t start = uv_hrtime(), stored_up_to = checkpoint->revision;
    size_t unbundled = 0;
    karst_status status = karstd_db_begin(store->db, problem);
    if (status == KARST_OK && store->db->is_shared)
        status = lock_shared(checkpoint, &stored_up_to, problem);
    if (status == KARST_OK)
        status = karstd_tree_store_unbundle(
            store, checkpoint->world, in_slices ? most.bundles : SIZE_MAX, &unbundled, problem);
    bool stores = unbundled == 0 && is_packed(checkpoint);
    bool as_bundles = stores && in_slices && checkpoint->unsaved.by_place.count > most.direct_rows;
    if (status == KARST_OK && stores)
        status = write_rows(checkpoint, stored_up_to, as_bundles, problem);
    if (karstd_db_conclude(store->db, status, problem) != KARST_OK)
        return problem->status;
    if (stores)
        note_stored(checkpoint);
    checkpoint->has_bundles = as_bundles || unbundled == most.bundles;
    if (!checkpoint->has_bundles) {
        karstd_link_remove(&checkpoint->in_behind);
        if (checkpoint->revision < checkpoint->head.revision)
            karstd_list_append(&owner->behind, &checkpoint->in_behind);
    }
    karstd_time_stage(owner->cache->metrics, KARSTD_STAGE_CHECKPOINT, start);
    return KARST_OK;
}

/* Does one slice. If packing has used up the turn, the transaction is left to the next. With a
 * `turn_end` of UINT64_MAX the slices are as large as can be. */
static karst_status advance(karstd_checkpoint *checkpoint, uint64_t turn_end,
                            karst_problem *problem)
{
    karst_status status = KARST_OK;
    if (!checkpoint->has_bundles && !is_packed(checkpoint)) {
        status = pack(checkpoint, checkpoint->was_set_back ? UINT64_MAX : turn_end, problem);
        bool may_pause = !checkpoint->was_set_back && uv_hrtime() >= turn_end;
        if (status == KARST_OK && may_pause)
            return KARST_OK;
    }
    if (status == KARST_OK)
        status = transact(checkpoint, turn_end != UINT64_MAX, problem);
    if (status != KARST_OK && checkpoint->owner->packing.of == checkpoint)
        drop_packing(checkpoint->owner);
    return status;
}

karst_status karstd_checkpoint_write(karstd_checkpoint *checkpoint, karst_problem *problem)
{
    karst_status status = KARST_OK;
    while (status == KARST_OK && !karstd_link_alone(&checkpoint->in_behind))
        status = advance(checkpoint, UINT64_MAX, problem);
    return status;
}

static void put_first(karstd_checkpoint *checkpoint)
{
    karstd_link_remove(&checkpoint->in_behind);
    karstd_list_prepend(&checkpoint->owner->behind, &checkpoint->in_behind);
}

bool karstd_checkpoint_ask(karstd_checkpoint *checkpoint)
{
    if (karstd_link_alone(&checkpoint->in_behind))
        return false;
    put_first(checkpoint);
    checkpoint->is_due = checkpoint->revision < checkpoint->head.revision;
    checkpoint->is_awaited = checkpoint->owner->has_paused = true;
    return true;
}

bool karstd_checkpoint_is_coming(const karstd_checkpoint *checkpoint)
{
    return checkpoint->owner->has_paused && (checkpoint->is_due || checkpoint->has_bundles);
}

karst_status karstd_checkpointer_unbundle(karstd_checkpointer *checkpointer, uint64_t world,
                                          bool *has_more, karst_problem *problem)
{
    karstd_checkpoint stored;
    if (karstd_checkpoint_open(&stored, checkpointer, world, &(uint64_t){0}, problem) != KARST_OK)
        return problem->status;
    karst_status status = stored.has_bundles ? transact(&stored, true, problem) : KARST_OK;
    *has_more = stored.has_bundles;
    karstd_checkpoint_free(&stored);
    return status;
}

void karstd_checkpointer_make_all_due(karstd_checkpointer *checkpointer)
{
    checkpointer->retry_at = 0;
    KARSTD_EACH (karstd_checkpoint, each, &checkpointer->behind, in_behind)
        each->is_due = each->revision < each->head.revision;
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
    if (checkpointer->packing.of)
        put_first(checkpointer->packing.of);
    bool is_current = true, has_written = false;
    KARSTD_EACH (karstd_checkpoint, each, &checkpointer->behind, in_behind) {
        if (!each->is_due && !each->has_bundles)
            continue;
        /* Small edits go on during a pause, so without this limit memory would have no bound. */
        bool may_pause = checkpointer->unsaved_bytes < 2 * checkpointer->cache->capacity;
        checkpointer->has_paused = may_pause && has_written && uv_hrtime() >= turn_end;
        if (checkpointer->has_paused)
            break;
        karst_problem problem;
        if ((may_pause ? advance(each, turn_end, &problem)
                       : karstd_checkpoint_write(each, &problem)) == KARST_OK) {
            checkpointer->has_paused = each->is_due || each->has_bundles;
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
        /* One that is damaged must not keep the others from being written. */
        karstd_list_move_last(&checkpointer->behind, &each->in_behind);
        /* If the database is down, the checkpoint is due as soon as that is back. */
        if (!karstd_health_is_down(health))
            checkpointer->retry_at = uv_hrtime() + RETRY_NANOSECONDS;
        break;
    }
    return is_current;
}

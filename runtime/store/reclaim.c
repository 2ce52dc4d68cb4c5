#include "runtime/store/reclaim.h"

#include <stdlib.h>
#include <time.h>

#include "base/process.h"
#include "runtime/store/asset_store.h"
#include "runtime/store/lineage.h"
#include "runtime/store/tree_store.h"

enum {
    SLICE_NANOSECONDS = 8000000,
    EDITS_AT_ONCE = 128,
    PARTS_AT_ONCE = 256,
    /* A row counts as needed once this many descendants have been asked, none of which needs it.
     */
    DESCENDANTS_MAX = 64
};

/* This is one transaction of a sweep. The lineage is locked, so no fork is added meanwhile. */
typedef struct slice {
    karstd_db *db;
    karstd_sweep *sweep;
    karst_problem *problem;
    karst_buffer *needs; /* It holds the spans of its edits that are still read, by their start. */
    karstd_lineage lineage;
    const karstd_lineage *forks;
    size_t fork_count;
    uint64_t deadline;
} slice;

/* ---- Edits ---- */

typedef struct span {
    uint64_t first, last;
} span;

/* Appends the spans of revisions up to `last` that a fork and its descendants read from the swept
 * world. Once `*asked` says that many have been looked into, all that they might read counts. */
static karst_status list_needs(const slice *on, const karstd_lineage *fork, uint64_t last,
                               size_t *asked)
{
    last = fork->fork_revision < last ? fork->fork_revision : last;
    if (fork->first_needed > last)
        return KARST_OK;
    uint64_t first = fork->deleted ? INT64_MAX : fork->first_revision;
    karst_buffer list = {0};
    karst_status status = KARST_OK;
    bool has_needier_forks = fork->first_needed < first;
    if (has_needier_forks && (*asked += fork->forks) <= DESCENDANTS_MAX)
        status = karstd_lineage_list_forks(on->db, fork->world, &list, on->problem);
    const karstd_lineage *forks = (const void *)list.bytes;
    size_t count = list.size / sizeof *forks;
    if (has_needier_forks && count < fork->forks)
        first = fork->first_needed;
    if (first <= last)
        karstd_append(on->needs, &(span){first, last}, sizeof(span));
    for (size_t i = 0; i < count && status == KARST_OK; i++)
        status = list_needs(on, &forks[i], last, asked);
    karst_buffer_free(&list);
    return status;
}

static int by_first(const void *a, const void *b)
{
    uint64_t first = ((const span *)a)->first, second = ((const span *)b)->first;
    return (first > second) - (first < second);
}

static karst_status list_all_needs(const slice *on)
{
    karst_status status = KARST_OK;
    size_t asked = 0;
    if (!on->lineage.deleted)
        karstd_append(on->needs, &(span){on->lineage.first_revision, INT64_MAX}, sizeof(span));
    for (size_t i = 0; i < on->fork_count && status == KARST_OK; i++)
        status = list_needs(on, &on->forks[i], INT64_MAX, &asked);
    if (on->needs->size > 0)
        qsort(on->needs->bytes, on->needs->size / sizeof(span), sizeof(span), by_first);
    return status;
}

/* Finds the first run of revisions from `*first` on that nobody needs. Returns false if there is
 * none. */
static bool find_unneeded(const slice *on, uint64_t *first, uint64_t *last)
{
    const span *needs = (const void *)on->needs->bytes;
    size_t count = on->needs->size / sizeof *needs, i = 0;
    for (; i < count && needs[i].first <= *first; i++)
        *first = needs[i].last < *first ? *first : needs[i].last + 1;
    *last = i < count ? needs[i].first - 1 : INT64_MAX;
    return *first <= *last;
}

static karst_status sweep_edits(const slice *on)
{
    karstd_sweep *sweep = on->sweep;
    karstd_value world = karstd_number(sweep->world);
    const karstd_value *row = KARSTD_SELECT(
        on->db,
        "SELECT revision FROM edits WHERE world = $1 AND revision > $2 ORDER BY revision LIMIT 1",
        world, karstd_number(sweep->revision));
    uint64_t first = row ? row->number : 0, last = 0;
    if (karstd_db_end(on->db, on->problem) != KARST_OK)
        return on->problem->status;
    if (first <= sweep->revision || !find_unneeded(on, &first, &last)) {
        sweep->stage++;
        return KARST_OK;
    }
    sweep->revision = last - first < EDITS_AT_ONCE ? last : first + EDITS_AT_ONCE - 1;
    return KARSTD_RUN(on->db, on->problem,
                      "DELETE FROM edits WHERE world = $1 AND revision BETWEEN $2 AND $3", world,
                      karstd_number(first), karstd_number(sweep->revision));
}

/* ---- Tree nodes ---- */

typedef struct stored_part {
    karstd_part_key key;
    uint64_t
        replaced; /* The checkpoints from `written` up to this one, but not it, have the row. */
    bool is_needed;
} stored_part;

/* Sets `*has` if a world has a row of its own at a place, as of one of its checkpoints. */
static karst_status has_part(const slice *on, uint64_t world, const karstd_part_key *key,
                             uint64_t checkpoint, bool *has)
{
    *has =
        KARSTD_SELECT(on->db, KARSTD_PART_AT("written"), karstd_number(world),
                      karstd_bytes(key->place, key->place_size), karstd_number(checkpoint)) != NULL;
    return karstd_db_end(on->db, on->problem);
}

/* Asks whether a descendant reads the part, and appends those of its forks that would look for the
 * place in its parent. Its own rows are read first: a fork that another node makes after that
 * shares them, and one from before is listed. */
static karst_status ask_descendant(const slice *on, karstd_lineage asked, stored_part *part,
                                   karst_buffer *descendants)
{
    bool has_own = true;
    if (!asked.deleted && has_part(on, asked.world, &part->key, INT64_MAX, &has_own) != KARST_OK)
        return on->problem->status;
    part->is_needed = !has_own || asked.forks > DESCENDANTS_MAX;
    if (part->is_needed)
        return KARST_OK;
    karst_buffer list = {0};
    karst_status status = karstd_lineage_list_forks(on->db, asked.world, &list, on->problem);
    const karstd_lineage *forks = (const void *)list.bytes;
    part->is_needed = list.size / sizeof *forks < asked.forks;
    for (size_t i = 0; i < list.size / sizeof *forks && status == KARST_OK; i++) {
        if (forks[i].fork_checkpoint == 0)
            continue;
        status = has_part(on, asked.world, &part->key, forks[i].fork_checkpoint, &has_own);
        if (!has_own)
            karstd_append(descendants, &forks[i], sizeof *forks);
    }
    karst_buffer_free(&list);
    return status;
}

static karst_status judge_part(const slice *on, stored_part *part)
{
    karst_buffer descendants = {0};
    for (size_t i = 0;
         i < on->fork_count && descendants.size <= DESCENDANTS_MAX * sizeof *on->forks; i++) {
        uint64_t shared = on->forks[i].fork_checkpoint;
        if (shared > 0 && shared >= part->key.written && shared < part->replaced)
            karstd_append(&descendants, &on->forks[i], sizeof *on->forks);
    }
    karst_status status = KARST_OK;
    for (size_t i = 0;
         i < descendants.size / sizeof *on->forks && status == KARST_OK && !part->is_needed; i++) {
        part->is_needed = descendants.size > DESCENDANTS_MAX * sizeof *on->forks;
        if (!part->is_needed)
            status = ask_descendant(on, ((const karstd_lineage *)(void *)descendants.bytes)[i],
                                    part, &descendants);
    }
    karst_buffer_free(&descendants);
    return status;
}

/* Returns the living fork that shares the latest checkpoint, or a lineage of zeros. Most rows that
 * are needed at all are needed by this one, which the query for a page can tell by itself. */
static karstd_lineage latest_fork(const slice *on)
{
    karstd_lineage latest = {0};
    for (size_t i = 0; i < on->fork_count; i++) {
        if (!on->forks[i].deleted && on->forks[i].fork_checkpoint > latest.fork_checkpoint)
            latest = on->forks[i];
    }
    return latest;
}

#define PAGE_OF(table, replaced, later)                                                      \
    "SELECT place, written, " replaced ", (SELECT 1 FROM parts AS own WHERE own.world = $1 " \
    "AND own.place = listed.place) FROM " table " AS listed WHERE world = $2 AND " later

static karst_status list_parts(const slice *on, stored_part parts[PARTS_AT_ONCE], size_t *count)
{
    const karstd_part_key *after = &on->sweep->part;
    karstd_lineage fork = latest_fork(on);
    karstd_value fork_number = karstd_number(fork.world), world = karstd_number(on->sweep->world),
                 place = karstd_bytes(after->place, after->place_size),
                 limit = karstd_number(PARTS_AT_ONCE);
    const karstd_value *row =
        on->sweep->stage == KARSTD_SWEEPS_PARTS
            ? KARSTD_SELECT(
                  on->db,
                  PAGE_OF("parts", "9223372036854775807", "place > $3 ORDER BY place LIMIT $4"),
                  fork_number, world, place, limit)
            : KARSTD_SELECT(on->db,
                            PAGE_OF("kept_parts", "replaced",
                                    "(place, written) > ($3, $4) ORDER BY place, written LIMIT $5"),
                            fork_number, world, place, karstd_number(after->written), limit);
    for (*count = 0; row && row->kind == KARSTD_IS_BYTES && row->size <= sizeof after->place;
         row = karstd_db_next(on->db)) {
        stored_part *listed = &parts[(*count)++];
        *listed = (stored_part){{.place_size = row->size, .written = row[1].number}, row[2].number};
        memcpy(listed->key.place, row->bytes, row->size);
        listed->is_needed = fork.world && row[3].kind == KARSTD_IS_NULL &&
                            fork.fork_checkpoint >= listed->key.written &&
                            fork.fork_checkpoint < listed->replaced;
    }
    if (karstd_db_end(on->db, on->problem) != KARST_OK)
        return on->problem->status;
    return row ? karstd_damaged(on->db, on->problem, "an edit brick has no place") : KARST_OK;
}

#define ONE_PART " WHERE world = $1 AND place = $2 AND written = $3"

static karst_status sweep_parts(const slice *on)
{
    karstd_sweep *sweep = on->sweep;
    bool is_current = sweep->stage == KARSTD_SWEEPS_PARTS;
    stored_part parts[PARTS_AT_ONCE];
    size_t count = 0;
    karst_status status =
        is_current && !on->lineage.deleted ? KARST_OK : list_parts(on, parts, &count);
    for (size_t i = 0; i < count && status == KARST_OK && (i == 0 || uv_hrtime() < on->deadline);
         i++) {
        sweep->part = parts[i].key;
        status = parts[i].is_needed ? KARST_OK : judge_part(on, &parts[i]);
        if (status == KARST_OK && !parts[i].is_needed)
            status = KARSTD_EXECUTE(on->db, on->problem,
                                    is_current ? "DELETE FROM parts" ONE_PART
                                               : "DELETE FROM kept_parts" ONE_PART,
                                    karstd_number(sweep->world),
                                    karstd_bytes(sweep->part.place, sweep->part.place_size),
                                    karstd_number(sweep->part.written));
    }
    if (count == 0) {
        sweep->stage++;
        sweep->part = (karstd_part_key){{0}};
    }
    return status;
}

/* ---- Sweeps ---- */

/* Records what the world's forks need now. Its parent is swept next, if that may free anything. */
static karst_status finish_sweep(const slice *on)
{
    karstd_lineage own = on->lineage, parent;
    if (memcmp(&own, &on->sweep->began_with, sizeof own) == 0)
        own.sweeps = 0; /* Otherwise more may have been freed meanwhile, and it is swept again. */
    own.first_needed = own.deleted ? INT64_MAX : own.first_revision;
    own.shared_checkpoint = 0;
    uint64_t last_needed = 0;
    for (size_t i = 0; i < on->fork_count; i++) {
        const karstd_lineage *fork = &on->forks[i];
        if (fork->first_needed < own.first_needed)
            own.first_needed = fork->first_needed;
        if (fork->fork_checkpoint > own.shared_checkpoint)
            own.shared_checkpoint = fork->fork_checkpoint;
        if (fork->fork_revision > last_needed)
            last_needed = fork->fork_revision;
    }
    if (own.deleted && last_needed < own.fork_revision)
        own.fork_revision = last_needed; /* Its forks all began before it did. */
    bool is_gone = own.deleted && own.forks == 0 && own.sweeps == 0;
    if ((is_gone ? KARSTD_EXECUTE(on->db, on->problem, "DELETE FROM lineage WHERE world = $1",
                                  karstd_number(own.world))
                 : karstd_lineage_write(on->db, &own, on->problem)) != KARST_OK)
        return on->problem->status;
    if (!own.parent || (!own.deleted && own.first_revision == 1))
        return KARST_OK;
    if (karstd_lineage_lock(on->db, own.parent, &parent, on->problem) != KARST_OK)
        return on->problem->status;
    parent.forks -= is_gone;
    parent.sweeps++;
    return karstd_lineage_write(on->db, &parent, on->problem);
}

static karst_status work(slice *on, karst_buffer *forks)
{
    karstd_sweep *sweep = on->sweep;
    if (karstd_lineage_lock(on->db, sweep->world, &on->lineage, on->problem) != KARST_OK ||
        karstd_lineage_list_forks(on->db, sweep->world, forks, on->problem) != KARST_OK)
        return on->problem->status;
    on->forks = (const void *)forks->bytes;
    on->fork_count = forks->size / sizeof *on->forks;
    if (on->fork_count != on->lineage.forks)
        return karstd_damaged(on->db, on->problem, "a fork's lineage is missing");
    if (!sweep->began_with.world)
        sweep->began_with = on->lineage;
    sweep->is_running = on->lineage.sweeps > 0; /* Another node may have finished it. */
    if (sweep->stage == KARSTD_SWEEPS_EDITS && list_all_needs(on) != KARST_OK)
        return on->problem->status;
    on->deadline = uv_hrtime() + SLICE_NANOSECONDS;
    karst_status status = KARST_OK;
    while (sweep->is_running && status == KARST_OK && uv_hrtime() < on->deadline) {
        sweep->is_running = sweep->stage != KARSTD_SWEPT;
        status = sweep->stage == KARSTD_SWEPT          ? finish_sweep(on)
                 : sweep->stage == KARSTD_SWEEPS_EDITS ? sweep_edits(on)
                                                       : sweep_parts(on);
    }
    return status;
}

static karst_status run_slice(karstd_sweep *sweep, karstd_db *db, karst_problem *problem)
{
    karst_buffer forks = {0}, needs = {0};
    karst_status status = karstd_db_begin(db, problem);
    if (status == KARST_OK)
        status = work(&(slice){db, sweep, problem, &needs}, &forks);
    karst_buffer_free(&forks);
    karst_buffer_free(&needs);
    status = karstd_db_conclude(db, status, problem);
    sweep->is_running &= status == KARST_OK;
    return status == KARST_ERR_NO_WORLD ? KARST_OK : status;
}

#define NEXT_MARKED(condition)                                                 \
    "SELECT world FROM lineage WHERE sweeps > 0 AND world > $1 AND " condition \
    " ORDER BY world LIMIT 1"

/* Starts on the next marked world. With none, the sweep's world becomes 0. */
static karst_status pick(karstd_sweep *sweep, bool is_gone_whole, karstd_db *db,
                         karst_problem *problem)
{
    const karstd_value *row =
        KARSTD_SELECT(db,
                      is_gone_whole ? NEXT_MARKED("deleted > 0 AND forks = 0")
                                    : NEXT_MARKED("NOT (deleted > 0 AND forks = 0)"),
                      karstd_number(sweep->world));
    *sweep = (karstd_sweep){row ? row->number : 0, row != NULL};
    return karstd_db_end(db, problem);
}

karst_status karstd_reclaim(karstd_reclaimer *reclaimer, karstd_db *db, bool *is_done,
                            karst_problem *problem)
{
    *is_done = false;
    if (!reclaimer->has_shrunk && db->driver->shrink) {
        karst_status status = db->driver->shrink(db, false, &reclaimer->has_shrunk, problem);
        reclaimer->has_shrunk |= status != KARST_OK;
        return status;
    }
    /* Each sweep is asked twice, since the first time it may only find the end of the table. */
    for (int tries = 0; tries < 4; tries++) {
        reclaimer->turn = !reclaimer->turn;
        karstd_sweep *sweep = &reclaimer->sweeps[reclaimer->turn];
        if (!sweep->is_running && pick(sweep, reclaimer->turn, db, problem) != KARST_OK)
            return problem->status;
        if (sweep->is_running) {
            reclaimer->has_shrunk = false;
            reclaimer->has_deleted = true;
            return run_slice(sweep, db, problem);
        }
    }
    if (karstd_store_free_some_asset(db, (uint64_t)time(NULL), is_done, problem) != KARST_OK)
        return problem->status;
    if (!*is_done) {
        reclaimer->has_shrunk = false;
        reclaimer->has_deleted = true;
        return KARST_OK;
    }
    bool is_last = reclaimer->has_deleted && db->driver->shrink;
    reclaimer->has_deleted = false;
    return is_last ? db->driver->shrink(db, true, &reclaimer->has_shrunk, problem) : KARST_OK;
}

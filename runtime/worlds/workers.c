#include "runtime/worlds/workers.h"

#include "base/process.h"
#include "runtime/store/edit_store.h"

void karstd_workers_start(karstd_workers *workers, uv_loop_t *loop, karstd_env *env,
                          karstd_database *database)
{
    karst_isa isa = env->settings.isa;
    workers->count = env->settings.workers;
    workers->each = karstd_alloc(workers->count * sizeof *workers->each);
    for (unsigned i = 0; i < workers->count; i++) {
        workers->each[i] = (karstd_worker){karstd_must(karst_codec_new(isa)),
                                           {database->connect(database, true), isa},
                                           &env->metrics};
        if (env->settings.skips_compression)
            karst_codec_skip_compression(workers->each[i].codec);
    }
    workers->pool = karstd_pool_start(loop, env, workers->each, sizeof *workers->each);
}

void karstd_workers_stop(karstd_workers *workers)
{
    karstd_pool_stop(workers->pool);
    for (unsigned i = 0; i < workers->count; i++) {
        karst_codec_free(workers->each[i].codec);
        karstd_tree_store_free(&workers->each[i].store);
    }
    free(workers->each);
}

/* ---- Revisions ---- */

static int32_t is_cancelled(void *job)
{
    return atomic_load_explicit(&((karstd_job *)job)->is_cancelled, memory_order_relaxed);
}

void karstd_revision_open(karstd_revision *revision, karstd_worker *worker, karstd_job *job,
                          const karstd_world *world, const karstd_reader *reader)
{
    revision->number = reader->version.revision;
    revision->worker = worker;
    revision->world = world;
    karstd_cursor_open(&revision->cursor, world->versions.cache, &worker->store, world->number,
                       reader->version.digest, &revision->unreadable);
    revision->cursor.blocks = world->blocks;
    revision->cursor.serial = reader->version.serial;
    revision->terrain = *world->terrain;
    revision->terrain.plan = karst_plan_with_edits(
        world->terrain->plan,
        reader->version.digest || world->blocks ? &revision->cursor.diff : NULL, &revision->edited);
    karst_scratch_set_stop(karst_codec_scratch(worker->codec), is_cancelled, job);
    karst_scratch_share_columns(karst_codec_scratch(worker->codec), job->stack);
}

/* In a shared database, rows that another node has replaced or deleted are no sign of damage. */
static bool was_overtaken(const karstd_revision *revision)
{
    karstd_db *db = revision->worker->store.db;
    karstd_stored_head stored = {0};
    karst_problem unused;
    return db->is_shared && (karstd_store_read_head(db, revision->world->number, &stored,
                                                    &unused) == KARST_ERR_NO_WORLD ||
                             stored.checkpoint > revision->number);
}

karst_status karstd_revision_close(karstd_revision *revision, karst_status status,
                                   karst_problem *problem)
{
    karst_scratch_set_stop(karst_codec_scratch(revision->worker->codec), NULL, NULL);
    karst_scratch_share_columns(karst_codec_scratch(revision->worker->codec), 0);
    if (karstd_cursor_close(&revision->cursor) != KARST_OK) {
        *problem = revision->unreadable;
        if (problem->status == KARST_ERR_STORAGE && was_overtaken(revision))
            karstd_world_reloading(revision->world, problem);
        status = problem->status;
    }
    if (status == KARST_ERR_STORAGE)
        karstd_count(revision->worker->metrics, KARSTD_STORE_ERRORS, 1);
    return status;
}

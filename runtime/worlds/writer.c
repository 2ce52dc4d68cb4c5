#include "runtime/worlds/writer.h"

#include <stdlib.h>

#include "base/process.h"
#include "runtime/store/folder.h"
#include "runtime/worlds/commit.h"
#include "runtime/worlds/lifecycle.h"

/* After this long without work, every checkpoint is brought up to date. */
#define IDLE_NANOSECONDS UINT64_C(5000000000)

enum {
    /* A commit takes no more edits past either of these, so that its first does not wait for
     * long. Past the third it takes only small groups. */
    COMMIT_EDITS = 256,
    COMMIT_NANOSECONDS = 20000000,
    COMMIT_NODES = 4096,
    /* A group waits this long for its world to catch up with other nodes in slices. After that the
     * world is locked and catches up in one go, so that busier nodes cannot starve it. */
    CATCH_UP_NANOSECONDS = 1000000000,
    CHECKPOINT_NANOSECONDS = 3000000, /* After this long the writer turns to its edits again. */
    PATCH_NANOSECONDS = 30000000      /* The writer spends this long on the patches of one group. */
};

struct karstd_writer {
    karstd_write_queue *queue;
    karstd_metrics *metrics;
    karstd_tree_store store; /* It has the one connection that writes. */
    void *scratch_memory;
    karstd_health health;
    karstd_baker baker;
    karstd_checkpointer checkpointer;
    karstd_catalog catalog;
    karstd_replicator replicator;
    karstd_lifecycle lifecycle;
    /* Another node had locked this group's world, so it opens the next commit. */
    karstd_change *deferred;
    bool flushes_on_close;
    uv_thread_t thread;
};

/* ---- Edits ---- */

/* Tree nodes that are in no checkpoint cannot be dropped from the cache, so they may fill only
 * half. */
static bool is_cache_half_held(const karstd_writer *writer)
{
    return writer->baker.pending_bytes + writer->checkpointer.unsaved_bytes >=
           writer->baker.cache->capacity / 2;
}

/* PostgreSQL orders the nodes of a cluster: whoever holds a world's lock catches up with the
 * others, and then appends to the true head. */
static karst_status lock_and_follow(karstd_writer *writer, karstd_commit *commit,
                                    karstd_change *change)
{
    karst_problem *problem = &change->outcome.problem;
    if (karstd_health_is_down(&writer->health))
        return karstd_database_down(problem);
    karstd_stored_head stored = {0};
    bool must_wait = false;
    if (karstd_commit_lock(commit, change->world->number, &stored, &must_wait, problem) == KARST_OK)
        return karstd_replicator_follow(&writer->replicator, change->world->entry, &stored,
                                        problem);
    if (!commit->has_begun) /* Otherwise writing the commit meets the same failure. */
        karstd_health_fail(&writer->health, problem);
    writer->deferred = must_wait ? change : NULL;
    return problem->status;
}

/* A worker may have lacked a node or a connection for no fault of the edit's. */
static bool has_failed_to_read(const karstd_edit_group *group)
{
    KARSTD_EACH (karstd_change, each, &group->edits, link) {
        karst_status status = each->outcome.problem.status;
        if (status == KARST_ERR_STORAGE || status == KARST_ERR_UNAVAILABLE)
            return true;
    }
    return false;
}

static int32_t is_past(void *deadline)
{
    return uv_hrtime() >= *(const uint64_t *)deadline;
}

/* Working out a patch can take seconds, for which all worlds would wait here. */
static void bake_briefly(karstd_baker *baker, karstd_sequencer *sequencer, karstd_change *edit,
                         uint64_t deadline)
{
    baker->progress = (karst_bake_progress){is_past, &deadline};
    karstd_change_bake(edit, sequencer, uv_hrtime());
    if (karstd_baker_is_paused(baker))
        karst_fail(&edit->outcome.problem, KARST_ERR_LIMIT,
                   "the world changed while the edit was being worked out; try again");
    karstd_baker_drop(baker);
    baker->progress = (karst_bake_progress){0};
}

/* This is for a group that follows a failed commit, or that another node's edit has overtaken. The
 * world is locked by now, so a busy one cannot starve it. */
static void bake_again(karstd_writer *writer, karstd_sequencer *sequencer, karstd_edit_group *group)
{
    group->was_baked_again = true;
    uint64_t deadline = uv_hrtime() + PATCH_NANOSECONDS;
    KARSTD_EACH (karstd_change, each, &group->edits, link) {
        if (karst_edit_makes_patch(&each->edit))
            bake_briefly(&writer->baker, sequencer, each, deadline);
        else
            karstd_change_bake(each, sequencer, uv_hrtime());
        if (each->outcome.problem.status == KARST_ERR_STORAGE)
            karstd_count(writer->metrics, KARSTD_STORE_ERRORS, 1);
    }
}

static karst_status add_group(karstd_writer *writer, karstd_commit *commit, karstd_change *change)
{
    karstd_outcome *outcome = &change->outcome;
    if (!change->world->entry)
        return karstd_world_gone(change->world, &outcome->problem);
    if (writer->checkpointer.retry_at && is_cache_half_held(writer) &&
        !karstd_health_is_down(&writer->health))
        return karst_fail(&outcome->problem, KARST_ERR_STORAGE, "edits wait for a checkpoint: %s",
                          writer->health.last_failure.message);
    karstd_sequencer *sequencer = &change->world->entry->sequencer;
    if (!karstd_commit_has(sequencer)) {
        if (commit->db->is_shared && lock_and_follow(writer, commit, change) != KARST_OK)
            return outcome->problem.status;
        karstd_commit_add(commit, sequencer);
    }
    if (has_failed_to_read(change->group) ||
        !karstd_sequencer_take_over(sequencer, &change->group->baked))
        bake_again(writer, sequencer, change->group);
    return KARST_OK;
}

typedef struct admission {
    bool only_small;
    uint64_t now; /* All groups are judged as of this uv_hrtime. */
} admission;

/* Whatever holds back a group holds back its world's later ones too, so their order is kept. */
static bool may_commit(const karstd_change *change, void *context)
{
    const admission *rules = context;
    const karstd_catalog_entry *entry = change->world->entry;
    if (rules->only_small && !change->group->is_small)
        return false;
    if (!entry)
        return true;
    return !(entry->is_behind && rules->now < change->group->sent_at + CATCH_UP_NANOSECONDS) &&
           !karstd_checkpoint_holds_back(&entry->checkpoint, entry->sequencer.delta.by_place.count);
}

/* Adds as many of the waiting groups as one commit takes, and moves them to the list `added`.
 * While the cache is short, large groups wait for checkpoints, and small ones pass them. */
static void add_waiting(karstd_writer *writer, karstd_commit *commit, karstd_link *added)
{
    uint64_t deadline = UINT64_MAX;
    for (size_t count = 0, nodes = 0; count < COMMIT_EDITS;) {
        bool only_small =
            nodes >= COMMIT_NODES ||
            ((count > 0 || writer->checkpointer.has_paused) && is_cache_half_held(writer));
        karstd_change *change =
            writer->deferred ? writer->deferred
                             : karstd_write_queue_take_group(writer->queue, may_commit,
                                                             &(admission){only_small, uv_hrtime()});
        if (!change)
            return;
        writer->deferred = NULL;
        nodes += change->group->baked.delta.by_place.count;
        change->outcome.problem.status = add_group(writer, commit, change);
        if (writer->deferred)
            return;
        if (change->outcome.problem.status == KARST_ERR_STORAGE)
            karstd_count(writer->metrics, KARSTD_STORE_ERRORS, 1);
        karstd_list_append(added, &change->link);
        /* The time counts from after the first group, which may have waited for a lock. */
        if (count == 0)
            deadline = uv_hrtime() + COMMIT_NANOSECONDS;
        count += change->group->edit_count;
        if (uv_hrtime() >= deadline)
            return;
    }
}

static void commit_edits(karstd_writer *writer)
{
    karstd_commit commit;
    karstd_link changes;
    karstd_commit_init(&commit, writer->store.db, writer->metrics);
    karstd_link_init(&changes);
    add_waiting(writer, &commit, &changes);
    karst_problem problem;
    bool is_stored = karstd_commit_write(&commit, &problem) == KARST_OK;
    if (!is_stored) {
        karstd_health_fail(&writer->health, &problem);
        for (karstd_link *link = changes.next; link != &changes; link = link->next)
            KARSTD_OWNER(link, karstd_change, link)->outcome.problem = problem;
    }
    for (karstd_sequencer *sequencer; (sequencer = karstd_commit_pop(&commit));) {
        size_t count = is_stored ? karstd_records_count(&sequencer->pending) : 0;
        karstd_count(writer->metrics, KARSTD_EDITS, (int64_t)count);
        if (count == 0) {
            karstd_sequencer_reject(sequencer);
            continue;
        }
        karstd_world *world = sequencer->world;
        karstd_list_prepend(
            &changes, &karstd_change_advance(world, karstd_catalog_accept(world->entry))->link);
    }
    if (!karstd_link_alone(&changes))
        karstd_write_queue_finish(writer->queue, &changes);
}

static void write_checkpoints(karstd_writer *writer, bool makes_all_due)
{
    if (makes_all_due)
        karstd_checkpointer_make_all_due(&writer->checkpointer);
    if (!karstd_checkpointer_write(&writer->checkpointer, uv_hrtime() + CHECKPOINT_NANOSECONDS))
        karstd_replicator_resync_soon(&writer->replicator);
}

/* ---- The thread ---- */

static void write_until_closed(void *context)
{
    karstd_writer *writer = context;
    karstd_write_queue *queue = writer->queue;
    bool is_shared = writer->store.db->is_shared;
    uint64_t idle_at = uv_hrtime() + IDLE_NANOSECONDS;
    while (!karstd_write_queue_is_closing(queue)) {
        uint64_t due = is_shared ? karstd_replicator_due(&writer->replicator) : UINT64_MAX;
        if (karstd_lifecycle_due(&writer->lifecycle) < due)
            due = karstd_lifecycle_due(&writer->lifecycle);
        bool is_busy = writer->deferred || writer->checkpointer.has_paused ||
                       karstd_write_queue_wait(queue, due < idle_at ? due : idle_at);
        bool is_idle = !is_busy && uv_hrtime() >= idle_at;
        if (is_shared)
            karstd_replicator_run(&writer->replicator);
        commit_edits(writer);
        karstd_lifecycle_run(&writer->lifecycle);
        write_checkpoints(writer, is_idle);
        if (is_busy || is_idle)
            idle_at = uv_hrtime() + IDLE_NANOSECONDS;
    }
    commit_edits(writer); /* Only a deferred group can be left, and it has begun. */
    karstd_lifecycle_cancel(&writer->lifecycle);
    for (bool goes_on = writer->flushes_on_close; goes_on;
         goes_on = writer->checkpointer.has_paused)
        write_checkpoints(writer, true);
}

static int32_t is_interrupted(void *database)
{
    return ((karstd_database *)database)->is_interrupted;
}

karstd_writer *karstd_writer_open(karstd_env *env, const karstd_worlds_def *def,
                                  karstd_edit_cache *cache, karstd_asset_cache *assets,
                                  karstd_write_queue *queue, char example[KARST_WORLD_NAME_MAX + 1],
                                  karst_problem *problem)
{
    karstd_writer *writer = karstd_alloc(sizeof *writer);
    karstd_db *db = def->database->connect(def->database, false);
    *writer = (karstd_writer){queue,
                              &env->metrics,
                              {db, env->settings.isa},
                              karstd_must(malloc(karst_scratch_size())),
                              {env, def->database},
                              .flushes_on_close = def->flushes_on_close};
    karst_scratch *scratch =
        karst_scratch_init(writer->scratch_memory, karst_scratch_size(), env->settings.isa);
    karst_scratch_set_stop(scratch, is_interrupted, def->database);
    writer->baker = (karstd_baker){cache, &writer->store, scratch};
    karstd_delta_init(&writer->baker.draft, cache);
    karstd_checkpointer_init(&writer->checkpointer, cache, &writer->store, scratch,
                             &writer->health);
    uint64_t node = def->folder ? karstd_folder_node(def->folder) : 1;
    writer->catalog = (karstd_catalog){
        db, &writer->baker, &writer->checkpointer, &writer->health, node, queue, assets};
    karstd_catalog_init(&writer->catalog);
    writer->replicator = (karstd_replicator){&writer->catalog, &writer->health, queue};
    karstd_lifecycle_init(&writer->lifecycle, &writer->replicator);

    karst_problem cause;
    karst_status status = karstd_lifecycle_open(&writer->lifecycle, def, example, &cause);
    if (db->was_migrated)
        karstd_log_to(&env->logger, KARSTD_WARNING,
                      "%s was migrated, and earlier releases cannot open it", db->name);
    if (status == KARST_OK)
        return writer;
    if (db->is_shared)
        karst_fail(problem, cause.status, "cannot use PostgreSQL: %s", cause.message);
    else if (def->folder)
        karst_fail(problem, cause.status, "cannot use the data folder %s%s: %s", def->folder,
                   db->was_migrated ? "" : ", which is unchanged", cause.message);
    else
        *problem = cause;
    karstd_writer_free(writer);
    return NULL;
}

void karstd_writer_start(karstd_writer *writer)
{
    karstd_database *database = writer->health.database;
    if (database->is_shared)
        database->listen(database, karstd_write_queue_notify, writer->queue);
    karstd_must_succeed(uv_thread_create(&writer->thread, write_until_closed, writer));
}

void karstd_writer_stop(karstd_writer *writer)
{
    karstd_database *database = writer->health.database;
    karstd_write_queue_close(writer->queue);
    uv_thread_join(&writer->thread);
    if (database->is_shared)
        database->stop_listening(database);
}

void karstd_writer_free(karstd_writer *writer)
{
    karstd_lifecycle_free(&writer->lifecycle);
    karstd_catalog_free(&writer->catalog);
    karstd_baker_free(&writer->baker);
    karstd_tree_store_free(&writer->store);
    free(writer->scratch_memory);
    free(writer);
}

#include "runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "runtime/store/folder.h"
#include "runtime/store/sqlite.h"
#include "runtime/store/witness_file.h"

karstd_runtime_def karstd_runtime_def_default(void)
{
    return (karstd_runtime_def){karstd_settings_default(), .creates_folder = true,
                                .adds_demo = true};
}

/* A build that makes other ground would bake it into edits, for ever. */
static karst_status check_core(karst_isa isa, karst_problem *problem)
{
    uint64_t fingerprint = 0;
    if (karst_own_fingerprint(isa, &fingerprint) != KARST_OK)
        return karstd_no_memory("the core's self-test", problem);
    if (fingerprint == KARST_FINGERPRINT)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_DIVERGED,
                      "this build makes wrong terrain with %s; `karst verify` tells where",
                      karst_isa_name(isa));
}

static karst_status claim_folder(karstd_runtime *runtime, const karstd_runtime_def *def,
                                 karst_problem *problem)
{
    if (!def->folder[0] || strlen(def->folder) >= KARSTD_PATH_SIZE)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "the data folder's path must have 1 to %d bytes", KARSTD_PATH_SIZE - 1);
    karstd_path worlds = karstd_path_in(def->folder, KARSTD_WORLDS_FILE);
    if (!def->creates_folder && !karstd_file_exists(def->database ? def->folder : worlds.text) &&
        !karstd_file_exists(karstd_path_in(def->folder, KARSTD_WITNESS_FILE).text))
        return karst_fail(problem, KARST_ERR_STORAGE, "%s is no data folder, since it has no %s",
                          def->folder, KARSTD_WORLDS_FILE);
    if (!runtime->database)
        runtime->database =
            karstd_sqlite_database(def->folder, def->accepts_loss, &runtime->env.logger);
    return karstd_folder_claim(def->folder, &runtime->folder_lock, problem);
}

static karst_status open_worlds(karstd_runtime *runtime, const karstd_runtime_def *def,
                                karst_problem *problem)
{
    if (sodium_init() < 0)
        return karst_fail(problem, KARST_ERR_INTERNAL, "the system gives no random numbers");
    if (karstd_settings_resolve(&runtime->env.settings, problem) != KARST_OK ||
        check_core(def->settings.isa, problem) != KARST_OK ||
        (def->folder && claim_folder(runtime, def, problem) != KARST_OK))
        return problem->status;
    runtime->arena.capacity = (size_t)runtime->env.settings.arena_kb << 10;
    if (!(runtime->arena.memory = malloc(runtime->arena.capacity)))
        return karstd_no_memory("requests (arena_kb)", problem);
    if (!runtime->database)
        runtime->database = karstd_memory_database();
    karstd_worlds_def worlds = {runtime->database, def->folder, def->adds_demo,
                                def->flushes_on_close};
    runtime->worlds = karstd_worlds_open(runtime->loop, &runtime->env, &worlds, problem);
    return runtime->worlds ? KARST_OK : problem->status;
}

static void release_storage(karstd_runtime *runtime)
{
    if (runtime->database)
        runtime->database->close(runtime->database);
    karstd_folder_release(runtime->folder_lock);
}

karst_status karstd_runtime_open(karstd_runtime *runtime, uv_loop_t *loop,
                                 const karstd_runtime_def *def, karst_problem *problem)
{
    *runtime = (karstd_runtime){loop,
                                {def->settings, def->logger},
                                def->access,
                                .database = def->database,
                                .folder_lock = -1,
                                .flushes_on_close = def->flushes_on_close};
    if (open_worlds(runtime, def, problem) != KARST_OK) {
        release_storage(runtime);
        free(runtime->arena.memory);
        return problem->status;
    }
    karstd_env *env = &runtime->env;
    runtime->disk = def->folder ? karstd_disk_cache_open(def->folder, env) : NULL;
    karstd_workers_start(&runtime->workers, loop, env, runtime->database);
    karstd_worlds_start_baking(runtime->worlds, runtime->workers.pool);
    runtime->tiles = karstd_tiles_new(env, runtime->workers.pool, runtime->disk);
    karstd_accounts_init(&runtime->accounts, env);
    karstd_quotas_init(&runtime->quotas, env, &karstd_worlds_cache(runtime->worlds)->retired_bytes);
    karstd_occupancy_cache_init(&runtime->occupancy, &env->settings);
    karstd_reads_init(&runtime->reads, runtime->workers.pool, &runtime->quotas);
    karstd_turns_init(&runtime->turns, loop);
    karstd_link_init(&runtime->sessions);
    return KARST_OK;
}

/* The workers go first, since they read the worlds and write to cache.db's queue. */
void karstd_runtime_close(karstd_runtime *runtime)
{
    runtime->database->is_interrupted = !runtime->flushes_on_close;
    karstd_worlds_stop_baking(runtime->worlds);
    karstd_workers_stop(&runtime->workers);
    karstd_tiles_free(runtime->tiles);
    karstd_occupancy_cache_free(&runtime->occupancy);
    if (runtime->disk)
        karstd_disk_cache_close(runtime->disk, runtime->flushes_on_close);
    karstd_worlds_close(runtime->worlds);
    release_storage(runtime);
    karstd_turns_close(&runtime->turns);
    karstd_accounts_free(&runtime->accounts);
    free(runtime->arena.memory);
}

/* Edits without an actor may be anybody's, so a player without a subject has none of their own. */
static karst_status restrain_player(karst_edit_request *edit, karst_problem *problem)
{
    Karst__V1__EditFilter *undo = edit->undo;
    edit->restraints.heeds_protection = edit->restraints.undoes_only_own = true;
    if (edit->has_patch)
        return karst_fail(problem, KARST_ERR_FORBIDDEN, "only an admin may give an edit its patch");
    if (!undo)
        return KARST_OK;
    if (edit->actor[0] &&
        (undo->actor[0] ? strcmp(undo->actor, edit->actor) == 0 : undo->n_revisions > 0))
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_FORBIDDEN,
                      "only an admin may undo another's edits; give revisions of your own, or your "
                      "token's subject as the actor");
}

karstd_change *karstd_runtime_edit(karstd_runtime *runtime, const karstd_caller *caller,
                                   karstd_world *world, karst_edit_request *edit,
                                   karstd_change_done *done, void *owner, karst_problem *problem)
{
    bool is_admin = karstd_runtime_allows(runtime, caller, KARST_MAY_ADMIN, world->name);
    if (!is_admin) {
        (void)snprintf(edit->actor, sizeof edit->actor, "%s", karstd_caller_subject(caller));
        edit->time_ms = 0;
    }
    if (!is_admin && restrain_player(edit, problem) != KARST_OK)
        return NULL;
    uint64_t volume = 0;
    karst_problem *refusal = &edit->restraints.refusal;
    if (karst_edit_check(edit, world->terrain->plan, runtime->env.settings.edit_volume, &volume,
                         refusal) == KARST_OK &&
        caller->limits)
        karst_limits_apply(caller->limits, world->terrain->plan, edit);
    bool may_be_retry = edit->id[0] && (karst_edit_count(edit) > 0 || edit->undo) &&
                        karst_edit_count(edit) <= KARST_STROKES_MAX;
    if (refusal->status != KARST_OK && !may_be_retry) {
        *problem = *refusal;
        return NULL;
    }
    if (karstd_account_check(caller->account, KARSTD_VOLUME, problem) != KARST_OK)
        return NULL;
    karstd_change *change =
        karstd_worlds_edit(runtime->worlds, world, edit, caller->account, done, owner, problem);
    if (change && refusal->status == KARST_OK)
        karstd_account_charge(caller->account, KARSTD_VOLUME, volume);
    return change;
}

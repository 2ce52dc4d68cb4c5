/* One whole Karst without sockets: its database, workers, caches and worlds. karstd embeds one, and
 * so can a game; any number may be open in one process. Clients reach it through the sessions of
 * runtime/session/session.h. Only the thread that runs its loop may call it. */
#ifndef KARST_RUNTIME_RUNTIME_H
#define KARST_RUNTIME_RUNTIME_H

#include "proto/frame.h"
#include "runtime/access.h"
#include "runtime/jobs/turns.h"
#include "runtime/upstream.h"
#include "runtime/views/occupancy.h"
#include "runtime/worlds/reads.h"
#include "runtime/worlds/tiles.h"
#include "runtime/worlds/worlds.h"

typedef struct karstd_runtime_def {
    karstd_settings settings;
    karstd_logger logger;
    /* With NULL, the worlds are kept in memory and no file is touched. */
    const char *folder;
    /* Unless this is NULL, the worlds are kept there, and the folder holds only cache.db. The
     * runtime takes it over, even if it fails to open. */
    karstd_database *database;
    /* With NULL, every client is an admin. It must outlast the runtime's sessions. */
    karstd_access *access;
    bool creates_folder; /* Without this, a folder that has no worlds.db is refused. */
    /* A worlds.db that lacks commits which the folder's witness saw is used, and not refused. */
    bool accepts_loss;
    bool adds_demo; /* A new database gets the world KARSTD_DEMO_WORLD. */
    /* Closing waits for checkpoints and for cache.db's queue, so that the next opening is quicker.
     * Without this it also interrupts a long edit, fork or checkpoint. Either way, every edit that
     * was acknowledged is on disk. */
    bool flushes_on_close;
} karstd_runtime_def;

/* Returns the default settings, in memory, with no log and no access control. A folder that is then
 * named is created if need be, and a new database gets the demo world. */
karstd_runtime_def karstd_runtime_def_default(void);

typedef struct karstd_runtime {
    uv_loop_t *loop;
    karstd_env env;
    karstd_access *access;
    karstd_accounts accounts;
    karstd_quotas quotas;
    karstd_turns turns;
    karstd_worlds *worlds;
    karstd_workers workers;
    karstd_reads reads;
    karstd_tiles *tiles;
    karstd_occupancy_cache occupancy;

    /* The embedder may set this before the first session, if the runtime is in memory and empty. */
    karstd_upstream *upstream;
    /* The embedder sets this to have sessions finish their requests, and take no more. */
    bool is_draining;
    karstd_link sessions;
    karst_message_arena arena; /* It holds the one request that is being handled. */

    /* Only opening and closing use the rest. */
    karstd_database *database;
    karstd_disk_cache *disk;
    uv_file folder_lock;
    bool flushes_on_close;
} karstd_runtime;

/* Locks the folder, loads the worlds and starts the threads: the workers, one that writes to the
 * database, and one for cache.db if there is that file. KARST_ERR_CONFLICT says that another
 * runtime has the folder. After a failure there is nothing to close. */
karst_status karstd_runtime_open(karstd_runtime *runtime, uv_loop_t *loop,
                                 const karstd_runtime_def *def, karst_problem *problem);

/* Joins the threads and unlocks the folder. Every session must have been freed, and every other
 * request withdrawn. The struct must stay in place until the loop has run once more, to close the
 * runtime's handles. */
void karstd_runtime_close(karstd_runtime *runtime);

/* Tells whether the caller has a right over a world. */
static inline bool karstd_runtime_allows(const karstd_runtime *runtime, const karstd_caller *caller,
                                         karst_rights right, const char *world)
{
    return !runtime->access || runtime->access->allows(runtime->access, caller, right, world);
}

/* A pattern such as "e*" may match a draft's name by chance. That name cannot be guessed, so it is
 * enough to list it only to those who may read every world. */
static inline bool karstd_runtime_lists(const karstd_runtime *runtime, const karstd_caller *caller,
                                        const char *world)
{
    return karstd_runtime_allows(runtime, caller, KARST_MAY_READ,
                                 karst_draft_kind_of(world) == KARST_NO_DRAFT ? world : "*");
}

/* Tells whether the world's seed and recipe are to be kept from the caller. */
static inline bool karstd_runtime_withholds(const karstd_runtime *runtime,
                                            const karstd_caller *caller, const char *world)
{
    return !karstd_runtime_allows(runtime, caller, KARST_MAY_REPLICATE, world);
}

/* Checks an edit of a caller who may edit, and passes it to karstd_worlds_edit. Unless the caller
 * is an admin, the edit is signed with the caller's name and the present time, is paid for, and
 * is held to the caller's limits and the world's protected boxes. */
karstd_change *karstd_runtime_edit(karstd_runtime *runtime, const karstd_caller *caller,
                                   karstd_world *world, karst_edit_request *edit,
                                   karstd_change_done *done, void *owner, karst_problem *problem);

/* Returns the seconds after which a request that failed so may succeed, or 0 if that is unknown. */
static inline uint32_t karstd_retry_seconds(karst_status status)
{
    return status == KARST_ERR_LIMIT || status == KARST_ERR_UNAVAILABLE;
}

#endif

/* A mirror stands in for the database of a world that is kept on another server. It holds the edits
 * of the blocks that readers use in a karst_replica, with our own edits predicted on top. Workers
 * cannot read a replica while it changes, so each change is copied into the world's tree, and
 * *published* under the next serial. Only the loop's thread may call these functions. */
#ifndef KARST_RUNTIME_WORLDS_MIRROR_H
#define KARST_RUNTIME_WORLDS_MIRROR_H

#include "runtime/jobs/pool.h"
#include "runtime/worlds/world.h"
#include "runtime/worlds/zone_filter.h"

typedef struct karstd_mirror karstd_mirror;

typedef struct karstd_mirror_def {
    karstd_head head;
    karst_scratch *scratch; /* It is borrowed, and used only during calls. */
    karstd_pool *pool;      /* Its postponed jobs run again when blocks arrive. */
    /* The mirror calls this when it may lack zones. It must do no more than take note. */
    void (*wake)(void *context);
    void *context;
} karstd_mirror_def;

/* Gives a new world a mirror with no blocks. The world frees it. */
void karstd_mirror_start(karstd_world *world, const karstd_mirror_def *def);

/* Lets go of all that the definition named. Workers may still be reading the world. */
void karstd_mirror_stop(karstd_mirror *mirror);
void karstd_mirror_free(karstd_mirror *mirror);

/* Keeps a job that found blocks missing, to run it again when more have arrived. The job's `finish`
 * calls this in place of answering. */
void karstd_mirror_postpone(karstd_mirror *mirror, karstd_job *job);

/* Fails once memory has run out. The mirror then changes no more, and is to be stopped. */
karst_status karstd_mirror_check(const karstd_mirror *mirror, karst_problem *problem);

/* ---- Loading ---- */

/* Appends up to `most` zones to ask the server for. Outdated zones of the coarse LODs are among
 * them only with `includes_far`. */
void karstd_mirror_list_missing(karstd_mirror *mirror, bool includes_far, size_t most,
                                karst_buffer *zones);

/* Returns a filter that holds every block. It lasts until the next call. */
const karstd_zone_filter *karstd_mirror_filter(karstd_mirror *mirror);

/* Takes a snapshot of those zones, which is not older than the last head, and publishes it. */
karst_status karstd_mirror_load(karstd_mirror *mirror, const void *snapshot, size_t size,
                                const karst_zone_key *zones, size_t count, karst_problem *problem);

/* Lets go of the blocks that nobody has used since the last sweep, and tells whether any are left.
 * No snapshot may be on its way. */
bool karstd_mirror_sweep(karstd_mirror *mirror);

/* Tells whether its edits take more memory than the edit cache is meant to. */
bool karstd_mirror_is_large(const karstd_mirror *mirror);

/* ---- The server's edits. Readers see these three at the next publication. ---- */

/* The zone has changed on the server. Readers keep its old edits until it is loaded again. */
void karstd_mirror_outdate(karstd_mirror *mirror, karst_zone_key zone);

/* Bakes a later edit, which makes `head`, and settles the prediction `tag` unless that is 0. The
 * edits before it that were left out must have changed no zone but outdated ones. */
karst_status karstd_mirror_apply(karstd_mirror *mirror, const Karst__V1__EditRecord *record,
                                 const karstd_head *head, uint64_t tag, karst_problem *problem);

karst_status karstd_mirror_publish(karstd_mirror *mirror, const karstd_head *head,
                                   karst_problem *problem);

/* ---- Our own edits. Both publish at once. ---- */

/* The strokes are valid, and `tag` is new and not 0. */
void karstd_mirror_predict(karstd_mirror *mirror, uint64_t tag, const karst_stroke2 *strokes,
                           uint32_t count);
void karstd_mirror_settle(karstd_mirror *mirror, uint64_t tag);

#endif

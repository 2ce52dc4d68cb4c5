/* Deleting or trimming a world only marks its lineage. A *sweep* then goes through that world's
 * rows, in slices of a few milliseconds, and deletes those that no world needs any more. The marks
 * are in the database, so a sweep that was cut off starts again, on any node. */
#ifndef KARST_RUNTIME_STORE_RECLAIM_H
#define KARST_RUNTIME_STORE_RECLAIM_H

#include "runtime/store/lineage.h"

typedef struct karstd_part_key {
    uint8_t place[16];
    size_t place_size;
    uint64_t written;
} karstd_part_key;

typedef struct karstd_sweep {
    uint64_t world; /* Unless it `is_running`, the next sweep is of a world after this one. */
    bool is_running;
    karstd_lineage began_with; /* This is all zero before the first slice. */
    enum {
        KARSTD_SWEEPS_EDITS,
        KARSTD_SWEEPS_KEPT_PARTS,
        KARSTD_SWEEPS_PARTS,
        KARSTD_SWEPT
    } stage;
    uint64_t revision;    /* It has looked at the edits up to this one. */
    karstd_part_key part; /* In the stage's table it has looked at the rows up to this one. */
} karstd_sweep;

/* A zeroed reclaimer is ready. A world that is gone whole frees the most for the least work, so
 * such worlds have a sweep of their own, which takes turns with that of the others. */
typedef struct karstd_reclaimer {
    karstd_sweep sweeps[2];
    unsigned turn;
    bool has_shrunk;  /* The file has no free space that the last slice left. */
    bool has_deleted; /* A slice has run since the reclaimer was last done. */
} karstd_reclaimer;

/* Works for a few milliseconds, in transactions of its own. `*is_done` says that no marked world,
 * no unused asset and no free space is left. After a failure the next call goes on with other
 * worlds. */
karst_status karstd_reclaim(karstd_reclaimer *reclaimer, karstd_db *db, bool *is_done,
                            karst_problem *problem);

#endif

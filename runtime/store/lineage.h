/* A fork copies nothing. It reads its parent's log up to the revision at which it began, and its
 * parent's tree nodes wherever it has written none of its own. A world's *lineage* is the row that
 * says so, and says what its own forks still need of it. That row outlasts a deleted world for as
 * long as it has forks. Rows are destroyed on its word, so it has a checksum. */
#ifndef KARST_RUNTIME_STORE_LINEAGE_H
#define KARST_RUNTIME_STORE_LINEAGE_H

#include "base/buffer.h"
#include "runtime/store/db.h"

/* The fields are the table's columns, in their order. */
typedef struct karstd_lineage {
    uint64_t world, parent;   /* The parent is 0 for a world that is no fork. */
    uint64_t fork_revision;   /* The parent has the edits up to this one. */
    uint64_t fork_checkpoint; /* It shares the parent's tree of this revision, or none with 0. */
    uint64_t first_revision;  /* Its history starts here, which is at 1 unless it was trimmed. */
    uint64_t first_needed;    /* Neither it nor any of its descendants needs an earlier edit. */
    uint64_t forks;
    uint64_t shared_checkpoint; /* None of its forks has a later `fork_checkpoint`. */
    uint64_t deleted;           /* This is 0, 1 or KARSTD_UNFINISHED. */
    uint64_t sweeps; /* It counts the changes that may have freed rows since the last sweep. */
} karstd_lineage;

/* A query that selects these, and the checksum with them, has its further columns from
 * KARSTD_AFTER_LINEAGE on. */
#define KARSTD_LINEAGE_COLUMNS                                                                     \
    "lineage.world, parent, fork_revision, fork_checkpoint, first_revision, first_needed, forks, " \
    "shared_checkpoint, deleted, sweeps, lineage.checksum"

enum {
    KARSTD_AFTER_LINEAGE = 11,
    /* The rows of an unfinished import count as those of a deleted world with one fork, which is
     * the import's temporary world. So they are swept as soon as that is deleted. */
    KARSTD_UNFINISHED = 2
};

/* Returns what clients are told of a `first_revision`, which is 0 unless the world was trimmed. */
static inline uint64_t karstd_trimmed_before(uint64_t first_revision)
{
    return first_revision > 1 ? first_revision : 0;
}

/* Returns the lineage of a world that is no fork, and has none. */
static inline karstd_lineage karstd_lineage_new(uint64_t world)
{
    return (karstd_lineage){world, .first_revision = 1, .first_needed = 1};
}

/* Reads the first columns of a row. Returns false if they are damaged, or the row is NULL. */
bool karstd_lineage_of_row(const karstd_value *row, karstd_lineage *lineage);

/* Both fail as karstd_store_missing does if the row is not there. The second keeps other nodes from
 * changing it until the caller's transaction ends. */
karst_status karstd_lineage_read(karstd_db *db, uint64_t world, karstd_lineage *lineage,
                                 karst_problem *problem);
karst_status karstd_lineage_lock(karstd_db *db, uint64_t world, karstd_lineage *lineage,
                                 karst_problem *problem);

/* Appends a karstd_lineage for each fork of a world, in order of `first_needed`. */
karst_status karstd_lineage_list_forks(karstd_db *db, uint64_t world, karst_buffer *forks,
                                       karst_problem *problem);

/* Adds or replaces the row, within the caller's transaction. */
karst_status karstd_lineage_write(karstd_db *db, const karstd_lineage *lineage,
                                  karst_problem *problem);

/* Fails a read that did not find `what`: with KARST_ERR_NO_WORLD if the world has been deleted
 * meanwhile, and otherwise as damage. */
karst_status karstd_store_missing(karstd_db *db, uint64_t world, const char *what,
                                  karst_problem *problem);

#endif

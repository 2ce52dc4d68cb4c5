/* The edit log, which is the truth, and the head that says how far it and its checkpoint go. */
#ifndef KARST_RUNTIME_STORE_EDIT_STORE_H
#define KARST_RUNTIME_STORE_EDIT_STORE_H

#include "runtime/store/db.h"
#include "runtime/store/record.h"

typedef struct karstd_stored_head {
    uint64_t revision;
    uint64_t checkpoint, digest; /* The revision that the stored parts are of, and their sum. */
} karstd_stored_head;

/* KARST_ERR_NO_WORLD if the world has been deleted. */
karst_status karstd_store_read_head(karstd_db *db, uint64_t world, karstd_stored_head *head,
                                    karst_problem *problem);

/* The same in a shared database, which then lets no other node write to the world until the
 * caller's transaction ends. Unless it `waits`, a world that is locked already counts as deleted.
 */
karst_status karstd_store_lock_head(karstd_db *db, uint64_t world, bool waits,
                                    karstd_stored_head *head, karst_problem *problem);

/* Where the history stood at a revision that it has. */
karst_status karstd_store_read_head_at(karstd_db *db, uint64_t world, uint64_t revision,
                                       karstd_head *head, karst_problem *problem);

/* Within the caller's transaction. The records follow each other, and KARST_ERR_CONFLICT says that
 * the first does not follow the stored head. */
karst_status karstd_store_append(karstd_db *db, uint64_t world, const karstd_records *records,
                                 karst_problem *problem);

/* Appends the records from `first` to `last`, all of which must be there. It stops early after
 * about a MiB. */
karst_status karstd_store_read_records(karstd_db *db, uint64_t world, uint64_t first, uint64_t last,
                                       karstd_records *records, karst_problem *problem);

/* A new reference in `*record`, or NULL if no edit has that id. */
karst_status karstd_store_find_record(karstd_db *db, uint64_t world, const char *id,
                                      karstd_record **record, karst_problem *problem);

#endif

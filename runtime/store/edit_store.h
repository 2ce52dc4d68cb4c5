/* These statements read and write a world's log of edits, which is the truth, and its *head*: the
 * row that says how far the log and its checkpoint go. */
#ifndef KARST_RUNTIME_STORE_EDIT_STORE_H
#define KARST_RUNTIME_STORE_EDIT_STORE_H

#include "runtime/store/db.h"
#include "runtime/store/record.h"

typedef struct karstd_stored_head {
    uint64_t revision;
    uint64_t checkpoint, digest; /* The stored tree is of this revision, and has this sum. */
    uint64_t protection;         /* This is the sum of the world's protected boxes. */
} karstd_stored_head;

/* Makes a head of the columns `revision` and `last_edit`. They are a copy of what the log says, for
 * lists of worlds, and no checksum covers them. */
karstd_head karstd_head_of_row(const karstd_value *revision, const karstd_value *last);

/* Adds a world's head, within the caller's transaction. */
karst_status karstd_store_insert_head(karstd_db *db, uint64_t world, const karstd_head *head,
                                      uint64_t checkpoint, uint64_t digest, karst_problem *problem);

/* This and the reads below fail with KARST_ERR_NO_WORLD if the world has been deleted. */
karst_status karstd_store_read_head(karstd_db *db, uint64_t world, karstd_stored_head *head,
                                    karst_problem *problem);

/* Reads the head in a shared database, which then lets no other node write to the world until the
 * caller's transaction ends. Unless it `waits`, a world that is locked already counts as
 * deleted. */
karst_status karstd_store_lock_head(karstd_db *db, uint64_t world, bool waits,
                                    karstd_stored_head *head, karst_problem *problem);

/* Reads where the history stood at a revision that the log has. */
karst_status karstd_store_read_head_at(karstd_db *db, uint64_t world, uint64_t revision,
                                       karstd_head *head, karst_problem *problem);

/* Reads where the history stood at the stored checkpoint, and checks that the two agree. */
karst_status karstd_store_read_checkpoint(karstd_db *db, uint64_t world,
                                          const karstd_stored_head *stored, karstd_head *head,
                                          karst_problem *problem);

/* These two are for a log that has no head yet. The second gives zeros if it is empty. */
karst_status karstd_store_insert_record(karstd_db *db, uint64_t world, const karstd_record *record,
                                        karst_problem *problem);
karst_status karstd_store_read_last_record(karstd_db *db, uint64_t world, karstd_head *head,
                                           karst_problem *problem);

/* Appends records within the caller's transaction. They must follow each other, and
 * KARST_ERR_CONFLICT says that the first does not follow the stored head. */
karst_status karstd_store_append(karstd_db *db, uint64_t world, const karstd_records *records,
                                 karst_problem *problem);

/* Appends the records from `first` to `last`, all of which must be there. It stops early after
 * about a MiB. KARST_ERR_DIVERGED says that the first was trimmed. */
karst_status karstd_store_read_records(karstd_db *db, uint64_t world, uint64_t first, uint64_t last,
                                       karstd_records *records, karst_problem *problem);

/* Fails a request for edits that lie before a world's `first_revision`. */
karst_status karstd_history_trimmed(uint64_t first_revision, karst_problem *problem);

/* Sets `*record` to a new reference, or to NULL if no edit in the history has that id. An
 * edit that was trimmed may still be found. */
karst_status karstd_store_find_record(karstd_db *db, uint64_t world, const char *id,
                                      karstd_record **record, karst_problem *problem);

#endif

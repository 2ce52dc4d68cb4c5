/* SQLite cannot tell a lost or damaged write-ahead log from a short one, nor an emptied database
 * from a new one. So each commit also records its own number, in the table `runs`, and a thread
 * copies the latest to the *witness*, a small file beside worlds.db. A database that lacks the
 * witness's commit is refused.
 *
 * The witness only ever names a commit that this process has synced. A power cut can leave it
 * behind the database, which is harmless, but never ahead. */
#ifndef KARST_RUNTIME_STORE_WITNESS_H
#define KARST_RUNTIME_STORE_WITNESS_H

#include <sqlite3.h>

#include "base/log.h"
#include "runtime/store/folder.h"
#include "runtime/store/witness_file.h"

/* The owner sets the first three fields, and zeroes the rest. It calls the functions in the order
 * in which they are declared, and from one thread at a time. */
typedef struct karstd_witness {
    const char *folder;
    const karstd_logger *logger;
    bool accepts_loss; /* What would be a refusal is only a warning. */

    karstd_commit_id seen; /* The file named this when it was read. */
    bool is_lost;          /* The database lacks that commit, and the loss was accepted. */
    bool is_current;       /* That commit is the database's last. */
    karstd_commit_id next; /* The next commit will be this. */

    bool has_thread;
    uv_thread_t thread;
    uv_mutex_t lock; /* It guards the rest. */
    uv_cond_t wake;
    karstd_commit_id unwritten; /* Its number is 0 while the file is up to date. */
    bool is_stopping;
} karstd_witness;

/* Reads the file, and refuses a worlds.db that is missing or empty. This must come before SQLite
 * opens that, which would make it anew and delete its log. */
karst_status karstd_witness_read(karstd_witness *witness, karst_problem *problem);

/* Refuses a database that lacks the witness's commit. It writes nothing. */
karst_status karstd_witness_check(karstd_witness *witness, sqlite3 *handle, karst_problem *problem);

void karstd_witness_start(karstd_witness *witness);

/* Records the next commit within the open transaction, and returns SQLite's result code. */
int karstd_witness_record(karstd_witness *witness, sqlite3 *handle);

/* Says that this commit is on disk. The file will name it within a second. */
void karstd_witness_confirm(karstd_witness *witness);

/* Brings the file up to date, and joins the thread if it was started. */
void karstd_witness_stop(karstd_witness *witness);

/* Prepares the database file at `path` to replace the folder's worlds.db, so that the present
 * witness accepts it too. Once it is synced and in place, write `*commit` to the witness. */
karst_status karstd_witness_adopt(const char *folder, const char *path, karstd_commit_id *commit,
                                  karst_problem *problem);

#endif

#include "runtime/store/witness.h"

#include <inttypes.h>
#include <sodium.h>

#include "base/process.h"
#include "runtime/store/sql.h"
#include "runtime/store/sqlite.h"

/* The file is written this long after a commit, so that all commits meanwhile share one sync. */
#define DELAY_NANOSECONDS UINT64_C(500000000)

enum {
    SMALLEST_DATABASE = 512 /* This is the size in bytes of SQLite's smallest page. */
};

/* ---- The table `runs` ---- */

/* A run has one row, with its last commit. So a copy that went its own way is told from the
 * original, however many commits it has. */
static int write_run(sqlite3 *handle, karstd_commit_id commit)
{
    char sql[192];
    sqlite3_snprintf(sizeof sql, sql,
                     "CREATE TABLE IF NOT EXISTS runs(run INTEGER PRIMARY KEY, last_commit INTEGER "
                     "NOT NULL); REPLACE INTO runs VALUES (%lld, %lld)",
                     (long long)commit.run, (long long)commit.number);
    return karstd_sql_run(handle, sql);
}

/* Gives the last commit of one run, and of any. Each stays as it is if there is none. */
static int read_runs(sqlite3 *handle, uint64_t run, int64_t *of_run, int64_t *of_any)
{
    int64_t has_table = 0;
    int result = karstd_sql_integer(
        handle, "SELECT count(*) FROM sqlite_schema WHERE name = 'runs'", &has_table);
    if (result != SQLITE_OK || !has_table)
        return result;
    char sql[80];
    sqlite3_snprintf(sizeof sql, sql, "SELECT last_commit FROM runs WHERE run = %lld",
                     (long long)run);
    result = karstd_sql_integer(handle, sql, of_run);
    return result == SQLITE_OK
               ? karstd_sql_integer(handle, "SELECT max(last_commit) FROM runs", of_any)
               : result;
}

/* Numbers go on from the witness's even after a loss, since the file's higher slot is its later. */
static void begin_run(karstd_witness *witness, uint64_t last)
{
    randombytes_buf(&witness->next.run, sizeof witness->next.run);
    witness->next.number = (last > witness->seen.number ? last : witness->seen.number) + 1;
}

/* After a loss the database takes on the witness's commit. It then satisfies both the old witness
 * and the new, so that a power cut between the two writes does no harm. */
int karstd_witness_record(karstd_witness *witness, sqlite3 *handle)
{
    int result = witness->is_lost ? write_run(handle, witness->seen) : SQLITE_OK;
    return result == SQLITE_OK ? write_run(handle, witness->next) : result;
}

/* ---- Checking ---- */

/* `problem` says what is lost. */
static karst_status refuse_or_accept(karstd_witness *witness, karst_problem *problem)
{
    karst_problem loss = *problem;
    if (!witness->accepts_loss)
        return karst_fail(problem, KARST_ERR_STORAGE,
                          "%s; put the right files back, run 'karstd restore BACKUP', or copy the "
                          "folder and go on without what is lost with --accept-loss (accept_loss)",
                          loss.message);
    karstd_log_to(witness->logger, KARSTD_WARNING, "%s; the loss is accepted", loss.message);
    witness->is_lost = true;
    return KARST_OK;
}

karst_status karstd_witness_read(karstd_witness *witness, karst_problem *problem)
{
    if (karstd_witness_file_read(witness->folder, &witness->seen, problem) != KARST_OK)
        return problem->status;
    if (witness->seen.number == 0 &&
        karstd_file_exists(karstd_path_in(witness->folder, KARSTD_WITNESS_FILE).text))
        karstd_log_to(witness->logger, KARSTD_WARNING,
                      "%s is damaged, so a loss of edits before now would go unnoticed",
                      KARSTD_WITNESS_FILE);
    karstd_path path = karstd_path_in(witness->folder, KARSTD_WORLDS_FILE);
    if (witness->seen.number == 0 || karstd_file_size(path.text) >= SMALLEST_DATABASE)
        return KARST_OK;
    karst_fail(problem, KARST_ERR_STORAGE, "%s is %s, but %s saw it reach commit %" PRIu64,
               KARSTD_WORLDS_FILE, karstd_file_exists(path.text) ? "empty" : "missing",
               KARSTD_WITNESS_FILE, witness->seen.number);
    return refuse_or_accept(witness, problem);
}

static karst_status failure(const char *name, sqlite3 *handle, karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_STORAGE, "%s: %s", name, sqlite3_errmsg(handle));
}

karst_status karstd_witness_check(karstd_witness *witness, sqlite3 *handle, karst_problem *problem)
{
    int64_t of_run = 0, last = 0;
    if (read_runs(handle, witness->seen.run, &of_run, &last) != SQLITE_OK)
        return failure(KARSTD_WORLDS_FILE, handle, problem);
    begin_run(witness, (uint64_t)last);
    uint64_t seen = witness->seen.number;
    if (witness->is_lost || (uint64_t)of_run >= seen) {
        witness->is_current = seen > 0 && (uint64_t)last == seen;
        return KARST_OK;
    }
    if (last == 0)
        karst_fail(problem, KARST_ERR_STORAGE,
                   "%s has none of the commits 1 to %" PRIu64
                   ", which %s saw (if you went back to release 0.1.0, delete that file)",
                   KARSTD_WORLDS_FILE, seen, KARSTD_WITNESS_FILE);
    else if ((uint64_t)last < seen)
        karst_fail(problem, KARST_ERR_STORAGE,
                   "%s lacks commits %" PRId64 " to %" PRIu64
                   ", which %s saw: it was replaced, or %s-wal is lost or damaged",
                   KARSTD_WORLDS_FILE, last + 1, seen, KARSTD_WITNESS_FILE, KARSTD_WORLDS_FILE);
    else
        karst_fail(problem, KARST_ERR_STORAGE,
                   "%s is another database than the one that %s saw reach commit %" PRIu64,
                   KARSTD_WORLDS_FILE, KARSTD_WITNESS_FILE, seen);
    return refuse_or_accept(witness, problem);
}

karst_status karstd_witness_adopt(const char *folder, const char *path, karstd_commit_id *commit,
                                  karst_problem *problem)
{
    karstd_witness witness = {folder};
    if (karstd_witness_file_read(folder, &witness.seen, problem) != KARST_OK)
        return problem->status;
    witness.is_lost = witness.seen.number > 0;
    sqlite3 *handle = NULL;
    sqlite3_vfs *vfs = NULL;
    int64_t of_run = 0, last = 0;
    int result = karstd_sql_open(path, SQLITE_OPEN_READWRITE, folder, &handle, &vfs);
    if (result == SQLITE_OK)
        result = read_runs(handle, witness.seen.run, &of_run, &last);
    begin_run(&witness, (uint64_t)last);
    if (result == SQLITE_OK)
        result = karstd_witness_record(&witness, handle);
    karst_status status = result == SQLITE_OK ? KARST_OK : failure(path, handle, problem);
    karstd_sql_close(&handle, &vfs);
    *commit = witness.next;
    return status;
}

/* ---- The thread that writes the file ---- */

/* Returns the commit to write, once it is due. Its number is 0 if the thread stops with none. */
static karstd_commit_id await_commit(karstd_witness *witness, bool *is_last)
{
    uv_mutex_lock(&witness->lock);
    while (!witness->is_stopping && witness->unwritten.number == 0)
        uv_cond_wait(&witness->wake, &witness->lock);
    if (!witness->is_stopping)
        (void)uv_cond_timedwait(&witness->wake, &witness->lock, DELAY_NANOSECONDS);
    karstd_commit_id commit = witness->unwritten;
    *is_last = witness->is_stopping;
    uv_mutex_unlock(&witness->lock);
    return commit;
}

/* A write that fails is tried again, and edits go on meanwhile: they are safe without it. */
static void write_until_stopped(void *context)
{
    karstd_witness *witness = context;
    for (bool is_last = false, has_failed = false; !is_last;) {
        karstd_commit_id commit = await_commit(witness, &is_last);
        karst_problem problem;
        bool fails = commit.number > 0 &&
                     karstd_witness_file_write(witness->folder, commit, &problem) != KARST_OK;
        if (fails && !has_failed)
            karstd_log_to(witness->logger, KARSTD_WARNING,
                          "%s; until that works, a loss of new edits would go unnoticed",
                          problem.message);
        has_failed = fails;
        uv_mutex_lock(&witness->lock);
        if (!fails && witness->unwritten.number == commit.number)
            witness->unwritten.number = 0;
        uv_mutex_unlock(&witness->lock);
    }
}

void karstd_witness_start(karstd_witness *witness)
{
    karstd_must_succeed(uv_mutex_init(&witness->lock));
    karstd_must_succeed(uv_cond_init(&witness->wake));
    karstd_must_succeed(uv_thread_create(&witness->thread, write_until_stopped, witness));
    witness->has_thread = true;
}

void karstd_witness_confirm(karstd_witness *witness)
{
    uv_mutex_lock(&witness->lock);
    if (witness->unwritten.number == 0)
        uv_cond_signal(&witness->wake);
    witness->unwritten = witness->next;
    uv_mutex_unlock(&witness->lock);
    witness->next.number++;
    witness->is_lost = false;
}

void karstd_witness_stop(karstd_witness *witness)
{
    if (!witness->has_thread)
        return;
    uv_mutex_lock(&witness->lock);
    witness->is_stopping = true;
    uv_cond_signal(&witness->wake);
    uv_mutex_unlock(&witness->lock);
    uv_thread_join(&witness->thread);
    uv_cond_destroy(&witness->wake);
    uv_mutex_destroy(&witness->lock);
}

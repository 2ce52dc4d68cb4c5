#include "server/main/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/store/folder.h"
#include "runtime/store/sqlite.h"
#include "runtime/store/witness.h"
#include "server/main/check.h"
#include "server/main/draft.h"

static karst_status check_call(bool succeeded, const char *path, karst_problem *problem)
{
    return succeeded ? KARST_OK
                     : karst_fail(problem, KARST_ERR_STORAGE, "cannot write %s: %s", path,
                                  strerror(errno));
}

static karst_status sync_path(const char *path, karst_problem *problem)
{
    int file = open(path, O_RDONLY);
    karst_status status = check_call(file >= 0 && fsync(file) == 0, path, problem);
    if (file >= 0)
        close(file);
    return status;
}

/* Copies one moment of a database to a draft in `folder`. The caller syncs and ends the draft. */
static karst_status copy(karstd_db *source, const char *folder, karstd_path *draft,
                         karst_problem *problem)
{
    if (karstd_draft_begin(folder, draft, problem) != KARST_OK)
        return problem->status;
    return KARSTD_EXECUTE(source, problem, "VACUUM INTO $1", karstd_text(draft->text));
}

/* A backup has no witness, so one of a database that has lost commits would hide the loss. */
static karst_status copy_worlds(const karstd_config *config, const char *folder, karstd_path *draft,
                                karst_problem *problem)
{
    karstd_database *database = karstd_config_database(config);
    karstd_db *db = database->connect(database, false);
    karst_status status = karstd_sqlite_check_witness(db, problem);
    if (status == KARST_OK)
        status = copy(db, folder, draft, problem);
    karstd_db_close(db);
    database->close(database);
    return status;
}

static karst_status refuse_postgres(karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                      "the worlds are in PostgreSQL (database), so use pg_dump and pg_restore");
}

karst_status karstd_back_up(const karstd_config *config, const char *file, karst_problem *problem)
{
    karstd_setting_text name;
    if (config->database[0])
        return refuse_postgres(problem);
    if (snprintf(name, sizeof name, "%s", file) >= (int)sizeof name)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "the backup's path is too long");
    if (access(file, F_OK) == 0)
        return karst_fail(problem, KARST_ERR_STORAGE, "%s exists; a backup replaces nothing", file);
    const char *folder = dirname(name);
    karstd_path draft;
    bool is_made = copy_worlds(config, folder, &draft, problem) == KARST_OK &&
                   sync_path(draft.text, problem) == KARST_OK &&
                   check_call(rename(draft.text, file) == 0, file, problem) == KARST_OK;
    karstd_draft_end();
    if (!is_made || sync_path(folder, problem) != KARST_OK)
        return problem->status;
    return karstd_check(config, file, problem);
}

/* Links are used, so that the data folder is never without a database. SQLite's own files must then
 * be gone for good, or it would apply them to the new one. */
static karst_status set_aside(const char *folder, karst_problem *problem)
{
    static const char *const names[] = {KARSTD_WORLDS_FILE, KARSTD_WORLDS_FILE "-wal",
                                        KARSTD_WORLDS_FILE "-shm", KARSTD_WORLDS_FILE "-journal"};
    karstd_path aside = karstd_path_in(folder, "replaced-XXXXXX");
    bool has_old = karstd_file_exists(karstd_path_in(folder, names[0]).text) ||
                   karstd_file_exists(karstd_path_in(folder, names[1]).text);
    bool is_kept = !has_old || mkdtemp(aside.text);
    for (size_t i = 0; has_old && is_kept && i < sizeof names / sizeof *names; i++)
        is_kept = link(karstd_path_in(folder, names[i]).text,
                       karstd_path_in(aside.text, names[i]).text) == 0 ||
                  errno == ENOENT;
    if (check_call(is_kept, aside.text, problem) != KARST_OK ||
        (has_old && sync_path(aside.text, problem) != KARST_OK))
        return problem->status;
    for (size_t i = 1; i < sizeof names / sizeof *names; i++)
        unlink(karstd_path_in(folder, names[i]).text);
    if (has_old)
        printf("The worlds that were there are kept in %s\n", aside.text);
    return sync_path(folder, problem);
}

static karst_status replace(const karstd_config *config, const char *file, karst_problem *problem)
{
    const char *folder = config->data;
    karstd_path draft, target = karstd_path_in(folder, KARSTD_WORLDS_FILE);
    karstd_db *backup = karstd_sqlite_reader(file, folder);
    karstd_commit_id commit = {0};
    bool is_in_place = copy(backup, folder, &draft, problem) == KARST_OK;
    karstd_db_close(backup);
    is_in_place =
        is_in_place && karstd_witness_adopt(folder, draft.text, &commit, problem) == KARST_OK &&
        sync_path(draft.text, problem) == KARST_OK && set_aside(folder, problem) == KARST_OK &&
        check_call(rename(draft.text, target.text) == 0, target.text, problem) == KARST_OK;
    karstd_draft_end();
    if (!is_in_place || sync_path(folder, problem) != KARST_OK)
        return problem->status;
    return karstd_witness_file_write(folder, commit, problem);
}

karst_status karstd_restore(const karstd_config *config, const char *file, karst_problem *problem)
{
    if (config->database[0])
        return refuse_postgres(problem);
    uv_file lock = -1;
    karst_status status = karstd_folder_claim(config->data, &lock, problem);
    if (status == KARST_OK)
        status = karstd_check(config, file, problem);
    if (status == KARST_OK)
        status = replace(config, file, problem);
    karstd_folder_release(lock);
    return status;
}

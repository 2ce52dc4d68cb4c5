#include "server/main/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/store/folder.h"
#include "runtime/store/sqlite.h"
#include "server/main/check.h"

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

/* Copies one moment of a database to a new file in `folder`, which only its owner may read. */
static karst_status copy(const karstd_config *config, const char *source, const char *folder,
                         karstd_path *draft, karst_problem *problem)
{
    *draft = karstd_path_in(folder, ".karst-XXXXXX");
    int file = mkstemp(draft->text);
    if (check_call(file >= 0, folder, problem) != KARST_OK)
        return problem->status;
    close(file);
    karstd_db *db = karstd_sqlite_reader(source, config->data);
    karst_status status = KARSTD_EXECUTE(db, problem, "VACUUM INTO $1", karstd_text(draft->text));
    karstd_db_close(db);
    return status == KARST_OK ? sync_path(draft->text, problem) : status;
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
    if (copy(config, karstd_path_in(config->data, KARSTD_WORLDS_FILE).text, folder, &draft,
             problem) != KARST_OK ||
        check_call(rename(draft.text, file) == 0, file, problem) != KARST_OK) {
        unlink(draft.text);
        return problem->status;
    }
    if (sync_path(folder, problem) != KARST_OK)
        return problem->status;
    return karstd_check(config, file, problem);
}

/* Links are used, so that the data folder is never without a database. SQLite's own files must then
 * go, or it would apply them to the new one. */
static karst_status set_aside(const char *folder, karst_problem *problem)
{
    static const char *const names[] = {KARSTD_WORLDS_FILE, KARSTD_WORLDS_FILE "-wal",
                                        KARSTD_WORLDS_FILE "-shm", KARSTD_WORLDS_FILE "-journal"};
    karstd_path aside = karstd_path_in(folder, "replaced-XXXXXX");
    bool has_old = access(karstd_path_in(folder, names[0]).text, F_OK) == 0;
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
    return KARST_OK;
}

static karst_status replace(const karstd_config *config, const char *file, karst_problem *problem)
{
    const char *folder = config->data;
    karstd_path draft, target = karstd_path_in(folder, KARSTD_WORLDS_FILE);
    if (copy(config, file, folder, &draft, problem) == KARST_OK &&
        set_aside(folder, problem) == KARST_OK &&
        check_call(rename(draft.text, target.text) == 0, target.text, problem) == KARST_OK)
        return sync_path(folder, problem);
    unlink(draft.text);
    return problem->status;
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

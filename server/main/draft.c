#include "server/main/draft.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX ".karst-draft-"

typedef struct draft {
    karstd_path folder, file, journal, lock_file;
} draft;

/* A signal's handler reads this, so it is whole before the handler is set. */
static draft current;
static uv_file current_lock = -1;

static draft draft_in(karstd_path folder)
{
    return (draft){folder, karstd_path_in(folder.text, "draft.db"),
                   karstd_path_in(folder.text, "draft.db-journal"),
                   karstd_path_in(folder.text, KARSTD_LOCK_FILE)};
}

static void remove_draft(const draft *unwanted)
{
    unlink(unwanted->journal.text);
    unlink(unwanted->file.text);
    unlink(unwanted->lock_file.text);
    rmdir(unwanted->folder.text);
}

static void remove_and_die(int number)
{
    remove_draft(&current);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* A draft's file is made only once its folder is locked. So if the file is there and the lock is
 * free, its process has gone. */
static void remove_if_abandoned(karstd_path folder)
{
    draft other = draft_in(folder);
    struct stat about;
    uv_file lock = -1;
    karst_problem unused;
    if (lstat(folder.text, &about) == 0 && S_ISDIR(about.st_mode) && about.st_uid == geteuid() &&
        karstd_file_exists(other.file.text) &&
        karstd_folder_claim(folder.text, &lock, &unused) == KARST_OK)
        remove_draft(&other);
    karstd_folder_release(lock);
}

static void remove_abandoned(const char *parent)
{
    DIR *listing = opendir(parent);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (strncmp(entry->d_name, PREFIX, strlen(PREFIX)) == 0)
            remove_if_abandoned(karstd_path_in(parent, entry->d_name));
    }
    closedir(listing);
}

static karst_status cannot_write(const char *parent, karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_STORAGE, "cannot write %s: %s", parent, strerror(errno));
}

karst_status karstd_draft_begin(const char *parent, karstd_path *file, karst_problem *problem)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
    remove_abandoned(parent);
    karstd_path folder = karstd_path_in(parent, PREFIX "XXXXXX");
    if (!mkdtemp(folder.text))
        return cannot_write(parent, problem);
    current = draft_in(folder);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        if (signal(signals[i], remove_and_die) == SIG_IGN) /* As under nohup. */
            (void)signal(signals[i], SIG_IGN);
    }
    if (karstd_folder_claim(folder.text, &current_lock, problem) != KARST_OK)
        return problem->status;
    *file = current.file;
    int made = open(file->text, O_WRONLY | O_CREAT | O_EXCL, 0600);
    return made >= 0 && close(made) == 0 ? KARST_OK : cannot_write(parent, problem);
}

void karstd_draft_end(void)
{
    karstd_folder_release(current_lock);
    current_lock = -1;
    remove_draft(&current);
}

#define _XOPEN_SOURCE 700 /* NOLINT: for realpath. */
#include "runtime/store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "core/math/bytes.h"

karstd_path karstd_path_in(const char *folder, const char *name)
{
    karstd_path path;
    /* SQLite would read a relative path that starts with "file:" as a URI. */
    const char *start = folder[0] == '/' || folder[0] == '.' ? "" : "./";
    (void)snprintf(path.text, sizeof path.text, "%s%s/%s", start, folder, name);
    return path;
}

static karst_status create(const char *folder, karst_problem *problem)
{
    karstd_path path = karstd_path_in(folder, "");
    for (char *slash = path.text; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path.text, 0777) != 0 && errno != EEXIST)
            return karst_fail(problem, KARST_ERR_STORAGE, "cannot create the data folder %s: %s",
                              folder, strerror(errno));
        *slash = '/';
    }
    return KARST_OK;
}

karst_status karstd_folder_claim(const char *folder, int *lock, karst_problem *problem)
{
    if (create(folder, problem) != KARST_OK)
        return problem->status;
    *lock = open(karstd_path_in(folder, "karstd.lock").text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (*lock < 0 || access(folder, W_OK) != 0)
        return karst_fail(problem, KARST_ERR_STORAGE, "cannot write in the data folder %s: %s",
                          folder, strerror(errno));
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(*lock, F_SETLK, &whole) == 0)
        return KARST_OK;
    if (errno != EACCES && errno != EAGAIN)
        return karst_fail(problem, KARST_ERR_STORAGE, "cannot lock the data folder %s: %s", folder,
                          strerror(errno));
    (void)fcntl(*lock, F_GETLK, &whole);
    return karst_fail(problem, KARST_ERR_STORAGE,
                      "another karstd (process %d) is using the data folder %s; stop it, or name "
                      "another folder with --data",
                      (int)whole.l_pid, folder);
}

uint64_t karstd_folder_node(const char *folder)
{
    struct {
        char host[HOST_NAME_MAX + 1], path[PATH_MAX];
    } place = {"", ""};
    uint8_t hash[KARST_HASH_SIZE];
    (void)gethostname(place.host, sizeof place.host);
    char *path = realpath(folder, NULL);
    (void)snprintf(place.path, sizeof place.path, "%s", path ? path : folder);
    free(path);
    karst_hash(&place, sizeof place, hash);
    return karst_load64(hash) | 1;
}

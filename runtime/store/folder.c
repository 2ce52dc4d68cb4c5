#define _GNU_SOURCE /* NOLINT: F_OFD_SETLK needs this. */
#include "runtime/store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "base/bytes.h"
#include "base/hash.h"

#ifdef _WIN32
#define SEPARATORS "/\\"
#else
#define SEPARATORS "/"
#endif

karstd_path karstd_path_in(const char *folder, const char *name)
{
    karstd_path path;
    /* SQLite would read a relative path that starts with "file:" as a URI. */
    const char *start = strncmp(folder, "file:", 5) == 0 ? "./" : "";
    (void)snprintf(path.text, sizeof path.text, "%s%s/%s", start, folder, name);
    return path;
}

bool karstd_file_exists(const char *path)
{
    uv_fs_t request;
    return karstd_fs_finish(&request, uv_fs_access(NULL, &request, path, F_OK, NULL)) == 0;
}

uint64_t karstd_file_size(const char *path)
{
    uv_fs_t request;
    return karstd_fs_finish(&request, uv_fs_stat(NULL, &request, path, NULL)) == 0
               ? request.statbuf.st_size
               : 0;
}

uint64_t karstd_folder_room(const char *folder)
{
    uv_fs_t request;
    const uv_statfs_t *disk = uv_fs_statfs(NULL, &request, folder, NULL) == 0 ? request.ptr : NULL;
    uint64_t room = disk ? disk->f_bavail * disk->f_bsize : 0;
    uv_fs_req_cleanup(&request);
    return room;
}

void karstd_file_remove(const char *path)
{
    uv_fs_t request;
    karstd_fs_finish(&request, uv_fs_unlink(NULL, &request, path, NULL));
}

/* Only the folder's own failure counts, since a parent such as a drive cannot be created. */
static karst_status create(const char *folder, karst_problem *problem)
{
    karstd_path path = karstd_path_in(folder, "");
    int result = 0;
    for (char *slash = path.text; (slash = strpbrk(slash + 1, SEPARATORS));) {
        uv_fs_t request;
        *slash = '\0';
        int made = karstd_fs_finish(&request, uv_fs_mkdir(NULL, &request, path.text, 0777, NULL));
        if (made != UV_ENOENT || result == 0)
            result = made == UV_EEXIST ? 0 : made;
        *slash = '/';
    }
    return result == 0
               ? KARST_OK
               : karst_fail(problem, KARST_ERR_STORAGE, "cannot create the data folder %s: %s",
                            folder, uv_strerror(result));
}

#ifdef __linux__
/* The lock on byte 0 belongs to the open file, so it holds against this process too. It conflicts
 * with the process's lock on the whole file that release 0.1.0 takes. Only that older kind tells
 * who holds it, so one is kept on byte 1 for the message. */
static int lock_file(uv_file file, int *holder)
{
    struct flock first = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1}, second = first;
    second.l_start = 1;
    if (fcntl(file, F_OFD_SETLK, &first) == 0) {
        (void)fcntl(file, F_SETLK, &second);
        return 0;
    }
    int error = errno == EACCES ? UV_EAGAIN : uv_translate_sys_error(errno);
    *holder = fcntl(file, F_OFD_GETLK, &second) == 0 ? second.l_pid : 0;
    return error;
}
#else
/* On Windows and macOS, opening with UV_FS_O_EXLOCK has taken the lock. */
static int lock_file(uv_file file, int *holder)
{
    (void)file;
    (void)holder;
    return 0;
}
#endif

karst_status karstd_folder_claim(const char *folder, uv_file *lock, karst_problem *problem)
{
    *lock = -1;
    if (create(folder, problem) != KARST_OK)
        return problem->status;
    uv_fs_t request;
    int flags = UV_FS_O_RDWR | UV_FS_O_CREAT | UV_FS_O_EXLOCK | UV_FS_O_NONBLOCK, holder = 0;
    uv_file file = karstd_fs_finish(
        &request, uv_fs_open(NULL, &request, karstd_path_in(folder, KARSTD_LOCK_FILE).text, flags,
                             0666, NULL));
    int result = file < 0
                     ? file
                     : karstd_fs_finish(&request, uv_fs_access(NULL, &request, folder, W_OK, NULL));
    const char *verb = result < 0 ? "write in" : "lock";
    if (result == 0 && (result = lock_file(file, &holder)) == 0) {
        *lock = file;
        return KARST_OK;
    }
    karstd_folder_release(file);
    if (result != UV_EAGAIN && result != UV_EBUSY)
        return karst_fail(problem, KARST_ERR_STORAGE, "cannot %s the data folder %s: %s", verb,
                          folder, uv_strerror(result));
    char process[32] = "";
    if (holder > 0)
        (void)snprintf(process, sizeof process, " (process %d)", holder);
    return karst_fail(problem, KARST_ERR_CONFLICT,
                      "another karstd or game%s is using the data folder %s", process, folder);
}

void karstd_folder_release(uv_file lock)
{
    uv_fs_t request;
    if (lock >= 0)
        karstd_fs_finish(&request, uv_fs_close(NULL, &request, lock, NULL));
}

uint64_t karstd_folder_node(const char *folder)
{
    /* Databases hold the hash, so these sizes never change. */
    struct {
        char host[65], path[4096];
    } place = {"", ""};
    (void)uv_os_gethostname(place.host, &(size_t){sizeof place.host});
    uv_fs_t request;
    bool is_found = uv_fs_realpath(NULL, &request, folder, NULL) == 0;
    (void)snprintf(place.path, sizeof place.path, "%s",
                   is_found ? (const char *)request.ptr : folder);
    uv_fs_req_cleanup(&request);
    uint8_t hash[KARST_HASH_SIZE];
    karst_hash(&place, sizeof place, hash);
    return karst_load64(hash) | 1;
}

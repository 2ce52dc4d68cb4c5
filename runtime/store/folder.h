/* These functions give the data folder's paths, and the lock that allows it one user at a time. */
#ifndef KARST_RUNTIME_STORE_FOLDER_H
#define KARST_RUNTIME_STORE_FOLDER_H

#include <stdbool.h>
#include <uv.h>

#include "base/problem.h"

#define KARSTD_LOCK_FILE "karstd.lock"

enum {
    KARSTD_PATH_SIZE = 1024 /* A folder's path has fewer bytes than this. */
};

typedef struct karstd_path {
    char text[KARSTD_PATH_SIZE + 64];
} karstd_path;

karstd_path karstd_path_in(const char *folder, const char *name);

/* Takes the result of a uv_fs call that had no callback, and frees what that call allocated. */
static inline int karstd_fs_finish(uv_fs_t *request, int result)
{
    uv_fs_req_cleanup(request);
    return result;
}

bool karstd_file_exists(const char *path);

/* Both return a number of bytes, which is 0 if it cannot be told. */
uint64_t karstd_file_size(const char *path);
uint64_t karstd_folder_room(const char *folder);

/* Removes a file, if it can. */
void karstd_file_remove(const char *path);

/* Creates the folder and its parents if need be, and locks it against every other runtime, in this
 * process or another. KARST_ERR_CONFLICT says that one has it. `*lock` is negative on failure. */
karst_status karstd_folder_claim(const char *folder, uv_file *lock, karst_problem *problem);

/* Unlocks a folder. A negative `lock` is ignored. */
void karstd_folder_release(uv_file lock);

/* Returns a number that is not 0, and is the same each time that this machine opens this folder. */
uint64_t karstd_folder_node(const char *folder);

#endif

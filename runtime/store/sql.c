/* SQLite spills what does not fit its cache, such as the rows of a fork, to nameless files. It
 * looks for their folder in the environment and in /tmp, and its only setting for that holds for
 * the whole process. So each connection gets a VFS of its own, which is the default one but for
 * naming those files. No other user of SQLite in the process is affected. */
#include "runtime/store/sql.h"

#include <stdlib.h>
#include <string.h>

#include "base/process.h"

enum {
    FILE_NAME_SIZE = 40 /* This holds "/.karst-temporary-", 16 digits and two NULs. */
};

typedef struct folder_vfs {
    sqlite3_vfs vfs;
    sqlite3_vfs *system;
    char name[32];
    char folder[];
} folder_vfs;

/* A file's path must last until it is closed, so it lies after the system's part of `file`. SQLite
 * asks for such files to be deleted on closing, which on Unix unlinks them at once. */
static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags,
                     int *opened_flags)
{
    const folder_vfs *own = (folder_vfs *)vfs;
    if (!path) {
        int size = vfs->szOsFile - own->system->szOsFile;
        char *room = memset((char *)file + own->system->szOsFile, 0, (size_t)size);
        sqlite3_uint64 chance;
        sqlite3_randomness(sizeof chance, &chance);
        path = sqlite3_snprintf(size, room, "%s/.karst-temporary-%016llx", own->folder, chance);
    }
    return own->system->xOpen(own->system, path, file, flags, opened_flags);
}

int karstd_sql_open(const char *path, int flags, const char *folder, sqlite3 **db,
                    sqlite3_vfs **vfs)
{
    size_t length = strlen(folder);
    folder_vfs *own = karstd_alloc(sizeof *own + length + 1);
    memcpy(own->folder, folder, length + 1);
    own->system = karstd_must(sqlite3_vfs_find(NULL));
    own->vfs = *own->system;
    own->vfs.zName = sqlite3_snprintf(sizeof own->name, own->name, "karst-%p", (void *)own);
    /* SQLite lays files end to end, so their size stays a multiple of 8. */
    own->vfs.szOsFile += (int)(length + FILE_NAME_SIZE + 7) / 8 * 8;
    own->vfs.xOpen = open_file;
    sqlite3_vfs_register(&own->vfs, 0);
    *vfs = &own->vfs;
    return sqlite3_open_v2(path, db, flags | SQLITE_OPEN_NOMUTEX, own->name);
}

void karstd_sql_close(sqlite3 **db, sqlite3_vfs **vfs)
{
    sqlite3_close(*db);
    if (*vfs)
        sqlite3_vfs_unregister(*vfs);
    free(*vfs);
    *db = NULL;
    *vfs = NULL;
}

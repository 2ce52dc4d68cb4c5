/* For LD_PRELOAD: gives the folder QUOTA_FOLDER a disk of its own, of as many bytes as the file
 * QUOTA_FILE says. With QUOTA_WRITES, the process is killed after that many writes. */
#define _GNU_SOURCE /* NOLINT: syscall, pwrite64 and statfs64 need this. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static long long free_bytes(void)
{
    char text[32] = "";
    const char *quota_path = getenv("QUOTA_FILE"), *folder_path = getenv("QUOTA_FOLDER");
    FILE *quota = quota_path ? fopen(quota_path, "r") : NULL;
    long long room = quota && fgets(text, sizeof text, quota) ? strtoll(text, NULL, 10) : 1LL << 40;
    if (quota)
        (void)fclose(quota);
    /* ThreadSanitizer does not see opendir open its descriptor, and would report a race on it. */
    DIR *folder = folder_path ? fdopendir(open(folder_path, O_RDONLY)) : NULL;
    struct stat status;
    for (const struct dirent *file; folder && (file = readdir(folder));) {
        if (fstatat(dirfd(folder), file->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            room -= status.st_size;
    }
    if (folder)
        closedir(folder);
    return room > 0 ? room : 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset)
{
    static atomic_llong writes;
    const char *last = getenv("QUOTA_WRITES");
    if (last && writes++ == strtoll(last, NULL, 10))
        (void)raise(SIGKILL);
    struct stat status;
    long long growth = fstat(file, &status) == 0 ? offset + (long long)size - status.st_size : 0;
    if (growth <= 0 || growth <= free_bytes())
        return syscall(SYS_pwrite64, file, bytes, size, offset);
    errno = ENOSPC;
    return -1;
}

int statfs64(const char *path, struct statfs64 *disk)
{
    (void)path;
    *disk = (struct statfs64){.f_bsize = 1, .f_bavail = (unsigned long long)free_bytes()};
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

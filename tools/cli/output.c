#define _XOPEN_SOURCE 700 /* NOLINT: for realpath. */
#include "tools/cli/output.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/report.h"

/* These are global, because a signal handler removes the file. */
static char temporary_path[PATH_MAX];
static volatile sig_atomic_t temporary_exists;

static void remove_temporary(void)
{
    if (temporary_exists)
        unlink(temporary_path);
    temporary_exists = 0;
}

static void on_interrupt(int number)
{
    remove_temporary();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* A signal that was ignored, as under nohup, stays so. */
static void catch_interrupts(void)
{
    static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof interrupts / sizeof *interrupts; i++) {
        if (signal(interrupts[i], on_interrupt) == SIG_IGN)
            (void)signal(interrupts[i], SIG_IGN);
    }
}

bool cli_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

karst_status cli_output_check(const cli_output *output, bool written)
{
    if (written)
        return KARST_OK;
    return karst_fail(&output->call->problem, KARST_ERR_STORAGE, "cannot write %.400s: %s",
                      output->name, strerror(errno));
}

karst_status cli_output_write(const cli_output *output, FILE *file, const void *bytes, size_t size)
{
    return cli_output_check(output, size == 0 || fwrite(bytes, 1, size, file) == size);
}

/* This creates a file in the target's folder. After a failure it returns NULL, and errno is set. */
static FILE *create_beside(const char *target, char name[PATH_MAX])
{
    const char *slash = strrchr(target, '/');
    int folder_length = slash ? (int)(slash - target) + 1 : 0;
    if (snprintf(name, PATH_MAX, "%.*s.karst-XXXXXX", folder_length, target) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return NULL;
    }
    int descriptor = mkstemp(name);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "w+b");
    if (descriptor >= 0 && !file) {
        close(descriptor);
        unlink(name);
    }
    return file;
}

/* An older file keeps its permissions, and is not replaced if they forbid writing. */
static karst_status choose_mode(const cli_output *output, mode_t *mode)
{
    struct stat old;
    if (stat(output->target, &old) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        *mode = 0666 & ~mask;
        return cli_output_check(output, errno == ENOENT);
    }
    *mode = old.st_mode & 0777;
    if (!S_ISREG(old.st_mode))
        return karst_fail(&output->call->problem, KARST_ERR_STORAGE,
                          "cannot write %.400s: it is not a regular file", output->name);
    return cli_output_check(output, access(output->target, W_OK) == 0);
}

karst_status cli_output_open(cli_call *call, const char *path, cli_output *output)
{
    *output = (cli_output){.call = call, .name = path, .target = realpath(path, NULL)};
    if (!output->target)
        output->target = strdup(path);
    if (!output->target)
        return cli_no_memory(call);
    mode_t mode;
    if (choose_mode(output, &mode) != KARST_OK)
        return call->problem.status;
    catch_interrupts();
    /* This is set before the file exists, so that there is no moment in which a signal could leave
     * it. */
    temporary_exists = 1;
    output->file = create_beside(output->target, temporary_path);
    temporary_exists = output->file != NULL;
    if (!output->file)
        return cli_output_check(output, false);
    /* Some file systems have no permissions to set. */
    (void)fchmod(fileno(output->file), mode);
    return KARST_OK;
}

karst_status cli_output_spool(const cli_output *output, FILE **spool)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    char name[PATH_MAX];
    *spool = create_beside(output->target, name);
    karst_status status = cli_output_check(output, *spool && unlink(name) == 0);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

karst_status cli_output_commit(cli_output *output)
{
    output->size = (uint64_t)ftello(output->file);
    bool written = fflush(output->file) == 0 && fsync(fileno(output->file)) == 0 &&
                   rename(temporary_path, output->target) == 0;
    temporary_exists = !written;
    return cli_output_check(output, written);
}

void cli_output_close(cli_output *output)
{
    if (output->file)
        (void)fclose(output->file);
    remove_temporary();
    free(output->target);
}

/* This file reads karstd's command line, and runs what that asks for. */
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/process.h"
#include "server/main/backup.h"
#include "server/main/check.h"
#include "server/main/serve.h"

enum {
    EXIT_USAGE = 2
};

static karst_status run(karstd_config *config, const char *program, karst_problem *problem)
{
    const char *command = config->words[0], *file = config->words[1];
    if (!command)
        return karstd_serve(config, program, problem);
    if (strcmp(command, "check") == 0)
        return karstd_check(config, file, problem);
    bool backs_up = strcmp(command, "backup") == 0;
    if (!backs_up && strcmp(command, "restore") != 0)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "there is no command '%.*s'; karstd --help lists them",
                          (int)strcspn(command, "=:"), command);
    if (!file)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "usage: karstd %s FILE", command);
    return (backs_up ? karstd_back_up : karstd_restore)(config, file, problem);
}

/* glibc gives each thread a heap of its own, and each heap stays as large as it ever was. The
 * caches hold what any worker made, so their memory would grow whenever the workers' shares shift.
 */
static void share_one_heap(void)
{
#ifdef __GLIBC__
    if (!getenv("MALLOC_ARENA_MAX"))
        (void)mallopt(M_ARENA_MAX, 1);
#endif
}

int main(int argc, char **argv)
{
    share_one_heap();
    /* A client that has gone, and a file at its size limit, are errors like any other. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    if (sodium_init() < 0)
        karstd_out_of("randomness");
    karstd_config config;
    karst_problem problem;
    if (karstd_config_read(&config, argc, argv, &problem) != KARST_OK) {
        karstd_log_now(problem.message);
        return EXIT_USAGE;
    }
    if (config.wants_help)
        karstd_config_print_help();
    else if (config.wants_version)
        printf("karstd %s\n", KARST_VERSION);
    if (config.wants_help || config.wants_version)
        return EXIT_SUCCESS;
    karstd_log_start((karstd_level)config.log_level, config.log_format == KARSTD_LOG_JSON);
    karst_status status = run(&config, argc > 0 ? argv[0] : "", &problem);
    if (status != KARST_OK)
        karstd_log(KARSTD_ERROR, "%s", problem.message);
    karstd_log_stop();
    return status == KARST_OK                ? EXIT_SUCCESS
           : status == KARST_ERR_BAD_REQUEST ? EXIT_USAGE
                                             : EXIT_FAILURE;
}

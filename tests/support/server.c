#include "tests/support/server.h"

#include "tests/support/world.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void read_banner(int descriptor, test_server *server)
{
    FILE *banner = fdopen(descriptor, "r");
    char line[512];
    while (fgets(line, sizeof line, banner) && strncmp(line, "Ready", 5) != 0)
        (void)sscanf(line, " tcp %63s", server->address);
    (void)fclose(banner);
    assert_true(server->address[0]);
}

test_server test_server_start(const char *program, const char *setting)
{
    test_server server = {.folder = "/tmp/karst-test-XXXXXX"};
    char karstd[4096];
    const char *slash = strrchr(program, '/');
    (void)snprintf(karstd, sizeof karstd, "%.*s../../karstd",
                   slash ? (int)(slash + 1 - program) : 0, program);
    int ends[2];
    assert_non_null(mkdtemp(server.folder));
    assert_int_equal(pipe(ends), 0);
    server.process = fork();
    if (server.process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM); /* A test that crashes leaves no server behind. */
        dup2(ends[1], STDOUT_FILENO);
        execl(karstd, karstd, "--data", server.folder, "--listen=127.0.0.1:0", "--http=127.0.0.1:0",
              setting, (char *)NULL);
        _exit(127);
    }
    close(ends[1]);
    read_banner(ends[0], &server);
    return server;
}

void test_server_stop(test_server *server)
{
    int status = -1;
    assert_int_equal(kill(server->process, SIGTERM), 0);
    assert_int_equal(waitpid(server->process, &status, 0), server->process);
    assert_int_equal(status, 0);
    DIR *folder = opendir(server->folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    assert_int_equal(rmdir(server->folder), 0);
}

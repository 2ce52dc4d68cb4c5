/* A real karstd for a group of cmocka tests, on loopback and in a folder of its own. */
#ifndef KARST_TESTS_SERVER_H
#define KARST_TESTS_SERVER_H

#include <sys/types.h>

typedef struct test_server {
    pid_t process;
    char folder[64], address[64];
} test_server;

/* `program` is the test's own argv[0], beside which karstd was built. `setting` is one flag. */
test_server test_server_start(const char *program, const char *setting);

/* Fails the test unless the server shuts down cleanly. */
void test_server_stop(test_server *server);

#endif

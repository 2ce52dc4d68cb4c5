/* This is a client that talks to a session directly, for tests that need no socket. */
#ifndef KARST_TESTS_SUPPORT_SESSION_H
#define KARST_TESTS_SUPPORT_SESSION_H

#include "runtime/session/session.h"
#include "tests/support/runtime.h"

typedef struct test_session {
    test_runtime *test;
    karstd_session session;
    bool is_woken;
    uint64_t last_id;
    karst_buffer input, received;
    size_t read_at;
    karst_message_arena arena;
} test_session;

/* This is true while the client itself allocates, so that a test can spare it from failures. */
extern _Thread_local bool is_in_test_client;

#define MESSAGE(name) .base = PROTOBUF_C_MESSAGE_INIT(&karst__v1__##name##__descriptor)
#define REQUEST(CASE, field, body)                                                         \
    (&(Karst__V1__Request){MESSAGE(request), .body_case = KARST__V1__REQUEST__BODY_##CASE, \
                           .field = (body)})

/* Starts a session, and with `greets` exchanges the hello. The struct must then stay in place. */
void session_open(test_session *client, test_runtime *test, bool greets);
void session_close(test_session *client);

/* Queues a request, and returns its id. One that has no id gets the next. */
uint64_t session_send(test_session *client, const Karst__V1__Request *request);

/* Waits for the next reply, which lasts until the next call. */
const Karst__V1__Reply *session_next(test_session *client);

/* Sends a request, and waits for the reply that ends it, or that ends the session. For a view that
 * is the batch which completes it. A tile's own error ends the wait too. */
const Karst__V1__Reply *session_ask(test_session *client, const Karst__V1__Request *request);

/* Returns the error of a reply or of its tile, or KARST_OK. */
karst_status status_of_reply(const Karst__V1__Reply *reply);

/* Returns a request to dig `count` spheres of radius 2 along the x axis, from `x` on and 16 voxels
 * apart. It lasts until the next call. */
Karst__V1__Request *dig_request(const char *world, int x, size_t count);

#endif

/* A session is one client's conversation in karst.proto's messages, whatever carries them. The
 * transport gives it requests while it is listening, and takes output whenever the client has room
 * for more. */
#ifndef KARST_RUNTIME_SESSION_SESSION_H
#define KARST_RUNTIME_SESSION_SESSION_H

#include "runtime/session/calls.h"

/* This is what the transport knows of a client before its hello. A zeroed peer is in this
 * process. */
typedef struct karstd_peer {
    const char *name;        /* This is its address, for the log. It must outlast the session. */
    karstd_account *account; /* The transport keeps this retained for its address, or has NULL. */
    karstd_quota *quota;     /* This is the connection's. It must outlast the session. */
} karstd_peer;

typedef struct karstd_session {
    karstd_runtime *runtime;
    karstd_peer peer;
    karstd_link in_runtime;
    karstd_waiter waiter;
    uint64_t active_at; /* It last sent a request, or had room for a reply, at this uv_now. */
    karstd_batches batches;
    karstd_calls calls;
    karstd_output replies; /* This holds all replies but tiles, and is sent before those. */
    size_t charged;        /* The quota counts this many bytes for them. */
    /* Unless this is NULL, later requests wait for this change of a world, or refresh. */
    karstd_change *change;
    karstd_relay opening; /* They also wait while the upstream server is asked for a world. */
    uint64_t change_id;
    karstd_world *refreshed;  /* It stays loaded until the request that waited for it is handled. */
    karst_buffer temporaries; /* It retains the karstd_world pointers that end with the session. */
    enum {
        KARSTD_UNREFRESHED,
        KARSTD_REFRESHED,     /* The first frame of its input has waited for its world. */
        KARSTD_REFRESH_FAILED /* That frame has been answered with the failure. */
    } refresh;
    bool greeted;
    bool has_backlog; /* Its turn ended with requests left over, so no more are to be read yet. */
    bool ended;       /* The transport is to close once it has sent what is left. */
    karst_status end_status; /* It tells why the session ended. */
} karstd_session;

/* `wake` says that there may be output, or that the session listens again. It must do no more than
 * take note, since it is called from deep inside the session. */
void karstd_session_init(karstd_session *session, karstd_runtime *runtime, karstd_peer peer,
                         void (*wake)(void *context), void *context);

static inline void karstd_session_wake(const karstd_session *session)
{
    session->batches.wake(session->batches.context);
}

/* Cancels all that the client waits for. */
void karstd_session_free(karstd_session *session);

/* Returns false while a world change is under way, too many replies are unread, or the runtime
 * drains. */
bool karstd_session_listening(const karstd_session *session);

/* Handles whole frames for as long as it listens, and takes them off `input`. A client over the
 * network also stops when its turn is over, and is woken to go on. */
void karstd_session_take_input(karstd_session *session, karst_buffer *input);

/* Cancels everything, and makes `reason` the last reply. Only the first call counts. */
void karstd_session_end(karstd_session *session, const karst_problem *reason);

/* Returns the next frames, of about `budget` bytes at most. The caller frees them. */
karstd_output karstd_session_take_output(karstd_session *session, size_t budget);

/* Ends the sessions whose time is up: for their token, for idling, or since the runtime drains. A
 * client in this process may idle for ever. It also fails requests that keep old revisions in
 * memory at too high a price. The embedder calls this about twice a second. */
void karstd_sessions_review(karstd_runtime *runtime);

#endif

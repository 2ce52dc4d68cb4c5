/* A call is a request of a session that is not for tiles, and cannot be answered at once. */
#ifndef KARST_RUNTIME_SESSION_CALLS_H
#define KARST_RUNTIME_SESSION_CALLS_H

#include "runtime/session/batches.h"

typedef struct karstd_calls {
    karstd_batches *batches; /* The calls use its caller, its client and its `wake`. */
    karstd_output *replies;
    uint32_t protocol;     /* The hello agreed on this version. */
    bool is_first_command; /* The client is the karst command of release 0.1.0. */
    karstd_link all, unstarted, views;
    karstd_link stirred; /* These wait for edits, and their worlds have advanced. */
    karstd_link uploads; /* These wait for more of their chunks. */
    size_t count, running, view_count;
} karstd_calls;

typedef struct karstd_call {
    karstd_calls *owner;
    uint64_t id;
    karstd_link in_all, in_views;
    karstd_link in_queue; /* It is among the unstarted or the stirred. */
    struct karstd_view *view;
    karstd_watch watch;
    karstd_follower follower;
    karstd_change *change;        /* This is the call's edit or fork, while under way. */
    karstd_read_job *job;         /* The call owns this until it is submitted. */
    struct karstd_upload *upload; /* The call owns this, which may be NULL. */
    bool running;
    karstd_read_request request;
    karstd_relay relay;
    bool is_edit; /* An edit cannot be cancelled. */
} karstd_call;

void karstd_calls_init(karstd_calls *calls, karstd_batches *batches, karstd_output *replies);

/* Forgets every call, without answering. */
void karstd_calls_drop(karstd_calls *calls);

/* Tells whether any call will end by itself. Views and requests that wait for edits will not. */
bool karstd_calls_are_busy(const karstd_calls *calls);

karstd_call *karstd_calls_find(const karstd_calls *calls, uint64_t id);

/* Adds a call about a world, which ends with an error if that is deleted. The world may be NULL.
 * Returns NULL if the session has too many. */
karstd_call *karstd_calls_add(karstd_calls *calls, uint64_t id, karstd_world *world,
                              karst_problem *problem);

/* Takes over a job whose reply is a whole frame, which ends the call. */
void karstd_call_run(karstd_call *call, karstd_read_job *job);

/* Adds a call that runs a job. The job is taken over, after a failure too. */
karst_status karstd_calls_read(karstd_calls *calls, uint64_t id, karstd_world *world,
                               karstd_read_job *job, karst_problem *problem);

/* Adds a call that the upstream server answers. */
karst_status karstd_calls_relay(karstd_calls *calls, const Karst__V1__Request *request,
                                karst_problem *problem);

/* Ends a call with a frame, whose bytes it may take over, or with the problem if that is one. */
void karstd_call_answer(karstd_call *call, karst_buffer *frame, const karst_problem *problem);

/* Ends and frees a call: with an error, or with NULL once it has been answered. */
void karstd_call_end(karstd_call *call, const karst_problem *problem);

/* Submits a few jobs. As with tiles, that happens only while the client keeps reading. */
void karstd_calls_start(karstd_calls *calls);

#endif

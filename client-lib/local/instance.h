/* A karst_local is a runtime whose loop runs on a thread of its own. Clients on other threads reach
 * it through channels, each of which joins one client to one session. */
#ifndef KARST_CLIENT_LOCAL_INSTANCE_H
#define KARST_CLIENT_LOCAL_INSTANCE_H

#include "client-lib/local/karst_local.h"
#include "client-lib/transport.h"
#include "runtime/runtime.h"

struct karst_local {
    const karst_local_methods *methods; /* libkarst expects this to come first. */
    /* The game holds one until it closes the instance. Channels, streams and feeds hold others. */
    atomic_uint references;
    karst_local_def def; /* Its pointers to the caller's texts and structs are not kept. */
    char *asset_folder;  /* It is a copy, or NULL. */

    uv_mutex_t lock;       /* It guards this group, and the shared fields of every channel. */
    bool is_closing;       /* Once this is set, nobody may use `wake_loop`. */
    karstd_link signalled; /* The clients of these channels have news for the loop. */
    uv_async_t wake_loop;
    karst_problem upstream_status;
    char *new_token; /* The loop has yet to take this for the upstream server, unless it is NULL. */

    /* Only the loop's thread uses the rest, while it runs. */
    uv_thread_t thread;
    uv_loop_t loop;
    uv_idle_t serve; /* It is active while `runnable` is not empty. */
    uv_timer_t review;
    karstd_link channels, runnable;
    karstd_runtime runtime;
    struct karst_upstream *upstream; /* It is NULL unless the instance is a hybrid. */
};

/* These are the two steps of karst_local_open. Between them, Karst's own programs may change the
 * settings that a game cannot. */
karstd_runtime_def karst_local_runtime_def(const karst_local_def *def);
karst_status karst_local_start(const karst_local_def *def, karstd_runtime_def runtime,
                               karst_local **local, karst_problem *problem);

void karst_local_retain(karst_local *local);
void karst_local_release(karst_local *local);

/* This copies a problem into the caller's error, which may be NULL, and returns its status. */
karst_status karst_local_report(const karst_problem *problem, karst_local_error *error);

#endif

/* What every transport serves from. The loop's thread alone uses it. */
#ifndef KARSTD_SERVICE_H
#define KARSTD_SERVICE_H

#include "runtime/runtime.h"
#include "server/guard.h"

enum {
    KARSTD_VIEWER_FILES = 4
};

typedef enum karstd_phase {
    KARSTD_SERVING,
    KARSTD_UNREADY, /* As before, but /readyz tells balancers to send nobody new. */
    KARSTD_DRAINING /* No request is taken. Those under way are finished. */
} karstd_phase;

typedef struct karstd_service {
    uv_loop_t *loop;
    const karstd_config *config;
    karstd_metrics *metrics; /* They are the runtime's. */
    karstd_phase phase;
    karstd_guard guard;
    karstd_runtime runtime;
    size_t refusals; /* Connections that are being told that there is no room. */

    karst_buffer viewer[KARSTD_VIEWER_FILES];
} karstd_service;

#endif

/* Every transport serves from this. Only the loop's thread uses it. */
#ifndef KARSTD_SERVICE_H
#define KARSTD_SERVICE_H

#include "runtime/runtime.h"
#include "server/guard.h"

typedef enum karstd_phase {
    KARSTD_SERVING,
    KARSTD_UNREADY,  /* It still serves, but /readyz tells balancers to send nobody new. */
    KARSTD_DRAINING, /* No request is taken. Those under way are finished. */
    KARSTD_STOPPING  /* Each connection has one last chance to say goodbye. */
} karstd_phase;

typedef struct karstd_service {
    uv_loop_t *loop;
    const karstd_config *config;
    karstd_metrics *metrics; /* They are the runtime's. */
    karstd_phase phase;
    karstd_guard guard;
    karstd_runtime runtime;
} karstd_service;

#endif

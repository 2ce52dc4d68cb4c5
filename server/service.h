/* What every transport serves from. The loop's thread alone uses it. */
#ifndef KARSTD_SERVICE_H
#define KARSTD_SERVICE_H

#include "proto/frame.h"
#include "runtime/jobs/turns.h"
#include "runtime/worlds/tiles.h"
#include "runtime/worlds/worlds.h"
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
    karstd_metrics *metrics;
    karstd_phase phase;
    karstd_guard guard;
    karstd_worlds *worlds;
    karstd_tiles *tiles;
    karstd_link sessions;
    karstd_turns turns;
    size_t refusals;           /* Connections that are being told that there is no room. */
    karst_message_arena arena; /* Holds the one request that is being handled. */
    karst_buffer viewer[KARSTD_VIEWER_FILES];
} karstd_service;

/* The owner adds `worlds` and `tiles`, and stops them and closes `turns` before this is freed. */
void karstd_service_init(karstd_service *service, uv_loop_t *loop, const karstd_config *config,
                         karstd_metrics *metrics);
void karstd_service_free(karstd_service *service);

/* karstd_worlds_edit for a caller who may edit. Unless that is an admin, the edit is signed with
 * the caller's name and the server's time, and is paid for. */
karstd_change *karstd_service_edit(karstd_service *service, const karstd_caller *caller,
                                   karstd_world *world, karst_edit_request *edit,
                                   karstd_change_done *done, void *owner, karst_problem *problem);

/* Whether seed and recipe are to be kept from the caller. */
static inline bool karstd_service_withholds(const karstd_service *service,
                                            const karstd_caller *caller, const karstd_world *world)
{
    return !karstd_guard_allows(&service->guard, caller, KARST_MAY_REPLICATE, world->name);
}

/* After how long a request that failed so may succeed; 0 if there is no telling. */
static inline uint32_t karstd_retry_seconds(karst_status status)
{
    return status == KARST_ERR_LIMIT || status == KARST_ERR_UNAVAILABLE;
}

#endif

/* What every transport serves from. The loop's thread alone uses it. */
#ifndef KARSTD_SERVICE_H
#define KARSTD_SERVICE_H

#include "proto/frame.h"
#include "server/tiles/tiles.h"
#include "server/worlds/worlds.h"

enum {
    KARSTD_VIEWER_FILES = 4
};

typedef struct karstd_service {
    uv_loop_t *loop;
    const karstd_config *config;
    karstd_metrics *metrics;
    karstd_worlds *worlds;
    karstd_tiles *tiles;
    karst_message_arena arena; /* Holds the one request that is being handled. */
    karst_buffer viewer[KARSTD_VIEWER_FILES];
} karstd_service;

/* Whether to serve a new connection that makes `count` on its port. */
static inline karst_status karstd_admit(const karstd_service *service, size_t count,
                                        karst_problem *problem)
{
    if (count <= service->config->max_connections)
        return KARST_OK;
    karstd_count(service->metrics, KARSTD_CONNECTIONS_REFUSED, 1);
    return karst_fail(problem, KARST_ERR_LIMIT,
                      "the server has its limit of %u connections (max_connections)",
                      service->config->max_connections);
}

#endif

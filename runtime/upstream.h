/* An embedder may keep a runtime's worlds on another server, its *upstream*. Sessions then relay
 * the requests that need that server's database, and the embedder lists the worlds that are in use,
 * each with a mirror (runtime/worlds/mirror.h). Only the loop's thread uses any of this. */
#ifndef KARST_RUNTIME_UPSTREAM_H
#define KARST_RUNTIME_UPSTREAM_H

#include "base/problem.h"
#include "proto/karst.pb-c.h"

typedef struct karstd_relay {
    /* This is called once, and never before `start` has returned. `reply` is NULL after a failure,
     * which the problem then explains. */
    void (*done)(struct karstd_relay *relay, const Karst__V1__Reply *reply,
                 const karst_problem *problem);
    void *state; /* This is the embedder's, and is NULL unless the relay is under way. */
} karstd_relay;

typedef struct karstd_upstream karstd_upstream;
struct karstd_upstream {
    /* This copies the request. The relay must stay in place until it is done or withdrawn. An
     * OpenWorld is done once the runtime lists the world, and as far as possible its min_revision.
     */
    karst_status (*start)(karstd_upstream *upstream, const Karst__V1__Request *request,
                          karstd_relay *relay, karst_problem *problem);
    void (*withdraw)(karstd_upstream *upstream, karstd_relay *relay);
};

#endif

/* This file knows every kind of request: which right it needs, and which handler takes it. */
#ifndef KARST_RUNTIME_SESSION_DISPATCH_H
#define KARST_RUNTIME_SESSION_DISPATCH_H

#include "runtime/session/session.h"

typedef struct karstd_need {
    karst_rights right;
    const char *world;  /* The request reads or changes this world, which must exist; or NULL. */
    const char *target; /* The request makes or deletes this world; or NULL. */
    uint64_t min_revision;
} karstd_need;

/* A kind of request that this does not list needs an admin. */
karstd_need karstd_need_of(const Karst__V1__Request *request);

/* Tells whether a runtime with an upstream server leaves the request to that. */
bool karstd_is_relayed(const Karst__V1__Request *request);

/* Handles a request that is permitted. If this fails, the caller sends the error. */
karst_status karstd_session_dispatch(karstd_session *session, const Karst__V1__Request *request,
                                     karst_problem *problem);

#endif

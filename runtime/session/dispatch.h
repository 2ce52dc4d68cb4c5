/* From a request to its handler. */
#ifndef KARST_RUNTIME_SESSION_DISPATCH_H
#define KARST_RUNTIME_SESSION_DISPATCH_H

#include "runtime/session/session.h"

/* For a request that is permitted. A failure has not been replied to. */
karst_status karstd_session_dispatch(karstd_session *session, const Karst__V1__Request *request,
                                     karst_problem *problem);

#endif

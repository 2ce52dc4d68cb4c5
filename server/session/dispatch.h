/* From a request to its handler. */
#ifndef KARSTD_SESSION_DISPATCH_H
#define KARSTD_SESSION_DISPATCH_H

#include "server/session/session.h"

/* For a request that is permitted. A failure has not been replied to. */
karst_status karstd_session_dispatch(karstd_session *session, const Karst__V1__Request *request,
                                     karst_problem *problem);

#endif

/* A session's requests for queries, props and manifests. */
#ifndef KARST_RUNTIME_SESSION_SURVEYS_H
#define KARST_RUNTIME_SESSION_SURVEYS_H

#include "runtime/session/calls.h"

/* Takes on a RunQueries, GetProps or GetManifest, or refuses it. */
karst_status karstd_calls_survey(karstd_calls *calls, const Karst__V1__Request *request,
                                 karst_problem *problem);

#endif

/* A session's requests that change the ground, or follow its changes. Each is taken on, or refused.
 */
#ifndef KARST_RUNTIME_SESSION_EDITS_H
#define KARST_RUNTIME_SESSION_EDITS_H

#include "runtime/session/calls.h"

karst_status karstd_calls_edit(karstd_calls *calls, uint64_t id, const Karst__V1__Edit *request,
                               karst_problem *problem);
karst_status karstd_calls_get_edits(karstd_calls *calls, uint64_t id,
                                    const Karst__V1__GetEdits *request, karst_problem *problem);
karst_status karstd_calls_get_zones(karstd_calls *calls, uint64_t id,
                                    const Karst__V1__GetZones *request, karst_problem *problem);

#endif

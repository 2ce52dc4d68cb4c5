/* The requests about views. */
#ifndef KARST_RUNTIME_SESSION_VIEWS_H
#define KARST_RUNTIME_SESSION_VIEWS_H

#include "runtime/session/calls.h"

karst_status karstd_calls_open_view(karstd_calls *calls, uint64_t id,
                                    const Karst__V1__OpenView *request, karst_problem *problem);
karst_status karstd_calls_update_view(karstd_calls *calls, uint64_t id,
                                      const Karst__V1__UpdateView *request, karst_problem *problem);

/* Gives each view a turn at the output. */
void karstd_calls_fill_views(karstd_calls *calls, karstd_output *output, size_t budget);

/* Fails the views that cost too much to keep waiting. */
void karstd_calls_review_views(karstd_calls *calls);

#endif

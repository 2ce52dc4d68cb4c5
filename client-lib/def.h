/* Callers may be built against any version of karst.h, so their structs start with their size. */
#ifndef KARST_CLIENT_DEF_H
#define KARST_CLIENT_DEF_H

#include "base/problem.h"
#include "proto/messages.h"

/* This copies the caller's struct into ours. Fields that it lacks are zero, and so is all of it for
 * NULL. Fields that we lack must be zero, since ignoring one could give a wrong result. */
karst_status karst_def_read(const void *theirs, void *ours, size_t our_size,
                            karst_problem *problem);

/* It gives the message of a caller's filter, which lies in `room`, or NULL for NULL. */
karst_status karst_filter_read(const karst_edit_filter *theirs, karst_filter_message *room,
                               Karst__V1__EditFilter **message, karst_problem *problem);

#endif

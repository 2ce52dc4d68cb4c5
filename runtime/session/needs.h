/* What each message needs before it is handled. */
#ifndef KARST_RUNTIME_SESSION_NEEDS_H
#define KARST_RUNTIME_SESSION_NEEDS_H

#include "proto/access/token.h"
#include "proto/karst.pb-c.h"

typedef struct karstd_need {
    karst_rights right;
    const char *world;  /* That it reads or changes, which must exist; or NULL. */
    const char *target; /* A world that it makes or deletes; or NULL. */
    uint64_t min_revision;
} karstd_need;

/* A kind that is not listed there needs an admin. */
karstd_need karstd_need_of(const Karst__V1__Request *request);

#endif

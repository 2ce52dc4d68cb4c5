/* How a session learns who its client is, and what that client may do. The program that embeds the
 * runtime answers; karstd does so from tokens. Only the loop's thread calls any of this. */
#ifndef KARST_RUNTIME_ACCESS_H
#define KARST_RUNTIME_ACCESS_H

#include "proto/access/token.h"
#include "runtime/jobs/accounts.h"

/* A zeroed caller has shown no token, and has no budgets. */
typedef struct karstd_caller {
    struct karstd_grant *grant; /* The embedder defines and owns this. */
    karstd_account *account;    /* It is retained, and NULL for a caller without budgets. */
    const char *subject;        /* This names the caller in edits and in the log, or is NULL. */
    const karst_edit_limits *limits; /* They live in the grant, and are NULL if it has none. */
} karstd_caller;

static inline const char *karstd_caller_subject(const karstd_caller *caller)
{
    return caller->subject ? caller->subject : "";
}

typedef struct karstd_access karstd_access;
struct karstd_access {
    /* Fills in a zeroed caller from the token of its hello, or refuses it. `address` is the account
     * that its session was started with, or NULL. */
    karst_status (*identify)(karstd_access *access, const void *token, size_t size,
                             karstd_account *address, karstd_caller *caller,
                             karst_problem *problem);
    /* Fails if the caller's session must end, as it must once its token has expired. */
    karst_status (*review)(const karstd_access *access, const karstd_caller *caller,
                           karst_problem *problem);
    /* Tells whether the caller has a right over a world or, with NULL, over the whole runtime. */
    bool (*allows)(const karstd_access *access, const karstd_caller *caller, karst_rights right,
                   const char *world);
    /* Does the same for a request that is about to be served, and says why it is refused. */
    karst_status (*permit)(const karstd_access *access, const karstd_caller *caller,
                           karst_rights right, const char *world, karst_problem *problem);
    /* Releases what `identify` gave the caller, which may still be zeroed. */
    void (*forget)(karstd_caller *caller);
};

#endif

/* The guard finds out who is asking, and whether they may. Only the loop's thread uses it. */
#ifndef KARST_SERVER_GUARD_H
#define KARST_SERVER_GUARD_H

#include "runtime/access.h"
#include "server/config.h"

/* A grant is a token that has been verified. */
typedef struct karstd_grant karstd_grant;

enum {
    KARSTD_KNOWN_TOKENS = 4096
};

typedef struct karstd_guard {
    karstd_access access; /* The runtime's sessions ask through this. */
    const karstd_config *config;
    karstd_metrics *metrics;
    karst_keys token_keys, tcp_keys; /* Without the first, everyone is an admin. */
    karstd_accounts *accounts;
    /* These are found by a hash of the token. HTTP sends a token with each request, and its
     * signature takes as long to check as five cached tiles take to send. */
    karstd_grant *known[KARSTD_KNOWN_TOKENS];
} karstd_guard;

void karstd_guard_init(karstd_guard *guard, const karstd_config *config, karstd_metrics *metrics,
                       karstd_accounts *accounts);
void karstd_guard_free(karstd_guard *guard);

/* Reads both key files. After a failure the old keys stand. */
karst_status karstd_guard_load(karstd_guard *guard, karst_problem *problem);

/* Fills in a zeroed caller. One without a token uses the account of its address, which may be
 * NULL. */
karst_status karstd_guard_identify(karstd_guard *guard, const void *token, size_t size,
                                   karstd_account *address, karstd_caller *caller,
                                   karst_problem *problem);

/* This leaves the caller zeroed. */
void karstd_caller_free(karstd_caller *caller);

/* Fails once the caller's token has expired, or its key is gone. */
karst_status karstd_guard_review(const karstd_guard *guard, const karstd_caller *caller,
                                 karst_problem *problem);

/* `world` is NULL for a right over the server itself. */
bool karstd_guard_allows(const karstd_guard *guard, const karstd_caller *caller, karst_rights right,
                         const char *world);

/* Every route and message passes this one check: of the right, and then of the budget for work. */
karst_status karstd_guard_permit(const karstd_guard *guard, const karstd_caller *caller,
                                 karst_rights right, const char *world, karst_problem *problem);

#endif

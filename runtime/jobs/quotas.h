/* A quota counts the memory that one connection makes the server keep: questions that wait for a
 * worker, and tiles and replies that wait for the client. Two settings cap it.
 *
 * - connection_memory_mb. A connection with half of it starts no more tiles than it needs to go on.
 *   The other half is for its long replies, and old revisions that it pins may fill what is left.
 * - reply_memory_mb, for all together. From half of it on, every connection is held back like that.
 *   At the whole, the connection that holds the most is *evicted*, and must close.
 *
 * Only the loop's thread may use any of this. */
#ifndef KARST_RUNTIME_JOBS_QUOTAS_H
#define KARST_RUNTIME_JOBS_QUOTAS_H

#include <stdatomic.h>

#include "base/list.h"
#include "runtime/env/env.h"

typedef struct karstd_quotas {
    karstd_env *env;
    const _Atomic size_t *pinned; /* The bricks of old revisions take this many bytes. */
    size_t bytes;                 /* This is the sum of the quotas that are not evicted. */
    size_t reserved;              /* This is set aside for long replies that are being built. */
    karstd_link all;
} karstd_quotas;

typedef struct karstd_quota {
    karstd_quotas *owner;
    karstd_link link;
    size_t bytes;
    bool is_evicted;
    /* This tells the connection of its eviction. It must do no more than take note. */
    void (*wake)(void *context);
    void *context;
} karstd_quota;

void karstd_quotas_init(karstd_quotas *quotas, karstd_env *env, const _Atomic size_t *pinned);

/* Sets that many bytes aside, or gives them back if the number is negative. */
void karstd_quotas_reserve(karstd_quotas *quotas, ptrdiff_t bytes);

void karstd_quota_init(karstd_quota *quota, karstd_quotas *quotas, void (*wake)(void *context),
                       void *context);
void karstd_quota_free(karstd_quota *quota);

/* The functions from here on take NULL too, which stands for a client without a cap. */

/* Makes one part of the connection count as `bytes`. `*charged` is what it counted as before, and
 * is updated. This may evict any connection, this one too. */
void karstd_quota_charge(karstd_quota *quota, size_t *charged, size_t bytes);

/* Tells whether the connection may start more than it needs to go on. */
bool karstd_quota_has_room(const karstd_quota *quota);

/* Fails with KARST_ERR_LIMIT if the connection is evicted. */
karst_status karstd_quota_check(const karstd_quota *quota, karst_problem *problem);

/* Fails with KARST_ERR_LIMIT if a request must give up the revision for which it keeps that many
 * bytes of replaced bricks in memory. */
karst_status karstd_quota_check_pinned(const karstd_quota *quota, size_t bytes,
                                       karst_problem *problem);

#endif

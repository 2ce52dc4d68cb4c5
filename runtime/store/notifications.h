/* A thread that listens for what the other nodes write to PostgreSQL. It is only a hint to look:
 * notices can be lost, and the log is the truth. */
#ifndef KARST_RUNTIME_STORE_NOTIFICATIONS_H
#define KARST_RUNTIME_STORE_NOTIFICATIONS_H

#include "server/config.h"

/* A world has reached a revision. With `world` 0, anything may have happened. */
typedef struct karstd_notice {
    uint64_t world, revision;
} karstd_notice;

typedef struct karstd_bulletin karstd_bulletin;

/* `heard` is called on that thread. */
karstd_bulletin *karstd_bulletin_start(const karstd_config *config,
                                       void (*heard)(void *context, karstd_notice notice),
                                       void *context);
void karstd_bulletin_stop(karstd_bulletin *bulletin);

#endif

/* PostgreSQL announces each world's edits on a channel of its own. This tracks the channels that
 * the writer wants, and has the listener's connection listen to just those. */
#ifndef KARST_RUNTIME_STORE_POSTGRES_CHANNELS_H
#define KARST_RUNTIME_STORE_POSTGRES_CHANNELS_H

#include <uv.h>

#include "base/list.h"
#include "base/table.h"
#include "runtime/store/postgres_link.h"

typedef struct karstd_channels {
    uv_mutex_t lock; /* It guards the rest. */
    karstd_table by_world;
    karstd_link told,
        untold; /* Each channel is in one, by whether the connection knows its state. */
} karstd_channels;

void karstd_channels_init(karstd_channels *channels);
void karstd_channels_free(karstd_channels *channels);

/* Any thread may call this. */
void karstd_channels_want(karstd_channels *channels, uint64_t world, bool is_wanted);

/* The listener calls this for a new connection, which listens to no world yet. */
void karstd_channels_forget(karstd_channels *channels);

/* Tells the connection what has changed, and calls `notify` for each world that it now listens to.
 * Returns false if the link was lost. */
bool karstd_channels_update(karstd_channels *channels, karstd_postgres_link *link,
                            karstd_notify *notify, void *context);

#endif

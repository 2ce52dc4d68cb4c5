/* The listener is a thread that hears what other nodes write to PostgreSQL. */
#ifndef KARST_RUNTIME_STORE_POSTGRES_NOTIFICATIONS_H
#define KARST_RUNTIME_STORE_POSTGRES_NOTIFICATIONS_H

#include "runtime/store/postgres_link.h"

typedef struct karstd_postgres_listener karstd_postgres_listener;

/* `notify` is called on the listener's thread. `config` must outlast the listener. */
karstd_postgres_listener *karstd_postgres_listener_start(const karstd_postgres_config *config,
                                                         karstd_notify *notify, void *context);

/* Joins the thread, and frees the listener. */
void karstd_postgres_listener_stop(karstd_postgres_listener *listener);

#endif

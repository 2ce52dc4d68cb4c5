#include "runtime/store/postgres_notifications.h"

#include <stdlib.h>

#include "base/process.h"

enum {
    NAP_MILLISECONDS = 50, /* The thread looks at `is_stopping` this often. */
    NAPS_BETWEEN_TRIES = 5
};

struct karstd_postgres_listener {
    karstd_postgres_link link;
    karstd_notify *notify;
    void *context;
    atomic_bool is_stopping;
    uv_thread_t thread;
};

static bool subscribe(karstd_postgres_link *link)
{
    if (karstd_postgres_connect(link) &&
        karstd_postgres_send(link, "LISTEN karst", KARSTD_VALUES({KARSTD_IS_END})))
        PQclear(karstd_postgres_wait(link, false));
    return link->handle != NULL;
}

static void listen_until_lost(karstd_postgres_listener *self)
{
    while (!self->is_stopping && karstd_postgres_read(&self->link, NAP_MILLISECONDS)) {
        for (PGnotify *note; (note = PQnotifies(self->link.handle)); PQfreemem(note)) {
            char *rest;
            uint64_t world = strtoull(note->extra, &rest, 10);
            self->notify(self->context, (karstd_notification){world, strtoull(rest, NULL, 10)});
        }
    }
}

static void listen_until_stopped(void *context)
{
    karstd_postgres_listener *self = context;
    for (unsigned naps = 0; !self->is_stopping; naps++) {
        if (naps % NAPS_BETWEEN_TRIES > 0 || !subscribe(&self->link)) {
            uv_sleep(NAP_MILLISECONDS);
            continue;
        }
        self->notify(self->context, (karstd_notification){0});
        listen_until_lost(self);
        self->notify(self->context, (karstd_notification){0});
    }
}

karstd_postgres_listener *karstd_postgres_listener_start(const karstd_postgres_config *config,
                                                         karstd_notify *notify, void *context)
{
    karstd_postgres_listener *self = karstd_alloc(sizeof *self);
    *self = (karstd_postgres_listener){{config}, notify, context};
    karstd_must_succeed(uv_thread_create(&self->thread, listen_until_stopped, self));
    return self;
}

void karstd_postgres_listener_stop(karstd_postgres_listener *listener)
{
    listener->is_stopping = true;
    uv_thread_join(&listener->thread);
    karstd_postgres_close(&listener->link);
    free(listener);
}

#include "runtime/store/notifications.h"

#include <stdlib.h>

#include "base/process.h"
#include "runtime/store/postgres_link.h"

enum {
    NAP_MILLISECONDS = 50, /* Between looks at `is_stopping`. */
    NAPS_BETWEEN_TRIES = 5
};

struct karstd_bulletin {
    karstd_postgres_link link;
    void (*heard)(void *context, karstd_notice notice);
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

static void listen_until_lost(karstd_bulletin *self)
{
    while (!self->is_stopping && karstd_postgres_read(&self->link, NAP_MILLISECONDS)) {
        for (PGnotify *note; (note = PQnotifies(self->link.handle)); PQfreemem(note)) {
            char *rest;
            uint64_t world = strtoull(note->extra, &rest, 10);
            self->heard(self->context, (karstd_notice){world, strtoull(rest, NULL, 10)});
        }
    }
}

static void listen_until_stopped(void *context)
{
    karstd_bulletin *self = context;
    for (unsigned naps = 0; !self->is_stopping; naps++) {
        if (naps % NAPS_BETWEEN_TRIES > 0 || !subscribe(&self->link)) {
            uv_sleep(NAP_MILLISECONDS);
            continue;
        }
        self->heard(self->context, (karstd_notice){0});
        listen_until_lost(self);
        self->heard(self->context, (karstd_notice){0});
    }
}

karstd_bulletin *karstd_bulletin_start(const karstd_config *config,
                                       void (*heard)(void *context, karstd_notice notice),
                                       void *context)
{
    karstd_bulletin *self = karstd_alloc(sizeof *self);
    *self = (karstd_bulletin){{config}, heard, context};
    karstd_must_succeed(uv_thread_create(&self->thread, listen_until_stopped, self));
    return self;
}

void karstd_bulletin_stop(karstd_bulletin *bulletin)
{
    bulletin->is_stopping = true;
    uv_thread_join(&bulletin->thread);
    karstd_postgres_close(&bulletin->link);
    free(bulletin);
}

/* A transport carries a link's bytes: over TCP, or in memory to a karst_local.
 *
 * libkarst reaches libkarst-local only through these tables, so it links nothing of it. The two may
 * be separate shared libraries of different releases, so the tables only grow at their ends. */
#ifndef KARST_CLIENT_TRANSPORT_H
#define KARST_CLIENT_TRANSPORT_H

#include <stdbool.h>

#include "base/problem.h"
#include "client-lib/karst.h"

/* Only `sleep` blocks. A failure's message gives the reason alone, without the address. */
typedef struct karst_transport {
    /* This takes the next step toward a connection. */
    karst_status (*connect)(void *connection, bool *connected, karst_problem *problem);
    /* This returns how many bytes were taken. A broken connection shows when receiving. */
    size_t (*send)(void *connection, const void *bytes, size_t size);
    /* This sets `*received` to 0 if nothing is there yet. The end of the stream is a failure. */
    karst_status (*receive)(void *connection, void *bytes, size_t capacity, size_t *received,
                            karst_problem *problem);
    /* This returns when there may be something to do, or sooner. */
    void (*sleep)(void *connection, bool sending, uint32_t timeout_ms);
    void (*close)(void *connection);
} karst_transport;

/* Every karst_local starts with a pointer to this table. Any thread may call its functions. */
typedef struct karst_local_methods {
    /* A reference keeps the handle valid, but does not keep the instance open. */
    void (*retain)(karst_local *local);
    void (*release)(karst_local *local);
    /* This returns a connection for `transport`, which holds a reference, or NULL with the
     * problem. */
    void *(*open)(karst_local *local, karst_problem *problem);
    const karst_transport *transport;
} karst_local_methods;

static inline const karst_local_methods *karst_methods_of(const karst_local *local)
{
    return *(const karst_local_methods *const *)(const void *)local;
}

#endif

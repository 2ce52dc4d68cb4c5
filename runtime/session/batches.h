/* A batch is one GetTiles request of a session, from its arrival to its `done`. Each of its tiles
 * is an *entry*.
 *
 * Entries are started only while an output is being filled, which a transport does only when its
 * client has read the last one. So a client that stops reading holds one window of tiles, and
 * causes no more work. */
#ifndef KARST_RUNTIME_SESSION_BATCHES_H
#define KARST_RUNTIME_SESSION_BATCHES_H

#include "runtime/runtime.h"
#include "runtime/session/output.h"

typedef struct karstd_batches {
    karstd_runtime *runtime;
    void (*wake)(void *context); /* This tells the transport that there may be more output. */
    void *context;
    karstd_caller caller;
    karstd_quota *quota;               /* This is the transport's, or NULL. */
    karstd_client *client, own_client; /* `client` points to `own_client`, or to the account's. */
    karstd_table by_id;
    karstd_link all;
    size_t in_flight; /* This many entries are not yet answered. */
    struct karstd_batch_queue {
        karstd_link unstarted; /* These batches have entries to start. */
        karstd_link ready;     /* These started entries can be answered. */
        size_t started, weight;
    } queues[KARSTD_PRIORITIES];
} karstd_batches;

void karstd_batches_init(karstd_batches *batches, karstd_runtime *runtime,
                         void (*wake)(void *context), void *context);
void karstd_batches_free(karstd_batches *batches);

/* Forgets every batch, without answering. */
void karstd_batches_drop(karstd_batches *batches);

bool karstd_batches_has(const karstd_batches *batches, uint64_t id);

/* Takes on a request, or refuses it whole. One with no entry is checked, and then forgotten. */
karst_status karstd_batches_add(karstd_batches *batches, uint64_t id,
                                const Karst__V1__GetTiles *request, karst_problem *problem);

void karstd_batches_cancel(karstd_batches *batches, uint64_t id);

/* Answers and starts entries until the output has `budget` bytes, the turn is over, or all must
 * wait. */
void karstd_batches_fill(karstd_batches *batches, karstd_output *output, size_t budget);

#endif

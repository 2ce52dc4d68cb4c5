/* Clients take turns on the loop, so that one with many connections cannot hold up everyone
 * else. */
#ifndef KARST_RUNTIME_JOBS_TURNS_H
#define KARST_RUNTIME_JOBS_TURNS_H

#include <uv.h>

#include "runtime/jobs/accounts.h"

/* Returns the uv_hrtime at which a piece of one connection's work that starts now is to give the
 * loop back. */
uint64_t karstd_turn_end(void);

typedef struct karstd_turns {
    struct karstd_turn_queue {
        karstd_link waiters;
        uv_timer_t timer;
    } light, heavy;
} karstd_turns;

/* A waiter's owner initialises `link`, and removes it before freeing the waiter. */
typedef struct karstd_waiter {
    karstd_link link;
    karstd_account *account;
    void (*wake)(void *context);
    void *context;
} karstd_waiter;

void karstd_turns_init(karstd_turns *turns, uv_loop_t *loop);
void karstd_turns_close(karstd_turns *turns);

/* Tells whether the account, which may be NULL, may go on. If not, the waiter is woken when it
 * may. */
bool karstd_turn_take(karstd_turns *turns, karstd_account *account, karstd_waiter *waiter);

#endif

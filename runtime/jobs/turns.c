#include "runtime/jobs/turns.h"

#include "base/process.h"

/* After a turn, a light client waits only until the loop has looked at its other sockets. */
enum {
    TURN_NANOSECONDS = 500000,
    HEAVY_REST_MILLISECONDS = 10
};

uint64_t karstd_turn_end(void)
{
    return uv_hrtime() + TURN_NANOSECONDS;
}

static void open_queue(struct karstd_turn_queue *queue, uv_loop_t *loop)
{
    karstd_link_init(&queue->waiters);
    karstd_must_succeed(uv_timer_init(loop, &queue->timer));
}

void karstd_turns_init(karstd_turns *turns, uv_loop_t *loop)
{
    open_queue(&turns->light, loop);
    open_queue(&turns->heavy, loop);
}

void karstd_turns_close(karstd_turns *turns)
{
    uv_close((uv_handle_t *)&turns->light.timer, NULL);
    uv_close((uv_handle_t *)&turns->heavy.timer, NULL);
}

static void start_next_turn(uv_timer_t *timer)
{
    struct karstd_turn_queue *queue = KARSTD_OWNER(timer, struct karstd_turn_queue, timer);
    for (karstd_link *link; (link = karstd_list_pop(&queue->waiters));) {
        const karstd_waiter *waiter = KARSTD_OWNER(link, karstd_waiter, link);
        waiter->account->turn_nanoseconds = 0;
        waiter->wake(waiter->context);
    }
}

bool karstd_turn_take(karstd_turns *turns, karstd_account *account, karstd_waiter *waiter)
{
    if (!account || account->turn_nanoseconds < TURN_NANOSECONDS)
        return true;
    if (!karstd_link_alone(&waiter->link))
        return false;
    bool is_heavy = karstd_account_is_heavy(account);
    struct karstd_turn_queue *queue = is_heavy ? &turns->heavy : &turns->light;
    if (karstd_link_alone(&queue->waiters))
        uv_timer_start(&queue->timer, start_next_turn, is_heavy ? HEAVY_REST_MILLISECONDS : 0, 0);
    waiter->account = account;
    karstd_list_append(&queue->waiters, &waiter->link);
    return false;
}

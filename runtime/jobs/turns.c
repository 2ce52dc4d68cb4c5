#include "runtime/jobs/turns.h"

#include "base/process.h"

/* After a turn, a modest client waits only until the loop has looked at its other sockets. */
enum {
    TURN_NANOSECONDS = 500000,
    LAVISH_REST_MILLISECONDS = 10
};

static void open_line(struct karstd_line *line, uv_loop_t *loop)
{
    karstd_link_init(&line->waiters);
    karstd_must_succeed(uv_timer_init(loop, &line->timer));
}

void karstd_turns_init(karstd_turns *turns, uv_loop_t *loop)
{
    open_line(&turns->modest, loop);
    open_line(&turns->lavish, loop);
}

void karstd_turns_close(karstd_turns *turns)
{
    uv_close((uv_handle_t *)&turns->modest.timer, NULL);
    uv_close((uv_handle_t *)&turns->lavish.timer, NULL);
}

static void start_next_turn(uv_timer_t *timer)
{
    struct karstd_line *line = KARSTD_OWNER(timer, struct karstd_line, timer);
    for (karstd_link *link; (link = karstd_list_pop(&line->waiters));) {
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
    bool is_lavish = karstd_account_is_lavish(account);
    struct karstd_line *line = is_lavish ? &turns->lavish : &turns->modest;
    if (karstd_link_alone(&line->waiters))
        uv_timer_start(&line->timer, start_next_turn, is_lavish ? LAVISH_REST_MILLISECONDS : 0, 0);
    waiter->account = account;
    karstd_list_append(&line->waiters, &waiter->link);
    return false;
}

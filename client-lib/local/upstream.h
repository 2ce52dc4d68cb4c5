/* The hybrid mode: an instance whose worlds live on an upstream server. Only the loop uses this.
 *
 * upstream.c keeps one connection to the server. Over it, relays.c passes on the requests that only
 * the server can answer, and subscription.c keeps the edits of each world that is in use. */
#ifndef KARST_CLIENT_LOCAL_UPSTREAM_H
#define KARST_CLIENT_LOCAL_UPSTREAM_H

#include "client-lib/local/instance.h"
#include "client-lib/reconnector.h"

typedef struct karst_upstream {
    karstd_upstream base; /* The runtime's sessions call this. */
    karst_local *local;
    karst_reconnector reconnector;
    bool is_up;           /* The server has said welcome on the present connection. */
    karst_problem loss;   /* It says why the last connection ended, and is KARST_OK before that. */
    uint32_t edit_volume; /* This is the server's limit, as of its last welcome. */

    uv_idle_t soon;
    uv_timer_t timer;
    uv_poll_t *poll; /* It is NULL while there is no connected socket. */

    void *scratch_memory;
    karst_scratch *scratch;
    karstd_link relays, subscriptions;
    uint64_t last_tag;
} karst_upstream;

/* ---- upstream.c ---- */

/* Starts to connect. The instance's loop must be initialised, and not yet running. */
karst_upstream *karst_upstream_open(karst_local *local, const karst_client_def *def,
                                    karst_problem *problem);

/* Every session must have been freed, and the runtime must still be open. */
void karst_upstream_close(karst_upstream *upstream);

/* Takes the token for the next connection. */
void karst_upstream_set_token(karst_upstream *upstream, const char *token);

/* Has the loop's next turn look for work. `upstream` is a karst_upstream. */
void karst_upstream_wake(void *upstream);

/* These three need `is_up`. Sending gives the request a new id, and returns that. */
const Karst__V1__Limits *karst_upstream_limits(const karst_upstream *upstream);
uint64_t karst_upstream_send(karst_upstream *upstream, Karst__V1__Request *request);
void karst_upstream_cancel(karst_upstream *upstream, uint64_t id);

/* Fails if the server, which must be up, lacks those rules. */
karst_status karst_upstream_check_rules(const karst_upstream *upstream, uint32_t rules,
                                        karst_problem *problem);

/* Ends the connection, so that what was under way is sent again on the next. */
void karst_upstream_disconnect(karst_upstream *upstream, const karst_problem *reason);

/* ---- relays.c ---- */

/* These are the functions of `base`. */
karst_status karst_relays_start(karstd_upstream *base, const Karst__V1__Request *request,
                                karstd_relay *owner, karst_problem *problem);
void karst_relays_withdraw(karstd_upstream *base, karstd_relay *owner);

/* Keeps a reply, if it answers a relayed request. */
void karst_relays_take(karst_upstream *upstream, const Karst__V1__Reply *reply);

/* Sends the requests that wait, and hands over the replies that may now be seen. */
void karst_relays_run(karst_upstream *upstream);

/* The connection has ended. Edits that were predicted wait for the next, and the rest fail. */
void karst_relays_disconnect(karst_upstream *upstream);

void karst_relays_free(karst_upstream *upstream);

/* ---- subscription.c ---- */

typedef struct karst_subscription karst_subscription;

/* Returns NULL unless a world of that name is being followed. */
karst_subscription *karst_subscription_find(const karst_upstream *upstream, const char *name);

/* Lists the world in the runtime, and starts to follow it from its revision. */
karst_subscription *karst_subscription_start(karst_upstream *upstream,
                                             const Karst__V1__World *world, karst_problem *problem);

/* Takes the world off the runtime's list. Unless it `was_deleted`, its users are told to try again,
 * which starts a new subscription. */
void karst_subscription_stop(karst_subscription *subscription, bool was_deleted);

const karstd_world *karst_subscription_world(const karst_subscription *subscription);

/* Takes a `trimmed_before` that the server has sent, for the clients that open the world here. */
void karst_subscription_note_trim(karst_subscription *subscription, uint64_t trimmed_before);

/* Shows an edit until the server's record of it arrives, or it is settled. An edit that the server
 * is sure to refuse is not shown. The edit must last until it is settled. */
void karst_subscription_predict(karst_subscription *subscription, uint64_t tag,
                                const Karst__V1__Edit *edit);
void karst_subscription_settle(karst_subscription *subscription, uint64_t tag);

/* Returns true if readers see that revision. Otherwise the subscription asks for it without delay.
 */
bool karst_subscription_reach(karst_subscription *subscription, uint64_t revision);

/* Keeps a reply, if it answers a subscription's request. */
void karst_subscriptions_take(karst_upstream *upstream, const Karst__V1__Reply *reply);

/* Applies what has arrived, for a few milliseconds at most, and asks for more. */
void karst_subscriptions_run(karst_upstream *upstream);

/* The connection has ended, and with it the subscriptions' requests. */
void karst_subscriptions_disconnect(karst_upstream *upstream);

void karst_subscriptions_free(karst_upstream *upstream);

#endif

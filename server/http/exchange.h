/* One HTTP request and its response, apart from the library that reads and writes them. */
#ifndef KARSTD_HTTP_EXCHANGE_H
#define KARSTD_HTTP_EXCHANGE_H

#include "proto/json/write.h"
#include "server/net/slot.h"

/* Bits, so that a route can list those that it takes. */
enum {
    KARSTD_GET = 1,
    KARSTD_HEAD = 2,
    KARSTD_PUT = 4,
    KARSTD_DELETE = 8,
    KARSTD_POST = 16,
    KARSTD_OPTIONS = 32,
    KARSTD_OTHER_METHOD = 64
};

enum {
    KARSTD_PARTS_MAX = 5
};

typedef struct karstd_exchange {
    karstd_service *service;
    karstd_slot slot;
    /* Called when a response is set after karstd_route_run has returned. */
    void (*ready)(struct karstd_exchange *exchange);

    /* The request. Each text ends in a NUL; the query is a run of decoded "name=value" texts. */
    unsigned method;
    karst_buffer path, query, host, origin, authorization, accept_encoding, if_none_match, body;
    const struct karstd_route *route;
    char *parts[KARSTD_PARTS_MAX]; /* Of the path: what the stars of the route's pattern matched. */
    karstd_caller caller;

    /* What it waits for. */
    karstd_change *change;
    karstd_client client;
    karstd_tile_request request;
    karstd_watch watch;
    karst_problem problem;

    /* The response. */
    int status;           /* 0 until there is one. */
    karst_buffer headers; /* Whole lines; all but Content-Length and Connection. */
    karst_buffer content;
    karstd_tile *tile; /* Retained. If set, its bytes are the content. */
} karstd_exchange;

/* Gives up what the exchange waits for, and makes it ready for the next request. */
void karstd_exchange_reset(karstd_exchange *exchange);
void karstd_exchange_free(karstd_exchange *exchange);

/* Its place in the queues for workers. */
karstd_client *karstd_exchange_client(karstd_exchange *exchange);

/* Responds with what is in `content`. */
void karstd_respond(karstd_exchange *exchange, int status, const char *content_type);

/* Takes over `value`. */
void karstd_respond_json(karstd_exchange *exchange, int status, json_t *value);

/* With `status` 0, the problem's code chooses one. */
void karstd_respond_problem(karstd_exchange *exchange, int status, const karst_problem *problem);

/* Takes over an errand whose reply is JSON, and responds once that has run. */
void karstd_respond_by_errand(karstd_exchange *exchange, karstd_world *world,
                              karstd_errand *errand);

/* Delivers a failure to the exchange's request if its world is deleted before it is answered. */
void karstd_exchange_watch(karstd_exchange *exchange);

/* Finds the value of each of `names`, a list that ends in NULL, or leaves it NULL. Fails for a
 * parameter that is repeated or not on the list. */
karst_status karstd_read_query(const karstd_exchange *exchange, const char *const *names,
                               const char **values, karst_problem *problem);

karst_status karstd_check_no_query(const karstd_exchange *exchange, karst_problem *problem);

/* The world, if it has reached `min_revision`, which is a parameter's value or NULL. */
karstd_world *karstd_read_world(const karstd_exchange *exchange, const char *name,
                                const char *min_revision, karst_problem *problem);

#endif

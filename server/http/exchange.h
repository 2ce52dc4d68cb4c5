/* One HTTP request and its response, as the routes see them. */
#ifndef KARST_SERVER_HTTP_EXCHANGE_H
#define KARST_SERVER_HTTP_EXCHANGE_H

#include "proto/json/write.h"
#include "server/http/target.h"
#include "server/net/slot.h"

enum {
    KARSTD_PARTS_MAX = 5
};

typedef struct karstd_exchange {
    karstd_service *service;
    const karstd_slot *slot;
    karstd_quota *quota;
    struct karstd_viewer *viewer;
    /* Called when a response is set after karstd_route_run has returned. */
    void (*ready)(struct karstd_exchange *exchange);

    karstd_request request;
    karstd_target target;
    const struct karstd_route *route;
    char *parts[KARSTD_PARTS_MAX]; /* Of the path: what the stars of the route's pattern matched. */
    karstd_caller caller;

    /* What it waits for. */
    karstd_change *change;
    struct karstd_upload *upload;
    karstd_client client;
    karstd_tile_request job;
    /* Unless this is NULL, it replaces the 204 for a tile that has nothing to draw. */
    void (*respond_empty)(struct karstd_exchange *exchange);
    karstd_read_request read;
    const char *read_type; /* This is the media type of that job's reply. */
    karstd_watch watch;

    /* The response. */
    int status;           /* 0 until there is one. */
    karst_buffer headers; /* It holds whole lines, but not those that every response gets. */
    bool varies_by_encoding;
    karst_buffer content;
    karstd_tile *tile; /* Retained. If set, its bytes are the content. */
    size_t charged;    /* The quota counts this many bytes for a job's content. */
} karstd_exchange;

/* Gives up what the exchange waits for, and frees all that it holds. It can then take the next
 * request. */
void karstd_exchange_reset(karstd_exchange *exchange);

/* Its place in the queues for workers. */
karstd_client *karstd_exchange_client(karstd_exchange *exchange);

/* Responds with what is in `content`. */
void karstd_respond(karstd_exchange *exchange, int status, const char *content_type);

/* Takes over `value`. */
void karstd_respond_json(karstd_exchange *exchange, int status, json_t *value);

/* With `status` 0, the problem's code chooses one. */
void karstd_respond_problem(karstd_exchange *exchange, int status, const karst_problem *problem);

/* Takes over a job whose reply is JSON, and responds once that has run. */
void karstd_respond_by_job(karstd_exchange *exchange, karstd_world *world, karstd_read_job *job,
                           const char *media_type);

/* Gives up the tile or the job that the exchange waits for, and responds with the problem. */
void karstd_exchange_refuse(karstd_exchange *exchange, const karst_problem *problem);

/* This is a reply of the form {"revision": 7, "NAME": [...]}. */
typedef struct karstd_json_list {
    uint64_t revision;
    const char *name;
    size_t count;
    json_t *(*item)(const struct karstd_json_list *list, size_t index);
    const void *items;
    karst_legend legend;
    size_t size_max; /* Unless this is 0, no item is begun past that many bytes. */
} karstd_json_list;

/* A job's encoder calls this to append to its reply. It may pause. It returns false if there is no
 * memory. */
bool karstd_print_list(karstd_read_job *job, const karstd_json_list *list);

/* Responds with a failure if the world is deleted before the exchange's tile or job is done. */
void karstd_exchange_watch(karstd_exchange *exchange, karstd_world *world);

/* Every route that reads a world takes these parameters. */
#define KARSTD_WORLD_PARAMETERS "min_revision", "world_id"

/* Returns the world, if it has reached the query's min_revision and has its world_id. Otherwise it
 * returns NULL. */
karstd_world *karstd_read_world(const karstd_exchange *exchange, const char *name,
                                karst_problem *problem);

#endif

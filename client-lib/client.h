/* The inside of a karst_client.
 *
 * A *call* is a request as the user made it. It goes to the server as *flights*: one, or as many as
 * the server's limits cut its tiles into. A call is always in one of the client's lists, and moves
 * from `waiting` through `sent` to `ended`.
 *
 * A call that ends early (cancelled, refused, or cut off) lets go of its flights, whose answers are
 * then only counted. Its remaining events are made from the call itself as they are asked for, so
 * they need no memory and cannot be lost.
 */
#ifndef KARST_CLIENT_CLIENT_H
#define KARST_CLIENT_CLIENT_H

#include "base/list.h"
#include "client-lib/link.h"
#include "proto/codec.h"

/* A call and a held tile both start with this, so either can be cast to its link and back. */
typedef struct karst_entry {
    karstd_link link;
    karst_request_id request;
} karst_entry;

/* The first entry of a request, or of any request for 0. NULL if there is none. */
karst_entry *karst_entry_find(karstd_link *list, karst_request_id request);

/* The lists of a client's calls. Those that wait are served in this order. */
enum {
    KARST_WAITING_PLAIN, /* Not for tiles. */
    KARST_WAITING_URGENT,
    KARST_WAITING_NORMAL,
    KARST_WAITING_BACKGROUND,
    KARST_CALLS_SENT,
    KARST_CALLS_ENDED,
    KARST_CALL_LISTS
};

typedef struct karst_call {
    karst_entry entry;
    Karst__V1__Reply__BodyCase answer; /* The reply that ends a flight well. */
    uint32_t flights;
    bool ended;
    karst_problem outcome;

    karst_buffer frame;  /* Of a plain call, until it is sent. */
    karst_event results; /* What its last event is to carry. */
    void *result_memory; /* All that those point to. */

    karst_get_tiles_def tiles; /* Points into the call's own allocation. */
    uint8_t *answered;         /* For each tile, 1 once it has an event. */
    uint32_t sent;             /* Tiles before this one have had a flight. */
    uint32_t settled;          /* Tiles before this one are all answered. */
} karst_call;

typedef struct karst_flight {
    uint64_t id;
    karst_call *call; /* NULL once the call has ended. */
    uint32_t first, count;
    uint32_t open; /* Tiles not yet answered. */
} karst_flight;

/* A tile that has arrived, until its event has been seen. */
typedef struct karst_held_tile {
    karst_entry entry;
    uint32_t index;
    karst_status status;
    karst_tile_data tile;
    char payload[]; /* The tile's bytes, or the message of its failure. */
} karst_held_tile;

enum {
    KARST_FLIGHTS_MAX = 64
};

struct karst_client {
    karst_link link;
    bool told_connected, told_lost;
    karst_problem refusal;

    karstd_link calls[KARST_CALL_LISTS];
    karstd_link held;
    karst_flight flights[KARST_FLIGHTS_MAX];
    uint32_t flight_count, tiles_in_flight;

    /* The last event, and what it points to. */
    karst_event event;
    karst_tile_data failed_tile;
    karst_held_tile *shown_tile;
    karst_call *shown_call;
};

/* A call with `extra` zeroed bytes after it, in no list. NULL, with a refusal, without memory. */
karst_call *karst_call_new(karst_client *client, uint64_t extra, karst_request_id *request);
void karst_call_free(karst_call *call);
karst_call *karst_call_find(karst_client *client, karst_request_id request);

/* Zeroed memory for a call's results, once. NULL without memory. */
void *karst_call_take(karst_call *call, size_t size);

#define KARST_REQUEST(CASE, field, body)                                                     \
    (&(Karst__V1__Request){.base = PROTOBUF_C_MESSAGE_INIT(&karst__v1__request__descriptor), \
                           .body_case = KARST__V1__REQUEST__BODY_##CASE,                     \
                           .field = (body)})

/* Makes a call of one message, which ends with a reply of the kind `answer`. */
karst_status karst_call_queue(karst_client *client, Karst__V1__Request *message,
                              Karst__V1__Reply__BodyCase answer, karst_request_id *request);
karst_status karst_call_check_world(karst_client *client, const char *name);

/* Ends a call with the outcome that it holds, and tells the server to stop work on it. */
void karst_call_end(karst_client *client, karst_call *call);

/* Turns waiting calls into flights, as far as the server's limits allow. */
void karst_calls_send(karst_client *client);

/* Settles what a reply answers. One that breaks the protocol loses the link. */
void karst_reply_take(karst_client *client, const Karst__V1__Reply *reply);

/* Copies worlds from a reply into a call. */
karst_status karst_worlds_keep(karst_call *call, Karst__V1__World *const *worlds, size_t count,
                               karst_problem *problem);

/* The same for other replies. False without memory. */
bool karst_answers_keep(karst_call *call, const Karst__V1__Answers *reply);
bool karst_props_keep(karst_call *call, const Karst__V1__Props *reply);
bool karst_manifest_keep(karst_call *call, const Karst__V1__Manifest *reply);
bool karst_records_keep(karst_call *call, Karst__V1__EditRecord *const *records, size_t count);
bool karst_edited_keep(karst_call *call, const Karst__V1__Edited *reply);
bool karst_edits_keep(karst_call *call, const Karst__V1__Edits *reply);
karst_status karst_zones_keep(karst_call *call, const Karst__V1__Zones *reply,
                              karst_problem *problem);

#endif

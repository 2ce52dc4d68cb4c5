/* A link is one connection as a stream of replies. It connects, greets, cuts frames and times
 * out. */
#ifndef KARST_CLIENT_LINK_H
#define KARST_CLIENT_LINK_H

#include "client-lib/karst.h"
#include "client-lib/system.h"
#include "client-lib/transport.h"
#include "proto/cipher.h"
#include "proto/frame.h"

/* This bit is set in the id of a request whose answer nobody needs. */
#define KARST_ID_IGNORED (UINT64_C(1) << 63)

typedef struct karst_link {
    const karst_transport *transport;
    void *connection; /* This is the transport's connection, or NULL once that is lost. */
    karst_problem loss;
    char address[288];
    bool connected, welcomed, pinged;
    char server[64];
    uint32_t version;         /* The welcome named this version of the protocol. */
    Karst__V1__Limits limits; /* None of them is 0 once the link is welcomed. */
    uint64_t last_id;
    karst_buffer out, in;
    size_t in_start; /* The first frame that has not been read starts here. */
    bool is_encrypted;
    karst_cipher cipher;
    karst_buffer encrypted_out,
        encrypted_in; /* On an encrypted link, the transport carries these. */
    karst_message_arena arena;
    uint32_t timeout_ms; /* It is 0 if the link never times out. */
    uint64_t silent_ms, last_tick;
} karst_link;

/* The link must be zeroed. A failure leaves it lost. */
void karst_link_open(karst_link *link, const karst_client_def *def);
void karst_link_free(karst_link *link);

/* This closes the connection. Only the first reason is kept. */
void karst_link_lose(karst_link *link, karst_status status, const char *reason);

/* This queues a request. Without memory for it the link is lost. */
void karst_link_send(karst_link *link, const Karst__V1__Request *request);

/* A server of protocol 1 would bake any strokes under rules 1, and drop the members that it does
 * not know. So an edit of later rules fails here. The link must be welcomed. */
karst_status karst_link_check_rules(const karst_link *link, uint32_t rules, karst_problem *problem);

/* Asks the server to end a request. Nothing is heard of the cancelling itself. */
void karst_link_cancel(karst_link *link, uint64_t id);

/* Tells whether bytes wait for room in the socket. */
bool karst_link_is_sending(const karst_link *link);

/* This connects, sends and receives, as far as one system call for each will go. */
void karst_link_exchange(karst_link *link);

/* This tells whether karst_link_read has something to work on. */
bool karst_link_has_frame(const karst_link *link);

/* This takes one frame. It returns NULL if the link dealt with that itself, and otherwise a reply
 * to a request, which lives until the next read. */
const Karst__V1__Reply *karst_link_read(karst_link *link);

void karst_link_sleep(karst_link *link, uint64_t timeout_ms);

/* This turns the server's error into a problem, whose status is never KARST_OK. */
void karst_link_error(const Karst__V1__Error *error, karst_problem *problem);

#endif

/* Accepted sockets of both ports: their limits, deadlines, TLS, and flow control in both
 * directions. What the bytes mean is up to a protocol. Only the loop's thread uses any of this. */
#ifndef KARST_SERVER_NET_CONNECTION_H
#define KARST_SERVER_NET_CONNECTION_H

#include "server/net/slot.h"
#include "server/net/tls.h"

enum {
    /* How long a connection stays open after its last reply. Closing a socket that has unread input
     * resets it, which can destroy that reply. */
    KARSTD_LINGER_MILLISECONDS = 2000
};

typedef struct karstd_network karstd_network;
typedef struct karstd_connection karstd_connection;

/* Each function gets the connection's `state`. */
typedef struct karstd_protocol {
    /* Takes what it can off the connection's input, and adds about `budget` bytes to `output`. The
     * budget is 0 while earlier output is unsent. Returns whether more input is to be read. */
    bool (*serve)(void *state, karstd_output *output, size_t budget);
    /* The deadline has passed. `serve` is called next. */
    void (*expire)(void *state);
    /* Whether a server that is draining should wait for this connection. */
    bool (*is_busy)(const void *state);
    /* Gives up all that the client waits for. */
    void (*free)(void *state);
} karstd_protocol;

/* One listening port. It outlasts its connections. */
typedef struct karstd_port {
    karstd_network *network;
    karstd_slots slots;
    karstd_tls_context *tls; /* NULL for a port without TLS. */
    /* Sets the protocol and state of a new connection. */
    void (*start)(struct karstd_port *port, karstd_connection *connection);
} karstd_port;

struct karstd_connection {
    /* The protocol may use this group. It may hand over to another by replacing the first two. */
    const karstd_protocol *protocol;
    void *state;
    karstd_service *service;
    karstd_slot slot;
    /* Once this is evicted, the protocol gives up what it holds. Output that the socket does not
     * take at once then closes the connection. */
    karstd_quota quota;
    karst_buffer input; /* It has been read and decrypted, but not yet handled. */
    bool peer_finished; /* The peer will send no more. It may have left, or may still be reading. */
    bool input_ended;   /* Also, all that it sent has reached `input`. */

    karstd_network *network;
    karstd_link in_all, in_woken, in_refused;
    int socket, events; /* The latter are those that `poll` waits for. */
    uv_poll_t poll;
    uv_timer_t timer;
    uint64_t deadline, timer_due; /* They count by uv_now, and are 0 if there is none. */
    uint32_t renewal; /* A reader that catches up gets this many milliseconds afresh, unless 0. */
    karstd_tls *tls;
    karstd_output sending;
    size_t charged; /* The quota counts this many bytes for it. */
    /* Both are in nanoseconds: about how long it takes to serve, and its place among the woken. */
    uint64_t cost, rank;
    bool is_overdue; /* It was woken for an earlier turn of the loop, which had no time left. */
    bool is_lost;    /* Its socket has failed, and it is closed in its next turn. */
    size_t sent, sent_at_deadline; /* Both are offsets into `sending`. */
    size_t write_budget;           /* The protocol is asked for about this many bytes at a time. */
    enum {
        KARSTD_CONNECTION_OPEN,
        KARSTD_CONNECTION_FINISHING, /* The protocol has given its last output. */
        KARSTD_CONNECTION_FLUSHING,  /* All that remains is in `sending`. */
        KARSTD_CONNECTION_LINGERING, /* All is sent. Input is discarded until the peer closes. */
        KARSTD_CONNECTION_CLOSED
    } phase;
};

karstd_network *karstd_network_start(karstd_service *service);

/* Whether any connection has yet to be sent its last reply. */
bool karstd_network_is_busy(const karstd_network *network);

/* Serves every connection once more, so that it can say goodbye, and closes it. The loop frees the
 * rest. */
void karstd_network_stop(karstd_network *network);

/* Takes over a socket that does not block. */
void karstd_port_accept(karstd_port *port, int socket);

/* Has the protocol's `serve` called before the loop next sleeps. It only takes note, so it may be
 * called from anywhere. `connection` is a karstd_connection. */
void karstd_connection_wake(void *connection);

/* Replaces the deadline, or with 0 removes it. While the client is catching up with output that did
 * not fit into the socket, the time starts afresh. */
void karstd_connection_set_deadline(karstd_connection *connection, uint32_t milliseconds);

/* The same, but catching up earns no more time. */
void karstd_connection_set_firm_deadline(karstd_connection *connection, uint32_t milliseconds);

/* Moves the deadline closer, unless it is that close already. */
void karstd_connection_limit_deadline(karstd_connection *connection, uint32_t milliseconds);

/* From `serve` or `expire`: the protocol is freed once that returns, and the connection closes when
 * its output is sent or its deadline passes. */
void karstd_connection_finish(karstd_connection *connection);

/* The same, but output that the socket cannot take at once is given up. */
void karstd_connection_abort(karstd_connection *connection);

#endif

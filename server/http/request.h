/* Reads HTTP/1.1 requests from a stream of bytes, through llhttp (RFC 9112). */
#ifndef KARST_SERVER_HTTP_REQUEST_H
#define KARST_SERVER_HTTP_REQUEST_H

#include <llhttp.h>

#include "base/buffer.h"
#include "server/config.h"

/* These are bits, so that a route can list those that it takes. */
enum {
    KARSTD_GET = 1,
    KARSTD_HEAD = 2,
    KARSTD_PUT = 4,
    KARSTD_DELETE = 8,
    KARSTD_POST = 16,
    KARSTD_OPTIONS = 32,
    KARSTD_OTHER_METHOD = 64
};

/* The headers that are kept: X(NAME, "name", whether it is a list, and so may be repeated). */
#define KARSTD_HEADERS(X)                              \
    X(HOST, "Host", false)                             \
    X(CONNECTION, "Connection", true)                  \
    X(ACCEPT_ENCODING, "Accept-Encoding", true)        \
    X(AUTHORIZATION, "Authorization", false)           \
    X(IF_NONE_MATCH, "If-None-Match", true)            \
    X(ORIGIN, "Origin", false)                         \
    X(EXPECT, "Expect", true)                          \
    X(CONTENT_ENCODING, "Content-Encoding", true)      \
    X(TRANSFER_ENCODING, "Transfer-Encoding", true)    \
    X(UPGRADE, "Upgrade", true)                        \
    X(SOCKET_KEY, "Sec-WebSocket-Key", false)          \
    X(SOCKET_VERSION, "Sec-WebSocket-Version", false)  \
    X(SOCKET_PROTOCOL, "Sec-WebSocket-Protocol", true) \
    X(PROBE, "Karst-Probe", true)

#define KARSTD_HEADER_VALUE(name, text, is_list) KARSTD_HEADER_##name,
typedef enum karstd_header {
    KARSTD_HEADERS(KARSTD_HEADER_VALUE) KARSTD_HEADER_COUNT
} karstd_header;

/* A zeroed request is empty. */
typedef struct karstd_request {
    unsigned method;
    karst_buffer target; /* It is as it was sent. */
    /* Each value is followed by a NUL. The lines of a repeated header are joined by commas. */
    karst_buffer headers[KARSTD_HEADER_COUNT];
    bool is_http_1_0, keeps_alive, offers_upgrade, has_body, expects_continue;
    bool is_upload;         /* Only an upload may have a body that is larger than a layout. */
    size_t most_body_bytes; /* It is the body's size if the head tells that, or else its limit. */
    karst_buffer body;      /* Its chunks are joined. */
} karstd_request;

/* Returns "" for a header that is absent. */
static inline const char *karstd_request_header(const karstd_request *request, karstd_header header)
{
    return request->headers[header].bytes ? (const char *)request->headers[header].bytes : "";
}

/* Leaves the request empty. */
void karstd_request_free(karstd_request *request);

/* A request that cannot be read to its end. No other can follow it. */
typedef struct karstd_request_fault {
    int status;
    karst_problem problem;
} karstd_request_fault;

typedef struct karstd_request_reader {
    llhttp_t parser;
    const karstd_config *config;
    karstd_request *request;
    bool has_begun;     /* More than the blank lines that may precede a request has come. */
    bool discards_body; /* The owner sets this if it has no use for the body. */

    bool has_target, has_head;
    char name[24]; /* This has room for the name of any header that is kept. */
    size_t name_size;
    karst_buffer *value; /* It is where that header's value goes, or NULL. */
    uint64_t body_size;
    size_t allowance;      /* This many more bytes may come that are not the body's content. */
    const char *unchecked; /* The line ends from here on have yet to be checked. */
    char previous;         /* It is the last byte that was checked, or 0 after content. */
    karstd_request_fault *fault;
} karstd_request_reader;

/* Gets ready for the next request, which is to fill the empty `request`. */
void karstd_request_reader_start(karstd_request_reader *reader, const karstd_config *config,
                                 karstd_request *request);

typedef enum karstd_request_progress {
    KARSTD_REQUEST_NEEDS_MORE,
    KARSTD_REQUEST_HAS_HEAD, /* Call again for the rest, even if no bytes are left. */
    KARSTD_REQUEST_IS_WHOLE,
    KARSTD_REQUEST_IS_FAULTY
} karstd_request_progress;

/* Reads on from `*offset`, which it advances, until it has something to tell. */
karstd_request_progress karstd_request_read(karstd_request_reader *reader,
                                            const karst_buffer *input, size_t *offset,
                                            karstd_request_fault *fault);

#endif

/* TLS through OpenSSL, from buffer to buffer. The connection does all reading and writing. */
#ifndef KARST_SERVER_NET_TLS_H
#define KARST_SERVER_NET_TLS_H

#include "runtime/session/output.h"
#include "server/config.h"

/* The certificate, and what all TLS connections share. It outlasts them. */
typedef struct karstd_tls_context karstd_tls_context;

/* Reads tls_cert and tls_key. Returns NULL on failure. */
karstd_tls_context *karstd_tls_context_new(const karstd_config *config, karst_problem *problem);
void karstd_tls_context_free(karstd_tls_context *context);

/* Reads both files again, for new connections. After a failure the old certificate stands. */
karst_status karstd_tls_context_reload(karstd_tls_context *context, const karstd_config *config,
                                       karst_problem *problem);

/* The server's side of one connection. */
typedef struct karstd_tls karstd_tls;

karstd_tls *karstd_tls_new(karstd_tls_context *context);
void karstd_tls_free(karstd_tls *tls);

typedef enum karstd_tls_state {
    KARSTD_TLS_OPEN,
    KARSTD_TLS_ENDED, /* The peer will send no more, but may still read. */
    KARSTD_TLS_BROKEN /* Nothing can be sent any more but an alert, which is pending. */
} karstd_tls_state;

/* Takes bytes from the network, and appends what they decrypt to. */
karstd_tls_state karstd_tls_decrypt(karstd_tls *tls, const void *bytes, size_t size,
                                    karst_buffer *plain);

/* Whether TLS has messages of its own to send, such as the handshake's. */
bool karstd_tls_has_pending(const karstd_tls *tls);

/* Replaces `output` by the pending messages and its own records. With `is_last`, the notice that
 * ends the stream follows them. */
void karstd_tls_encrypt(karstd_tls *tls, karstd_output *output, bool is_last);

#endif

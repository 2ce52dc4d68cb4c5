/* The certificate of the HTTP port. libwebsockets does the rest of TLS. */
#ifndef KARSTD_HTTP_TLS_H
#define KARSTD_HTTP_TLS_H

#include <openssl/ssl.h>

#include "server/config.h"

/* Reads tls_cert and tls_key, and gives them to `context` if that is not NULL. After a failure it
 * is as it was. */
karst_status karstd_tls_load(const karstd_config *config, SSL_CTX *context, karst_problem *problem);

#endif

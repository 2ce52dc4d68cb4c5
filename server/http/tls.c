#include "server/http/tls.h"

#include <openssl/err.h>
#include <string.h>

#include "base/process.h"

static karst_status unusable(const char *path, const char *setting, karst_problem *problem)
{
    unsigned long error = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    ERR_clear_error();
    return karst_fail(problem, KARST_ERR_BAD_REQUEST, "cannot use %s (%s): %s", path, setting,
                      reason ? reason : "it is not PEM");
}

karst_status karstd_tls_load(const karstd_config *config, SSL_CTX *context, karst_problem *problem)
{
    SSL_CTX *trial = karstd_must(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_default_passwd_cb_userdata(trial, ""); /* Or it would ask the terminal for one. */
    karst_status status = KARST_OK;
    STACK_OF(X509) *chain = NULL;
    ERR_clear_error();
    if (SSL_CTX_use_certificate_chain_file(trial, config->tls_cert) != 1)
        status = unusable(config->tls_cert, "tls_cert", problem);
    else if (SSL_CTX_use_PrivateKey_file(trial, config->tls_key, SSL_FILETYPE_PEM) != 1 ||
             SSL_CTX_check_private_key(trial) != 1 || SSL_CTX_get0_chain_certs(trial, &chain) != 1)
        status = unusable(config->tls_key, "tls_key", problem);
    else if (context && SSL_CTX_use_cert_and_key(context, SSL_CTX_get0_certificate(trial),
                                                 SSL_CTX_get0_privatekey(trial), chain, 1) != 1)
        status = unusable(config->tls_cert, "tls_cert with its tls_key", problem);
    SSL_CTX_free(trial);
    return status;
}

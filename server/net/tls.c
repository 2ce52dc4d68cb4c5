#include "server/net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

#include "base/process.h"

enum {
    RECORD_BYTES = 16 << 10
};

struct karstd_tls_context {
    SSL_CTX *certified; /* Each connection keeps a reference to the one that it started with. */
    /* A memory BIO never shrinks, so all connections share these two and leave them empty. */
    BIO *incoming, *outgoing;
    karst_buffer plain;
};

struct karstd_tls {
    karstd_tls_context *context;
    SSL *ssl;
    karst_buffer pending;
    bool is_broken;
};

/* ---- The certificate ---- */

static karst_status unusable(const char *path, const char *setting, karst_problem *problem)
{
    unsigned long error = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    ERR_clear_error();
    return karst_fail(problem, KARST_ERR_BAD_REQUEST, "cannot use %s (%s): %s", path, setting,
                      reason ? reason : "it is not PEM");
}

static int choose_protocol(SSL *ssl, const uint8_t **chosen, uint8_t *chosen_size,
                           const uint8_t *offered, unsigned offered_size, void *unused)
{
    static const uint8_t ours[] = "\x08http/1.1";
    (void)ssl;
    (void)unused;
    return SSL_select_next_proto((uint8_t **)chosen, chosen_size, ours, sizeof ours - 1, offered,
                                 offered_size) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_NOACK;
}

karst_status karstd_tls_context_reload(karstd_tls_context *context, const karstd_config *config,
                                       karst_problem *problem)
{
    SSL_CTX *fresh = karstd_must(SSL_CTX_new(TLS_server_method()));
    SSL_CTX_set_min_proto_version(fresh, TLS1_2_VERSION);
    SSL_CTX_set_options(fresh, SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_mode(fresh, SSL_MODE_RELEASE_BUFFERS);
    /* Clients resume by tickets, which take none of the server's memory. */
    SSL_CTX_set_session_cache_mode(fresh, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_alpn_select_cb(fresh, choose_protocol, NULL);
    /* Without a password, OpenSSL would ask the terminal for one. */
    SSL_CTX_set_default_passwd_cb_userdata(fresh, "");
    karst_status status = KARST_OK;
    ERR_clear_error();
    if (SSL_CTX_use_certificate_chain_file(fresh, config->tls_cert) != 1)
        status = unusable(config->tls_cert, "tls_cert", problem);
    else if (SSL_CTX_use_PrivateKey_file(fresh, config->tls_key, SSL_FILETYPE_PEM) != 1 ||
             SSL_CTX_check_private_key(fresh) != 1)
        status = unusable(config->tls_key, "tls_key", problem);
    SSL_CTX_free(status == KARST_OK ? context->certified : fresh);
    if (status == KARST_OK)
        context->certified = fresh;
    return status;
}

karstd_tls_context *karstd_tls_context_new(const karstd_config *config, karst_problem *problem)
{
    karstd_tls_context *context = karstd_alloc(sizeof *context);
    context->incoming = karstd_must(BIO_new(BIO_s_mem()));
    context->outgoing = karstd_must(BIO_new(BIO_s_mem()));
    if (karstd_tls_context_reload(context, config, problem) == KARST_OK)
        return context;
    karstd_tls_context_free(context);
    return NULL;
}

void karstd_tls_context_free(karstd_tls_context *context)
{
    if (!context)
        return;
    SSL_CTX_free(context->certified);
    BIO_free(context->incoming);
    BIO_free(context->outgoing);
    karst_buffer_free(&context->plain);
    free(context);
}

/* ---- A connection ---- */

karstd_tls *karstd_tls_new(karstd_tls_context *context)
{
    karstd_tls *tls = karstd_alloc(sizeof *tls);
    tls->context = context;
    tls->ssl = karstd_must(SSL_new(context->certified));
    BIO_up_ref(context->incoming);
    BIO_up_ref(context->outgoing);
    SSL_set_bio(tls->ssl, context->incoming, context->outgoing);
    SSL_set_accept_state(tls->ssl);
    return tls;
}

void karstd_tls_free(karstd_tls *tls)
{
    if (!tls)
        return;
    SSL_free(tls->ssl);
    karst_buffer_free(&tls->pending);
    free(tls);
}

static void empty(BIO *bio)
{
    /* BIO_reset would wipe all of the BIO's memory, however little of it is in use. */
    for (char discarded[4096]; BIO_read(bio, discarded, sizeof discarded) > 0;)
        continue;
}

/* Moves what OpenSSL has written out of the shared BIO. */
static void collect(karstd_tls *tls)
{
    size_t size = BIO_ctrl_pending(tls->context->outgoing);
    if (size == 0)
        return;
    void *end = karstd_must(karst_buffer_reserve(&tls->pending, size));
    tls->pending.size += (size_t)BIO_read(tls->context->outgoing, end, (int)size);
}

karstd_tls_state karstd_tls_decrypt(karstd_tls *tls, const void *bytes, size_t size,
                                    karst_buffer *plain)
{
    char record[RECORD_BYTES];
    int count = 0;
    if (BIO_write(tls->context->incoming, bytes, (int)size) != (int)size)
        karstd_out_of("memory");
    ERR_clear_error();
    while ((count = SSL_read(tls->ssl, record, sizeof record)) > 0)
        karstd_append(plain, record, (size_t)count);
    int error = SSL_get_error(tls->ssl, count);
    empty(tls->context->incoming);
    collect(tls);
    if (error == SSL_ERROR_WANT_READ)
        return KARSTD_TLS_OPEN;
    tls->is_broken = error != SSL_ERROR_ZERO_RETURN;
    return tls->is_broken ? KARSTD_TLS_BROKEN : KARSTD_TLS_ENDED;
}

bool karstd_tls_has_pending(const karstd_tls *tls)
{
    return tls->pending.size > 0;
}

void karstd_tls_encrypt(karstd_tls *tls, karstd_output *output, bool is_last)
{
    /* The output is joined first, so that a head and its content share a record. */
    karst_buffer *plain = &tls->context->plain;
    plain->size = 0;
    karstd_output_copy(output, plain);
    karstd_output_free(output);
    /* A write to a memory BIO is never partial, so one that fails has ended the connection. */
    if (plain->size > 0 && !tls->is_broken)
        tls->is_broken = SSL_write(tls->ssl, plain->bytes, (int)plain->size) <= 0;
    if (is_last && !tls->is_broken && SSL_is_init_finished(tls->ssl))
        (void)SSL_shutdown(tls->ssl);
    collect(tls);
    *output = (karstd_output){.text = tls->pending, .size = tls->pending.size};
    tls->pending = (karst_buffer){0};
}

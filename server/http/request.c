#include "server/http/request.h"

#include <inttypes.h>
#include <string.h>

#include "base/process.h"

/* Appends the header's value, or one `fragment` of it if that is not negative, and a NUL. */
static const char *copy_header(struct lws *socket, enum lws_token_indexes header, int fragment,
                               karst_buffer *text)
{
    int length = fragment < 0 ? lws_hdr_total_length(socket, header)
                              : lws_hdr_fragment_length(socket, header, fragment);
    char *copy = karstd_must(karst_buffer_reserve(text, (size_t)length + 2));
    int copied = fragment < 0 ? lws_hdr_copy(socket, copy, length + 2, header)
                              : lws_hdr_copy_fragment(socket, copy, length + 2, header, fragment);
    if (copied <= 0)
        copy[0] = '\0';
    text->size += strlen(copy) + 1;
    return copy;
}

static unsigned method_of(int method)
{
    switch (method) {
    case LWSHUMETH_GET:
        return KARSTD_GET;
    case LWSHUMETH_HEAD:
        return KARSTD_HEAD;
    case LWSHUMETH_PUT:
        return KARSTD_PUT;
    case LWSHUMETH_POST:
        return KARSTD_POST;
    case LWSHUMETH_DELETE:
        return KARSTD_DELETE;
    case LWSHUMETH_OPTIONS:
        return KARSTD_OPTIONS;
    default:
        return KARSTD_OTHER_METHOD;
    }
}

bool karstd_request_read(struct lws *socket, karstd_exchange *exchange)
{
    char *path = NULL;
    int length = 0;
    int method = lws_http_get_uri_and_method(socket, &path, &length);
    exchange->method = method_of(method);
    karstd_append(&exchange->path, path, (size_t)length);
    karstd_append(&exchange->path, "", 1);
    int query_length = lws_hdr_total_length(socket, WSI_TOKEN_HTTP_URI_ARGS);
    for (int i = 0; i < query_length && exchange->query.size < (size_t)query_length; i++)
        copy_header(socket, WSI_TOKEN_HTTP_URI_ARGS, i, &exchange->query);
    copy_header(socket, WSI_TOKEN_HTTP_ACCEPT_ENCODING, -1, &exchange->accept_encoding);
    copy_header(socket, WSI_TOKEN_HTTP_IF_NONE_MATCH, -1, &exchange->if_none_match);
    copy_header(socket, WSI_TOKEN_HOST, -1, &exchange->host);
    copy_header(socket, WSI_TOKEN_ORIGIN, -1, &exchange->origin);
    copy_header(socket, WSI_TOKEN_HTTP_AUTHORIZATION, -1, &exchange->authorization);
    /* Given no length, the library takes all that follows these methods for their body. */
    return (method != LWSHUMETH_PUT && method != LWSHUMETH_POST && method != LWSHUMETH_PATCH) ||
           lws_hdr_total_length(socket, WSI_TOKEN_HTTP_CONTENT_LENGTH) > 0;
}

static karst_status read_length(struct lws *socket, uint32_t limit_kb, uint64_t *size,
                                karst_problem *problem)
{
    karst_buffer text = {0};
    karst_status status = KARST_OK;
    if (lws_hdr_total_length(socket, WSI_TOKEN_HTTP_CONTENT_LENGTH) > 0)
        status = karst_parse_unsigned("Content-Length",
                                      copy_header(socket, WSI_TOKEN_HTTP_CONTENT_LENGTH, -1, &text),
                                      size, problem);
    karst_buffer_free(&text);
    if (status == KARST_OK && *size > (uint64_t)limit_kb << 10)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "a body of %" PRIu64 " bytes is over the limit of %u KiB (layout_kb)",
                          *size, limit_kb);
    return status;
}

bool karstd_request_body_size(struct lws *socket, karstd_exchange *exchange, uint64_t *size)
{
    karst_problem problem;
    int status = 0;
    if (lws_hdr_total_length(socket, WSI_TOKEN_HTTP_TRANSFER_ENCODING) > 0) {
        karst_fail(&problem, KARST_ERR_UNSUPPORTED,
                   "a body needs a Content-Length; chunked bodies are not read");
        status = 411;
    } else if (lws_hdr_total_length(socket, WSI_TOKEN_HTTP_CONTENT_ENCODING) > 0) {
        karst_fail(&problem, KARST_ERR_UNSUPPORTED,
                   "a body must have no Content-Encoding; none is decompressed");
        status = 415;
    } else if (read_length(socket, exchange->service->config->runtime.layout_kb, size, &problem) ==
               KARST_OK) {
        return true;
    }
    karstd_respond_problem(exchange, status, &problem);
    return false;
}

#include "server/http/request.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/process.h"
#include "server/http/headers.h"

enum {
    /* A byte of content earns this many bytes of chunk lines, so even chunks of one byte pass. */
    FRAMING_PER_BYTE = 16
};

#define HEADER_ROW(name, text, is_list) {text, sizeof(text) - 1, is_list},
static const struct header {
    const char *name;
    size_t size;
    bool is_list;
} HEADERS[] = {KARSTD_HEADERS(HEADER_ROW)};

/* Notes a fault, and gives what makes llhttp stop. */
#define REFUSE(reader, http_status, ...)                                                          \
    ((reader)->fault->status = (http_status), karst_fail(&(reader)->fault->problem, __VA_ARGS__), \
     -1)

#define MALFORMED(reader, ...) REFUSE(reader, 400, KARST_ERR_BAD_REQUEST, __VA_ARGS__)

void karstd_request_free(karstd_request *request)
{
    free(request->target.bytes);
    free(request->body.bytes);
    for (int i = 0; i < KARSTD_HEADER_COUNT; i++) {
        if (request->headers[i].bytes)
            free(request->headers[i].bytes);
    }
    *request = (karstd_request){0};
}

/* ---- Lines ---- */

/* llhttp 8 takes folded lines, and in places a line end that is not CR LF. A proxy in front may
 * read those otherwise, and so disagree about where the request ends. */
static int check_lines(karstd_request_reader *reader, const char *end)
{
    size_t size = (size_t)(end - reader->unchecked);
    char previous = reader->previous;
    for (const char *at = reader->unchecked; at < end; previous = *at++) {
        if ((previous == '\r') != (*at == '\n'))
            return MALFORMED(reader, "each line of a request must end in CR LF");
        if (previous == '\n' && (*at == ' ' || *at == '\t'))
            return MALFORMED(reader, "a header must not be folded over several lines");
    }
    reader->previous = previous;
    reader->unchecked = end;
    if (size <= reader->allowance) {
        reader->allowance -= size;
        return 0;
    }
    return REFUSE(reader, reader->has_target ? 431 : 414, KARST_ERR_TOO_LARGE,
                  "the request's %s over the limit of %u KiB (header_kb)",
                  reader->has_target ? "headers are" : "URL is", reader->config->header_kb);
}

/* ---- The head ---- */

static void append_text(karst_buffer *buffer, const char *text, size_t size)
{
    char *end = karstd_must(karst_buffer_reserve(buffer, size + 1));
    memcpy(end, text, size);
    end[size] = '\0';
    buffer->size += size;
}

static int on_begin(llhttp_t *parser)
{
    karstd_request_reader *reader = parser->data;
    reader->has_begun = true;
    return 0;
}

static unsigned method_of(const llhttp_t *parser)
{
    switch (parser->method) {
    case HTTP_GET:
        return KARSTD_GET;
    case HTTP_HEAD:
        return KARSTD_HEAD;
    case HTTP_PUT:
        return KARSTD_PUT;
    case HTTP_POST:
        return KARSTD_POST;
    case HTTP_DELETE:
        return KARSTD_DELETE;
    case HTTP_OPTIONS:
        return KARSTD_OPTIONS;
    default:
        return KARSTD_OTHER_METHOD;
    }
}

static int on_target(llhttp_t *parser, const char *text, size_t size)
{
    karstd_request_reader *reader = parser->data;
    reader->request->method = method_of(parser);
    append_text(&reader->request->target, text, size);
    return 0;
}

static int on_target_end(llhttp_t *parser)
{
    karstd_request_reader *reader = parser->data;
    reader->has_target = true;
    return 0;
}

static int on_name(llhttp_t *parser, const char *text, size_t size)
{
    karstd_request_reader *reader = parser->data;
    if (reader->name_size + size <= sizeof reader->name)
        memcpy(reader->name + reader->name_size, text, size);
    reader->name_size += size;
    return 0;
}

/* Trailers come this way too, and are ignored. */
static int on_name_end(llhttp_t *parser)
{
    karstd_request_reader *reader = parser->data;
    size_t size = reader->name_size;
    reader->name_size = 0;
    reader->value = NULL;
    if (size == 0)
        return MALFORMED(reader, "a header has no name");
    for (int i = 0; i < KARSTD_HEADER_COUNT && !reader->has_head; i++) {
        if (size != HEADERS[i].size || strncasecmp(reader->name, HEADERS[i].name, size) != 0)
            continue;
        reader->value = &reader->request->headers[i];
        if (reader->value->bytes && !HEADERS[i].is_list)
            return MALFORMED(reader, "the header %s is given twice", HEADERS[i].name);
        append_text(reader->value, ",", reader->value->bytes != NULL);
        break;
    }
    return 0;
}

static int on_value(llhttp_t *parser, const char *text, size_t size)
{
    karstd_request_reader *reader = parser->data;
    if (reader->value)
        append_text(reader->value, text, size);
    return 0;
}

static int on_value_end(llhttp_t *parser)
{
    karst_buffer *value = ((karstd_request_reader *)parser->data)->value;
    while (value && value->size > 0 && strchr(" \t", value->bytes[value->size - 1]))
        value->bytes[--value->size] = '\0';
    return 0;
}

static bool is_upload(const karstd_request *request)
{
    static const char start[] = "/v1/assets?";
    const char *target = (const char *)request->target.bytes;
    return request->method == KARSTD_POST && target && strncmp(target, start, strlen(start)) == 0;
}

static size_t body_limit(const karstd_request_reader *reader)
{
    const karstd_settings *settings = &reader->config->runtime;
    return reader->request->is_upload ? (size_t)settings->asset_file_mb << 20
                                      : (size_t)settings->layout_kb << 10;
}

static int check_size(karstd_request_reader *reader, uint64_t size)
{
    size_t limit = body_limit(reader);
    bool is_file = reader->request->is_upload;
    if (size <= limit)
        return 0;
    return REFUSE(reader, 413, KARST_ERR_TOO_LARGE,
                  "a body of %" PRIu64 " bytes%s is over the limit of %zu %s", size,
                  reader->parser.flags & F_CHUNKED ? " or more" : "", limit >> (is_file ? 20 : 10),
                  is_file ? "MiB (asset_file_mb)" : "KiB (layout_kb)");
}

static int check_transfer_encoding(karstd_request_reader *reader)
{
    const karstd_request *request = reader->request;
    const char *codings = (const char *)request->headers[KARSTD_HEADER_TRANSFER_ENCODING].bytes;
    if (!codings)
        return 0;
    bool is_repeated = strncasecmp(codings, "chunked,", strlen("chunked,")) == 0;
    if (request->is_http_1_0 || !(reader->parser.flags & F_CHUNKED) || is_repeated)
        return MALFORMED(reader, "Transfer-Encoding needs HTTP/1.1, and must end in chunked");
    if (strcasecmp(codings, "chunked") != 0)
        return REFUSE(reader, 501, KARST_ERR_UNSUPPORTED,
                      "the only Transfer-Encoding that is read is chunked");
    return 0;
}

/* llhttp's own verdicts are not used: it misses an option that a tab follows, takes keep-alive over
 * close in HTTP/1.0, and reads Proxy-Connection as if it were Connection. */
static void read_connection_options(karstd_request *request)
{
    const char *options = karstd_request_header(request, KARSTD_HEADER_CONNECTION);
    request->keeps_alive = !karstd_lists_token(options, "close") &&
                           (!request->is_http_1_0 || karstd_lists_token(options, "keep-alive"));
    request->offers_upgrade = !request->is_http_1_0 && karstd_lists_token(options, "upgrade");
}

static int on_head_end(llhttp_t *parser)
{
    karstd_request_reader *reader = parser->data;
    karstd_request *request = reader->request;
    reader->has_head = true;
    if (parser->http_major != 1)
        return REFUSE(reader, 505, KARST_ERR_UNSUPPORTED, "this server speaks HTTP/1.1 and 1.0");
    request->is_http_1_0 = parser->http_minor == 0;
    read_connection_options(request);
    /* What follows a CONNECT is not HTTP. */
    request->keeps_alive &= parser->method != HTTP_CONNECT;
    request->has_body = parser->flags & F_CHUNKED || parser->content_length > 0;
    request->expects_continue =
        request->has_body && !request->is_http_1_0 && request->headers[KARSTD_HEADER_EXPECT].size;
    request->is_upload = is_upload(request);
    request->most_body_bytes =
        parser->flags & F_CHUNKED ? body_limit(reader) : (size_t)parser->content_length;
    if (check_transfer_encoding(reader) != 0 || check_size(reader, parser->content_length) != 0)
        return -1;
    return HPE_PAUSED;
}

/* ---- The body ---- */

static int on_chunk(llhttp_t *parser)
{
    karstd_request_reader *reader = parser->data;
    uint64_t total = reader->body_size + parser->content_length;
    return check_size(reader, total < reader->body_size ? UINT64_MAX : total);
}

static int on_body(llhttp_t *parser, const char *bytes, size_t size)
{
    karstd_request_reader *reader = parser->data;
    if (check_lines(reader, bytes) != 0)
        return -1;
    size_t most = (size_t)reader->config->header_kb << 10;
    reader->allowance += FRAMING_PER_BYTE * size;
    reader->allowance = reader->allowance < most ? reader->allowance : most;
    reader->unchecked = bytes + size;
    reader->previous = 0;
    reader->body_size += size;
    if (!reader->discards_body && !karst_buffer_append(&reader->request->body, bytes, size))
        return REFUSE(reader, 500, KARST_ERR_NO_MEMORY, "there is not enough memory for the body");
    return 0;
}

static int on_end(llhttp_t *parser)
{
    (void)parser;
    return HPE_PAUSED;
}

/* ---- Reading ---- */

/* llhttp starts afresh for each request, so an offer to upgrade leaves no trace in it. */
void karstd_request_reader_start(karstd_request_reader *reader, const karstd_config *config,
                                 karstd_request *request)
{
    static const llhttp_settings_t callbacks = {.on_message_begin = on_begin,
                                                .on_url = on_target,
                                                .on_url_complete = on_target_end,
                                                .on_header_field = on_name,
                                                .on_header_field_complete = on_name_end,
                                                .on_header_value = on_value,
                                                .on_header_value_complete = on_value_end,
                                                .on_headers_complete = on_head_end,
                                                .on_chunk_header = on_chunk,
                                                .on_body = on_body,
                                                .on_message_complete = on_end};
    *reader = (karstd_request_reader){
        .config = config, .request = request, .allowance = (size_t)config->header_kb << 10};
    llhttp_init(&reader->parser, HTTP_REQUEST, &callbacks);
    reader->parser.data = reader;
}

static void explain(karstd_request_reader *reader, llhttp_errno_t error)
{
    if (error == HPE_PAUSED_H2_UPGRADE)
        (void)REFUSE(reader, 505, KARST_ERR_UNSUPPORTED, "this server does not speak HTTP/2");
    else
        (void)MALFORMED(reader, "the request is not valid HTTP/1.1: %s",
                        llhttp_get_error_reason(&reader->parser));
}

karstd_request_progress karstd_request_read(karstd_request_reader *reader,
                                            const karst_buffer *input, size_t *offset,
                                            karstd_request_fault *fault)
{
    const char *start = input->bytes ? (const char *)input->bytes + *offset : "";
    size_t size = input->size - *offset;
    bool had_head = reader->has_head;
    /* One byte past the limit shows that the head is over it. */
    if (!had_head && size > reader->allowance)
        size = reader->allowance + 1;
    fault->status = 0;
    reader->fault = fault;
    reader->unchecked = start;
    llhttp_errno_t result = llhttp_execute(&reader->parser, start, size);
    if (result != HPE_OK && result != HPE_PAUSED) {
        if (!fault->status)
            explain(reader, result);
        return KARSTD_REQUEST_IS_FAULTY;
    }
    const char *end = result == HPE_OK ? start + size : llhttp_get_error_pos(&reader->parser);
    *offset += (size_t)(end - start);
    if (check_lines(reader, end) != 0)
        return KARSTD_REQUEST_IS_FAULTY;
    if (result == HPE_OK)
        return KARSTD_REQUEST_NEEDS_MORE;
    llhttp_resume(&reader->parser);
    if (had_head)
        return KARSTD_REQUEST_IS_WHOLE;
    reader->allowance = (size_t)reader->config->header_kb << 10;
    return KARSTD_REQUEST_HAS_HEAD;
}

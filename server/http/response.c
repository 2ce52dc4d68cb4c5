#include "server/http/response.h"

#include "base/process.h"
#include "server/http/origin.h"

enum {
    HEAD_BYTES = 512 /* Most heads fit in this many. */
};

static const char *status_line_of(int status)
{
#define STATUS(number, reason) \
    case number:               \
        return #number " " reason "\r\n"
    switch (status) {
        STATUS(101, "Switching Protocols");
        STATUS(200, "OK");
        STATUS(201, "Created");
        STATUS(204, "No Content");
        STATUS(304, "Not Modified");
        STATUS(400, "Bad Request");
        STATUS(401, "Unauthorized");
        STATUS(403, "Forbidden");
        STATUS(404, "Not Found");
        STATUS(405, "Method Not Allowed");
        STATUS(408, "Request Timeout");
        STATUS(409, "Conflict");
        STATUS(413, "Content Too Large");
        STATUS(414, "URI Too Long");
        STATUS(415, "Unsupported Media Type");
        STATUS(417, "Expectation Failed");
        STATUS(426, "Upgrade Required");
        STATUS(429, "Too Many Requests");
        STATUS(431, "Request Header Fields Too Large");
        STATUS(501, "Not Implemented");
        STATUS(503, "Service Unavailable");
        STATUS(505, "HTTP Version Not Supported");
    default:
        return "500 Internal Server Error\r\n";
    }
#undef STATUS
}

/* karstd never sets a locale, so the names of days and months are English, as HTTP wants. */
static const char *date_line(karstd_date *date)
{
    time_t now = time(NULL);
    struct tm utc;
    if (now != date->second)
        (void)strftime(date->line, sizeof date->line, "Date: %a, %d %b %Y %H:%M:%S GMT\r\n",
                       gmtime_r(&now, &utc));
    date->second = now;
    return date->line;
}

/* Vary is one line, since nginx 1.22 heeds only the last of several. */
static void add_vary_and_cors(const karstd_exchange *exchange, karst_buffer *head)
{
    static const char *const vary[2][2] = {
        {"", "Vary: Accept-Encoding\r\n"},
        {"Vary: Origin\r\n", "Vary: Origin, Accept-Encoding\r\n"}};
    const karstd_config *config = exchange->service->config;
    karstd_append_text(head, vary[config->cors_origins[0] != '\0'][exchange->varies_by_encoding]);
    /* llhttp lets no line end into a header's value, so this one can be repeated as it is. */
    const char *origin = karstd_request_header(&exchange->request, KARSTD_HEADER_ORIGIN);
    if (karstd_origin_is_welcome(config, origin))
        karstd_print(
            head,
            "Access-Control-Allow-Origin: %s\r\n"
            "Access-Control-Expose-Headers: ETag, Karst-Revision, Karst-Tile, Retry-After\r\n",
            origin);
}

static const char *connection_line(const karstd_exchange *exchange, bool is_last)
{
    /* These two have an Upgrade header, which Connection must name (RFC 9110, section 7.8). */
    if (exchange->status == 101 || exchange->status == 426)
        return is_last ? "Connection: Upgrade, close\r\n" : "Connection: Upgrade\r\n";
    if (is_last)
        return "Connection: close\r\n";
    return exchange->request.is_http_1_0 ? "Connection: keep-alive\r\n" : "";
}

void karstd_response_write(const karstd_exchange *exchange, karstd_date *date, size_t skipped,
                           bool is_last, karstd_output *output)
{
    int status = exchange->status;
    karst_buffer *head = &output->text;
    size_t start = head->size;
    karstd_must(karst_buffer_reserve(head, HEAD_BYTES));
    karstd_append_text(head, &KARSTD_RESPONSE_START[skipped]);
    karstd_append_text(head, status_line_of(status));
    karstd_append_text(head, date_line(date));
    karstd_append(head, exchange->headers.bytes, exchange->headers.size);
    add_vary_and_cors(exchange, head);
    karstd_append_text(head, connection_line(exchange, is_last));
    bool has_content = status != 101 && status != 204 && status != 304;
    if (has_content) {
        karstd_append_text(head, "Content-Length: ");
        karstd_append_number(head, exchange->tile ? exchange->tile->size : exchange->content.size);
        karstd_append_text(head, "\r\n");
    }
    karstd_append_text(head, "\r\n");
    output->size += head->size - start;
    if (!has_content || exchange->request.method == KARSTD_HEAD)
        return;
    if (exchange->tile)
        karstd_output_add_tile(output, exchange->tile);
    else
        karstd_output_add_bytes(output, exchange->content.bytes, exchange->content.size);
}

#include "server/http/target.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>
#include <strings.h>

#include "base/process.h"

/* Undoes percent-encoding in place, and gives the new end; NULL for a bad escape or one of NUL. In
 * a query, '+' is a space, and NULs come to separate the parameters. */
static char *decode(char *text, bool is_query)
{
    char *end = text;
    for (; *text; text++, end++) {
        *end = *text;
        if (is_query && (*text == '&' || *text == ';')) {
            *end = '\0';
        } else if (is_query && *text == '+') {
            *end = ' ';
        } else if (*text == '%') {
            uint8_t byte = 0;
            if (!text[1] || sodium_hex2bin(&byte, 1, text + 1, 2, NULL, NULL, NULL) != 0 || !byte)
                return NULL;
            *end = (char)byte;
            text += 2;
        }
    }
    *end = '\0';
    return end;
}

/* The path starts with a slash, so it never grows. */
static void normalize(char *path)
{
    char *end = path;
    for (const char *segment = path; *segment;) {
        size_t size = 1;
        while (segment[size] && segment[size] != '/')
            size++;
        if (size == 3 && segment[1] == '.' && segment[2] == '.') {
            while (end > path && *--end != '/')
                continue;
        } else if (size > 2 || (size == 2 && segment[1] != '.')) {
            if (end != segment)
                memmove(end, segment, size);
            end += size;
        }
        segment += size;
    }
    end += end == path;
    *end = '\0';
}

static karst_status check_host(const char *host, karst_problem *problem)
{
    for (const char *at = host; *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr(".:-[]_~%!$&'()*+,;=", *at))
            return karst_fail(problem, KARST_ERR_BAD_REQUEST, "'%.100s' is not a host", host);
    }
    return KARST_OK;
}

/* A whole URL, as proxies are sent, overrules the Host header. This moves its host over the scheme,
 * and gives the rest with a slash at its start; NULL if it is no HTTP URL. */
static char *split_url(char *url)
{
    size_t scheme = strncasecmp(url, "http://", 7) == 0    ? 7
                    : strncasecmp(url, "https://", 8) == 0 ? 8
                                                           : 0;
    size_t size = strcspn(url + scheme, "/?");
    if (scheme == 0 || size == 0)
        return NULL;
    memmove(url, url + scheme, size);
    url[size] = '\0';
    char *rest = url + scheme + size - 1;
    *rest = '/';
    return rest;
}

karst_status karstd_target_read(karstd_request *request, karstd_target *target,
                                karst_problem *problem)
{
    char *text = (char *)request->target.bytes;
    *target = (karstd_target){karstd_request_header(request, KARSTD_HEADER_HOST), text, "", NULL};
    target->query_end = target->query;
    if (!request->is_http_1_0 && !request->headers[KARSTD_HEADER_HOST].bytes)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "HTTP/1.1 needs a Host header");
    if (check_host(target->host, problem) != KARST_OK)
        return problem->status;
    if (request->method == KARSTD_OPTIONS && strcmp(text, "*") == 0)
        return KARST_OK;
    if (text[0] != '/') {
        target->path = split_url(text);
        target->host = text;
    }
    if (!target->path)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "'%.100s' is neither a path nor an HTTP URL", text);
    if (target->host == text && check_host(target->host, problem) != KARST_OK)
        return problem->status;
    char *query = strchr(target->path, '?');
    if (query) {
        *query++ = '\0';
        target->query = query;
        target->query_end = decode(query, true);
    }
    if (!target->query_end || !decode(target->path, false))
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "each %% in a URL needs two hexadecimal digits, other than 00");
    normalize(target->path);
    return KARST_OK;
}

/* ---- The query ---- */

/* Returns the pair's value if it has this name, and otherwise NULL. */
static const char *value_of(const char *pair, const char *name)
{
    size_t size = strlen(name);
    if (strncmp(pair, name, size) != 0 || (pair[size] && pair[size] != '='))
        return NULL;
    return pair + size + (pair[size] == '=');
}

const char *karstd_target_parameter(const karstd_target *target, const char *name)
{
    const char *value = NULL;
    for (const char *pair = target->query; pair < target->query_end && !value;
         pair += strlen(pair) + 1)
        value = value_of(pair, name);
    return value;
}

static karst_status unknown_parameter(const char *pair, const char *const *names,
                                      karst_problem *problem)
{
    karst_buffer known = {0};
    karstd_print(&known, "%s", names[0] ? names[0] : "none");
    for (size_t i = 1; names[0] && names[i]; i++)
        karstd_print(&known, ", %s", names[i]);
    karst_fail(problem, KARST_ERR_BAD_REQUEST, "unknown parameter '%.64s'; this route takes %s",
               pair, (const char *)known.bytes);
    karst_buffer_free(&known);
    return problem->status;
}

karst_status karstd_read_query(const karstd_target *target, const char *const *names,
                               const char **values, karst_problem *problem)
{
    for (const char *pair = target->query; pair < target->query_end; pair += strlen(pair) + 1) {
        if (!pair[0])
            continue;
        size_t i = 0;
        while (names[i] && !value_of(pair, names[i]))
            i++;
        if (!names[i])
            return unknown_parameter(pair, names, problem);
        if (values[i])
            return karst_fail(problem, KARST_ERR_BAD_REQUEST, "%s is given twice", names[i]);
        values[i] = value_of(pair, names[i]);
    }
    return KARST_OK;
}

karst_status karstd_check_no_query(const karstd_target *target, karst_problem *problem)
{
    const char *unused = NULL;
    return karstd_read_query(target, (const char *const[]){NULL}, &unused, problem);
}

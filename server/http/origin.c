#include "server/http/origin.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "server/net/listener.h"

static bool is_our_host(const karstd_config *config, const char *header)
{
    char name[256] = "";
    bool is_bracketed = header[0] == '[';
    size_t length = strcspn(header += is_bracketed, is_bracketed ? "]" : ":");
    for (size_t i = 0; i < length && length < sizeof name; i++)
        name[i] = (char)tolower((unsigned char)header[i]);
    uint8_t number[16];
    bool is_number = uv_inet_pton(is_bracketed ? AF_INET6 : AF_INET, name, number) == 0;
    if (is_number && (config->insecure || karstd_is_loopback(name)))
        return true;
    return strcmp(name, "localhost") == 0 || karst_list_has(config->hosts, name);
}

bool karstd_origin_is_welcome(const karstd_config *config, const char *origin)
{
    return origin[0] && karst_list_has(config->cors_origins, origin);
}

karst_status karstd_check_origin(const karstd_config *config, const char *host, const char *origin,
                                 karst_problem *problem)
{
    if (config->token_keys[0])
        return KARST_OK;
    if (host[0] && !is_our_host(config, host))
        return karst_fail(problem, KARST_ERR_FORBIDDEN,
                          "this server has no keys, and '%.100s' is not one of its names (hosts)",
                          host);
    const char *authority = strstr(origin, "://");
    if (!origin[0] || (authority && strcasecmp(authority + 3, host) == 0) ||
        karstd_origin_is_welcome(config, origin))
        return KARST_OK;
    return karst_fail(
        problem, KARST_ERR_FORBIDDEN,
        "this server has no keys, and does not serve pages of '%.100s' (cors_origins)", origin);
}

#include "server/http/headers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"

/* The weight that the list gives to `coding`, or -1 if it does not name it. */
static double weight_of(const char *list, const char *coding)
{
    for (; *(list += strspn(list, BLANKS ",")); list += strcspn(list, ",")) {
        size_t length = strcspn(list, BLANKS ",;");
        if (length != strlen(coding) || strncasecmp(list, coding, length) != 0)
            continue;
        const char *parameter = list + length + strspn(list + length, BLANKS ";");
        return strncasecmp(parameter, "q=", 2) == 0 ? strtod(parameter + 2, NULL) : 1;
    }
    return -1;
}

static double weight_or_wildcard(const char *accept_encoding, const char *coding)
{
    double weight = weight_of(accept_encoding, coding);
    return weight < 0 ? weight_of(accept_encoding, "*") : weight;
}

karstd_encoding karstd_choose_encoding(const char *accept_encoding)
{
    double zstd = weight_or_wildcard(accept_encoding, "zstd");
    double gzip = weight_or_wildcard(accept_encoding, "gzip");
    double best = zstd >= gzip ? zstd : gzip;
    if (!(best > 0) || best < weight_of(accept_encoding, "identity"))
        return KARSTD_IDENTITY;
    return zstd >= gzip ? KARSTD_ZSTD : KARSTD_GZIP;
}

bool karstd_lists_token(const char *list, const char *token)
{
    return weight_of(list, token) > 0;
}

bool karstd_lists_etag(const char *if_none_match, const char *tag)
{
    size_t length = strlen(tag);
    for (const char *at = if_none_match; *(at += strspn(at, BLANKS ",")); at += strcspn(at, ",")) {
        if (*at == '*')
            return true;
        if (strncmp(at, "W/", 2) == 0)
            at += 2;
        if (*at == '"' && strncmp(at + 1, tag, length) == 0 && at[1 + length] == '"')
            return true;
    }
    return false;
}

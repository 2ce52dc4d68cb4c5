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

static bool accepts(const char *accept_encoding, const char *coding)
{
    double weight = weight_of(accept_encoding, coding);
    if (weight < 0)
        weight = weight_of(accept_encoding, "*");
    return weight > 0 && weight >= weight_of(accept_encoding, "identity");
}

karstd_encoding karstd_choose_encoding(const char *accept_encoding)
{
    return accepts(accept_encoding, "zstd")   ? KARSTD_ZSTD
           : accepts(accept_encoding, "gzip") ? KARSTD_GZIP
                                              : KARSTD_IDENTITY;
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

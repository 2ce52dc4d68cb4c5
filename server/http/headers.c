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

bool karstd_accepts_zstd(const char *accept_encoding)
{
    double zstd = weight_of(accept_encoding, "zstd");
    if (zstd < 0)
        zstd = weight_of(accept_encoding, "*");
    return zstd > 0 && zstd >= weight_of(accept_encoding, "identity");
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

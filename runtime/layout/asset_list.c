#include "runtime/layout/asset_list.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"

enum {
    DIGITS = KARST_HASH_TEXT_SIZE - 1
};

/* It moves `*text` past the prefix, if it starts with that. */
static bool skip(const char **text, const char *prefix)
{
    bool matches = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += matches ? strlen(prefix) : 0;
    return matches;
}

/* A name may hold commas, so an entry is tried after each of them. */
static karst_status find_listed(void *context, const karst_asset_use *use,
                                uint8_t hash[KARST_ASSET_HASH_SIZE], karst_problem *problem)
{
    char suffix[16] = ":";
    if (use->resolution)
        (void)snprintf(suffix, sizeof suffix, "@%d:", use->resolution);
    for (const char *entry = context; *entry; entry += *entry == ',') {
        const char *rest = entry;
        if (skip(&rest, use->name) && skip(&rest, suffix) && strcspn(rest, ",") == DIGITS &&
            sodium_hex2bin(hash, KARST_ASSET_HASH_SIZE, rest, DIGITS, NULL, NULL, NULL) == 0)
            return KARST_OK;
        entry += strcspn(entry, ",");
    }
    return karst_fail(problem, KARST_ERR_NO_ASSET,
                      "upload the file, and list it as in files=%.100s%sHASH", use->name, suffix);
}

karst_asset_source karst_asset_list_source(const char *list)
{
    return (karst_asset_source){(void *)list, find_listed};
}

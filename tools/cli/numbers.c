#include "tools/cli/numbers.h"

#include <stdio.h>
#include <string.h>

#include "proto/values.h"
#include "runtime/layout/decimal.h"
#include "runtime/layout/document.h"
#include "runtime/layout/suggest.h"

karst_status cli_integer(cli_call *call, const cli_flag *flag, int64_t min, int64_t max,
                         int64_t *value)
{
    const char *text = cli_value(call, flag);
    return text ? karst_parse_integer(flag->name, text, min, max, value, &call->problem) : KARST_OK;
}

static bool parse_real(const char *text, double min, double max, double *value)
{
    enum {
        SCALE = 1 << 16
    };
    karst_decimal number;
    if (!karst_decimal_parse(text, SCALE, &number))
        return false;
    *value = (double)number.value / SCALE;
    return *value >= min && *value <= max;
}

karst_status cli_real(cli_call *call, const cli_flag *flag, double min, double max, double *value)
{
    const char *text = cli_value(call, flag);
    if (!text || parse_real(text, min, max, value))
        return KARST_OK;
    return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                      "%s must be a number from %.15g to %.15g, not '%.64s'", flag->name, min, max,
                      text);
}

karst_status cli_triple(cli_call *call, const cli_flag *flag, double value[3])
{
    const char *text = cli_value(call, flag), *at = text;
    for (int axis = 0; text && axis < 3; axis++) {
        char number[48];
        at += strspn(at, " ");
        size_t length = strcspn(at, ",");
        (void)snprintf(number, sizeof number, "%.*s", (int)length, at);
        if ((at[length] == ',') != (axis < 2) || length >= sizeof number ||
            !parse_real(number, -KARST_WORLD_EDGE, KARST_WORLD_EDGE, &value[axis]))
            return karst_fail(
                &call->problem, KARST_ERR_BAD_REQUEST,
                "%s must be three numbers within %d either way, as in -64,0,2.5, not '%.64s'",
                flag->name, KARST_WORLD_EDGE, text);
        at += length + 1;
    }
    return KARST_OK;
}

karst_status cli_choice(cli_call *call, const cli_flag *flag, const char *const *names, int *index)
{
    const char *text = cli_value(call, flag);
    if (!text)
        return KARST_OK;
    karst_phrase all = {""};
    karst_suggestion nearest = karst_suggest_for(text);
    for (*index = 0; names[*index]; ++*index) {
        if (strcmp(text, names[*index]) == 0)
            return KARST_OK;
        karst_phrase_list(&all, names[*index]);
        karst_suggest_offer(&nearest, names[*index]);
    }
    return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "%s must be one of %s, not '%.64s'%s",
                      flag->name, all.text, text, nearest.hint);
}

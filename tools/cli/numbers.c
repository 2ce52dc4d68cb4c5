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

karst_status cli_parse_real(cli_call *call, const char *what, const char *text, double min,
                            double max, double *value)
{
    if (!text || parse_real(text, min, max, value))
        return KARST_OK;
    return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                      "%s must be a number from %.15g to %.15g, not '%.64s'", what, min, max, text);
}

karst_status cli_parse_triple(cli_call *call, const char *what, const char *text, double value[3])
{
    const char *at = text;
    for (int axis = 0; text && axis < 3; axis++) {
        char number[48];
        at += strspn(at, " ");
        size_t length = strcspn(at, ",");
        (void)snprintf(number, sizeof number, "%.*s", (int)length, at);
        if ((at[length] == ',') != (axis < 2) || length >= sizeof number ||
            !parse_real(number, -KARST_WORLD_EDGE, KARST_WORLD_EDGE, &value[axis]))
            return karst_fail(
                &call->problem, KARST_ERR_BAD_REQUEST,
                "%s must be three numbers within %d either way, as in -64,0,2.5, not '%.64s'", what,
                KARST_WORLD_EDGE, text);
        at += length + 1;
    }
    return KARST_OK;
}

karst_status cli_parse_choice(cli_call *call, const char *what, const char *text,
                              const char *const *names, int *index)
{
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
                      what, all.text, text, nearest.hint);
}

karst_status cli_real(cli_call *call, const cli_flag *flag, double min, double max, double *value)
{
    return cli_parse_real(call, flag->name, cli_value(call, flag), min, max, value);
}

karst_status cli_triple(cli_call *call, const cli_flag *flag, double value[3])
{
    return cli_parse_triple(call, flag->name, cli_value(call, flag), value);
}

karst_status cli_choice(cli_call *call, const cli_flag *flag, const char *const *names, int *index)
{
    return cli_parse_choice(call, flag->name, cli_value(call, flag), names, index);
}

#include "tools/cli/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

karst_status cli_no_memory(cli_call *call)
{
    return karst_fail(&call->problem, KARST_ERR_NO_MEMORY, "%s",
                      karst_status_text(KARST_ERR_NO_MEMORY));
}

karst_status cli_print_json(cli_call *call, json_t *value)
{
    karst_buffer text = {0};
    bool printed = karst_json_print(value, false, &text);
    if (printed)
        (void)fwrite(text.bytes, 1, text.size, stdout);
    karst_buffer_free(&text);
    return printed ? KARST_OK : cli_no_memory(call);
}

static void print_scalar(const char *before, const json_t *value)
{
    if (json_is_string(value))
        printf("%s%s", before, json_string_value(value));
    else if (json_is_integer(value))
        printf("%s%" JSON_INTEGER_FORMAT, before, json_integer_value(value));
    else if (json_is_real(value))
        printf("%s%.15g", before, json_real_value(value));
    else if (json_is_null(value))
        printf("%s-", before);
    else
        printf("%s%s", before, json_is_true(value) ? "yes" : "no");
}

/* All on one line. A list within it is joined by commas, as a place is typed. */
static void print_members(const char *before, json_t *object)
{
    const char *name;
    json_t *member;
    json_object_foreach(object, name, member)
    {
        for (size_t i = 0; i < json_array_size(member); i++)
            print_scalar(i ? "," : before, json_array_get(member, i));
        if (!json_is_array(member))
            print_scalar(before, member);
        before = " ";
    }
}

/* Numbers stand side by side, and objects on a line each. */
static void print_array(const json_t *array)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        json_t *item = json_array_get(array, i);
        if (json_is_object(item))
            print_members(i ? "\n                  " : "", item);
        else
            print_scalar(i ? " " : "", item);
    }
}

karst_status cli_print_record(cli_call *call, json_t *record)
{
    if (call->json || !record)
        return cli_print_json(call, record);
    const char *name;
    json_t *value;
    json_object_foreach(record, name, value)
    {
        printf("%-18s", name);
        if (json_is_array(value))
            print_array(value);
        else if (json_is_object(value))
            print_members("", value);
        else
            print_scalar("", value);
        printf("\n");
    }
    json_decref(record);
    return KARST_OK;
}

json_t *cli_json_text(const char *text)
{
    char *copy = strdup(text);
    if (copy)
        karst_text_tame(copy);
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

cli_progress cli_progress_begin(const char *label, uint64_t total)
{
    return (cli_progress){label, total, -1, label && isatty(STDERR_FILENO), "tiles"};
}

void cli_progress_show(cli_progress *progress, uint64_t done)
{
    static const char full[] = "#########################";
    int width = (int)sizeof full - 1;
    int percent = (int)(done * 100 / progress->total);
    if (!progress->visible || percent == progress->percent)
        return;
    progress->percent = percent;
    (void)fprintf(stderr, "\r%s [%-*.*s] %3d%% of %" PRIu64 " %s", progress->label, width,
                  width * percent / 100, full, percent, progress->total, progress->unit);
}

void cli_progress_end(const cli_progress *progress)
{
    if (progress->percent >= 0)
        (void)fputs("\r\033[K", stderr);
}

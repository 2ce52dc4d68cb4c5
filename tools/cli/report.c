#include "tools/cli/report.h"

#include <ctype.h>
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

enum {
    NAME_WIDTH = 18, /* The column of a record's names is this wide. */
    COLUMNS_MAX = 16
};

/* These functions write to `out`, or only measure if that is NULL. They return the width. */
static int put_text(FILE *out, const char *text)
{
    if (out)
        (void)fputs(text, out);
    return (int)strlen(text);
}

static int put_scalar(FILE *out, const json_t *value)
{
    char number[32];
    if (json_is_integer(value))
        (void)snprintf(number, sizeof number, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else
        (void)snprintf(number, sizeof number, "%.15g", json_real_value(value));
    return put_text(out, json_is_string(value)    ? json_string_value(value)
                         : json_is_number(value)  ? number
                         : json_is_boolean(value) ? (json_is_true(value) ? "yes" : "no")
                                                  : "-");
}

static int put_list(FILE *out, const json_t *value, const char *separator)
{
    int width = json_array_size(value) ? 0 : put_scalar(out, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        width += put_text(out, i ? separator : "");
        width += put_scalar(out, json_array_get(value, i));
    }
    return width;
}

/* The numbers of a place are joined by commas, as it is typed, and several places by spaces. */
static int put_places(FILE *out, const json_t *value, const char *separator)
{
    if (!json_is_array(json_array_get(value, 0)))
        return put_list(out, value, separator);
    int width = 0;
    for (size_t i = 0; i < json_array_size(value); i++) {
        width += put_text(out, i ? " " : "");
        width += put_list(out, json_array_get(value, i), ",");
    }
    return width;
}

/* Each value follows its name. */
static int put_members(FILE *out, json_t *object, const char *separator)
{
    int width = 0;
    const char *name;
    json_t *member;
    json_object_foreach(object, name, member)
    {
        width += put_text(out, width ? separator : "");
        width += put_text(out, name);
        width += put_text(out, " ");
        width += put_places(out, member, ",");
    }
    return width ? width : put_text(out, "-");
}

static int put_cell(FILE *out, const json_t *row, const char *name)
{
    json_t *cell = json_object_get(row, name);
    return json_is_object(cell) ? put_members(out, cell, ", ") : put_places(out, cell, ",");
}

/* The headings are the names of the members of the row that has the most. */
static void print_table(const json_t *rows)
{
    const char *names[COLUMNS_MAX];
    int widths[COLUMNS_MAX], count = 0;
    json_t *fullest = NULL;
    for (size_t row = 0; row < json_array_size(rows); row++) {
        if (json_object_size(json_array_get(rows, row)) > json_object_size(fullest))
            fullest = json_array_get(rows, row);
    }
    for (void *at = json_object_iter(fullest); at && count < COLUMNS_MAX;
         at = json_object_iter_next(fullest, at), count++) {
        names[count] = json_object_iter_key(at);
        widths[count] = (int)strlen(names[count]);
        for (size_t row = 0; row < json_array_size(rows); row++) {
            int width = put_cell(NULL, json_array_get(rows, row), names[count]);
            widths[count] = width > widths[count] ? width : widths[count];
        }
    }
    for (int i = 0, gap = 0; i < count; i++) {
        printf("%*s", gap, "");
        for (const char *letter = names[i]; *letter; letter++)
            putchar(*letter == '_' ? ' ' : toupper((unsigned char)*letter));
        gap = widths[i] + 2 - (int)strlen(names[i]);
    }
    for (size_t row = 0; row < json_array_size(rows); row++) {
        printf("\n");
        for (int i = 0, gap = NAME_WIDTH; i < count; i++) {
            printf("%*s", gap, "");
            gap = widths[i] + 2 - put_cell(stdout, json_array_get(rows, row), names[i]);
        }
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
        printf("%-*s", NAME_WIDTH, name);
        if (json_is_object(json_array_get(value, 0)))
            print_table(value);
        else if (json_is_object(value))
            put_members(stdout, value, "  ");
        else
            put_places(stdout, value, " ");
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

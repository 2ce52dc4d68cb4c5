/* This file reads a list of places from a table, as spreadsheets and scripts save it. */
#include <string.h>
#include <strings.h>

#include "core/karst_stamp.h"
#include "runtime/layout/asset_files.h"
#include "runtime/layout/decimal.h"

enum {
    X,
    Y,
    Z,
    YAW,
    SCALE,
    COLUMNS,
    CELL_MAX = 64,        /* A longer cell is cut off, and is no number. */
    HEADER_LINES_MAX = 32 /* The header is looked for in this many rows. */
};

static const char *const column_names[COLUMNS] = {"x", "y", "z", "yaw", "scale"};

typedef struct table {
    const char *at, *end;
    char separator;
    int line;            /* It is the line of `at`, from 1. */
    bool has_open_quote; /* The text ended within quotes. */
    /* These come from the header. A column's position is -1 if it is absent. */
    int positions[COLUMNS], width;
    const char *repeated;
} table;

typedef struct cell {
    char text[CELL_MAX + 1];
    bool ends_row;
} cell;

static bool is_line_end(const table *in)
{
    return in->at == in->end || *in->at == '\n' || *in->at == '\r';
}

static void skip_blanks(table *in)
{
    while (!is_line_end(in) && (*in->at == ' ' || (*in->at == '\t' && in->separator != '\t')))
        in->at++;
}

/* A line ends with LF, CR LF or CR, and is given as LF. */
static char take_char(table *in)
{
    bool ends_line = is_line_end(in);
    char taken = *in->at++;
    in->at += taken == '\r' && in->at < in->end && *in->at == '\n';
    in->line += ends_line;
    return (char)(ends_line ? '\n' : taken);
}

/* Quotes and the blanks around the text are dropped. */
static cell take_cell(table *in)
{
    cell taken = {""};
    size_t length = 0;
    skip_blanks(in);
    bool may_quote = in->at < in->end && *in->at == '"', quoted = false;
    while (in->at < in->end && (quoted || (!is_line_end(in) && *in->at != in->separator))) {
        char next = take_char(in);
        if (may_quote && next == '"')
            quoted = !quoted;
        else if (length < CELL_MAX)
            taken.text[length++] = (char)(next ? next : '?');
        else if (next != ' ')
            taken.text[CELL_MAX - 1] = '~';
    }
    while (length > 0 && strchr(" \t", taken.text[length - 1]))
        taken.text[--length] = 0;
    in->has_open_quote = quoted;
    if (in->separator == ' ')
        skip_blanks(in);
    taken.ends_row = is_line_end(in);
    if (in->at < in->end && (taken.ends_row || in->separator != ' '))
        take_char(in);
    return taken;
}

/* It tells whether the row names both x and y. NumPy starts a header with '#'. */
static bool take_header(table *in)
{
    in->at += in->at < in->end && *in->at == '#';
    in->repeated = NULL;
    for (int column = 0; column < COLUMNS; column++)
        in->positions[column] = -1;
    cell name = {""};
    for (in->width = 0; !name.ends_row; in->width++) {
        name = take_cell(in);
        for (int column = 0; column < COLUMNS; column++) {
            if (strcasecmp(name.text, column_names[column]) != 0)
                continue;
            in->repeated = in->positions[column] < 0 ? in->repeated : column_names[column];
            in->positions[column] = in->width;
        }
    }
    return in->positions[X] >= 0 && in->positions[Y] >= 0;
}

/* The header tells the separator. Titles and the like may come before it. */
static karst_status find_header(table *in, karst_problem *problem)
{
    while (in->at < in->end && in->line <= HEADER_LINES_MAX) {
        table line = *in;
        while (in->at < in->end && take_char(in) != '\n')
            continue;
        for (const char *separator = ",;\t| "; *separator; separator++) {
            table tried = {line.at, in->at, *separator, line.line};
            if (!take_header(&tried))
                continue;
            tried.end = in->end;
            *in = tried;
            return in->repeated
                       ? karst_fail(problem, KARST_ERR_BAD_LAYOUT,
                                    "line %d: two columns are called %s", line.line, in->repeated)
                       : KARST_OK;
        }
    }
    return karst_fail(problem, KARST_ERR_BAD_LAYOUT,
                      "a list is a CSV file whose first row names its columns, such as "
                      "x,y,z,yaw,scale, and it needs x and y");
}

/* A comma is a decimal point only where commas do not part the cells, since "1,250" could
 * otherwise be either. */
static bool parse_number(const table *in, cell number, int32_t unit, int64_t *value)
{
    char *comma = strchr(number.text, ',');
    if (comma && in->separator != ',')
        *comma = '.';
    char *digits = number.text + (number.text[0] == '-' || number.text[0] == '+');
    while (digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9')
        memmove(digits, digits + 1, strlen(digits));
    karst_decimal decimal = {0};
    bool valid = karst_decimal_parse(number.text, unit, &decimal);
    *value = decimal.value;
    return valid;
}

static karst_status read_copy(const table *in, int line, const cell *cells, karst_copy *copy,
                              karst_problem *problem)
{
    int64_t values[COLUMNS] = {[SCALE] = KARST_RATIO_ONE};
    for (int column = 0; column < COLUMNS; column++) {
        const char *name = column_names[column], *text = cells[column].text, *allowed = NULL;
        int64_t *value = &values[column];
        if (!text[0] && column > Y)
            continue;
        if (!parse_number(in, cells[column], column <= Z ? KARST_UNIT : KARST_RATIO_ONE, value))
            allowed = "a number such as -1250.5";
        else if (column <= Z && (*value < -KARST_COPY_REACH || *value > KARST_COPY_REACH))
            allowed = "from -4194304 to 4194304";
        else if (column == SCALE && (*value < KARST_SCALE_MIN || *value > KARST_SCALE_MAX))
            allowed = "from 0.001 to 1000";
        if (allowed)
            return karst_fail(problem, KARST_ERR_BAD_LAYOUT, "line %d: %s must be %s, not '%s'",
                              line, name, allowed, text);
    }
    *copy = (karst_copy){{(int32_t)values[X], (int32_t)values[Y], (int32_t)values[Z]},
                         (int32_t)(values[YAW] % (INT64_C(360) * KARST_RATIO_ONE)),
                         (int32_t)values[SCALE]};
    return KARST_OK;
}

/* A row with nothing in it adds no copy. */
static karst_status read_row(table *in, karst_buffer *copies, karst_problem *problem)
{
    int line = in->line;
    cell cells[COLUMNS] = {{""}}, next = {""};
    int filled = 0; /* This is one past the last cell that has text. */
    for (int position = 0; !next.ends_row; position++) {
        next = take_cell(in);
        filled = next.text[0] ? position + 1 : filled;
        for (int column = 0; column < COLUMNS; column++)
            if (in->positions[column] == position)
                cells[column] = next;
    }
    if (in->has_open_quote)
        return karst_fail(problem, KARST_ERR_BAD_LAYOUT, "line %d: a quote is never closed", line);
    if (filled == 0)
        return KARST_OK;
    if (filled > in->width)
        return karst_fail(problem, KARST_ERR_BAD_LAYOUT,
                          "line %d: it has %d cells, but the header has %d", line, filled,
                          in->width);
    if (copies->size == KARST_COPIES_MAX * sizeof(karst_copy))
        return karst_fail(problem, KARST_ERR_TOO_LARGE, "line %d: a list may have at most %d rows",
                          line, KARST_COPIES_MAX);
    karst_copy copy;
    karst_status status = read_copy(in, line, cells, &copy, problem);
    if (status == KARST_OK && !karst_buffer_append(copies, &copy, sizeof copy))
        return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for the list");
    return status;
}

static karst_status write_list(karst_copy *copies, int32_t count, karst_buffer *asset,
                               karst_problem *problem)
{
    size_t size = karst_places_asset_size(count);
    if (!karst_buffer_reserve(asset, size))
        return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for the list");
    asset->size = size;
    return karst_places_asset_write(copies, count, asset->bytes);
}

karst_status karst_places_file_convert(const karst_asset_use *use, const karst_buffer *file,
                                       karst_buffer *asset, karst_problem *problem)
{
    (void)use;
    const char *text = file->size ? (const char *)file->bytes : "";
    if (file->size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
        return karst_fail(problem, KARST_ERR_BAD_LAYOUT, "it is UTF-16: save it as CSV in UTF-8");
    bool has_mark = file->size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0;
    table in = {text + (has_mark ? 3 : 0), text + file->size, .line = 1};
    karst_buffer copies = {0};
    karst_status status = find_header(&in, problem);
    while (status == KARST_OK && in.at < in.end)
        status = read_row(&in, &copies, problem);
    if (status == KARST_OK)
        status = write_list((karst_copy *)copies.bytes, (int32_t)(copies.size / sizeof(karst_copy)),
                            asset, problem);
    karst_buffer_free(&copies);
    return status;
}

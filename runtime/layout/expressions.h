/* These functions read a layout's fields and the expressions of its parameters, and turn them into
 * the steps of its recipe. */
#ifndef KARST_RUNTIME_LAYOUT_EXPRESSIONS_H
#define KARST_RUNTIME_LAYOUT_EXPRESSIONS_H

#include "base/buffer.h"
#include "runtime/layout/parser.h"

/* The caller sets `document`, in whose memory all else lives, and zeroes the rest. */
typedef struct karst_expressions {
    karst_document *document;
    karst_parser parser;
    int32_t count;
    struct karst_expression_use {
        const karst_entry *entry;
        karst_term term;
    } uses[KARST_EXPRESSIONS_MAX];
} karst_expressions;

/* Parses every field of the mapping, also those that nothing uses. `fields` may be NULL. */
karst_status karst_expressions_read_fields(karst_expressions *all, const karst_entry *fields);

/* Parses a parameter's expression. Its `value` only stands for that until the next function. */
karst_status karst_expressions_read(karst_expressions *all, const karst_entry *entry,
                                    int32_t *value);

/* Numbers the expressions in the order of the lines, and puts their steps before the first strate.
 * `lines` has room for karst_recipe_lines_max(). */
karst_status karst_expressions_write(karst_expressions *all, karst_line *lines, int32_t *count);

/* ---- show_expressions.c ---- */

/* Appends expression `number` of a valid recipe's lines as text, which may name fields. */
bool karst_expression_show(const karst_line *lines, int32_t number, karst_buffer *text);

/* Appends the key "fields" with those of all its expressions, if they need any. */
bool karst_fields_show(const karst_line *lines, karst_buffer *text);

#endif

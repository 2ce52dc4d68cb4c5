/* The parser turns the text of expressions into terms of a graph. */
#ifndef KARST_RUNTIME_LAYOUT_PARSER_H
#define KARST_RUNTIME_LAYOUT_PARSER_H

#include "runtime/layout/document.h"
#include "runtime/layout/graph.h"

enum {
    KARST_NESTING_MAX = 64 /* This counts brackets, calls, signs and fields within each other. */
};

typedef struct karst_field {
    const karst_entry *entry;
    karst_term term; /* It is 0 until the field has been parsed. */
    bool is_open;
} karst_field;

typedef struct karst_parser {
    const karst_document *document;
    karst_graph *graph;
    karst_field *fields; /* They are sorted by name. */
    size_t field_count;
    int nesting;
    bool has_failed; /* The document then has the problem. */
} karst_parser;

/* Returns 0 if it fails. */
karst_term karst_parse_entry(karst_parser *parser, const karst_entry *entry);
karst_term karst_parse_field(karst_parser *parser, karst_field *field);

/* Tells whether an expression could name a field by this. */
bool karst_field_name_valid(const char *name);

#endif

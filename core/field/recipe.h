/* A recipe is a layout's meaning as canonical bytes: lines of ASCII, with every parameter named
 * and an integer. Equal layouts give equal recipes, and a recipe has one spelling only. */
#ifndef KARST_FIELD_RECIPE_H
#define KARST_FIELD_RECIPE_H

#include "core/field/palette.h"
#include "core/field/schema.h"

enum {
    KARST_STRATES_MAX = 256,
    KARST_MODIFIERS_MAX = 16, /* In one strate. */
    KARST_LINES_MAX = 2048,
    KARST_RECIPE_MAX = 2 << 20 /* Bytes; more than the most lines can fill. */
};

/* Lines come in this order, and those from the strate on repeat for each strate. */
typedef enum karst_line_kind {
    KARST_LINE_WORLD,
    KARST_LINE_MATERIAL,
    KARST_LINE_STAMP,
    KARST_LINE_STRATE,
    KARST_LINE_ARCHETYPE,
    KARST_LINE_MODIFIER,
    KARST_LINE_BIOME,
    KARST_LINE_PROP,
    KARST_LINE_KINDS
} karst_line_kind;

typedef struct karst_line_rule {
    const char *word; /* Starts the line. */
    const char *list; /* The key that lists them in a layout, or NULL if there is just one. */
    /* NULL where the line's name is an op's, which brings the table. */
    const karst_schema *schema;
    bool
        named; /* By the layout. Such names are unique among their kind, in the strate if in one. */
    int32_t max; /* Of them, in the strate if in one. */
} karst_line_rule;

extern const karst_line_rule karst_line_rules[KARST_LINE_KINDS];

/* One table's values, in the table's order. */
typedef struct karst_node {
    const karst_schema *schema;
    int32_t values[KARST_PARAMS_MAX];
} karst_node;

typedef struct karst_line {
    karst_line_kind kind;
    char name[KARST_NAME_SIZE]; /* If its rule says so. A strate's salts its randomness. */
    karst_node node;
} karst_line;

typedef struct karst_layout {
    int32_t line_count;
    karst_line lines[KARST_LINES_MAX];
} karst_layout;

/* A node with every parameter at its default. */
karst_node karst_node_default(const karst_schema *schema);

/* 1 to 31 of a-z, 0-9, '-' and '_', and not "auto". */
bool karst_name_valid(const char *name, size_t length);

/* Returns the recipe's size, and writes it if that is at most `capacity`. */
size_t karst_recipe_write(const karst_layout *layout, void *recipe, size_t capacity);

/* Any bytes are safe: all but a canonical recipe of a valid layout give KARST_ERR_BAD_LAYOUT. */
karst_status karst_recipe_read(const void *recipe, size_t size, karst_layout *layout);

/* The same one line at a time, for callers without room for a layout. */
typedef struct karst_recipe_reader {
    const char *at, *end;
    int32_t line_count;
    karst_line_kind last_kind;
    int32_t counts[KARST_LINE_KINDS];
    const char *kind_starts[KARST_LINE_KINDS]; /* The first line that a name must differ from. */
    const karst_schema *archetype;
    int32_t height;
    karst_palette palette;
} karst_recipe_reader;

void karst_recipe_open(karst_recipe_reader *in, const void *recipe, size_t size);

/* False at the end, and at the first fault. */
bool karst_recipe_next(karst_recipe_reader *in, karst_line *line);

/* Whether all was read, and makes a whole layout. */
bool karst_recipe_done(const karst_recipe_reader *in);

#endif

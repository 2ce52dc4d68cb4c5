/* A recipe is a layout's meaning as canonical bytes: lines of ASCII, with every parameter named
 * and an integer. Equal layouts give equal recipes, and a recipe has one spelling only. */
#ifndef KARST_FIELD_RECIPE_H
#define KARST_FIELD_RECIPE_H

#include "core/field/schema.h"

enum {
    KARST_STRATES_MAX = 256,
    KARST_RECIPE_MAX = 1 << 20 /* Bytes. */
};

/* One table's values, in the table's order. */
typedef struct karst_node {
    const karst_schema *schema;
    int32_t values[KARST_PARAMS_MAX];
} karst_node;

typedef struct karst_layout_strate {
    /* Salts the strate's randomness. Unique, and valid by karst_name_valid. */
    char name[KARST_NAME_SIZE];
    karst_node settings; /* Of karst_strate_schema. */
    karst_node archetype;
} karst_layout_strate;

typedef struct karst_layout {
    karst_node world; /* Of karst_world_schema. */
    int32_t strate_count;
    karst_layout_strate strates[KARST_STRATES_MAX]; /* Top to bottom; at least one. */
} karst_layout;

/* A node with every parameter at its default. */
karst_node karst_node_default(const karst_schema *schema);

/* 1 to 31 of a-z, 0-9, '-' and '_'. */
bool karst_name_valid(const char *name, size_t length);

/* Returns the recipe's size, and writes it if that is at most `capacity`. */
size_t karst_recipe_write(const karst_layout *layout, void *recipe, size_t capacity);

/* Any bytes are safe: all but a canonical recipe of a valid layout give KARST_ERR_BAD_LAYOUT. */
karst_status karst_recipe_read(const void *recipe, size_t size, karst_layout *layout);

/* The same one strate at a time, for callers without room for a layout. */
typedef struct karst_recipe_reader {
    const char *at, *end; /* Equal after the last strate. */
    int32_t strate_count;
    char names[KARST_STRATES_MAX][KARST_NAME_SIZE];
} karst_recipe_reader;

bool karst_recipe_open(karst_recipe_reader *in, const void *recipe, size_t size, karst_node *world);
bool karst_recipe_next(karst_recipe_reader *in, karst_layout_strate *strate);

#endif

/* A recipe is a layout's meaning as canonical bytes: lines of ASCII, with every parameter named
 * and an integer. Equal layouts give equal recipes, and a recipe has one spelling only. */
#ifndef KARST_FIELD_RECIPE_H
#define KARST_FIELD_RECIPE_H

#include "core/field/palette.h"
#include "core/field/schema.h"
#include "core/program/tally.h"
#include "core/spline/spline.h"

enum {
    KARST_LINE_KINDS = KARST_LINE_STEP + 1,
    KARST_STRATES_MAX = 256,
    KARST_MODIFIERS_MAX = 16, /* One strate may have this many. */
    KARST_STEP_LINES_MAX = 4096,
    /* Lines that a layout does not list, such as steps, do not take the room of these. */
    KARST_LISTED_LINES_MAX = 2048,
    KARST_LINES_MAX =
        KARST_LISTED_LINES_MAX + KARST_ASSETS_MAX + KARST_SPLINE_POINTS_MAX + KARST_STEP_LINES_MAX,
    KARST_RECIPE_MAX = 2 << 20 /* This many bytes are more than the most lines can fill. */
};

extern const karst_line_rule karst_line_rules[KARST_LINE_KINDS];

/* A layout has room for the lines of any recipe. */
typedef struct karst_layout {
    int32_t line_count;
    karst_line lines[KARST_LINES_MAX];
} karst_layout;

static inline size_t karst_recipe_write(const karst_layout *layout, void *recipe, size_t capacity)
{
    return karst_recipe_from_lines(layout->lines, layout->line_count, recipe, capacity);
}

static inline karst_status karst_recipe_read(const void *recipe, size_t size, karst_layout *layout)
{
    return karst_recipe_to_lines(recipe, size, layout->lines, KARST_LINES_MAX, &layout->line_count);
}

/* A tile works out the expressions of a strate's ground several times. Modifiers repeat them to
 * find a slope, and all of that again to stand their features on the ground. */
typedef struct karst_ground_tally {
    int32_t cost, for_slopes, for_features;
} karst_ground_tally;

typedef struct karst_spline_tally {
    karst_waypoint last; /* This is the last point that was read. */
    /* For the first point of each spline, these are the number of its points and, in whole voxels,
     * more than the sum of their distances. For any other point they are 0. */
    struct karst_point_run {
        int32_t count, length;
    } runs[KARST_SPLINE_POINTS_MAX];
    int32_t first;       /* This is the index of the first point of the list that is being read. */
    int32_t points_used; /* The splines so far have this many. */
    int32_t splines, nodes;
    int32_t
        river_nodes; /* These are the current strate's, at each of which its waters are asked. */
    int64_t cost;    /* This is that of measuring the ground at all nodes. */
} karst_spline_tally;

/* A reader takes one line at a time, for callers without room for a layout. */
typedef struct karst_recipe_reader {
    const char *at, *end;
    int32_t line_count, listed_count;
    karst_line_kind last_kind;
    int32_t counts[KARST_LINE_KINDS];
    /* This is the first line that a name must differ from. */
    const char *kind_starts[KARST_LINE_KINDS];
    const karst_schema *archetype;
    int32_t height;
    karst_palette palette;
    karst_tally tally; /* It is of the expression that is being read. */
    int32_t expression_count, cost;
    karst_ground_tally ground; /* It is of the strate that is being read. */
    karst_expression_needs needs[KARST_EXPRESSIONS_MAX];
    /* Parameters first name the assets in their order, and may do so before their lines. Each kind
     * here is 0 until one or the other is read. */
    int32_t assets_named;
    uint8_t asset_kinds[KARST_ASSETS_MAX];
    karst_spline_tally splines;
    const char *fault; /* See karst_recipe_fault. */
} karst_recipe_reader;

/* It gives the table that a line of this kind names, or NULL. */
const karst_schema *karst_schema_named(karst_line_kind kind, const karst_schema *archetype,
                                       const char *name);

void karst_recipe_open(karst_recipe_reader *in, const void *recipe, size_t size);

/* It returns false at the end, and at the first fault. */
bool karst_recipe_next(karst_recipe_reader *in, karst_line *line);

/* It tells whether all was read, and makes a whole layout. */
bool karst_recipe_done(const karst_recipe_reader *in);

#endif

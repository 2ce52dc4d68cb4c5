/* The parameter tables. They alone drive the layout reader, validation and the recipe. */
#ifndef KARST_FIELD_SCHEMA_H
#define KARST_FIELD_SCHEMA_H

#include <stdbool.h>

#include "core/karst_core.h"

enum {
    KARST_PARAMS_MAX = 32,
    KARST_RATIO_ONE = 1 << 16
};

typedef enum karst_param_unit {
    KARST_PARAM_COUNT,    /* A whole number. */
    KARST_PARAM_VOXELS,   /* Whole voxels. */
    KARST_PARAM_LENGTH,   /* Written in voxels, kept in 1/KARST_UNIT voxel. */
    KARST_PARAM_RATIO,    /* Written as a decimal, kept in 1/KARST_RATIO_ONE. */
    KARST_PARAM_SWITCH,   /* Written true or false, kept as 1 or 0. */
    KARST_PARAM_CHOICE,   /* Written as choices[value], for min <= value <= max. */
    KARST_PARAM_MATERIAL, /* Written as a name of the palette. With a min of 0 it may be "auto". */
    KARST_PARAM_COLOR,    /* Written as six hexadecimal digits. */
    KARST_PARAM_BIOME /* Written as the name of one of the strate's, kept as its number from 1. */
} karst_param_unit;

typedef struct karst_param {
    const char *name;
    karst_param_unit unit;
    int32_t min, max, fallback;
    const char *help;
    const char *const *choices;
    /* Set on parameters added after their table's first release. Recipes leave them out at the
     * default, which must be neutral, so that old layouts keep their terrain id. */
    bool omitted_at_default;
} karst_param;

typedef struct karst_schema {
    const char *name;
    const char *help;
    const karst_param *params;
    int32_t param_count;
    /* May be NULL. Refuses values that are each in range but make no sense together, or would cost
     * too much, with a static message that names the parameters; otherwise returns NULL. `height`
     * is the strate's, in voxels, or 0 outside one. */
    const char *(*check)(const int32_t *values, int32_t height);
} karst_schema;

/* Decimals as table constants, rounded to nearest as the layout reader rounds them. */
#define KARST_LENGTH(voxels) ((voxels)*KARST_UNIT)
#define KARST_PERCENT(percent) (((percent)*KARST_RATIO_ONE + 50) / 100)

#define KARST_COUNT_OF(array) ((int32_t)(sizeof(array) / sizeof *(array)))

/* The archetypes in turn; NULL past the last. */
const karst_schema *karst_archetype_schema(int32_t index);

/* The modifiers that suit an archetype, in turn; NULL past the last. */
const karst_schema *karst_modifier_schema(const karst_schema *archetype, int32_t index);

/* An archetype or, given one, a modifier that suits it. NULL if there is none of that name. */
const karst_schema *karst_op_named(const karst_schema *archetype, const char *name);

#endif

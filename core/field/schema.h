/* These help to write the parameter tables, which alone drive the layout reader, validation and the
 * recipe. A schema's `check` gets the height of its strate in voxels, or 0 outside one. */
#ifndef KARST_FIELD_SCHEMA_H
#define KARST_FIELD_SCHEMA_H

#include <stdbool.h>

#include "core/karst_recipe.h"

/* These make table constants of decimals, rounded to nearest as the layout reader rounds them. */
#define KARST_LENGTH(voxels) ((voxels)*KARST_UNIT)
#define KARST_PERCENT(percent) (((percent)*KARST_RATIO_ONE + 50) / 100)

#define KARST_COUNT_OF(array) ((int32_t)(sizeof(array) / sizeof *(array)))

/* It finds an archetype or, given one, a modifier that suits it. It is NULL for an unknown name. */
const karst_schema *karst_op_named(const karst_schema *archetype, const char *name);

#endif

/* The table of a kind of prop. karst_props places them. */
#ifndef KARST_FIELD_PROPS_H
#define KARST_FIELD_PROPS_H

#include "core/field/schema.h"

extern const karst_schema karst_prop_schema;

#endif

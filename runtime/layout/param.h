/* These functions turn one parameter's value from what people write to the integer that is kept,
 * and back. */
#ifndef KARST_RUNTIME_LAYOUT_PARAM_H
#define KARST_RUNTIME_LAYOUT_PARAM_H

#include "core/karst_recipe.h"
#include "runtime/layout/document.h"

karst_status karst_param_read(const karst_document *document, const karst_param *param,
                              const karst_entry *entry, int32_t *value);

/* Returns a value as it is written in a layout, such as "0.5" or "true". The caller must find the
 * name of a biome itself: only "auto" is spelled here. */
karst_phrase karst_param_spell(const karst_param *param, int32_t value,
                               const karst_palette *palette);

/* These turn the value of an expression into a numeric parameter's and back. The first returns
 * false if the parameter does not take it. The second gives one with few decimals. */
bool karst_param_of_value(const karst_param *param, int64_t value, int32_t *kept);
int64_t karst_param_value(const karst_param *param, int32_t kept);

/* Describes what may be written, such as "a whole number from 1 to 8". */
karst_phrase karst_param_allowed(const karst_param *param);

/* Fails with "KEY must be ALLOWED, not VALUE", followed by `advice`. */
karst_status karst_entry_refuse(const karst_document *document, const karst_entry *entry,
                                const char *allowed, const char *advice);

/* Makes room for lines that parameters refer to, in front of any others of those and of the first
 * strate, and returns where. */
karst_line *karst_lines_insert(karst_line *lines, int32_t *count, int32_t added);

#endif

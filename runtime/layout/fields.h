/* Reads the mappings of a request that people wrote, in JSON or YAML. Lengths are written in voxels
 * and kept in 1/256 voxel.
 *
 * After the first fault every call does nothing, so a caller looks at the document's problem once,
 * at the end. A key that is left out, or null, leaves its value as it was. */
#ifndef KARST_RUNTIME_LAYOUT_FIELDS_H
#define KARST_RUNTIME_LAYOUT_FIELDS_H

#include "core/karst_recipe.h"
#include "core/karst_world.h"
#include "runtime/layout/document.h"

typedef struct karst_fields {
    const karst_document *document;
    const karst_item *mapping;
    const char *what; /* This names the mapping in messages, as in "a query". */
} karst_fields;

/* Reads the text, and opens its root. The caller frees the document. */
karst_fields karst_fields_of_text(karst_document *document, const void *text, size_t size,
                                  const char *what, const char *const *keys);

/* Refuses an item that is no mapping, or has a key that `keys` lacks. That list ends with NULL. */
karst_fields karst_fields_open(const karst_document *document, const karst_item *item,
                               const char *what, const char *const *keys);

bool karst_fields_failed(const karst_fields *in);

/* Fails at the mapping's place, unless something has failed already. */
void karst_fields_fail(const karst_fields *in, karst_status status, const char *message);

bool karst_fields_has(const karst_fields *in, const char *key);
void karst_fields_require(const karst_fields *in, const char *key);

/* Reads a number from `min` to `max`, and stores it times `scale`, rounded. */
void karst_fields_number(const karst_fields *in, const char *key, int32_t scale, int32_t min,
                         int32_t max, int32_t *value);

/* Reads three numbers, and stores them times `scale`. The caller checks that they lie in the
 * world. */
void karst_fields_triple(const karst_fields *in, const char *key, int32_t scale,
                         karst_point *value);

void karst_fields_unsigned(const karst_fields *in, const char *key, uint64_t *value);
void karst_fields_switch(const karst_fields *in, const char *key, bool *value);

/* Reads any entry as a layout's parameter would be read. */
void karst_fields_param(const karst_fields *in, const karst_entry *entry, const karst_param *param,
                        int32_t *value);

/* The text lives in the document. */
void karst_fields_text(const karst_fields *in, const char *key, const char **text);

/* Reads one of `names`, a list that ends with NULL, and stores its index. */
void karst_fields_choice(const karst_fields *in, const char *key, const char *const *names,
                         int32_t *index);

/* Returns NULL if the key is left out, or its value is no list. */
const karst_item *karst_fields_list(const karst_fields *in, const char *key);

#endif

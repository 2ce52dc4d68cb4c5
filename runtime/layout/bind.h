/* These functions bind the mappings and lists of a document to parameter tables. They do not know
 * what a layout holds, so a new list of tables needs only a function that reads one element.
 *
 * `what` names a mapping in messages, as in "a layout". */
#ifndef KARST_RUNTIME_LAYOUT_BIND_H
#define KARST_RUNTIME_LAYOUT_BIND_H

#include "core/karst_recipe.h"
#include "runtime/layout/document.h"

/* Sets the values that `mapping` gives in `nodes`, whose tables share its keys. The caller reads
 * the entries named by `own_keys`; any other key is refused. Both arrays end with NULL. */
karst_status karst_bind_nodes(const karst_document *document, const karst_item *mapping,
                              const char *what, const char *const *own_keys,
                              karst_node *const *nodes);

/* These are a strate's own table and defaults, as a layout has them beside one archetype. */
typedef struct karst_strate_table {
    karst_schema schema;
    karst_param params[KARST_PARAMS_MAX];
} karst_strate_table;

/* Where the archetype's `height` is that of its ground, the strate's is called `thickness`, and the
 * strate has no landing unless it asks for one. */
void karst_strate_table_for(karst_strate_table *table, const karst_schema *archetype);

/* Finds an entry that must be there. */
karst_status karst_bind_required(const karst_document *document, const karst_item *mapping,
                                 const char *what, const char *key, const karst_entry **entry);

/* Checks that the value is a list of `min` to `max` mappings. */
karst_status karst_bind_list(const karst_document *document, const karst_entry *entry, size_t min,
                             size_t max);

/* Starts `node`, at its defaults, from the op that the value names: a modifier that suits `host`,
 * or an archetype if that is NULL. */
karst_status karst_bind_op(const karst_document *document, const karst_entry *entry,
                           const karst_schema *host, karst_node *node);

/* Copies a value that is valid by karst_name_valid. */
karst_status karst_bind_name(const karst_document *document, const karst_entry *entry,
                             char name[KARST_NAME_SIZE]);

#endif

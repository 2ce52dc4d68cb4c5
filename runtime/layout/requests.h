/* These functions read the edits and queries that people write, in JSON or YAML. `file_name` names
 * the text in messages. The caller frees what was appended, after a failure too. */
#ifndef KARST_RUNTIME_LAYOUT_REQUESTS_H
#define KARST_RUNTIME_LAYOUT_REQUESTS_H

#include "proto/edits/edit.h"

karst_status karst_edit_read(const char *file_name, const void *text, size_t size,
                             karst_legend legend, karst_edit_request *edit, karst_problem *problem);

/* It reads {"queries": [...]}, and appends a karst_query2 for each. */
karst_status karst_queries_read(const char *file_name, const void *text, size_t size,
                                karst_buffer *queries, karst_problem *problem);

#endif

/* These functions read a small file whole. */
#ifndef KARST_BASE_FILES_H
#define KARST_BASE_FILES_H

#include <stdio.h>

#include "base/buffer.h"
#include "base/problem.h"

/* Both fill an empty buffer, which the caller frees after a failure too. A NUL follows the content,
 * which the size does not count. */
karst_status karst_file_read(const char *path, size_t limit, karst_buffer *content,
                             karst_problem *problem);
karst_status karst_file_read_open(FILE *file, const char *name, size_t limit, karst_buffer *content,
                                  karst_problem *problem);

#endif

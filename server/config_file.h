/* A configuration file is YAML, with a `key: value` line for each setting. */
#ifndef KARSTD_CONFIG_FILE_H
#define KARSTD_CONFIG_FILE_H

#include <stdbool.h>

#include "base/problem.h"

/* A list's items come with commas between them. */
typedef karst_status karstd_take_pair(void *context, const char *key, const char *value,
                                      bool is_list, karst_problem *problem);

/* Gives each pair to `take`. Any problem, its own too, gains the prefix "PATH:LINE:COLUMN: ". */
karst_status karstd_config_file_read(const char *path, karstd_take_pair *take, void *context,
                                     karst_problem *problem);

#endif

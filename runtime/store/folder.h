/* The data folder. */
#ifndef KARST_RUNTIME_STORE_FOLDER_H
#define KARST_RUNTIME_STORE_FOLDER_H

#include "server/config.h"

typedef struct karstd_path {
    char text[KARSTD_PATH_SIZE + 64];
} karstd_path;

karstd_path karstd_path_in(const char *folder, const char *name);

/* Creates the folder and its parents if need be, and keeps other servers out of it until the
 * descriptor `lock` is closed. */
karst_status karstd_folder_claim(const char *folder, int *lock, karst_problem *problem);

/* Not 0, and the same each time that this machine serves this folder. */
uint64_t karstd_folder_node(const char *folder);

#endif

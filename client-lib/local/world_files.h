/* These functions move a world between a client's server and a world file, a message at a time. */
#ifndef KARST_CLIENT_LOCAL_WORLD_FILES_H
#define KARST_CLIENT_LOCAL_WORLD_FILES_H

#include "client-lib/local/waiter.h"
#include "proto/edits/world_file.h"

/* This makes the world `name`, which it describes in `made` without any of its pointers. A world
 * that has the name already is no error if it is equal to the file's. */
karst_status karst_import(karst_waiter *waiter, karst_world_file *file, const char *name,
                          karst_world_info *made);

/* This writes the whole file, and gives the revision that it holds. With `is_alone`, nobody else
 * can edit the world meanwhile. */
karst_status karst_export(karst_waiter *waiter, const char *name, bool is_alone,
                          karst_world_file *file, uint64_t *revision);

#endif

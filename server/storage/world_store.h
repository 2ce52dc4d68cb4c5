/* worlds.db. A change is on disk when its call returns. One thread at a time may use a store. */
#ifndef KARSTD_STORAGE_WORLD_STORE_H
#define KARSTD_STORAGE_WORLD_STORE_H

#include "server/worlds/world.h"

typedef struct karstd_world_store karstd_world_store;

/* A new store starts with the world `first`. A file that is foreign, newer or damaged is refused,
 * and left as it is. NULL on failure. */
karstd_world_store *karstd_world_store_open(const char *folder, const karstd_world_def *first,
                                            karst_problem *problem);
void karstd_world_store_close(karstd_world_store *store);

/* Moves the worlds that opening found to the caller, as karstd_world pointers in order of name. */
karst_buffer karstd_world_store_take_worlds(karstd_world_store *store);

/* `*world` is the new world, or NULL if an equal one exists already. */
karst_status karstd_world_store_create(karstd_world_store *store, const karstd_world_def *def,
                                       uint32_t max_worlds, karstd_world **world,
                                       karst_problem *problem);

karst_status karstd_world_store_delete(karstd_world_store *store, const char *name,
                                       karst_problem *problem);

#endif

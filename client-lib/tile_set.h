/* A tile set holds the tiles that a stream shows, by key. A zeroed set is empty. */
#ifndef KARST_CLIENT_TILE_SET_H
#define KARST_CLIENT_TILE_SET_H

#include <stdbool.h>

#include "base/table.h"
#include "client-lib/karst_stream.h"
#include "proto/karst.pb-c.h"

typedef struct karst_set_tile {
    karst_shown_tile shown;
    karstd_entry by_key;
    uint64_t batch; /* The batch of this number brought the tile. */
    uint8_t bytes[];
} karst_set_tile;

typedef struct karst_tile_set {
    karstd_table table;
} karst_tile_set;

void karst_tile_set_free(karst_tile_set *set);

/* The caller releases the tile with free(). It is NULL without memory, or if the message is
 * malformed. */
karst_set_tile *karst_set_tile_new(const Karst__V1__Tile *tile);

/* This takes over the tile, and frees any other of its key. */
void karst_tile_set_put(karst_tile_set *set, karst_set_tile *tile);

/* This returns false if there was no such tile. */
bool karst_tile_set_drop(karst_tile_set *set, karst_tile_key key);

karst_set_tile *karst_tile_set_find(const karst_tile_set *set, karst_tile_key key);
karst_set_tile *karst_tile_set_next(const karst_tile_set *set, const karst_set_tile *tile);

/* This fills in the lists, in one allocation that the caller frees. It returns NULL without
 * memory. */
void *karst_tile_set_describe(const karst_tile_set *set, Karst__V1__HeldTiles *held);

#endif

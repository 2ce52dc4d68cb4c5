/* A shelf owns the assets that a client has downloaded, which its terrains borrow. */
#ifndef KARST_CLIENT_SHELF_H
#define KARST_CLIENT_SHELF_H

#include "base/buffer.h"
#include "client-lib/karst.h"
#include "proto/terrain.h"

/* A zeroed shelf is empty. */
typedef struct karst_shelf {
    karst_buffer assets;
} karst_shelf;

/* This returns false if the shelf has all that the recipe names. Otherwise it sets a hash. */
bool karst_shelf_lacks(const karst_shelf *shelf, const void *recipe, size_t recipe_size,
                       uint8_t hash[KARST_HASH_SIZE]);

/* This takes over an asset, after a failure too. It returns false without memory. */
bool karst_shelf_add(karst_shelf *shelf, karst_asset asset);

/* This is karst_terrain_new with the shelf's assets. */
karst_terrain *karst_shelf_terrain(const karst_shelf *shelf, const karst_world_info *world,
                                   karst_problem *problem);

/* This frees the assets that a terrain does not use. With NULL it leaves the shelf empty. */
void karst_shelf_keep_only(karst_shelf *shelf, const karst_terrain *terrain);

#endif

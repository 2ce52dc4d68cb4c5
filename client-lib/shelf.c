#include "client-lib/shelf.h"

#include <stdlib.h>
#include <string.h>

static const karst_asset *find(const karst_asset *assets, size_t count, const uint8_t *hash)
{
    for (size_t i = 0; i < count; i++) {
        if (memcmp(assets[i].hash, hash, KARST_HASH_SIZE) == 0)
            return &assets[i];
    }
    return NULL;
}

static size_t count_of(const karst_shelf *shelf)
{
    return shelf->assets.size / sizeof(karst_asset);
}

bool karst_shelf_lacks(const karst_shelf *shelf, const void *recipe, size_t recipe_size,
                       uint8_t hash[KARST_HASH_SIZE])
{
    karst_asset named[KARST_ASSETS_MAX];
    int32_t count = recipe ? karst_recipe_assets(recipe, recipe_size, named) : 0;
    for (int32_t i = 0; i < count; i++) {
        memcpy(hash, named[i].hash, KARST_HASH_SIZE);
        if (!find((const void *)shelf->assets.bytes, count_of(shelf), hash))
            return true;
    }
    return false;
}

bool karst_shelf_add(karst_shelf *shelf, karst_asset asset)
{
    if (karst_buffer_append(&shelf->assets, &asset, sizeof asset))
        return true;
    free((void *)asset.bytes);
    return false;
}

karst_terrain *karst_shelf_terrain(const karst_shelf *shelf, const karst_world_info *world,
                                   karst_problem *problem)
{
    return karst_terrain_with_assets(world->seed, world->recipe, world->recipe_size,
                                     (const void *)shelf->assets.bytes, (int32_t)count_of(shelf),
                                     problem);
}

void karst_shelf_keep_only(karst_shelf *shelf, const karst_terrain *terrain)
{
    karst_asset named[KARST_ASSETS_MAX], *held = (void *)shelf->assets.bytes;
    int32_t count = terrain ? karst_recipe_assets(terrain->recipe, terrain->recipe_size, named) : 0;
    size_t kept = 0;
    for (size_t i = 0; i < count_of(shelf); i++) {
        if (count > 0 && find(named, (size_t)count, held[i].hash))
            held[kept++] = held[i];
        else
            free((void *)held[i].bytes);
    }
    shelf->assets.size = kept * sizeof *held;
    if (kept == 0)
        karst_buffer_free(&shelf->assets);
}

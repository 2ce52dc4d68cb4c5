#include "client-lib/tile_set.h"

#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/numbers.h"

karst_set_tile *karst_set_tile_new(const Karst__V1__Tile *tile)
{
    karst_tile_key key = {(int32_t)tile->lod, tile->x, tile->y, tile->z};
    bool is_air = tile->state == KARST__V1__TILE_STATE__TILE_AIR;
    if (karst_tile_check(key) != KARST_OK ||
        (!is_air && (tile->hash.len != KARST_ID_SIZE || tile->data.len == 0)))
        return NULL;
    karst_set_tile *made = malloc(sizeof *made + tile->data.len);
    if (!made)
        return NULL;
    karst_tile_data *data = &made->shown.data;
    made->shown = (karst_shown_tile){{sizeof *data, KARST_PRODUCT_PACKED, key,
                                      (karst_tile_state)tile->state, .revision = tile->revision},
                                     tile->skirts & KARST_SKIRTS_ALL};
    if (is_air)
        return made;
    memcpy(data->hash, tile->hash.data, KARST_ID_SIZE);
    data->bytes = memcpy(made->bytes, tile->data.data, tile->data.len);
    data->byte_count = (uint32_t)tile->data.len;
    data->plain_byte_count = tile->size;
    return made;
}

static size_t bucket_of(const karst_tile_set *set, karst_tile_key key)
{
    return (size_t)karst_reseed_pair(karst_reseed_pair(0, key.lod, key.x), key.y, key.z) &
           (set->bucket_count - 1);
}

static karst_set_tile **place_of(const karst_tile_set *set, karst_tile_key key)
{
    karst_set_tile **place = &set->buckets[bucket_of(set, key)];
    while (*place && memcmp(&(*place)->shown.data.key, &key, sizeof key) != 0)
        place = &(*place)->next;
    return place;
}

karst_set_tile *karst_tile_set_find(const karst_tile_set *set, karst_tile_key key)
{
    return set->buckets ? *place_of(set, key) : NULL;
}

karst_set_tile *karst_tile_set_next(const karst_tile_set *set, const karst_set_tile *tile)
{
    karst_set_tile *next = tile ? tile->next : NULL;
    for (size_t i = tile ? bucket_of(set, tile->shown.data.key) + 1 : 0;
         !next && i < set->bucket_count; i++)
        next = set->buckets[i];
    return next;
}

bool karst_tile_set_drop(karst_tile_set *set, karst_tile_key key)
{
    karst_set_tile *tile = karst_tile_set_find(set, key);
    if (!tile)
        return false;
    *place_of(set, key) = tile->next;
    set->count--;
    free(tile);
    return true;
}

void karst_tile_set_put(karst_tile_set *set, karst_set_tile *tile)
{
    tile->shown.is_update |= karst_tile_set_drop(set, tile->shown.data.key);
    tile->next = NULL;
    *place_of(set, tile->shown.data.key) = tile;
    set->count++;
}

bool karst_tile_set_reserve(karst_tile_set *set, size_t extra)
{
    karst_tile_set grown = {.bucket_count = set->buckets ? set->bucket_count : 256};
    while (grown.bucket_count < set->count + extra)
        grown.bucket_count *= 2;
    if (grown.bucket_count == set->bucket_count)
        return true;
    grown.buckets = calloc(grown.bucket_count, sizeof(karst_set_tile *));
    if (!grown.buckets)
        return false;
    for (karst_set_tile *tile = karst_tile_set_next(set, NULL), *next; tile; tile = next) {
        next = karst_tile_set_next(set, tile);
        karst_tile_set_put(&grown, tile);
    }
    free((void *)set->buckets);
    *set = grown;
    return true;
}

void karst_tile_set_free(karst_tile_set *set)
{
    for (karst_set_tile *tile = karst_tile_set_next(set, NULL), *next; tile; tile = next) {
        next = karst_tile_set_next(set, tile);
        free(tile);
    }
    free((void *)set->buckets);
}

void *karst_tile_set_describe(const karst_tile_set *set, Karst__V1__HeldTiles *held)
{
    size_t count = set->count, i = 0;
    held->hashes =
        malloc(count * (sizeof(uint64_t) + sizeof(karst_tile_key) + sizeof(uint32_t) + 1) + 1);
    if (!held->hashes)
        return NULL;
    held->keys = (int32_t *)(held->hashes + count);
    held->sizes = (uint32_t *)(held->keys + 4 * count);
    held->skirts = (ProtobufCBinaryData){count, (uint8_t *)(held->sizes + count)};
    held->n_hashes = held->n_sizes = count;
    held->n_keys = 4 * count;
    for (const karst_set_tile *tile = NULL; (tile = karst_tile_set_next(set, tile)); i++) {
        memcpy(held->keys + 4 * i, &tile->shown.data.key, sizeof(karst_tile_key));
        held->hashes[i] = karst_load64(tile->shown.data.hash);
        held->sizes[i] = tile->shown.data.plain_byte_count;
        held->skirts.data[i] = (uint8_t)tile->shown.skirt_mask;
    }
    return held->hashes;
}

#include "client-lib/tile_set.h"

#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/list.h"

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
    karst_tile_product product = tile->is_bundle ? KARST_PRODUCT_BUNDLE : KARST_PRODUCT_PACKED;
    made->shown = (karst_shown_tile){
        {sizeof *data, product, key, (karst_tile_state)tile->state, .revision = tile->revision},
        tile->skirts & KARST_SKIRTS_ALL};
    if (is_air)
        return made;
    memcpy(data->hash, tile->hash.data, KARST_ID_SIZE);
    data->bytes = memcpy(made->bytes, tile->data.data, tile->data.len);
    data->byte_count = (uint32_t)tile->data.len;
    data->plain_byte_count = tile->size;
    return made;
}

static karst_set_tile *tile_of(karstd_entry *entry)
{
    return entry ? KARSTD_OWNER(entry, karst_set_tile, by_key) : NULL;
}

karst_set_tile *karst_tile_set_find(const karst_tile_set *set, karst_tile_key key)
{
    return tile_of(karstd_table_find(&set->table, &key));
}

karst_set_tile *karst_tile_set_next(const karst_tile_set *set, const karst_set_tile *tile)
{
    return tile_of(karstd_table_next(&set->table, tile ? &tile->by_key : NULL));
}

bool karst_tile_set_drop(karst_tile_set *set, karst_tile_key key)
{
    karst_set_tile *tile = karst_tile_set_find(set, key);
    if (!tile)
        return false;
    karstd_table_remove(&set->table, &tile->by_key);
    free(tile);
    return true;
}

void karst_tile_set_put(karst_tile_set *set, karst_set_tile *tile)
{
    tile->shown.is_update |= karst_tile_set_drop(set, tile->shown.data.key);
    set->table.key_size = sizeof(karst_tile_key);
    karstd_table_add(&set->table, &tile->by_key, &tile->shown.data.key);
}

void karst_tile_set_free(karst_tile_set *set)
{
    for (karst_set_tile *tile = karst_tile_set_next(set, NULL), *next; tile; tile = next) {
        next = karst_tile_set_next(set, tile);
        free(tile);
    }
    karstd_table_free(&set->table);
}

void *karst_tile_set_describe(const karst_tile_set *set, Karst__V1__HeldTiles *held)
{
    size_t count = set->table.count, i = 0;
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

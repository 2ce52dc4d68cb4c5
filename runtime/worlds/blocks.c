#include "runtime/worlds/blocks.h"

#include "base/process.h"
#include "core/karst_store.h"

void karstd_blocks_init(karstd_blocks *blocks)
{
    karstd_must_succeed(uv_mutex_init(&blocks->lock));
    karstd_table_init(&blocks->by_key, sizeof(karst_zone_key));
    karstd_link_init(&blocks->all);
}

void karstd_blocks_free(karstd_blocks *blocks)
{
    for (karstd_link *link; (link = karstd_list_pop(&blocks->all));)
        free(KARSTD_OWNER(link, karstd_block, link));
    karstd_table_free(&blocks->by_key);
    uv_mutex_destroy(&blocks->lock);
}

/* The origin lies within a block, and not where eight meet, since many games start there. */
static int32_t start_of(int32_t zone)
{
    return zone - (int32_t)((uint32_t)(zone + 1) % KARSTD_BLOCK_SIDE);
}

karst_zone_key karstd_block_start(karst_zone_key zone)
{
    return (karst_zone_key){karst_zone_holder(zone).lod, start_of(zone.x), start_of(zone.y),
                            start_of(zone.z)};
}

karst_zone_key karstd_block_zone(const karstd_block *block, int index)
{
    karst_zone_key first = block->first;
    return (karst_zone_key){first.lod, first.x + index % KARSTD_BLOCK_SIDE,
                            first.y + index / KARSTD_BLOCK_SIDE % KARSTD_BLOCK_SIDE,
                            first.z + index / KARSTD_BLOCK_SIDE / KARSTD_BLOCK_SIDE};
}

karstd_block *karstd_blocks_find(const karstd_blocks *blocks, karst_zone_key zone)
{
    karst_zone_key first = karstd_block_start(zone);
    karstd_entry *found = karstd_table_find(&blocks->by_key, &first);
    return found ? KARSTD_OWNER(found, karstd_block, by_key) : NULL;
}

void karstd_blocks_remove(karstd_blocks *blocks, karstd_block *block)
{
    karstd_table_remove(&blocks->by_key, &block->by_key);
    karstd_link_remove(&block->link);
    blocks->has_changed = true;
    free(block);
}

bool karstd_blocks_use(karstd_blocks *blocks, karst_zone_key zone, uint64_t serial)
{
    uv_mutex_lock(&blocks->lock);
    karstd_block *block = karstd_blocks_find(blocks, zone);
    if (!block) {
        block = karstd_alloc(sizeof *block);
        *block = (karstd_block){karstd_block_start(zone), .since = UINT64_MAX};
        karstd_table_add(&blocks->by_key, &block->by_key, &block->first);
        karstd_list_append(&blocks->all, &block->link);
        blocks->has_changed = true;
    }
    block->is_used = true;
    bool is_there = block->since <= serial;
    uv_mutex_unlock(&blocks->lock);
    return is_there;
}

void karstd_bricks_of_tile(karst_tile_key tile, int32_t lod, karst_brick_key *first,
                           karst_brick_key *last)
{
    int32_t step = 2 << (tile.lod - lod);
    *first = (karst_brick_key){lod, step * tile.x, step * tile.y, step * tile.z};
    *last = (karst_brick_key){lod, first->x + step, first->y + step, first->z + step};
}

bool karstd_blocks_use_tile(karstd_blocks *blocks, karst_tile_key tile, int32_t lod,
                            uint64_t serial)
{
    karst_brick_key first, last;
    karstd_bricks_of_tile(tile, lod, &first, &last);
    karst_zone_key low = karstd_block_start(karst_zone_of(first));
    karst_zone_key high = karstd_block_start(karst_zone_of(last));
    bool is_there = true;
    for (int32_t z = low.z; z <= high.z; z += KARSTD_BLOCK_SIDE)
        for (int32_t y = low.y; y <= high.y; y += KARSTD_BLOCK_SIDE)
            for (int32_t x = low.x; x <= high.x; x += KARSTD_BLOCK_SIDE)
                is_there &= karstd_blocks_use(blocks, (karst_zone_key){lod, x, y, z}, serial);
    return is_there;
}

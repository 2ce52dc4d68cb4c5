/* This file keeps the triangles that a walk has come near. A block is sampled when first touched,
 * and each of its columns is meshed when first touched. */
#include "core/query/footing.h"

enum {
    COLUMNS = KARST_BLOCK_CELLS * KARST_BLOCK_CELLS,
    NOT_MESHED = 0xff,
    COLUMN_FACETS_MAX = KARST_BLOCK_CELLS * KARST_CELL_TRIANGLES
};

typedef struct karst_facet_block {
    struct karst_facet_block *next;
    uint32_t offsets[COLUMNS]; /* Each column's facets start this many bytes into the pool. */
    uint8_t counts[COLUMNS];
    karst_block block; /* Without a surface, its samples take no room. */
} karst_facet_block;

void karst_facets_clear(karst_facet_cache *cache)
{
    for (int32_t i = 0; i < KARST_FACET_BUCKETS; i++)
        cache->buckets[i] = NULL;
    cache->last = NULL;
    cache->used = 0;
}

static void *free_room(karst_facet_cache *cache)
{
    return (uint8_t *)cache->pool + cache->used;
}

static void take_room(karst_facet_cache *cache, size_t size)
{
    cache->used += (size + sizeof *cache->pool - 1) & ~(sizeof *cache->pool - 1);
}

static bool is_block_at(const karst_facet_block *entry, const int32_t at[3])
{
    return entry->block.at[0] == at[0] && entry->block.at[1] == at[1] &&
           entry->block.at[2] == at[2];
}

static karst_facet_block *find_block(karst_facet_cache *cache, const karst_probe *probe,
                                     const int32_t at[3])
{
    karst_facet_block **bucket =
        &cache->buckets[(at[0] & 15) + 16 * (at[1] & 15) + 256 * (at[2] & 3)];
    for (karst_facet_block *entry = *bucket; entry; entry = entry->next)
        if (is_block_at(entry, at))
            return entry;
    karst_facet_block *entry = free_room(cache);
    memcpy(entry->block.at, at, sizeof entry->block.at);
    karst_block_fill(probe, &entry->block);
    bool has_surface = entry->block.state == KARST_TILE_SURFACE;
    memset(entry->counts, has_surface ? NOT_MESHED : 0, sizeof entry->counts);
    take_room(cache, sizeof *entry - (has_surface ? 0 : sizeof entry->block.samples));
    entry->next = *bucket;
    *bucket = entry;
    return entry;
}

static karst_facet facet_of(const karst_triangle *triangle)
{
    karst_facet facet = {.low = {INT16_MAX, INT16_MAX, INT16_MAX}};
    /* Scaling keeps the root precise for a sliver. */
    karst_point normal = karst_triangle_normal(triangle);
    int64_t length = karst_max64(karst_sqrt64((uint64_t)karst_dot(normal, normal) << 20), 1);
    int64_t inverse = (INT64_C(1) << 54) / length;
    for (int axis = 0; axis < 3; axis++) {
        facet.normal[axis] = (int16_t)(karst_component(normal, axis) * inverse / (1 << 30));
        for (int i = 0; i < 3; i++) {
            int16_t value = (int16_t)karst_component(triangle->corners[i], axis);
            facet.corners[i][axis] = value;
            facet.low[axis] = (int16_t)karst_min(facet.low[axis], value);
            facet.high[axis] = (int16_t)karst_max(facet.high[axis], value);
        }
    }
    return facet;
}

static uint8_t mesh_column(const karst_block *block, const int32_t voxel[3], karst_facet *facets)
{
    enum {
        ABOVE = KARST_BLOCK_SIDE * KARST_BLOCK_SIDE
    };
    int32_t bottom = block->at[2] * KARST_BLOCK_CELLS;
    karst_cell cell = {{voxel[0], voxel[1], bottom}};
    karst_point origin = {(int64_t)voxel[0] * KARST_UNIT, (int64_t)voxel[1] * KARST_UNIT,
                          (int64_t)bottom * KARST_UNIT};
    const int16_t *at = karst_block_sample(block, cell.voxel);
    uint32_t some_rock = 0, all_rock = 0; /* They have a bit for each level of four samples. */
    for (int32_t z = 0; z < KARST_BLOCK_SIDE; z++, at += ABOVE) {
        const int16_t *next = at + KARST_BLOCK_SIDE;
        some_rock |= (uint32_t)((at[0] | at[1] | next[0] | next[1]) < 0) << z;
        all_rock |= (uint32_t)((at[0] & at[1] & next[0] & next[1]) < 0) << z;
    }
    uint32_t crossed = (some_rock | some_rock >> 1) & ~(all_rock & all_rock >> 1) & 0xffff;
    uint8_t count = 0;
    for (; crossed; crossed &= crossed - 1) {
        cell.voxel[2] = bottom + karst_lowest_bit(crossed);
        karst_block_cell(block, origin, &cell);
        for (int32_t i = 0; i < cell.count; i++)
            facets[count++] = facet_of(&cell.triangles[i]);
    }
    return count;
}

karst_facets karst_facets_at(karst_facet_cache *cache, const karst_probe *probe,
                             const int32_t voxel[3])
{
    const int32_t at[3] = {voxel[0] >> 4, voxel[1] >> 4, voxel[2] >> 4};
    if (cache->used + sizeof(karst_facet_block) + (COLUMN_FACETS_MAX + 1) * sizeof(karst_facet) >
        sizeof cache->pool)
        karst_facets_clear(cache);
    if (!cache->last || !is_block_at(cache->last, at))
        cache->last = find_block(cache, probe, at);
    karst_facet_block *entry = cache->last;
    int32_t column = (voxel[0] & 15) + KARST_BLOCK_CELLS * (voxel[1] & 15);
    if (entry->counts[column] == 0)
        return (karst_facets){NULL, 0};
    if (entry->counts[column] == NOT_MESHED) {
        entry->offsets[column] = (uint32_t)cache->used;
        entry->counts[column] = mesh_column(&entry->block, voxel, free_room(cache));
        take_room(cache, entry->counts[column] * sizeof(karst_facet));
    }
    const void *facets = (uint8_t *)cache->pool + entry->offsets[column];
    return (karst_facets){facets, entry->counts[column]};
}

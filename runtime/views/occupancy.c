#include "runtime/views/occupancy.h"

#include <string.h>

#include "base/bytes.h"
#include "base/process.h"

enum {
    ROWS = KARST_TILE_CELLS * KARST_TILE_CELLS,
    CACHE_SHARE = 8, /* The cache is the size of that of tiles, divided by this. */
    CACHE_BYTES_LEAST = 4 << 20,
    SURVEY_TILES = 4096
};

void karstd_occupancy_cache_init(karstd_occupancy_cache *cache, const karstd_settings *settings)
{
    size_t capacity = ((size_t)settings->memory_cache_mb << 20) / CACHE_SHARE;
    karstd_must_succeed(uv_mutex_init(&cache->lock));
    cache->survey_tiles = SURVEY_TILES;
    memset(cache->all_rock, 0xff, sizeof cache->all_rock);
    karstd_memory_cache_init(&cache->memory,
                             capacity > CACHE_BYTES_LEAST ? capacity : CACHE_BYTES_LEAST, NULL);
}

void karstd_occupancy_cache_free(karstd_occupancy_cache *cache)
{
    karstd_memory_cache_free(&cache->memory);
    uv_mutex_destroy(&cache->lock);
}

static karst_tile_state fill_rows(const int16_t *brick, uint32_t rows[ROWS])
{
    uint32_t any = 0, all = UINT32_MAX;
    for (int32_t i = 0; i < ROWS; i++) {
        int32_t y = i % KARST_TILE_CELLS + 1, z = i / KARST_TILE_CELLS + 1;
        const int16_t *samples = &brick[(z * KARST_BRICK_SIDE + y) * KARST_BRICK_SIDE + 1];
        uint8_t stops[KARST_TILE_CELLS];
        for (int x = 0; x < KARST_TILE_CELLS; x++)
            stops[x] = samples[x] < 0;
        uint32_t row = 0;
        /* The product gathers the low bits of eight bytes in its top byte. */
        for (int x = 0; x < KARST_TILE_CELLS; x += 8)
            row |= (uint32_t)(karst_load64(stops + x) * UINT64_C(0x0102040810204080) >> 56) << x;
        rows[i] = row;
        any |= row;
        all &= row;
    }
    return !any ? KARST_TILE_AIR : all == UINT32_MAX ? KARST_TILE_SOLID : KARST_TILE_SURFACE;
}

static karst_status make(const karstd_revision *revision, const karstd_tile_id *id,
                         karstd_tile **tile)
{
    karst_codec *codec = revision->worker->codec;
    karst_scratch *scratch = karst_codec_scratch(codec);
    uint32_t rows[ROWS];
    karstd_tile_head head = {*id,
                             .state = karst_tile_prove(revision->terrain.plan, scratch, id->key)};
    if (head.state == KARST_TILE_UNKNOWN) {
        int16_t *brick = (void *)karst_buffer_reserve(karst_codec_buffer(codec), KARST_BRICK_BYTES);
        karst_status status = brick ? karst_tile_density(revision->terrain.plan, scratch, id->key,
                                                         KARST_NO_PROOFS, brick)
                                    : KARST_ERR_NO_MEMORY;
        if (status != KARST_OK)
            return status;
        head.state = fill_rows(brick, rows);
    }
    /* A brick that could not be read has passed for undug ground, which must reach no cache. */
    if (revision->cursor.status != KARST_OK)
        return revision->cursor.status;
    *tile = karstd_tile_new(
        &head, (karst_bytes){(void *)rows, head.state == KARST_TILE_SURFACE ? sizeof rows : 0});
    return *tile ? KARST_OK : KARST_ERR_NO_MEMORY;
}

/* Returns a new reference, or NULL after a failure or a refusal. */
static karstd_tile *fetch(karstd_occupancy_reader *reader, karst_tile_key key)
{
    karstd_occupancy_cache *cache = reader->cache;
    karstd_tile_id id = {.key = key};
    memcpy(id.ground, reader->revision->terrain.id, sizeof id.ground);
    karstd_cursor_identify(&reader->revision->cursor, key, false, id.ground);
    uv_mutex_lock(&cache->lock);
    karstd_tile *tile = karstd_memory_cache_find(&cache->memory, &id);
    if (tile)
        karstd_tile_retain(tile);
    uv_mutex_unlock(&cache->lock);
    if (tile)
        return tile;
    if (reader->allowance > 0)
        reader->allowance--;
    else
        reader->has_refused = karstd_job_should_pause(reader->job);
    if (reader->has_refused || (reader->status = make(reader->revision, &id, &tile)) != KARST_OK)
        return NULL;
    reader->made++;
    uv_mutex_lock(&cache->lock);
    if (!karstd_memory_cache_find(&cache->memory, &id))
        karstd_memory_cache_add(&cache->memory, tile);
    uv_mutex_unlock(&cache->lock);
    return tile;
}

const uint32_t *karstd_occupancy_read(karstd_occupancy_reader *reader, karst_tile_key key)
{
    uint32_t hash =
        (uint32_t)key.x + 7 * (uint32_t)key.y + 49 * (uint32_t)key.z + 197 * (uint32_t)key.lod;
    karstd_tile **slot = &reader->slots[hash % KARSTD_OCCUPANCY_SLOTS];
    reader->reads += !reader->has_refused;
    if (!*slot || memcmp(&(*slot)->head.id.key, &key, sizeof key) != 0) {
        if (reader->status != KARST_OK || reader->has_refused || karst_tile_check(key) != KARST_OK)
            return NULL;
        karstd_tile_release(*slot);
        *slot = fetch(reader, key);
    }
    if (!*slot || (*slot)->head.state == KARST_TILE_AIR)
        return NULL;
    return (*slot)->size ? (const void *)(*slot)->bytes : reader->cache->all_rock;
}

void karstd_occupancy_reader_close(karstd_occupancy_reader *reader)
{
    for (int i = 0; i < KARSTD_OCCUPANCY_SLOTS; i++)
        karstd_tile_release(reader->slots[i]);
}

/* A finished tile never changes, and the caches and every connection share one copy. */
#ifndef KARST_RUNTIME_STORE_TILE_H
#define KARST_RUNTIME_STORE_TILE_H

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/list.h"
#include "base/table.h"
#include "proto/codec.h"

/* Tiles are made and stored as zstd. The other encodings are made from that, and stay in memory.
 * But a small tile that is first asked for without compression is made and stored as it is, and
 * then zstd is made from that. */
typedef enum karstd_encoding {
    KARSTD_ZSTD,
    KARSTD_IDENTITY,
    KARSTD_GZIP,
    KARSTD_ENCODINGS
} karstd_encoding;

/* Appends the encoded content. Any thread may call it. */
typedef void karstd_encoder(karst_bytes content, karst_buffer *encoded);

typedef struct karstd_form {
    uint16_t product;
    /* Only a product that takes skirts has any, or these two fields of a karst_finish. */
    uint16_t max_error;
    uint8_t finish, skirts;
    uint8_t options;  /* These are bits of KARST_WITH_..., of those that the product takes. */
    uint8_t encoding; /* It is a karstd_encoding. */
} karstd_form;

/* An id holds all that a tile's bytes depend on, so nothing cached is ever stale. It has no
 * padding. */
typedef struct karstd_tile_id {
    /* This is a hash of the runtime's source. A job that is not to be shared has a number of its
     * own here. */
    uint64_t source_hash;
    /* This is the terrain id, or a hash of that and the tile's edits. */
    uint8_t ground[KARST_HASH_SIZE];
    karst_tile_key key;
    karstd_form form;
} karstd_tile_id;

typedef struct karstd_tile_head {
    karstd_tile_id id;
    uint8_t hash[KARST_HASH_SIZE];
    uint32_t plain_size;
    karst_tile_state state;
    uint32_t section_ends[KARST_PACKED_SECTIONS], dense_size; /* They are those of karst_plain. */
} karstd_tile_head;

typedef struct karstd_tile {
    atomic_uint references;
    uint32_t size;         /* This counts `bytes` alone. */
    karstd_entry in_cache; /* This and `by_use` belong to the memory cache. */
    karstd_link by_use;
    /* This and `bytes`, which follow without a gap, are a row of cache.db. */
    karstd_tile_head head;
    uint8_t bytes[];
} karstd_tile;

/* Copies both, and gives the caller the one reference. Returns NULL if there is no memory. */
karstd_tile *karstd_tile_new(const karstd_tile_head *head, karst_bytes bytes);

/* Any thread may call these two. Releasing NULL does nothing. */
karstd_tile *karstd_tile_retain(karstd_tile *tile);
void karstd_tile_release(karstd_tile *tile);

/* Returns the heap memory that the tile takes up. */
size_t karstd_tile_footprint(const karstd_tile *tile);

#endif

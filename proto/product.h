/* The forms in which a tile travels: making, hashing and compressing them, and the way back. */
#ifndef KARST_PROTO_PRODUCT_H
#define KARST_PROTO_PRODUCT_H

#include "base/hash.h"
#include "base/problem.h"
#include "proto/karst.pb-c.h"

enum {
    KARST_PRODUCT_MAX = 6 << 20, /* Every product is at most this long once decompressed. */
    KARST_BRICK_BYTES = 2 * KARST_BRICK_SAMPLES
};

typedef struct karst_bytes {
    const uint8_t *bytes;
    size_t size;
} karst_bytes;

/* A product as it is cached and sent. */
typedef struct karst_sealed {
    karst_tile_state state;
    uint8_t hash[KARST_HASH_SIZE];
    uint32_t plain_size;
    karst_bytes frame; /* One zstd frame. */
} karst_sealed;

/* One thread's scratch, zstd contexts and buffers. A result lives in the codec until the next call
 * of the same function, and may be passed to the other ones. */
typedef struct karst_codec karst_codec;

/* NULL without memory. `isa` must be available. */
karst_codec *karst_codec_new(karst_isa isa);
void karst_codec_free(karst_codec *codec);

/* Makes the codec write frames of raw blocks, for tiles that stay in this process. They cost only a
 * copy, and every decoder takes them. */
void karst_codec_skip_compression(karst_codec *codec);

/* For the core's own calls, such as karst_tile_mesh. karst_product_make uses it too. */
karst_scratch *karst_codec_scratch(karst_codec *codec);

static inline int karst_product_known(Karst__V1__Product product)
{
    return product >= KARST__V1__PRODUCT__PRODUCT_PACKED &&
           product <= KARST__V1__PRODUCT__PRODUCT_DENSITY_PREDICTED;
}

/* A product's canonical bytes. */
typedef struct karst_plain {
    Karst__V1__Product product; /* PRODUCT_UNSET for other bytes to be sealed, such as a .glb. */
    karst_tile_state state;
    karst_bytes content;
    uint32_t section_ends[KARST_PACKED_SECTIONS]; /* Of PRODUCT_PACKED; see karst_packed. */
} karst_plain;

/* Samples and meshes. The result lives only until the scratch's next use. */
karst_status karst_product_make(karst_codec *codec, const karst_plan *plan, karst_tile_key key,
                                Karst__V1__Product product, karst_plain *plain);

/* Hashes and compresses. */
karst_status karst_product_seal(karst_codec *codec, const karst_plain *plain, karst_sealed *sealed);

/* Decompresses, undoes any predictor and checks size and hash. Any frame is safe: a bad one gives
 * KARST_ERR_BAD_TILE. The content is aligned for any type. */
karst_status karst_product_open(karst_codec *codec, Karst__V1__Product product,
                                const karst_sealed *sealed, karst_bytes *content);

#endif

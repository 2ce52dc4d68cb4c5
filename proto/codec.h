/* A codec hashes and compresses the products in which tiles travel, and checks and decompresses
 * them again. runtime/worlds/products.h makes them. */
#ifndef KARST_PROTO_CODEC_H
#define KARST_PROTO_CODEC_H

#include "base/buffer.h"
#include "base/hash.h"
#include "core/karst_kinds.h"

enum {
    KARST_PRODUCT_MAX = 6 << 20, /* Every product is at most this long once decompressed. */
    KARST_BRICK_BYTES = 2 * KARST_BRICK_SAMPLES,
    /* This has the content and the hash of KARST_PRODUCT_DENSITY, but is run through a predictor
     * before it is compressed. */
    KARST_PRODUCT_DENSITY_PREDICTED = 5
};

/* It tells whether KARST_TILE_PRODUCTS lists the number. */
bool karst_is_product(karst_tile_product product);

/* libkarst asks a server for this in place of `product`, since it is smaller on the wire. */
static inline karst_tile_product karst_wire_product(karst_tile_product product)
{
    return product == KARST_PRODUCT_DENSITY ? KARST_PRODUCT_DENSITY_PREDICTED : product;
}

typedef struct karst_bytes {
    const uint8_t *bytes;
    size_t size;
} karst_bytes;

/* It gives the product that holds a packed tile with these bits of KARST_WITH_.... */
static inline karst_tile_product karst_packed_product(uint32_t options)
{
    return options & KARST_BUNDLE_OPTIONS ? KARST_PRODUCT_BUNDLE : KARST_PRODUCT_PACKED;
}

/* These are the parts that a KARST_PRODUCT_BUNDLE may have. */
typedef enum karst_part {
    KARST_PART_GROUND, /* It is a packed tile. */
    KARST_PART_PROPS,  /* It is a Props message. */
    KARST_PART_WATER,  /* It is for karst_water_unpack. */
    KARST_PARTS
} karst_part;

enum {
    KARST_PART_HEAD = 4 /* Each part follows a uint32 of 256 times its size, plus its number. */
};

/* It takes a bundle apart, and leaves the parts that it lacks empty. It returns false if the
 * content is malformed. */
bool karst_split_bundle(karst_bytes content, karst_bytes parts[KARST_PARTS]);

/* This is a product's canonical bytes. */
typedef struct karst_plain {
    karst_tile_product product; /* It is 0 for bytes that are not a tile, such as a snapshot. */
    karst_tile_state state;
    karst_bytes content;
    /* Compression starts afresh at each of these offsets. Those that are not needed are 0. */
    uint32_t section_ends[KARST_PACKED_SECTIONS];
    uint32_t dense_size; /* This many bytes at the start gain nothing from a compressor. */
} karst_plain;

/* This is a product as it is cached and sent. */
typedef struct karst_compressed {
    karst_tile_state state;
    uint8_t hash[KARST_HASH_SIZE];
    uint32_t plain_size;
    karst_bytes frame; /* It is one zstd frame. */
} karst_compressed;

/* A codec holds one thread's scratch, zstd contexts and buffers. A result lives in it until the
 * next call of the same function, and may be passed to the other one. */
typedef struct karst_codec karst_codec;

/* It gives NULL without memory. `isa` must be available. */
karst_codec *karst_codec_new(karst_isa isa);
void karst_codec_free(karst_codec *codec);

/* It makes the codec write frames of raw blocks, for tiles that stay in this process. They cost
 * only a copy, and every decoder takes them. */
void karst_codec_skip_compression(karst_codec *codec);

/* The scratch is for the core's own calls, such as karst_tile_mesh. */
karst_scratch *karst_codec_scratch(karst_codec *codec);

/* It empties and lends a buffer in which to build a product, to spare an allocation per tile. */
karst_buffer *karst_codec_buffer(karst_codec *codec);

karst_status karst_codec_compress(karst_codec *codec, const karst_plain *plain,
                                  karst_compressed *compressed);

/* It decompresses, undoes any predictor, and checks the size and the hash. Any frame is safe: a bad
 * one gives KARST_ERR_BAD_TILE. The content is aligned for any type. */
karst_status karst_codec_decompress(karst_codec *codec, karst_tile_product product,
                                    const karst_compressed *compressed, karst_bytes *content);

#endif

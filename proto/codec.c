#include "proto/codec.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "base/bytes.h"

enum {
    LEVEL = 1,
    /* A section this short does not earn its own entropy tables. */
    LEAST_SECTION = 128,
    RAW_FRAME_HEADER = 9,
    BLOCK_HEADER = 3
};

struct karst_codec {
    karst_isa isa;
    bool skips_compression;
    karst_scratch *scratch;
    void *scratch_memory;
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    karst_buffer lent, frame, decompressed;
    uint16_t work[2 * KARST_BRICK_SAMPLES];
    uint8_t residuals[KARST_BRICK_BYTES];
};

karst_codec *karst_codec_new(karst_isa isa)
{
    karst_codec *codec = calloc(1, sizeof *codec);
    if (!codec)
        return NULL;
    codec->isa = isa;
    codec->scratch_memory = malloc(karst_scratch_size());
    codec->scratch = karst_scratch_init(codec->scratch_memory, karst_scratch_size(), isa);
    codec->compressor = ZSTD_createCCtx();
    codec->decompressor = ZSTD_createDCtx();
    if (sodium_init() < 0 || !codec->scratch || !codec->compressor || !codec->decompressor) {
        karst_codec_free(codec);
        return NULL;
    }
    ZSTD_CCtx_setParameter(codec->compressor, ZSTD_c_compressionLevel, LEVEL);
    return codec;
}

void karst_codec_free(karst_codec *codec)
{
    if (!codec)
        return;
    karst_buffer_free(&codec->lent);
    karst_buffer_free(&codec->frame);
    karst_buffer_free(&codec->decompressed);
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    free(codec->scratch_memory);
    free(codec);
}

void karst_codec_skip_compression(karst_codec *codec)
{
    codec->skips_compression = true;
}

karst_scratch *karst_codec_scratch(karst_codec *codec)
{
    return codec->scratch;
}

karst_buffer *karst_codec_buffer(karst_codec *codec)
{
    codec->lent.size = 0;
    return &codec->lent;
}

/* It gives the product's size in bytes, 0 if that varies, or -1 if the product is not listed. */
static int32_t listed_size(karst_tile_product product)
{
#define ROW(name, constant, number, size) {constant, size},
    static const int32_t rows[][2] = {KARST_TILE_PRODUCTS(ROW)};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (rows[i][0] == product)
            return rows[i][1];
    }
    return -1;
}

bool karst_is_product(karst_tile_product product)
{
    return listed_size(product) >= 0;
}

bool karst_split_bundle(karst_bytes content, karst_bytes parts[KARST_PARTS])
{
    memset(parts, 0, KARST_PARTS * sizeof *parts);
    size_t at = 0;
    while (content.size - at >= KARST_PART_HEAD) {
        uint32_t head = karst_load32(content.bytes + at), part = head & 0xff, size = head >> 8;
        at += KARST_PART_HEAD;
        if (size > content.size - at)
            return false;
        if (part < KARST_PARTS)
            parts[part] = (karst_bytes){content.bytes + at, size};
        at += size;
    }
    return at == content.size;
}

/* ---- Compressing ---- */

/* It writes a zstd frame of raw blocks (RFC 8878, section 3.1.1). libzstd has no call for that. */
static karst_status frame_raw(karst_codec *codec, karst_bytes content, karst_bytes *frame)
{
    size_t blocks = content.size / ZSTD_BLOCKSIZE_MAX + 1;
    uint8_t *start = karst_buffer_reserve(&codec->frame,
                                          RAW_FRAME_HEADER + blocks * BLOCK_HEADER + content.size);
    if (!start)
        return KARST_ERR_NO_MEMORY;
    karst_store32(start, ZSTD_MAGICNUMBER);
    start[4] = 0xa0; /* The frame is a single segment, and its size follows in four bytes. */
    karst_store32(start + 5, (uint32_t)content.size);
    uint8_t *at = start + RAW_FRAME_HEADER;
    size_t left = content.size;
    do {
        size_t size = left < ZSTD_BLOCKSIZE_MAX ? left : ZSTD_BLOCKSIZE_MAX;
        size_t header = size << 3 | (size == left); /* The lowest bit marks the last block. */
        karst_store16(at, (uint16_t)header);
        at[2] = (uint8_t)(header >> 16);
        if (size > 0)
            memcpy(at + BLOCK_HEADER, content.bytes + content.size - left, size);
        at += BLOCK_HEADER + size;
        left -= size;
    } while (left > 0);
    *frame = (karst_bytes){start, (size_t)(at - start)};
    return KARST_OK;
}

/* It writes one frame, with a new block at each of the `cuts` that is not 0. */
static karst_status compress(karst_codec *codec, karst_bytes content,
                             const uint32_t cuts[KARST_PACKED_SECTIONS], karst_bytes *frame)
{
    if (codec->skips_compression)
        return frame_raw(codec, content, frame);
    size_t capacity = ZSTD_compressBound(content.size) + (size_t)KARST_PACKED_SECTIONS * 8;
    ZSTD_outBuffer out = {karst_buffer_reserve(&codec->frame, capacity), capacity, 0};
    ZSTD_inBuffer in = {content.bytes, 0, 0};
    if (!out.dst)
        return KARST_ERR_NO_MEMORY;
    ZSTD_CCtx_reset(codec->compressor, ZSTD_reset_session_only);
    ZSTD_CCtx_setPledgedSrcSize(codec->compressor, content.size);
    size_t pending = 0;
    for (int i = 0; i < KARST_PACKED_SECTIONS && pending == 0; i++) {
        if (cuts[i] >= in.pos + LEAST_SECTION && cuts[i] + LEAST_SECTION <= content.size) {
            in.size = cuts[i];
            pending = ZSTD_compressStream2(codec->compressor, &out, &in, ZSTD_e_flush);
        }
    }
    in.size = content.size;
    /* The output has room for anything, so zstd can only lack memory of its own. */
    if (pending != 0 || ZSTD_compressStream2(codec->compressor, &out, &in, ZSTD_e_end) != 0)
        return KARST_ERR_NO_MEMORY;
    *frame = (karst_bytes){out.dst, out.pos};
    return KARST_OK;
}

karst_status karst_codec_compress(karst_codec *codec, const karst_plain *plain,
                                  karst_compressed *compressed)
{
    compressed->state = plain->state;
    compressed->plain_size = (uint32_t)plain->content.size;
    karst_hash(plain->content.bytes, plain->content.size, compressed->hash);
    if (plain->dense_size > 0 && plain->content.size < plain->dense_size + LEAST_SECTION)
        return frame_raw(codec, plain->content, &compressed->frame);
    if (plain->product != KARST_PRODUCT_DENSITY_PREDICTED)
        return compress(codec, plain->content, plain->section_ends, &compressed->frame);
    static const uint32_t between_planes[KARST_PACKED_SECTIONS] = {KARST_BRICK_SAMPLES};
    karst_density_predict(codec->isa, plain->content.bytes, codec->work, codec->residuals);
    return compress(codec, (karst_bytes){codec->residuals, KARST_BRICK_BYTES}, between_planes,
                    &compressed->frame);
}

/* ---- Decompressing ---- */

static bool size_fits(karst_tile_product product, uint32_t size)
{
    int32_t fixed =
        product == KARST_PRODUCT_DENSITY_PREDICTED ? KARST_BRICK_BYTES : listed_size(product);
    return fixed > 0 ? size == (uint32_t)fixed : size <= KARST_PRODUCT_MAX;
}

karst_status karst_codec_decompress(karst_codec *codec, karst_tile_product product,
                                    const karst_compressed *compressed, karst_bytes *content)
{
    size_t size = compressed->plain_size;
    if (!size_fits(product, compressed->plain_size))
        return KARST_ERR_BAD_TILE;
    uint8_t *bytes = karst_buffer_reserve(&codec->decompressed, size);
    if (!bytes)
        return KARST_ERR_NO_MEMORY;
    bool predicted = product == KARST_PRODUCT_DENSITY_PREDICTED;
    if (ZSTD_decompressDCtx(codec->decompressor, predicted ? codec->residuals : bytes, size,
                            compressed->frame.bytes, compressed->frame.size) != size)
        return KARST_ERR_BAD_TILE;
    if (predicted)
        karst_density_unpredict(codec->isa, codec->residuals, codec->work, bytes);
    uint8_t hash[KARST_HASH_SIZE];
    karst_hash(bytes, size, hash);
    if (memcmp(hash, compressed->hash, sizeof hash) != 0)
        return KARST_ERR_BAD_TILE;
    *content = (karst_bytes){bytes, size};
    return KARST_OK;
}

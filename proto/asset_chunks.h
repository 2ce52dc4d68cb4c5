/* An asset is too large for one message or row, so it travels and is stored in *chunks*. Each is
 * one zstd frame of the next KARST_CHUNK_BYTES of the asset, or of what is left. */
#ifndef KARST_PROTO_ASSET_CHUNKS_H
#define KARST_PROTO_ASSET_CHUNKS_H

#include "base/buffer.h"
#include "base/hash.h"
#include "base/problem.h"
#include "core/karst_asset.h"
#include "proto/karst.pb-c.h"

enum {
    KARST_CHUNK_BYTES = 256 << 10,
    KARST_CHUNK_FRAME_MAX = 260 << 10, /* No chunk takes more than this once it is compressed. */
    KARST_CHUNKS_AT_ONCE = 8           /* One message has at most this many. */
};

static inline uint32_t karst_chunk_count(size_t asset_size)
{
    return (uint32_t)((asset_size + KARST_CHUNK_BYTES - 1) / KARST_CHUNK_BYTES);
}

/* It appends one of the asset's chunks, and returns false without memory. */
bool karst_chunk_pack(const karst_asset *asset, uint32_t index, karst_buffer *frames);

/* It gives a message that borrows the hash, and `count` chunks which lie end to end from `frames`
 * on. Each must be one whole frame. `room` must outlast the message. */
Karst__V1__AssetChunks karst_chunks_message(const karst_asset *asset, uint32_t first,
                                            uint32_t count, const uint8_t *frames, size_t size,
                                            ProtobufCBinaryData room[KARST_CHUNKS_AT_ONCE]);

/* It checks all that can be told of a message without decompressing it. */
karst_status karst_chunks_check(const Karst__V1__AssetChunks *message, karst_problem *problem);

/* It fails with KARST_ERR_NO_ASSET, and a message of the form "the asset HASH is missing". */
karst_status karst_asset_fail(const uint8_t hash[KARST_HASH_SIZE], const char *predicate,
                              karst_problem *problem);

/* An assembly puts an asset together from chunks that are not trusted. The owner sets the asset's
 * hash, and zeroes the rest. */
typedef struct karst_assembly {
    karst_asset asset; /* The owner may take over its bytes, and leave NULL. */
    uint32_t next;     /* This many chunks are there. */
    /* It holds the hash so far. libsodium needs that more aligned than malloc's memory is. */
    uint8_t hashing[sizeof(crypto_generichash_state)];
} karst_assembly;

/* It takes the next chunk of an asset of `size` bytes. After the last, it checks the hash and the
 * contents, and sets the asset's kind. Bad bytes give KARST_ERR_NO_ASSET. */
karst_status karst_assembly_add(karst_assembly *assembly, size_t size, const void *frame,
                                size_t frame_size, karst_problem *problem);

/* It does the same for each chunk of a message, which must be the next ones. */
karst_status karst_assembly_take(karst_assembly *assembly, const Karst__V1__AssetChunks *message,
                                 karst_problem *problem);

static inline bool karst_assembly_is_whole(const karst_assembly *assembly)
{
    return assembly->asset.kind != 0;
}

void karst_assembly_free(karst_assembly *assembly);

#endif

#include "proto/asset_chunks.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    LEVEL = 1 /* Higher levels take several times as long, and gain little on heights. */
};

static size_t plain_size(size_t asset_size, uint32_t index)
{
    size_t left = asset_size - (size_t)index * KARST_CHUNK_BYTES;
    return left < KARST_CHUNK_BYTES ? left : KARST_CHUNK_BYTES;
}

bool karst_chunk_pack(const karst_asset *asset, uint32_t index, karst_buffer *frames)
{
    uint8_t *room = karst_buffer_reserve(frames, KARST_CHUNK_FRAME_MAX);
    if (!room)
        return false;
    size_t size = ZSTD_compress(room, KARST_CHUNK_FRAME_MAX,
                                (const uint8_t *)asset->bytes + (size_t)index * KARST_CHUNK_BYTES,
                                plain_size(asset->size, index), LEVEL);
    frames->size += ZSTD_isError(size) ? 0 : size;
    return !ZSTD_isError(size);
}

Karst__V1__AssetChunks karst_chunks_message(const karst_asset *asset, uint32_t first,
                                            uint32_t count, const uint8_t *frames, size_t size,
                                            ProtobufCBinaryData room[KARST_CHUNKS_AT_ONCE])
{
    Karst__V1__AssetChunks message = KARST__V1__ASSET_CHUNKS__INIT;
    message.hash = (ProtobufCBinaryData){sizeof asset->hash, (uint8_t *)asset->hash};
    message.size = (uint32_t)asset->size;
    message.first = first;
    message.n_chunks = count;
    message.chunks = room;
    for (size_t i = 0, at = 0; i < count; at += room[i++].len)
        room[i] = (ProtobufCBinaryData){ZSTD_findFrameCompressedSize(frames + at, size - at),
                                        (uint8_t *)frames + at};
    return message;
}

karst_status karst_chunks_check(const Karst__V1__AssetChunks *message, karst_problem *problem)
{
    if (message->hash.len != KARST_HASH_SIZE || message->size == 0)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "an asset needs a size, and a hash of %d bytes", KARST_HASH_SIZE);
    if (message->size > KARST_ASSET_BYTES_MAX)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "an asset of %u bytes is over the limit of %d MiB", message->size,
                          KARST_ASSET_BYTES_MAX >> 20);
    uint32_t count = karst_chunk_count(message->size);
    if (message->n_chunks > KARST_CHUNKS_AT_ONCE || message->first > count ||
        message->n_chunks > count - message->first)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "the asset has %u chunks, of which a message may have %d", count,
                          KARST_CHUNKS_AT_ONCE);
    for (size_t i = 0; i < message->n_chunks; i++) {
        ProtobufCBinaryData frame = message->chunks[i];
        if (frame.len == 0 || frame.len > KARST_CHUNK_FRAME_MAX ||
            ZSTD_findFrameCompressedSize(frame.data, frame.len) != frame.len)
            return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                              "a chunk must be one zstd frame of at most %d KiB",
                              KARST_CHUNK_FRAME_MAX >> 10);
    }
    return KARST_OK;
}

karst_status karst_asset_fail(const uint8_t hash[KARST_HASH_SIZE], const char *predicate,
                              karst_problem *problem)
{
    char text[KARST_HASH_TEXT_SIZE];
    return karst_fail(problem, KARST_ERR_NO_ASSET, "the asset %s %s", karst_hash_text(hash, text),
                      predicate);
}

karst_status karst_assembly_add(karst_assembly *assembly, size_t size, const void *frame,
                                size_t frame_size, karst_problem *problem)
{
    karst_asset *asset = &assembly->asset;
    crypto_generichash_state hashing;
    memcpy(&hashing, assembly->hashing, sizeof hashing);
    if (!asset->bytes && size > 0 && size <= KARST_ASSET_BYTES_MAX) {
        if (!(asset->bytes = malloc(size)))
            return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for an asset");
        asset->size = size;
        crypto_generichash_init(&hashing, NULL, 0, KARST_HASH_SIZE);
    }
    if (size != asset->size || assembly->next >= karst_chunk_count(size))
        return karst_asset_fail(asset->hash, "is damaged", problem);
    uint8_t *room = (uint8_t *)asset->bytes + (size_t)assembly->next * KARST_CHUNK_BYTES;
    size_t wanted = plain_size(size, assembly->next);
    if (ZSTD_decompress(room, wanted, frame, frame_size) != wanted)
        return karst_asset_fail(asset->hash, "is damaged", problem);
    crypto_generichash_update(&hashing, room, wanted);
    memcpy(assembly->hashing, &hashing, sizeof hashing);
    if (++assembly->next < karst_chunk_count(size))
        return KARST_OK;
    uint8_t hash[KARST_HASH_SIZE];
    crypto_generichash_final(&hashing, hash, sizeof hash);
    if (memcmp(hash, asset->hash, sizeof hash) != 0)
        return karst_asset_fail(asset->hash, "is damaged", problem);
    asset->kind = karst_asset_check(asset->bytes, size);
    return asset->kind ? KARST_OK
                       : karst_asset_fail(asset->hash, "is not one that this Karst reads", problem);
}

karst_status karst_assembly_take(karst_assembly *assembly, const Karst__V1__AssetChunks *message,
                                 karst_problem *problem)
{
    if (karst_chunks_check(message, problem) != KARST_OK || message->n_chunks == 0 ||
        message->first != assembly->next ||
        memcmp(message->hash.data, assembly->asset.hash, KARST_HASH_SIZE) != 0)
        return karst_asset_fail(assembly->asset.hash, "is damaged", problem);
    karst_status status = KARST_OK;
    for (size_t i = 0; i < message->n_chunks && status == KARST_OK; i++)
        status = karst_assembly_add(assembly, message->size, message->chunks[i].data,
                                    message->chunks[i].len, problem);
    return status;
}

void karst_assembly_free(karst_assembly *assembly)
{
    free((void *)assembly->asset.bytes);
    assembly->asset.bytes = NULL;
}

#include "proto/edits/world_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char MAGIC[7] = "KARSTWF"; /* The format's version follows, as one byte. */

enum {
    SNAPSHOT_WITH_ASSETS = 4, /* These are the versions that the byte has beside those three. */
    RULES_WITH_ASSETS = 5,
    CHUNK = 1 << 16,
    MESSAGE_MAX = 1 << 20,
    ARENA_BYTES = 4 << 20
};

void karst_world_file_free(karst_world_file *file)
{
    ZSTD_freeCCtx(file->packer);
    ZSTD_freeDCtx(file->unpacker);
    karst_buffer_free(&file->plain);
    karst_buffer_free(&file->packed);
    free(file->arena.memory);
}

static karst_status no_memory(const karst_world_file *file, karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for %s", file->name);
}

static karst_status put(const karst_world_file *file, const void *bytes, size_t size,
                        karst_problem *problem)
{
    errno = 0;
    if (size == 0 || file->write(file->context, bytes, size) == 0)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_STORAGE, "cannot write %s: %s", file->name,
                      errno ? strerror(errno) : "its bytes were refused");
}

karst_status karst_world_file_write(karst_world_file *file, const ProtobufCMessage *message,
                                    karst_problem *problem)
{
    if (!file->packer) {
        file->packer = ZSTD_createCCtx();
        if (!file->packer || !karst_buffer_reserve(&file->packed, CHUNK))
            return no_memory(file, problem);
        ZSTD_CCtx_setParameter(file->packer, ZSTD_c_checksumFlag, 1);
        uint8_t version = file->version;
        if (file->has_assets)
            version =
                version == KARST_FILE_WITH_SNAPSHOT ? SNAPSHOT_WITH_ASSETS : RULES_WITH_ASSETS;
        if (put(file, MAGIC, sizeof MAGIC, problem) != KARST_OK ||
            put(file, &version, 1, problem) != KARST_OK)
            return problem->status;
    }
    file->plain.size = 0;
    if (message && !karst_frame_append(&file->plain, message))
        return no_memory(file, problem);
    ZSTD_inBuffer in = {file->plain.bytes, file->plain.size, 0};
    for (size_t left = 1; message ? in.pos < in.size : left > 0;) {
        ZSTD_outBuffer out = {file->packed.bytes, CHUNK, 0};
        left =
            ZSTD_compressStream2(file->packer, &out, &in, message ? ZSTD_e_continue : ZSTD_e_end);
        if (ZSTD_isError(left))
            return no_memory(file, problem);
        if (put(file, out.dst, out.pos, problem) != KARST_OK)
            return problem->status;
    }
    return KARST_OK;
}

/* It returns how many bytes there were. */
static size_t get(karst_world_file *file, void *bytes, size_t size)
{
    if (file->file)
        return fread(bytes, 1, size, file->file);
    if (size > file->unread_size)
        size = file->unread_size;
    memcpy(bytes, file->unread, size);
    file->unread += size;
    file->unread_size -= size;
    return size;
}

static karst_status damaged(const karst_world_file *file, const char *how, karst_problem *problem)
{
    if (file->file && ferror(file->file))
        return karst_fail(problem, KARST_ERR_STORAGE, "cannot read %s: %s", file->name,
                          strerror(errno));
    return karst_fail(problem, KARST_ERR_STORAGE, "%s %s", file->name, how);
}

static karst_status begin_reading(karst_world_file *file, karst_problem *problem)
{
    char magic[sizeof MAGIC + 1];
    if (get(file, magic, sizeof magic) != sizeof magic || memcmp(magic, MAGIC, sizeof MAGIC) != 0)
        return damaged(file, "is not a world file of Karst", problem);
    file->version = (uint8_t)magic[sizeof MAGIC];
    file->has_assets = file->version == SNAPSHOT_WITH_ASSETS || file->version == RULES_WITH_ASSETS;
    if (file->has_assets)
        file->version = file->version == SNAPSHOT_WITH_ASSETS ? KARST_FILE_WITH_SNAPSHOT
                                                              : KARST_FILE_WITH_RULES;
    if (file->version < KARST_FILE_OF_RULES1 || file->version > KARST_FILE_WITH_RULES)
        return karst_fail(problem, KARST_ERR_VERSION, "%s is from a newer Karst", file->name);
    file->unpacker = ZSTD_createDCtx();
    file->arena = (karst_message_arena){malloc(ARENA_BYTES), ARENA_BYTES};
    return file->unpacker && file->arena.memory && karst_buffer_reserve(&file->packed, CHUNK)
               ? KARST_OK
               : no_memory(file, problem);
}

static karst_status unpack_more(karst_world_file *file, karst_problem *problem)
{
    karst_buffer_consume(&file->plain, file->taken);
    file->taken = 0;
    if (file->packed.size == 0)
        file->packed.size = get(file, file->packed.bytes, CHUNK);
    ZSTD_inBuffer in = {file->packed.bytes, file->packed.size, 0};
    ZSTD_outBuffer out = {karst_buffer_reserve(&file->plain, CHUNK), CHUNK, 0};
    if (!out.dst)
        return no_memory(file, problem);
    size_t left = ZSTD_decompressStream(file->unpacker, &out, &in);
    if (ZSTD_isError(left))
        return damaged(file, "is damaged", problem);
    file->at_end = left == 0;
    file->plain.size += out.pos;
    karst_buffer_consume(&file->packed, in.pos);
    return in.pos > 0 || out.pos > 0 ? KARST_OK : damaged(file, "is cut short", problem);
}

void *karst_world_file_read(karst_world_file *file, const ProtobufCMessageDescriptor *type,
                            karst_problem *problem)
{
    if (!file->unpacker &&
        (begin_reading(file, problem) != KARST_OK || unpack_more(file, problem) != KARST_OK))
        return NULL;
    size_t size = 0;
    while (karst_frame_find(file->plain.bytes + file->taken, file->plain.size - file->taken,
                            MESSAGE_MAX, &size, problem) == KARST_OK &&
           size == 0) {
        if (unpack_more(file, problem) != KARST_OK)
            return NULL;
    }
    void *message = size
                        ? karst_message_unpack(&file->arena, type,
                                               file->plain.bytes + file->taken + KARST_FRAME_HEADER,
                                               size - KARST_FRAME_HEADER, problem)
                        : NULL;
    file->taken += size;
    if (!message)
        damaged(file, "is damaged", problem);
    return message;
}

karst_status karst_world_file_read_asset(karst_world_file *file, karst_asset *asset,
                                         karst_problem *problem)
{
    karst_assembly assembly = {{{0}}};
    memcpy(assembly.asset.hash, asset->hash, sizeof asset->hash);
    karst_status status = KARST_OK;
    while (status == KARST_OK && !karst_assembly_is_whole(&assembly)) {
        const Karst__V1__AssetChunks *part =
            karst_world_file_read(file, &karst__v1__asset_chunks__descriptor, problem);
        status = part ? karst_assembly_take(&assembly, part, problem) : problem->status;
    }
    *asset = assembly.asset;
    if (status != KARST_ERR_NO_ASSET)
        return status;
    karst_problem cause = *problem;
    return karst_fail(problem, KARST_ERR_STORAGE, "cannot use %s: %s", file->name, cause.message);
}

karst_status karst_world_file_finish(karst_world_file *file, karst_problem *problem)
{
    while (!file->at_end && file->taken == file->plain.size) {
        if (unpack_more(file, problem) != KARST_OK)
            return problem->status;
    }
    if (file->taken < file->plain.size || file->packed.size > 0 || get(file, &(char){0}, 1) > 0)
        return damaged(file, "goes on after its last edit", problem);
    return KARST_OK;
}

/* A world file is 8 bytes of magic, then a zstd stream of protobuf frames. The first is a World.
 * In version 1, one Edit follows for each of its revisions. Version 2 is for a trimmed world: it
 * has a snapshot as pages of Bricks, and then an EditRecord for each edit that is left.
 * Version 3 is as version 1, but its edits name their rules. Versions 4 and 5 are as 2 and 3, but
 * the AssetChunks of each asset that the recipe names follow the World. */
#ifndef KARST_PROTO_EDITS_WORLD_FILE_H
#define KARST_PROTO_EDITS_WORLD_FILE_H

#include <stdio.h>
#include <zstd.h>

#include "proto/asset_chunks.h"
#include "proto/frame.h"
#include "proto/messages.h"

enum {
    KARST_FILE_OF_RULES1 = 1,
    KARST_FILE_WITH_SNAPSHOT = 2,
    KARST_FILE_WITH_RULES = 3
};

/* The owner sets `file`, or what stands in for it, and `name`, and zeroes the rest. The file stays
 * the owner's. */
typedef struct karst_world_file {
    FILE *file;
    const char *name;
    /* Without a `file`, a reader takes these bytes. */
    const uint8_t *unread;
    size_t unread_size;
    /* A writer has no `file`. It calls this, which returns 0, or else may set errno. */
    int (*write)(void *context, const void *bytes, size_t size);
    void *context;
    /* A writer sets these two first, and the first read sets them. */
    uint8_t version; /* It is one of the three above. */
    bool has_assets;
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
    karst_buffer plain, packed;
    size_t taken; /* This many bytes of `plain` have been read. */
    bool at_end;  /* It is set at the end of a zstd frame whose checksum was right. */
    karst_message_arena arena;
} karst_world_file;

/* It gives the rules of one of the file's edits. */
static inline uint32_t karst_world_file_rules(const karst_world_file *file,
                                              const Karst__V1__Edit *edit)
{
    return file->version == KARST_FILE_OF_RULES1 ? 1 : karst_rules_of_stored(edit->rules);
}

void karst_world_file_free(karst_world_file *file);

/* A NULL message ends the file. */
karst_status karst_world_file_write(karst_world_file *file, const ProtobufCMessage *message,
                                    karst_problem *problem);

/* It gives the next message, which lives until the next call. It gives NULL on failure. Any bytes
 * are safe. */
void *karst_world_file_read(karst_world_file *file, const ProtobufCMessageDescriptor *type,
                            karst_problem *problem);

/* It reads the asset whose hash is set, and checks it. The caller frees its bytes, after a failure
 * too. */
karst_status karst_world_file_read_asset(karst_world_file *file, karst_asset *asset,
                                         karst_problem *problem);

/* It fails unless the file ends here, whole. */
karst_status karst_world_file_finish(karst_world_file *file, karst_problem *problem);

#endif

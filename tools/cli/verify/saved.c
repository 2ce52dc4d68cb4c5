/* This file writes and reads saved reports. docs/determinism.md gives their bytes. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "base/bytes.h"
#include "tools/cli/report.h"
#include "tools/cli/verify/side.h"

#define MAGIC "karst-report 1\n"

enum {
    LABEL_SIZE = KARST_NAME_SIZE + 5 * 4, /* A label names the world, the tile and the stage. */
    HEAD_SIZE = LABEL_SIZE + 4,
    PLAIN_MAX = 4 * KARST_VALUES_MAX,
    FRAME_MAX = ZSTD_COMPRESSBOUND(PLAIN_MAX),
    RECORDS_MAX = 1 << 15
};

typedef struct buffers {
    uint8_t plain[PLAIN_MAX], frame[FRAME_MAX];
} buffers;

static void write_label(uint8_t *label, const verify_suite *suite, int32_t index,
                        karst_check_stage stage)
{
    karst_tile_key key = suite->keys[index];
    const int32_t numbers[] = {key.lod, key.x, key.y, key.z, (int32_t)stage};
    memset(label, 0, KARST_NAME_SIZE);
    (void)snprintf((char *)label, KARST_NAME_SIZE, "%s", suite->name);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        karst_store32(label + KARST_NAME_SIZE + 4 * i, (uint32_t)numbers[i]);
}

/* ---- Writing ---- */

karst_status verify_report_begin(const cli_output *output)
{
    return cli_output_write(output, output->file, MAGIC, strlen(MAGIC));
}

/* The frame has a checksum, so that a damaged file is not taken for a different result. */
static size_t compress(buffers *room, size_t size)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        return 0;
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size = ZSTD_compress2(context, room->frame, FRAME_MAX, room->plain, size);
    ZSTD_freeCCtx(context);
    return ZSTD_isError(size) ? 0 : size;
}

karst_status verify_report_add(const cli_output *output, const verify_suite *suite, int32_t index,
                               karst_check_stage stage, const karst_values *values)
{
    buffers *room = malloc(sizeof *room);
    size_t count = (size_t)values->count;
    for (size_t i = 0; room && i < 4 * count; i++)
        room->plain[i] = (uint8_t)((uint32_t)values->at[i % count] >> i / count * 8);
    size_t size = room ? compress(room, 4 * count) : 0;
    uint8_t head[HEAD_SIZE];
    write_label(head, suite, index, stage);
    karst_store32(head + LABEL_SIZE, (uint32_t)size);
    karst_status status = size ? cli_output_write(output, output->file, head, sizeof head)
                               : cli_no_memory(output->call);
    if (size && status == KARST_OK)
        status = cli_output_write(output, output->file, room->frame, size);
    free(room);
    return status;
}

karst_status verify_report_end(const cli_output *output)
{
    static const uint8_t end[HEAD_SIZE];
    return cli_output_write(output, output->file, end, sizeof end);
}

/* ---- Reading ---- */

typedef struct record {
    uint8_t head[HEAD_SIZE];
    off_t start;
} record;

typedef struct report_side {
    verify_side base;
    FILE *file;
    int32_t count;
    record records[RECORDS_MAX];
    buffers room;
} report_side;

static karst_status damaged(report_side *self)
{
    return karst_fail(&self->base.call->problem, KARST_ERR_STORAGE,
                      "the report %s is damaged or cut short", self->base.name);
}

static karst_status read_record(report_side *self, const record *found, karst_values *values)
{
    size_t size = karst_load32(found->head + LABEL_SIZE);
    if (fseeko(self->file, found->start, SEEK_SET) != 0 ||
        fread(self->room.frame, 1, size, self->file) != size)
        return damaged(self);
    size = ZSTD_decompress(self->room.plain, PLAIN_MAX, self->room.frame, size);
    if (ZSTD_isError(size) || size % 4 != 0)
        return damaged(self);
    size_t count = size / 4;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *at = self->room.plain + i;
        const uint8_t bytes[4] = {at[0], at[count], at[2 * count], at[3 * count]};
        values->at[i] = (int32_t)karst_load32(bytes);
    }
    values->count = (int32_t)count;
    return KARST_OK;
}

static karst_status fetch(verify_side *side, const verify_suite *suite, int32_t index,
                          karst_check_stage stage, karst_values *values)
{
    report_side *self = (report_side *)side;
    uint8_t label[LABEL_SIZE];
    write_label(label, suite, index, stage);
    for (const record *each = self->records; each < self->records + self->count; each++)
        if (memcmp(each->head, label, LABEL_SIZE) == 0)
            return read_record(self, each, values);
    values->count = -1;
    return KARST_OK;
}

static karst_status list_records(report_side *self)
{
    char magic[sizeof MAGIC] = "";
    if (fread(magic, 1, strlen(MAGIC), self->file) == 0 || strcmp(magic, MAGIC) != 0)
        return karst_fail(&self->base.call->problem, KARST_ERR_BAD_REQUEST,
                          "%s is not a report of `karst verify --save`", self->base.name);
    for (; self->count < RECORDS_MAX; self->count++) {
        record *next = &self->records[self->count];
        if (fread(next->head, HEAD_SIZE, 1, self->file) != 1)
            break;
        uint32_t size = karst_load32(next->head + LABEL_SIZE);
        if (size == 0 && getc(self->file) == EOF)
            return KARST_OK;
        next->start = ftello(self->file);
        if (size == 0 || size > FRAME_MAX || fseeko(self->file, size, SEEK_CUR) != 0)
            break;
    }
    return damaged(self);
}

static void release(verify_side *side)
{
    FILE *file = ((report_side *)side)->file;
    if (file)
        (void)fclose(file);
}

karst_status verify_open_report(cli_call *call, const char *path, verify_side **side)
{
    report_side *self = calloc(1, sizeof *self);
    if (!self)
        return cli_no_memory(call);
    *side = &self->base;
    self->base = (verify_side){.call = call, .fetch = fetch, .release = release};
    (void)snprintf(self->base.name, sizeof self->base.name, "'%.150s'", path);
    self->file = fopen(path, "rb");
    if (!self->file)
        return karst_fail(&call->problem, KARST_ERR_STORAGE, "cannot read %s: %s", self->base.name,
                          strerror(errno));
    return list_records(self);
}

#include "runtime/session/output.h"

#include "base/bytes.h"
#include "base/process.h"
#include "proto/frame.h"

enum {
    COPY_BELOW = 512 /* For fewer bytes, a copy is cheaper than two more runs in the write. */
};

typedef struct splice {
    size_t offset;
    karstd_tile *tile; /* It is retained. */
} splice;

typedef struct packer {
    ProtobufCBuffer base;
    karstd_output *output;
    karstd_tile *tile;
} packer;

static void take_piece(ProtobufCBuffer *base, size_t size, const uint8_t *bytes)
{
    const packer *self = KARSTD_OWNER(base, packer, base);
    karstd_output *output = self->output;
    if (output->lacks_memory)
        return;
    splice added = {output->text.size, self->tile};
    if (size < COPY_BELOW || !self->tile || bytes != self->tile->bytes)
        output->lacks_memory = !karst_buffer_append(&output->text, bytes, size);
    else if (karst_buffer_append(&output->splices, &added, sizeof added))
        karstd_tile_retain(self->tile);
    else
        output->lacks_memory = true;
}

void karstd_output_add(karstd_output *output, const Karst__V1__Reply *reply, karstd_tile *tile)
{
    size_t header_at = output->text.size, splices_size = output->splices.size;
    packer pieces = {{take_piece}, output, tile};
    take_piece(&pieces.base, KARST_FRAME_HEADER, (uint8_t[KARST_FRAME_HEADER]){0});
    size_t size = protobuf_c_message_pack_to_buffer(&reply->base, &pieces.base);
    if (output->lacks_memory) {
        if (output->splices.size > splices_size)
            karstd_tile_release(tile);
        output->text.size = header_at;
        output->splices.size = splices_size;
        return;
    }
    karst_store32(output->text.bytes + header_at, (uint32_t)size);
    output->size += KARST_FRAME_HEADER + size;
}

bool karstd_output_take(karstd_output *output, karst_buffer *bytes)
{
    size_t size = bytes->size;
    if (output->lacks_memory)
        return false;
    if (!output->text.bytes) {
        output->text = *bytes;
        *bytes = (karst_buffer){0};
    } else if (!karst_buffer_append(&output->text, bytes->bytes, size)) {
        return false;
    }
    output->size += size;
    return true;
}

void karstd_output_add_tile(karstd_output *output, karstd_tile *tile)
{
    take_piece(&(packer){{take_piece}, output, tile}.base, tile->size, tile->bytes);
    if (output->lacks_memory)
        karstd_out_of("memory");
    output->size += tile->size;
}

void karstd_output_add_bytes(karstd_output *output, const void *bytes, size_t size)
{
    karstd_append(&output->text, bytes, size);
    output->size += size;
}

bool karstd_output_move(karstd_output *output, karstd_output *from)
{
    if (from->size == 0) { /* An output that stays empty owns no memory, and need not be freed. */
        karstd_output_free(from);
        return true;
    }
    if (!karst_buffer_reserve(&output->text, from->text.size) ||
        (from->splices.size > 0 && !karst_buffer_reserve(&output->splices, from->splices.size)))
        return false;
    splice *splices = (void *)from->splices.bytes;
    for (size_t i = 0; i < from->splices.size / sizeof *splices; i++)
        splices[i].offset += output->text.size;
    karstd_append(&output->splices, from->splices.bytes, from->splices.size);
    karstd_append(&output->text, from->text.bytes, from->text.size);
    output->size += from->size;
    from->splices.size = 0;
    karstd_output_free(from);
    return true;
}

static void add_run(karst_buffer *runs, uint8_t *bytes, size_t first, size_t end)
{
    if (first == end)
        return;
    uv_buf_t run = uv_buf_init((char *)bytes + first, (unsigned)(end - first));
    karstd_append(runs, &run, sizeof run);
}

void karstd_output_gather(const karstd_output *output, karst_buffer *runs)
{
    const splice *splices = (const void *)output->splices.bytes;
    size_t offset = 0;
    for (size_t i = 0; i < output->splices.size / sizeof *splices; i++) {
        add_run(runs, output->text.bytes, offset, splices[i].offset);
        add_run(runs, splices[i].tile->bytes, 0, splices[i].tile->size);
        offset = splices[i].offset;
    }
    add_run(runs, output->text.bytes, offset, output->text.size);
}

void karstd_output_copy(const karstd_output *output, karst_buffer *bytes)
{
    karst_buffer gathered = {0};
    karstd_output_gather(output, &gathered);
    const uv_buf_t *runs = (const void *)gathered.bytes;
    for (size_t i = 0; i < gathered.size / sizeof *runs; i++)
        karstd_append(bytes, runs[i].base, runs[i].len);
    karst_buffer_free(&gathered);
}

void karstd_output_free(karstd_output *output)
{
    const splice *splices = (const void *)output->splices.bytes;
    for (size_t i = 0; i < output->splices.size / sizeof *splices; i++)
        karstd_tile_release(splices[i].tile);
    karst_buffer_free(&output->splices);
    karst_buffer_free(&output->text);
    *output = (karstd_output){0};
}

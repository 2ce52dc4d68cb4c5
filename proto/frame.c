#include "proto/frame.h"

#include <stdalign.h>
#include <string.h>

#include "base/bytes.h"

bool karst_frame_append(karst_buffer *out, const ProtobufCMessage *message)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    uint8_t *frame = karst_buffer_reserve(out, KARST_FRAME_HEADER + size);
    if (!frame)
        return false;
    karst_store32(frame, (uint32_t)size);
    out->size += KARST_FRAME_HEADER + protobuf_c_message_pack(message, frame + KARST_FRAME_HEADER);
    return true;
}

karst_status karst_frame_find(const uint8_t *bytes, size_t size, size_t limit, size_t *frame_size,
                              karst_problem *problem)
{
    *frame_size = 0;
    if (size < KARST_FRAME_HEADER)
        return KARST_OK;
    size_t body_size = karst_load32(bytes);
    if (body_size > limit)
        return karst_fail(problem, KARST_ERR_TOO_LARGE,
                          "a frame of %zu bytes is over the limit of %zu", body_size, limit);
    if (size - KARST_FRAME_HEADER >= body_size)
        *frame_size = KARST_FRAME_HEADER + body_size;
    return KARST_OK;
}

/* Each block has its size just before it. */
static void *arena_take(void *context, size_t size)
{
    karst_message_arena *arena = context;
    size_t start =
        (arena->used + sizeof size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (start > arena->capacity || size > arena->capacity - start) {
        arena->ran_out = true;
        return NULL;
    }
    memcpy(arena->memory + start - sizeof size, &size, sizeof size);
    arena->used = start + size;
    return arena->memory + start;
}

static void arena_keep(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

static void expose_nuls_in_string(char *text)
{
    size_t size;
    memcpy(&size, text - sizeof size, sizeof size);
    for (char *at = text; (at = memchr(at, '\0', size - 1 - (size_t)(at - text)));)
        *at = '?';
}

/* protobuf-c's strings have no length, so "demo\0x" would name the world "demo". */
static void expose_nuls(ProtobufCMessage *message)
{
    const ProtobufCMessageDescriptor *type = message->descriptor;
    for (unsigned index = 0; index < type->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &type->fields[index];
        if (field->type != PROTOBUF_C_TYPE_STRING && field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        const void *quantifier = (char *)message + field->quantifier_offset;
        void **values = (void **)((char *)message + field->offset);
        size_t count = 1;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            count = *(const size_t *)quantifier;
            values = *values;
        } else if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
            count = *(const uint32_t *)quantifier == field->id;
        }
        for (size_t i = 0; i < count && values[i] && values[i] != field->default_value; i++) {
            if (field->type == PROTOBUF_C_TYPE_STRING)
                expose_nuls_in_string(values[i]);
            else
                expose_nuls(values[i]);
        }
    }
}

ProtobufCMessage *karst_message_unpack(karst_message_arena *arena,
                                       const ProtobufCMessageDescriptor *type, const uint8_t *body,
                                       size_t size, karst_problem *problem)
{
    arena->used = 0;
    arena->ran_out = false;
    ProtobufCAllocator allocator = {arena_take, arena_keep, arena};
    ProtobufCMessage *message = protobuf_c_message_unpack(type, &allocator, size, body);
    if (message) {
        expose_nuls(message);
        return message;
    }
    if (arena->ran_out)
        karst_fail(problem, KARST_ERR_TOO_LARGE, "the message needs over %zu bytes once unpacked",
                   arena->capacity);
    else
        karst_fail(problem, KARST_ERR_BAD_FRAME, "the frame is not a valid %s", type->name);
    return NULL;
}

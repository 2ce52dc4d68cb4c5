#include "proto/frame.h"

#include <stdalign.h>

#include "core/math/bytes.h"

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

static void *arena_take(void *context, size_t size)
{
    karst_message_arena *arena = context;
    size_t start = (arena->used + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (start > arena->capacity || size > arena->capacity - start) {
        arena->ran_out = true;
        return NULL;
    }
    arena->used = start + size;
    return arena->memory + start;
}

static void arena_keep(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

ProtobufCMessage *karst_message_unpack(karst_message_arena *arena,
                                       const ProtobufCMessageDescriptor *type, const uint8_t *body,
                                       size_t size, karst_problem *problem)
{
    arena->used = 0;
    arena->ran_out = false;
    ProtobufCAllocator allocator = {arena_take, arena_keep, arena};
    ProtobufCMessage *message = protobuf_c_message_unpack(type, &allocator, size, body);
    if (message)
        return message;
    if (arena->ran_out)
        karst_fail(problem, KARST_ERR_TOO_LARGE, "the message needs over %zu bytes once unpacked",
                   arena->capacity);
    else
        karst_fail(problem, KARST_ERR_BAD_FRAME, "the frame is not a valid %s", type->name);
    return NULL;
}

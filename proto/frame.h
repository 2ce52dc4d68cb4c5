/* Both ends of a connection read and write length-prefixed protobuf frames with these functions. */
#ifndef KARST_PROTO_FRAME_H
#define KARST_PROTO_FRAME_H

#include "base/buffer.h"
#include "base/problem.h"
#include "proto/karst.pb-c.h"

/* With its NUL this is the magic, the framing version, the mode and a zero. */
#define KARST_PREAMBLE "KARST\1\0"

enum {
    /* These are the oldest and the newest that this build speaks. Hello in karst.proto lists them.
     */
    KARST_PROTOCOL_OLDEST = 1,
    KARST_PROTOCOL_VERSION = 2,
    KARST_PREAMBLE_SIZE = 8,
    KARST_FRAME_HEADER = 4,
    KARST_REPLY_MAX = 8 << 20 /* This many bytes hold the plain buffers of the worst tile. */
};

/* It appends `message` as one frame. It returns false without memory. */
bool karst_frame_append(karst_buffer *out, const ProtobufCMessage *message);

/* It looks at the start of a stream. `*frame_size` is the first frame's size with its header, or 0
 * while it is incomplete. A body over `limit` is KARST_ERR_TOO_LARGE as soon as the header is
 * in. */
karst_status karst_frame_find(const uint8_t *bytes, size_t size, size_t limit, size_t *frame_size,
                              karst_problem *problem);

/* An arena is memory for one unpacked message. It is fixed, because a few bytes on the wire can ask
 * protobuf-c for sixty times as many. The owner sets `memory` (from malloc) and `capacity`, and
 * frees it. */
typedef struct karst_message_arena {
    uint8_t *memory;
    size_t capacity, used;
    bool ran_out;
} karst_message_arena;

/* It unpacks a frame's body. The message lives until the arena's next use. A NUL in a string
 * becomes '?'. It gives NULL with KARST_ERR_BAD_FRAME or KARST_ERR_TOO_LARGE. */
ProtobufCMessage *karst_message_unpack(karst_message_arena *arena,
                                       const ProtobufCMessageDescriptor *type, const uint8_t *body,
                                       size_t size, karst_problem *problem);

#endif

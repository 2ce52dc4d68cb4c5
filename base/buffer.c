#include "base/buffer.h"

#include <stdlib.h>
#include <string.h>

enum {
    LEAST_CAPACITY = 64
};

uint8_t *karst_buffer_reserve(karst_buffer *buffer, size_t extra)
{
    if (buffer->bytes && extra <= buffer->capacity - buffer->size)
        return buffer->bytes + buffer->size;
    if (extra > SIZE_MAX / 2 - buffer->size)
        return NULL;
    size_t capacity = buffer->capacity ? buffer->capacity * 2 : LEAST_CAPACITY;
    if (capacity < buffer->size + extra)
        capacity = buffer->size + extra;
    uint8_t *bytes = realloc(buffer->bytes, capacity);
    if (!bytes)
        return NULL;
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return bytes + buffer->size;
}

bool karst_buffer_append(karst_buffer *buffer, const void *bytes, size_t size)
{
    if (size == 0)
        return true;
    uint8_t *end = karst_buffer_reserve(buffer, size);
    if (!end)
        return false;
    memcpy(end, bytes, size);
    buffer->size += size;
    return true;
}

void karst_buffer_consume(karst_buffer *buffer, size_t size)
{
    buffer->size -= size;
    if (size > 0 && buffer->size > 0)
        memmove(buffer->bytes, buffer->bytes + size, buffer->size);
}

void karst_buffer_free(karst_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (karst_buffer){0};
}

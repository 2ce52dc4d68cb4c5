/* A buffer holds bytes on the heap, and can grow. A zeroed buffer is empty. */
#ifndef KARST_BASE_BUFFER_H
#define KARST_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct karst_buffer {
    uint8_t *bytes;
    size_t size, capacity;
} karst_buffer;

/* Makes room for `extra` bytes after `size`, and returns where they start, or NULL if there is no
 * memory. The caller adds what it wrote to `size`. */
uint8_t *karst_buffer_reserve(karst_buffer *buffer, size_t extra);

bool karst_buffer_append(karst_buffer *buffer, const void *bytes, size_t size);

/* Drops the first `size` bytes. */
void karst_buffer_consume(karst_buffer *buffer, size_t size);

/* Leaves the buffer empty and ready for use. */
void karst_buffer_free(karst_buffer *buffer);

#endif

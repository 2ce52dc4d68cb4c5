#include "base/process.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void *karstd_alloc(size_t size)
{
    return karstd_must(calloc(1, size));
}

void karstd_free_handle_data(uv_handle_t *handle)
{
    free(handle->data);
}

void karstd_append(karst_buffer *buffer, const void *bytes, size_t size)
{
    if (!karst_buffer_append(buffer, bytes, size))
        karstd_out_of("memory");
}

void karstd_append_number(karst_buffer *buffer, uint64_t number)
{
    char digits[20], *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    karstd_append(buffer, first, (size_t)(digits + sizeof digits - first));
}

void karstd_print(karst_buffer *buffer, const char *format, ...)
{
    for (size_t room = 256;;) {
        char *end = karstd_must(karst_buffer_reserve(buffer, room));
        va_list arguments;
        va_start(arguments, format);
        size_t length = (size_t)vsnprintf(end, room, format, arguments);
        va_end(arguments);
        if (length < room) {
            buffer->size += length;
            return;
        }
        room = length + 1;
    }
}

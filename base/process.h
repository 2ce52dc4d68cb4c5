/* These helpers say what happens when memory or threads run out.
 *
 * An allocation whose size a request chooses must fail that request with karstd_no_memory. The
 * functions that cannot fail are for all else: small structs of a fixed size, and buffers that a
 * setting bounds. If even those cannot be had, they end the process, which loses nothing that was
 * acknowledged. */
#ifndef KARST_BASE_PROCESS_H
#define KARST_BASE_PROCESS_H

#include <string.h>
#include <uv.h>

#include "base/buffer.h"
#include "base/problem.h"

_Noreturn void karstd_out_of(const char *resource);

/* Returns `memory`, the result of an allocation, unless it is NULL. */
static inline void *karstd_must(void *memory)
{
    if (!memory)
        karstd_out_of("memory");
    return memory;
}

/* Takes the result of a libuv call that fails only for want of a system resource. */
static inline void karstd_must_succeed(int result)
{
    if (result != 0)
        karstd_out_of("threads, memory or file descriptors");
}

/* Fails a request for whose data there is no memory. `what` names that data. */
static inline karst_status karstd_no_memory(const char *what, karst_problem *problem)
{
    karst_fail(problem, KARST_ERR_NO_MEMORY, "there is not enough memory for %s", what);
    return KARST_ERR_NO_MEMORY;
}

/* Returns zeroed memory, which the caller releases with free(). */
void *karstd_alloc(size_t size);

/* This is the close callback for a handle that lives in the allocation that its `data` points
 * to. */
void karstd_free_handle_data(uv_handle_t *handle);

void karstd_append(karst_buffer *buffer, const void *bytes, size_t size);

/* These two are for paths on which printf would be too slow. No NUL follows what they append. */
static inline void karstd_append_text(karst_buffer *buffer, const char *text)
{
    karstd_append(buffer, text, strlen(text));
}

void karstd_append_number(karst_buffer *buffer, uint64_t number);

/* Appends text. A NUL follows it, which the buffer's size does not count. */
void karstd_print(karst_buffer *buffer, const char *format, ...) KARST_PRINTF(2, 3);

#endif

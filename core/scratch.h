/* A scratch is a thread's working memory: one arena, which is emptied at the start of each public
 * call. */
#ifndef KARST_SCRATCH_H
#define KARST_SCRATCH_H

#include <assert.h>

#include "core/math/platform.h"

enum {
    KARST_ALIGNMENT = 64, /* This is the size of the widest vector, and of a cache line. */
    /* Work on a plan takes at most this many bytes between two calls of karst_scratch_has_room.
     * Meshing has no plan, and its worst case fits the arena. */
    KARST_SCRATCH_STEP = 1 << 20,
    KARST_ARENA_SIZE = (12 << 20) + KARST_SCRATCH_STEP,
    KARST_KEPT_COLUMNS_SIZE = 1 << 16
};

struct karst_scratch {
    karst_isa isa;
    bool has_ssse3; /* If so, the baseline uses those kernels. Asking the processor is slow. */
    /* These KARST_PACKED_MAX bytes lie outside the arena, so that they can be meshed. */
    uint8_t *packed;
    uint8_t *arena;
    size_t capacity;
    size_t used;               /* Setting it back to an earlier value frees what was taken since. */
    uint64_t columns_computed; /* It counts work on the XY plane, for tests. */
    uint64_t stack;            /* See karst_scratch_share_columns. */
    struct karst_kept_columns *kept; /* It has KARST_KEPT_COLUMNS_SIZE bytes outside the arena. */
    karst_stop_check *should_stop;   /* It may be NULL. */
    void *stop_context;
    /* The public call that is under way is out of room or stopped, and must fail. */
    bool exhausted;
    bool was_stopped;
};

/* Every public function that takes a scratch starts with this. */
KARST_INLINE void karst_scratch_begin(karst_scratch *scratch)
{
    scratch->used = 0;
    scratch->exhausted = scratch->was_stopped = false;
}

/* Each loop whose length depends on the plan asks this before a step that takes memory, and stops
 * if it is false. So the many callers of karst_take_bytes need no check of their own. */
KARST_INLINE bool karst_scratch_has_room(karst_scratch *scratch)
{
    scratch->was_stopped |= scratch->should_stop && scratch->should_stop(scratch->stop_context);
    scratch->exhausted |=
        scratch->was_stopped || scratch->used + KARST_SCRATCH_STEP > scratch->capacity;
    return !scratch->exhausted;
}

KARST_INLINE karst_status karst_scratch_status(const karst_scratch *scratch)
{
    if (scratch->was_stopped)
        return KARST_ERR_CANCELLED;
    return scratch->exhausted ? KARST_ERR_NO_MEMORY : KARST_OK;
}

/* The memory is aligned, and is not cleared. */
KARST_INLINE void *karst_take_bytes(karst_scratch *scratch, size_t size)
{
    uint8_t *memory = scratch->arena + scratch->used;
    scratch->used += (size + KARST_ALIGNMENT - 1) & ~(size_t)(KARST_ALIGNMENT - 1);
    assert(scratch->used <= scratch->capacity);
    return memory;
}

#define KARST_TAKE(scratch, type, count) \
    ((type *)karst_take_bytes(scratch, sizeof(type) * (size_t)(count)))

/* It gives the first aligned address at or after `memory`. */
KARST_INLINE uint8_t *karst_align(void *memory)
{
    return (uint8_t *)memory + ((0 - (uintptr_t)memory) & (KARST_ALIGNMENT - 1));
}

#endif

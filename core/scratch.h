/* A thread's working memory: one arena, emptied at the start of each public call. */
#ifndef KARST_SCRATCH_H
#define KARST_SCRATCH_H

#include <assert.h>

#include "core/math/platform.h"

enum {
    KARST_ALIGNMENT = 64, /* The widest vector, and a cache line. */
    KARST_ARENA_SIZE = 12 << 20
};

struct karst_scratch {
    karst_isa isa;
    uint8_t *packed; /* KARST_PACKED_MAX bytes outside the arena, so that they can be meshed. */
    uint8_t *arena;
    size_t capacity;
    size_t used;               /* Setting it back to an earlier value frees what was taken since. */
    uint64_t columns_computed; /* Counts work on the XY plane, for tests. */
};

/* Aligned, and not cleared. Every caller's worst case is a constant, so it cannot run out. */
KARST_INLINE void *karst_take_bytes(karst_scratch *scratch, size_t size)
{
    uint8_t *memory = scratch->arena + scratch->used;
    scratch->used += (size + KARST_ALIGNMENT - 1) & ~(size_t)(KARST_ALIGNMENT - 1);
    assert(scratch->used <= scratch->capacity);
    return memory;
}

#define KARST_TAKE(scratch, type, count) \
    ((type *)karst_take_bytes(scratch, sizeof(type) * (size_t)(count)))

/* The first aligned address at or after `memory`. */
KARST_INLINE uint8_t *karst_align(void *memory)
{
    return (uint8_t *)memory + ((0 - (uintptr_t)memory) & (KARST_ALIGNMENT - 1));
}

#endif

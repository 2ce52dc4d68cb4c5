#include "core/scratch.h"

#include <string.h>

enum {
    HEADER_SIZE = 2 * KARST_ALIGNMENT
};
_Static_assert(sizeof(karst_scratch) <= HEADER_SIZE, "the header must fit");

size_t karst_scratch_size(void)
{
    return (size_t)KARST_ALIGNMENT + HEADER_SIZE + KARST_KEPT_COLUMNS_SIZE + KARST_PACKED_MAX +
           KARST_ARENA_SIZE;
}

karst_scratch *karst_scratch_init(void *memory, size_t size, karst_isa isa)
{
    if (!memory || size < karst_scratch_size() || !karst_isa_available(isa))
        return NULL;
    uint8_t *start = karst_align(memory);
    karst_scratch *scratch = (karst_scratch *)start;
    uint8_t *packed = start + HEADER_SIZE + KARST_KEPT_COLUMNS_SIZE;
    *scratch = (karst_scratch){.isa = isa,
                               .has_ssse3 = karst_processor_has_ssse3(),
                               .packed = packed,
                               .arena = packed + KARST_PACKED_MAX,
                               .capacity = KARST_ARENA_SIZE,
                               .kept = memset(start + HEADER_SIZE, 0, KARST_KEPT_COLUMNS_SIZE)};
    return scratch;
}

void karst_scratch_set_stop(karst_scratch *scratch, karst_stop_check *should_stop, void *context)
{
    scratch->should_stop = should_stop;
    scratch->stop_context = context;
}

void karst_scratch_share_columns(karst_scratch *scratch, uint64_t stack)
{
    scratch->stack = stack;
}

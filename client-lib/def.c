#include "client-lib/def.h"

#include <string.h>

enum {
    DEF_MAX = 4096 /* No struct will grow past this, so a larger size was never set. */
};

karst_status karst_def_read(const void *theirs, void *ours, size_t our_size, karst_problem *problem)
{
    memset(ours, 0, our_size);
    if (!theirs)
        return KARST_OK;
    uint32_t size;
    memcpy(&size, theirs, sizeof size);
    if (size < sizeof size || size > DEF_MAX || size % sizeof size != 0)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "the struct's first field must be its size, not %u", size);
    for (size_t i = our_size; i < size; i++) {
        if (((const uint8_t *)theirs)[i])
            return karst_fail(problem, KARST_ERR_UNSUPPORTED,
                              "the struct sets a field that libkarst " KARST_VERSION " lacks");
    }
    memcpy(ours, theirs, size < our_size ? size : our_size);
    return KARST_OK;
}

/* Linked with --wrap=karst_tile_density, it plants a fault: with KARST_FAULT="LOD X Y Z SAMPLE" in
 * the environment, the lowest bit of that sample is wrong. */
#include <stdlib.h>
#include <string.h>

#include "core/karst_core.h"

// NOLINTBEGIN: the linker chooses these names.
typedef karst_status density_maker(const karst_plan *, karst_scratch *, karst_tile_key, uint32_t,
                                   int16_t *);
density_maker __real_karst_tile_density, __wrap_karst_tile_density;

karst_status __wrap_karst_tile_density(const karst_plan *plan, karst_scratch *scratch,
                                       karst_tile_key key, uint32_t flags, int16_t *brick)
{
    karst_status status = __real_karst_tile_density(plan, scratch, key, flags, brick);
    char *fault = getenv("KARST_FAULT");
    int32_t numbers[5];
    for (int i = 0; fault && i < 5; i++)
        numbers[i] = (int32_t)strtol(fault, &fault, 10);
    if (fault && memcmp(numbers, &key, sizeof key) == 0)
        brick[numbers[4]] ^= 1;
    return status;
}
// NOLINTEND

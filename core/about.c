/* This file names statuses, tile states and instruction sets, and tells what the build can do. */
#include "core/math/platform.h"

const char *karst_status_code(karst_status status)
{
    switch (status) {
#define CODE_OF(name, number, code, meaning) \
    case number:                             \
        return code;
        KARST_STATUSES(CODE_OF)
    default:
        return status == KARST_OK ? "ok" : "unknown";
    }
}

const char *karst_status_text(karst_status status)
{
    switch (status) {
#define MEANING_OF(name, number, code, meaning) \
    case number:                                \
        return meaning;
        KARST_STATUSES(MEANING_OF)
    default:
        return status == KARST_OK ? "no error" : "an error that this version does not know";
    }
}

const char *karst_tile_state_name(karst_tile_state state)
{
    static const char *const names[] = {"unknown", "air", "solid", "surface"};
    return names[state >= 0 && state <= KARST_TILE_SURFACE ? state : KARST_TILE_UNKNOWN];
}

const char *karst_isa_name(karst_isa isa)
{
    static const char *const names[] = {"baseline", "avx2", "avx512", "neon"};
    return isa >= 0 && isa < KARST_ISA_COUNT ? names[isa] : "unknown";
}

int32_t karst_isa_available(karst_isa isa)
{
    return karst_processor_has(isa);
}

karst_isa karst_isa_best(void)
{
    karst_isa isa = KARST_ISA_COUNT - 1;
    while (!karst_processor_has(isa))
        isa--;
    return isa;
}

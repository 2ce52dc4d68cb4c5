/* Edits and queries as JSON or YAML. */
#include "runtime/layout/requests.h"
#include "runtime/worlds/lookup.h"
#include "tests/fuzz/fuzz.h"

static bool never(void *context, size_t bytes)
{
    (void)context;
    (void)bytes;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    karst_problem problem;
    karst_edit_request edit = {0};
    if (karst_edit_read("fuzz", bytes, size, karst_legend_of(fuzz_plan()), &edit, &problem) ==
        KARST_OK)
        karst_edit_check(&edit, fuzz_plan(), KARST_EDIT_VOLUME_MAX, &(uint64_t){0}, &problem);
    karst_edit_free(&edit);
    karst_lookup lookup = {0};
    if (karst_queries_read("fuzz", bytes, size, &lookup.queries, &problem) == KARST_OK &&
        karst_lookup_check(&lookup, fuzz_plan(), 256, &problem) == KARST_OK)
        karst_lookup_run(&lookup, &(karst_terrain){.plan = fuzz_plan()},
                         karst_codec_scratch(fuzz_codec()), (karst_pacer){never}, &problem);
    karst_lookup_free(&lookup);
    return 0;
}

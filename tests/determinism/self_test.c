/* Runs the corpus with each instruction set that there is, as a game would, and prints for each:
 * its name, the three hashes, the fingerprint and the verdict. */
#include <stdio.h>
#include <stdlib.h>

#include "karst_check.h"

static void print_hash(uint64_t hash)
{
    printf(" %08x%08x", (unsigned)(hash >> 32), (unsigned)(hash & UINT32_MAX));
}

static int run(void *memory, karst_isa isa)
{
    const karst_self_test_result *result = NULL;
    uint64_t fingerprint = 0;
    karst_core_fingerprint(memory, karst_check_size(), isa, &fingerprint);
    karst_status status = karst_self_test(memory, karst_check_size(), isa, &result);
    if (!result)
        return 1;
    printf("%s", karst_isa_name(isa));
    print_hash(result->density_hash);
    print_hash(result->mesh_hash);
    print_hash(result->query_hash);
    print_hash(fingerprint);
    if (status != KARST_OK)
        printf(" %u of %u differ, first the %s of '%s' at LOD %d (%d, %d, %d)\n", result->failed,
               result->checked, result->stage, result->world, result->tile.lod, result->tile.x,
               result->tile.y, result->tile.z);
    else
        puts(fingerprint == KARST_FINGERPRINT ? " passed" : " the fingerprint differs");
    return status != KARST_OK || fingerprint != KARST_FINGERPRINT;
}

int main(void)
{
    void *memory = malloc(karst_check_size());
    int failed = 0;
    for (karst_isa isa = 0; isa < KARST_ISA_COUNT; isa++)
        if (karst_isa_available(isa))
            failed |= run(memory, isa);
    free(memory);
    return failed;
}

/* A snapshot or an edit, for a replica that must then still make tiles. */
#include "core/karst_edit.h"
#include "tests/fuzz/fuzz.h"

/* A valid edit may ask for gigabytes, and a replica must survive being refused them. */
static void *allocate(void *left, size_t size)
{
    if (size > *(size_t *)left)
        return NULL;
    *(size_t *)left -= size;
    return malloc(size);
}

static void release(void *left, void *memory)
{
    (void)left;
    free(memory);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    size_t left = 2 << 20;
    karst_scratch *scratch = karst_codec_scratch(fuzz_codec());
    karst_replica *replica = NULL;
    karst_replica_def def = {sizeof def, fuzz_plan(), &left, allocate, release};
    if (karst_replica_new(&def, &replica) != KARST_OK)
        abort();
    if (karst_replica_load(replica, scratch, bytes, size) == KARST_OK ||
        karst_replica_apply(replica, scratch, bytes, size, 0, NULL) == KARST_OK) {
        karst_packed packed;
        karst_status status =
            karst_tile_pack(karst_replica_plan(replica), scratch, (karst_tile_key){0}, 0, &packed);
        assert(status == KARST_OK);
    }
    karst_replica_free(replica);
    return 0;
}

/* A recipe that the core takes makes tiles. */
#include "core/karst_world.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    karst_terrain *terrain = karst_terrain_new(size, bytes, size, &(karst_problem){0});
    if (!terrain)
        return 0;
    int32_t lod = (int32_t)(size % (KARST_LOD_MAX + 1));
    int64_t landing = karst_plan_strate(terrain->plan, 0)->landing / KARST_UNIT;
    karst_packed packed;
    karst_status status =
        karst_tile_pack(terrain->plan, karst_codec_scratch(fuzz_codec()),
                        (karst_tile_key){lod, 0, 0, (int32_t)(landing >> (5 + lod))}, 0, &packed);
    assert(status == KARST_OK);
    free(terrain);
    return 0;
}

/* A packed tile gives a mesh whose indices are good, or is refused. So does packed water. A zstd
 * frame is refused. */
#include "core/karst_water.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    karst_mesh mesh;
    if (karst_tile_mesh(karst_codec_scratch(fuzz_codec()), bytes, size, KARST_SKIRTS_ALL, &mesh) ==
        KARST_OK) {
        for (uint32_t i = 0; i < mesh.index_count; i++)
            assert(mesh.indices[i] < mesh.vertex_count);
    }
    karst_bytes parts[KARST_PARTS];
    if (!karst_split_bundle((karst_bytes){bytes, size}, parts))
        parts[KARST_PART_WATER] = (karst_bytes){bytes, size};
    static karst_water_mesh water;
    if (karst_water_unpack(parts[KARST_PART_WATER].bytes, parts[KARST_PART_WATER].size, &water) ==
        KARST_OK) {
        for (uint32_t i = 0; i < water.mesh.index_count; i++)
            assert(water.mesh.indices[i] < water.mesh.vertex_count);
    }
    karst_compressed compressed = {KARST_TILE_SURFACE, .plain_size = 2 * KARST_BRICK_SAMPLES,
                                   .frame = {bytes, size}};
    karst_bytes content;
    assert(karst_codec_decompress(fuzz_codec(), KARST_PRODUCT_DENSITY_PREDICTED, &compressed,
                                  &content) == KARST_ERR_BAD_TILE);
    return 0;
}

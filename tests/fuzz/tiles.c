/* A packed tile gives a mesh whose indices are good, or is refused. So is a zstd frame. */
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    karst_mesh mesh;
    if (karst_tile_mesh(karst_codec_scratch(fuzz_codec()), bytes, size, KARST_SKIRTS_ALL, &mesh) ==
        KARST_OK) {
        for (uint32_t i = 0; i < mesh.index_count; i++)
            assert(mesh.indices[i] < mesh.vertex_count);
    }
    karst_compressed compressed = {KARST_TILE_SURFACE, .plain_size = 2 * KARST_BRICK_SAMPLES,
                                   .frame = {bytes, size}};
    karst_bytes content;
    assert(karst_codec_decompress(fuzz_codec(), KARST_PRODUCT_DENSITY_PREDICTED, &compressed,
                                  &content) == KARST_ERR_BAD_TILE);
    return 0;
}

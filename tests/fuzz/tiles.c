/* A packed or lean tile gives a mesh whose indices are good, finished or not, or is refused. So
 * does packed water. A zstd frame is refused. */
#include "core/karst_water.h"
#include "proto/finishing.h"
#include "tests/fuzz/fuzz.h"

static void check_indices(const karst_mesh *mesh)
{
    for (uint32_t i = 0; i < mesh->index_count; i++)
        assert(mesh->indices[i] < mesh->vertex_count);
}

static void check_finished(const karst_mesh *mesh, const karst_finish *finish)
{
    karst_buffer room = {0};
    karst_finished_mesh finished;
    assert(karst_finish_in(&room, karst_codec_scratch(fuzz_codec()), mesh, finish, &finished) ==
           KARST_OK);
    check_indices(&finished.mesh);
    karst_buffer_free(&room);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    karst_mesh mesh;
    if (karst_tile_mesh(karst_codec_scratch(fuzz_codec()), bytes, size, KARST_SKIRTS_ALL, &mesh) ==
        KARST_OK) {
        check_indices(&mesh);
        check_finished(&mesh, &(karst_finish){KARST_FINISH_ALL, bytes[size / 2]});
    }
    karst_bytes parts[KARST_PARTS];
    if (!karst_split_bundle((karst_bytes){bytes, size}, parts))
        parts[KARST_PART_WATER] = (karst_bytes){bytes, size};
    static karst_water_mesh water;
    if (karst_water_unpack(parts[KARST_PART_WATER].bytes, parts[KARST_PART_WATER].size, &water) ==
        KARST_OK) {
        check_indices(&water.mesh);
    }
    karst_compressed compressed = {KARST_TILE_SURFACE, .plain_size = 2 * KARST_BRICK_SAMPLES,
                                   .frame = {bytes, size}};
    karst_bytes content;
    assert(karst_codec_decompress(fuzz_codec(), KARST_PRODUCT_DENSITY_PREDICTED, &compressed,
                                  &content) == KARST_ERR_BAD_TILE);
    return 0;
}

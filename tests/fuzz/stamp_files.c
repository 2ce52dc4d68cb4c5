/* A model or a list that is converted gives a valid asset. An asset that is valid makes tiles, with
 * the same bytes whether they are proven or not. */
#include <stdio.h>

#include "runtime/layout/asset_files.h"
#include "tests/fuzz/fuzz.h"

static void draw(const void *bytes, size_t size)
{
    const karst_asset asset = {{0}, karst_asset_check(bytes, size), bytes, size};
    if (asset.kind != KARST_ASSET_MESH && asset.kind != KARST_ASSET_PLACES)
        return;
    char layout[256];
    int length = snprintf(layout, sizeof layout,
                          "{stamps: [{op: fill, %s: 'asset:%032d', yaw: %zu, blend: 2, "
                          "on_ground: true}], strates: [{archetype: custom}]}",
                          asset.kind == KARST_ASSET_MESH ? "mesh" : "list", 0, size % 360);
    karst_buffer recipe = {0};
    karst_problem problem;
    karst_status status = karst_layout_compile("", layout, (size_t)length, &recipe, &problem);
    assert(status == KARST_OK);
    karst_terrain *terrain =
        karst_terrain_with_assets(1, recipe.bytes, recipe.size, &asset, 1, &problem);
    uint8_t hashes[2][KARST_HASH_SIZE] = {{0}};
    for (uint32_t flags = 0; terrain && flags <= KARST_NO_PROOFS; flags++) {
        karst_packed packed;
        status = karst_tile_pack(terrain->plan, karst_codec_scratch(fuzz_codec()),
                                 (karst_tile_key){(int32_t)(size / 2 % 6)}, flags, &packed);
        assert(status == KARST_OK);
        karst_hash(packed.bytes, packed.size, hashes[flags]);
    }
    assert(memcmp(hashes[0], hashes[1], sizeof hashes[0]) == 0);
    free(terrain);
    karst_buffer_free(&recipe);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    draw(bytes, size);
    for (karst_asset_kind kind = KARST_ASSET_MESH; kind <= KARST_ASSET_PLACES; kind++) {
        karst_buffer asset = {0};
        if (karst_asset_convert(&(karst_asset_use){kind, "", 8},
                                &(karst_buffer){(uint8_t *)bytes, size}, &asset,
                                &(karst_problem){0}) == KARST_OK) {
            assert(karst_asset_check(asset.bytes, asset.size) == kind);
            draw(asset.bytes, asset.size);
        }
        karst_buffer_free(&asset);
    }
    return 0;
}

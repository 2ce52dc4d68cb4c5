/* A file is refused, or gives a valid image. No bytes pass for an image unless its pixels give
 * them.
 */
#include "tests/fuzz/fuzz.h"

#include "core/asset/asset.h"
#include "core/asset/image.h"
#include "tools/cli/tiff.h"

enum {
    QUICK_SIZE = 1 << 20
};

/* One byte after the pixels is changed, so the levels no longer follow from them. */
static void expect_only_its_own_levels(karst_buffer *asset, uint8_t choice)
{
    assert(karst_asset_check(asset->bytes, asset->size) == KARST_ASSET_IMAGE);
    const karst_image image = karst_image_open(asset->bytes + KARST_ASSET_HEAD_SIZE);
    if (image.level_count == 1)
        return;
    size_t start = (size_t)(image.levels[1].pixels - asset->bytes);
    asset->bytes[start + (asset->size - start) * choice / 256] ^= 1;
    assert(karst_asset_check(asset->bytes, asset->size) == 0);
}

/* The first byte chooses the file's name and columns. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const names[] = {"a.png", "a.raw", "a.r16", "a.r8"};
    if (size < 2)
        return 0;
    (void)karst_image_body_valid(bytes, size);
    const karst_asset_use use = {KARST_ASSET_IMAGE, names[bytes[0] % 4], bytes[0] / 4};
    const karst_buffer file = {(uint8_t *)bytes + 1, size - 1};
    karst_buffer asset = {0};
    karst_problem problem = {0};
    if (cli_convert_asset(&use, &file, &asset, &problem) != KARST_OK)
        assert(problem.message[0]);
    else if (asset.size < QUICK_SIZE)
        expect_only_its_own_levels(&asset, bytes[size - 1]);
    karst_buffer_free(&asset);
    return 0;
}

#include "tests/support/models.h"

#include <stdio.h>

#include "base/bytes.h"
#include "runtime/layout/layout.h"

void add_text(karst_buffer *text, const char *format, ...)
{
    enum {
        ROOM = 4096
    };
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf((char *)karst_buffer_reserve(text, ROOM), ROOM, format, arguments);
    va_end(arguments);
    assert_in_range(size, 0, ROOM - 1);
    text->size += (size_t)size;
}

karst_buffer glb_of(const char *members, const void *binary, size_t size)
{
    karst_buffer file = {0};
    add_text(&file, "glTF............JSON{\"asset\":{\"version\":\"2.0\"},%s}", members);
    while (file.size % 4)
        add_text(&file, " ");
    size_t second = file.size;
    add_text(&file, "....BIN%c", 0);
    assert_true(karst_buffer_append(&file, binary, size));
    karst_store32(file.bytes + 4, 2);
    karst_store32(file.bytes + 8, (uint32_t)file.size);
    karst_store32(file.bytes + 12, (uint32_t)second - 20);
    karst_store32(file.bytes + second, (uint32_t)size);
    return file;
}

karst_buffer glb_of_corners(const karst_buffer *corners, const char *nodes)
{
    karst_buffer json = {0};
    add_text(&json,
             "\"scenes\":[{\"nodes\":[0]}],\"nodes\":%s,\"buffers\":[{}],"
             "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0}}]}],"
             "\"bufferViews\":[{\"buffer\":0,\"byteLength\":%zu}],\"accessors\":[{\"bufferView\":0,"
             "\"componentType\":5126,\"type\":\"VEC3\",\"count\":%zu}]",
             nodes ? nodes : "[{\"mesh\":0}]", corners->size, corners->size / 12);
    karst_buffer file = glb_of((const char *)json.bytes, corners->bytes, corners->size);
    karst_buffer_free(&json);
    return file;
}

void add_box(karst_buffer *corners, const float low[3], const float high[3])
{
    /* Each digit is a corner, with a bit for each axis. */
    for (const char *at = "021123456576014154263367042246135375"; *at; at++)
        for (int axis = 0; axis < 3; axis++)
            assert_true(
                karst_buffer_append(corners, (*at >> axis & 1 ? high : low) + axis, sizeof *low));
}

void add_torus(karst_buffer *corners, double radius, double tube, int segments)
{
    double step = 2 * acos(-1) / segments;
    for (int i = 0; i < 6 * segments * segments; i++) {
        int ring = i / 6 / segments + ("010101"[i % 6] & 1);
        int side = i / 6 % segments + ("001110"[i % 6] & 1);
        double out = radius + tube * cos(side * step);
        const float corner[] = {(float)(out * cos(ring * step)), (float)(tube * sin(side * step)),
                                (float)(out * sin(ring * step))};
        assert_true(karst_buffer_append(corners, corner, sizeof corner));
    }
}

static karst_buffer asset_of(karst_asset_use use, const karst_buffer *file)
{
    karst_buffer asset = {0};
    karst_problem problem;
    if (karst_asset_convert(&use, file, &asset, &problem) != KARST_OK)
        fail_msg("%s", problem.message);
    assert_int_equal(karst_asset_check(asset.bytes, asset.size), use.kind);
    return asset;
}

karst_buffer mesh_asset_of(karst_buffer file, int32_t resolution)
{
    karst_buffer asset = asset_of((karst_asset_use){KARST_ASSET_MESH, "", resolution}, &file);
    karst_buffer_free(&file);
    return asset;
}

karst_buffer list_asset_of(const char *table)
{
    return asset_of((karst_asset_use){KARST_ASSET_PLACES},
                    &(karst_buffer){(uint8_t *)table, strlen(table)});
}

/* The core checks no hashes, so the kind alone tells the two assets apart. */
static karst_status find_zeros(void *context, const karst_asset_use *use,
                               uint8_t hash[KARST_ASSET_HASH_SIZE], karst_problem *problem)
{
    (void)context, (void)use, (void)problem;
    memset(hash, 0, KARST_ASSET_HASH_SIZE);
    return KARST_OK;
}

karst_terrain *terrain_with(const char *layout, const karst_buffer *mesh, const karst_buffer *list,
                            karst_problem *problem)
{
    const karst_buffer none = {0};
    mesh = mesh ? mesh : &none;
    list = list ? list : &none;
    const karst_asset assets[] = {{{0}, KARST_ASSET_MESH, mesh->bytes, mesh->size},
                                  {{0}, KARST_ASSET_PLACES, list->bytes, list->size}};
    karst_buffer recipe = {0};
    if (karst_layout_compile_with(&(karst_asset_source){NULL, find_zeros}, "layout", layout,
                                  strlen(layout), &recipe, problem) != KARST_OK)
        fail_msg("%s", problem->message);
    karst_terrain *terrain =
        karst_terrain_with_assets(1, recipe.bytes, recipe.size, assets, 2, problem);
    karst_buffer_free(&recipe);
    return terrain;
}

/* This product is a tile as a binary glTF file. It is empty if there is nothing to draw. */
#include "proto/export/gltf.h"
#include "runtime/worlds/products.h"

static karst_status make(karst_codec *codec, const karst_product_request *request,
                         karst_plain *plain)
{
    karst_plain packed = {0};
    karst_mesh mesh;
    uint8_t packed_water[KARST_PACKED_WATER_MAX];
    size_t water_size;
    karst_water_mesh water;
    /* The water comes first, since finding it overwrites the scratch, where the mesh lives. */
    karst_status status = karst_product_water(codec, request, packed_water, &water_size);
    if (status == KARST_OK)
        status = karst_product_packed.make(codec, request, &packed);
    if (packed.state == KARST_TILE_SOLID)
        water_size = 0;
    if (status == KARST_OK)
        status = karst_water_unpack(packed_water, water_size, &water);
    if (status == KARST_OK)
        status = karst_tile_mesh(karst_codec_scratch(codec), packed.content.bytes,
                                 packed.content.size, request->skirt_mask, &mesh);
    karst_buffer *glb = karst_codec_buffer(codec);
    if (status == KARST_OK && (mesh.index_count > 0 || water_size > 0))
        status = karst_glb_of_tile(request->plan, request->key, &mesh, &water.mesh, glb,
                                   &(karst_problem){0});
    plain->state = water_size > 0 ? KARST_TILE_SURFACE : packed.state;
    plain->content = (karst_bytes){glb->size ? glb->bytes : (const uint8_t *)"", glb->size};
    return status;
}

const karst_product karst_product_glb = {KARST_PRODUCT_GLB,    ".glb",
                                         "model/gltf-binary",  .options = KARST_WITH_WATER,
                                         .takes_skirts = true, .make = make};

/* This product is a tile as a binary glTF file. It is empty if there is nothing to draw. */
#include "proto/export/gltf.h"
#include "runtime/worlds/products.h"

static karst_status make(karst_codec *codec, const karst_product_request *request,
                         karst_plain *plain)
{
    karst_plain packed = {0};
    karst_mesh mesh;
    karst_status status = karst_product_packed.make(codec, request, &packed);
    if (status == KARST_OK)
        status = karst_tile_mesh(karst_codec_scratch(codec), packed.content.bytes,
                                 packed.content.size, request->skirt_mask, &mesh);
    karst_buffer *glb = karst_codec_buffer(codec);
    if (status == KARST_OK && mesh.index_count > 0)
        status = karst_glb_of_tile(request->plan, request->key, &mesh, glb, &(karst_problem){0});
    plain->state = packed.state;
    plain->content = (karst_bytes){glb->size ? glb->bytes : (const uint8_t *)"", glb->size};
    return status;
}

const karst_product karst_product_glb = {KARST_PRODUCT_GLB, ".glb", "model/gltf-binary",
                                         .takes_skirts = true, .make = make};

/* This product is a tile as a binary glTF file. It is empty if there is nothing to draw. */
#include "proto/export/gltf.h"
#include "proto/finishing.h"
#include "runtime/layout/decimal.h"
#include "runtime/worlds/products.h"

karst_status karst_parse_mesh_error(const char *what, const char *text, uint32_t *max_error,
                                    karst_problem *problem)
{
    enum {
        FINE = 1 << 12 /* It is read this much finer, and rounded down, so that it holds. */
    };
    karst_decimal cells = {0};
    if (text && (!karst_decimal_parse(text, KARST_UNIT * FINE, &cells) || cells.value < 0 ||
                 cells.value > (int64_t)KARST_MESH_ERROR_MAX * FINE))
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "%s must be an error from 0 to 1 cell, such as 0.125, not '%.64s'", what,
                          text);
    *max_error = (uint32_t)(cells.value / FINE);
    return KARST_OK;
}

static karst_status make(karst_codec *codec, const karst_product_request *request,
                         karst_plain *plain)
{
    karst_plain packed = {0};
    karst_finished_mesh ground;
    karst_buffer room = {0};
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
                                 packed.content.size, request->skirt_mask, &ground.mesh);
    if (status == KARST_OK)
        status = karst_finish_in(&room, karst_codec_scratch(codec), &ground.mesh, &request->finish,
                                 &ground);
    karst_buffer *glb = karst_codec_buffer(codec);
    if (status == KARST_OK && (ground.mesh.index_count > 0 || water_size > 0))
        status = karst_glb_of_tile(request->plan, request->key, &ground, &water.mesh, glb,
                                   &(karst_problem){0});
    karst_buffer_free(&room);
    if (status == KARST_OK && glb->size > KARST_PRODUCT_MAX)
        return KARST_ERR_TOO_LARGE;
    plain->state = water_size > 0 ? KARST_TILE_SURFACE : packed.state;
    plain->content = (karst_bytes){glb->size ? glb->bytes : (const uint8_t *)"", glb->size};
    return status;
}

const karst_product karst_product_glb = {KARST_PRODUCT_GLB,    ".glb",
                                         "model/gltf-binary",  .options = KARST_WITH_WATER,
                                         .takes_skirts = true, .make = make};

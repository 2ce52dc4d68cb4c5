/* This file turns tiles from the form in which they travel into the form that an engine wants. */
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "client-lib/client.h"
#include "client-lib/def.h"
#include "client-lib/space.h"
#include "core/karst_water.h"
#include "proto/codec.h"
#include "proto/finishing.h"
#include "proto/messages.h"

struct karst_decoder {
    karst_codec *codec;
    karst_buffer result, finishing;
    karst_engine_mesh mesh;
    karst_water_mesh water;
};

static karst_status read_tile(const karst_tile_data *theirs, karst_tile_data *tile)
{
    karst_problem problem;
    karst_status status = karst_def_read(theirs, tile, sizeof *tile, &problem);
    if (status == KARST_OK && (!theirs || (tile->byte_count > 0 && !tile->bytes)))
        return KARST_ERR_BAD_REQUEST;
    return status;
}

karst_status karst_tile_data_copy(const karst_tile_data *tile, karst_tile_data **copy)
{
    *copy = NULL;
    karst_tile_data fields;
    karst_status status = read_tile(tile, &fields);
    if (status != KARST_OK)
        return status;
    karst_tile_data *made = malloc(sizeof *made + fields.byte_count);
    if (!made)
        return KARST_ERR_NO_MEMORY;
    *made = fields;
    made->size = sizeof *made;
    made->bytes = fields.byte_count ? memcpy(made + 1, fields.bytes, fields.byte_count) : NULL;
    *copy = made;
    return KARST_OK;
}

void karst_tile_data_free(karst_tile_data *copy)
{
    free(copy);
}

karst_status karst_decoder_new(karst_isa isa, karst_decoder **decoder)
{
    *decoder = NULL;
    if (!karst_isa_available(isa))
        return KARST_ERR_UNSUPPORTED;
    karst_decoder *made = calloc(1, sizeof *made);
    if (made)
        made->codec = karst_codec_new(isa);
    if (!made || !made->codec) {
        free(made);
        return KARST_ERR_NO_MEMORY;
    }
    *decoder = made;
    return KARST_OK;
}

void karst_decoder_free(karst_decoder *decoder)
{
    if (!decoder)
        return;
    karst_codec_free(decoder->codec);
    karst_buffer_free(&decoder->result);
    karst_buffer_free(&decoder->finishing);
    free(decoder);
}

/* `accepted` has bit `1 << product` for each product that the caller can use. */
static karst_status open_tile(karst_decoder *decoder, const karst_tile_data *theirs,
                              uint32_t accepted, karst_tile_data *tile, karst_bytes *content)
{
    karst_status status = read_tile(theirs, tile);
    if (status != KARST_OK)
        return status;
    if (!karst_is_product(tile->product) || !(accepted >> tile->product & 1) || tile->unchanged ||
        tile->state == KARST_TILE_UNKNOWN || karst_tile_check(tile->key) != KARST_OK)
        return KARST_ERR_BAD_REQUEST;
    karst_compressed compressed = {.state = tile->state,
                                   .plain_size = tile->plain_byte_count,
                                   .frame = {tile->bytes, tile->byte_count}};
    memcpy(compressed.hash, tile->hash, sizeof compressed.hash);
    return karst_codec_decompress(decoder->codec, karst_wire_product(tile->product), &compressed,
                                  content);
}

karst_status karst_decode_bytes(karst_decoder *decoder, const karst_tile_data *tile,
                                const uint8_t **bytes, uint32_t *size)
{
    karst_tile_data fields;
    karst_bytes content = {0};
    karst_status status = open_tile(decoder, tile, UINT32_MAX, &fields, &content);
    *bytes = status == KARST_OK ? content.bytes : NULL;
    *size = status == KARST_OK ? (uint32_t)content.size : 0;
    return status;
}

/* ---- Bricks ---- */

static karst_status open_brick(karst_decoder *decoder, const karst_tile_data *tile,
                               karst_tile_product product, size_t sample_size,
                               const uint8_t **bytes)
{
    karst_tile_data fields;
    karst_bytes content;
    *bytes = NULL;
    karst_status status = open_tile(decoder, tile, 1U << product, &fields, &content);
    if (status != KARST_OK)
        return status;
    if (content.size != KARST_BRICK_SAMPLES * sample_size)
        return KARST_ERR_BAD_TILE;
    *bytes = content.bytes;
    return KARST_OK;
}

karst_status karst_decode_materials(karst_decoder *decoder, const karst_tile_data *tile,
                                    const uint8_t **materials)
{
    return open_brick(decoder, tile, KARST_PRODUCT_MATERIALS, 1, materials);
}

karst_status karst_decode_density(karst_decoder *decoder, const karst_tile_data *tile,
                                  const int16_t **density)
{
    *density = NULL;
    const uint8_t *bytes;
    karst_status status = open_brick(decoder, tile, KARST_PRODUCT_DENSITY, sizeof(int16_t), &bytes);
    if (status != KARST_OK)
        return status;
    int16_t *samples =
        (int16_t *)karst_buffer_reserve(&decoder->result, KARST_BRICK_SAMPLES * sizeof *samples);
    if (!samples)
        return KARST_ERR_NO_MEMORY;
    for (size_t i = 0; i < KARST_BRICK_SAMPLES; i++)
        samples[i] = (int16_t)karst_load16(bytes + 2 * i);
    *density = samples;
    return KARST_OK;
}

/* ---- Meshes, props and water ---- */

static karst_status open_parts(karst_decoder *decoder, const karst_tile_data *theirs,
                               karst_tile_data *tile, karst_bytes parts[KARST_PARTS])
{
    memset(parts, 0, KARST_PARTS * sizeof *parts);
    karst_bytes *whole = &parts[KARST_PART_GROUND];
    karst_status status = open_tile(
        decoder, theirs, 1U << KARST_PRODUCT_PACKED | 1U << KARST_PRODUCT_BUNDLE, tile, whole);
    if (status != KARST_OK || tile->product == KARST_PRODUCT_PACKED)
        return status;
    return karst_split_bundle(*whole, parts) ? KARST_OK : KARST_ERR_BAD_TILE;
}

karst_status karst_decode_props(karst_decoder *decoder, const karst_tile_data *tile,
                                const karst_prop **props, uint32_t *count)
{
    *props = NULL;
    *count = 0;
    karst_tile_data fields;
    karst_bytes parts[KARST_PARTS];
    karst_status status = open_parts(decoder, tile, &fields, parts);
    karst_bytes listed = parts[KARST_PART_PROPS];
    if (status != KARST_OK || listed.size == 0)
        return status;
    Karst__V1__Props *message = karst__v1__props__unpack(NULL, listed.size, listed.bytes);
    if (!message)
        return KARST_ERR_BAD_TILE;
    void *room = karst_buffer_reserve(&decoder->result, message->n_props * KARST_PROP_ROOM + 1);
    if (room) {
        karst_props_of_messages(message->props, message->n_props, room);
        *props = room;
        *count = (uint32_t)message->n_props;
    }
    karst_message_free(message);
    return room ? KARST_OK : KARST_ERR_NO_MEMORY;
}

static karst_status convert(karst_decoder *decoder, const karst_axes *axes, karst_tile_key key,
                            const karst_finished_mesh *finished)
{
    const karst_mesh *mesh = &finished->mesh;
    size_t values = (size_t)mesh->vertex_count * 3;
    float *positions = (float *)karst_buffer_reserve(
        &decoder->result, 2 * values * sizeof(float) + mesh->index_count * sizeof(uint32_t));
    if (!positions)
        return KARST_ERR_NO_MEMORY;
    float *normals = positions + values;
    for (size_t i = 0; i < values; i += 3) {
        karst_axes_position(axes, key.lod, mesh->positions + i, positions + i);
        karst_axes_normal(axes, mesh->normals + i, normals + i);
    }
    uint32_t *swapped = (uint32_t *)(normals + values);
    for (size_t i = 0; axes->swaps_indices && i < mesh->index_count; i += 3) {
        swapped[i] = mesh->indices[i];
        swapped[i + 1] = mesh->indices[i + 2];
        swapped[i + 2] = mesh->indices[i + 1];
    }
    decoder->mesh = (karst_engine_mesh){.positions = positions,
                                        .normals = normals,
                                        .materials = mesh->materials,
                                        .indices = axes->swaps_indices ? swapped : mesh->indices,
                                        .vertex_count = mesh->vertex_count,
                                        .index_count = mesh->index_count,
                                        .surface_vertex_count = mesh->surface_vertex_count,
                                        .surface_index_count = mesh->surface_index_count,
                                        .blend_ids = finished->blend_ids,
                                        .blend_weights = finished->blend_weights};
    memcpy(decoder->mesh.skirts, mesh->skirts, sizeof mesh->skirts);
    karst_axes_origin(axes, key, decoder->mesh.origin);
    return KARST_OK;
}

static karst_status decode_triangles(karst_decoder *decoder, const karst_tile_data *tile,
                                     karst_part part, const karst_mesh_def *def,
                                     const karst_engine_mesh **mesh)
{
    *mesh = NULL;
    karst_mesh_def wanted;
    karst_problem problem;
    if (karst_def_read(def, &wanted, sizeof wanted, &problem) != KARST_OK)
        return problem.status;
    const karst_axes *axes = karst_convention_axes(wanted.convention);
    if (!axes || wanted.skirt_mask > KARST_SKIRTS_ALL)
        return KARST_ERR_BAD_REQUEST;
    karst_tile_data fields;
    karst_bytes parts[KARST_PARTS];
    karst_status status = open_parts(decoder, tile, &fields, parts);
    if (status != KARST_OK)
        return status;
    karst_finished_mesh rebuilt = {.blend_ids = NULL};
    if (part == KARST_PART_WATER) {
        status = karst_water_unpack(parts[part].bytes, parts[part].size, &decoder->water);
        rebuilt.mesh = decoder->water.mesh;
        fields.key.z -= KARST_WATER_DROP;
    } else {
        status = karst_tile_mesh(karst_codec_scratch(decoder->codec), parts[part].bytes,
                                 parts[part].size, wanted.skirt_mask, &rebuilt.mesh);
        if (status == KARST_OK)
            status = karst_finish_in(&decoder->finishing, karst_codec_scratch(decoder->codec),
                                     &rebuilt.mesh, &wanted.finish, &rebuilt);
    }
    if (status == KARST_OK)
        status = convert(decoder, axes, fields.key, &rebuilt);
    if (status == KARST_OK)
        *mesh = &decoder->mesh;
    return status;
}

karst_status karst_decode_mesh(karst_decoder *decoder, const karst_tile_data *tile,
                               const karst_mesh_def *def, const karst_engine_mesh **mesh)
{
    return decode_triangles(decoder, tile, KARST_PART_GROUND, def, mesh);
}

karst_status karst_decode_water(karst_decoder *decoder, const karst_tile_data *tile,
                                const karst_mesh_def *def, const karst_engine_mesh **mesh)
{
    return decode_triangles(decoder, tile, KARST_PART_WATER, def, mesh);
}

/* This product is a mesh as plain little-endian arrays, for clients without the core.
 *
 *     uint32 vertex_count, index_count, index_size (2 or 4), surface_vertex_count,
 *            surface_index_count
 *     uint32 first, count       of each of the six skirts, in indices
 *     uint16 positions[3 * vertex_count]
 *     int16  normals[3 * vertex_count]
 *            indices[index_count]
 *     uint8  materials[vertex_count]
 *
 * Every array is aligned for its type. Units and order are those of karst_mesh. */
#include "base/bytes.h"
#include "runtime/worlds/products.h"

enum {
    HEADER_SIZE = 4 * (5 + 2 * KARST_FACES),
    VERTEX_SIZE = 6 + 6 + 1
};

/* 65535 is left free, since graphics APIs read it as "restart". */
static uint32_t index_size(const karst_mesh *mesh)
{
    return mesh->vertex_count <= UINT16_MAX ? 2 : 4;
}

static size_t size_of(const karst_mesh *mesh)
{
    return HEADER_SIZE + (size_t)mesh->vertex_count * VERTEX_SIZE +
           (size_t)mesh->index_count * index_size(mesh);
}

static uint8_t *put16(uint8_t *at, const void *values, size_t count)
{
    karst_copy16(at, values, count);
    return at + 2 * count;
}

static uint8_t *put32(uint8_t *at, const uint32_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++, at += 4)
        karst_store32(at, values[i]);
    return at;
}

static void write_buffers(const karst_mesh *mesh, uint8_t *bytes)
{
    uint32_t counts[] = {mesh->vertex_count, mesh->index_count, index_size(mesh),
                         mesh->surface_vertex_count, mesh->surface_index_count};
    uint8_t *at = put32(bytes, counts, sizeof counts / sizeof *counts);
    for (int face = 0; face < KARST_FACES; face++)
        at = put32(at, (uint32_t[]){mesh->skirts[face].first, mesh->skirts[face].count}, 2);
    at = put16(at, mesh->positions, 3 * (size_t)mesh->vertex_count);
    at = put16(at, mesh->normals, 3 * (size_t)mesh->vertex_count);
    if (index_size(mesh) == 4) {
        at = put32(at, mesh->indices, mesh->index_count);
    } else {
        for (size_t i = 0; i < mesh->index_count; i++, at += 2)
            karst_store16(at, (uint16_t)mesh->indices[i]);
    }
    memcpy(at, mesh->materials, mesh->vertex_count);
}

static karst_status make(karst_codec *codec, const karst_product_request *request,
                         karst_plain *plain)
{
    karst_plain packed = {0};
    karst_mesh mesh;
    karst_status status = karst_product_packed.make(codec, request, &packed);
    if (status == KARST_OK)
        status = karst_tile_mesh(karst_codec_scratch(codec), packed.content.bytes,
                                 packed.content.size, KARST_SKIRTS_ALL, &mesh);
    if (status != KARST_OK)
        return status;
    uint8_t *bytes = karst_buffer_reserve(karst_codec_buffer(codec), size_of(&mesh));
    if (!bytes)
        return KARST_ERR_NO_MEMORY;
    write_buffers(&mesh, bytes);
    plain->state = packed.state;
    plain->content = (karst_bytes){bytes, size_of(&mesh)};
    return KARST_OK;
}

const karst_product karst_product_buffers = {KARST_PRODUCT_BUFFERS, .make = make};

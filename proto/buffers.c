#include "proto/buffers.h"

#include "base/bytes.h"

enum {
    HEADER_SIZE = 4 * (5 + 2 * KARST_FACES),
    VERTEX_SIZE = 6 + 6 + 1
};

/* 65535 is left free, since graphics APIs read it as "restart". */
static uint32_t index_size(const karst_mesh *mesh)
{
    return mesh->vertex_count <= UINT16_MAX ? 2 : 4;
}

size_t karst_buffers_size(const karst_mesh *mesh)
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

void karst_buffers_write(const karst_mesh *mesh, uint8_t *bytes)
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

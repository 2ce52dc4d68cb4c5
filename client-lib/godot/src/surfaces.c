#include "client-lib/godot/src/surfaces.h"

#include <stdlib.h>
#include <string.h>

/* These are values of Mesh.ArrayType. */
enum {
    ARRAY_VERTEX = 0,
    ARRAY_NORMAL = 1,
    ARRAY_COLOR = 3,
    ARRAY_CUSTOM0 = 6,
    ARRAY_INDEX = 12,
    ARRAY_MAX = 13
};

static gd_value colors_of(const gd_units *units, const karst_engine_mesh *mesh)
{
    gd_value colors;
    float *color = gd_packed(&colors, GD_TYPE(PACKED_COLOR_ARRAY), mesh->vertex_count);
    for (size_t v = 0; v < mesh->vertex_count; v++, color += 4) {
        uint32_t sums[3] = {0};
        for (size_t slot = v * KARST_BLEND_SLOTS; slot < (v + 1) * KARST_BLEND_SLOTS; slot++) {
            uint32_t rgb = units->palette[mesh->blend_ids[slot]].color;
            for (int i = 0; i < 3; i++)
                sums[i] += (rgb >> (16 - 8 * i) & 255) * mesh->blend_weights[slot];
        }
        for (int i = 0; i < 3; i++)
            color[i] = (float)sums[i] / (255 * 255);
        color[3] = 1;
    }
    return colors;
}

gd_value gd_surface(const gd_units *units, const karst_engine_mesh *mesh, const double corner[3])
{
    gd_value surface = gd_empty(GD_TYPE(ARRAY)), arrays[ARRAY_MAX] = {0};
    size_t count = mesh->vertex_count;
    if (mesh->index_count == 0)
        return surface;
    float *positions = gd_packed(&arrays[ARRAY_VERTEX], GD_TYPE(PACKED_VECTOR3_ARRAY), count);
    for (size_t i = 0; i < 3 * count; i++)
        positions[i] = mesh->positions[i] + (float)(mesh->origin[i % 3] - corner[i % 3]);
    memcpy(gd_packed(&arrays[ARRAY_NORMAL], GD_TYPE(PACKED_VECTOR3_ARRAY), count), mesh->normals,
           3 * count * sizeof *mesh->normals);
    memcpy(gd_packed(&arrays[ARRAY_INDEX], GD_TYPE(PACKED_INT32_ARRAY), mesh->index_count),
           mesh->indices, mesh->index_count * sizeof *mesh->indices);
    if (mesh->blend_ids) {
        arrays[ARRAY_COLOR] = colors_of(units, mesh);
        size_t slots = count * KARST_BLEND_SLOTS;
        float *blend = gd_packed(&arrays[ARRAY_CUSTOM0], GD_TYPE(PACKED_FLOAT32_ARRAY), slots);
        for (size_t i = 0; i < slots; i++)
            blend[i] = (float)mesh->blend_ids[i] + (float)mesh->blend_weights[i] / 256;
    }
    for (int i = 0; i < ARRAY_MAX; i++)
        gd_append(&surface, arrays[i]);
    return surface;
}

/* A piece has one material for each vertex. So each triangle gets vertices of its own, which blend
 * between its three. */
gd_value gd_piece_surface(const gd_units *units, const karst_piece *piece)
{
    size_t count = piece->index_count, shared = piece->vertex_count;
    float *positions = calloc(count + shared + 1,
                              6 * sizeof(float) + sizeof(uint32_t) + (size_t)2 * KARST_BLEND_SLOTS);
    if (!positions)
        return gd_empty(GD_TYPE(ARRAY));
    float *normals = positions + 3 * count, *shared_positions = normals + 3 * count,
          *shared_normals = shared_positions + 3 * shared;
    uint32_t *indices = (void *)(shared_normals + 3 * shared);
    uint8_t *ids = (void *)(indices + count), *weights = ids + KARST_BLEND_SLOTS * count;
    karst_piece_to_engine(KARST_CONVENTION_GODOT, piece, shared_positions, shared_normals, indices);
    for (size_t i = 0; i < count; i++) {
        memcpy(positions + 3 * i, shared_positions + 3 * (size_t)indices[i], 3 * sizeof(float));
        memcpy(normals + 3 * i, shared_normals + 3 * (size_t)indices[i], 3 * sizeof(float));
        for (size_t corner = i - i % 3; corner < i - i % 3 + 3; corner++)
            ids[KARST_BLEND_SLOTS * corner + i % 3] = piece->materials[indices[i]];
        weights[KARST_BLEND_SLOTS * i + i % 3] = 255;
        indices[i] = (uint32_t)i;
    }
    karst_engine_mesh mesh = {.positions = positions,
                              .normals = normals,
                              .indices = indices,
                              .vertex_count = (uint32_t)count,
                              .index_count = (uint32_t)count,
                              .blend_ids = ids,
                              .blend_weights = weights};
    gd_value surface = gd_surface(units, &mesh, mesh.origin);
    free(positions);
    return surface;
}

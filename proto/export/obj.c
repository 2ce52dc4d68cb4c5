#include "proto/export/obj.h"

#include <inttypes.h>

#include "proto/convention.h"

static const karst_axes *const axes = &karst_conventions[KARST_AXES_GLTF];

bool karst_obj_begin(karst_obj *obj, FILE *file, const karst_colors *palette,
                     const karst_tile_key *anchor)
{
    *obj = (karst_obj){.file = file, .palette = palette};
    if (anchor)
        karst_axes_origin(axes, *anchor, obj->zero);
    return fputs("# Karst terrain: Y up, metres\no terrain\n", file) >= 0;
}

/* 17 digits give back the very double, at the world's edge too. */
static bool put_vertex(const karst_obj *obj, const double origin[3], int32_t lod,
                       const karst_mesh *mesh, size_t v)
{
    float at[3], normal[3];
    karst_axes_position(axes, lod, mesh->positions + 3 * v, at);
    karst_axes_normal(axes, mesh->normals + 3 * v, normal);
    uint8_t id = mesh->materials[v];
    return fprintf(obj->file, "v %.17g %.17g %.17g %.3f %.3f %.3f\nvn %.4f %.4f %.4f\n",
                   origin[0] + at[0], origin[1] + at[1], origin[2] + at[2],
                   karst_colors_channel(obj->palette, id, 0),
                   karst_colors_channel(obj->palette, id, 1),
                   karst_colors_channel(obj->palette, id, 2), normal[0], normal[1], normal[2]) > 0;
}

#define CORNER " %" PRIu64 "//%" PRIu64

static bool put_triangle(const karst_obj *obj, const uint32_t *indices)
{
    uint64_t first = obj->vertex_count + 1;
    uint64_t a = first + indices[0], b = first + indices[1], c = first + indices[2];
    return fprintf(obj->file, "f" CORNER CORNER CORNER "\n", a, a, b, b, c, c) > 0;
}

bool karst_obj_add(karst_obj *obj, karst_tile_key key, const karst_mesh *mesh)
{
    if (mesh->index_count == 0)
        return true;
    double origin[3];
    karst_axes_origin(axes, key, origin);
    for (int i = 0; i < 3; i++)
        origin[i] -= obj->zero[i];
    bool written = fprintf(obj->file, "g tile_%d_%d_%d_%d\n", key.lod, key.x, key.y, key.z) > 0;
    for (size_t v = 0; written && v < mesh->vertex_count; v++)
        written = put_vertex(obj, origin, key.lod, mesh, v);
    for (size_t i = 0; written && i < mesh->index_count; i += 3)
        written = put_triangle(obj, mesh->indices + i);
    obj->vertex_count += mesh->vertex_count;
    return written;
}

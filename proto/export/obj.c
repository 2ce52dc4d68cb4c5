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
static bool put_position(karst_obj *obj, const double origin[3], int32_t lod,
                         const karst_mesh *mesh, size_t v)
{
    float at[3];
    karst_axes_position(axes, lod, mesh->positions + 3 * v, at);
    uint8_t id = mesh->materials[v];
    obj->position_count++;
    return fprintf(obj->file, "v %.17g %.17g %.17g %.3f %.3f %.3f\n", origin[0] + at[0],
                   origin[1] + at[1], origin[2] + at[2], karst_colors_channel(obj->palette, id, 0),
                   karst_colors_channel(obj->palette, id, 1),
                   karst_colors_channel(obj->palette, id, 2)) > 0;
}

static bool put_normal(const karst_obj *obj, const karst_mesh *mesh, size_t v)
{
    float normal[3];
    karst_axes_normal(axes, mesh->normals + 3 * v, normal);
    return fprintf(obj->file, "vn %.4f %.4f %.4f\n", normal[0], normal[1], normal[2]) > 0;
}

#define CORNER " %" PRIu64 "//%" PRIu64

static bool put_triangle(const karst_obj *obj, const uint32_t *indices, const uint64_t *numbers)
{
    uint64_t places[3], normals[3];
    for (int k = 0; k < 3; k++) {
        normals[k] = obj->normal_count + indices[k] + 1;
        places[k] = numbers ? numbers[indices[k]] + 1 : normals[k];
    }
    return fprintf(obj->file, "f" CORNER CORNER CORNER "\n", places[0], normals[0], places[1],
                   normals[1], places[2], normals[2]) > 0;
}

bool karst_obj_add(karst_obj *obj, karst_tile_key key, const karst_mesh *mesh,
                   const uint64_t *numbers)
{
    if (mesh->index_count == 0)
        return true;
    double origin[3];
    karst_axes_origin(axes, key, origin);
    for (int i = 0; i < 3; i++)
        origin[i] -= obj->zero[i];
    /* Some readers make a mesh of each group, which would undo the welding. */
    bool written =
        numbers || fprintf(obj->file, "g tile_%d_%d_%d_%d\n", key.lod, key.x, key.y, key.z) > 0;
    for (size_t v = 0; written && v < mesh->vertex_count; v++) {
        if (!numbers || numbers[v] == obj->position_count)
            written = put_position(obj, origin, key.lod, mesh, v);
        written = written && put_normal(obj, mesh, v);
    }
    for (size_t i = 0; written && i < mesh->index_count; i += 3)
        written = put_triangle(obj, mesh->indices + i, numbers);
    obj->normal_count += mesh->vertex_count;
    return written;
}

#include "client-lib/space.h"

#include <assert.h>
#include <math.h>

#define SAME(name) ((int)KARST_CONVENTION_##name == (int)KARST_AXES_##name)
static_assert(SAME(KARST) && SAME(GLTF) && SAME(GODOT) && SAME(UNITY) && SAME(UNREAL),
              "a convention's number is its row in the table");

const karst_axes *karst_convention_axes(karst_convention convention)
{
    return convention >= 0 && convention < KARST_AXES_COUNT ? &karst_conventions[convention] : NULL;
}

karst_status karst_direction_to_engine(karst_convention convention, const double karst[3],
                                       double engine[3])
{
    const karst_axes *axes = karst_convention_axes(convention);
    if (!axes)
        return KARST_ERR_BAD_REQUEST;
    karst_axes_turn(axes, karst, engine);
    return KARST_OK;
}

karst_status karst_direction_from_engine(karst_convention convention, const double engine[3],
                                         double karst[3])
{
    const karst_axes *axes = karst_convention_axes(convention);
    if (!axes)
        return KARST_ERR_BAD_REQUEST;
    karst_axes_turn_back(axes, engine, karst);
    return KARST_OK;
}

karst_status karst_position_to_engine(karst_convention convention, const double karst[3],
                                      double engine[3])
{
    karst_status status = karst_direction_to_engine(convention, karst, engine);
    for (int i = 0; status == KARST_OK && i < 3; i++)
        engine[i] *= karst_conventions[convention].units_per_voxel;
    return status;
}

karst_status karst_position_from_engine(karst_convention convention, const double engine[3],
                                        double karst[3])
{
    karst_status status = karst_direction_from_engine(convention, engine, karst);
    for (int i = 0; status == KARST_OK && i < 3; i++)
        karst[i] /= karst_conventions[convention].units_per_voxel;
    return status;
}

karst_status karst_tile_at(karst_convention convention, const double position[3], int32_t lod,
                           karst_tile_key *key)
{
    double voxels[3];
    karst_status status = karst_position_from_engine(convention, position, voxels);
    if (status != KARST_OK)
        return status;
    if (lod < 0 || lod > KARST_LOD_MAX)
        return KARST_ERR_OUT_OF_RANGE;
    int32_t index[3];
    for (int i = 0; i < 3; i++) {
        if (isnan(voxels[i]) || voxels[i] < -KARST_WORLD_EDGE || voxels[i] >= KARST_WORLD_EDGE)
            return KARST_ERR_OUT_OF_RANGE;
        index[i] = (int32_t)floor(floor(voxels[i]) / (KARST_TILE_CELLS << lod));
    }
    *key = (karst_tile_key){lod, index[0], index[1], index[2]};
    return KARST_OK;
}

karst_status karst_piece_to_engine(karst_convention convention, const karst_piece *piece,
                                   float *positions, float *normals, uint32_t *indices)
{
    const karst_axes *axes = karst_convention_axes(convention);
    if (!axes)
        return KARST_ERR_BAD_REQUEST;
    for (size_t i = 0; i < (size_t)3 * piece->vertex_count; i += 3) {
        const int32_t *from = piece->positions + i;
        const int8_t *normal = piece->normals + i;
        double turned[3];
        karst_axes_turn(axes, (double[]){from[0], from[1], from[2]}, turned);
        for (size_t axis = 0; axis < 3; axis++)
            positions[i + axis] = (float)(turned[axis] * axes->units_per_voxel / KARST_UNIT);
        karst_axes_normal(axes, (int16_t[]){normal[0], normal[1], normal[2]}, normals + i);
    }
    for (size_t i = 0; i + 3 <= piece->index_count; i += 3) {
        indices[i] = piece->indices[i];
        indices[i + 1] = piece->indices[i + 1 + axes->swaps_indices];
        indices[i + 2] = piece->indices[i + 2 - axes->swaps_indices];
    }
    return KARST_OK;
}

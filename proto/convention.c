#include "proto/convention.h"

#include <math.h>
#include <string.h>

const karst_axes karst_conventions[KARST_AXES_COUNT] = {
    [KARST_AXES_KARST] = {{0, 1, 2}, {1, 1, 1}, false, 1},
    [KARST_AXES_GLTF] = {{0, 2, 1}, {1, 1, -1}, false, 0.25},
    [KARST_AXES_GODOT] = {{0, 2, 1}, {1, 1, -1}, true, 0.25},
    [KARST_AXES_UNITY] = {{0, 2, 1}, {1, 1, 1}, true, 0.25},
    [KARST_AXES_UNREAL] = {{0, 1, 2}, {1, -1, 1}, false, 25},
};

/* Subtracting from zero never gives -0, which would show in files. */
static double with_sign(int8_t sign, double value)
{
    return sign < 0 ? 0 - value : value;
}

void karst_axes_turn(const karst_axes *axes, const double in[3], double out[3])
{
    double turned[3];
    for (int i = 0; i < 3; i++)
        turned[i] = with_sign(axes->sign[i], in[axes->source[i]]);
    memcpy(out, turned, sizeof turned);
}

void karst_axes_turn_back(const karst_axes *axes, const double in[3], double out[3])
{
    double turned[3] = {0};
    for (int i = 0; i < 3; i++)
        turned[axes->source[i]] = with_sign(axes->sign[i], in[i]);
    memcpy(out, turned, sizeof turned);
}

void karst_axes_origin(const karst_axes *axes, karst_tile_key key, double origin[3])
{
    double side = axes->units_per_voxel * (KARST_TILE_CELLS << key.lod);
    karst_axes_turn(axes, (double[]){key.x * side, key.y * side, key.z * side}, origin);
}

void karst_axes_normal(const karst_axes *axes, const int16_t in[3], float out[3])
{
    int64_t square = 0;
    for (int i = 0; i < 3; i++)
        square += (int64_t)in[i] * in[i];
    float scale = square ? 1 / sqrtf((float)square) : 0;
    for (int i = 0; i < 3; i++)
        out[i] = (float)(axes->sign[i] * in[axes->source[i]]) * scale;
}

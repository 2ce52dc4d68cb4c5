/* A convention gives Karst's space as an engine wants it: its axes, units and winding. */
#ifndef KARST_PROTO_CONVENTION_H
#define KARST_PROTO_CONVENTION_H

#include <stdbool.h>

#include "core/karst_core.h"

typedef struct karst_axes {
    uint8_t source[3]; /* The engine's axis i is Karst's axis source[i]. */
    int8_t sign[3];    /* That axis is multiplied by sign[i]. */
    bool swaps_indices;
    double units_per_voxel;
} karst_axes;

enum {
    KARST_AXES_KARST,
    KARST_AXES_GLTF,
    KARST_AXES_GODOT,
    KARST_AXES_UNITY,
    KARST_AXES_UNREAL,
    KARST_AXES_COUNT
};

extern const karst_axes karst_conventions[KARST_AXES_COUNT];

/* These turn a vector from Karst's axes to the engine's and back, at the same length. `in` may be
 * `out`. */
void karst_axes_turn(const karst_axes *axes, const double in[3], double out[3]);
void karst_axes_turn_back(const karst_axes *axes, const double in[3], double out[3]);

/* It gives the corner that a tile's vertices are measured from. It is exact everywhere in the
 * world. */
void karst_axes_origin(const karst_axes *axes, karst_tile_key key, double origin[3]);

/* It converts a position of a karst_mesh. That stays exact, so that neighbouring tiles still
 * meet. */
static inline void karst_axes_position(const karst_axes *axes, int32_t lod, const uint16_t in[3],
                                       float out[3])
{
    float scale = (float)axes->units_per_voxel * (float)(1 << lod) / KARST_UNIT;
    for (int i = 0; i < 3; i++)
        out[i] = (float)(axes->sign[i] * in[axes->source[i]]) * scale;
}

/* It converts a normal of a karst_mesh, to length 1. */
void karst_axes_normal(const karst_axes *axes, const int16_t in[3], float out[3]);

#endif

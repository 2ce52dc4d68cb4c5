/* A mesh's asset holds signed distances on a grid, and a pyramid of their minima. */
#ifndef KARST_ASSET_MESH_H
#define KARST_ASSET_MESH_H

#include "core/asset/asset.h"
#include "core/karst_stamp.h"
#include "core/math/bytes.h"
#include "core/math/shape.h"

enum {
    KARST_MESH_HEAD_SIZE = 28,
    KARST_MESH_LEVELS = 8
};

/* Level 0 has the distances, in 1/KARST_MESH_STEPS cell. An entry of each further level is the
 * least of up to 2 by 2 by 2 below it. */
typedef struct karst_mesh_level {
    int32_t size[3];
    size_t start; /* It is in bytes from the start of the body. */
} karst_mesh_level;

typedef struct karst_mesh_field {
    const uint8_t *body;
    karst_mesh_grid grid;
    karst_mesh_level levels[KARST_MESH_LEVELS];
} karst_mesh_field;

/* The body must be valid, and is borrowed. */
karst_mesh_field karst_mesh_field_open(const uint8_t *body);

KARST_INLINE size_t karst_mesh_offset(const karst_mesh_level *level, int32_t x, int32_t y,
                                      int32_t z)
{
    return level->start + 2 * (size_t)((z * level->size[1] + y) * level->size[0] + x);
}

/* It gives the least of a level's entries from `low` to `high`, both included. */
int32_t karst_mesh_least(const karst_mesh_field *field, int32_t level, const int32_t low[3],
                         const int32_t high[3]);

/* It writes all of an asset but its distances, which are there already. */
void karst_mesh_finish(const karst_mesh_grid *grid, uint8_t *asset);

typedef struct karst_placed_mesh {
    const karst_mesh_field *field; /* It must outlive the shape. */
    karst_point origin;
    int32_t yaw;
    int64_t scale; /* It is Q16, and must leave the shape within the reach of shapes. */
    /* Further from the surface than this, in 1/256 voxel, a distance is only known to be so. */
    int32_t exact_within;
} karst_placed_mesh;

/* The shape borrows `def`. Draw it only where it is at least a cell wide. */
karst_shape karst_mesh_shape(const karst_placed_mesh *def);

#endif

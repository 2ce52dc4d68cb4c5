/* libkarst-core: writing the two kinds of asset that stamps use, which are meshes and lists of
 * places. docs/stamps.md gives their bytes. The same input gives the same bytes on every machine.
 */
#ifndef KARST_STAMP_H
#define KARST_STAMP_H

#include "karst_recipe.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Lists of places ---- */

enum {
    KARST_COPIES_MAX = 100000,
    KARST_COPY_REACH = KARST_UNIT << 22, /* No coordinate of a copy is larger. */
    KARST_SCALE_MIN = (KARST_RATIO_ONE + 500) / 1000,
    KARST_SCALE_MAX = 1000 * KARST_RATIO_ONE
};

/* A copy moves, turns and scales a stamp. */
typedef struct karst_copy {
    int32_t place[3]; /* It is in 1/KARST_UNIT voxel. */
    int32_t yaw;      /* It is in 1/KARST_RATIO_ONE degree, within 360 either way. */
    int32_t scale;    /* It is in 1/KARST_RATIO_ONE. */
} karst_copy;

/* It gives the size of a list's asset, or 0 for a count past the limit. */
KARST_API size_t karst_places_asset_size(int32_t count);

/* It sorts the copies into the order in which they are drawn, and writes the asset. A value out of
 * range gives KARST_ERR_OUT_OF_RANGE. */
KARST_API karst_status karst_places_asset_write(karst_copy *copies, int32_t count, void *asset);

/* ---- Meshes ---- */

enum {
    KARST_MESH_SIDE_MAX = 520,      /* A grid has at most this many nodes along an axis, */
    KARST_MESH_NODES_MAX = 1 << 24, /* and this many in all. */
    KARST_MESH_PADDING = 3,         /* This many cells lie between the triangles and each face. */
    KARST_MESH_STEPS = 256,         /* Corners are given in this fraction of a cell. */
    KARST_MESH_VOXEL = 1 << 16,     /* Cells are given in this fraction of a voxel. */
    KARST_MESH_REACH = 1 << 17      /* A grid starts within this many voxels of the origin. */
};

/* A mesh's distances are kept at the nodes of a grid. Node (i, j, k) lies at
 * (first + (i, j, k)) * cell from the model's origin, with z up. */
typedef struct karst_mesh_grid {
    int32_t cell; /* It is at most 256 voxels. */
    int32_t first[3];
    int32_t size[3];
} karst_mesh_grid;

/* Its corners are measured from the grid's first node. */
typedef struct karst_mesh_triangle {
    int32_t corners[3][3];
} karst_mesh_triangle;

/* These give the size of the asset, and of the memory for making it. Both are 0 for a bad grid. */
KARST_API size_t karst_mesh_asset_size(const karst_mesh_grid *grid);
KARST_API size_t karst_mesh_work_size(const karst_mesh_grid *grid);

/* It writes the asset of a closed surface. A place is inside if the surface winds around it, either
 * way. `work` is aligned as from malloc. It fails with KARST_ERR_OUT_OF_RANGE for a bad grid or a
 * corner in its padding, with KARST_ERR_TOO_LARGE at once if the triangles would take more than
 * some seconds, and with KARST_ERR_BAD_REQUEST if no node is inside. */
KARST_API karst_status karst_mesh_asset_write(const karst_mesh_grid *grid,
                                              const karst_mesh_triangle *triangles, int32_t count,
                                              void *work, void *asset);

#ifdef __cplusplus
}
#endif

#endif

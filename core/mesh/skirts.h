/* Skirts cap the solid part of a tile's face, which closes the seam to a tile of another LOD. */
#ifndef KARST_MESH_SKIRTS_H
#define KARST_MESH_SKIRTS_H

#include "core/mesh/lattice.h"

enum {
    /* For one face: its lattice points and edges, and four triangles in each square. */
    KARST_SKIRT_VERTICES_MAX = 3 * KARST_POINTS_SLICE,
    KARST_SKIRT_INDICES_MAX = 12 * KARST_TILE_CELLS * KARST_TILE_CELLS
};

/* A mesh that is being built, and the tile it comes from. */
typedef struct karst_builder {
    const uint8_t *signs;
    uint32_t *vertex_of; /* Each crossed edge's vertex, at 3 * point + axis. */
    uint16_t *positions;
    int16_t *normals;
    uint8_t *materials;
    uint32_t *indices;
    uint32_t vertex_count, index_count;
} karst_builder;

void karst_add_skirt(karst_builder *mesh, int face, uint8_t material);

#endif

/* A lean tile has the positions, triangles and materials of a packed one in about half the bytes.
 * It has normals only for the vertices in its faces, which it shares with its neighbours, and it
 * needs no compressor. docs/formats.md gives its bytes. */
#ifndef KARST_MESH_LEAN_H
#define KARST_MESH_LEAN_H

#include "core/mesh/packed.h"

/* These are the vertices that lie in a face of the tile, in the order of all vertices. */
typedef struct karst_tile_border {
    karst_edges edges;
    int32_t *vertices; /* These are their numbers among all vertices. */
} karst_tile_border;

karst_tile_border karst_find_border(karst_scratch *scratch, const karst_edges *edges);

/* This is what a lean tile holds after its header. */
typedef struct karst_lean_content {
    const uint16_t *changes; /* These are the points whose sign differs from the one before. */
    const uint8_t *crossings;
    const uint8_t *materials;  /* Eight more bytes are read. */
    const uint8_t *normals[2]; /* These are the border's, along the two axes after the edge's. */
    int32_t change_count, vertex_count, border_count;
} karst_lean_content;

/* It returns the number of bytes. */
uint32_t karst_lean_write(karst_scratch *scratch, const karst_lean_content *content,
                          uint8_t *bytes);

/* It reads the bytes after the header into `signs`, which must be zeros, and gives the surface its
 * edges and vertices. It returns false if the bytes are damaged. */
bool karst_lean_read(karst_scratch *scratch, const uint8_t *bytes, size_t size, uint8_t *signs,
                     karst_surface *surface);

/* It works out the normals of the vertices that are not in a face, from the surface's triangles.
 * It reads one number past the last position. */
void karst_rebuild_normals(karst_scratch *scratch, const karst_surface *surface,
                           const karst_mesh *mesh, int16_t *normals);

#endif

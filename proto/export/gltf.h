/* These functions write tiles as binary glTF 2.0, with Y up, metres, tile-local positions with the
 * origin in each node. */
#ifndef KARST_PROTO_EXPORT_GLTF_H
#define KARST_PROTO_EXPORT_GLTF_H

#include "base/buffer.h"
#include "base/problem.h"
#include "core/karst_finish.h"
#include "proto/export/colors.h"

/* It appends a whole .glb of one tile's ground and water, which have at least one triangle between
 * them. `plan` gives the palette. */
karst_status karst_glb_of_tile(const karst_plan *plan, karst_tile_key key,
                               const karst_finished_mesh *mesh, const karst_mesh *water,
                               karst_buffer *glb, karst_problem *problem);

#define KARST_GLB_MAX UINT32_MAX /* The format stores a file's length in 32 bits. */

/* This writes many tiles without holding them. A file is the head followed by each tile's bytes in
 * the order they were added, but the head is known last: the caller keeps those bytes somewhere. */
typedef struct karst_glb {
    uint16_t linear[KARST_PALETTE_SIZE][3];
    karst_buffer tiles; /* This is what the head needs of each tile. */
    uint64_t binary_size;
    uint32_t accessor_count;
} karst_glb;

void karst_glb_init(karst_glb *glb, const karst_colors *palette);
void karst_glb_free(karst_glb *glb);

/* It gives the bytes that karst_glb_add appends for this mesh. */
size_t karst_glb_mesh_size(const karst_finished_mesh *mesh);

/* It appends the tile's bytes to `binary`; a mesh without triangles has none. It fails with
 * KARST_ERR_TOO_LARGE once the tiles no longer fit in a file. */
karst_status karst_glb_add(karst_glb *glb, karst_tile_key key, const karst_finished_mesh *mesh,
                           karst_buffer *binary, karst_problem *problem);

/* It does the same for the mesh of a karst_water_mesh, which becomes a translucent node. */
karst_status karst_glb_add_water(karst_glb *glb, karst_tile_key key, const karst_mesh *mesh,
                                 karst_buffer *binary, karst_problem *problem);

/* It adds a tile to a file that is one mesh, and has nothing else. `numbers` come from karst_weld,
 * and `anchor` is karst_glb_head's. In the file, all of `vertices` comes before all of `indices`.
 */
karst_status karst_glb_add_welded(karst_glb *glb, karst_tile_key anchor, karst_tile_key key,
                                  const karst_mesh *mesh, const uint64_t *numbers,
                                  karst_buffer *vertices, karst_buffer *indices,
                                  karst_problem *problem);

/* It appends the head. With an `anchor`, the tiles are children of one node at that tile's corner,
 * so that their own translations are small enough for a viewer's 32-bit floats. That node stays at
 * the origin if `local` is set. Without an anchor each tile is a root. */
karst_status karst_glb_head(const karst_glb *glb, const karst_tile_key *anchor, bool local,
                            karst_buffer *head, karst_problem *problem);

#endif

/* libkarst-core: what can be done to a tile's mesh before it is drawn or saved. It can be
 * simplified, its materials blended, and its skirts hidden or closed. docs/meshes.md tells when to
 * use which. A later release may improve the result. */
#ifndef KARST_FINISH_H
#define KARST_FINISH_H

#include "karst_core.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    /* Skirts take the normals and materials of the surface beside them, so that a border between
     * LODs does not show. */
    KARST_FINISH_SEAMLESS = 1,
    /* Each vertex gets KARST_BLEND_SLOTS materials and their weights. */
    KARST_FINISH_BLEND = 2,
    /* Skirts meet each other, and those of the next tile of that LOD, vertex to vertex. */
    KARST_FINISH_CLOSED = 4,
    KARST_FINISH_ALL = 7,

    KARST_BLEND_SLOTS = 4,
    /* Simplifying changes no weight at a vertex that it removes by more than this. */
    KARST_BLEND_ERROR = 32,
    KARST_MESH_ERROR_MAX = KARST_UNIT
};

/* With both fields zero, a mesh stays as it is. */
typedef struct karst_finish {
    uint32_t options; /* These are bits of KARST_FINISH_.... */
    /* Triangles are merged while the surface moves by no more than this, in 1/256 cell. The borders
     * of the tile and those between materials stay as they are. */
    uint32_t max_error;
} karst_finish;

typedef struct karst_finished_mesh {
    karst_mesh mesh;
    /* These have KARST_BLEND_SLOTS bytes for each vertex, or are NULL without KARST_FINISH_BLEND.
     * A triangle's three vertices have the same ids in the same slots, so weights can simply be
     * interpolated. A vertex's weights add up to 255. A slot that is not used has the id 0. */
    const uint8_t *blend_ids, *blend_weights;
} karst_finished_mesh;

/* It gives the memory that karst_finish_mesh needs, which is 0 if there is nothing to do. */
KARST_API size_t karst_finish_size(const karst_mesh *mesh, const karst_finish *finish);

/* `mesh` must come from karst_tile_mesh or karst_brick_mesh, and is not changed. `scratch`
 * only tells which instruction set to use. The result lives
 * in `memory`, which needs no alignment, or is `mesh` itself if there is nothing to do. An unknown
 * option or an error over KARST_MESH_ERROR_MAX gives KARST_ERR_BAD_REQUEST, and too little memory
 * gives KARST_ERR_NO_MEMORY. */
KARST_API karst_status karst_finish_mesh(void *memory, size_t size, const karst_scratch *scratch,
                                         const karst_mesh *mesh, const karst_finish *finish,
                                         karst_finished_mesh *finished);

#ifdef __cplusplus
}
#endif

#endif

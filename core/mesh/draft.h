/* A draft is the copy of a mesh that karst_finish_mesh works on. Each step is in a file of its own,
 * takes its working memory from the draft's arena, and gives it back. */
#ifndef KARST_MESH_DRAFT_H
#define KARST_MESH_DRAFT_H

#include <string.h>

#include "core/karst_finish.h"
#include "core/scratch.h"

enum {
    KARST_TILE_SPAN = KARST_TILE_CELLS * KARST_UNIT,
    /* Closing a skirt adds at most the lattice points around its face. */
    KARST_SKIRT_ADDED_MAX = 4 * KARST_TILE_CELLS,
    /* However it is split, a skirt has at most the face's lattice points and edges as vertices, and
     * four triangles in each square. */
    KARST_SKIRT_VERTICES_MAX = 3 * (KARST_TILE_CELLS + 1) * (KARST_TILE_CELLS + 1),
    KARST_SKIRT_INDICES_MAX = 12 * KARST_TILE_CELLS * KARST_TILE_CELLS
};

#define KARST_NO_INDEX UINT32_MAX

/* The ids ascend, and then come the unused slots, which are zero. So equal mixes have equal bytes.
 */
typedef struct karst_mix {
    uint8_t ids[KARST_BLEND_SLOTS], weights[KARST_BLEND_SLOTS];
} karst_mix;

typedef struct karst_draft_vertex {
    uint16_t position[3];
    int16_t normal[3];
    uint8_t material;
    uint8_t faces; /* A vertex of the surface has the bit of each face that it lies in. */
    karst_mix mix;
} karst_draft_vertex;

/* Vertices may be left without a triangle. */
typedef struct karst_mesh_draft {
    karst_scratch *arena;
    karst_draft_vertex *vertices;
    uint32_t *indices;
    uint32_t vertex_count, index_count;
} karst_mesh_draft;

/* A triangle's edges are numbered like the indices that they start at. */
KARST_INLINE uint32_t karst_next_edge(uint32_t edge)
{
    return edge + 1 - 3 * (uint32_t)(edge % 3 == 2);
}

KARST_INLINE bool karst_same_mix(const karst_mix *a, const karst_mix *b)
{
    /* Some compilers would call memcmp, even for one word. */
    uint64_t first, second;
    memcpy(&first, a, sizeof first);
    memcpy(&second, b, sizeof second);
    return first == second;
}

/* ---- blend.c ---- */

/* It spreads each material of the surface over the vertices around it. */
void karst_blend_surface(karst_mesh_draft *draft);
size_t karst_blend_size(size_t vertex_count);

/* A palette is the ids that a group of triangles share, in their slots. */
typedef struct karst_blend_palette {
    uint8_t ids[KARST_BLEND_SLOTS];
} karst_blend_palette;

/* It gives each triangle the number of a palette. Both arrays have room for one entry a triangle.
 */
void karst_choose_palettes(const karst_mesh_draft *draft, karst_blend_palette *palettes,
                           uint32_t *palette_of);

/* It writes a mix's weights in the palette's slots. */
void karst_weigh_mix(const karst_mix *mix, const karst_blend_palette *palette, uint8_t *weights);

/* ---- simplify.c ---- */

/* The draft must be manifold and have one piece of the mesh: the surface, or one skirt. */
void karst_simplify_draft(karst_mesh_draft *draft, uint32_t max_error);
size_t karst_simplify_size(size_t vertex_count, size_t index_count);

/* ---- skirts.c ---- */

/* It reworks the skirt of a face, whose indices count from its own first vertex. */
void karst_finish_skirt(karst_mesh_draft *skirt, const karst_mesh_draft *surface, int face,
                        const karst_finish *finish);
size_t karst_skirt_size(void);

#endif

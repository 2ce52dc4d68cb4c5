/* An edge table tells which triangles of a draft meet. Each edge has its triangle on its left, and
 * its twin runs the other way. Triangle t has the edges 4t to 4t + 2, which saves dividing by 3. */
#ifndef KARST_MESH_EDGES_H
#define KARST_MESH_EDGES_H

#include "core/mesh/draft.h"

typedef struct karst_edge_table {
    /* This is the corner of each edge's triangle that the edge does not touch. The fourth entry of
     * a triangle is for the table's user, and starts as KARST_NO_INDEX. */
    uint32_t *apex;
    /* At an edge's number is the twin of the next edge, and after it the twin of the previous one.
     * The second starts at the same vertex as the edge itself, one turn to the left. */
    uint32_t *beyond;
    uint32_t *edge_from; /* It has one of the edges that start at each vertex. */
    /* This is the twin wherever the mesh ends. It belongs to a spare triangle after the last, so
     * it can be read and written like any other. */
    uint32_t outside;
} karst_edge_table;

KARST_INLINE uint32_t karst_edge_after(uint32_t edge)
{
    return edge + 1 - 3 * (edge >> 1 & 1);
}

KARST_INLINE uint32_t karst_edge_before(uint32_t edge)
{
    return edge - 1 + 3 * (uint32_t)((edge & 3) == 0);
}

KARST_INLINE void karst_join_edges(uint32_t *beyond, uint32_t a, uint32_t b)
{
    beyond[karst_edge_before(a)] = beyond[karst_edge_after(a) + 1] = b;
    beyond[karst_edge_before(b)] = beyond[karst_edge_after(b) + 1] = a;
}

/* It makes the table in the draft's arena, and sets `is_outer` for each vertex where the mesh ends.
 */
karst_edge_table karst_find_twins(const karst_mesh_draft *draft, uint8_t *is_outer);
karst_edge_table karst_copy_edges(const karst_mesh_draft *draft, const karst_edge_table *table);

/* This is enough for a table and one copy. */
size_t karst_edge_tables_size(size_t vertex_count, size_t index_count);

#endif

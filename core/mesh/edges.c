/* This file pairs the edges of a draft. Triangles come cell by cell, so an edge's twin is seldom
 * far behind it, and a small hash table that forgets finds most. The rest are searched for. */
#include "core/mesh/edges.h"

enum {
    RECENT_BITS = 12,
    RECENT_SLOTS = 1 << RECENT_BITS
};

static karst_edge_table take_edge_table(const karst_mesh_draft *draft)
{
    karst_edge_table table = {.outside = draft->index_count / 3 * 4};
    table.apex = KARST_TAKE(draft->arena, uint32_t, table.outside + 4);
    table.beyond = KARST_TAKE(draft->arena, uint32_t, table.outside + 4);
    table.edge_from = KARST_TAKE(draft->arena, uint32_t, draft->vertex_count);
    return table;
}

/* Until the table is finished, `apex` has each triangle's corners and then the first again. So an
 * edge's two ends lie at its own number. `beyond` has each edge's own twin. */
static void list_corners(const karst_mesh_draft *draft, const karst_edge_table *table)
{
    uint32_t *restrict corners = table->apex, *restrict edge_from = table->edge_from;
    const uint32_t *at = draft->indices;
    for (uint32_t first = 0, outside = table->outside; first < outside; first += 4, at += 3) {
        const uint32_t round[4] = {at[0], at[1], at[2], at[0]};
        memcpy(corners + first, round, sizeof round);
        for (uint32_t k = 0; k < 3; k++)
            edge_from[round[k]] = first + k;
    }
}

/* The high bits of the result differ between most vertices that are near each other. */
KARST_INLINE uint32_t scatter_vertex(uint32_t vertex)
{
    return vertex * 0x9e3779b1U;
}

KARST_INLINE uint64_t ends_of_edge(const uint32_t *corners, size_t edge)
{
    uint64_t ends;
    memcpy(&ends, corners + edge, sizeof ends);
    return ends;
}

static void pair_recent_edges(const karst_mesh_draft *draft, const karst_edge_table *table)
{
    uint32_t *restrict recent = KARST_TAKE(draft->arena, uint32_t, RECENT_SLOTS);
    memset(recent, 0, RECENT_SLOTS * sizeof *recent);
    const uint32_t *corners = table->apex, outside = table->outside;
    uint32_t *restrict twins = table->beyond;
    for (size_t first = 0; first < outside; first += 4) {
        for (size_t edge = first; edge < first + 3; edge++) {
            uint64_t ends = ends_of_edge(corners, edge), reversed = ends << 32 | ends >> 32;
            uint32_t slot = (scatter_vertex(corners[edge]) ^ scatter_vertex(corners[edge + 1])) >>
                            (32 - RECENT_BITS);
            uint32_t other = recent[slot];
            uint32_t is_twin = 0 - (uint32_t)(ends_of_edge(corners, other) == reversed);
            uint32_t twin = outside ^ ((other ^ outside) & is_twin);
            recent[slot] = (uint32_t)edge;
            twins[edge] = twin;
            twins[twin] = (uint32_t)edge;
        }
    }
}

static void pair_other_edges(const karst_mesh_draft *draft, const karst_edge_table *table,
                             uint8_t *is_outer)
{
    const uint32_t *corners = table->apex, outside = table->outside;
    uint32_t *twins = table->beyond, count = 0;
    uint32_t *single = KARST_TAKE(draft->arena, uint32_t, draft->index_count);
    for (uint32_t first = 0; first < outside; first += 4) {
        for (uint32_t edge = first; edge < first + 3; edge++) {
            single[count] = edge;
            count += twins[edge] == outside;
        }
    }
    /* These chain the single edges that start at one vertex. */
    uint32_t *latest = KARST_TAKE(draft->arena, uint32_t, draft->vertex_count);
    uint32_t *earlier = KARST_TAKE(draft->arena, uint32_t, count);
    memset(latest, 0xff, draft->vertex_count * sizeof *latest);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t from = corners[single[i]];
        earlier[i] = latest[from];
        latest[from] = i;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t edge = single[i], from = corners[edge];
        uint32_t other = latest[corners[edge + 1]];
        while (other != KARST_NO_INDEX && corners[single[other] + 1] != from)
            other = earlier[other];
        if (other == KARST_NO_INDEX)
            is_outer[from] = true;
        else
            twins[edge] = single[other];
    }
}

karst_edge_table karst_find_twins(const karst_mesh_draft *draft, uint8_t *is_outer)
{
    karst_edge_table table = take_edge_table(draft);
    size_t start = draft->arena->used;
    list_corners(draft, &table);
    pair_recent_edges(draft, &table);
    pair_other_edges(draft, &table, is_outer);
    for (uint32_t *at = table.beyond; at < table.beyond + table.outside; at += 4) {
        const uint32_t turned[4] = {at[1], at[2], at[0], at[1]};
        memcpy(at, turned, sizeof turned);
    }
    for (uint32_t *at = table.apex; at < table.apex + table.outside; at += 4) {
        const uint32_t turned[4] = {at[2], at[0], at[1], KARST_NO_INDEX};
        memcpy(at, turned, sizeof turned);
    }
    memset(table.apex + table.outside, 0, 4 * sizeof *table.apex);
    memset(table.beyond + table.outside, 0, 4 * sizeof *table.beyond);
    draft->arena->used = start;
    return table;
}

karst_edge_table karst_copy_edges(const karst_mesh_draft *draft, const karst_edge_table *table)
{
    karst_edge_table copy = take_edge_table(draft);
    memcpy(copy.apex, table->apex, (table->outside + 4) * sizeof(uint32_t));
    memcpy(copy.beyond, table->beyond, (table->outside + 4) * sizeof(uint32_t));
    memcpy(copy.edge_from, table->edge_from, draft->vertex_count * sizeof(uint32_t));
    return copy;
}

size_t karst_edge_tables_size(size_t vertex_count, size_t index_count)
{
    /* The chains of pair_other_edges need less than the copy, and are gone by then. */
    return (RECENT_SLOTS + 2 * (8 * (index_count / 3 + 1) + vertex_count)) * sizeof(uint32_t);
}

/* This file pairs the edges of a draft. Triangles come cell by cell, so an edge's twin is seldom
 * far behind it, and a small hash table that forgets finds most. The rest are searched for. */
#include "core/mesh/edges.h"

enum {
    RECENT_BITS = 11,
    RECENT_SLOTS = 1 << RECENT_BITS
};

typedef struct recent_edges {
    uint64_t ends[RECENT_SLOTS];
    uint32_t edges[RECENT_SLOTS];
} recent_edges;

static karst_edge_table take_edge_table(const karst_mesh_draft *draft)
{
    karst_edge_table table = {.outside = draft->index_count / 3 * 4};
    table.apex = KARST_TAKE(draft->arena, uint32_t, table.outside + 4);
    table.beyond = KARST_TAKE(draft->arena, uint32_t, table.outside + 4);
    table.edge_from = KARST_TAKE(draft->arena, uint32_t, draft->vertex_count);
    return table;
}

/* It fills the table, except that `beyond` gets each edge's own twin, if that was found. */
static void pair_recent_edges(const karst_mesh_draft *draft, const karst_edge_table *table)
{
    recent_edges *restrict recent =
        memset(KARST_TAKE(draft->arena, recent_edges, 1), 0, sizeof *recent);
    uint32_t *restrict apex = table->apex, *restrict twins = table->beyond;
    uint32_t *restrict edge_from = table->edge_from, outside = table->outside;
    const uint32_t *at = draft->indices;
    for (uint32_t first = 0; first < outside; first += 4, at += 3) {
        const uint32_t corners[4] = {at[0], at[1], at[2], at[0]};
        for (uint32_t k = 0; k < 3; k++) {
            uint32_t edge = first + k, from = corners[k], to = corners[k + 1];
            uint32_t slot =
                (karst_scatter_vertex(from) ^ karst_scatter_vertex(to)) >> (32 - RECENT_BITS);
            uint32_t is_found = 0 - (uint32_t)(recent->ends[slot] == ((uint64_t)to << 32 | from));
            uint32_t twin = outside ^ ((recent->edges[slot] ^ outside) & is_found);
            recent->ends[slot] = (uint64_t)from << 32 | to;
            recent->edges[slot] = edge;
            twins[edge] = twin;
            twins[twin] = edge;
            apex[first + (k + 1) % 3] = from;
            edge_from[from] = edge;
        }
        apex[first + 3] = KARST_NO_INDEX;
    }
}

static void pair_other_edges(const karst_mesh_draft *draft, const karst_edge_table *table,
                             uint8_t *is_outer)
{
    const uint32_t *apex = table->apex, outside = table->outside;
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
        uint32_t from = apex[karst_edge_after(single[i])];
        earlier[i] = latest[from];
        latest[from] = i;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t edge = single[i], from = apex[karst_edge_after(edge)];
        uint32_t other = latest[apex[karst_edge_before(edge)]];
        while (other != KARST_NO_INDEX && apex[karst_edge_before(single[other])] != from)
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
    pair_recent_edges(draft, &table);
    pair_other_edges(draft, &table, is_outer);
    for (uint32_t *at = table.beyond; at < table.beyond + table.outside; at += 4) {
        const uint32_t turned[4] = {at[1], at[2], at[0], at[1]};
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
    return sizeof(recent_edges) + 2 * (8 * (index_count / 3 + 1) + vertex_count) * sizeof(uint32_t);
}

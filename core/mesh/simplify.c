/* This file simplifies the surface or a skirt, by merging vertices into their neighbours. Each
 * merge is measured against the full mesh, so errors do not add up.
 *
 * A plane through each new edge cuts the full mesh along a path, and the paths around a triangle
 * enclose the patch that it stands for. That patch is flat between its corners, which are removed
 * vertices and the points where a path crosses an edge. So if those are all within the error of the
 * triangle, the whole patch is; and since the patch spans the triangle, the reverse holds too.
 * fans.c measures the vertices, and spokes.c the paths. */
#include "core/math/fixed.h"
#include "core/mesh/fans.h"

enum {
    SWEEPS_MAX = 24,
    TRIES_MAX = 3, /* A vertex is tried this often, each time with another hub. */
    /* Once a batch's effort has added up to this, the rest of the vertices stay. Only noise near
     * the size of a cell gets there. */
    EFFORT_MAX = 1 << 17
};

typedef struct vertex_state {
    /* It has the bit of each vertex that was ever a neighbour. Many vertices share a bit. */
    uint64_t neighbours;
    uint16_t tried; /* These are the hubs that failed, since its ring last changed. */
    /* This is the last sweep that merged a neighbour. One sweep merges no two neighbours, so that
     * triangles grow evenly. */
    uint16_t changed_in;
    uint16_t ring_size; /* It is only right for a vertex that has tries left. */
    uint8_t tries_left;
    bool is_blended; /* It has more than one material, or stands for a vertex that had. */
} vertex_state;

KARST_INLINE uint64_t bit_of_vertex(uint32_t vertex)
{
    return (uint64_t)1 << (karst_scatter_vertex(vertex) >> 26);
}

/* This names one of a batch's points. */
typedef struct listed_point {
    uint32_t vertex;
    uint16_t row, lane;
} listed_point;

typedef struct simplifier {
    karst_fan_batch batch;
    const karst_mesh_draft *draft;
    karst_fan_vertex *vertices;
    vertex_state *states;
    karst_edge_table full, now; /* A removed triangle has KARST_NO_INDEX for a corner. */
    /* Each triangle has a list of the removed vertices in its patch, which starts at the fourth
     * entry of its `apex`. */
    uint32_t *next_point;
    bool has_blends;
    uint16_t sweep;
    /* These are the edges from each lane's middle whose apexes are the rows of its ring. */
    uint32_t ring_edges[KARST_FAN_LANES][2 * KARST_RING_MAX];
    uint32_t point_count;
    listed_point points[KARST_FAN_LANES * (KARST_FAN_POINTS_MAX + KARST_RING_MAX)];
} simplifier;

/* ---- Filling a batch ---- */

static void gather_rings(simplifier *work, const uint32_t *middles, int count)
{
    karst_fan_batch *batch = &work->batch;
    const uint32_t *apex = work->now.apex, *beyond = work->now.beyond;
    const karst_fan_vertex *vertices = work->vertices;
    memset(batch->size, 0, sizeof batch->size);
    uint32_t edges[KARST_FAN_LANES];
    int most = 0;
    for (int lane = 0; lane < count; lane++) {
        uint32_t middle = middles[lane];
        edges[lane] = work->now.edge_from[middle];
        batch->size[lane] = work->states[middle].ring_size;
        batch->tried[lane] = work->states[middle].tried;
        batch->middle[lane] = vertices[middle];
        most = karst_max(most, batch->size[lane]);
    }
    /* The lanes take turns, so that they wait for memory at the same time. */
    for (int i = 0; i < most; i++) {
        for (int lane = 0; lane < count; lane++) {
            uint32_t edge = edges[lane];
            int again = i + batch->size[lane];
            const karst_fan_vertex *found = &vertices[apex[edge]];
            edges[lane] = beyond[edge + 1];
            work->ring_edges[lane][i] = work->ring_edges[lane][again] = edge;
            batch->ring[i][lane] = *found;
            batch->ring[again][lane] = *found;
        }
    }
    batch->most_size = most;
}

/* Triangle i of a fan comes from the triangle of edge i + 1. Those of edges 0 and 1 go. */
KARST_INLINE const uint32_t *edges_of_fan(const simplifier *work, int lane)
{
    return work->ring_edges[lane] + work->batch.hub[lane];
}

/* It turns each ring to its hub, and lists the first point of each of its triangles. */
static void gather_fans(simplifier *work)
{
    karst_fan_batch *batch = &work->batch;
    const uint32_t *apex = work->now.apex;
    listed_point *end = work->points;
    for (int lane = 0; lane < KARST_FAN_LANES; lane++) {
        int hub = batch->hub[lane], size = batch->size[lane];
        batch->has_failed[lane] = hub < 0;
        batch->point_count[lane] = 1;
        if (hub < 0)
            continue;
        batch->points[0][lane] = batch->middle[lane];
        const uint32_t *edges = edges_of_fan(work, lane);
        for (int i = 0; i < size; i++) {
            batch->fan[i][lane] = batch->ring[hub + i][lane];
            uint32_t point = apex[edges[i] | 3];
            *end = (listed_point){point, 0, (uint16_t)lane};
            end += point != KARST_NO_INDEX;
        }
        /* Paths turn least from the hub's edge to the middle, if the full mesh has that one. */
        uint32_t number = batch->fan[0][lane].number;
        batch->first_edge[lane] = (uint32_t)karst_pick(-(work->full.apex[edges[0]] == number),
                                                       (int32_t)karst_edge_before(edges[0]),
                                                       (int32_t)work->full.edge_from[number]);
    }
    work->point_count = (uint32_t)(end - work->points);
}

/* Each point adds the next of its triangle to the end of the list, so one loop does for all. */
static void gather_points(simplifier *work)
{
    karst_fan_batch *batch = &work->batch;
    const karst_fan_vertex *vertices = work->vertices;
    const uint32_t *next_point = work->next_point;
    listed_point *end = work->points + work->point_count;
    for (listed_point *point = work->points; point < end; point++) {
        uint16_t lane = point->lane;
        int32_t row = batch->point_count[lane];
        if (row == KARST_FAN_POINTS_MAX) {
            batch->has_failed[lane] = true;
            continue;
        }
        batch->point_count[lane] = row + 1;
        batch->points[row][lane] = vertices[point->vertex];
        point->row = (uint16_t)row;
        uint32_t next = next_point[point->vertex];
        *end = (listed_point){next, 0, lane};
        end += next != KARST_NO_INDEX;
    }
    work->point_count = (uint32_t)(end - work->points);
    batch->most_points = 0;
    for (int lane = 0; lane < KARST_FAN_LANES; lane++)
        batch->most_points = karst_max(batch->most_points, batch->point_count[lane]);
}

/* ---- Merging ---- */

/* It turns around the hub, from an edge outside the ring, until it meets a vertex of the ring. It
 * gives that vertex's row, or 0 if the mesh ends first. */
static int first_row_met(const simplifier *work, int lane, uint32_t edge, uint32_t turns_left)
{
    for (; edge != work->now.outside; edge = work->now.beyond[edge + turns_left]) {
        for (int row = 1; row < work->batch.size[lane]; row++) {
            if (work->batch.fan[row][lane].number == work->now.apex[edge])
                return row;
        }
    }
    return 0;
}

/* A spoke must not be there already, nor the one triangle of a fan without spokes. */
static bool stays_manifold(const simplifier *work, int lane)
{
    const karst_fan_batch *batch = &work->batch;
    const uint32_t *beyond = work->now.beyond, *ring = edges_of_fan(work, lane);
    int size = batch->size[lane];
    if (size == 3)
        return beyond[ring[0]] == work->now.outside ||
               work->now.apex[beyond[ring[0]]] != batch->fan[1][lane].number;
    uint32_t hub = batch->fan[0][lane].number;
    uint64_t hub_bit = bit_of_vertex(hub), suspects = 0;
    for (int i = 2; i < size - 1; i++) {
        uint32_t end = batch->fan[i][lane].number;
        uint64_t may_know_hub = (work->states[end].neighbours & hub_bit) != 0;
        suspects |= bit_of_vertex(end) & (0 - may_know_hub);
    }
    if (!(suspects & work->states[hub].neighbours))
        return true;
    int row = first_row_met(work, lane, beyond[ring[0]], 1);
    return row == 1 || (row == 0 && first_row_met(work, lane, beyond[ring[1]], 0) == 0);
}

static bool keeps_mixes(const simplifier *work, int lane)
{
    const karst_fan_batch *batch = &work->batch;
    if (!work->has_blends)
        return true;
    bool is_blended = work->states[batch->middle[lane].number].is_blended;
    for (int i = 0; i < batch->size[lane]; i++)
        is_blended |= work->states[batch->fan[i][lane].number].is_blended;
    if (!is_blended)
        return true;
    work->states[batch->fan[0][lane].number].is_blended = true;
    return karst_fan_keeps_mixes(batch, lane, work->draft->vertices);
}

static void merge_vertex(simplifier *work, int lane)
{
    const karst_fan_batch *batch = &work->batch;
    const karst_edge_table *now = &work->now;
    const uint32_t *ring = edges_of_fan(work, lane);
    int last = batch->size[lane] - 1;
    uint32_t hub = batch->fan[0][lane].number, middle = batch->middle[lane].number;
    uint32_t right = batch->fan[1][lane].number, left = batch->fan[last][lane].number;
    uint32_t *apex = now->apex, *beyond = now->beyond;
    uint32_t first_side = ring[2], last_side = karst_edge_before(ring[last]);
    karst_join_edges(beyond, first_side, beyond[ring[1]]);
    karst_join_edges(beyond, last_side, beyond[ring[0]]);
    now->edge_from[hub] = first_side;
    now->edge_from[right] = karst_edge_after(first_side);
    now->edge_from[left] = last_side;
    uint16_t sweep = work->sweep;
    vertex_state *states = work->states;
    uint64_t hub_bit = bit_of_vertex(hub), ring_bits = 0;
    for (int i = 0; i <= last; i++) {
        uint32_t edge = ring[i];
        vertex_state *state = &states[apex[edge]];
        state->changed_in = sweep;
        state->tried = 0;
        state->neighbours |= hub_bit;
        ring_bits |= bit_of_vertex(apex[edge]);
        apex[karst_edge_after(edge)] = hub;
        apex[edge | 3] = KARST_NO_INDEX;
    }
    states[hub].neighbours |= ring_bits;
    apex[ring[0]] = apex[ring[1]] = KARST_NO_INDEX;
    work->states[hub].ring_size = (uint16_t)(work->states[hub].ring_size + last - 3);
    work->states[right].ring_size--;
    work->states[left].ring_size--;
    work->states[middle].tries_left = 0;
}

KARST_INLINE void hand_on_point(simplifier *work, uint32_t vertex, int row, int lane)
{
    uint32_t *list =
        &work->now.apex[edges_of_fan(work, lane)[work->batch.homes[row][lane] + 1] | 3];
    work->next_point[vertex] = *list;
    *list = vertex;
}

static void finish_batch(simplifier *work, int count)
{
    karst_fan_batch *batch = &work->batch;
    for (int lane = 0; lane < count; lane++) {
        uint32_t middle = batch->middle[lane].number;
        vertex_state *state = &work->states[middle];
        if (state->changed_in == work->sweep) {
            /* An earlier lane changed its ring, so what was measured no longer holds. */
            batch->has_failed[lane] = true;
        } else if (batch->hub[lane] < 0) {
            state->tries_left = 0;
        } else if (batch->has_failed[lane] || !stays_manifold(work, lane) ||
                   !keeps_mixes(work, lane)) {
            batch->has_failed[lane] = true;
            state->tried |= (uint16_t)(1 << batch->hub[lane]);
            state->tries_left--;
        } else {
            merge_vertex(work, lane);
            hand_on_point(work, middle, 0, lane);
        }
    }
    uint32_t kept = 0;
    for (uint32_t i = 0, end = work->point_count; i < end; i++) {
        listed_point point = work->points[kept] = work->points[i];
        kept += !batch->has_failed[point.lane];
    }
    for (const listed_point *point = work->points; point < work->points + kept; point++)
        hand_on_point(work, point->vertex, point->row, point->lane);
}

static void try_to_remove(simplifier *work, const uint32_t *middles, int count)
{
    karst_fan_batch *batch = &work->batch;
    karst_isa isa = work->draft->arena->isa;
    gather_rings(work, middles, count);
    karst_choose_hubs(isa, batch);
    gather_fans(work);
    gather_points(work);
    karst_place_points(isa, batch);
    karst_follow_spokes(isa, batch, &work->full, work->vertices);

    finish_batch(work, count);
}

/* ---- Sweeps ---- */

enum {
    RANK_LATER = KARST_RING_MAX + 1, /* The ring is too large for now. */
    RANK_DONE,
    RANK_PARTS = 4
};

KARST_INLINE uint32_t rank_of_vertex(const vertex_state *state)
{
    int32_t rank = karst_min(state->ring_size, RANK_LATER);
    return (uint32_t)karst_pick((state->tries_left - 1) >> 8, RANK_DONE, rank);
}

/* It sorts vertices by the sizes of their rings, so that the lanes of a batch have about the same
 * work. It sets where each rank ends. */
static void sort_by_ring(const vertex_state *states, const uint32_t *from, uint32_t count,
                         uint8_t *restrict ranks, uint32_t *restrict to, uint32_t *restrict ends)
{
    /* Each rank has several counters, so that one vertex need not wait for the one before. That
     * also parts vertices with near numbers, which are often neighbours and would clash in a batch.
     */
    uint32_t places[RANK_DONE + 1][RANK_PARTS] = {{0}}, total = 0;
    for (uint32_t i = 0; i < count; i++)
        places[ranks[i] = (uint8_t)rank_of_vertex(&states[from[i]])][i % RANK_PARTS]++;
    for (int rank = 0; rank <= RANK_DONE; rank++) {
        for (int part = 0; part < RANK_PARTS; part++) {
            total += places[rank][part];
            places[rank][part] = total - places[rank][part];
        }
        ends[rank] = total;
    }
    for (uint32_t i = 0; i < count; i++)
        to[places[ranks[i]][i % RANK_PARTS]++] = from[i];
}

static void sweep_vertices(simplifier *work, const uint32_t *due, uint32_t count)
{
    for (uint32_t i = 0; i < count && work->batch.effort < EFFORT_MAX;) {
        uint32_t middles[KARST_FAN_LANES];
        int lanes = 0;
        for (; i < count && lanes < KARST_FAN_LANES; i++) {
            middles[lanes] = due[i];
            lanes += work->states[due[i]].changed_in != work->sweep;
        }
        if (lanes > 0)
            try_to_remove(work, middles, lanes);
    }
}

static void remove_vertices(simplifier *work)
{
    uint32_t vertices = work->draft->vertex_count, count = vertices;
    uint32_t *open = KARST_TAKE(work->draft->arena, uint32_t, vertices);
    uint32_t *due = KARST_TAKE(work->draft->arena, uint32_t, vertices);
    uint8_t *ranks = KARST_TAKE(work->draft->arena, uint8_t, vertices);
    for (uint32_t v = 0; v < count; v++)
        open[v] = v;
    for (work->sweep = 1; work->sweep <= SWEEPS_MAX; work->sweep++) {
        uint32_t ends[RANK_DONE + 1], *sorted = due;
        sort_by_ring(work->states, open, count, ranks, sorted, ends);
        if (ends[KARST_RING_MAX] == 0)
            break;
        sweep_vertices(work, sorted, ends[KARST_RING_MAX]);
        count = ends[RANK_LATER];
        due = open;
        open = sorted;
    }
}

/* Vertices stay where the mesh ends, and on borders between materials. */
static void start_states(const karst_mesh_draft *draft, const uint8_t *is_outer,
                         vertex_state *restrict states)
{
    const karst_draft_vertex *vertices = draft->vertices;
    for (uint32_t v = 0; v < draft->vertex_count; v++)
        states[v] = (vertex_state){.tries_left = is_outer[v] ? 0 : TRIES_MAX,
                                   .is_blended = vertices[v].mix.weights[0] != UINT8_MAX};
    for (const uint32_t *at = draft->indices; at < draft->indices + draft->index_count; at += 3) {
        uint8_t material = vertices[at[0]].material;
        if (vertices[at[1]].material != material || vertices[at[2]].material != material)
            states[at[0]].tries_left = states[at[1]].tries_left = states[at[2]].tries_left = 0;
        uint64_t bits = bit_of_vertex(at[0]) | bit_of_vertex(at[1]) | bit_of_vertex(at[2]);
        for (int k = 0; k < 3; k++) {
            states[at[k]].ring_size++;
            states[at[k]].neighbours |= bits;
        }
    }
}

static void keep_triangles(karst_mesh_draft *draft, const karst_edge_table *table)
{
    uint32_t *end = draft->indices;
    for (const uint32_t *at = table->apex, *last = at + table->outside; at < last; at += 4) {
        uint32_t a = at[1], b = at[2], c = at[0];
        end[0] = a;
        end[1] = b;
        end[2] = c;
        end += 3 * (size_t)((a | b | c) != KARST_NO_INDEX);
    }
    draft->index_count = (uint32_t)(end - draft->indices);
}

size_t karst_simplify_size(size_t vertex_count, size_t index_count)
{
    return sizeof(simplifier) + karst_edge_tables_size(vertex_count, index_count) +
           (sizeof(karst_fan_vertex) + sizeof(vertex_state) + 2) * vertex_count +
           sizeof(uint32_t) * 3 * vertex_count;
}

void karst_simplify_draft(karst_mesh_draft *draft, uint32_t max_error)
{
    karst_scratch *arena = draft->arena;
    size_t start = arena->used, vertices = draft->vertex_count;
    simplifier *work = KARST_TAKE(arena, simplifier, 1);
    memset(&work->batch, 0, sizeof work->batch);
    work->batch.max_error = (float)max_error;
    work->draft = draft;
    uint8_t *is_outer = memset(KARST_TAKE(arena, uint8_t, vertices), 0, vertices);
    work->now = karst_find_twins(draft, is_outer);
    work->full = karst_copy_edges(draft, &work->now);
    work->vertices = KARST_TAKE(arena, karst_fan_vertex, vertices);
    for (uint32_t v = 0; v < vertices; v++)
        work->vertices[v] = karst_fan_vertex_of(&draft->vertices[v], v);
    work->states = KARST_TAKE(arena, vertex_state, vertices);
    start_states(draft, is_outer, work->states);
    work->has_blends = false;
    for (uint32_t v = 0; v < vertices; v++) {
        work->has_blends |= work->states[v].is_blended;
        if (work->states[v].ring_size < 3)
            work->states[v].tries_left = 0;
    }
    work->next_point = KARST_TAKE(arena, uint32_t, vertices);
    remove_vertices(work);
    keep_triangles(draft, &work->now);
    arena->used = start;
}

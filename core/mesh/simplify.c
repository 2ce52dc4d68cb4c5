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
    /* The first sweeps leave large rings alone. Those cost the most, and many will shrink. */
    EARLY_SWEEPS = 5,
    EARLY_RING_MAX = 6,
    /* A later sweep is the last unless it removes more than one vertex in this many. */
    LEAST_YIELD = 64,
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
    uint8_t changed_in;
    uint8_t material;
    uint16_t ring_size; /* It is only right for a vertex that has tries left. */
    uint8_t tries_left;
    bool is_blended; /* It has more than one material, or stands for a vertex that had. */
} vertex_state;

KARST_INLINE uint64_t bit_of_vertex(uint32_t vertex)
{
    return (uint64_t)1 << (vertex % 64);
}

/* This is a point that is still to be copied into a batch. */
typedef struct listed_point {
    uint32_t vertex, lane;
} listed_point;

typedef struct simplifier {
    karst_fan_batch batch;
    const karst_mesh_draft *draft;
    karst_fan_vertex *vertices;
    karst_fan_point *places; /* These are the same vertices, in half the bytes. */
    vertex_state *states;
    karst_edge_table full, now; /* A removed triangle has KARST_NO_INDEX for a corner. */
    /* Each triangle has a list of the removed vertices in its patch, which starts at the fourth
     * entry of its `apex`. */
    uint32_t *next_point;
    bool has_blends;
    uint8_t sweep;
    uint32_t removed_count;
    listed_point points[KARST_FAN_LANES * (KARST_FAN_POINTS_MAX + KARST_RING_MAX)];
} simplifier;

/* ---- Filling a batch ---- */

static void gather_rings(simplifier *work, const uint32_t *middles, int count)
{
    karst_fan_batch *batch = &work->batch;
    const uint32_t *apex = work->now.apex, *beyond = work->now.beyond;
    const karst_fan_vertex *vertices = work->vertices;
    int least = KARST_RING_MAX, most = 0;
    for (int lane = 0; lane < KARST_FAN_LANES; lane++) {
        /* An idle lane walks around the first one's middle, so that it has real edges to read. */
        uint32_t middle = middles[lane < count ? lane : 0];
        const vertex_state *state = &work->states[middle];
        batch->ring[0].edge[lane] = (int32_t)work->now.edge_from[middle];
        batch->size[lane] = lane < count ? state->ring_size : 0;
        batch->tried[lane] = state->tried;
        batch->middle[lane] = vertices[middle];
        batch->points[0][lane] = vertices[middle].point;
        least = karst_min(least, state->ring_size);
        most = karst_max(most, state->ring_size);
    }
    /* The lanes take turns, so that they wait for memory at the same time. */
    for (int row = 0; row < most; row++) {
        for (int lane = 0; lane < KARST_FAN_LANES; lane++) {
            size_t edge = (uint32_t)batch->ring[row].edge[lane];
            batch->neighbours[row][lane] = vertices[apex[edge]];
            batch->ring[row + 1].edge[lane] = (int32_t)beyond[edge + 1];
        }
    }
    batch->least_size = least;
    batch->most_size = most;
}

/* Triangle i of a fan comes from the triangle of edge i + 1. Those of edges 0 and 1 go. */
KARST_INLINE uint32_t edge_of_fan(const simplifier *work, int row, int lane)
{
    return (uint32_t)work->batch.ring[row].edge[lane];
}

KARST_INLINE uint32_t vertex_of_fan(const simplifier *work, int row, int lane)
{
    return (uint32_t)work->batch.ring[row].number[lane];
}

/* Paths turn least from the hub's edge to the middle, if the full mesh has that one. */
static void choose_first_edges(simplifier *work)
{
    for (int lane = 0; lane < KARST_FAN_LANES; lane++) {
        uint32_t hub = vertex_of_fan(work, 0, lane), edge = edge_of_fan(work, 0, lane);
        work->batch.first_edge[lane] =
            (uint32_t)karst_pick(-(work->full.apex[edge] == hub), (int32_t)karst_edge_before(edge),
                                 (int32_t)work->full.edge_from[hub]);
    }
}

/* It lists the first point of each triangle of the rings, and gives the end of that list. */
static listed_point *list_first_points(simplifier *work)
{
    const karst_fan_batch *batch = &work->batch;
    const uint32_t *apex = work->now.apex;
    listed_point *end = work->points;
    /* A ring that has not changed has no points. */
    int rows = work->sweep > 1 ? batch->most_size : 0;
    for (int row = 0; row < rows; row++) {
        for (int lane = 0; lane < KARST_FAN_LANES; lane++) {
            uint32_t point = apex[edge_of_fan(work, row, lane) | 3];
            *end = (listed_point){point, (uint32_t)lane};
            end += (point != KARST_NO_INDEX) & (row < batch->size[lane]);
        }
    }
    return end;
}

/* Each point adds the next of its triangle to the end of the list, so one loop does for all. */
static void gather_points(simplifier *work)
{
    karst_fan_batch *batch = &work->batch;
    const karst_fan_point *places = work->places;
    const uint32_t *next_point = work->next_point;
    listed_point *end = list_first_points(work);
    for (int lane = 0; lane < KARST_FAN_LANES; lane++)
        batch->point_count[lane] = 1;
    for (listed_point *point = work->points; point < end; point++) {
        uint32_t lane = point->lane;
        int32_t row = batch->point_count[lane];
        if (row == KARST_FAN_POINTS_MAX) {
            batch->faults[lane] |= KARST_FAN_FAILED;
            continue;
        }
        batch->point_count[lane] = row + 1;
        batch->points[row][lane] = places[point->vertex];
        uint32_t next = next_point[point->vertex];
        *end = (listed_point){next, lane};
        end += next != KARST_NO_INDEX;
    }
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
            if (vertex_of_fan(work, row, lane) == work->now.apex[edge])
                return row;
        }
    }
    return 0;
}

/* A spoke must not be there already, nor the one triangle of a fan without spokes. */
static bool stays_manifold(const simplifier *work, int lane)
{
    const karst_fan_batch *batch = &work->batch;
    const uint32_t *beyond = work->now.beyond;
    int size = batch->size[lane];
    if (size == 3)
        return beyond[edge_of_fan(work, 0, lane)] == work->now.outside ||
               work->now.apex[beyond[edge_of_fan(work, 0, lane)]] != vertex_of_fan(work, 1, lane);
    uint32_t hub = vertex_of_fan(work, 0, lane);
    uint64_t hub_bit = bit_of_vertex(hub), suspects = 0;
    for (int i = 2; i < size - 1; i++) {
        uint32_t end = vertex_of_fan(work, i, lane);
        uint64_t may_know_hub = (work->states[end].neighbours & hub_bit) != 0;
        suspects |= bit_of_vertex(end) & (0 - may_know_hub);
    }
    if (!(suspects & work->states[hub].neighbours))
        return true;
    int row = first_row_met(work, lane, beyond[edge_of_fan(work, 0, lane)], 1);
    return row == 1 ||
           (row == 0 && first_row_met(work, lane, beyond[edge_of_fan(work, 1, lane)], 0) == 0);
}

static bool keeps_mixes(const simplifier *work, int lane)
{
    const karst_fan_batch *batch = &work->batch;
    if (!work->has_blends)
        return true;
    bool is_blended = work->states[karst_number_of(&batch->points[0][lane])].is_blended;
    for (int i = 0; i < batch->size[lane]; i++)
        is_blended |= work->states[vertex_of_fan(work, i, lane)].is_blended;
    if (!is_blended)
        return true;
    work->states[vertex_of_fan(work, 0, lane)].is_blended = true;
    return karst_fan_keeps_mixes(batch, lane, work->draft->vertices);
}

static void merge_vertex(simplifier *work, int lane)
{
    const karst_fan_batch *batch = &work->batch;
    const karst_edge_table *now = &work->now;
    int last = batch->size[lane] - 1;
    uint32_t hub = vertex_of_fan(work, 0, lane), middle = karst_number_of(&batch->points[0][lane]);
    uint32_t right = vertex_of_fan(work, 1, lane), left = vertex_of_fan(work, last, lane);
    uint32_t *apex = now->apex, *beyond = now->beyond;
    uint32_t first_side = edge_of_fan(work, 2, lane),
             last_side = karst_edge_before(edge_of_fan(work, last, lane));
    karst_join_edges(beyond, first_side, beyond[edge_of_fan(work, 1, lane)]);
    karst_join_edges(beyond, last_side, beyond[edge_of_fan(work, 0, lane)]);
    now->edge_from[hub] = first_side;
    now->edge_from[right] = karst_edge_after(first_side);
    now->edge_from[left] = last_side;
    uint8_t sweep = work->sweep;
    vertex_state *states = work->states;
    uint64_t hub_bit = bit_of_vertex(hub), ring_bits = 0;
    for (int i = 0; i <= last; i++) {
        uint32_t edge = edge_of_fan(work, i, lane);
        vertex_state *state = &states[apex[edge]];
        state->changed_in = sweep;
        state->tried = 0;
        state->neighbours |= hub_bit;
        ring_bits |= bit_of_vertex(apex[edge]);
        apex[karst_edge_after(edge)] = hub;
        apex[edge | 3] = KARST_NO_INDEX;
    }
    states[hub].neighbours |= ring_bits;
    apex[edge_of_fan(work, 0, lane)] = apex[edge_of_fan(work, 1, lane)] = KARST_NO_INDEX;
    work->states[hub].ring_size = (uint16_t)(work->states[hub].ring_size + last - 3);
    work->states[right].ring_size--;
    work->states[left].ring_size--;
    work->states[middle].tries_left = 0;
    work->removed_count++;
}

/* It adds each point of a lane to the list of the new triangle that it falls to. */
static void hand_on_points(simplifier *work, int lane)
{
    const karst_fan_batch *batch = &work->batch;
    uint32_t *apex = work->now.apex, *next_point = work->next_point;
    for (int row = 0, rows = batch->point_count[lane]; row < rows; row++) {
        uint32_t vertex = karst_number_of(&batch->points[row][lane]);
        uint32_t *list = &apex[edge_of_fan(work, batch->homes[row][lane] + 1, lane) | 3];
        next_point[vertex] = *list;
        *list = vertex;
    }
}

static void finish_batch(simplifier *work, int count)
{
    karst_fan_batch *batch = &work->batch;
    for (int lane = 0; lane < count; lane++) {
        uint32_t middle = karst_number_of(&batch->points[0][lane]);
        vertex_state *state = &work->states[middle];
        /* If an earlier lane has changed its ring, what was measured no longer holds. */
        if (state->changed_in == work->sweep)
            continue;
        if (batch->faults[lane] & KARST_FAN_HOPELESS) {
            state->tries_left = 0;
        } else if (batch->faults[lane] || !stays_manifold(work, lane) || !keeps_mixes(work, lane)) {
            state->tried |= (uint16_t)(1 << batch->hub[lane]);
            state->tries_left--;
        } else {
            merge_vertex(work, lane);
            hand_on_points(work, lane);
        }
    }
}

static void try_to_remove(simplifier *work, const uint32_t *middles, int count)
{
    karst_fan_batch *batch = &work->batch;
    karst_isa isa = work->draft->arena->isa;
    gather_rings(work, middles, count);
    karst_choose_hubs(isa, batch);
    choose_first_edges(work);
    gather_points(work);
    karst_place_points(isa, batch);
    karst_follow_spokes(isa, batch, &work->full, work->places);
    finish_batch(work, count);
}

/* ---- Sweeps ---- */

enum {
    RANKS = KARST_RING_MAX -
            1, /* There is one for each size of ring, and one for all that are not due. */
    SORT_STRIDE = 4
};

/* These are the vertices that are due in a sweep, in a list for each size of ring from 3 on. So the
 * lanes of a batch have about the same work. */
typedef struct sorted_vertices {
    uint32_t *starts[RANKS], *ends[RANKS];
} sorted_vertices;

/* It sorts the vertices of `from` that have tries left. It also copies them to `to`, and gives
 * their count. */
static uint32_t sort_by_ring(const vertex_state *states, const uint32_t *from, size_t count,
                             uint32_t *restrict to, sorted_vertices *restrict sorted)
{
    memcpy(sorted->ends, sorted->starts, sizeof sorted->ends);
    size_t kept = 0;
    /* The stride parts vertices with near numbers, which are often neighbours and would clash in a
     * batch. */
    for (size_t first = 0; first < SORT_STRIDE; first++) {
        for (size_t i = first; i < count; i += SORT_STRIDE) {
            uint32_t vertex = to[kept] = from[i], is_open = states[vertex].tries_left != 0;
            uint32_t rank = (states[vertex].ring_size - 3U) | (is_open - 1);
            *sorted->ends[rank < RANKS - 1 ? rank : RANKS - 1]++ = vertex;
            kept += is_open;
        }
    }
    return (uint32_t)kept;
}

static void sweep_vertices(simplifier *work, const sorted_vertices *sorted)
{
    const vertex_state *states = work->states;
    uint32_t middles[KARST_FAN_LANES], sweep = work->sweep;
    size_t lanes = 0;
    int most_size = sweep > EARLY_SWEEPS ? KARST_RING_MAX : EARLY_RING_MAX;
    for (int rank = 0; rank <= most_size - 3; rank++) {
        for (const uint32_t *at = sorted->starts[rank], *end = sorted->ends[rank]; at < end; at++) {
            middles[lanes] = *at;
            lanes += states[*at].changed_in != sweep;
            if (lanes < KARST_FAN_LANES)
                continue;
            try_to_remove(work, middles, KARST_FAN_LANES);
            lanes = 0;
            if (work->batch.effort >= EFFORT_MAX)
                return;
        }
    }
    if (lanes > 0)
        try_to_remove(work, middles, (int)lanes);
}

static void remove_vertices(simplifier *work)
{
    karst_scratch *arena = work->draft->arena;
    uint32_t vertices = work->draft->vertex_count, count = vertices;
    uint32_t *open[2] = {KARST_TAKE(arena, uint32_t, vertices), NULL};
    open[1] = KARST_TAKE(arena, uint32_t, vertices);
    uint32_t *room = KARST_TAKE(arena, uint32_t, RANKS * (size_t)vertices);
    sorted_vertices sorted;
    for (size_t rank = 0; rank < RANKS; rank++)
        sorted.starts[rank] = room + rank * vertices;
    for (uint32_t v = 0; v < count; v++)
        open[0][v] = v;
    work->removed_count = 0;
    for (work->sweep = 1; work->sweep <= SWEEPS_MAX; work->sweep++) {
        count = sort_by_ring(work->states, open[1 - work->sweep % 2], count, open[work->sweep % 2],
                             &sorted);
        uint32_t before = work->removed_count;
        sweep_vertices(work, &sorted);
        uint32_t removed = work->removed_count - before, left = vertices - work->removed_count;
        bool is_spent = work->sweep > EARLY_SWEEPS && removed <= left / LEAST_YIELD;
        if (is_spent || count == 0 || work->batch.effort >= EFFORT_MAX)
            break;
    }
}

/* Vertices stay where the mesh ends, and on borders between materials. */
static void start_states(const karst_mesh_draft *draft, const uint8_t *is_outer,
                         vertex_state *restrict states)
{
    const karst_draft_vertex *vertices = draft->vertices;
    for (uint32_t v = 0; v < draft->vertex_count; v++)
        states[v] = (vertex_state){.tries_left = is_outer[v] ? 0 : TRIES_MAX,
                                   .material = vertices[v].material,
                                   .is_blended = vertices[v].mix.weights[0] != UINT8_MAX};
    for (const uint32_t *at = draft->indices; at < draft->indices + draft->index_count; at += 3) {
        vertex_state *a = &states[at[0]], *b = &states[at[1]], *c = &states[at[2]];
        uint64_t bits = bit_of_vertex(at[0]) | bit_of_vertex(at[1]) | bit_of_vertex(at[2]);
        if (a->material != b->material || a->material != c->material)
            a->tries_left = b->tries_left = c->tries_left = 0;
        a->ring_size++;
        b->ring_size++;
        c->ring_size++;
        a->neighbours |= bits;
        b->neighbours |= bits;
        c->neighbours |= bits;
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
           (sizeof(karst_fan_vertex) + sizeof(karst_fan_point) + sizeof(vertex_state) + 1) *
               vertex_count +
           sizeof(uint32_t) * (RANKS + 3) * vertex_count;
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
    work->places = KARST_TAKE(arena, karst_fan_point, vertices);
    for (uint32_t v = 0; v < vertices; v++) {
        karst_fan_vertex vertex = karst_fan_vertex_of(&draft->vertices[v], v);
        work->vertices[v] = vertex;
        work->places[v] = vertex.point;
    }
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

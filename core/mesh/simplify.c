/* This file simplifies the surface or a skirt, by merging vertices into their neighbours. Each
 * merge is measured against the full mesh, so errors do not add up.
 *
 * A plane through each new edge cuts the full mesh along a path, and the paths around a triangle
 * enclose the patch that it stands for. That patch is flat between its corners, which are removed
 * vertices and the points where a path crosses an edge. So if those are all within the error of the
 * triangle, the whole patch is; and since the patch spans the triangle, the reverse holds too. */
#include "core/math/fixed.h"
#include "core/mesh/draft.h"

enum {
    RING_MAX = 24,        /* A vertex with more neighbours stays. */
    PATH_STEPS_MAX = 256, /* No path across a tile crosses more edges. */
    SWEEPS_MAX = 16,
    DIRECTION_BITS = 14,
    /* No merge hands on more removed vertices than this. */
    POINTS_MAX = 2048,
    /* Once it has looked at this many vertices, the rest stay. That takes about 20 ms, and is five
     * times what the busiest tile of a preset needs, so only noise near the size of a cell gets
     * there. */
    EFFORT_MAX = 1 << 20
};

/* ---- Vectors ----
 *
 * An offset between vertices has 14 bits, and so has a direction. So their products fit 32 bits. */

typedef struct offset3 {
    int32_t x, y, z;
} offset3;

KARST_INLINE offset3 offset_between(const karst_draft_vertex *from, const karst_draft_vertex *to)
{
    return (offset3){to->position[0] - from->position[0], to->position[1] - from->position[1],
                     to->position[2] - from->position[2]};
}

KARST_INLINE offset3 offset_minus(offset3 a, offset3 b)
{
    return (offset3){a.x - b.x, a.y - b.y, a.z - b.z};
}

KARST_INLINE offset3 offset_plus(offset3 a, offset3 b)
{
    return (offset3){a.x + b.x, a.y + b.y, a.z + b.z};
}

KARST_INLINE int32_t offset_dot(offset3 a, offset3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

KARST_INLINE int64_t offset_dot64(offset3 a, offset3 b)
{
    return (int64_t)a.x * b.x + (int64_t)a.y * b.y + (int64_t)a.z * b.z;
}

KARST_INLINE offset3 offset_cross(offset3 a, offset3 b)
{
    return (offset3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

/* It scales a vector down by a power of two, until each part has at most DIRECTION_BITS. */
KARST_INLINE offset3 direction_of(offset3 a)
{
    uint32_t bits = (uint32_t)(karst_abs(a.x) | karst_abs(a.y) | karst_abs(a.z));
    int shift = karst_highest_bit(bits >> (DIRECTION_BITS - 1) | 1);
    int32_t half = (1 << shift) >> 1;
    return (offset3){(a.x + half) >> shift, (a.y + half) >> shift, (a.z + half) >> shift};
}

/* It gives a vertex's normal, with a length of 1024. */
KARST_INLINE offset3 short_normal(const karst_draft_vertex *vertex)
{
    return (offset3){vertex->normal[0] >> 5, vertex->normal[1] >> 5, vertex->normal[2] >> 5};
}

/* ---- Edges ---- */

/* An edge's twin runs the other way, in the next triangle. One where the mesh ends has none. */
typedef struct edge_table {
    const uint32_t *starts; /* These are the mesh's indices. */
    uint32_t *twins;
    uint32_t *edge_from; /* It has one of the edges that start at each vertex. */
} edge_table;

KARST_INLINE uint32_t previous_edge(uint32_t edge)
{
    return edge % 3 == 0 ? edge + 2 : edge - 1;
}

/* It gives the next edge around the same vertex, or KARST_NO_INDEX. */
KARST_INLINE uint32_t turn_left(const edge_table *table, uint32_t edge)
{
    return table->twins[previous_edge(edge)];
}

/* `earlier` has room for an entry an edge. It chains the edges that start at one vertex. */
static void find_twins(const karst_mesh_draft *draft, const edge_table *table, uint32_t *earlier)
{
    const uint32_t *starts = table->starts;
    memset(table->edge_from, 0xff, draft->vertex_count * sizeof *table->edge_from);
    for (uint32_t edge = 0; edge < draft->index_count; edge++) {
        uint32_t from = starts[edge], to = starts[karst_next_edge(edge)];
        uint32_t twin = table->edge_from[to];
        while (twin != KARST_NO_INDEX && starts[karst_next_edge(twin)] != from)
            twin = earlier[twin];
        table->twins[edge] = twin;
        if (twin != KARST_NO_INDEX)
            table->twins[twin] = edge;
        earlier[edge] = table->edge_from[from];
        table->edge_from[from] = edge;
    }
}

/* ---- Measuring a merge ---- */

/* A vertex is tried only once. Trying again after its neighbours change would take a third longer,
 * and save few triangles. */
typedef enum vertex_state {
    VERTEX_DUE,     /* This sweep is to try it. */
    VERTEX_WAITING, /* A neighbour was merged in this sweep, so it waits for the next. */
    VERTEX_DONE,    /* It was tried, or it is on a border between materials. */
    VERTEX_OUTER    /* The mesh ends at it, so it stays. */
} vertex_state;

typedef struct simplifier {
    const karst_draft_vertex *vertices;
    int32_t max_error, effort;
    edge_table full, now;
    uint32_t *indices; /* A removed triangle starts with KARST_NO_INDEX. */
    /* Each triangle has a list of the removed vertices in its patch. */
    uint32_t *first_point, *next_point;
    uint8_t *states;
    /* These are the vertices that the merge in hand would hand on, and the triangle for each. */
    uint32_t point_count, points[POINTS_MAX];
    uint8_t homes[POINTS_MAX];
} simplifier;

/* These are the neighbours of a vertex, anticlockwise, and the edges to them. Both lists go round
 * twice, so that a merge can count from any neighbour. */
typedef struct vertex_ring {
    uint32_t middle;
    int count;
    uint32_t vertices[2 * RING_MAX], edges[2 * RING_MAX];
} vertex_ring;

/* A fan is what a merge into vertices[0] makes of a ring. Its triangles are those from 1 to count -
 * 2, each of vertices[0], vertices[i] and vertices[i + 1]. */
typedef struct merge_fan {
    uint32_t middle;
    int count;
    const uint32_t *vertices, *edges;
    offset3 spokes[RING_MAX]; /* They lead from vertices[0] to each of the others. */
    offset3 sides[RING_MAX];  /* These are the normals of the planes through the inner spokes. */
    offset3 normals[RING_MAX];
    int32_t limits[RING_MAX]; /* Each is the error, times the length of that normal. */
} merge_fan;

/* It gives false if a triangle would turn over, or stand across the surface like a fin. */
static bool lay_triangles(const simplifier *work, merge_fan *fan)
{
    const karst_draft_vertex *hub = &work->vertices[fan->vertices[0]];
    offset3 middle = offset_between(hub, &work->vertices[fan->middle]);
    fan->spokes[1] = offset_between(hub, &work->vertices[fan->vertices[1]]);
    for (int i = 1; i < fan->count - 1; i++) {
        const karst_draft_vertex *left = &work->vertices[fan->vertices[i + 1]];
        fan->spokes[i + 1] = offset_between(hub, left);
        offset3 normal = direction_of(offset_cross(fan->spokes[i], fan->spokes[i + 1]));
        offset3 before = offset_cross(offset_minus(fan->spokes[i], middle),
                                      offset_minus(fan->spokes[i + 1], middle));
        offset3 shading = offset_plus(offset_plus(short_normal(hub), short_normal(left)),
                                      short_normal(&work->vertices[fan->vertices[i]]));
        int32_t length = karst_sqrt(offset_dot(normal, normal));
        /* Three equal normals have a length of 3072, so this allows about 70 degrees. */
        if (offset_dot(normal, shading) <= 1024 * length || offset_dot64(normal, before) <= 0)
            return false;
        fan->normals[i] = normal;
        fan->limits[i] = work->max_error * length;
    }
    for (int i = 2; i < fan->count - 1; i++) {
        offset3 up =
            offset_plus(short_normal(hub), short_normal(&work->vertices[fan->vertices[i]]));
        fan->sides[i] = direction_of(offset_cross(up, fan->spokes[i]));
    }
    return true;
}

/* `point` and `end` count from the segment's start. */
static bool is_near_segment(offset3 point, offset3 end, int32_t error)
{
    int64_t along = offset_dot(point, end), length2 = offset_dot(end, end), error2 = error * error;
    offset3 gap = along >= length2 ? offset_minus(point, end) : point;
    if (along <= 0 || along >= length2)
        return offset_dot(gap, gap) <= error2;
    return offset_dot(point, point) * length2 - along * along <= error2 * length2;
}

static bool is_near_triangle(const merge_fan *fan, int i, offset3 point, int32_t error)
{
    offset3 normal = fan->normals[i];
    if (karst_abs(offset_dot(point, normal)) > fan->limits[i])
        return false;
    const offset3 corners[4] = {{0, 0, 0}, fan->spokes[i], fan->spokes[i + 1], {0, 0, 0}};
    bool is_inside = true;
    for (int k = 0; k < 3; k++) {
        offset3 side = offset_minus(corners[k + 1], corners[k]);
        offset3 from_corner = offset_minus(point, corners[k]);
        if (offset_dot64(offset_cross(side, from_corner), normal) >= 0)
            continue;
        if (is_near_segment(from_corner, side, error))
            return true;
        is_inside = false;
    }
    return is_inside;
}

static int64_t weight_in(const karst_mix *mix, uint8_t id)
{
    int64_t weight = 0;
    for (int slot = 0; slot < KARST_BLEND_SLOTS; slot++)
        weight += mix->ids[slot] == id ? mix->weights[slot] : 0;
    return weight;
}

/* It tells whether the triangle's weights, interpolated, are close to those of a removed vertex. */
static bool keeps_mix(const simplifier *work, const merge_fan *fan, int i, offset3 point,
                      const karst_mix *mix)
{
    const karst_mix *mixes[4] = {&work->vertices[fan->vertices[0]].mix,
                                 &work->vertices[fan->vertices[i]].mix,
                                 &work->vertices[fan->vertices[i + 1]].mix, mix};
    if (karst_same_mix(mixes[0], mix) && karst_same_mix(mixes[1], mix) &&
        karst_same_mix(mixes[2], mix))
        return true;
    offset3 right = fan->spokes[i], left = fan->spokes[i + 1], normal = fan->normals[i];
    int64_t whole = offset_dot64(offset_cross(right, left), normal);
    int64_t shares[4] = {0, offset_dot64(offset_cross(point, left), normal),
                         offset_dot64(offset_cross(right, point), normal), -whole};
    shares[0] = whole - shares[1] - shares[2];
    for (int k = 0; k < 4; k++) {
        for (int slot = 0; slot < KARST_BLEND_SLOTS && mixes[k]->ids[slot]; slot++) {
            int64_t excess = 0;
            for (int corner = 0; corner < 4; corner++)
                excess += shares[corner] * weight_in(mixes[corner], mixes[k]->ids[slot]);
            if (karst_max64(excess, -excess) > KARST_BLEND_ERROR * whole)
                return false;
        }
    }
    return true;
}

/* It finds the triangle whose patch a removed vertex lies in, and gives false if that is too far.
 */
static bool find_home(simplifier *work, const merge_fan *fan, uint32_t vertex)
{
    work->effort++;
    if (work->point_count == POINTS_MAX)
        return false;
    offset3 point = offset_between(&work->vertices[fan->vertices[0]], &work->vertices[vertex]);
    bool is_past = true;
    for (int i = 1; i < fan->count - 1; i++) {
        bool is_past_next = i < fan->count - 2 && offset_dot(point, fan->sides[i + 1]) > 0;
        if (is_past && !is_past_next && is_near_triangle(fan, i, point, work->max_error)) {
            work->points[work->point_count] = vertex;
            work->homes[work->point_count++] = (uint8_t)i;
            return keeps_mix(work, fan, i, point, &work->vertices[vertex].mix);
        }
        is_past = is_past_next;
    }
    return false;
}

static bool find_homes(simplifier *work, const merge_fan *fan)
{
    work->point_count = 0;
    if (!find_home(work, fan, fan->middle))
        return false;
    for (int i = 0; i < fan->count; i++) {
        for (uint32_t point = work->first_point[fan->edges[i] / 3]; point != KARST_NO_INDEX;
             point = work->next_point[point]) {
            if (!find_home(work, fan, point))
                return false;
        }
    }
    return true;
}

/* This is a vertex of the full mesh, as seen along a spoke: how far left of it, and how far up. */
typedef struct path_corner {
    int32_t left, up;
} path_corner;

/* It follows the path under a spoke, from triangle to triangle of the full mesh. */
static bool follows_surface(const simplifier *work, const merge_fan *fan, int spoke)
{
    const edge_table *full = &work->full;
    const karst_draft_vertex *hub = &work->vertices[fan->vertices[0]];
    uint32_t goal = fan->vertices[spoke];
    offset3 side = fan->sides[spoke], up = direction_of(offset_cross(fan->spokes[spoke], side));
    int64_t limit = (int64_t)work->max_error * karst_sqrt(offset_dot(up, up));

    /* The path leaves through the triangle whose far edge runs from its right to its left. */
    uint32_t first = full->edge_from[fan->vertices[0]], edge = first;
    offset3 at = offset_between(hub, &work->vertices[full->starts[karst_next_edge(edge)]]);
    path_corner right = {offset_dot(at, side), offset_dot(at, up)}, left;
    for (;; right = left) {
        uint32_t vertex = full->starts[previous_edge(edge)];
        if (vertex == goal || full->starts[karst_next_edge(edge)] == goal)
            return true;
        offset3 next = offset_between(hub, &work->vertices[vertex]);
        left = (path_corner){offset_dot(next, side), offset_dot(next, up)};
        if (right.left <= 0 && left.left > 0)
            break;
        edge = turn_left(full, edge);
        if (edge == first || edge == KARST_NO_INDEX)
            return false;
    }
    edge = karst_next_edge(edge);
    for (int step = 0; step < PATH_STEPS_MAX; step++) {
        int64_t height = (int64_t)right.up * left.left - (int64_t)left.up * right.left;
        int64_t most = limit * (left.left - right.left);
        edge = full->twins[edge];
        if (height > most || height < -most || edge == KARST_NO_INDEX)
            return false;
        uint32_t vertex = full->starts[previous_edge(edge)];
        if (vertex == goal)
            return true;
        at = offset_between(hub, &work->vertices[vertex]);
        path_corner ahead = {offset_dot(at, side), offset_dot(at, up)};
        if (ahead.left > 0) {
            left = ahead;
            edge = karst_next_edge(edge);
        } else {
            right = ahead;
            edge = previous_edge(edge);
        }
    }
    return false;
}

/* A new edge must not be there already. Nor may it lie in a face of the tile, where the next tile
 * or a skirt might have it too. */
static bool stays_manifold(const simplifier *work, const merge_fan *fan)
{
    const edge_table *now = &work->now;
    uint32_t hub = fan->vertices[0];
    if (fan->count == 3) {
        uint32_t beyond = now->twins[karst_next_edge(fan->edges[1])];
        return beyond == KARST_NO_INDEX || now->starts[previous_edge(beyond)] != hub;
    }
    for (int i = 2; i < fan->count - 1; i++) {
        if (work->vertices[hub].faces & work->vertices[fan->vertices[i]].faces)
            return false;
    }
    uint32_t first = now->edge_from[hub];
    while (work->states[hub] == VERTEX_OUTER && now->twins[first] != KARST_NO_INDEX)
        first = karst_next_edge(now->twins[first]);
    uint32_t edge = first;
    do {
        uint32_t neighbour = now->starts[karst_next_edge(edge)];
        for (int i = 2; i < fan->count - 1; i++) {
            if (fan->vertices[i] == neighbour)
                return false;
        }
        edge = turn_left(now, edge);
    } while (edge != first && edge != KARST_NO_INDEX);
    return true;
}

static bool may_merge(simplifier *work, merge_fan *fan)
{
    work->effort += 2 * fan->count;
    if (!lay_triangles(work, fan) || !find_homes(work, fan))
        return false;
    for (int spoke = 2; spoke < fan->count - 1; spoke++) {
        if (!follows_surface(work, fan, spoke))
            return false;
    }
    return stays_manifold(work, fan);
}

/* ---- Merging ---- */

/* `edge` takes the place of an edge whose triangle goes. */
static void take_twin(const edge_table *table, uint32_t edge, uint32_t going)
{
    uint32_t twin = table->twins[edge] = table->twins[going];
    if (twin != KARST_NO_INDEX)
        table->twins[twin] = edge;
}

static void merge_vertex(simplifier *work, const merge_fan *fan)
{
    const edge_table *now = &work->now;
    int last = fan->count - 1;
    uint32_t first_side = fan->edges[1], last_side = previous_edge(fan->edges[last - 1]);
    take_twin(now, first_side, karst_next_edge(fan->edges[0]));
    take_twin(now, last_side, karst_next_edge(fan->edges[last]));
    now->edge_from[fan->vertices[0]] = first_side;
    now->edge_from[fan->vertices[1]] = karst_next_edge(first_side);
    now->edge_from[fan->vertices[last]] = last_side;
    for (int i = 0; i <= last; i++) {
        work->indices[fan->edges[i]] = fan->vertices[0];
        work->first_point[fan->edges[i] / 3] = KARST_NO_INDEX;
        if (work->states[fan->vertices[i]] == VERTEX_DUE)
            work->states[fan->vertices[i]] = VERTEX_WAITING;
    }
    work->indices[fan->edges[0] - fan->edges[0] % 3] = KARST_NO_INDEX;
    work->indices[fan->edges[last] - fan->edges[last] % 3] = KARST_NO_INDEX;
    for (uint32_t i = 0; i < work->point_count; i++) {
        uint32_t *list = &work->first_point[fan->edges[work->homes[i]] / 3];
        work->next_point[work->points[i]] = *list;
        *list = work->points[i];
    }
}

static bool find_ring(const simplifier *work, uint32_t vertex, vertex_ring *ring)
{
    uint32_t first = work->now.edge_from[vertex], edge = first;
    int count = 0;
    do {
        if (count == RING_MAX)
            return false;
        ring->edges[count] = edge;
        ring->vertices[count++] = work->indices[karst_next_edge(edge)];
        edge = turn_left(&work->now, edge);
    } while (edge != first);
    for (int i = 0; i < count; i++) {
        ring->edges[count + i] = ring->edges[i];
        ring->vertices[count + i] = ring->vertices[i];
    }
    ring->middle = vertex;
    ring->count = count;
    return true;
}

/* The surface strays from an edge by its length times the turn of the normals along it. On flat
 * ground, short edges go first. */
static int32_t guess_cost(const karst_draft_vertex *from, const karst_draft_vertex *to)
{
    offset3 way = offset_between(from, to);
    return karst_abs(offset_dot(way, offset_minus(short_normal(to), short_normal(from)))) +
           offset_dot(way, way) / 4;
}

/* It tries each neighbour, the likeliest first. */
static void try_to_remove(simplifier *work, uint32_t vertex)
{
    vertex_ring ring;
    if (!find_ring(work, vertex, &ring))
        return;
    int32_t costs[RING_MAX] = {0};
    for (int i = 0; i < ring.count; i++)
        costs[i] = guess_cost(&work->vertices[vertex], &work->vertices[ring.vertices[i]]);
    for (int tried = 0; tried < ring.count; tried++) {
        int best = 0;
        for (int i = 1; i < ring.count; i++)
            best = costs[i] < costs[best] ? i : best;
        costs[best] = INT32_MAX;
        merge_fan fan;
        fan.middle = vertex;
        fan.count = ring.count;
        fan.vertices = ring.vertices + best;
        fan.edges = ring.edges + best;
        if (may_merge(work, &fan)) {
            merge_vertex(work, &fan);
            return;
        }
    }
}

/* One sweep merges no two neighbours, so that triangles grow evenly. It tells whether another is
 * needed. */
static bool sweep_vertices(simplifier *work, uint32_t vertex_count)
{
    for (uint32_t v = 0; v < vertex_count && work->effort < EFFORT_MAX; v++) {
        if (work->states[v] != VERTEX_DUE)
            continue;
        work->states[v] = VERTEX_DONE;
        try_to_remove(work, v);
    }
    bool any_waits = false;
    for (uint32_t v = 0; v < vertex_count; v++) {
        any_waits |= work->states[v] == VERTEX_WAITING;
        work->states[v] = work->states[v] == VERTEX_WAITING ? VERTEX_DUE : work->states[v];
    }
    return any_waits;
}

static void keep_borders(const karst_mesh_draft *draft, const edge_table *full, uint8_t *states)
{
    memset(states, VERTEX_DUE, draft->vertex_count);
    for (const uint32_t *at = draft->indices; at < draft->indices + draft->index_count; at += 3) {
        uint8_t material = draft->vertices[at[0]].material;
        if (draft->vertices[at[1]].material != material ||
            draft->vertices[at[2]].material != material)
            states[at[0]] = states[at[1]] = states[at[2]] = VERTEX_DONE;
    }
    /* Turning left from the edge without a twin reaches all the others around its vertex. */
    for (uint32_t edge = 0; edge < draft->index_count; edge++) {
        if (full->twins[edge] == KARST_NO_INDEX) {
            states[full->starts[edge]] = VERTEX_OUTER;
            full->edge_from[full->starts[edge]] = edge;
        }
    }
}

size_t karst_simplify_size(size_t vertex_count, size_t index_count)
{
    return sizeof(simplifier) + vertex_count +
           sizeof(uint32_t) * (3 * vertex_count + 3 * index_count + index_count / 3);
}

void karst_simplify_draft(karst_mesh_draft *draft, uint32_t max_error)
{
    karst_scratch *arena = draft->arena;
    size_t start = arena->used, vertices = draft->vertex_count, edges = draft->index_count;
    simplifier *work = KARST_TAKE(arena, simplifier, 1);
    work->vertices = draft->vertices;
    work->max_error = (int32_t)max_error;
    work->effort = 0;
    work->now.starts = work->indices = draft->indices;
    work->now.twins = KARST_TAKE(arena, uint32_t, edges);
    work->now.edge_from = KARST_TAKE(arena, uint32_t, vertices);
    work->full.starts =
        memcpy(KARST_TAKE(arena, uint32_t, edges), draft->indices, edges * sizeof *draft->indices);
    work->full.twins = KARST_TAKE(arena, uint32_t, edges);
    work->full.edge_from = KARST_TAKE(arena, uint32_t, vertices);
    work->first_point = KARST_TAKE(arena, uint32_t, edges / 3);
    work->next_point = KARST_TAKE(arena, uint32_t, vertices);
    work->states = KARST_TAKE(arena, uint8_t, vertices);
    find_twins(draft, &work->now, work->full.twins);
    memcpy(work->full.twins, work->now.twins, edges * sizeof *work->now.twins);
    memcpy(work->full.edge_from, work->now.edge_from, vertices * sizeof *work->now.edge_from);
    memset(work->first_point, 0xff, edges / 3 * sizeof *work->first_point);
    keep_borders(draft, &work->full, work->states);

    for (int sweep = 0; sweep < SWEEPS_MAX && sweep_vertices(work, draft->vertex_count); sweep++)
        continue;

    draft->index_count = 0;
    for (const uint32_t *at = draft->indices; at < draft->indices + edges; at += 3) {
        for (int k = 0; k < 3 && at[0] != KARST_NO_INDEX; k++)
            draft->indices[draft->index_count++] = at[k];
    }
    arena->used = start;
}

/* This file turns a brick into a packed or a lean tile. */
#include "core/math/kernels.h"
#include "core/mesh/lean.h"

enum {
    /* This many vertices are done at a time, so that what is gathered stays in the first-level
     * cache. */
    BATCH = 256,
    BRICK_ROW = KARST_BRICK_SIDE,
    BRICK_SLICE = KARST_BRICK_SIDE * KARST_BRICK_SIDE
};

void karst_pack_empty(karst_scratch *scratch, karst_tile_state state, uint8_t filler,
                      karst_packed *packed)
{
    uint8_t *bytes = scratch->packed;
    bytes[0] = KARST_PACKED_VERSION;
    bytes[KARST_PACKED_STATE] = (uint8_t)state;
    memset(bytes + KARST_PACKED_CAPS, filler, KARST_FACES);
    uint32_t size = state == KARST_TILE_AIR ? KARST_PACKED_CAPS : KARST_PACKED_RUN_COUNT;
    *packed = (karst_packed){bytes, size, state, {size, size, size, size}};
}

KARST_VECTORIZED(mark_changes, (const uint8_t *restrict signs, uint8_t *restrict changes),
                 (signs, changes))
{
    for (int32_t i = 0; i < KARST_BIT_WORDS; i++)
        karst_set_word(changes, i, karst_word(signs, i) ^ karst_bits_shifted(signs, i, -1));
    changes[KARST_POINTS / 8] &= (1 << KARST_POINTS % 8) - 1;
}

/* It lists the points whose sign differs from the one before, and returns how many. */
static int32_t list_changes(karst_scratch *scratch, const uint8_t *signs, const uint16_t **list)
{
    uint8_t *changes = KARST_TAKE(scratch, uint8_t, KARST_BIT_BYTES);
    uint16_t *points = KARST_TAKE(scratch, uint16_t, KARST_POINTS + KARST_LIST_SLACK);
    mark_changes[scratch->isa](signs, changes);
    *list = points;
    return karst_list_bits(scratch->isa, changes, points);
}

/* It writes how many signs stay the same before each change, and returns the number of bytes. */
static uint32_t write_runs(karst_scratch *scratch, const uint8_t *signs, uint8_t *runs)
{
    size_t mark = scratch->used;
    const uint16_t *points;
    int32_t count = list_changes(scratch, signs, &points);
    uint8_t *end = runs;
    for (int32_t i = 0, next = 0; i < count; next = points[i++] + 1) {
        int32_t run = points[i] - next;
        for (; run >= KARST_LONG_RUN; run -= KARST_LONG_RUN)
            *end++ = KARST_LONG_RUN;
        *end++ = (uint8_t)run;
    }
    scratch->used = mark;
    return (uint32_t)(end - runs);
}

/* This is what a batch of edges reads from the brick. Index 0 is an edge's start and 1 its end. */
typedef struct edge_samples {
    int32_t offset[BATCH];
    int16_t density[2][BATCH];
    int16_t beyond[2][BATCH]; /* This is the next sample along the edge's line. */
    /* These are central differences along the two axes after the edge's. */
    int16_t rise[2][2][BATCH];
} edge_samples;

/* The arrays have one entry for each vertex, and KARST_LIST_SLACK more. */
typedef struct vertex_fields {
    uint8_t *crossing;
    uint8_t *normal[2];
    uint16_t *solid_offset; /* This is where the edge's solid end lies in the brick. */
    uint8_t *faces;         /* This is the mask of the tile's faces that the vertex lies in. */
} vertex_fields;

KARST_INLINE int32_t brick_step(int axis)
{
    static const int32_t steps[3] = {1, BRICK_ROW, BRICK_SLICE};
    return steps[axis % 3];
}

KARST_INLINE int32_t offset_in_brick(int32_t point)
{
    int32_t place[3];
    karst_point_place(point, place);
    return (place[2] + 1) * BRICK_SLICE + (place[1] + 1) * BRICK_ROW + place[0] + 1;
}

KARST_INLINE void locate(const uint16_t *restrict points, int32_t count, int axis,
                         int32_t *restrict offsets, uint8_t *restrict faces)
{
    for (int32_t i = 0; i < count; i++) {
        offsets[i] = offset_in_brick(points[i]);
        faces[i] = (uint8_t)karst_edge_faces(points[i], axis);
    }
}

KARST_INLINE void gather(const int16_t *restrict brick, int32_t count, int axis,
                         edge_samples *restrict edges)
{
    int32_t along = brick_step(axis);
    for (int32_t i = 0; i < count; i++) {
        for (int end = 0; end < 2; end++) {
            const int16_t *at = brick + edges->offset[i] + (end ? along : 0);
            edges->density[end][i] = at[0];
            edges->beyond[end][i] = at[end ? along : -along];
            for (int k = 0; k < 2; k++)
                edges->rise[end][k][i] =
                    (int16_t)(at[brick_step(axis + 1 + k)] - at[-brick_step(axis + 1 + k)]);
        }
    }
}

KARST_INLINE int32_t with_sign_of(int32_t magnitude, int32_t sign)
{
    return sign < 0 ? -magnitude : magnitude;
}

/* A normal is kept as its two components across the edge. The one along it follows from their sum,
 * and points to the edge's air end. */
KARST_INLINE void measure(const edge_samples *restrict edges, int32_t count, int axis,
                          uint8_t *restrict crossing, uint8_t *restrict normal_u,
                          uint8_t *restrict normal_v, uint16_t *restrict solid_offset)
{
    for (int32_t i = 0; i < count; i++) {
        int32_t start = edges->density[0][i];
        int32_t end = edges->density[1][i];
        int32_t t = karst_crossing(start, end);
        int32_t rest = KARST_UNIT - t;
        int32_t along = (edges->beyond[0][i] - end) * rest + (start - edges->beyond[1][i]) * t;
        int32_t u = (edges->rise[0][0][i] * rest + edges->rise[1][0][i] * t) >> 2;
        int32_t v = (edges->rise[0][1][i] * rest + edges->rise[1][1][i] * t) >> 2;
        int32_t sum = karst_max(with_sign_of(along, start) >> 2, 1) + karst_abs(u) + karst_abs(v);
        int32_t u_size = karst_divide(karst_abs(u) * KARST_NORMAL_SUM + sum / 2, sum);
        int32_t v_size = karst_divide(karst_abs(v) * KARST_NORMAL_SUM + sum / 2, sum);
        crossing[i] = (uint8_t)t;
        normal_u[i] = (uint8_t)with_sign_of(u_size, u);
        normal_v[i] = (uint8_t)with_sign_of(karst_min(v_size, KARST_NORMAL_SUM - u_size), v);
        solid_offset[i] = (uint16_t)(edges->offset[i] + (start < 0 ? 0 : brick_step(axis)));
    }
}

/* Batches run over into the next axis's entries, which are written afterwards. */
KARST_INLINE void measure_axis(const int16_t *brick, const karst_edges *edges, int axis,
                               const vertex_fields *out, edge_samples *batch)
{
    for (int32_t at = edges->first[axis]; at < edges->first[axis + 1]; at += BATCH) {
        int32_t count = karst_min(BATCH, (edges->first[axis + 1] - at + 63) & -64);
        locate(edges->points + at, count, axis, batch->offset, out->faces + at);
        gather(brick, karst_min(count, edges->first[axis + 1] - at), axis, batch);
        measure(batch, count, axis, out->crossing + at, out->normal[0] + at, out->normal[1] + at,
                out->solid_offset + at);
    }
}

KARST_VECTORIZED(measure_edges,
                 (const int16_t *brick, const karst_edges *edges, const vertex_fields *out),
                 (brick, edges, out))
{
    _Alignas(KARST_ALIGNMENT) edge_samples batch = {0};
    measure_axis(brick, edges, 0, out, &batch);
    measure_axis(brick, edges, 1, out, &batch);
    measure_axis(brick, edges, 2, out, &batch);
}

/* This is the part of measure_edges that needs only the two ends of each edge. */
KARST_VECTORIZED(cross_edges,
                 (const int16_t *restrict brick, const karst_edges *edges,
                  uint8_t *restrict crossings, uint16_t *restrict solid_offsets),
                 (brick, edges, crossings, solid_offsets))
{
    _Alignas(KARST_ALIGNMENT) int16_t ends[2][BATCH];
    for (int axis = 0; axis < 3; axis++) {
        int32_t along = brick_step(axis);
        for (int32_t at = edges->first[axis]; at < edges->first[axis + 1]; at += BATCH) {
            int32_t count = karst_min(BATCH, (edges->first[axis + 1] - at + 63) & -64);
            const uint16_t *restrict points = edges->points + at;
            uint16_t *offsets = solid_offsets + at;
            for (int32_t i = 0; i < count; i++)
                offsets[i] = (uint16_t)offset_in_brick(points[i]);
            for (int32_t i = 0; i < count; i++) {
                ends[0][i] = brick[offsets[i]];
                ends[1][i] = brick[offsets[i] + along];
            }
            for (int32_t i = 0; i < count; i++) {
                crossings[at + i] = (uint8_t)karst_crossing(ends[0][i], ends[1][i]);
                offsets[i] = (uint16_t)(offsets[i] + (ends[0][i] < 0 ? 0 : along));
            }
        }
    }
}

KARST_VECTORIZED(write_steps,
                 (const uint8_t *restrict values, int32_t count, uint8_t *restrict steps),
                 (values, count, steps))
{
    steps[0] = values[0];
    for (int32_t i = 1; i < count; i++)
        steps[i] = (uint8_t)(values[i] - values[i - 1]);
}

/* Each face's cap is the commonest material along its contour, which hides a seam best. */
static void choose_caps(const uint8_t *faces, const uint8_t *materials, int32_t count,
                        uint8_t *caps)
{
    uint16_t votes[KARST_FACES][256] = {{0}};
    for (int32_t i = 0; i < count; i++) {
        for (uint32_t mask = faces[i]; mask; mask &= mask - 1) {
            int face = karst_lowest_bit(mask);
            if (++votes[face][materials[i]] > votes[face][caps[face]])
                caps[face] = materials[i];
        }
    }
}

/* It returns the section's size: one byte if all vertices agree. */
static uint32_t write_materials(const karst_painter *painter, const vertex_fields *fields,
                                int32_t count, uint8_t *materials, uint8_t *caps)
{
    painter->paint(painter->context, fields->solid_offset, count, materials);
    bool uniform = memcmp(materials, materials + 1, (size_t)count - 1) == 0;
    if (!uniform || materials[0] != painter->filler)
        choose_caps(fields->faces, materials, count, caps);
    return uniform ? 1 : (uint32_t)count;
}

/* It writes the header, and finds the signs and edges. */
static karst_surface begin_surface(karst_scratch *scratch, const int16_t *brick,
                                   const karst_painter *painter, karst_packed *packed)
{
    uint8_t *signs = karst_bits_take(scratch);
    karst_kernels_for(scratch)->brick_signs(brick, signs);
    karst_surface surface = {signs, karst_find_edges(scratch, signs), scratch->packed};
    karst_tile_state whole = signs[0] ? KARST_TILE_SOLID : KARST_TILE_AIR;
    karst_pack_empty(scratch, surface.edges.first[3] > 0 ? KARST_TILE_SURFACE : whole,
                     painter->filler, packed);
    return surface;
}

static vertex_fields measure_fields(karst_scratch *scratch, const int16_t *brick,
                                    const karst_edges *edges, uint8_t *crossings)
{
    int32_t room = edges->first[3] + KARST_LIST_SLACK;
    vertex_fields fields = {.crossing = crossings};
    fields.normal[0] = KARST_TAKE(scratch, uint8_t, room);
    fields.normal[1] = KARST_TAKE(scratch, uint8_t, room);
    fields.solid_offset = KARST_TAKE(scratch, uint16_t, room);
    fields.faces = KARST_TAKE(scratch, uint8_t, room);
    measure_edges[scratch->isa](brick, edges, &fields);
    return fields;
}

/* It writes crossings, normals and materials at `bytes`, and returns their size. */
static uint32_t write_vertices(karst_scratch *scratch, const int16_t *brick,
                               const karst_painter *painter, const karst_edges *edges,
                               uint8_t *bytes)
{
    int32_t count = edges->first[3];
    vertex_fields fields = measure_fields(scratch, brick, edges, bytes);
    write_steps[scratch->isa](fields.normal[0], count, bytes + count);
    write_steps[scratch->isa](fields.normal[1], count, bytes + (ptrdiff_t)2 * count);
    return 3 * (uint32_t)count + write_materials(painter, &fields, count,
                                                 bytes + (ptrdiff_t)3 * count,
                                                 scratch->packed + KARST_PACKED_CAPS);
}

void karst_pack(karst_scratch *scratch, const int16_t *brick, const karst_painter *painter,
                karst_packed *packed)
{
    karst_surface surface = begin_surface(scratch, brick, painter, packed);
    if (packed->state != KARST_TILE_SURFACE)
        return;
    uint8_t *bytes = scratch->packed;
    uint32_t *ends = packed->section_ends;
    uint32_t run_count = write_runs(scratch, surface.signs, bytes + KARST_PACKED_RUNS);
    karst_store_le16(bytes + KARST_PACKED_RUN_COUNT, (uint16_t)run_count);
    ends[0] = KARST_PACKED_RUNS + run_count;
    ends[1] = ends[0] + (uint32_t)surface.edges.first[3];
    ends[2] = ends[1] + 2 * (uint32_t)surface.edges.first[3];
    ends[3] = ends[0] + write_vertices(scratch, brick, painter, &surface.edges, bytes + ends[0]);
    packed->size = ends[3];
}

void karst_pack_lean(karst_scratch *scratch, const int16_t *brick, const karst_painter *painter,
                     karst_packed *packed)
{
    karst_surface surface = begin_surface(scratch, brick, painter, packed);
    if (packed->state != KARST_TILE_SURFACE)
        return;
    int32_t count = surface.edges.first[3];
    uint8_t *crossings = KARST_TAKE(scratch, uint8_t, count + KARST_LIST_SLACK);
    uint8_t *materials = KARST_TAKE(scratch, uint8_t, count + KARST_LIST_SLACK);
    size_t mark = scratch->used;
    uint16_t *solid_offsets = KARST_TAKE(scratch, uint16_t, count + KARST_LIST_SLACK);
    cross_edges[scratch->isa](brick, &surface.edges, crossings, solid_offsets);
    painter->paint(painter->context, solid_offsets, count, materials);
    memset(materials + count, 0, KARST_LIST_SLACK);
    scratch->used = mark;

    karst_tile_border border = karst_find_border(scratch, &surface.edges);
    int32_t border_count = border.edges.first[3];
    uint8_t *spare = KARST_TAKE(scratch, uint8_t, border_count + KARST_LIST_SLACK);
    /* The border's crossings are known already, so its materials take their place. */
    vertex_fields in_faces = measure_fields(scratch, brick, &border.edges, spare);
    for (int32_t i = 0; i < border_count; i++)
        spare[i] = materials[border.vertices[i]];
    uint8_t *bytes = scratch->packed;
    bytes[0] = KARST_LEAN_VERSION;
    if (border_count > 0 &&
        (spare[0] != painter->filler || memcmp(spare, spare + 1, (size_t)border_count - 1) != 0))
        choose_caps(in_faces.faces, spare, border_count, bytes + KARST_PACKED_CAPS);

    karst_lean_content content = {.crossings = crossings,
                                  .materials = materials,
                                  .normals = {in_faces.normal[0], in_faces.normal[1]},
                                  .vertex_count = count,
                                  .border_count = border_count};
    content.change_count = list_changes(scratch, surface.signs, &content.changes);
    uint32_t size =
        KARST_LEAN_CONTENT + karst_lean_write(scratch, &content, bytes + KARST_LEAN_CONTENT);
    *packed = (karst_packed){bytes, size, KARST_TILE_SURFACE, {size, size, size, size}};
}

karst_surface karst_find_surface(karst_scratch *scratch, const int16_t *brick,
                                 const karst_painter *painter)
{
    karst_packed packed;
    karst_surface surface = begin_surface(scratch, brick, painter, &packed);
    uint8_t *vertices = scratch->packed + KARST_PACKED_RUNS;
    surface.vertices = vertices;
    if (packed.state == KARST_TILE_SURFACE)
        surface.vertices_size = write_vertices(scratch, brick, painter, &surface.edges, vertices);
    return surface;
}

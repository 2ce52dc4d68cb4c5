/* This file turns a packed or a lean tile into a mesh. The bytes may come from anywhere, and
 * nothing trusts them. */
#include "core/math/fixed.h"
#include "core/mesh/lean.h"

/* ---- Skirts ---- */

/* Skirts cap the solid part of a tile's face, which closes the seam to a tile of another LOD. */

enum {
    /* One face has at most its lattice points and edges, and four triangles in each square. */
    SKIRT_VERTICES_MAX = 3 * KARST_POINTS_SLICE,
    SKIRT_INDICES_MAX = 12 * KARST_TILE_CELLS * KARST_TILE_CELLS
};

/* This is a mesh that is being built, and the tile it comes from. */
typedef struct mesh_builder {
    const uint8_t *signs;
    uint32_t *vertex_of; /* It holds each crossed edge's vertex, at 3 * point + axis. */
    uint16_t *positions;
    int16_t *normals;
    uint8_t *materials;
    uint32_t *indices;
    uint32_t vertex_count, index_count;
} mesh_builder;

/* Skirts come from marching squares, with the cubes' face rule: solid corners that face each other
 * stay joined. The contour gets the surface's own positions, and whole squares merge into
 * rectangles. */

enum {
    AT_POINT = 2 /* A place on a face is a lattice point, or its edge along u (0) or v (1). */
};

/* u and v are the face's axes, in the order that makes cross(u, v) point out of the tile. */
typedef struct skirt {
    mesh_builder *mesh;
    int axes[2], normal_axis;
    int32_t level; /* It is 0 or 32, along the normal. */
    uint8_t material;
    uint32_t first_vertex;
    /* It holds each place's vertex, counted from 1 at first_vertex. */
    uint16_t made[KARST_POINTS_SLICE][3];
} skirt;

static uint32_t point_at(const skirt *face, int32_t u, int32_t v)
{
    return (uint32_t)(u * karst_point_step(face->axes[0]) + v * karst_point_step(face->axes[1]) +
                      face->level * karst_point_step(face->normal_axis));
}

static void add_vertex(skirt *face, int32_t u, int32_t v, int place)
{
    mesh_builder *mesh = face->mesh;
    size_t at = mesh->vertex_count++;
    uint16_t *position = &mesh->positions[3 * at];
    position[face->axes[0]] = (uint16_t)(u * KARST_UNIT);
    position[face->axes[1]] = (uint16_t)(v * KARST_UNIT);
    position[face->normal_axis] = (uint16_t)(face->level * KARST_UNIT);
    if (place != AT_POINT) {
        size_t axis = (size_t)face->axes[place];
        size_t on_surface = mesh->vertex_of[3 * (size_t)point_at(face, u, v) + axis];
        position[axis] = mesh->positions[3 * on_surface + axis];
    }
    int16_t *normal = &mesh->normals[3 * at];
    normal[face->axes[0]] = normal[face->axes[1]] = 0;
    normal[face->normal_axis] = face->level ? INT16_MAX : -INT16_MAX;
    mesh->materials[at] = face->material;
}

static uint32_t vertex_at(skirt *face, int32_t u, int32_t v, int place)
{
    uint16_t *made = &face->made[v * KARST_POINTS_SIDE + u][place];
    if (!*made) {
        add_vertex(face, u, v, place);
        *made = (uint16_t)(face->mesh->vertex_count - face->first_vertex);
    }
    return face->first_vertex + *made - 1;
}

/* The polygon is convex, and no three of its corners lie on a line. */
static void add_polygon(mesh_builder *mesh, const uint32_t *corners, int count)
{
    for (int i = 2; i < count; i++) {
        mesh->indices[mesh->index_count++] = corners[0];
        mesh->indices[mesh->index_count++] = corners[i - 1];
        mesh->indices[mesh->index_count++] = corners[i];
    }
}

static void add_cut_square(skirt *face, const uint64_t *rows, int32_t u, int32_t v)
{
    static const int32_t ring[5][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}};
    uint32_t corners[6];
    int count = 0;
    for (int side = 0; side < 4; side++) {
        int32_t from[2] = {u + ring[side][0], v + ring[side][1]};
        int32_t to[2] = {u + ring[side + 1][0], v + ring[side + 1][1]};
        bool solid = rows[from[1]] >> from[0] & 1;
        if (solid)
            corners[count++] = vertex_at(face, from[0], from[1], AT_POINT);
        if (solid != (rows[to[1]] >> to[0] & 1))
            corners[count++] =
                vertex_at(face, karst_min(from[0], to[0]), karst_min(from[1], to[1]), side % 2);
    }
    add_polygon(face->mesh, corners, count);
}

/* It takes the first run of whole squares in row `v`, and as many rows after it as hold it too. */
static void add_rectangle(skirt *face, uint64_t *whole, int32_t v)
{
    int32_t u = karst_lowest_bit(whole[v]);
    uint64_t run = whole[v] & ~(whole[v] + (whole[v] & (0 - whole[v])));
    int32_t width = karst_count_bits(run);
    int32_t end = v;
    for (; end < KARST_TILE_CELLS && (whole[end] & run) == run; end++)
        whole[end] &= ~run;
    uint32_t corners[4];
    corners[0] = vertex_at(face, u, v, AT_POINT);
    corners[1] = vertex_at(face, u + width, v, AT_POINT);
    corners[2] = vertex_at(face, u + width, end, AT_POINT);
    corners[3] = vertex_at(face, u, end, AT_POINT);
    add_polygon(face->mesh, corners, 4);
}

static void add_skirt(mesh_builder *mesh, int face_id, uint8_t material)
{
    int axis = face_id / 2;
    int high = face_id % 2;
    skirt face = {.mesh = mesh,
                  .axes = {(axis + 2 - high) % 3, (axis + 1 + high) % 3},
                  .normal_axis = axis,
                  .level = high * KARST_TILE_CELLS,
                  .material = material,
                  .first_vertex = mesh->vertex_count};
    uint64_t rows[KARST_POINTS_SIDE] = {0};
    for (int32_t v = 0; v < KARST_POINTS_SIDE; v++)
        for (int32_t u = 0; u < KARST_POINTS_SIDE; u++)
            rows[v] |= (uint64_t)karst_bit(mesh->signs, point_at(&face, u, v)) << u;

    uint64_t whole[KARST_TILE_CELLS];
    for (int32_t v = 0; v < KARST_TILE_CELLS; v++) {
        uint64_t both = rows[v] & rows[v + 1];
        uint64_t either = rows[v] | rows[v + 1];
        whole[v] = both & both >> 1;
        for (uint64_t cut = (either | either >> 1) & ~whole[v] & UINT32_MAX; cut; cut &= cut - 1)
            add_cut_square(&face, rows, karst_lowest_bit(cut), v);
    }
    for (int32_t v = 0; v < KARST_TILE_CELLS; v++)
        while (whole[v])
            add_rectangle(&face, whole, v);
}

/* ---- The surface ---- */

enum {
    BATCH = 256
};

/* These are the sections after the signs. */
typedef struct vertex_bytes {
    const uint8_t *crossings;
    const uint8_t *normal_steps[2];
    const uint8_t *materials;
    bool one_material;
} vertex_bytes;

static bool read_runs(const uint8_t *runs, size_t count, uint8_t *signs)
{
    uint32_t point = 0;
    for (size_t i = 0; i < count; i++) {
        point += runs[i];
        if (point >= KARST_POINTS)
            return false;
        uint32_t changes = runs[i] != KARST_LONG_RUN;
        signs[point / 8] |= (uint8_t)(changes << point % 8);
        point += changes;
    }
    karst_accumulate_changes(signs);
    return true;
}

/* This is a batch of vertices on its way from bytes to buffers. */
typedef struct vertex_batch {
    int32_t crossing[BATCH];
    /* These are the normal's components along the two axes after the edge's. */
    int32_t across[2][BATCH];
    int32_t start_solid[BATCH];
    uint16_t position[3][BATCH];
    int16_t normal[3][BATCH];
} vertex_batch;

/* It returns whether a value is out of range. */
KARST_INLINE bool expand(const uint16_t *restrict points, int32_t count, int axis,
                         vertex_batch *restrict batch)
{
    int32_t slack = 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t place[3];
        karst_point_place(points[i], place);
        int32_t t = batch->crossing[i];
        for (int a = 0; a < 3; a++)
            batch->position[a][i] = (uint16_t)(place[a] * KARST_UNIT + (a == axis ? t : 0));
        int32_t u = batch->across[0][i];
        int32_t v = batch->across[1][i];
        int32_t along = KARST_NORMAL_SUM - karst_abs(u) - karst_abs(v);
        slack |= along | (t - KARST_CROSSING_MIN) | (KARST_UNIT - KARST_CROSSING_MIN - t);
        along = batch->start_solid[i] ? along : -along;
        int32_t length =
            karst_sqrt(karst_min(u * u + v * v + along * along, 1 << 14) << 14); /* It is Q7. */
        int32_t scale = karst_divide(INT16_MAX << 15, length);                   /* It is Q8. */
        batch->normal[axis][i] = (int16_t)((along * scale + 128) >> 8);
        batch->normal[(axis + 1) % 3][i] = (int16_t)((u * scale + 128) >> 8);
        batch->normal[(axis + 2) % 3][i] = (int16_t)((v * scale + 128) >> 8);
    }
    return slack < 0;
}

KARST_INLINE void interleave(const vertex_batch *restrict batch, int32_t count,
                             uint16_t *restrict positions, int16_t *restrict normals)
{
    for (int32_t i = 0; i < count; i++) {
        for (int a = 0; a < 3; a++) {
            positions[3 * i + a] = batch->position[a][i];
            normals[3 * i + a] = batch->normal[a][i];
        }
    }
}

typedef struct vertex_reader {
    const karst_edges *edges;
    const vertex_bytes *bytes;
    mesh_builder *mesh;
    uint8_t across[2]; /* These are the last normal's components. */
    bool damaged;
} vertex_reader;

KARST_INLINE void read_batch(vertex_reader *reader, int32_t first, int32_t count, int axis,
                             vertex_batch *restrict batch)
{
    const uint16_t *restrict points = reader->edges->points + first;
    const uint8_t *restrict signs = reader->mesh->signs;
    uint32_t *restrict vertex_of = reader->mesh->vertex_of + axis;
    const vertex_bytes bytes = *reader->bytes;
    uint8_t u = reader->across[0];
    uint8_t v = reader->across[1];
    for (int32_t i = 0; i < count; i++) {
        u = (uint8_t)(u + bytes.normal_steps[0][first + i]);
        v = (uint8_t)(v + bytes.normal_steps[1][first + i]);
        batch->across[0][i] = (int8_t)u;
        batch->across[1][i] = (int8_t)v;
        batch->start_solid[i] = karst_bit(signs, points[i]);
        vertex_of[3 * (size_t)points[i]] = (uint32_t)(first + i);
    }
    for (int32_t i = 0; i < count; i++)
        batch->crossing[i] = bytes.crossings[first + i];
    reader->across[0] = u;
    reader->across[1] = v;
}

/* Whole vectors run over into the next axis's vertices, which are written afterwards. */
KARST_INLINE void read_axis(vertex_reader *reader, int axis, vertex_batch *batch)
{
    int32_t end = reader->edges->first[axis + 1];
    for (int32_t at = reader->edges->first[axis]; at < end; at += BATCH) {
        int32_t count = karst_min(BATCH, end - at);
        int32_t padded = (count + 31) & -32;
        read_batch(reader, at, count, axis, batch);
        reader->damaged |= expand(reader->edges->points + at, padded, axis, batch);
        interleave(batch, padded, reader->mesh->positions + 3 * (size_t)at,
                   reader->mesh->normals + 3 * (size_t)at);
    }
}

KARST_VECTORIZED(read_vertices, (vertex_reader * reader), (reader))
{
    _Alignas(KARST_ALIGNMENT) vertex_batch batch = {0};
    for (int32_t i = 0; i < BATCH; i++)
        batch.crossing[i] = KARST_CROSSING_MIN; /* Padding must pass the checks. */
    read_axis(reader, 0, &batch);
    read_axis(reader, 1, &batch);
    read_axis(reader, 2, &batch);
}

static void take_buffers(karst_scratch *scratch, int32_t vertices, int32_t cells,
                         mesh_builder *mesh)
{
    vertices += KARST_FACES * SKIRT_VERTICES_MAX + KARST_LIST_SLACK;
    mesh->vertex_of = KARST_TAKE(scratch, uint32_t, 3 * KARST_POINTS);
    mesh->positions = KARST_TAKE(scratch, uint16_t, 3 * vertices);
    mesh->normals = KARST_TAKE(scratch, int16_t, 3 * vertices);
    mesh->materials = KARST_TAKE(scratch, uint8_t, vertices);
    mesh->indices =
        KARST_TAKE(scratch, uint32_t, cells * KARST_CELL_INDICES + KARST_FACES * SKIRT_INDICES_MAX);
}

static bool find_sections(const uint8_t *bytes, size_t size, size_t count, vertex_bytes *found)
{
    if (count == 0 || (size != 3 * count + 1 && size != 4 * count))
        return false;
    *found = (vertex_bytes){
        bytes, {bytes + count, bytes + 2 * count}, bytes + 3 * count, size != 4 * count};
    return !memchr(found->materials, 0, size - 3 * count);
}

static bool build_surface(karst_scratch *scratch, const karst_surface *surface, mesh_builder *mesh)
{
    mesh->vertex_count = (uint32_t)surface->edges.first[3];
    vertex_bytes sections;
    if (!find_sections(surface->vertices, surface->vertices_size, mesh->vertex_count, &sections))
        return false;
    karst_cells cells = karst_find_cells(scratch, mesh->signs);
    take_buffers(scratch, surface->edges.first[3], cells.count, mesh);
    vertex_reader reader = {.edges = &surface->edges, .bytes = &sections, .mesh = mesh};
    read_vertices[scratch->isa](&reader);
    if (sections.one_material)
        memset(mesh->materials, sections.materials[0], mesh->vertex_count);
    else
        memcpy(mesh->materials, sections.materials, mesh->vertex_count);
    mesh->index_count =
        karst_march(scratch->isa, mesh->signs, cells, mesh->vertex_of, mesh->indices);
    if (!reader.damaged && surface->header[0] == KARST_LEAN_VERSION)
        karst_rebuild_normals(scratch, surface,
                              &(karst_mesh){.positions = mesh->positions,
                                            .indices = mesh->indices,
                                            .vertex_count = mesh->vertex_count,
                                            .index_count = mesh->index_count},
                              mesh->normals);
    return !reader.damaged;
}

bool karst_mesh_surface(karst_scratch *scratch, const karst_surface *surface, uint32_t skirt_mask,
                        karst_mesh *mesh)
{
    karst_tile_state state = surface->header[KARST_PACKED_STATE];
    mesh_builder built = {.signs = surface->signs};
    if (state != KARST_TILE_SURFACE)
        take_buffers(scratch, 0, 0, &built);
    else if (!build_surface(scratch, surface, &built))
        return false;
    mesh->surface_vertex_count = built.vertex_count;
    mesh->surface_index_count = built.index_count;
    for (int face = 0; face < KARST_FACES; face++) {
        uint32_t first = built.index_count;
        if (skirt_mask >> face & 1 && state != KARST_TILE_AIR)
            add_skirt(&built, face, surface->header[KARST_PACKED_CAPS + face]);
        mesh->skirts[face] = (karst_range){first, built.index_count - first};
    }
    mesh->positions = built.positions;
    mesh->normals = built.normals;
    mesh->materials = built.materials;
    mesh->indices = built.indices;
    mesh->vertex_count = built.vertex_count;
    mesh->index_count = built.index_count;
    return true;
}

static bool read_tile(karst_scratch *scratch, const uint8_t *bytes, size_t size,
                      karst_surface *surface)
{
    uint8_t *signs = karst_bits_take(scratch);
    *surface = (karst_surface){.signs = signs, .header = bytes};
    if (size < KARST_PACKED_CAPS)
        return false;
    karst_tile_state state = bytes[KARST_PACKED_STATE];
    bool is_lean = bytes[0] == KARST_LEAN_VERSION && state == KARST_TILE_SURFACE;
    if (bytes[0] != KARST_PACKED_VERSION && !is_lean)
        return false;
    if (state == KARST_TILE_AIR)
        return size == KARST_PACKED_CAPS;
    if (size < KARST_PACKED_RUN_COUNT || memchr(bytes + KARST_PACKED_CAPS, 0, KARST_FACES))
        return false;
    if (state != KARST_TILE_SURFACE) {
        memset(signs, 0xff, KARST_POINTS / 8 + 1);
        return state == KARST_TILE_SOLID && size == KARST_PACKED_RUN_COUNT;
    }
    if (is_lean)
        return karst_lean_read(scratch, bytes + KARST_LEAN_CONTENT, size - KARST_LEAN_CONTENT,
                               signs, surface);
    if (size < KARST_PACKED_RUNS)
        return false;
    size_t runs_end = (size_t)KARST_PACKED_RUNS + karst_load_le16(bytes + KARST_PACKED_RUN_COUNT);
    if (size < runs_end ||
        !read_runs(bytes + KARST_PACKED_RUNS, runs_end - KARST_PACKED_RUNS, signs))
        return false;
    surface->edges = karst_find_edges(scratch, signs);
    surface->vertices = bytes + runs_end;
    surface->vertices_size = size - runs_end;
    return true;
}

karst_status karst_tile_mesh(karst_scratch *scratch, const void *packed, size_t size,
                             uint32_t skirt_mask, karst_mesh *mesh)
{
    karst_surface surface;
    scratch->used = 0;
    *mesh = (karst_mesh){0};
    return read_tile(scratch, packed, size, &surface) &&
                   karst_mesh_surface(scratch, &surface, skirt_mask, mesh)
               ? KARST_OK
               : KARST_ERR_BAD_TILE;
}

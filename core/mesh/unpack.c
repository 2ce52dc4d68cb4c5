/* From the packed tile to a mesh. The bytes may come from anywhere, and nothing trusts them. */
#include "core/mesh/packed.h"
#include "core/mesh/skirts.h"

enum {
    BATCH = 256
};

/* The sections after the signs. */
typedef struct vertex_bytes {
    const uint8_t *crossings;
    const uint8_t *normal_steps[2];
    const uint8_t *materials;
    bool one_material;
} vertex_bytes;

/* Each bit becomes the parity of all changes up to it. */
static void accumulate_changes(uint8_t *bits)
{
    uint64_t carry = 0;
    for (uint8_t *at = bits; at <= bits + KARST_POINTS / 8; at += 8) {
        uint64_t word = karst_load_le64(at);
        for (int shift = 1; shift < 64; shift *= 2)
            word ^= word << shift;
        karst_store_le64(at, word ^ carry);
        carry ^= 0 - (word >> 63);
    }
}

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
    accumulate_changes(signs);
    return true;
}

/* A batch of vertices on its way from bytes to buffers. */
typedef struct vertex_batch {
    int32_t crossing[BATCH];
    int32_t across[2][BATCH]; /* The normal's parts along the two axes after the edge's. */
    int32_t start_solid[BATCH];
    uint16_t position[3][BATCH];
    int16_t normal[3][BATCH];
} vertex_batch;

/* Returns whether a value is out of range. */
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
            karst_sqrt(karst_min(u * u + v * v + along * along, 1 << 14) << 14); /* Q7 */
        int32_t scale = karst_divide(INT16_MAX << 15, length);                   /* Q8 */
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
    karst_builder *mesh;
    uint8_t across[2]; /* The last normal's parts. */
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
                         karst_builder *mesh)
{
    vertices += KARST_FACES * KARST_SKIRT_VERTICES_MAX + KARST_LIST_SLACK;
    mesh->vertex_of = KARST_TAKE(scratch, uint32_t, 3 * KARST_POINTS);
    mesh->positions = KARST_TAKE(scratch, uint16_t, 3 * vertices);
    mesh->normals = KARST_TAKE(scratch, int16_t, 3 * vertices);
    mesh->materials = KARST_TAKE(scratch, uint8_t, vertices);
    mesh->indices = KARST_TAKE(scratch, uint32_t,
                               cells * KARST_CELL_INDICES + KARST_FACES * KARST_SKIRT_INDICES_MAX);
}

static bool find_sections(const uint8_t *bytes, size_t size, size_t count, vertex_bytes *found)
{
    if (count == 0 || (size != 3 * count + 1 && size != 4 * count))
        return false;
    *found = (vertex_bytes){
        bytes, {bytes + count, bytes + 2 * count}, bytes + 3 * count, size != 4 * count};
    return !memchr(found->materials, 0, size - 3 * count);
}

static bool build_surface(karst_scratch *scratch, const karst_surface *surface, karst_builder *mesh)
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
    return !reader.damaged;
}

bool karst_mesh_surface(karst_scratch *scratch, const karst_surface *surface, uint32_t skirt_mask,
                        karst_mesh *mesh)
{
    karst_tile_state state = surface->header[KARST_PACKED_STATE];
    karst_builder built = {.signs = surface->signs};
    if (state != KARST_TILE_SURFACE)
        take_buffers(scratch, 0, 0, &built);
    else if (!build_surface(scratch, surface, &built))
        return false;
    mesh->surface_vertex_count = built.vertex_count;
    mesh->surface_index_count = built.index_count;
    for (int face = 0; face < KARST_FACES; face++) {
        uint32_t first = built.index_count;
        if (skirt_mask >> face & 1 && state != KARST_TILE_AIR)
            karst_add_skirt(&built, face, surface->header[KARST_PACKED_CAPS + face]);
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
    if (size < KARST_PACKED_CAPS || bytes[0] != KARST_PACKED_VERSION)
        return false;
    karst_tile_state state = bytes[KARST_PACKED_STATE];
    if (state == KARST_TILE_AIR)
        return size == KARST_PACKED_CAPS;
    if (size < KARST_PACKED_RUN_COUNT || memchr(bytes + KARST_PACKED_CAPS, 0, KARST_FACES))
        return false;
    if (state != KARST_TILE_SURFACE) {
        memset(signs, 0xff, KARST_POINTS / 8 + 1);
        return state == KARST_TILE_SOLID && size == KARST_PACKED_RUN_COUNT;
    }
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

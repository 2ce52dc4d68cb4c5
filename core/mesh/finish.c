/* This file takes a mesh through the steps that karst_finish asks for. */
#include "core/mesh/draft.h"

enum {
    FINISH_TAKES_MAX = 32 /* No more pieces are taken at a time, each of which is aligned. */
};

/* These are the most vertices and indices that a draft can grow to, and the most vertices of the
 * result. */
typedef struct draft_limits {
    size_t vertices, indices, copies;
} draft_limits;

static draft_limits limits_of_draft(const karst_mesh *mesh, uint32_t options)
{
    draft_limits most = {mesh->vertex_count, mesh->surface_index_count, 0};
    for (int face = 0; face < KARST_FACES; face++) {
        most.vertices += mesh->skirts[face].count ? KARST_SKIRT_ADDED_MAX : 0;
        most.indices += mesh->skirts[face].count ? KARST_SKIRT_INDICES_MAX : 0;
    }
    most.copies = options & KARST_FINISH_BLEND ? most.indices : most.vertices;
    return most;
}

static uint8_t faces_at(const uint16_t *place)
{
    uint32_t faces = 0;
    if (place[0] % KARST_TILE_SPAN && place[1] % KARST_TILE_SPAN && place[2] % KARST_TILE_SPAN)
        return 0;
    for (int axis = 0; axis < 3; axis++)
        faces |= (uint32_t)((place[axis] == 0) | (place[axis] == KARST_TILE_SPAN) << 1) << 2 * axis;
    return (uint8_t)faces;
}

static karst_range vertices_of_skirt(const karst_mesh *mesh, karst_range skirt)
{
    uint32_t first = mesh->vertex_count, end = 0;
    for (uint32_t i = skirt.first; i < skirt.first + skirt.count; i++) {
        first = mesh->indices[i] < first ? mesh->indices[i] : first;
        end = mesh->indices[i] >= end ? mesh->indices[i] + 1 : end;
    }
    return (karst_range){first, skirt.count ? end - first : 0};
}

/* A piece is the surface or one skirt, each of which has a run of the mesh's vertices to itself. It
 * gives a copy of one, which lies in the room after the draft's end. */
static karst_mesh_draft start_piece(const karst_mesh_draft *draft, const karst_mesh *mesh,
                                    karst_range range, karst_range vertices)
{
    karst_mesh_draft piece = {draft->arena, draft->vertices + draft->vertex_count,
                              draft->indices + draft->index_count, vertices.count, range.count};
    const uint32_t *indices = mesh->indices + range.first;
    uint32_t first = vertices.first, end = first + vertices.count;
    bool is_skirt = first >= mesh->surface_vertex_count;
    for (uint32_t i = 0; i < range.count; i++)
        piece.indices[i] = indices[i] - first;
    const uint16_t *positions = mesh->positions;
    const int16_t *normals = mesh->normals;
    const uint8_t *materials = mesh->materials;
    karst_draft_vertex *vertex = piece.vertices;
    for (size_t v = first; v < end; v++, vertex++) {
        const uint16_t *place = positions + 3 * v;
        memcpy(vertex->position, place, sizeof vertex->position);
        memcpy(vertex->normal, normals + 3 * v, sizeof vertex->normal);
        vertex->faces = is_skirt ? 0 : faces_at(place);
        vertex->mix = (karst_mix){{0}, {UINT8_MAX}};
        vertex->mix.ids[0] = vertex->material = materials[v];
    }
    return piece;
}

static karst_range keep_piece(karst_mesh_draft *draft, const karst_mesh_draft *piece)
{
    karst_range range = {draft->index_count, piece->index_count};
    for (uint32_t i = 0; i < piece->index_count; i++)
        piece->indices[i] += draft->vertex_count;
    draft->vertex_count += piece->vertex_count;
    draft->index_count += piece->index_count;
    return range;
}

/* It fills the draft, and sets the ranges of `result`. */
static void finish_pieces(karst_mesh_draft *draft, const karst_mesh *mesh,
                          const karst_finish *finish, karst_mesh *result)
{
    karst_mesh_draft surface = start_piece(draft, mesh, (karst_range){0, mesh->surface_index_count},
                                           (karst_range){0, mesh->surface_vertex_count});
    if (finish->options & KARST_FINISH_BLEND)
        karst_blend_surface(&surface);
    if (finish->max_error > 0)
        karst_simplify_draft(&surface, finish->max_error);
    result->surface_index_count = keep_piece(draft, &surface).count;
    for (int face = 0; face < KARST_FACES; face++) {
        karst_mesh_draft skirt = start_piece(draft, mesh, mesh->skirts[face],
                                             vertices_of_skirt(mesh, mesh->skirts[face]));
        if (skirt.index_count > 0)
            karst_finish_skirt(&skirt, &surface, face, finish);
        result->skirts[face] = keep_piece(draft, &skirt);
    }
}

/* ---- The result ----
 *
 * It has a copy of a vertex for each palette that the triangles around it use, in the order of
 * first use. So a vertex without triangles has none. */

typedef struct vertex_copy {
    uint32_t vertex, palette;
    uint32_t earlier; /* This is the copy of the same vertex before this one, or KARST_NO_INDEX. */
} vertex_copy;

enum {
    /* These are the bytes of a copy, and of its position, normal, material, ids and weights. */
    COPY_BYTES = sizeof(vertex_copy) + 6 * sizeof(uint16_t) + 1 + sizeof(karst_mix)
};

/* It turns the draft's indices into those of copies, and counts these in `mesh`. */
static void list_copies(karst_mesh_draft *draft, const uint32_t *palette_of, vertex_copy *copies,
                        karst_mesh *mesh)
{
    uint32_t *latest = KARST_TAKE(draft->arena, uint32_t, draft->vertex_count);
    memset(latest, 0xff, draft->vertex_count * sizeof *latest);
    uint32_t count = 0;
    for (uint32_t i = 0; i < draft->index_count; i++) {
        uint32_t vertex = draft->indices[i], palette = palette_of ? palette_of[i / 3] : 0;
        uint32_t copy = latest[vertex];
        while (copy != KARST_NO_INDEX && copies[copy].palette != palette)
            copy = copies[copy].earlier;
        if (copy == KARST_NO_INDEX) {
            copies[count] = (vertex_copy){vertex, palette, latest[vertex]};
            copy = latest[vertex] = count++;
            mesh->surface_vertex_count += i < mesh->surface_index_count;
        }
        draft->indices[i] = copy;
    }
    mesh->indices = draft->indices;
    mesh->index_count = draft->index_count;
    mesh->vertex_count = count;
}

static void write_copies(const karst_mesh_draft *draft, const vertex_copy *copies, karst_mesh *mesh)
{
    uint16_t *positions = KARST_TAKE(draft->arena, uint16_t, 3 * mesh->vertex_count);
    int16_t *normals = KARST_TAKE(draft->arena, int16_t, 3 * mesh->vertex_count);
    uint8_t *materials = KARST_TAKE(draft->arena, uint8_t, mesh->vertex_count);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        const karst_draft_vertex *vertex = &draft->vertices[copies[i].vertex];
        memcpy(positions + 3 * i, vertex->position, sizeof vertex->position);
        memcpy(normals + 3 * i, vertex->normal, sizeof vertex->normal);
        materials[i] = vertex->material;
    }
    mesh->positions = positions;
    mesh->normals = normals;
    mesh->materials = materials;
}

static void write_blends(karst_mesh_draft *draft, vertex_copy *copies, karst_finished_mesh *result)
{
    karst_blend_palette *palettes =
        KARST_TAKE(draft->arena, karst_blend_palette, draft->index_count / 3);
    uint32_t *palette_of = KARST_TAKE(draft->arena, uint32_t, draft->index_count / 3);
    karst_choose_palettes(draft, palettes, palette_of);
    list_copies(draft, palette_of, copies, &result->mesh);
    size_t count = result->mesh.vertex_count;
    uint8_t *ids = KARST_TAKE(draft->arena, uint8_t, KARST_BLEND_SLOTS * count);
    uint8_t *weights = KARST_TAKE(draft->arena, uint8_t, KARST_BLEND_SLOTS * count);
    for (size_t i = 0; i < count; i++) {
        const karst_blend_palette *palette = &palettes[copies[i].palette];
        memcpy(ids + KARST_BLEND_SLOTS * i, palette->ids, KARST_BLEND_SLOTS);
        karst_weigh_mix(&draft->vertices[copies[i].vertex].mix, palette,
                        weights + KARST_BLEND_SLOTS * i);
    }
    result->blend_ids = ids;
    result->blend_weights = weights;
}

/* ---- The public functions ---- */

static size_t larger_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

size_t karst_finish_size(const karst_mesh *mesh, const karst_finish *finish)
{
    if (mesh->index_count == 0 || (finish->options == 0 && finish->max_error == 0))
        return 0;
    draft_limits most = limits_of_draft(mesh, finish->options);
    size_t draft = most.vertices * sizeof(karst_draft_vertex) + most.indices * sizeof(uint32_t);
    size_t result = most.copies * COPY_BYTES + most.vertices * sizeof(uint32_t) +
                    most.indices / 3 * (sizeof(karst_blend_palette) + sizeof(uint32_t));
    size_t steps = larger_size(karst_blend_size(mesh->surface_vertex_count), karst_skirt_size());
    steps = larger_size(steps,
                        karst_simplify_size(mesh->surface_vertex_count, mesh->surface_index_count));
    return (size_t)FINISH_TAKES_MAX * KARST_ALIGNMENT + draft + larger_size(steps, result);
}

karst_status karst_finish_mesh(void *memory, size_t size, const karst_scratch *scratch,
                               const karst_mesh *mesh, const karst_finish *finish,
                               karst_finished_mesh *finished)
{
    const karst_mesh source = *mesh; /* It may lie within `finished`. */
    *finished = (karst_finished_mesh){.blend_ids = NULL};
    if (finish->options > KARST_FINISH_ALL || finish->max_error > KARST_MESH_ERROR_MAX)
        return KARST_ERR_BAD_REQUEST;
    size_t needed = karst_finish_size(&source, finish);
    if (needed == 0) {
        finished->mesh = source;
        return KARST_OK;
    }
    if (!memory || size < needed)
        return KARST_ERR_NO_MEMORY;
    karst_scratch arena = {
        .arena = karst_align(memory), .capacity = needed - KARST_ALIGNMENT, .isa = scratch->isa};
    karst_mesh_draft draft = {.arena = &arena};
    draft_limits most = limits_of_draft(&source, finish->options);
    draft.vertices = KARST_TAKE(&arena, karst_draft_vertex, most.vertices);
    draft.indices = KARST_TAKE(&arena, uint32_t, most.indices);
    finish_pieces(&draft, &source, finish, &finished->mesh);
    vertex_copy *copies = KARST_TAKE(&arena, vertex_copy, most.copies);
    if (finish->options & KARST_FINISH_BLEND)
        write_blends(&draft, copies, finished);
    else
        list_copies(&draft, NULL, copies, &finished->mesh);
    write_copies(&draft, copies, &finished->mesh);
    return KARST_OK;
}

/* This file reworks skirts. As unpacked they have large rectangles, whose sides pass by the corners
 * of their neighbours, and they are lit as the walls that they are. */
#include "core/math/fixed.h"
#include "core/mesh/draft.h"
#include "core/mesh/lattice.h"

enum {
    /* A seam shows about a cell of a skirt. A vertex this far from the surface is left alone. */
    SEAM_DEPTH = 4 * KARST_UNIT
};

typedef struct skirt_work {
    karst_mesh_draft *draft;
    int axes[2];
    bool is_closed;
    uint32_t
        *vertex_at; /* It has the vertex at each lattice point of the face, or KARST_NO_INDEX. */
} skirt_work;

/* It gives false for a vertex that lies between lattice points. */
static bool find_point(const skirt_work *work, uint32_t vertex, int32_t point[2])
{
    const uint16_t *position = work->draft->vertices[vertex].position;
    point[0] = position[work->axes[0]] / KARST_UNIT;
    point[1] = position[work->axes[1]] / KARST_UNIT;
    return (position[work->axes[0]] | position[work->axes[1]]) % KARST_UNIT == 0;
}

static uint32_t *entry_of(const skirt_work *work, const int32_t point[2])
{
    return &work->vertex_at[point[1] * KARST_POINTS_SIDE + point[0]];
}

/* It gives a vertex between the ends of an edge, near its middle, or KARST_NO_INDEX. A closed skirt
 * has one at each lattice point of the face's rim, since it cannot know which the next skirt has.
 */
static uint32_t vertex_within(skirt_work *work, uint32_t from, uint32_t to)
{
    int32_t point[2], end[2];
    if (!find_point(work, from, point) || !find_point(work, to, end) ||
        (point[0] != end[0] && point[1] != end[1]))
        return KARST_NO_INDEX;
    int along = point[0] == end[0];
    int32_t low = karst_min(point[along], end[along]), high = karst_max(point[along], end[along]);
    bool takes_all = work->is_closed && point[!along] % KARST_TILE_CELLS == 0;
    for (int32_t i = 1; i < high - low; i++) {
        point[along] = (low + high) / 2 + (i % 2 ? -(i / 2) : i / 2);
        uint32_t *entry = entry_of(work, point);
        if (*entry == KARST_NO_INDEX && takes_all) {
            karst_draft_vertex *vertices = work->draft->vertices;
            *entry = work->draft->vertex_count++;
            vertices[*entry] = vertices[from];
            vertices[*entry].position[work->axes[along]] = (uint16_t)(point[along] * KARST_UNIT);
        }
        if (*entry != KARST_NO_INDEX)
            return *entry;
    }
    return KARST_NO_INDEX;
}

/* It halves triangles until no vertex lies within an edge. One half stays in place and is looked at
 * again, and the other goes to the end of the list. */
static void split_at_junctions(skirt_work *work)
{
    karst_mesh_draft *draft = work->draft;
    uint32_t *indices = draft->indices;
    for (uint32_t edge = 0; edge < draft->index_count;) {
        uint32_t next = karst_next_edge(edge);
        uint32_t middle = vertex_within(work, indices[edge], indices[next]);
        if (middle == KARST_NO_INDEX) {
            edge++;
            continue;
        }
        indices[draft->index_count++] = middle;
        indices[draft->index_count++] = indices[next];
        indices[draft->index_count++] = indices[karst_next_edge(next)];
        indices[next] = middle;
    }
}

static void copy_nearest_look(const skirt_work *work, const karst_draft_vertex *const *contour,
                              uint32_t count, karst_draft_vertex *vertex)
{
    const karst_draft_vertex *nearest = NULL;
    int32_t least = SEAM_DEPTH * SEAM_DEPTH;
    for (uint32_t i = 0; i < count; i++) {
        const karst_draft_vertex *other = contour[i];
        int32_t u = other->position[work->axes[0]] - vertex->position[work->axes[0]];
        int32_t v = other->position[work->axes[1]] - vertex->position[work->axes[1]];
        if (u * u + v * v < least) {
            least = u * u + v * v;
            nearest = other;
        }
    }
    if (!nearest)
        return;
    memcpy(vertex->normal, nearest->normal, sizeof vertex->normal);
    vertex->material = nearest->material;
    vertex->mix = nearest->mix;
}

/* The contour is where the surface meets the face. */
static void match_contour(const skirt_work *work, const karst_mesh_draft *surface, int face)
{
    karst_mesh_draft *skirt = work->draft;
    const karst_draft_vertex **contour =
        KARST_TAKE(skirt->arena, const karst_draft_vertex *, 2 * KARST_POINTS_SLICE);
    uint32_t count = 0;
    for (uint32_t v = 0; v < surface->vertex_count; v++) {
        if (surface->vertices[v].faces >> face & 1)
            contour[count++] = &surface->vertices[v];
    }
    for (uint32_t v = 0; v < skirt->vertex_count; v++)
        copy_nearest_look(work, contour, count, &skirt->vertices[v]);
}

size_t karst_skirt_size(void)
{
    return (sizeof(uint32_t) + 2 * sizeof(void *)) * KARST_POINTS_SLICE +
           karst_simplify_size(KARST_SKIRT_VERTICES_MAX, KARST_SKIRT_INDICES_MAX);
}

void karst_finish_skirt(karst_mesh_draft *skirt, const karst_mesh_draft *surface, int face,
                        const karst_finish *finish)
{
    if (!(finish->options & (KARST_FINISH_SEAMLESS | KARST_FINISH_CLOSED)) && !finish->max_error)
        return;
    size_t start = skirt->arena->used;
    skirt_work work = {skirt,
                       {(face / 2 + 1) % 3, (face / 2 + 2) % 3},
                       finish->options & KARST_FINISH_CLOSED,
                       KARST_TAKE(skirt->arena, uint32_t, KARST_POINTS_SLICE)};
    memset(work.vertex_at, 0xff, KARST_POINTS_SLICE * sizeof *work.vertex_at);
    for (uint32_t v = 0; v < skirt->vertex_count; v++) {
        int32_t point[2];
        if (find_point(&work, v, point))
            *entry_of(&work, point) = v;
    }
    split_at_junctions(&work);
    /* A skirt is flat and its outline stays, so it loses triangles without any error. */
    if (finish->max_error > 0)
        karst_simplify_draft(skirt, finish->max_error);
    if (finish->options & KARST_FINISH_SEAMLESS)
        match_contour(&work, surface, face);
    skirt->arena->used = start;
}

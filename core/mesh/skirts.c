/* Marching squares with the cubes' face rule: solid corners that face each other stay joined. The
 * contour gets the surface's own positions, and whole squares merge into rectangles. */
#include "core/mesh/skirts.h"

#include "core/math/fixed.h"

enum {
    AT_POINT = 2 /* A place on a face is a lattice point, or its edge along u (0) or v (1). */
};

/* u and v are the face's axes, in the order that makes cross(u, v) point out of the tile. */
typedef struct skirt {
    karst_builder *mesh;
    int axes[2], normal_axis;
    int32_t level; /* 0 or 32, along the normal. */
    uint8_t material;
    uint32_t first_vertex;
    uint16_t made[KARST_POINTS_SLICE][3]; /* Each place's vertex, from 1 at first_vertex. */
} skirt;

static uint32_t point_at(const skirt *face, int32_t u, int32_t v)
{
    return (uint32_t)(u * karst_point_step(face->axes[0]) + v * karst_point_step(face->axes[1]) +
                      face->level * karst_point_step(face->normal_axis));
}

static void add_vertex(skirt *face, int32_t u, int32_t v, int place)
{
    karst_builder *mesh = face->mesh;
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
static void add_polygon(karst_builder *mesh, const uint32_t *corners, int count)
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

/* Takes the first run of whole squares in row `v`, and as many rows after it as hold it too. */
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

void karst_add_skirt(karst_builder *mesh, int face_id, uint8_t material)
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

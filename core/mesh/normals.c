/* This file works out the normals that a lean tile leaves out.
 *
 * The mean of the triangles around a vertex shows every crease as a row of teeth. So this follows
 * what packing does with densities: each lattice point gets a direction, from the vertices on its
 * edges, and each vertex a blend of the directions at its edge's two ends.
 *
 * Each step has plain loops that move a batch of values in or out, and one that vectorises. */
#include "core/mesh/lean.h"

enum {
    NORMALS_BATCH = 256,
    DIRECTION_BITS = 21,
    /* A triangle's cross product is at most 2^16 along an axis, and is divided by 8. The cells
     * around a point have at most 120 corners of triangles, so every sum is under 2^20. */
    CROSS_SHIFT = 3
};

/* This is x + y * 2^21 + z * 2^42, modulo 2^64. So one addition adds all three. */
typedef uint64_t direction;

KARST_INLINE direction direction_of(const int32_t parts[3])
{
    return (direction)parts[0] + ((direction)parts[1] << DIRECTION_BITS) +
           ((direction)parts[2] << 2 * DIRECTION_BITS);
}

KARST_INLINE int32_t part_of(direction whole, int axis)
{
    const int32_t half = 1 << (DIRECTION_BITS - 1);
    direction raised = whole + direction_of((const int32_t[3]){half, half, half});
    return (int32_t)(raised >> DIRECTION_BITS * axis & ((1U << DIRECTION_BITS) - 1)) - half;
}

typedef struct normal_work {
    const karst_surface *surface;
    const karst_mesh *mesh;
    direction *of_vertices, *of_points;
    int16_t *normals;
} normal_work;

/* `positions` is an array of uint16_t, of which this takes four. */
KARST_INLINE int32_t coordinate_of(uint64_t positions, int axis)
{
    return (uint16_t)(positions >> 16 * (KARST_BIG_ENDIAN ? 3 - axis : axis));
}

/* Each triangle counts by its area. */
KARST_INLINE void sum_triangles(const uint16_t *restrict positions,
                                const uint32_t *restrict indices, size_t count,
                                direction *restrict sums)
{
    _Alignas(KARST_ALIGNMENT) uint64_t corners[3][NORMALS_BATCH];
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < 3; k++)
            memcpy(&corners[k][i], positions + 3 * (size_t)indices[3 * i + k], sizeof(uint64_t));
    _Alignas(KARST_ALIGNMENT) direction crosses[NORMALS_BATCH];
    for (size_t i = 0; i < count; i++) {
        int32_t sides[2][3], cross[3];
        for (int k = 0; k < 2; k++)
            for (int a = 0; a < 3; a++)
                sides[k][a] = coordinate_of(corners[k + 1][i], a) - coordinate_of(corners[0][i], a);
        for (int a = 0; a < 3; a++)
            cross[a] = (sides[0][(a + 1) % 3] * sides[1][(a + 2) % 3] -
                        sides[0][(a + 2) % 3] * sides[1][(a + 1) % 3] + (1 << (CROSS_SHIFT - 1))) >>
                       CROSS_SHIFT;
        crosses[i] = direction_of(cross);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < 3; k++)
            sums[indices[3 * i + k]] += crosses[i];
}

/* Each end of an edge gets more of its vertex's direction the nearer the vertex is. */
KARST_INLINE void share_with_ends(const normal_work *work, int32_t first, int32_t count, int axis)
{
    const uint8_t *restrict crossings = work->surface->vertices + first;
    const uint16_t *restrict points = work->surface->edges.points + first;
    const direction *restrict own = work->of_vertices + first;
    _Alignas(KARST_ALIGNMENT) direction to_end[NORMALS_BATCH];
    for (int32_t i = 0; i < count; i++) {
        int32_t share[3];
        for (int a = 0; a < 3; a++)
            share[a] = (part_of(own[i], a) * crossings[i] + KARST_UNIT / 2) >> 8;
        to_end[i] = direction_of(share);
    }
    direction *restrict sums = work->of_points;
    for (int32_t i = 0; i < count; i++) {
        sums[points[i]] += own[i] - to_end[i];
        sums[points[i] + karst_point_step(axis)] += to_end[i];
    }
}

/* It scales parts under 2^29, which are not all 0, to a length of 32767. */
KARST_INLINE void scale_to_unit(int32_t parts[3])
{
    int32_t largest = karst_abs(parts[0]) | karst_abs(parts[1]) | karst_abs(parts[2]), shift = 0;
    for (int step = 4; step >= 0; step--)
        shift += (largest << shift < 1 << (29 - (1 << step))) << step;
    int32_t square = 0;
    for (int a = 0; a < 3; a++) {
        parts[a] = (int32_t)((uint32_t)parts[a] << shift) >> 15; /* The largest has 14 bits. */
        square += parts[a] * parts[a];
    }
    int32_t scale = karst_divide((INT16_MAX - 2) << 15, karst_sqrt(square) + 1); /* It is Q15. */
    for (int a = 0; a < 3; a++)
        parts[a] = (parts[a] * scale + (1 << 14)) >> 15;
}

KARST_INLINE void blend_ends(const normal_work *work, int32_t first, int32_t count, int axis)
{
    const uint8_t *restrict crossings = work->surface->vertices + first;
    const uint16_t *restrict points = work->surface->edges.points + first;
    const direction *restrict own = work->of_vertices + first;
    _Alignas(KARST_ALIGNMENT) direction ends[2][NORMALS_BATCH];
    _Alignas(KARST_ALIGNMENT) int32_t blends[3][NORMALS_BATCH], to_air[NORMALS_BATCH];
    for (int32_t i = 0; i < count; i++) {
        ends[0][i] = work->of_points[points[i]];
        ends[1][i] = work->of_points[points[i] + karst_point_step(axis)];
        to_air[i] = 2 * karst_bit(work->surface->signs, points[i]) - 1;
    }
    for (int32_t i = 0; i < count; i++) {
        int32_t blend[3], alone[3];
        for (int a = 0; a < 3; a++) {
            blend[a] = part_of(ends[0][i], a) * (KARST_UNIT - crossings[i]) +
                       part_of(ends[1][i], a) * crossings[i];
            alone[a] = part_of(own[i], a);
        }
        alone[axis] = karst_max(alone[axis] * to_air[i], 1) * to_air[i];
        /* On a wall or a gap that is one point thick, the far side can outweigh the near one. */
        int32_t is_wrong = (blend[axis] * to_air[i] - 1) >> 31;
        for (int a = 0; a < 3; a++)
            blends[a][i] = (alone[a] & is_wrong) | (blend[a] & ~is_wrong);
    }
    int16_t *restrict normals = work->normals + 3 * (size_t)first;
    for (int32_t i = 0; i < count; i++) {
        int32_t unit[3] = {blends[0][i], blends[1][i], blends[2][i]};
        scale_to_unit(unit);
        int32_t is_sent = -karst_edge_faces(points[i], axis) >> 31;
        for (int a = 0; a < 3; a++)
            normals[3 * i + a] = (int16_t)((normals[3 * i + a] & is_sent) | (unit[a] & ~is_sent));
    }
}

KARST_INLINE void blend_axis(const normal_work *work, int axis)
{
    const int32_t *first = work->surface->edges.first;
    for (int32_t at = first[axis]; at < first[axis + 1]; at += NORMALS_BATCH)
        blend_ends(work, at, karst_min(NORMALS_BATCH, first[axis + 1] - at), axis);
}

KARST_VECTORIZED(rebuild_normals, (const normal_work *work), (work))
{
    const karst_mesh *mesh = work->mesh;
    memset(work->of_vertices, 0, mesh->vertex_count * sizeof(direction));
    for (int32_t at = 0, count = (int32_t)(mesh->index_count / 3); at < count; at += NORMALS_BATCH)
        sum_triangles(mesh->positions, mesh->indices + 3 * (size_t)at,
                      (size_t)karst_min(NORMALS_BATCH, count - at), work->of_vertices);

    const karst_edges edges = work->surface->edges;
    direction *of_points = work->of_points;
    for (int axis = 0; axis < 3; axis++)
        for (int32_t i = edges.first[axis]; i < edges.first[axis + 1]; i++)
            of_points[edges.points[i]] = of_points[edges.points[i] + karst_point_step(axis)] = 0;
    for (int axis = 0; axis < 3; axis++)
        for (int32_t at = edges.first[axis]; at < edges.first[axis + 1]; at += NORMALS_BATCH)
            share_with_ends(work, at, karst_min(NORMALS_BATCH, edges.first[axis + 1] - at), axis);

    blend_axis(work, 0);
    blend_axis(work, 1);
    blend_axis(work, 2);
}

void karst_rebuild_normals(karst_scratch *scratch, const karst_surface *surface,
                           const karst_mesh *mesh, int16_t *normals)
{
    size_t mark = scratch->used;
    direction *of_vertices = KARST_TAKE(scratch, direction, mesh->vertex_count);
    direction *of_points = KARST_TAKE(scratch, direction, KARST_POINTS);
    rebuild_normals[scratch->isa](&(normal_work){surface, mesh, of_vertices, of_points, normals});
    scratch->used = mark;
}

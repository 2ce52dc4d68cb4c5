/* The simplifier removes a vertex by merging it into a neighbour, the hub. That turns the ring of
 * triangles around it into a fan, whose inner edges are its spokes.
 *
 * Such merges are measured in batches, with one in each lane of the vector unit. */
#ifndef KARST_MESH_FANS_H
#define KARST_MESH_FANS_H

#include "core/mesh/edges.h"
#include "core/mesh/vectors.h"

enum {
    KARST_RING_MAX = 14,       /* A vertex with more neighbours stays. */
    KARST_FAN_POINTS_MAX = 256 /* No fan stands for more removed vertices than this. */
};

/* This is a vertex in whole words, which are quick to copy and to spread over lanes. The place is
 * at both ends, since gcc reads whole vectors only in a loop that needs both ends. */
typedef struct karst_fan_vertex {
    uint32_t xy;
    uint32_t number;
    uint32_t normal; /* Its parts have 10 bits each. */
    uint32_t z_and_faces;
} karst_fan_vertex;

KARST_INLINE karst_fan_vertex karst_fan_vertex_of(const karst_draft_vertex *vertex, uint32_t number)
{
    uint32_t normal = 0;
    for (int axis = 0; axis < 3; axis++)
        normal |= (uint32_t)(vertex->normal[axis] >> 6 & 1023) << 10 * axis;
    return (karst_fan_vertex){vertex->position[0] | (uint32_t)vertex->position[1] << 16, number,
                              normal, vertex->position[2] | (uint32_t)vertex->faces << 16};
}

KARST_INLINE karst_vec karst_place_of(const karst_fan_vertex *vertex)
{
    return (karst_vec){(float)(int32_t)(vertex->xy & 0xffff), (float)(int32_t)(vertex->xy >> 16),
                       (float)(int32_t)(vertex->z_and_faces & 0xffff)};
}

typedef karst_fan_vertex karst_vertex_lanes[KARST_FAN_LANES];

/* Each spoke has a plane through it, which stands upright on the surface. */
typedef struct karst_spoke_lanes {
    karst_vec_lanes way;  /* It leads from the hub to the spoke's end. */
    karst_vec_lanes left; /* This is the plane's normal. */
    karst_int_lanes end;  /* This is the number of the vertex at the end. */
} karst_spoke_lanes;

/* Lanes and rows that are not in use hold older vertices, or zeros. Their results are ignored. */
typedef struct karst_fan_batch {
    karst_vertex_lanes middle; /* These are the vertices to remove. */
    karst_int_lanes size;      /* This counts the neighbours of each. It is 0 in an idle lane. */
    /* These are the neighbours, anticlockwise. They go round twice, to count from any of them. */
    karst_vertex_lanes ring[2 * KARST_RING_MAX];
    karst_int_lanes tried; /* It has a bit for each row of the ring that is not to be the hub. */
    karst_int_lanes hub;   /* This is a row of the ring, or -1 if none will do. */

    /* This is the ring from its hub on. Triangle i, from 1 to size - 2, has rows 0, i and i + 1. */
    karst_vertex_lanes fan[KARST_RING_MAX];
    karst_spoke_lanes spokes[KARST_RING_MAX];
    karst_vec_lanes origin;               /* This is the place of the hub. */
    uint32_t first_edge[KARST_FAN_LANES]; /* It starts at the hub, in the full mesh. */
    karst_int_lanes has_failed;

    /* The points are the removed vertices that the fan would stand for, with the middle first. */
    karst_int_lanes point_count;
    karst_vertex_lanes points[KARST_FAN_POINTS_MAX];
    karst_int_lanes homes[KARST_FAN_POINTS_MAX]; /* Each is the triangle that a point falls to. */

    int32_t most_size, most_points;
    float max_error;
    uint32_t effort; /* It counts the rows of points, and of steps along paths, measured so far. */
} karst_fan_batch;

/* ---- fans.c ---- */

/* It sets `hub` to the neighbour that is likeliest to do, of those that make a sound fan. */
void karst_choose_hubs(karst_isa isa, karst_fan_batch *batch);

/* It sets `origin`, `spokes` and `homes`, and `has_failed` where a point is too far from home. */
void karst_place_points(karst_isa isa, karst_fan_batch *batch);

/* It tells whether a lane's fan, interpolated, gives each point nearly its own blend weights. */
bool karst_fan_keeps_mixes(const karst_fan_batch *batch, int lane,
                           const karst_draft_vertex *vertices);

/* ---- spokes.c ---- */

/* It sets `has_failed` where the full mesh strays too far from a spoke. */
void karst_follow_spokes(karst_isa isa, karst_fan_batch *batch, const karst_edge_table *full,
                         const karst_fan_vertex *vertices);

#endif

/* The simplifier removes a vertex, the middle, by merging it into a neighbour, the hub. That turns
 * the ring of triangles around it into a fan, whose inner edges are its spokes.
 *
 * Such merges are measured in batches, with one in each lane of the vector unit. */
#ifndef KARST_MESH_FANS_H
#define KARST_MESH_FANS_H

#include "core/mesh/edges.h"
#include "core/mesh/vectors.h"

enum {
    KARST_RING_MAX = 10,       /* A vertex with more neighbours stays. */
    KARST_FAN_POINTS_MAX = 256 /* No fan stands for more removed vertices than this. */
};

enum {
    KARST_HEIGHT_BITS = 14 /* They hold a tile's span, and leave enough for a vertex's number. */
};

_Static_assert(KARST_TILE_SPAN < 1 << KARST_HEIGHT_BITS &&
                   3 * (KARST_TILE_CELLS + 1) * (KARST_TILE_CELLS + 1) * (KARST_TILE_CELLS + 1) <=
                       1 << (32 - KARST_HEIGHT_BITS),
               "A point has room for a vertex on every edge of the lattice.");

/* This is a vertex's place and number, packed so that they are quick to copy. */
typedef struct karst_fan_point {
    uint32_t xy, z_and_number;
} karst_fan_point;

typedef struct karst_fan_vertex {
    karst_fan_point point;
    uint32_t normal; /* Its parts have 10 bits each. */
    uint32_t faces;
} karst_fan_vertex;

KARST_INLINE karst_fan_vertex karst_fan_vertex_of(const karst_draft_vertex *vertex, uint32_t number)
{
    const uint16_t *at = vertex->position;
    uint32_t normal = 0;
    for (int axis = 0; axis < 3; axis++)
        normal |= (uint32_t)(vertex->normal[axis] >> 6 & 1023) << 10 * axis;
    return (karst_fan_vertex){{at[0] | (uint32_t)at[1] << 16,
                               at[2] % (1U << KARST_HEIGHT_BITS) | number << KARST_HEIGHT_BITS},
                              normal,
                              vertex->faces};
}

KARST_INLINE karst_vec karst_place_of(const karst_fan_point *point)
{
    return (karst_vec){(float)(int32_t)(point->xy & 0xffff), (float)(int32_t)(point->xy >> 16),
                       (float)(int32_t)(point->z_and_number % (1U << KARST_HEIGHT_BITS))};
}

KARST_INLINE uint32_t karst_number_of(const karst_fan_point *point)
{
    return point->z_and_number >> KARST_HEIGHT_BITS;
}

typedef karst_fan_vertex karst_vertex_lanes[KARST_FAN_LANES];
typedef karst_fan_point karst_point_lanes[KARST_FAN_LANES];

/* Each spoke has a plane through it, which stands upright on the surface. */
typedef struct karst_spoke_lanes {
    karst_vec_lanes way;  /* It leads from the hub to the spoke's end. */
    karst_vec_lanes left; /* This is the plane's normal. */
} karst_spoke_lanes;

enum {
    KARST_RING_WORDS = 9
};

/* This is one neighbour of each lane's middle. */
typedef union karst_ring_row {
    struct {
        karst_vec_lanes place, normal;
        karst_int_lanes faces, number;
        karst_int_lanes edge; /* It starts at the middle, and has this neighbour as its apex. */
    };
    karst_int_lanes words[KARST_RING_WORDS]; /* This is all of the above, for moving it. */
} karst_ring_row;

/* These are the bits of a lane's `faults`. */
enum {
    KARST_FAN_FAILED = 1,
    KARST_FAN_HOPELESS = 2 /* No other hub is likely to do either. */
};

/* Lanes and rows that are not in use hold older vertices, or zeros. Their results are ignored. */
typedef struct karst_fan_batch {
    karst_vertex_lanes middle; /* These are the vertices to remove. */
    karst_int_lanes size; /* This counts the neighbours of each middle. It is 0 in an idle lane. */
    karst_vertex_lanes neighbours[KARST_RING_MAX]; /* They go anticlockwise. */
    karst_int_lanes tried; /* It has a bit for each neighbour that is not to be the hub. */
    karst_int_lanes hub;   /* This is a row of `neighbours`, or -1 if none will do. */

    /* These are the neighbours, counted from the hub once that is chosen. Triangle i of the fan,
     * from 1 to size - 2, has rows 0, i and i + 1. The further rows are room for turning them. */
    karst_ring_row ring[2 * KARST_RING_MAX];
    /* Each is the normal of the triangle from a row to the next, before the ring is turned. */
    karst_vec_lanes facings[2 * KARST_RING_MAX];
    karst_spoke_lanes spokes[KARST_RING_MAX];
    uint32_t first_edge[KARST_FAN_LANES]; /* It starts at the hub, in the full mesh. */
    karst_int_lanes faults;

    /* The points are the removed vertices that the fan would stand for, with the middle first. */
    karst_int_lanes point_count;
    karst_point_lanes points[KARST_FAN_POINTS_MAX];
    karst_int_lanes homes[KARST_FAN_POINTS_MAX]; /* Each is the triangle that a point falls to. */

    int32_t least_size, most_size, most_points;
    float max_error;
    uint32_t effort; /* It counts the rows of points, and of steps along paths, measured so far. */
} karst_fan_batch;

/* ---- fans.c ---- */

/* It sets `hub` to the neighbour that is likeliest to do, of those that make a sound fan, and
 * fills `ring` from there on. A lane without a hub becomes idle. */
void karst_choose_hubs(karst_isa isa, karst_fan_batch *batch);

/* It sets `spokes` and `homes`, and `faults` where a point is too far from home. */
void karst_place_points(karst_isa isa, karst_fan_batch *batch);

/* It tells whether a lane's fan, interpolated, gives each point nearly its own blend weights. */
bool karst_fan_keeps_mixes(const karst_fan_batch *batch, int lane,
                           const karst_draft_vertex *vertices);

/* ---- spokes.c ---- */

/* It sets `faults` where the full mesh strays too far from a spoke. */
void karst_follow_spokes(karst_isa isa, karst_fan_batch *batch, const karst_edge_table *full,
                         const karst_fan_point *points);

#endif

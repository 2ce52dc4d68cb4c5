/* A spline is a road, a river or a tunnel along a smooth curve through a layout's points. The plan
 * keeps the curve as short straight segments between nodes. Lengths are in 1/256 voxel. */
#ifndef KARST_SPLINE_SPLINE_H
#define KARST_SPLINE_SPLINE_H

#include "core/field/canvas.h"
#include "core/field/schema.h"

enum {
    KARST_SPLINES_MAX = 256,        /* One strate may have this many. */
    KARST_SPLINE_POINTS_MAX = 4096, /* This limit and the next are for a whole layout. */
    KARST_SPLINE_NODES_MAX = 1 << 14,
    /* This many segments may reach one place, since each column or sample there looks at all. */
    KARST_SPLINE_CROWD_MAX = 1024,
    /* A river's banks stand this high above its water. */
    KARST_FREEBOARD = KARST_UNIT * 3 / 2
};

extern const karst_schema karst_spline_schema, karst_point_schema;

/* These are the rows of a spline's table, and the choices of the first. */
enum {
    KARST_SPLINE_KIND,
    KARST_SPLINE_POINTS,
    KARST_SPLINE_WIDTH,
    KARST_SPLINE_FALLOFF,
    KARST_SPLINE_MATERIAL,
    KARST_SPLINE_GRADE,
    KARST_SPLINE_DEPTH,
    KARST_SPLINE_WANDER
};

enum {
    KARST_ROAD,
    KARST_RIVER,
    KARST_TUNNEL
};

typedef struct karst_spline_node {
    karst_point at; /* Its z is that of a road's surface, a river's water or a tunnel's floor. */
    /* These are the level length and direction, in Q20, of the segment to the next node. */
    int32_t length, direction[2];
    bool is_pinned; /* The layout gave its z. */
    /* A river in standing water only deepens the ground, and builds no banks. */
    bool is_flooded;
    /* Grading a road works with these: its z if any grade were allowed, and if it could not cut. */
    int64_t wanted, filled;
} karst_spline_node;

typedef struct karst_spline {
    const int32_t *values;
    karst_spline_node *nodes;
    int32_t segment_count;
    /* This is a binary tree of the regions around the nodes of all segments, of each half of them,
     * and so on. A region is followed by all those of its first half, and then of its second. */
    karst_region *regions;
} karst_spline;

typedef struct karst_splines {
    const karst_spline *at;
    int32_t count;
} karst_splines;

/* ---- spline.c ---- */

/* It gives the straight length between two points, to which z counts only if both have one. */
int64_t karst_waypoint_distance(const karst_waypoint *from, const karst_waypoint *to);

/* It gives the longest that a segment is, before it bends or wanders. */
int32_t karst_spline_spacing(const int32_t *values);

/* It gives the most nodes of a spline through `point_count` points with that sum of distances. */
int64_t karst_spline_nodes_max(const int32_t *values, int64_t length, int32_t point_count);

/* It fills the tree of regions, once the nodes are in place. */
void karst_spline_index(const karst_spline *spline);

typedef void karst_segment_visitor(void *context, const karst_spline *spline, int32_t segment);

/* It visits, in their order, at least the segments that have a part in the region. */
void karst_spline_visit(const karst_spline *spline, const karst_region *region,
                        karst_segment_visitor *visit, void *context);

/* ---- course.c ---- */

/* This is the plan's memory for the splines that are still to be laid. */
typedef struct karst_spline_room {
    const karst_waypoint *points; /* These are all those of the recipe. */
    karst_spline *spline;
    karst_spline_node *node;
    karst_region *region; /* There are two for each node. */
    int64_t meetings;     /* It sums how crowded those before were. */
} karst_spline_room;

/* It lays a prepared strate's splines, each on the ground that those before it have left. It
 * stops at the first that has a fault, and gives that. Otherwise it gives NULL. */
const char *karst_splines_lay(struct karst_strate *strate, karst_spline_room *room);

/* It tells whether a spline is a road whose grade keeps an end over 16 voxels from its place. */
bool karst_road_falls_short(const karst_spline *spline);

/* ---- shaping.c ---- */

enum {
    KARST_NO_LEVEL = INT32_MIN
};

/* The arrays have an entry for each point. Heights and levels count from `base`. */
typedef struct karst_spline_columns {
    int64_t base;
    int32_t *height;
    uint8_t *material; /* This is that of the road or the river's bed there, or else 0. */
    int32_t *level;    /* This is that of the highest river there, or else KARST_NO_LEVEL. */
} karst_spline_columns;

/* It cuts the roads and rivers into the heights, and sets the other two arrays. */
void karst_splines_shape(karst_splines splines, karst_scratch *scratch, int32_t lod,
                         const karst_points *points, const karst_spline_columns *columns);

/* The first bounds what that makes of heights in an area. The second bounds the levels of the
 * rivers there, and its `low` is above its `high` if there are none. */
karst_interval karst_splines_bound(karst_splines splines, int32_t lod, const karst_area *area,
                                   int64_t base, karst_interval height);
karst_interval karst_river_levels(karst_splines splines, int32_t lod, const karst_area *area,
                                  int64_t base);

/* ---- tunnels.c ---- */

void karst_splines_carve(karst_splines splines, karst_canvas *canvas);

#endif

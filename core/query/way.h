/* A way is found in three stages, each in short steps. search.c explores cells of 2 by 2 voxels
 * with A*, and leaves a trail of stances half a voxel apart. straighten.c cuts the trail's corners,
 * and fits points to the ground along what is left. path.c runs both for a query. */
#ifndef KARST_QUERY_WAY_H
#define KARST_QUERY_WAY_H

#include "core/query/footing.h"

enum {
    KARST_WAY_NODES = 1 << 16,
    KARST_WAY_BUCKETS = 1 << 14,
    KARST_TRAIL_MAX = 4096,
    KARST_WAY_GRID = KARST_UNIT / 2, /* A search puts its feet on multiples of this. */
    KARST_WAY_EFFORT_MAX = 1 << 26,  /* A query gives up past this karst_walker.effort. */
    KARST_WAY_WORK_MAX = 4096,       /* One search counts as at most this many blocks. */
    KARST_WET_COST = 3               /* Wading counts as this many times as far. */
};

/* A node is where the search first stood on one floor of a cell. */
typedef struct karst_way_node {
    karst_stance stance;
    int32_t length, cost; /* These are of the way from the start. */
    int32_t parent, next; /* `next` is in the same bucket. Both are -1 for none. */
    uint8_t move;         /* This led here from the parent. */
    uint16_t untried;     /* It has a bit for each move from here. */
} karst_way_node;

typedef struct karst_way_search {
    /* The caller sets these. With `way_out`, any place that far from the start is the goal. */
    karst_stance start, goal;
    int32_t way_out;
    int32_t length_max;
    bool is_greedy; /* A greedy search is quicker, and its way may not be the shortest. */
    bool avoids_water;

    bool was_cut_short;   /* Some way was dropped for its length. */
    int32_t first, count; /* Nodes before `first` are those of searches that failed. */
    int32_t arrival;      /* This node reached the goal. */
    int32_t open_count;
    int32_t buckets[KARST_WAY_BUCKETS];
    uint64_t open[KARST_WAY_NODES]; /* This heap has an estimate over a node's index. */
    karst_way_node nodes[KARST_WAY_NODES];
} karst_way_search;

typedef struct karst_trail {
    int32_t count;
    karst_stance stances[KARST_TRAIL_MAX];
    int32_t costs[KARST_TRAIL_MAX]; /* Each is from the trail's start. */
    int32_t wades[KARST_TRAIL_MAX]; /* Each counts the stances so far in water that is avoided. */
} karst_trail;

typedef struct karst_straightener {
    bool avoids_water;
    /* A straight line leads from this stance of the trail to `reached`, and none to `missed`. */
    int32_t corner, reached, missed;
    /* The line at hand leads to `target` in `strides`, of which `taken` have cost so much. */
    int32_t target, strides, taken, cost;
    int32_t kept_count; /* `kept` is the line to `reached`. */
    karst_stance line[KARST_TRAIL_MAX], kept[KARST_TRAIL_MAX];
    karst_point *points; /* They count from the walker's origin. */
    uint32_t point_count;
} karst_straightener;

/* This lies in a batch's memory, and serves its queries in turn. */
typedef struct karst_way {
    karst_walker walker;
    karst_way_search search;
    karst_trail trail;
    karst_straightener straightener;
    int32_t stage, tries; /* They belong to path.c. */
    karst_path_outcome outcome;
    uint32_t points_used; /* Earlier answers have this many of the points that follow. */
    karst_point points[];
} karst_way;

/* A step gives this while there is more to do, and otherwise a karst_path_outcome. */
enum {
    KARST_WAY_GOES_ON = 0
};

KARST_INLINE bool karst_is_wading(const karst_walker *walker, const karst_stance *stance)
{
    return karst_is_under_water(
        walker->probe,
        karst_plus(walker->origin, (karst_point){stance->x, stance->y, stance->floor}));
}

/* ---- search.c ---- */

void karst_search_clear(karst_way_search *search);

/* A search does not enter the cells of those that failed since the last clearing, and fails at once
 * if it starts there. So a sealed pocket is explored only once. */
void karst_search_start(karst_way_search *search);
karst_path_outcome karst_search_step(karst_way_search *search, karst_walker *walker);

/* It forgets the last search's nodes. */
void karst_search_undo(karst_way_search *search);

/* After a search has arrived, each call puts one more move's stances on the trail. */
karst_path_outcome karst_search_retrace(karst_way_search *search, karst_walker *walker,
                                        karst_trail *trail);

/* ---- straighten.c ---- */

/* The trail runs from the start to the goal. There must be room for KARST_PATH_POINTS_MAX. */
void karst_straighten_start(karst_straightener *on, const karst_walker *walker, karst_trail *trail,
                            bool avoids_water, karst_point *points);
karst_path_outcome karst_straighten_step(karst_straightener *on, karst_walker *walker,
                                         const karst_trail *trail);

/* ---- path.c ---- */

/* A spawn calls this once, and then karst_way_out for each place. */
void karst_way_prepare(karst_way *way, const karst_query2 *query);

/* It takes one step in finding out whether the walker can get `distance` away from a place in the
 * world. `is_new` is set for the first. */
karst_path_outcome karst_way_out(karst_way *way, karst_point foot, int32_t distance, bool is_new);

#endif

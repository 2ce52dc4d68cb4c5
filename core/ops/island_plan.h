/* The island planner decides where islands float, and the route across each cluster's bridges. A
 * cluster is a function of its own cell alone, and its route stays inside that cell. */
#ifndef KARST_OPS_ISLAND_PLAN_H
#define KARST_OPS_ISLAND_PLAN_H

#include "core/field/op.h"

enum {
    KARST_ROUTE_ISLANDS = 5,
    KARST_CLUSTER_ISLANDS = KARST_ROUTE_ISLANDS + 2,
    /* A route has each bridge's two ends, and the middle of each island that has two bridges. */
    KARST_CLUSTER_POINTS = 3 * (KARST_ROUTE_ISLANDS - 1) - 1
};

typedef struct karst_island {
    uint64_t id;     /* Rolls under 16 are taken. */
    karst_point top; /* This is the middle of its top. */
    int32_t radius;
} karst_island;

typedef struct karst_cluster {
    uint64_t id;
    /* This counts the islands. With more than one, the first five are the route's. */
    int32_t count;
    karst_island islands[KARST_CLUSTER_ISLANDS];
} karst_cluster;

typedef struct karst_island_planner {
    /* The archetype sets the members down to `highest`. */
    uint64_t salt;
    int32_t spacing, density, radius[2];
    bool scattered;          /* If it is set, every cluster is one island. */
    int64_t lowest, highest; /* The islands' tops lie between these. */

    karst_site_grid cells;
    int32_t world_radius;
    karst_cluster home; /* This cluster starts under the landing. */
    /* It has a bit for each of the 5 x 5 cells around the origin that gives way to that cluster. */
    uint32_t crowded;
} karst_island_planner;

void karst_island_planner_prepare(karst_island_planner *planner, const karst_strate *strate);

/* It gives how far outside its cell the middle of an island without a bridge may lie. */
KARST_INLINE int32_t karst_outlier_reach(const karst_island_planner *planner)
{
    return planner->scattered ? 0 : planner->spacing * KARST_UNIT;
}

/* It visits, in a fixed order, the home cluster and those whose cell is within `reach` of the
 * region in XY. */
void karst_visit_clusters(const karst_island_planner *planner, const karst_region *region,
                          int32_t reach, void (*visit)(void *context, const karst_cluster *cluster),
                          void *context);

/* Bridge `i` runs from point 3i to 3i + 1. The other stretches are level. */
void karst_cluster_route(const karst_cluster *cluster, karst_point points[KARST_CLUSTER_POINTS]);

#endif

/* libkarst-core: asking about the ground, anywhere and without making a tile.
 *
 * Queries test the very triangles of the LOD 0 mesh, so they agree with it to
 * KARST_QUERY_TOLERANCE. Places and lengths are in 1/256 voxel. */
#ifndef KARST_QUERY_H
#define KARST_QUERY_H

#include "karst_kinds.h"
#include "karst_world.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    KARST_QUERY_TOLERANCE = 4, /* This is 1/64 voxel, measured at right angles to the surface. */

    KARST_PLAYER_RADIUS = 348,  /* This is 34 cm. */
    KARST_PLAYER_HEIGHT = 1802, /* This is 176 cm. */
    KARST_PLAYER_STEP = 461,

    KARST_CAPSULE_RADIUS_MIN = KARST_UNIT / 2,
    KARST_CAPSULE_RADIUS_MAX = 8 * KARST_UNIT,
    KARST_CAPSULE_HEIGHT_MAX = 32 * KARST_UNIT,
    KARST_RAY_MAX = 4096 * KARST_UNIT,
    KARST_SWEEP_MAX = 256 * KARST_UNIT,
    KARST_SPAWN_MAX = 192 * KARST_UNIT
};

/* karst_kinds.h lists the kinds:
 *
 * - A point hits if the position is in rock.
 * - A ray hits the first surface along the direction, or at once from inside rock.
 * - An overlap hits if the capsule is in rock. Its distance is how deep, along the normal.
 * - A sweep moves the capsule along the direction until it touches. It slides freely along a level
 *   floor.
 * - A spawn hits the nearest place found within the distance where the capsule stands clear,
 *   supported and dry, on a slope of at most 44 degrees.
 *
 * A capsule is upright, and its position is its lowest point. What a kind does not use is ignored.
 */
typedef struct karst_query {
    karst_point position;
    int32_t direction[3]; /* It may have any length but 0. */
    karst_query_kind kind;
    int32_t distance;       /* 0 stands for 64 voxels. */
    int32_t radius, height; /* 0 stands for the player's. */
    int32_t reserved;       /* It must be 0. */
} karst_query;

typedef struct karst_answer {
    /* This is the ray's hit, the overlap's deepest contact, or where the capsule stands. A ray or a
     * sweep that hits nothing gives its end. */
    karst_point position;
    int32_t hit;
    int32_t distance;
    int32_t density; /* It is interpolated at the query's position, and within KARST_BRICK_LIMIT. */
    uint32_t material; /* It is that of the rock that was hit, or 0. */
    /* It points away from that rock with length 32767, and is 0 from inside it. */
    int32_t normal[3];
    int32_t reserved;
} karst_answer;

/* It gives NULL for a valid query, or else a static text that names its fault. */
KARST_API const char *karst_query_fault(const karst_query *query);

/* It gives about the most blocks of 16 voxels cubed that a valid query samples. */
KARST_API uint32_t karst_query_work(const karst_query *query);

/* Queries near each other share their samples. The call fails, before any answer, with
 * KARST_ERR_OUT_OF_RANGE for a position outside the world and KARST_ERR_BAD_REQUEST for another
 * fault. */
KARST_API karst_status karst_query_run(const karst_plan *plan, karst_scratch *scratch,
                                       const karst_query *queries, uint32_t count,
                                       karst_answer *answers);

/* This tells how far a batch has come. It starts zeroed, and holds no pointers. */
typedef struct karst_query_progress {
    uint32_t answered; /* The batch is done once this is its count. */
    /* The rest is the state of a query that was interrupted. */
    uint32_t saved_size;
    uint64_t saved[31];
} karst_query_progress;

/* It is karst_query_run in parts, with the same answers. It asks `should_pause` after each short
 * step, within a query too, and returns KARST_OK early once that gives other than 0. The next call
 * goes on from `progress`, and may have another scratch, but must see the same ground. */
KARST_API karst_status karst_query_resume(const karst_plan *plan, karst_scratch *scratch,
                                          const karst_query *queries, uint32_t count,
                                          karst_answer *answers, karst_query_progress *progress,
                                          karst_stop_check *should_pause, void *context);

/* ---- Audits. Each gives NULL, or a static text that names the first fault, and its place. ---- */

/* It walks the player along a route, at most half a voxel at a time and half a voxel above it.
 * There must be no rock in the capsule, ground within a step under three of five probes, and no
 * grade of 15 degrees or more. */
KARST_API const char *karst_audit_route(const karst_plan *plan, karst_scratch *scratch,
                                        const karst_route *route, karst_point *place);

/* It checks that the bounds by which a tile may be skipped hold every one of its samples. */
KARST_API const char *karst_audit_bounds(const karst_plan *plan, karst_scratch *scratch,
                                         karst_tile_key key, karst_point *place);

#ifdef __cplusplus
}
#endif

#endif

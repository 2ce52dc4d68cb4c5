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
    KARST_PLAYER_SLOPE = 44 * KARST_TURN / 360,

    KARST_CAPSULE_RADIUS_MIN = KARST_UNIT / 2,
    KARST_CAPSULE_RADIUS_MAX = 8 * KARST_UNIT,
    KARST_CAPSULE_HEIGHT_MAX = 32 * KARST_UNIT,
    KARST_RAY_MAX = 4096 * KARST_UNIT,
    KARST_SWEEP_MAX = 256 * KARST_UNIT,
    KARST_SPAWN_MAX = 192 * KARST_UNIT,
    KARST_PATH_MAX = 1024 * KARST_UNIT,
    KARST_WAY_OUT_MAX = 256 * KARST_UNIT,
    KARST_STEP_MAX = 8 * KARST_UNIT,
    KARST_SLOPE_MIN = KARST_TURN / 360,
    KARST_SLOPE_MAX = 80 * KARST_TURN / 360 + 1,
    KARST_PATH_POINTS_MAX = 1024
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
 * - A path hits if the capsule can walk to `end` within the distance. It needs karst_query2.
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

/* ---- The successors. They travel with their sizes, and so may grow at their ends. ---- */

typedef struct karst_query2 {
    karst_point position;
    int32_t direction[3];
    karst_query_kind kind;
    /* For a path this is its greatest length, and 0 stands for twice the straight line, but at
     * least 256 voxels. */
    int32_t distance;
    int32_t radius, height;
    int32_t reserved;
    karst_point end; /* A path leads here. */
    /* A path or a way out climbs and descends steps up to this high, and slopes up to this angle,
     * in 1/KARST_TURN turn. 0 stands for the player's. */
    int32_t step;
    uint32_t slope;
    /* Unless it is 0, a spawn takes only places from which the capsule can walk this far away. */
    int32_t way_out;
    int32_t reserved2; /* It must be 0. */
} karst_query2;

/* This tells how the search for a path ended. Other kinds have 0, but for a spawn that gave up. */
typedef int32_t karst_path_outcome;
enum {
    KARST_PATH_FOUND = 1,
    KARST_PATH_NO_WAY,    /* There is none within the distance. */
    KARST_PATH_BAD_START, /* The capsule cannot stand near the position. */
    KARST_PATH_BAD_END,
    KARST_PATH_GAVE_UP /* The search or the path outgrew its limits, so there may be a way. */
};

/* It gives "found", "no_way" and so on, and NULL for any other number. */
KARST_API const char *karst_path_outcome_name(karst_path_outcome outcome);

typedef struct karst_answer2 {
    karst_point position; /* A path gives its last point, and its length as the distance. */
    int32_t hit;
    int32_t distance;
    int32_t density;
    uint32_t material;
    int32_t normal[3];
    int32_t reserved;
    /* These three tell what is at the answer's position. */
    int32_t strate;     /* It is an index for karst_plan_strate. */
    int32_t underwater; /* It is 1 in water. karst_water.h says where that is. */
    const char *biome;  /* It is NULL if the strate has none. The name lives in the plan. */
    /* The capsule's foot can move straight from each of a path's points to the next without
     * touching rock. They live in the batch's memory. */
    const karst_point *points;
    uint32_t point_count;
    karst_path_outcome outcome;
    int64_t water_level; /* This is the z of that water's surface, or else KARST_DRY. */
} karst_answer2;

typedef struct karst_query_batch {
    uint32_t size; /* Set it to sizeof(karst_query_batch). */
    uint32_t count;
    const karst_query2 *queries;
    karst_answer2 *answers;
    uint32_t query_size, answer_size; /* These are the sizes of one element of each array. */
    /* Paths and ways out need karst_query_memory2() bytes, aligned as malloc's are. */
    void *memory;
    size_t memory_size;
} karst_query_batch;

KARST_API const char *karst_query_fault2(const karst_query2 *query, size_t size);
KARST_API uint32_t karst_query_work2(const karst_query2 *query, size_t size);

/* It gives 0 if no query is a path or asks for a way out. Otherwise it is about 7 MB, and 24 KiB
 * more for each path. */
KARST_API size_t karst_query_memory2(const karst_query2 *queries, size_t size, uint32_t count);

/* It fails as karst_query_run does, and with KARST_ERR_NO_MEMORY if the batch has too little. */
KARST_API karst_status karst_query_run2(const karst_plan *plan, karst_scratch *scratch,
                                        const karst_query_batch *batch);

/* This tells how far a batch has come. It starts zeroed. */
typedef struct karst_query_progress {
    uint32_t answered; /* The batch is done once this is its count. */
    /* The rest is the state of a query that was interrupted. */
    uint32_t saved_size;
    uint64_t saved[31];
} karst_query_progress;

/* It is karst_query_run2 in parts, with the same answers. It asks `should_pause` after each short
 * step, within a query too, and returns KARST_OK early once that gives other than 0. The next call
 * goes on from `progress`. It may have another scratch, but must see the same ground, and find the
 * batch's memory where and as it was. */
KARST_API karst_status karst_query_resume2(const karst_plan *plan, karst_scratch *scratch,
                                           const karst_query_batch *batch,
                                           karst_query_progress *progress,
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

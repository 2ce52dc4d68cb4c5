/* A probe gives the LOD 0 mesh around a query. It is made cell by cell from blocks of samples that
 * are kept for a while. */
#ifndef KARST_QUERY_PROBE_H
#define KARST_QUERY_PROBE_H

#include "core/field/field.h"
#include "core/field/waters.h"
#include "core/karst_query.h"

enum {
    KARST_BLOCK_CELLS = 16,
    KARST_BLOCK_SIDE = KARST_BLOCK_CELLS + 1,
    KARST_CELL_TRIANGLES = 5
};

typedef struct karst_block {
    int32_t at[3];
    /* It is unknown for an empty slot. Only a block with a surface has its samples. */
    karst_tile_state state;
    int16_t samples[KARST_BLOCK_SIDE * KARST_BLOCK_SIDE * KARST_BLOCK_SIDE];
} karst_block;

/* These are the columns of one block's plan, in a strate that has water by columns. */
typedef struct karst_water_patch {
    const karst_strate *strate; /* It is NULL for an empty slot. */
    int32_t at[2];
    karst_water_column columns[KARST_BLOCK_CELLS * KARST_BLOCK_CELLS];
} karst_water_patch;

typedef struct karst_probe {
    const karst_plan *plan;
    karst_scratch *scratch;
    karst_block *blocks;
    karst_water_patch *waters;
    /* Only a batch of queries sets the rest. */
    karst_query_progress *progress;
    karst_stop_check *should_pause; /* It may be NULL. */
    void *pause_context;
    struct karst_way *way; /* It is NULL if no query of the batch walks. */
} karst_probe;

/* It empties the scratch, and keeps the blocks in it. */
karst_probe karst_probe_start(const karst_plan *plan, karst_scratch *scratch);

/* A query that can take long calls this after each step, with all the state of its search. If it
 * gives true, the state was saved, and the query must return. What it returns is ignored. */
bool karst_probe_pause(karst_probe *probe, const void *state, size_t size);

/* Such a query starts with this. It gives true if there was a saved state, and puts that back. */
bool karst_probe_restore(karst_probe *probe, void *state);

/* It samples a block whose place is set. */
void karst_block_fill(const karst_probe *probe, karst_block *block);

/* It gives the block of a voxel. It lasts until the probe's next use. Outside the world all is
 * air. */
const karst_block *karst_probe_block(karst_probe *probe, const int32_t voxel[3]);

KARST_INLINE const int16_t *karst_block_sample(const karst_block *block, const int32_t voxel[3])
{
    enum {
        MASK = KARST_BLOCK_CELLS - 1
    };
    return &block->samples[((voxel[2] & MASK) * KARST_BLOCK_SIDE + (voxel[1] & MASK)) *
                               KARST_BLOCK_SIDE +
                           (voxel[0] & MASK)];
}

typedef struct karst_triangle {
    karst_point corners[3];
} karst_triangle;

typedef struct karst_cell {
    int32_t voxel[3];
    bool solid; /* It tells whether the cell's lowest corner is solid. */
    int32_t count;
    karst_triangle triangles[KARST_CELL_TRIANGLES];
} karst_cell;

/* It fills in the cell whose `voxel` is set, with its triangles counted from `origin`. */
void karst_probe_cell(karst_probe *probe, karst_point origin, karst_cell *cell);
void karst_block_cell(const karst_block *block, karst_point origin, karst_cell *cell);

/* It visits the cells of a region that have triangles. */
void karst_probe_cells(karst_probe *probe, const karst_region *region, karst_point origin,
                       void (*visit)(void *context, const karst_cell *cell), void *context);

/* The normal points into the air. Its length is twice the area. */
KARST_INLINE karst_point karst_triangle_normal(const karst_triangle *triangle)
{
    return karst_cross(karst_minus(triangle->corners[1], triangle->corners[0]),
                       karst_minus(triangle->corners[2], triangle->corners[0]));
}

/* It gives a vector of the same direction and the given length, or 0 for a vector of 0. */
karst_point karst_with_length(karst_point delta, int32_t length);

/* This is where a query met rock. The place is in the world's space. */
typedef struct karst_contact {
    bool hit;
    int32_t distance;
    karst_point place, normal; /* The normal has any length. */
} karst_contact;

/* ---- water.c ---- */

/* It gives the level of the water that a place is in, or KARST_DRY. */
int64_t karst_water_over(const karst_probe *probe, karst_point place);

KARST_INLINE bool karst_is_under_water(const karst_probe *probe, karst_point place)
{
    return karst_water_over(probe, place) != KARST_DRY;
}

/* ---- rays.c ---- */

bool karst_is_in_rock(karst_probe *probe, karst_point place);
karst_contact karst_cast_ray(karst_probe *probe, karst_point from, karst_point delta);

/* ---- capsules.c ---- */

typedef struct karst_upright {
    karst_point foot;
    int32_t radius, height;
} karst_upright;

karst_contact karst_overlap(karst_probe *probe, const karst_upright *body);
karst_contact karst_sweep(karst_probe *probe, const karst_upright *body, karst_point delta);

/* It tells whether three of five probes find ground within `depth` under the foot. */
bool karst_is_supported(karst_probe *probe, const karst_upright *body, int32_t depth);

/* ---- Kinds of query. Each has a descriptor, and a row in the list in karst_kinds.h. ---- */

/* These are the bits of karst_kind.takes, in the order of karst_query_member. */
enum {
    KARST_TAKES_POSITION = 1 << 1,
    KARST_TAKES_DIRECTION = 1 << 2,
    KARST_TAKES_DISTANCE = 1 << 3,
    KARST_TAKES_BODY = 1 << 4 | 1 << 5, /* These are the capsule's radius and height. */
    KARST_TAKES_GOAL = 1 << 6,
    KARST_TAKES_GAIT = 1 << 7 | 1 << 8, /* These are the step and the slope. */
    KARST_TAKES_WAY_OUT = 1 << 9
};

typedef struct karst_query_type {
    karst_kind kind;
    /* It estimates the most blocks that a query samples, whose distance spans `blocks` of them. */
    uint32_t (*work)(uint32_t blocks);
    /* It answers a valid query whose defaults have been filled in. The answer has its density on
     * entry. The function sets its position, and the caller takes the rest from the contact. */
    karst_contact (*run)(karst_probe *probe, const karst_query2 *query, karst_answer2 *answer);
    /* A kind that takes a distance gives its limit, and the fault of a query that is over it. */
    uint32_t distance_max;
    const char *too_far;
} karst_query_type;

#define KARST_DECLARE_QUERY(name, ...) extern const karst_query_type karst_query_type_##name;
KARST_QUERY_KINDS(KARST_DECLARE_QUERY)

KARST_INLINE karst_upright karst_upright_of(const karst_query2 *query)
{
    return (karst_upright){query->position, query->radius, query->height};
}

/* It gives the query's direction, at the length of its distance. */
KARST_INLINE karst_point karst_query_delta(const karst_query2 *query)
{
    const int32_t *direction = query->direction;
    return karst_with_length((karst_point){direction[0], direction[1], direction[2]},
                             query->distance);
}

#endif

/* A strate is an archetype followed by modifiers. Each such op is one file in core/ops/, and one
 * line in the list there. */
#ifndef KARST_FIELD_OP_H
#define KARST_FIELD_OP_H

#include "core/field/biomes.h"
#include "core/field/canvas.h"
#include "core/field/passages.h"
#include "core/field/recipe.h"

typedef struct karst_op karst_op;

enum {
    KARST_LEAST_DROP = 28 /* Voxels from one landing to the next. */
};

/* An op, and its own part of the plan. */
typedef struct karst_stage {
    const karst_op *op;
    const void *state;
} karst_stage;

typedef struct karst_lines {
    const karst_line *at;
    int32_t count;
} karst_lines;

/* How a strate ends at its top or bottom. With a depth of 0 that is a seal. */
typedef struct karst_border {
    int32_t depth;   /* Whole voxels that each strate reaches into the other. */
    int32_t closing; /* The length over which a hollow pinches out. */
    karst_noise fingers;
} karst_border;

typedef struct karst_strate {
    /* The archetype's `prepare` sets `open_sky`, `water` (or it stays dry) and `landing`. All its
     * hollows must be connected to the air just above the landing, at x = y = 0. */
    karst_strate_info info;
    int32_t index;
    uint64_t salt;
    int64_t low, high;   /* The heights between which ops may lay out features, in 1/256 voxel. */
    uint8_t rock, cover; /* The archetype's `prepare` sets each that is still 0, or leaves it. */
    /* Each op's `prepare` adds how far its blends and its noise can move a surface, in 1/256 voxel.
     * Shapes reach that much further, and cost more. */
    int32_t sway;
    int32_t apron; /* 1 if an op needs karst_canvas_rise, which takes a slice more at each end. */
    int32_t world_radius; /* Voxels, or 0. */
    karst_border above, below;
    int32_t landing_radius; /* 0 for none. */
    int32_t free_heading;   /* From the origin, a right angle or more away from both passages. */
    karst_passage passage;  /* To the next strate down. */
    karst_biomes biomes;
    karst_lines lines[KARST_LINE_KINDS]; /* Its own lines of the recipe. */
    int32_t stage_count; /* All are there, though not prepared, when `prepare` runs. */
    karst_stage stages[1 + KARST_MODIFIERS_MAX];
} karst_strate;

/* Solid samples of a box that need a material. */
typedef struct karst_samples {
    int32_t count;
    const uint16_t *column; /* x + y * size[0]. */
    const uint8_t *slice;
    const int16_t *density;
} karst_samples;

/* What an op's `describe` works with. */
typedef struct karst_inquiry {
    const karst_strate *strate;
    const karst_region *region;
    const karst_observer *observer;
} karst_inquiry;

/* What an archetype offers to modifiers, and what a modifier needs. */
enum {
    KARST_HAS_GROUND = 1,
    KARST_HAS_WALLS = 2,
    KARST_HAS_ROOMS = 4
};

/* A sample may depend on the plan, the LOD and its own place, and never on the box around it. */
struct karst_op {
    karst_schema schema;
    uint32_t traits;
    size_t state_size;
    /* Turns valid parameters into state, which starts zeroed. `salt` comes from the seed and the
     * names of the strate and the op. The strate stays where it is for the life of the plan. */
    void (*prepare)(void *state, const int32_t *values, uint64_t salt, karst_strate *strate);
    /* `bound` changes the canvas's interval so that it holds whatever `eval` would make of its
     * samples. A wrong one is a hole in the world. An archetype sets them; a modifier changes them,
     * or has neither and is called by its archetype through `hooks`. */
    void (*bound)(const void *state, karst_canvas *canvas);
    void (*eval)(const void *state, karst_canvas *canvas);
    /* Of archetypes, and optional: drawn after the modifiers, for bounds and samples alike. */
    void (*finish)(const void *state, karst_canvas *canvas);
    const void *hooks; /* Of a type that goes with the traits. */
    /* Of archetypes, and optional. `materials` holds the strate's rock and cover on entry. */
    void (*paint)(const void *state, const karst_canvas *canvas, const karst_samples *samples,
                  uint8_t *materials);
    /* Optional: see karst_describe, and karst_report_feature. */
    void (*describe)(const void *state, const karst_inquiry *inquiry);
};

/* The op whose table this is. */
KARST_INLINE const karst_op *karst_op_of(const karst_schema *schema)
{
    return (const karst_op *)schema;
}

/* The height at a ratio of the strate, in 1/256 voxel. */
KARST_INLINE int64_t karst_strate_level(const karst_strate *strate, int32_t ratio)
{
    return (int64_t)strate->info.bottom * KARST_UNIT +
           (int64_t)(strate->info.top - strate->info.bottom) * ratio / 256;
}

/* The nearest height to `z` at which a landing leaves room for itself and for both passages. */
KARST_INLINE int64_t karst_landing_near(const karst_strate *strate, int64_t z)
{
    int64_t lowest = (int64_t)strate->info.bottom * KARST_UNIT;
    int64_t highest = (int64_t)(strate->info.top - KARST_LEAST_DROP) * KARST_UNIT;
    bool open = strate->info.open_sky && strate->index == 0;
    return karst_max64(open ? z : karst_min64(z, highest), lowest);
}

/* Gives the strate the archetype's materials, unless the layout has chosen. */
KARST_INLINE void karst_strate_dress(karst_strate *strate, uint8_t rock, uint8_t cover)
{
    strate->rock = strate->rock ? strate->rock : rock;
    strate->cover = strate->cover ? strate->cover : cover;
}

/* The row of an archetype's table for its water level. */
#define KARST_WATER_PARAM(percent)                                                             \
    {                                                                                          \
        "water", KARST_PARAM_RATIO, 0, KARST_RATIO_ONE, KARST_PERCENT(percent),                \
            .help = "Water level as a share of the height, or 0 for none. Water is not solid." \
    }

KARST_INLINE void karst_strate_flood(karst_strate *strate, int32_t ratio)
{
    strate->info.water = ratio ? karst_strate_level(strate, ratio) : KARST_DRY;
}

/* What the rock is, and what lies on its floors. */
typedef struct karst_skin {
    uint8_t rock, cover;
} karst_skin;

/* Of each biome; a strate without any has its own first. */
void karst_strate_skins(const karst_strate *strate, karst_skin skins[KARST_BIOMES_MAX]);

/* How far beyond its hull a shape of the strate changes samples at LOD 0, without a warp. */
KARST_INLINE int32_t karst_strate_reach(const karst_strate *strate, int32_t stretch)
{
    return (KARST_BRICK_LIMIT + strate->sway + KARST_UNIT) / 256 * stretch + stretch;
}

/* Passes the feature on if its influence meets the region. */
void karst_report_feature(const karst_inquiry *inquiry, const karst_feature *feature);

/* Passes the route on if the box around its points meets the region. */
void karst_report_route(const karst_inquiry *inquiry, const karst_route *route);

#endif

/* A strate is an archetype followed by modifiers. Each such op is one file in core/ops/, and one
 * line in the list there. */
#ifndef KARST_FIELD_OP_H
#define KARST_FIELD_OP_H

#include "core/field/biomes.h"
#include "core/field/canvas.h"
#include "core/field/masks.h"
#include "core/field/passages.h"
#include "core/field/recipe.h"

typedef struct karst_op karst_op;

enum {
    KARST_LEAST_DROP = 28 /* At least this many voxels lie between one landing and the next. */
};

/* A stage is an op with its state in the plan. */
typedef struct karst_stage {
    const karst_op *op;
    const void *state;
    const karst_program *mask; /* It may be NULL. */
} karst_stage;

typedef struct karst_lines {
    const karst_line *at;
    int32_t count;
} karst_lines;

/* A border says how a strate ends at its top or bottom. With a depth of 0 that is a seal. */
typedef struct karst_border {
    int32_t depth;   /* Each strate reaches this many whole voxels into the other. */
    int32_t closing; /* This is the length over which a hollow pinches out. */
    karst_noise fingers;
} karst_border;

typedef struct karst_strate {
    /* The archetype's `prepare` sets `open_sky`, `water` (or it stays dry) and `landing`. All its
     * hollows must be connected to the air just above the landing, at x = y = 0. */
    karst_strate_info info;
    int32_t index;
    uint64_t salt;
    /* These are the heights between which ops may lay out features, in 1/256 voxel. */
    int64_t low, high;
    uint8_t rock, cover; /* The archetype's `prepare` sets each that is still 0, or leaves it. */
    /* Each op's `prepare` adds how far its blends and its noise can move a surface, in 1/256 voxel.
     * Shapes reach that much further, and cost more. */
    int32_t displacement;
    /* The archetype's `prepare` may clear this, if its `paint` has nothing to do. */
    bool is_painted;
    /* It is 1 if an op needs karst_canvas_rise, or otherwise a slice more at each end. */
    int32_t apron;
    int32_t world_radius; /* It is in voxels, and 0 for none. */
    karst_border above, below;
    int32_t landing_radius; /* It is 0 for none. */
    /* This heading from the origin is a right angle or more away from both passages. */
    int32_t free_heading;
    karst_passage passage; /* It leads to the next strate down. */
    karst_biomes biomes;
    karst_splines splines;               /* There are none until all stages are prepared. */
    bool has_water_by_columns;           /* If so, `info.water` is the level of its sea. */
    const karst_program *programs;       /* These are the recipe's expressions. */
    karst_lines lines[KARST_LINE_KINDS]; /* These are the strate's own lines of the recipe. */
    int32_t stage_count; /* All stages are there, though not prepared, when `prepare` runs. */
    karst_stage stages[1 + KARST_MODIFIERS_MAX];
} karst_strate;

/* These are solid samples of a box that need a material. */
typedef struct karst_samples {
    int32_t count;
    const uint16_t *column; /* Each is x + y * size[0]. */
    const uint8_t *slice;
    const int16_t *density;
} karst_samples;

/* This is what an op's `describe` works with. */
typedef struct karst_report {
    const karst_strate *strate;
    const karst_region *region;
    const karst_observer *observer;
    struct karst_report_steps *steps;
} karst_report;

/* These traits say what an archetype offers to modifiers, and what a modifier needs. */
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
    /* It turns valid parameters into state, which starts zeroed. `salt` comes from the seed and the
     * names of the strate and the op. The strate stays where it is for the life of the plan. */
    void (*prepare)(void *state, const int32_t *values, uint64_t salt, karst_strate *strate);
    /* `bound` changes the canvas's interval so that it holds whatever `eval` would make of its
     * samples. A wrong one is a hole in the world. An archetype sets them; a modifier changes them,
     * or has neither and is called by its archetype through `hooks`. */
    void (*bound)(const void *state, karst_canvas *canvas);
    void (*eval)(const void *state, karst_canvas *canvas);
    /* An archetype may have this. It is drawn after the modifiers, for bounds and samples alike. */
    void (*finish)(const void *state, karst_canvas *canvas);
    const void *hooks; /* Its type goes with the traits. */
    /* It may be NULL. `materials` holds the strate's rock and cover, and what earlier ops chose. */
    void (*paint)(const void *state, const karst_canvas *canvas, const karst_samples *samples,
                  uint8_t *materials);
    /* It may be NULL. See karst_describe and karst_report_feature. */
    void (*describe)(const void *state, const karst_report *report);
    /* If so, it measures the ground, if there is any, and asks karst_stage_admits for each feature.
     * Otherwise its mask fades what it draws. */
    bool masks_features;
    int32_t ground_repeats; /* Its hooks work out the archetype's ground this many times more. */
    int32_t recipe_version; /* It is 2 for an op that release 0.1.0 lacks. */
};

/* It tells whether the mask of the op with this state lets a feature be there. */
KARST_INLINE bool karst_stage_admits(const karst_strate *strate, const void *state,
                                     karst_point place, uint64_t id)
{
    const karst_stage *stage = strate->stages;
    while (stage->state != state)
        stage++;
    return karst_mask_admits(stage->mask, place, id);
}

KARST_INLINE bool karst_strate_has_ground(const karst_strate *strate)
{
    return strate->stages->op->traits & KARST_HAS_GROUND;
}

/* It gives the op whose table this is. */
KARST_INLINE const karst_op *karst_op_of(const karst_schema *schema)
{
    return (const karst_op *)schema;
}

/* It gives the height at a ratio of the strate, in 1/256 voxel. */
KARST_INLINE int64_t karst_strate_level(const karst_strate *strate, int32_t ratio)
{
    return (int64_t)strate->info.bottom * KARST_UNIT +
           (int64_t)(strate->info.top - strate->info.bottom) * ratio / 256;
}

/* It gives the nearest height to `z` at which a landing leaves room for itself and for both
 * passages. */
KARST_INLINE int64_t karst_landing_near(const karst_strate *strate, int64_t z)
{
    int64_t lowest = (int64_t)strate->info.bottom * KARST_UNIT;
    int64_t highest = (int64_t)(strate->info.top - KARST_LEAST_DROP) * KARST_UNIT;
    bool open = strate->info.open_sky && strate->index == 0;
    return karst_max64(open ? z : karst_min64(z, highest), lowest);
}

/* It gives the strate the archetype's materials, unless the layout has chosen. */
KARST_INLINE void karst_strate_default_materials(karst_strate *strate, uint8_t rock, uint8_t cover)
{
    strate->rock = strate->rock ? strate->rock : rock;
    strate->cover = strate->cover ? strate->cover : cover;
}

/* This is the row of an archetype's table for its water level. */
#define KARST_WATER_PARAM(percent)                                                             \
    {                                                                                          \
        "water", KARST_PARAM_RATIO, 0, KARST_RATIO_ONE, KARST_PERCENT(percent),                \
            .help = "Water level as a share of the height, or 0 for none. Water is not solid." \
    }

KARST_INLINE void karst_strate_set_water(karst_strate *strate, int32_t ratio)
{
    strate->info.water = ratio ? karst_strate_level(strate, ratio) : KARST_DRY;
}

/* These are the material of the rock, and that of its floors. */
typedef struct karst_material_pair {
    uint8_t rock, cover;
} karst_material_pair;

/* It gives each biome's materials. A strate without biomes has its own in the first entry. */
void karst_strate_materials(const karst_strate *strate,
                            karst_material_pair pairs[KARST_BIOMES_MAX]);

/* It gives how far beyond its hull a shape of the strate changes samples at LOD 0, without a
 * warp. */
KARST_INLINE int32_t karst_strate_reach(const karst_strate *strate, int32_t stretch)
{
    return (KARST_BRICK_LIMIT + strate->displacement + KARST_UNIT) / 256 * stretch + stretch;
}

/* A `describe` reports only within steps. It asks this before each, and leaves the step out if it
 * is true. Which steps follow must not depend on that, since they are known by their number. */
bool karst_report_skips(const karst_report *report);

/* It passes the feature on if its influence meets the region. */
void karst_report_feature(const karst_report *report, const karst_feature *feature);

/* It passes the route on if the box around its points meets the region. */
void karst_report_route(const karst_report *report, const karst_route *route);

#endif

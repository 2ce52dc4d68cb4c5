/* Each site of a kind's grid owns a line of the LOD 0 lattice, and a prop stands wherever that line
 * crosses the surface in the right way. For floors and ceilings the line is upright; for walls each
 * site has a short level one at every spacing of height. */
#include "core/field/settings.h"

#include "core/field/field.h"
#include "core/mesh/packed.h"

enum {
    ON,
    SPACING,
    DENSITY,
    MIN_SLOPE,
    MAX_SLOPE,
    WATER,
    BIOME,
    MATERIAL,
    MIN_SCALE,
    MAX_SCALE
};

enum {
    FLOOR,
    WALL,
    CEILING
};

enum {
    DRY,
    WET,
    EITHER
};

enum {
    ROLL_YAW = 8,
    ROLL_SCALE,
    ROLL_KEPT,
    ROLL_HEIGHT,
    ROLL_AXIS
};

static const char *const footings[] = {"floor", "wall", "ceiling"};
static const char *const waters[] = {"dry", "wet", "either"};

#define SCALE KARST_PARAM_RATIO, KARST_PERCENT(1), 64 * KARST_RATIO_ONE

static const karst_param params[] = {
    [ON] = {"on", KARST_PARAM_CHOICE, 0, CEILING, FLOOR,
            .help = "What it stands on. Walls are steeper than 60 degrees.", .choices = footings},
    [SPACING] = {"spacing", KARST_PARAM_VOXELS, 8, 4096, 24,
                 .help = "Of its grid. A few hundred makes it a landmark."},
    [DENSITY] = {"density", KARST_PARAM_RATIO, 0, KARST_RATIO_ONE, KARST_PERCENT(50),
                 .help = "The share of the grid's cells that have one."},
    [MIN_SLOPE] = {"min_slope", KARST_PARAM_COUNT, 0, 90, 0,
                   .help = "Of a floor or ceiling, in degrees."},
    [MAX_SLOPE] = {"max_slope", KARST_PARAM_COUNT, 0, 90, 35,
                   .help = "Of a floor or ceiling, in degrees."},
    [WATER] = {"water", KARST_PARAM_CHOICE, 0, EITHER, DRY,
               .help = "Above the water level, or under it.", .choices = waters},
    [BIOME] = {"biome", KARST_PARAM_BIOME, 0, KARST_BIOMES_MAX, 0,
               .help = "Only there; `auto` is everywhere."},
    [MATERIAL] = {"material", KARST_PARAM_MATERIAL, 0, KARST_MATERIAL_MAX, 0,
                  .help = "Only on that; `auto` is on any."},
    [MIN_SCALE] = {"min_scale", SCALE, KARST_PERCENT(80), .help = "Its smallest size."},
    [MAX_SCALE] = {"max_scale", SCALE, KARST_PERCENT(125), .help = "Its largest size."},
};

static const char *check(const int32_t *values, int32_t height)
{
    (void)height;
    if (values[MIN_SLOPE] > values[MAX_SLOPE])
        return "'min_slope' must not be above 'max_slope'";
    return values[MIN_SCALE] > values[MAX_SCALE] ? "'min_scale' must not be above 'max_scale'"
                                                 : NULL;
}

const karst_schema karst_prop_schema = {
    "prop", "A kind of thing that stands on the ground. Karst places it; the game draws it.",
    params, KARST_COUNT_OF(params), check};

/* This is the search of one tile, whose brick is sampled when the first line needs it. */
typedef struct search {
    const karst_plan *plan; /* This plan has no edits, since those only remove props. */
    const karst_brick_store *diff;
    karst_scratch *scratch;
    karst_box box;
    karst_sampled *sampled;
    karst_region wanted; /* This is where the tile, the caller's region and the strate overlap. */
    const karst_strate *strate;
    const karst_line *kind;
    karst_prop *props;
    uint32_t capacity, count;
} search;

static const int32_t steps[3] = {1, KARST_BRICK_SIDE, KARST_BRICK_SIDE *KARST_BRICK_SIDE};

static const int16_t *sample_at(search *in, const int32_t voxel[3])
{
    if (!in->sampled) {
        in->sampled = KARST_TAKE(in->scratch, karst_sampled, 1);
        karst_field_sample(in->plan, in->scratch, &in->box,
                           KARST_TAKE(in->scratch, int16_t, KARST_BRICK_SAMPLES), in->sampled);
    }
    const int16_t *at = in->sampled->density;
    for (int axis = 0; axis < 3; axis++)
        at += (ptrdiff_t)(voxel[axis] - in->box.origin[axis]) * steps[axis];
    return at;
}

static void set_normal(const int16_t *start, int axis, int32_t crossing, karst_prop *prop)
{
    const int16_t *end = start + steps[axis];
    int64_t rise[3];
    for (int a = 0; a < 3; a++)
        rise[a] = (start[steps[a]] - start[-steps[a]]) * (KARST_UNIT - crossing) +
                  (end[steps[a]] - end[-steps[a]]) * crossing;
    int64_t length = karst_length((karst_point){rise[0], rise[1], rise[2]}) + 1;
    for (int a = 0; a < 3; a++)
        prop->normal[a] = (int16_t)(rise[a] * INT16_MAX / length);
}

static bool slope_suits(const int32_t *values, int32_t upward)
{
    if (values[ON] == WALL)
        return karst_abs(upward) < KARST_Q15 / 2;
    int32_t level = values[ON] == FLOOR ? upward : -upward;
    return level <= karst_cosine(values[MIN_SLOPE] * KARST_TURN / 360) &&
           level >= karst_cosine(values[MAX_SLOPE] * KARST_TURN / 360) - 8;
}

static bool footing_suits(const search *in, const karst_prop *prop, const int16_t *solid)
{
    const int32_t *values = in->kind->node.values;
    bool wet = prop->position.z < in->strate->info.water;
    if (!slope_suits(values, prop->normal[2]) ||
        (values[WATER] != EITHER && wet != (values[WATER] == WET)))
        return false;
    uint16_t offset = (uint16_t)(solid - in->sampled->density);
    const karst_layer *layer = in->sampled->layers;
    while (layer->canvas.strate != in->strate)
        layer++;
    if (values[BIOME] && layer->canvas.biome[offset % steps[2]] != values[BIOME] - 1)
        return false;
    uint8_t material = 0;
    if (values[MATERIAL])
        karst_field_paint(in->sampled, &offset, 1, &material);
    return material == values[MATERIAL];
}

static bool has_flipped(const search *in, const int32_t voxel[3], int axis, int32_t step,
                        int32_t generated)
{
    int32_t at[3] = {voxel[0], voxel[1], voxel[2]};
    at[axis] += step;
    karst_brick_key key = {0, karst_brick_of(at[0]), karst_brick_of(at[1]), karst_brick_of(at[2])};
    const karst_edit_brick *brick = in->diff ? in->diff->find(in->diff->context, key) : NULL;
    return (karst_edited_density(brick, karst_edit_index(at[0], at[1], at[2]), generated) < 0) !=
           (generated < 0);
}

static void try_edge(search *in, uint64_t line_id, const int32_t voxel[3], int axis)
{
    const int32_t *values = in->kind->node.values;
    const int16_t *start = sample_at(in, voxel);
    const int16_t *end = start + steps[axis];
    if ((*start < 0) == (*end < 0) || (values[ON] != WALL && (*start < 0) != (values[ON] == FLOOR)))
        return;
    if (has_flipped(in, voxel, axis, 0, *start) || has_flipped(in, voxel, axis, 1, *end))
        return;
    int32_t crossing = karst_crossing(*start, *end);
    int64_t place[3];
    for (int a = 0; a < 3; a++)
        place[a] = (int64_t)voxel[a] * KARST_UNIT + (a == axis ? crossing : 0);
    karst_prop prop = {.id = karst_salt(line_id, (uint32_t)voxel[axis]),
                       .kind = in->kind->name,
                       .position = {place[0], place[1], place[2]},
                       .strate = in->strate->index};
    prop.scale = karst_roll(prop.id, ROLL_SCALE, values[MIN_SCALE], values[MAX_SCALE]);
    prop.yaw = (uint16_t)karst_roll(prop.id, ROLL_YAW, 0, UINT16_MAX);
    set_normal(start, axis, crossing, &prop);
    if (footing_suits(in, &prop, *start < 0 ? start : end) && in->count++ < in->capacity)
        in->props[in->count - 1] = prop;
}

/* It tries the edges that start from `first` on along an axis, as far as they are wanted. */
static void try_line(search *in, uint64_t id, const int32_t first[3], int axis, int32_t length)
{
    int32_t voxel[3] = {first[0], first[1], first[2]};
    for (int a = 0; a < 3; a++)
        if (a != axis && (voxel[a] < in->wanted.low[a] || voxel[a] > in->wanted.high[a]))
            return;
    int32_t last = karst_min(first[axis] + length - 1, in->wanted.high[axis]);
    for (voxel[axis] = karst_max(first[axis], in->wanted.low[axis]); voxel[axis] <= last;
         voxel[axis]++)
        try_edge(in, id, voxel, axis);
}

static void try_upright_line(void *context, const karst_site *site)
{
    search *in = context;
    int32_t first[3] = {(int32_t)(site->place.x >> 8), (int32_t)(site->place.y >> 8),
                        in->wanted.low[2]};
    try_line(in, site->id, first, 2, KARST_TILE_CELLS);
}

static void try_level_lines(void *context, const karst_site *site)
{
    search *in = context;
    int32_t spacing = in->kind->node.values[SPACING];
    int32_t last = karst_floor_divide(in->wanted.high[2], spacing);
    for (int32_t level = karst_floor_divide(in->wanted.low[2], spacing); level <= last; level++) {
        uint64_t id = karst_salt(site->id, (uint32_t)level);
        int32_t first[3] = {(int32_t)(site->place.x >> 8), (int32_t)(site->place.y >> 8),
                            level * spacing + karst_roll(id, ROLL_HEIGHT, 0, spacing - 1)};
        int axis = karst_roll(id, ROLL_AXIS, 0, 1);
        first[axis] = site->cell[axis] * spacing - spacing / 2;
        if (karst_happens(id, ROLL_KEPT, in->kind->node.values[DENSITY]))
            try_line(in, id, first, axis, spacing);
    }
}

static void search_strate(search *in)
{
    const karst_lines *kinds = &in->strate->lines[KARST_LINE_PROP];
    for (int32_t i = 0; i < kinds->count; i++) {
        in->kind = &kinds->at[i];
        const int32_t *values = in->kind->node.values;
        bool wall = values[ON] == WALL;
        karst_site_grid grid = {
            karst_salt_text(karst_salt_text(in->strate->salt, "props"), in->kind->name),
            values[SPACING], wall ? KARST_RATIO_ONE : values[DENSITY], false, 0};
        karst_visit_sites(
            &grid, &in->wanted, wall ? values[SPACING] * KARST_UNIT : 0,
            &(karst_site_visitor){in, wall ? try_level_lines : try_upright_line, NULL});
    }
}

static void search_tile(search *in, const karst_region *region, karst_tile_key key)
{
    const int32_t corner[3] = {key.x * KARST_TILE_CELLS, key.y * KARST_TILE_CELLS,
                               key.z * KARST_TILE_CELLS};
    karst_region wanted;
    for (int axis = 0; axis < 3; axis++) {
        in->box.origin[axis] = corner[axis] - 1;
        wanted.low[axis] = karst_max(corner[axis], region->low[axis]);
        wanted.high[axis] = karst_min(corner[axis] + KARST_TILE_CELLS - 1, region->high[axis]);
    }
    in->sampled = NULL;
    in->scratch->used = 0;
    const karst_bands *bands = &in->plan->bands[0];
    for (const karst_band *band = bands->at; band < bands->at + bands->count; band++) {
        in->strate = band->strate;
        in->wanted = wanted;
        /* The edge up from a seal belongs to the strate whose floor that is. */
        in->wanted.low[2] = karst_max(wanted.low[2], band->floor + in->strate->below.depth -
                                                         !in->strate->below.depth);
        in->wanted.high[2] = karst_min(wanted.high[2], band->ceiling - in->strate->above.depth - 1);
        if (in->wanted.low[2] > in->wanted.high[2] || in->strate->lines[KARST_LINE_PROP].count == 0)
            continue;
        if (!in->sampled && karst_tile_prove(in->plan, in->scratch, key) != KARST_TILE_UNKNOWN)
            return;
        search_strate(in);
    }
}

karst_status karst_props(const karst_plan *plan, karst_scratch *scratch, const karst_region *region,
                         karst_prop *props, uint32_t capacity, uint32_t *count)
{
    *count = 0;
    if (!karst_region_valid(region))
        return KARST_ERR_OUT_OF_RANGE;
    int32_t low[3];
    int32_t high[3];
    int64_t tiles = 1;
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = region->low[axis] >> 5;
        high[axis] = karst_min(region->high[axis], KARST_WORLD_EDGE - 1) >> 5;
        tiles *= high[axis] - low[axis] + 1;
        if (tiles > KARST_PROPS_TILES)
            return KARST_ERR_TOO_LARGE;
    }
    karst_plan unedited = karst_plan_with(plan, NULL);
    search in = {&unedited,      plan->diff,
                 scratch,        {0, {0}, {KARST_BRICK_SIDE, KARST_BRICK_SIDE, KARST_BRICK_SIDE}},
                 .props = props, .capacity = capacity};
    karst_scratch_begin(scratch);
    for (int32_t z = low[2]; z <= high[2]; z++)
        for (int32_t y = low[1]; y <= high[1]; y++)
            for (int32_t x = low[0]; x <= high[0] && !scratch->exhausted; x++)
                search_tile(&in, region, (karst_tile_key){0, x, y, z});
    *count = scratch->exhausted ? 0 : in.count;
    return karst_scratch_status(scratch);
}

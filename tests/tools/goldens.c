/* Prints the rows of core/check/goldens.inc for the cases that have none yet. It picks tiles with a
 * surface: at every LOD, at the world's corners, on each kind of feature, where each line and
 * stroke of a case makes a difference, and at the sights that are listed here. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/check/corpus.h"
#include "core/field/plan.h"
#include "core/field/settings.h"
#include "core/karst_water.h"
#include "core/math/hash.h"

enum {
    TILES_MAX = 64,
    TRIES = 20000,
    NEAR = 600 /* Voxels from the origin. */
};

/* A sight is a place that chance would miss, in voxels. Without a z it is on the ground, and on
 * the water if that column has any. */
typedef struct sight {
    const char *world;
    int32_t lod, x, y, z;
} sight;

#define GROUND INT32_MIN

// clang-format off
static const sight sights[] = {
    {"images", 0, 20, 10, GROUND}, {"images", 2, 20, 10, GROUND}, {"images", 4, -20, 10, GROUND},
    {"images", 0, 100, -60, GROUND},   /* The corner of the image with an edge. */
    {"images", 0, 255, 0, GROUND},     /* The border of the one that ends in black. */
    {"models", 0, 300, 10, GROUND}, {"models", 0, -300, 0, 0}, {"models", 0, 40, 40, GROUND},
    {"models", 2, 40, 40, GROUND}, {"models", 0, 10, -400, 0}, {"models", 1, 10, 400, GROUND},
    {"models", 0, 10, 2000, GROUND}, {"models", 4, 10, 2000, 0},
    {"models", 0, -4000000, 4000000, GROUND},
    {"splines", 0, 400, 560, GROUND},  /* A river's pinned point. */
    {"splines", 0, 340, 390, GROUND},  /* Its mouth in the lake. */
    {"splines", 1, 100, 100, GROUND}, {"splines", 1, 20, -720, GROUND},
    {"splines", 0, -135, -180, GROUND}, {"splines", 0, -350, -110, GROUND}, /* Hairpins. */
    {"splines", 1, 50, -210, GROUND},  /* The dam. */
    {"splines", 0, 250, -100, GROUND}, {"splines", 0, 335, 300, 2}, {"splines", 0, 342, 315, -50},
    {"splines", 0, 304, 304, 20}, {"splines", 0, 464, 304, 50}, /* The pits. */
    {"splines", 3, 300, 300, GROUND}, {"splines", 5, -200, -200, GROUND},
    {"splines", 0, 100, 35, -230}, {"splines", 1, 100, 35, -230}, /* The lower strate. */
    {"far-splines", 0, 1999890, -1999895, GROUND}, {"far-splines", 0, 1999600, -1999750, GROUND},
    {"far-splines", 1, 1999850, -1999600, GROUND}, {"far-splines", 3, 1999600, -1999750, GROUND},
    {"preset-mountains", 0, 230, 1200, GROUND}, {"preset-mountains", 2, -260, 2700, GROUND},
    {"preset-mountains", 1, 40, 130, GROUND},    /* The lake's shore. */
    {"preset-mountains", 4, 150, 590, GROUND},
    {"preset-mountains", 0, 1900, 1500, GROUND}, /* A peak's flank. */
    {"preset-mountains", 0, -KARST_WORLD_EDGE, KARST_WORLD_EDGE - 1, GROUND},
    {"preset-volcano", 0, -480, 640, GROUND},    /* The road. */
    {"preset-volcano", 0, 125, 490, 30}, {"preset-volcano", 0, 110, 900, 190}, /* The tube. */
    {"preset-volcano", 1, 90, 1430, GROUND},     /* The crater's lake. */
    {"preset-volcano", 1, 10, -70, GROUND},      /* The coast. */
    {"preset-volcano", 5, 10, 1400, GROUND},
    {"preset-canyon", 0, 0, 260, GROUND}, {"preset-canyon", 0, 75, 270, 20}, /* An arch. */
    {"preset-canyon", 2, 0, 260, 40},
    {"preset-canyon", 1, 500, 500, GROUND}, {"preset-canyon", 3, -500, 500, GROUND},
    {"preset-canyon", 0, KARST_WORLD_EDGE - 1, -KARST_WORLD_EDGE, GROUND},
};
// clang-format on

typedef struct choice {
    karst_checker *whole, *lacking;
    uint64_t rolls;
    int32_t count;
    karst_tile_key keys[TILES_MAX];
    char kinds[TILES_MAX][KARST_NAME_SIZE];
    int32_t kind_count;
} choice;

static uint64_t hash_of(karst_checker *checker, karst_tile_key key, karst_check_stage stage)
{
    if (karst_checker_make(checker, key, stage, &checker->values))
        abort();
    return karst_values_hash(&checker->values);
}

static bool has_surface(const choice *made, karst_tile_key key)
{
    karst_packed packed;
    return karst_tile_pack(made->whole->plan, made->whole->scratch, key, 0, &packed) == KARST_OK &&
           packed.state == KARST_TILE_SURFACE && packed.size > 600;
}

static void keep(choice *made, karst_tile_key key)
{
    for (int32_t i = 0; i < made->count; i++)
        if (memcmp(&made->keys[i], &key, sizeof key) == 0)
            return;
    if (made->count == TILES_MAX)
        abort();
    made->keys[made->count++] = key;
}

static karst_tile_key tile_at(int32_t lod, int64_t x, int64_t y, int64_t z)
{
    return (karst_tile_key){lod, (int32_t)(x >> (5 + lod)), (int32_t)(y >> (5 + lod)),
                            (int32_t)(z >> (5 + lod))};
}

static karst_region around_origin(const karst_plan *plan, int32_t reach)
{
    return (karst_region){{-reach, -reach, plan->strates[plan->strate_count - 1].info.bottom},
                          {reach, reach, plan->strates[0].info.top}};
}

static karst_tile_key roll_tile(choice *made, const karst_region *region, int32_t lod)
{
    int32_t at[3];
    made->rolls = karst_salt(made->rolls, 1);
    for (uint32_t axis = 0; axis < 3; axis++)
        at[axis] = karst_roll(made->rolls, axis, region->low[axis], region->high[axis]);
    return tile_at(lod, at[0], at[1], at[2]);
}

/* If there is one. */
static bool keep_surface(choice *made, const karst_region *region, int32_t lod)
{
    for (int32_t i = 0; i < TRIES / 50; i++) {
        karst_tile_key key = roll_tile(made, region, lod);
        if (has_surface(made, key)) {
            keep(made, key);
            return true;
        }
    }
    return false;
}

static bool has_water(const choice *made, karst_tile_key key)
{
    karst_water_surface water;
    return karst_tile_water(made->whole->plan, made->whole->scratch, key, 0, &water) == KARST_OK &&
           water.square_count > 0;
}

/* Of the tiles at a sight in the first strate, it keeps the highest that passes the test. */
static void keep_highest(choice *made, const sight *at,
                         bool (*passes)(const choice *, karst_tile_key))
{
    const karst_strate_info *strate = &made->whole->plan->strates[0].info;
    karst_tile_key key = tile_at(at->lod, at->x, at->y, strate->top - 1);
    for (; key.z >= strate->bottom >> (5 + at->lod); key.z--) {
        if (passes(made, key)) {
            keep(made, key);
            return;
        }
    }
}

static void keep_sights(choice *made, const char *world)
{
    for (const sight *at = sights; at < sights + KARST_COUNT_OF(sights); at++) {
        if (strcmp(at->world, world) != 0)
            continue;
        if (at->z != GROUND) {
            keep(made, tile_at(at->lod, at->x, at->y, at->z));
            continue;
        }
        keep_highest(made, at, has_surface);
        keep_highest(made, at, has_water);
    }
}

static void keep_corner(choice *made, int32_t index)
{
    const karst_plan *plan = made->whole->plan;
    karst_region region = around_origin(plan, 0);
    for (int axis = 0; axis < (plan->endless ? 3 : 2); axis++) {
        region.low[axis] = index >> axis & 1 ? KARST_WORLD_EDGE - 1 : -KARST_WORLD_EDGE;
        region.high[axis] = region.low[axis];
    }
    if (!keep_surface(made, &region, 0))
        keep(made, roll_tile(made, &region, 0));
}

static void keep_feature(void *context, int32_t strate, const karst_feature *feature)
{
    choice *made = context;
    bool is_passage = strstr("ramp worm spiral cascade shaft crack passage", feature->kind) != NULL;
    char kind[KARST_NAME_SIZE];
    (void)snprintf(kind, sizeof kind, "%s %d", feature->kind, is_passage ? strate : 0);
    for (int32_t i = 0; i < made->kind_count; i++)
        if (strcmp(made->kinds[i], kind) == 0)
            return;
    memcpy(made->kinds[made->kind_count++], kind, sizeof kind);
    karst_tile_key key =
        tile_at(0, feature->center.x >> 8, feature->center.y >> 8, feature->center.z >> 8);
    if (has_surface(made, key))
        keep(made, key);
    else
        keep_surface(made, &feature->influence, 0);
}

static bool tells_apart(choice *made, karst_tile_key key)
{
    static const karst_check_stage stages[] = {KARST_CHECK_PACKED, KARST_CHECK_PROPS};
    for (int i = 0; i < KARST_COUNT_OF(stages); i++)
        if (hash_of(made->whole, key, stages[i]) != hash_of(made->lacking, key, stages[i]))
            return true;
    return false;
}

/* Makes sure of a tile that differs between the whole case and the lacking one. */
static void keep_difference(choice *made, const karst_region *region)
{
    for (int32_t i = 0; i < TRIES; i++) {
        karst_tile_key key = i < made->count ? made->keys[i] : roll_tile(made, region, 0);
        if (has_surface(made, key) && tells_apart(made, key)) {
            keep(made, key);
            return;
        }
    }
}

static karst_region around(karst_point place)
{
    const int64_t at[3] = {place.x >> 8, place.y >> 8, place.z >> 8};
    karst_region region;
    for (int axis = 0; axis < 3; axis++) {
        region.low[axis] = (int32_t)at[axis] - 16;
        region.high[axis] = (int32_t)at[axis] + 16;
    }
    return region;
}

static void keep_lines(choice *made, const karst_case *world)
{
    const karst_layout *layout = &made->whole->layout;
    for (int32_t i = 0; i < layout->line_count; i++) {
        const karst_line *line = &layout->lines[i];
        karst_layout *less = &made->lacking->layout;
        *less = *layout;
        memmove(&less->lines[i], line + 1, (size_t)(--less->line_count - i) * sizeof *line);
        karst_region region = around_origin(made->whole->plan, 2 * NEAR);
        const int32_t *place = line->node.values + 2;
        if (line->kind == KARST_LINE_STAMP)
            region = around((karst_point){place[0], place[1], place[2]});
        if (line->kind < KARST_LINE_ASSET && karst_checker_build(made->lacking, world) == KARST_OK)
            keep_difference(made, &region);
    }
}

static void keep_strokes(choice *made, const karst_case *world)
{
    karst_stroke2 others[TILES_MAX];
    for (uint32_t i = 0; i < world->stroke_count; i++) {
        karst_case less = {world->name, world->seed, world->short_recipe, others};
        for (uint32_t j = 0; j < world->stroke_count; j++)
            if (j != i)
                others[less.stroke_count++] = world->strokes[j];
        karst_region region = around(world->strokes[i].center);
        if (karst_checker_load_case(made->lacking, &less) == KARST_OK)
            keep_difference(made, &region);
    }
    for (int32_t lod = 1; lod <= 3 && world->stroke_count > 1; lod++)
        keep(made, (karst_tile_key){lod, 0, -1, 0});
}

static void keep_borders(choice *made)
{
    const karst_plan *plan = made->whole->plan;
    karst_region region = around_origin(plan, NEAR);
    for (int32_t i = 0; i + 1 < plan->strate_count; i++) {
        region.low[2] = region.high[2] = plan->strates[i].info.bottom;
        if (!plan->strates[i].info.sealed)
            keep_surface(made, &region, 0);
    }
    for (int32_t i = 0; i < plan->strate_count; i++)
        if (karst_strate_settings(&plan->strates[i])[KARST_STRATE_SPINE_SHAFT] > 0)
            keep(made, tile_at(0, 0, 0, plan->strates[i].info.bottom));
    region = around_origin(plan, 0);
    region.low[0] = region.high[0] = plan->radius - KARST_RIM / 2;
    region.high[1] = KARST_RIM;
    if (plan->radius > 0)
        keep_surface(made, &region, 0);
}

static void choose(choice *made, int32_t index)
{
    const karst_plan *plan = made->whole->plan;
    karst_region near = around_origin(plan, NEAR);
    keep_sights(made, karst_cases[index].name);
    keep_strokes(made, &karst_cases[index]);
    keep_surface(made, &near, 0);
    keep_surface(made, &near, 0);
    karst_describe(plan, &near, &(karst_observer){made, keep_feature, NULL});
    if (!strstr(karst_cases[index].name, KARST_PRESET_CASE))
        keep_lines(made, &karst_cases[index]);
    keep_borders(made);
    keep_corner(made, index);
    for (int32_t lod = 1 + index % 3; lod <= KARST_LOD_MAX; lod += 3) {
        karst_region far = around_origin(plan, plan->radius ? plan->radius : NEAR << lod);
        if (!keep_surface(made, &far, lod) && lod < 8)
            keep(made, roll_tile(made, &far, lod));
    }
}

static karst_checker *new_checker(void)
{
    karst_checker *checker;
    if (karst_checker_init(malloc(karst_check_size()), karst_check_size(), karst_isa_best(),
                           &checker) != KARST_OK)
        abort();
    return checker;
}

int main(void)
{
    static choice made;
    made.whole = new_checker();
    made.lacking = new_checker();
    for (int32_t i = karst_goldens[karst_golden_count - 1].case_index + 1; i < karst_case_count;
         i++) {
        made = (choice){made.whole, made.lacking, karst_salt_text(0, karst_cases[i].name)};
        if (karst_checker_load_case(made.whole, &karst_cases[i]) != KARST_OK) {
            (void)fprintf(stderr, "the case '%s' is not valid\n", karst_cases[i].name);
            return 1;
        }
        choose(&made, i);
        printf("/* %s */\n", karst_cases[i].name);
        for (const karst_tile_key *key = made.keys; key < made.keys + made.count; key++) {
            printf("{%d, {%d, %d, %d, %d}, {", i, key->lod, key->x, key->y, key->z);
            for (int stage = 0; stage < KARST_CHECK_STAGES; stage++)
                printf("%s0x%016" PRIx64, stage ? ", " : "",
                       hash_of(made.whole, *key, (karst_check_stage)stage));
            printf("}},\n");
        }
    }
    return 0;
}

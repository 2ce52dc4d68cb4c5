/* These tests check what the archetypes promise a player: that routes can be walked and hollows are
 * joined. */
#include "tests/support/probe.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/karst_query.h"
#include "core/math/hash.h"
#include "runtime/layout/layout.h"

enum {
    FEATURES_MAX = 4096
};

typedef struct listing {
    int32_t count;
    karst_feature at[FEATURES_MAX];
} listing;

static void keep_feature(void *context, int32_t strate, const karst_feature *feature)
{
    listing *all = context;
    (void)strate;
    assert_true(all->count < FEATURES_MAX);
    all->at[all->count++] = *feature;
}

/* It lives until the next call. */
static const listing *features_in(const karst_plan *plan, karst_region region)
{
    static listing all;
    all.count = 0;
    assert_int_equal(karst_describe(plan, &region, &(karst_observer){&all, keep_feature, NULL}),
                     KARST_OK);
    return &all;
}

static karst_terrain *strate_with(const char *archetype, const char *modifier, uint64_t seed)
{
    char layout[256];
    (void)snprintf(layout, sizeof layout, "strates: [{archetype: %s, modifiers: [%s%s%s]}]",
                   archetype, modifier ? "{modifier: " : "", modifier ? modifier : "",
                   modifier ? "}" : "");
    return terrain_of_text(layout, seed);
}

/* ---- Routes ---- */

typedef struct walker {
    const karst_plan *plan;
    uint64_t seed;
    int32_t ramps, island_routes;
} walker;

static void walk_route(void *context, int32_t strate, const karst_route *route)
{
    walker *on = context;
    karst_point place, lifted[64];
    const char *fault = karst_audit_route(on->plan, best_scratch(), route, &place);
    if (fault)
        fail_msg("seed %d, strate %d, %s at %d,%d,%d: %s", (int)on->seed, strate, route->kind,
                 (int)(place.x >> 8), (int)(place.y >> 8), (int)(place.z >> 8), fault);
    for (int32_t i = 0; i < route->point_count; i++)
        lifted[i] = karst_raised(route->points[i], 8 * KARST_UNIT);
    assert_non_null(karst_audit_route(on->plan, best_scratch(),
                                      &(karst_route){0, "", lifted, route->point_count}, &place));
    ++*(strcmp(route->kind, "ramp") == 0 ? &on->ramps : &on->island_routes);
}

static void every_route_can_be_walked_and_none_lifted_by_8(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < (uint64_t)test_rounds(5); seed++) {
        karst_terrain *terrain = terrain_of_preset("depths", seed);
        walker on = {terrain->plan, seed};
        karst_region region = {{-600, -600, -2000}, {600, 600, 200}};
        karst_describe(terrain->plan, &region, &(karst_observer){&on, NULL, walk_route});
        assert_true(on.ramps >= 7);
        assert_true(on.island_routes >= 3);
        free(terrain);
    }
}

static void ramps_can_be_walked_between_any_strates(void **state)
{
    (void)state;
    uint64_t random = 3;
    int32_t routes = 0;
    for (int32_t round = 0; round < test_rounds(12); round++) {
        karst_layout *layout = random_layout(&random);
        karst_terrain *terrain = terrain_of_layout(layout, (uint64_t)round);
        walker on = {terrain->plan, (uint64_t)round};
        karst_region region = {{-300, -300, -300}, {300, 300, 300}};
        if (terrain->plan->stamp_count == 0) /* A stamp may fill anything. */
            karst_describe(terrain->plan, &region, &(karst_observer){&on, NULL, walk_route});
        routes += on.ramps;
        free(terrain);
    }
    assert_true(routes > 0);
}

/* ---- Connections ---- */

static karst_point over_landing(const karst_plan *plan, int32_t strate)
{
    return (karst_point){0, 0, karst_plan_strate(plan, strate)->landing + 4 * KARST_UNIT};
}

/* Links lead toward the origin, so those of the inner features stay within the wider region. */
static int32_t expect_joined(const char *preset, const char *kind, int32_t inner, int32_t outer,
                             uint64_t seed)
{
    karst_terrain *terrain = terrain_of_preset(preset, seed);
    const karst_strate_info *strate = karst_plan_strate(terrain->plan, 0);
    karst_region region = {{-outer, -outer, strate->bottom}, {outer, outer, strate->top}};
    flood air = flood_from(terrain->plan, region, over_landing(terrain->plan, 0));
    const listing *all = features_in(terrain->plan, region);
    int32_t checked = 0;
    for (const karst_feature *at = all->at; at < all->at + all->count; at++) {
        if (strcmp(at->kind, kind) != 0 || llabs(at->center.x) >> 8 > inner ||
            llabs(at->center.y) >> 8 > inner)
            continue;
        if (!flood_reaches(&air, at->center))
            fail_msg("%s, seed %d: the %s at %d,%d,%d is cut off", preset, (int)seed, kind,
                     (int)(at->center.x >> 8), (int)(at->center.y >> 8), (int)(at->center.z >> 8));
        checked++;
    }
    free(air.voxels);
    free(terrain);
    return checked;
}

static void rooms_shafts_and_junctions_are_joined_to_the_landing(void **state)
{
    (void)state;
    int32_t checked[4] = {0};
    for (uint64_t seed = 0; seed < (uint64_t)test_rounds(1); seed++) {
        checked[0] += expect_joined("tunnels", "room", 192, 360, seed);
        checked[1] += expect_joined("underwater", "room", 192, 360, seed);
        checked[2] += expect_joined("shafts", "shaft", 120, 230, seed);
        checked[3] += expect_joined("maze", "junction", 150, 170, seed);
    }
    for (int i = 0; i < 4; i++)
        assert_true(checked[i] >= test_rounds(2));
}

static void expect_landings_joined(karst_terrain *terrain)
{
    const karst_plan *plan = terrain->plan;
    for (int32_t i = 0; i + 1 < plan->strate_count; i++) {
        karst_region region = karst_region_hull(
            plan->strates[i].passage.course,
            karst_region_around(over_landing(plan, i), over_landing(plan, i + 1), 0));
        for (int axis = 0; axis < 3; axis++) {
            region.low[axis] -= 16;
            region.high[axis] += 16;
        }
        flood air = flood_from(plan, region, over_landing(plan, i));
        assert_true(flood_reaches(&air, over_landing(plan, i + 1)));
        free(air.voxels);
    }
    free(terrain);
}

static void every_style_of_passage_joins_entrance_and_exit(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < (uint64_t)test_rounds(1); seed++) {
        expect_landings_joined(terrain_of_preset("depths", seed));
        expect_landings_joined(terrain_of_text(
            "strates: [{archetype: surface, passage: worm}, {archetype: maze, passage: spiral},"
            "{archetype: shafts, passage: cascade, gap: 40}, {archetype: plain, passage: shaft},"
            "{archetype: tunnels, passage: crack}, {archetype: crystal}]",
            seed));
    }
}

static void without_a_passage_the_seal_holds(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text("strates: [{archetype: islands, height: 160, passage: "
                                             "none}, {archetype: islands, height: 160}]",
                                             1);
    flood air = flood_from(terrain->plan, (karst_region){{-80, -80, -192}, {80, 80, 128}},
                           over_landing(terrain->plan, 0));
    assert_false(flood_reaches(&air, over_landing(terrain->plan, 1)));
    free(air.voxels);
    free(terrain);
}

static void caves_have_next_to_no_floating_crumbs(void **state)
{
    (void)state;
    static const char *const presets[] = {"tunnels", "underwater", "plain",  "crystal",
                                          "maze",    "shafts",     "surface"};
    for (int32_t round = 0; round < test_rounds(KARST_COUNT_OF(presets)); round++) {
        const char *preset = presets[round % KARST_COUNT_OF(presets)];
        karst_terrain *terrain = terrain_of_preset(preset, (uint64_t)round);
        int64_t crumbs =
            floating_rock(terrain->plan, (karst_region){{-100, -100, -40}, {100, 100, 110}});
        if (crumbs > 40) /* The region has six million voxels. */
            fail_msg("%s, seed %d: %d voxels of rock float", preset, round, (int)crumbs);
        free(terrain);
    }
}

/* ---- Modifiers and influence ---- */

static void tile_of(const karst_terrain *terrain, karst_tile_key key, int16_t *density,
                    uint8_t *materials)
{
    assert_int_equal(karst_tile_density(terrain->plan, best_scratch(), key, 0, density), KARST_OK);
    assert_int_equal(karst_tile_materials(terrain->plan, best_scratch(), key, 0, materials, NULL),
                     KARST_OK);
}

static karst_tile_key any_tile(uint64_t *random)
{
    return (karst_tile_key){0, random_between(random, -40, 40), random_between(random, -40, 40),
                            random_between(random, -2, 2)};
}

/* It counts samples that change from rock to air, or to another material. */
static int32_t visible_change(const karst_terrain *plain, const karst_terrain *modified)
{
    static int16_t density[KARST_BRICK_SAMPLES];
    static uint8_t materials[2][KARST_BRICK_SAMPLES];
    uint64_t random = 1;
    int32_t changed = 0;
    for (int32_t round = 0; round < 4000 && changed < 1000; round++) {
        karst_tile_key key = any_tile(&random);
        if (karst_tile_prove(modified->plan, best_scratch(), key))
            continue;
        tile_of(plain, key, density, materials[0]);
        tile_of(modified, key, density, materials[1]);
        for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++)
            changed += materials[0][i] != materials[1][i];
    }
    return changed;
}

static void every_modifier_shows(void **state)
{
    (void)state;
    for (int host = 0; host < 2; host++) {
        const karst_schema *archetype = karst_archetype_schema(host), *modifier;
        karst_terrain *plain = strate_with(archetype->name, NULL, 1);
        for (int32_t i = 0; (modifier = karst_modifier_schema(archetype, i)); i++) {
            /* These do what their expressions say, and test_expressions.c tries them. */
            if (strstr("reshape_ground paint", modifier->name))
                continue;
            karst_terrain *modified = strate_with(archetype->name, modifier->name, 1);
            if (visible_change(plain, modified) < 1000)
                fail_msg("%s has no visible effect on %s", modifier->name, archetype->name);
            free(modified);
        }
        free(plain);
    }
}

static bool is_influenced(const listing *all, karst_region sample)
{
    bool within = false;
    for (int32_t i = 0; i < all->count && !within; i++)
        within = karst_regions_meet(&all->at[i].influence, &sample);
    return within;
}

/* `without` is the terrain without the features, or NULL if all is then `background`. */
static void expect_changes_within_influence(karst_terrain *with, karst_terrain *without,
                                            int16_t background)
{
    static int16_t density[2][KARST_BRICK_SAMPLES];
    uint64_t random = 2;
    int32_t changed = 0;
    for (int32_t round = 0; round < test_rounds(250); round++) {
        karst_tile_key key = any_tile(&random);
        karst_box box = karst_box_of_tile(key, 1);
        karst_region region = {{box.origin[0], box.origin[1], box.origin[2]},
                               {box.origin[0] + 34, box.origin[1] + 34, box.origin[2] + 34}};
        const listing *all = features_in(with->plan, region);
        karst_tile_density(with->plan, best_scratch(), key, 0, density[0]);
        if (without)
            karst_tile_density(without->plan, best_scratch(), key, 0, density[1]);
        for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i += 7) {
            int32_t x = box.origin[0] + i % 35, y = box.origin[1] + i / 35 % 35,
                    z = box.origin[2] + i / 1225;
            if (density[0][i] == (without ? density[1][i] : background))
                continue;
            changed++;
            assert_true(is_influenced(all, (karst_region){{x, y, z}, {x, y, z}}));
        }
    }
    assert_true(changed > 0);
    free(with);
    free(without);
}

static void features_change_nothing_outside_their_influence(void **state)
{
    (void)state;
    static const char *const caves[] = {"tunnels", "underwater", "shafts", "maze"};
    static const char *const modifiers[] = {"chasm", "bridge", "ridge", "caves"};
    for (int i = 0; i < 4; i++) {
        expect_changes_within_influence(strate_with(caves[i], NULL, 1), NULL, -KARST_BRICK_LIMIT);
        expect_changes_within_influence(strate_with("surface", modifiers[i], 1),
                                        strate_with("surface", NULL, 1), 0);
    }
    expect_changes_within_influence(strate_with("islands", NULL, 1), NULL, KARST_BRICK_LIMIT);
    expect_changes_within_influence(strate_with("plain", NULL, 1),
                                    strate_with("plain, pillar_density: 0", NULL, 1), 0);
    expect_changes_within_influence(strate_with("crystal", NULL, 1),
                                    strate_with("crystal, cluster_density: 0", NULL, 1), 0);
}

static void ids_do_not_depend_on_the_region_or_on_other_strates(void **state)
{
    (void)state;
    static listing wide;
    karst_terrain *alone = terrain_of_text("strates: [{archetype: islands}]", 5);
    karst_terrain *stacked =
        terrain_of_text("strates: [{archetype: islands, passage: none}, {archetype: maze}]", 5);
    wide = *features_in(alone->plan, (karst_region){{-2000, -2000, -100}, {2000, 2000, 100}});
    const listing *narrow =
        features_in(stacked->plan, (karst_region){{100, -900, -50}, {900, 300, 100}});
    assert_true(narrow->count > 10);
    for (const karst_feature *at = narrow->at; at < narrow->at + narrow->count; at++) {
        int32_t matches = 0;
        for (int32_t i = 0; i < wide.count; i++)
            matches += wide.at[i].id == at->id &&
                       memcmp(&wide.at[i].center, &at->center, sizeof at->center) == 0;
        assert_int_equal(matches, 1);
    }
    free(alone);
    free(stacked);
}

/* It hashes what is reported, in order. */
static void mix_feature(void *hash, int32_t strate, const karst_feature *feature)
{
    *(uint64_t *)hash = karst_salt(*(uint64_t *)hash + (uint64_t)strate, feature->id);
}

static void mix_route(void *hash, int32_t strate, const karst_route *route)
{
    *(uint64_t *)hash = karst_salt(*(uint64_t *)hash - (uint64_t)strate, route->id);
}

static int32_t always(void *context)
{
    (void)context;
    return 1;
}

static void every_preset_is_described_alike_one_step_at_a_time(void **state)
{
    (void)state;
    const karst_region region = {{-300, -300, -4096}, {600, 600, 512}};
    int with_many_steps = 0;
    for (size_t i = 0; karst_preset_name(i); i++) {
        karst_terrain *terrain = terrain_of_preset(karst_preset_name(i), 1);
        uint64_t whole = 0, parts = 0;
        karst_describe(terrain->plan, &region, &(karst_observer){&whole, mix_feature, mix_route});
        int calls = 0;
        for (karst_describe_progress progress = {0}; !progress.is_done; calls++)
            assert_int_equal(
                karst_describe_resume(terrain->plan, &region,
                                      &(karst_observer){&parts, mix_feature, mix_route}, &progress,
                                      always),
                KARST_OK);
        assert_int_equal(parts, whole);
        with_many_steps += calls > 10;
        free(terrain);
    }
    assert_true(with_many_steps > 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_route_can_be_walked_and_none_lifted_by_8),
        cmocka_unit_test(ramps_can_be_walked_between_any_strates),
        cmocka_unit_test(rooms_shafts_and_junctions_are_joined_to_the_landing),
        cmocka_unit_test(every_style_of_passage_joins_entrance_and_exit),
        cmocka_unit_test(without_a_passage_the_seal_holds),
        cmocka_unit_test(caves_have_next_to_no_floating_crumbs),
        cmocka_unit_test(every_modifier_shows),
        cmocka_unit_test(every_preset_is_described_alike_one_step_at_a_time),
        cmocka_unit_test(features_change_nothing_outside_their_influence),
        cmocka_unit_test(ids_do_not_depend_on_the_region_or_on_other_strates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

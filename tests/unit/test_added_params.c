/* A parameter that is added after a release must leave old layouts their recipe and terrain id.
 *
 * This program links a later version of the archetype `noise` in place of the real one. It has two
 * more parameters, both marked `omitted_at_default`. */
#include "tests/support/edits.h"

#include <stdio.h>
#include <stdlib.h>

#include "runtime/layout/layout.h"

#define karst_op_noise released_noise
#include "core/ops/noise.c" // NOLINT(bugprone-suspicious-include)
#undef karst_op_noise

enum {
    GAIN_BOOST = KARST_COUNT_OF(params), /* Its name starts with that of a released one. */
    VARIANT
};

static karst_param later_params[VARIANT + 1] = {
    [GAIN_BOOST] = {"gain_boost", KARST_PARAM_COUNT, 1, 3, 2, "", .omitted_at_default = true},
    [VARIANT] = {"variant", KARST_PARAM_COUNT, 0, 9, 0, "", .omitted_at_default = true}};

static void prepare_later(void *state, const int32_t *values, uint64_t salt, karst_strate *strate)
{
    const int32_t boosted[] = {values[WAVELENGTH], values[OCTAVES],
                               values[GAIN] * values[GAIN_BOOST] / 2, values[STYLE]};
    prepare(state, boosted, salt + (uint64_t)values[VARIANT], strate);
}

const karst_op karst_op_noise = {
    .schema = {"noise", "", later_params, KARST_COUNT_OF(later_params)},
    .traits = KARST_HAS_WALLS,
    .state_size = sizeof(karst_noise),
    .prepare = prepare_later,
    .bound = bound,
    .eval = eval};

/* Release 0.1.0 gives these for `{strates: [{archetype: noise}]}` with seed 7. */
static const char RELEASED_ID[] = "1eaa4107603b879f59b3c29ad1543d32";
static const char RELEASED_TILE[] = "c242e0841263bced8d9afa9670022249";

static bool id_is_released(const karst_terrain *terrain)
{
    char text[KARST_HASH_TEXT_SIZE];
    return strcmp(karst_hash_text(terrain->id, text), RELEASED_ID) == 0;
}

static bool tile_is_released(const karst_terrain *terrain)
{
    karst_packed packed;
    uint8_t hash[KARST_HASH_SIZE];
    char text[KARST_HASH_TEXT_SIZE];
    assert_int_equal(
        karst_tile_pack(terrain->plan, best_scratch(), (karst_tile_key){0, 1, 1, 0}, 0, &packed),
        KARST_OK);
    karst_hash(packed.bytes, packed.size, hash);
    return strcmp(karst_hash_text(hash, text), RELEASED_TILE) == 0;
}

static void defaults_keep_the_released_id_and_tiles(void **state)
{
    (void)state;
    static const char *const layouts[] = {
        "{strates: [{archetype: noise}]}",
        "{strates: [{archetype: noise, gain_boost: 2, variant: 0}]}"};
    for (int i = 0; i < KARST_COUNT_OF(layouts); i++) {
        karst_terrain *terrain = terrain_of_text(layouts[i], 7);
        assert_true(id_is_released(terrain) && tile_is_released(terrain));
        free(terrain);
    }
}

static void other_values_reach_the_op_and_change_the_id(void **state)
{
    (void)state;
    static const char *const layouts[] = {
        "{strates: [{archetype: noise, gain_boost: 1}]}",
        "{strates: [{archetype: noise, variant: 3}]}",
        "{strates: [{archetype: noise, gain_boost: 1, variant: 3}]}"};
    for (int i = 0; i < KARST_COUNT_OF(layouts); i++) {
        karst_terrain *terrain = terrain_of_text(layouts[i], 7);
        assert_false(id_is_released(terrain) || tile_is_released(terrain));
        karst_buffer shown = {0};
        assert_int_equal(karst_layout_show(terrain->recipe, terrain->recipe_size, false, &shown,
                                           &(karst_problem){0}),
                         KARST_OK);
        assert_true(karst_buffer_append(&shown, "", 1));
        karst_terrain *again = terrain_of_text((const char *)shown.bytes, 7);
        assert_memory_equal(again->id, terrain->id, KARST_HASH_SIZE);
        karst_buffer_free(&shown);
        free(again);
        free(terrain);
    }
}

/* The archetype's line is the recipe's last, and `ending` is added to it. */
static bool is_taken(const karst_terrain *terrain, const char *ending)
{
    char recipe[1024];
    int size = snprintf(recipe, sizeof recipe, "%.*s%s\n", (int)terrain->recipe_size - 1,
                        (const char *)terrain->recipe, ending);
    return karst_plan_size(recipe, (size_t)size) > 0;
}

static void a_recipe_still_has_one_spelling(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text("{strates: [{archetype: noise}]}", 7);
    assert_true(is_taken(terrain, " gain_boost=3 variant=1"));
    assert_false(is_taken(terrain, " variant=1 gain_boost=3"));
    assert_false(is_taken(terrain, " gain_boost=2"));
    assert_false(is_taken(terrain, " variant=0"));
    assert_false(is_taken(terrain, " variant=10"));
    free(terrain);
}

int main(void)
{
    memcpy(later_params, params, sizeof params);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_keep_the_released_id_and_tiles),
        cmocka_unit_test(other_values_reach_the_op_and_change_the_id),
        cmocka_unit_test(a_recipe_still_has_one_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

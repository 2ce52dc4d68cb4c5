/* The corpus passes, and would notice a change to anything that the core can do. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "core/check/corpus.h"
#include "core/field/settings.h"
#include "runtime/layout/layout.h"
#include "tests/support/world.h"

static void *memory;
static karst_checker *checker;

static int set_up(void **state)
{
    (void)state;
    memory = malloc(karst_check_size());
    return karst_checker_init(memory, karst_check_size(), karst_isa_best(), &checker);
}

static int tear_down(void **state)
{
    (void)state;
    free(memory);
    return 0;
}

static void passes_in_dirty_memory(void **state)
{
    (void)state;
    size_t size = karst_check_size();
    uint8_t *dirty = memset(malloc(size + 1), 0xa5, size + 1);
    const karst_self_test_result *result;
    uint64_t fingerprint;
    assert_int_equal(karst_self_test(dirty + 1, size, karst_isa_best(), &result), KARST_OK);
    uint32_t hashes = 0;
    for (int32_t i = 0; i < karst_golden_count * KARST_CHECK_STAGES; i++) {
        bool has_hash = karst_goldens[i / KARST_CHECK_STAGES].hashes[i % KARST_CHECK_STAGES] != 0;
        assert_true(has_hash || i % KARST_CHECK_STAGES > KARST_CHECK_FEATURES);
        hashes += has_hash;
    }
    assert_int_equal(result->checked, hashes);
    assert_int_equal(karst_core_fingerprint(dirty, size, KARST_ISA_BASELINE, &fingerprint),
                     KARST_OK);
    assert_int_equal(fingerprint, KARST_FINGERPRINT);
    assert_int_equal(karst_self_test(dirty, size - 1, 0, NULL), KARST_ERR_NO_MEMORY);
    assert_int_equal(karst_self_test(dirty, size, KARST_ISA_COUNT, NULL), KARST_ERR_UNSUPPORTED);
    free(dirty);
}

static bool a_golden_fails(int32_t index)
{
    static const karst_check_stage stages[] = {KARST_CHECK_PACKED, KARST_CHECK_PROPS};
    for (int32_t i = 0; i < karst_golden_count * 2; i++) {
        const karst_golden *golden = &karst_goldens[i / 2];
        if (golden->case_index != index)
            continue;
        assert_int_equal(karst_checker_make(checker, golden->key, stages[i % 2], &checker->values),
                         KARST_OK);
        if (karst_values_hash(&checker->values) != golden->hashes[stages[i % 2]])
            return true;
    }
    return false;
}

/* It gives NULL for a case that is no preset. */
static const char *preset_of(const karst_case *world)
{
    size_t length = strlen(KARST_PRESET_CASE);
    return strncmp(world->name, KARST_PRESET_CASE, length) == 0 ? world->name + length : NULL;
}

static void every_line_and_stroke_counts(void **state)
{
    (void)state;
    for (int32_t i = 0; i < karst_case_count; i++) {
        const karst_case *world = &karst_cases[i];
        if (preset_of(world))
            continue;
        karst_layout *layout = &checker->layout;
        for (int32_t gone = 0;
             karst_short_recipe_read(world->short_recipe, layout) && gone < layout->line_count;
             gone++) {
            karst_line *line = &layout->lines[gone];
            if (line->kind >= KARST_LINE_ASSET)
                continue;
            memmove(line, line + 1, (size_t)(--layout->line_count - gone) * sizeof *line);
            if (karst_checker_build(checker, world) == KARST_OK && !a_golden_fails(i))
                fail_msg("no golden of '%s' needs its line %d", world->name, gone + 1);
        }
        for (uint32_t gone = 0; gone < world->stroke_count; gone++) {
            karst_stroke2 others[32];
            karst_case less = {world->name, world->seed, world->short_recipe, others};
            for (uint32_t j = 0; j < world->stroke_count; j++)
                if (j != gone)
                    others[less.stroke_count++] = world->strokes[j];
            assert_int_equal(karst_checker_load_case(checker, &less), KARST_OK);
            if (!a_golden_fails(i))
                fail_msg("no golden of '%s' needs its stroke %u", world->name, gone + 1);
        }
    }
}

/* `param` is -1 for any use of the table. */
static bool is_used(const karst_schema *schema, int32_t param, int32_t value)
{
    const karst_layout *layout = &checker->layout;
    for (int32_t i = 0; i < karst_case_count; i++) {
        assert_true(karst_short_recipe_read(karst_cases[i].short_recipe, &checker->layout));
        for (const karst_line *line = layout->lines; line < layout->lines + layout->line_count;
             line++)
            if (line->node.schema == schema && (param < 0 || line->node.values[param] == value))
                return true;
    }
    return false;
}

static void expect_every_choice(const karst_schema *schema)
{
    for (int32_t i = 0; schema && i < schema->param_count; i++) {
        const karst_param *param = &schema->params[i];
        for (int32_t value = param->min; param->unit == KARST_PARAM_CHOICE && value <= param->max;
             value++)
            if (!is_used(schema, i, value))
                fail_msg("no case has '%s'", param->choices[value]);
    }
}

static void it_has_every_op_and_choice(void **state)
{
    (void)state;
    const karst_schema *archetype, *modifier;
    for (int32_t i = 0; (archetype = karst_archetype_schema(i)); i++) {
        assert_true(is_used(archetype, -1, 0));
        for (int32_t j = 0; (modifier = karst_modifier_schema(archetype, j)); j++)
            if (!is_used(modifier, -1, 0))
                fail_msg("no case has the modifier '%s' of '%s'", modifier->name, archetype->name);
    }
    for (int32_t i = 0; karst_step_schema(i); i++) {
        if (!is_used(karst_step_schema(i), -1, 0))
            fail_msg("no case has the step '%s'", karst_step_schema(i)->name);
        expect_every_choice(karst_step_schema(i));
    }
    for (int kind = 0; kind < KARST_LINE_KINDS; kind++)
        expect_every_choice(karst_line_rules[kind].schema);
}

static void its_assets_have_their_true_hashes(void **state)
{
    (void)state;
    int32_t wrong = 0;
    karst_checker_make_assets(checker);
    for (int32_t i = 0; i < KARST_CASE_ASSETS; i++) {
        const karst_asset *asset = &checker->assets[i];
        assert_in_range(asset->size, 1, KARST_CASE_ASSET_BYTES);
        assert_int_equal(karst_asset_check(asset->bytes, asset->size), asset->kind);
        uint8_t hash[KARST_ASSET_HASH_SIZE];
        char text[2 * sizeof hash + 1];
        crypto_generichash(hash, sizeof hash, asset->bytes, asset->size, NULL, 0);
        if (memcmp(hash, asset->hash, sizeof hash) != 0) {
            print_error("the hash of '%s' is %s\n", karst_case_assets[i].name,
                        sodium_bin2hex(text, sizeof text, hash, sizeof hash));
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

static void its_presets_are_those_that_users_get(void **state)
{
    (void)state;
    int32_t count = 0;
    for (const karst_case *world = karst_cases; world < karst_cases + karst_case_count; world++) {
        if (!preset_of(world))
            continue;
        karst_buffer recipe = {0};
        assert_int_equal(karst_preset_compile(preset_of(world), &recipe, &(karst_problem){0}),
                         KARST_OK);
        assert_int_equal(karst_checker_load_case(checker, world), KARST_OK);
        if (recipe.size != checker->recipe_size ||
            memcmp(recipe.bytes, checker->recipe, recipe.size) != 0)
            fail_msg("the preset has changed; unless it is released, run `make goldens FROM=%s`",
                     world->name);
        karst_buffer_free(&recipe);
        count++;
    }
    assert_int_equal(count, 3);
}

/* The first value of both stages is 0 where all is dry. */
static void its_waters_are_seen(void **state)
{
    (void)state;
    int32_t seen[2] = {0};
    for (const karst_golden *row = karst_goldens; row < karst_goldens + karst_golden_count; row++) {
        if (strcmp(karst_cases[row->case_index].name, "splines") != 0)
            continue;
        assert_int_equal(karst_checker_load_case(checker, &karst_cases[row->case_index]), KARST_OK);
        for (int i = 0; i < 2; i++) {
            assert_int_equal(
                karst_checker_make(checker, row->key, KARST_CHECK_WATER + i, &checker->values),
                KARST_OK);
            seen[i] += checker->values.at[0] != 0;
        }
    }
    assert_true(seen[0] >= 5 && seen[1] >= 2);
}

static void it_has_every_brush_lod_and_corner(void **state)
{
    (void)state;
    uint32_t brushes = 0, ops = 0, shapes = 0, lods = 0, corners = 0;
    for (int32_t i = 0; i < karst_case_count; i++) {
        for (uint32_t j = 0; j < karst_cases[i].stroke_count; j++) {
            const karst_stroke2 *stroke = &karst_cases[i].strokes[j];
            if (stroke->rules == 1) {
                brushes |= 1U << ((stroke->op - 1) * KARST_CAPSULE + stroke->shape - 1);
            } else {
                ops |= 1U << (stroke->op - 1);
                shapes |= 1U << (stroke->shape - 1);
            }
        }
    }
    assert_int_equal(ops, (1 << KARST_CLEAR) - 1);
    assert_int_equal(shapes, (1 << KARST_CONE) - 1);
    for (int32_t i = 0; i < karst_golden_count; i++) {
        karst_tile_key key = karst_goldens[i].key;
        lods |= 1U << key.lod;
        if (karst_min(karst_abs(key.x), karst_abs(key.y)) >= karst_tile_limit(0) - 1)
            corners |= 1U << ((key.x > 0) + 2 * (key.y > 0));
    }
    assert_int_equal(brushes, (1 << KARST_RESTORE * KARST_CAPSULE) - 1);
    assert_int_equal(lods, (2 << KARST_LOD_MAX) - 1);
    assert_int_equal(corners, 15);
    assert_int_equal(karst_goldens[karst_golden_count - 1].case_index, karst_case_count - 1);
}

static void its_paths_have_points(void **state)
{
    (void)state;
    int32_t least = INT32_MAX, most = 0;
    for (const karst_golden *row = karst_goldens; row < karst_goldens + karst_golden_count; row++) {
        if (row->hashes[KARST_CHECK_PATHS] == 0)
            continue;
        assert_int_equal(karst_checker_load_case(checker, &karst_cases[row->case_index]), KARST_OK);
        assert_int_equal(karst_checker_make(checker, row->key, KARST_CHECK_PATHS, &checker->values),
                         KARST_OK);
        least = karst_min(least, checker->values.count);
        most = karst_max(most, checker->values.count);
    }
    assert_true(most >= least + 6 * 8); /* A point is six values. */
}

static void a_hash_locates_one_wrong_value(void **state)
{
    (void)state;
    karst_values *values = &checker->values;
    uint64_t random = 6;
    for (int32_t round = 0; round < test_rounds(20); round++) {
        values->count = random_between(&random, 2, 5000);
        for (int32_t i = 0; i < values->count; i++)
            values->at[i] = (int32_t)random_bits(&random);
        uint64_t hash = karst_values_hash(values);
        int32_t at = random_between(&random, 1, values->count - 1), right = values->at[at], found;
        assert_int_equal(karst_values_locate(values, hash, &found), -1);
        values->at[at] ^= (int32_t)(1U << round % 32);
        assert_int_equal(karst_values_locate(values, hash, &found), at);
        assert_int_equal(found, right);
        values->at[0] ^= 1;
        assert_int_equal(karst_values_locate(values, hash, &found), -1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_in_dirty_memory),
        cmocka_unit_test(every_line_and_stroke_counts),
        cmocka_unit_test(it_has_every_op_and_choice),
        cmocka_unit_test(it_has_every_brush_lod_and_corner),
        cmocka_unit_test(its_assets_have_their_true_hashes),
        cmocka_unit_test(its_presets_are_those_that_users_get),
        cmocka_unit_test(its_waters_are_seen),
        cmocka_unit_test(its_paths_have_points),
        cmocka_unit_test(a_hash_locates_one_wrong_value),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}

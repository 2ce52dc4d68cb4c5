/* Recipes have one spelling, and plans refuse anything else. */
#include "tests/support/world.h"

#include <stdlib.h>
#include <string.h>

static karst_layout reread;

/* A recipe that is taken at all must be the one that its layout writes. */
static bool taken_as_canonical(const uint8_t *recipe, size_t size)
{
    static uint8_t again[1 << 16];
    uint8_t *copy = memcpy(malloc(size + !size), recipe, size);
    bool taken = karst_recipe_read(copy, size, &reread) == KARST_OK;
    assert_int_equal(karst_plan_size(copy, size) > 0, taken);
    free(copy);
    if (taken) {
        assert_int_equal(karst_recipe_write(&reread, again, sizeof again), size);
        assert_memory_equal(again, recipe, size);
    }
    return taken;
}

static void only_canonical_bytes_are_taken(void **state)
{
    (void)state;
    static const char likely[] = "0123456789- =\na";
    static uint8_t recipe[1 << 16];
    uint64_t random = 1;
    for (int32_t round = 0; round < test_rounds(10); round++) {
        size_t size = karst_recipe_write(random_layout(&random), recipe, sizeof recipe);
        assert_true(taken_as_canonical(recipe, size));
        for (size_t at = 0; at < size; at++) {
            assert_true(!taken_as_canonical(recipe, at) || recipe[at - 1] == '\n');
            uint8_t kept = recipe[at];
            recipe[at] = (uint8_t)likely[random_between(&random, 0, sizeof likely - 1)];
            taken_as_canonical(recipe, size);
            recipe[at] = kept;
        }
    }
}

static void values_out_of_range_and_repeated_names_are_refused(void **state)
{
    (void)state;
    static uint8_t recipe[1 << 16];
    uint64_t random = 2;
    karst_layout *layout = random_layout_of(&random, karst_archetype_schema(0));
    karst_line *strate = layout->lines;
    while (strate->kind != KARST_LINE_STRATE)
        strate++;
    karst_node *node = &strate[1].node;
    for (int32_t i = 0; i < 2 * node->schema->param_count; i++) {
        const karst_param *param = &node->schema->params[i / 2];
        int32_t kept = node->values[i / 2];
        node->values[i / 2] = i % 2 ? param->max + 1 : param->min - 1;
        assert_false(taken_as_canonical(recipe, karst_recipe_write(layout, recipe, sizeof recipe)));
        node->values[i / 2] = kept;
    }
    int32_t count;
    assert_int_equal(karst_recipe_to_lines(recipe,
                                           karst_recipe_write(layout, recipe, sizeof recipe),
                                           reread.lines, layout->line_count - 1, &count),
                     KARST_ERR_TOO_LARGE);
    karst_line *second = memcpy(&layout->lines[layout->line_count], strate, 2 * sizeof *strate);
    layout->line_count += 2;
    assert_false(taken_as_canonical(recipe, karst_recipe_write(layout, recipe, sizeof recipe)));
    second->name[0] = 'x';
    assert_true(taken_as_canonical(recipe, karst_recipe_write(layout, recipe, sizeof recipe)));
}

static void a_plan_fits_its_stated_size_at_any_alignment(void **state)
{
    (void)state;
    uint64_t random = 3;
    karst_terrain *terrain = terrain_of_layout(random_layout(&random), 1);
    size_t size = karst_plan_size(terrain->recipe, terrain->recipe_size);
    for (size_t skew = 0; skew < KARST_ALIGNMENT; skew++) {
        uint8_t *memory = malloc(skew + size);
        const karst_plan *plan = NULL;
        assert_int_equal(karst_plan_init(memory + skew, size - 1, 1, terrain->recipe,
                                         terrain->recipe_size, &plan),
                         KARST_ERR_NO_MEMORY);
        assert_int_equal(
            karst_plan_init(memory + skew, size, 1, terrain->recipe, terrain->recipe_size, &plan),
            KARST_OK);
        free(memory);
    }
    free(terrain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_canonical_bytes_are_taken),
        cmocka_unit_test(values_out_of_range_and_repeated_names_are_refused),
        cmocka_unit_test(a_plan_fits_its_stated_size_at_any_alignment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* These tests check what holds for every op: bounds, and independence of the box and the
 * instruction set. An archetype's name as the argument narrows it to that one and its modifiers. */
#include "tests/support/probe.h"

#include <stdlib.h>
#include <string.h>

#include "core/field/settings.h"

static const char *only;

static karst_box box_within(uint64_t *random, const karst_strate_info *strate)
{
    karst_box box = random_box(random, karst_max(random_between(random, -10, KARST_LOD_MAX), 0));
    if (random_between(random, 0, 15) > 0)
        box.origin[2] = (random_between(random, strate->bottom - 16, strate->top + 16) >> box.lod) -
                        box.size[2] / 2;
    return box;
}

/* It looks harder where there may be a surface. */
static int32_t check_layout(const karst_layout *layout, uint64_t *random, int32_t boxes)
{
    karst_terrain *terrain = terrain_of_layout(layout, random_bits(random));
    int32_t surfaces = 0;
    for (int32_t i = 0; i < boxes; i++) {
        int32_t index = random_between(random, 0, terrain->plan->strate_count - 1);
        karst_box box;
        karst_interval bound = {0, 0};
        for (int32_t tries = i % 2 ? 12 : 1; tries > 0 && (bound.low >= 0 || bound.high < 0);
             tries--) {
            box = box_within(random, karst_plan_strate(terrain->plan, index));
            bound = karst_field_bound(terrain->plan, best_scratch(), &box);
        }
        surfaces += expect_parts_agree(terrain->plan, &box, random);
    }
    free(terrain);
    return surfaces;
}

static void for_each_archetype(void (*check)(const karst_schema *archetype, uint64_t *random))
{
    for (int32_t i = 0; karst_archetype_schema(i); i++) {
        uint64_t random = 1;
        if (!only || strcmp(only, karst_archetype_schema(i)->name) == 0)
            check(karst_archetype_schema(i), &random);
    }
}

static void check_random_layouts(const karst_schema *archetype, uint64_t *random)
{
    int32_t surfaces = 0;
    for (int32_t round = 0; round < test_rounds(24); round++)
        surfaces += check_layout(random_layout_of(random, archetype), random, 6);
    assert_true(surfaces >= 10);
}

static void random_strates_keep_their_bounds_however_a_box_is_split(void **state)
{
    (void)state;
    for_each_archetype(check_random_layouts);
}

static void add_default(karst_layout *layout, karst_line_kind kind, const karst_schema *schema)
{
    layout->lines[layout->line_count++] = (karst_line){kind, "a", karst_node_default(schema)};
}

static void check_last_line_at_its_ends(karst_layout *layout, uint64_t *random)
{
    karst_node *node = &layout->lines[layout->line_count - 1].node;
    const karst_schema *schema = node->schema;
    for (int32_t i = 0; i < 2 * schema->param_count; i++) {
        const karst_param *param = &schema->params[i / 2];
        node->values[i / 2] =
            i % 2 && param->unit != KARST_PARAM_MATERIAL ? param->max : param->min;
        if (!schema->check || !schema->check(node->values, 256))
            check_layout(layout, random, test_rounds(2));
        node->values[i / 2] = param->fallback;
    }
}

/* Each modifier is tried on the first archetype that it suits, unless the run is narrowed. */
static bool is_first_host(const karst_schema *archetype, const karst_schema *modifier)
{
    for (int32_t i = 0; !only && karst_archetype_schema(i) != archetype; i++)
        if ((karst_op_of(modifier)->traits & ~karst_op_of(karst_archetype_schema(i))->traits) == 0)
            return false;
    return true;
}

static void check_ends(const karst_schema *archetype, uint64_t *random)
{
    static karst_layout layout;
    layout.line_count = 0;
    add_default(&layout, KARST_LINE_WORLD, &karst_world_schema);
    add_default(&layout, KARST_LINE_STRATE, &karst_strate_schema);
    add_default(&layout, KARST_LINE_ARCHETYPE, archetype);
    check_last_line_at_its_ends(&layout, random);
    for (int32_t i = 0; karst_modifier_schema(archetype, i); i++) {
        layout.line_count = 3;
        add_default(&layout, KARST_LINE_MODIFIER, karst_modifier_schema(archetype, i));
        if (is_first_host(archetype, karst_modifier_schema(archetype, i)))
            check_last_line_at_its_ends(&layout, random);
    }
}

static void so_does_every_parameter_at_its_minimum_and_maximum(void **state)
{
    (void)state;
    for_each_archetype(check_ends);
}

static void so_do_random_stacks(void **state)
{
    (void)state;
    uint64_t random = 2;
    int32_t surfaces = 0;
    for (int32_t round = 0; round < test_rounds(60); round++)
        surfaces += check_layout(random_layout(&random), &random, 6);
    assert_true(surfaces >= 40);
}

int main(int argc, char **argv)
{
    only = argc > 1 ? argv[1] : NULL;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_strates_keep_their_bounds_however_a_box_is_split),
        cmocka_unit_test(so_does_every_parameter_at_its_minimum_and_maximum),
        cmocka_unit_test(so_do_random_stacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

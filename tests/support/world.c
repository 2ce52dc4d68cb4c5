#include "tests/support/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/field/settings.h"
#include "core/math/hash.h"
#include "runtime/layout/layout.h"

int32_t test_rounds(int32_t quick)
{
    const char *full = getenv("KARST_TEST_FULL");
    return full && strcmp(full, "1") == 0 ? 20 * quick : quick;
}

uint64_t random_bits(uint64_t *state)
{
    return karst_salt(0, ++*state);
}

int32_t random_between(uint64_t *state, int32_t low, int32_t high)
{
    return (int32_t)(low + (int64_t)(random_bits(state) % (uint64_t)((int64_t)high - low + 1)));
}

karst_box random_box(uint64_t *state, int32_t lod)
{
    karst_box box = {.lod = lod};
    int32_t edge = KARST_WORLD_EDGE >> lod;
    for (int axis = 0; axis < 3; axis++) {
        box.size[axis] = karst_min(random_between(state, 1, 45), KARST_BOX_MAX);
        int32_t choices[] = {random_between(state, -300, 300),
                             random_between(state, -edge, edge - KARST_BOX_MAX), -edge - 1,
                             edge + 2 - box.size[axis]};
        box.origin[axis] = choices[random_between(state, 0, 5) % 4];
    }
    return box;
}

/* Asking the processor what it has is slow in a virtual machine, so that is done once. */
karst_scratch *scratch_for(karst_isa isa)
{
    static void *memory[KARST_ISA_COUNT];
    static karst_scratch *scratches[KARST_ISA_COUNT], fresh[KARST_ISA_COUNT];
    if (!memory[isa]) {
        memory[isa] = malloc(karst_scratch_size());
        scratches[isa] = karst_scratch_init(memory[isa], karst_scratch_size(), isa);
        fresh[isa] = scratches[isa] ? *scratches[isa] : fresh[isa];
    }
    if (scratches[isa])
        *scratches[isa] = fresh[isa];
    return scratches[isa];
}

karst_scratch *best_scratch(void)
{
    static karst_isa best = -1;
    best = best < 0 ? karst_isa_best() : best;
    return scratch_for(best);
}

static karst_terrain *terrain_of_recipe(karst_status status, karst_buffer *recipe, uint64_t seed,
                                        karst_problem *problem)
{
    karst_terrain *terrain =
        status == KARST_OK ? karst_terrain_new(seed, recipe->bytes, recipe->size, problem) : NULL;
    karst_buffer_free(recipe);
    if (!terrain) {
        fail_msg("%s", problem->message);
        abort();
    }
    return terrain;
}

karst_terrain *terrain_of_preset(const char *name, uint64_t seed)
{
    karst_buffer recipe = {0};
    karst_problem problem;
    karst_status status = karst_preset_compile(name, &recipe, &problem);
    return terrain_of_recipe(status, &recipe, seed, &problem);
}

karst_terrain *terrain_of_text(const char *layout, uint64_t seed)
{
    karst_buffer recipe = {0};
    karst_problem problem;
    karst_status status = karst_layout_compile("test", layout, strlen(layout), &recipe, &problem);
    return terrain_of_recipe(status, &recipe, seed, &problem);
}

karst_terrain *terrain_of_layout(const karst_layout *layout, uint64_t seed)
{
    karst_buffer recipe = {0};
    karst_problem problem;
    assert_non_null(karst_buffer_reserve(&recipe, karst_recipe_write(layout, NULL, 0)));
    recipe.size = karst_recipe_write(layout, recipe.bytes, recipe.capacity);
    return terrain_of_recipe(KARST_OK, &recipe, seed, &problem);
}

void expect_layout_fault(const void *layout, size_t size, const char *message)
{
    karst_buffer recipe = {0};
    karst_problem problem = {KARST_OK};
    assert_int_equal(karst_layout_compile("f", layout, size, &recipe, &problem),
                     KARST_ERR_BAD_LAYOUT);
    if (!strstr(problem.message, message))
        fail_msg("expected \"%s\" in \"%s\"", message, problem.message);
}

static karst_node random_node(uint64_t *state, const karst_schema *schema)
{
    karst_node node = karst_node_default(schema);
    int32_t one_in = random_between(state, 1, 8);
    for (int32_t i = 0; i < schema->param_count; i++) {
        const karst_param *param = &schema->params[i];
        /* Whether these make a plan depends on more than their line, so test_stamps.c has them. */
        if (param->omitted_at_default && schema == karst_line_rule_of(KARST_LINE_STAMP)->schema)
            continue;
        int32_t max = param->unit == KARST_PARAM_MATERIAL ? KARST_MATERIAL_END - 1 : param->max;
        max = param->unit == KARST_PARAM_BIOME ? 0 : max;
        int32_t choices[] = {param->min, max, random_between(state, param->min, max)};
        if (random_between(state, 1, one_in) == 1)
            node.values[i] = choices[random_between(state, 0, 2)];
    }
    return node;
}

/* False if the table takes nothing that was tried, as in a strate that is too low for it. */
static bool add_line(uint64_t *state, karst_layout *layout, karst_line_kind kind,
                     const karst_schema *schema, int32_t height)
{
    karst_line *line = &layout->lines[layout->line_count];
    *line = (karst_line){.kind = kind};
    (void)snprintf(line->name, sizeof line->name, "name-%d", layout->line_count);
    for (int32_t attempt = 0; attempt < 50; attempt++) {
        line->node = random_node(state, schema);
        if (!schema->check || !schema->check(line->node.values, height)) {
            layout->line_count++;
            return true;
        }
    }
    return false;
}

static const karst_schema *random_op(uint64_t *state, const karst_schema *host)
{
    int32_t count = 0;
    while (host ? karst_modifier_schema(host, count) : karst_archetype_schema(count))
        count++;
    int32_t index = random_between(state, 0, karst_max(count - 1, 0));
    return host ? karst_modifier_schema(host, index) : karst_archetype_schema(index);
}

static void add_strate(uint64_t *state, karst_layout *layout, const karst_schema *archetype)
{
    int32_t first = layout->line_count;
    int32_t height = 0;
    do {
        layout->line_count = first;
        assert_true(add_line(state, layout, KARST_LINE_STRATE, &karst_strate_schema, 0));
        height = layout->lines[first].node.values[KARST_STRATE_HEIGHT];
    } while (!add_line(state, layout, KARST_LINE_ARCHETYPE, archetype, height));
    for (int kind = KARST_LINE_MODIFIER; kind <= KARST_LINE_PROP; kind++) {
        for (int32_t count = random_between(state, -1, 3); count > 0; count--) {
            const karst_schema *schema = karst_line_rules[kind].schema;
            schema = schema ? schema : random_op(state, archetype);
            if (schema)
                add_line(state, layout, (karst_line_kind)kind, schema, height);
        }
    }
}

karst_layout *random_layout_of(uint64_t *state, const karst_schema *archetype)
{
    static karst_layout layout;
    layout.line_count = 0;
    assert_true(add_line(state, &layout, KARST_LINE_WORLD, &karst_world_schema, 0));
    for (int kind = KARST_LINE_WORLD + 1; kind < KARST_LINE_STRATE; kind++)
        for (int32_t count = random_between(state, -2, 2); count > 0; count--)
            add_line(state, &layout, (karst_line_kind)kind, karst_line_rules[kind].schema, 0);
    const int32_t *first = layout.lines[layout.line_count].node.values;
    for (int32_t count = archetype ? 1 : random_between(state, 1, 4); count > 0; count--)
        add_strate(state, &layout, archetype ? archetype : random_op(state, NULL));
    layout.lines[0].node.values[KARST_WORLD_TOP] =
        archetype ? first[KARST_STRATE_HEIGHT] / 2 : random_between(state, 0, 400);
    return &layout;
}

karst_layout *random_layout(uint64_t *state)
{
    return random_layout_of(state, NULL);
}

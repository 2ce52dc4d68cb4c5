#include "tests/support/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/math/hash.h"
#include "proto/layout/layout.h"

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

karst_scratch *scratch_for(karst_isa isa)
{
    static void *memory[KARST_ISA_COUNT];
    if (!memory[isa])
        memory[isa] = malloc(karst_scratch_size());
    return karst_scratch_init(memory[isa], karst_scratch_size(), isa);
}

karst_scratch *best_scratch(void)
{
    return scratch_for(karst_isa_best());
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

static karst_node random_node(uint64_t *state, const karst_schema *schema)
{
    karst_node node = karst_node_default(schema);
    int32_t one_in = random_between(state, 1, 6);
    for (int32_t i = 0; i < schema->param_count; i++) {
        const karst_param *param = &schema->params[i];
        int32_t choices[] = {param->min, param->max, random_between(state, param->min, param->max)};
        if (random_between(state, 1, one_in) == 1)
            node.values[i] = choices[random_between(state, 0, 2)];
    }
    return node;
}

karst_layout *random_layout(uint64_t *state)
{
    static karst_layout layout;
    int32_t archetypes = 0;
    while (karst_archetype_schema(archetypes))
        archetypes++;
    layout.world = random_node(state, karst_world_schema());
    layout.world.values[0] = random_between(state, 0, 400); /* Its top. */
    layout.strate_count = random_between(state, 1, 4);
    for (int32_t i = 0; i < layout.strate_count; i++) {
        karst_layout_strate *strate = &layout.strates[i];
        (void)snprintf(strate->name, sizeof strate->name, "strate-%d", i);
        strate->settings = random_node(state, karst_strate_schema());
        strate->archetype =
            random_node(state, karst_archetype_schema(random_between(state, 0, archetypes - 1)));
    }
    return &layout;
}

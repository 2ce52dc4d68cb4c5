/* This file lists the kinds of step, and has those that compute nothing. */
#include <string.h>

#include "core/program/step.h"

// clang-format off
#define COMPUTING_STEPS(X) \
    X(add) X(subtract) X(multiply) X(divide) X(min) X(max) X(abs) X(floor) X(sqrt) X(length) \
    X(mix) X(ease) X(smooth_min) X(sin) X(noise2) X(noise3) X(cells2) X(cells3) X(gullies) \
    X(image)
// clang-format on

#define DECLARE_STEP(name) extern const karst_step_kind karst_step_##name;
#define STEP_ADDRESS(name) &karst_step_##name,

COMPUTING_STEPS(DECLARE_STEP)

const karst_step_kind karst_input_steps[KARST_INPUTS] = {
    [KARST_INPUT_X] = {{"x"}},
    [KARST_INPUT_Y] = {{"y"}},
    [KARST_INPUT_Z] = {{"z"}},
    [KARST_INPUT_GROUND] = {{"ground"}},
    [KARST_INPUT_DENSITY] = {{"density"}},
    [KARST_INPUT_DEPTH] = {{"depth"}},
    [KARST_INPUT_SLOPE] = {{"slope"}},
};

static const karst_param number_params[] = {
    {"whole", KARST_PARAM_COUNT, -KARST_VALUE_WHOLE_MAX, KARST_VALUE_WHOLE_MAX, 0},
    {"fraction", KARST_PARAM_COUNT, 0, KARST_VALUE_FRACTION, 0, .omitted_at_default = 1},
};

static void prepare_number(void *state, const int32_t *values, uint64_t salt)
{
    (void)salt;
    *(int64_t *)state = karst_value_saturate(karst_value_of_voxels(values[0]) + values[1]);
}

static karst_span bound_number(const karst_step_scope *scope)
{
    const int64_t *value = scope->state;
    return (karst_span){*value, *value};
}

KARST_STEP_FORMULA(run_number, *(const int64_t *)scope->state)

const karst_step_kind karst_step_number = {KARST_STEP_SCHEMA("number", number_params),
                                           .state_size = sizeof(int64_t), .prepare = prepare_number,
                                           .bound = bound_number, .run = run_number};

/* It ends an expression in a recipe, and is not kept in the plan. */
const karst_step_kind karst_step_result = {{"result"}};

const karst_schema *karst_step_schema(int32_t index)
{
    static const karst_step_kind *const others[] = {&karst_step_number, &karst_step_result,
                                                    COMPUTING_STEPS(STEP_ADDRESS)};
    const int32_t other_count = (int32_t)(sizeof others / sizeof(const karst_step_kind *));
    if (index < 0 || index >= KARST_INPUTS + other_count)
        return NULL;
    return index < KARST_INPUTS ? &karst_input_steps[index].schema
                                : &others[index - KARST_INPUTS]->schema;
}

const karst_schema *karst_step_named(const char *name)
{
    for (int32_t i = 0;; i++) {
        const karst_schema *schema = karst_step_schema(i);
        if (!schema || strcmp(schema->name, name) == 0)
            return schema;
    }
}

karst_input karst_input_of(const karst_step_kind *kind)
{
    int input = 0;
    while (input < KARST_INPUTS && kind != &karst_input_steps[input])
        input++;
    return (karst_input)input;
}

int32_t karst_operand_count(const karst_schema *schema)
{
    int32_t count = 0;
    while (count < schema->param_count && schema->params[count].unit == KARST_PARAM_STEP)
        count++;
    return count;
}

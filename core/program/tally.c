#include "core/program/tally.h"

#include <string.h>

#include "core/program/program.h"

enum {
    SLICES = KARST_BOX_MAX,
    OF_COLUMN = 1 << KARST_INPUT_X | 1 << KARST_INPUT_Y | 1 << KARST_INPUT_GROUND
};

void karst_tally_start(karst_tally *tally)
{
    tally->needs = (karst_expression_needs){0};
    tally->count = tally->lattices = 0;
}

static int32_t octaves_of(const karst_node *step)
{
    for (int32_t i = 0; i < step->schema->param_count; i++)
        if (strcmp(step->schema->params[i].name, "octaves") == 0)
            return step->values[i];
    return 1;
}

void karst_tally_add(karst_tally *tally, const karst_node *step)
{
    const karst_step_kind *kind = karst_step_kind_of(step->schema);
    karst_input input = karst_input_of(kind);
    uint32_t inputs = input < KARST_INPUTS ? 1U << input : 0;
    bool is_on_lattice = kind->on_lattice && tally->lattices++ < KARST_LATTICE_STEPS_MAX;
    for (int32_t i = 0; i < karst_operand_count(step->schema); i++) {
        int32_t operand = step->values[i] - 1;
        inputs |= tally->inputs[operand];
        is_on_lattice &= tally->is_input[operand] && tally->inputs[operand] == 1U << i;
    }
    tally->inputs[tally->count] = (uint8_t)inputs;
    tally->is_input[tally->count++] = input < KARST_INPUTS;
    bool fills_box = inputs & ~(uint32_t)OF_COLUMN && inputs != 1U << KARST_INPUT_Z;
    tally->needs.inputs |= inputs;
    tally->needs.grid_cost += (is_on_lattice ? kind->lattice_cost : kind->cost) * octaves_of(step) *
                              (fills_box ? SLICES : 1);
    tally->needs.scattered_cost += kind->cost * octaves_of(step) * SLICES;
}

int32_t karst_needs_cost(karst_expression_needs needs, const karst_param *use)
{
    uint32_t offered = 0;
    for (const char *const *name = use->choices; *name; name++)
        offered |= 1U << karst_input_of(karst_step_kind_of(karst_step_named(*name)));
    if (needs.inputs & ~offered)
        return -1;
    /* Only the choice of materials knows depths, and it looks at solid samples alone. */
    return offered >> KARST_INPUT_DEPTH & 1 ? needs.scattered_cost : needs.grid_cost;
}

int32_t karst_expression_cost(const karst_line *steps, int32_t count, const karst_param *use)
{
    karst_tally tally;
    karst_tally_start(&tally);
    for (int32_t i = 0; i < count; i++)
        karst_tally_add(&tally, &steps[i].node);
    return karst_needs_cost(tally.needs, use);
}

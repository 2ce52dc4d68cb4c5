/* Prints core/check/preset_cases.inc: the presets that are cases of the corpus, as short recipes.
 * The core cannot read their YAML. */
#include <stdio.h>

#include "core/check/corpus.h"
#include "runtime/layout/layout.h"

enum {
    ROW_LENGTH = 80
};

/* The length of the row of C so far. */
static int column;

static void put_word(const char *before, const char *word)
{
    if (column > ROW_LENGTH)
        column = printf("\"\n \"") - 2;
    column += printf("%s%s", before, word);
}

static void put_values(const karst_node *node, int32_t operand_count)
{
    for (int32_t i = 0; i < node->schema->param_count; i++) {
        const karst_param *param = &node->schema->params[i];
        char word[2 * KARST_NAME_SIZE];
        if (i < operand_count)
            (void)snprintf(word, sizeof word, "%d", node->values[i]);
        else
            (void)snprintf(word, sizeof word, "%s#%d", param->name, node->values[i]);
        if (i < operand_count || node->values[i] != param->fallback)
            put_word(" ", word);
    }
}

/* All steps share one line. A step is never a recipe's first or last line. */
static void put_line(const karst_line *line)
{
    const karst_line_rule *rule = &karst_line_rules[line->kind];
    bool is_step = line->kind == KARST_LINE_STEP;
    if (!is_step || line[-1].kind != KARST_LINE_STEP)
        put_word("", is_step ? "steps" : rule->word);
    if (rule->named || !rule->schema)
        put_word(" ", rule->named ? line->name : line->node.schema->name);
    put_values(&line->node, is_step ? karst_operand_count(line->node.schema) : 0);
    if (!is_step || line[1].kind != KARST_LINE_STEP)
        put_word("", "\\n");
}

int main(void)
{
    static const char *const names[] = {"mountains", "volcano", "canyon"};
    static karst_layout layout;
    puts("/* `make goldens` writes this file from runtime/layout/presets. */");
    for (int32_t i = 0; i < KARST_COUNT_OF(names); i++) {
        karst_buffer recipe = {0};
        karst_problem problem = {0};
        if (karst_preset_compile(names[i], &recipe, &problem) != KARST_OK ||
            karst_recipe_read(recipe.bytes, recipe.size, &layout) != KARST_OK) {
            (void)fprintf(stderr, "the preset '%s' is not valid: %s\n", names[i], problem.message);
            return 1;
        }
        karst_buffer_free(&recipe);
        printf("{\"" KARST_PRESET_CASE "%s\", 1,\n \"", names[i]);
        column = 2;
        for (int32_t j = 0; j < layout.line_count; j++)
            put_line(&layout.lines[j]);
        puts("\"},");
    }
    return 0;
}

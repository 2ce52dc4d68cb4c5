/* Prints the generated part of docs/layout-reference.md: the presets, every parameter table, and
 * the functions of expressions. */
#include <stdio.h>
#include <string.h>

#include "core/field/recipe.h"
#include "runtime/layout/functions.h"
#include "runtime/layout/layout.h"
#include "runtime/layout/param.h"

static karst_palette palette;

static void print_table(const karst_schema *schema)
{
    printf("%s\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n", schema->help);
    for (int32_t i = 0; i < schema->param_count; i++) {
        const karst_param *param = &schema->params[i];
        printf("| `%s` | %s | `%s` | %s |\n", param->name, karst_param_allowed(param).text,
               karst_param_spell(param, param->fallback, &palette).text, param->help);
    }
}

static bool suits(const karst_schema *archetype, const karst_schema *modifier)
{
    bool found = false;
    for (int32_t i = 0; karst_modifier_schema(archetype, i); i++)
        found |= karst_modifier_schema(archetype, i) == modifier;
    return found;
}

/* Under the first archetype that it suits, and not again. */
static void print_modifier(int32_t host, const karst_schema *modifier)
{
    karst_phrase hosts = {""};
    for (int32_t i = 0; karst_archetype_schema(i); i++) {
        if (!suits(karst_archetype_schema(i), modifier))
            continue;
        if (i < host)
            return;
        karst_phrase_list(&hosts, karst_archetype_schema(i)->name);
    }
    printf("\n### Modifier `%s`\n\nFor %s. ", modifier->name, hosts.text);
    print_table(modifier);
}

static void print_functions(void)
{
    printf("\n## Functions\n\nThese are for [expressions](expressions.md).\n");
    for (size_t i = 0; karst_function_at(i); i++) {
        const karst_function *function = karst_function_at(i);
        if (function->heading)
            printf("\n### %s\n\n| Function | Gives |\n|---|---|\n", function->heading);
        printf("| `%s(%.*s)` | %s |\n", function->name, (int)strcspn(function->parameters, ";"),
               function->parameters, function->help);
    }
}

int main(void)
{
    karst_palette_start(&palette);
    printf("## Presets\n\n| Name | Terrain |\n|---|---|\n");
    for (size_t i = 0; karst_preset_name(i); i++)
        printf("| `%s` | %s |\n", karst_preset_name(i), karst_preset_description(i));
    printf("\n## Built-in materials\n\n");
    for (int32_t id = 1; id < palette.end; id++)
        printf("`%s` (%d)%s", palette.at[id].name, id,
               id + 1 == palette.end ? ".\n"
               : id % 6              ? ", "
                                     : ",\n");
    for (const karst_line_rule *rule = karst_line_rules; rule < karst_line_rules + KARST_LINE_KINDS;
         rule++) {
        if (!rule->schema || !rule->schema->help)
            continue;
        printf("\n## Keys of a %s\n\n", rule->word);
        if (rule->list)
            printf("Listed under `%s`, at most %d. ", rule->list, rule->max);
        print_table(rule->schema);
    }
    printf("\n## Archetypes\n");
    for (int32_t i = 0; karst_archetype_schema(i); i++) {
        printf("\n### Archetype `%s`\n\n", karst_archetype_schema(i)->name);
        print_table(karst_archetype_schema(i));
    }
    printf("\n## Modifiers\n");
    for (int32_t host = 0; karst_archetype_schema(host); host++)
        for (int32_t i = 0; karst_modifier_schema(karst_archetype_schema(host), i); i++)
            print_modifier(host, karst_modifier_schema(karst_archetype_schema(host), i));
    print_functions();
    return fflush(stdout) != 0;
}

/* Prints the generated part of docs/layouts.md: the presets and every parameter table. */
#include <stdio.h>

#include "core/field/settings.h"
#include "proto/layout/layout.h"
#include "proto/layout/param.h"

static void print_table(const karst_schema *schema)
{
    karst_palette palette;
    karst_palette_start(&palette);
    printf("%s\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n", schema->help);
    for (int32_t i = 0; i < schema->param_count; i++) {
        const karst_param *param = &schema->params[i];
        printf("| `%s` | %s | `%s` | %s |\n", param->name, karst_param_allowed(param).text,
               karst_param_spell(param, param->fallback, &palette).text, param->help);
    }
}

int main(void)
{
    printf("## Presets\n\n| Name | Terrain |\n|---|---|\n");
    for (size_t i = 0; karst_preset_name(i); i++)
        printf("| `%s` | %s |\n", karst_preset_name(i), karst_preset_description(i));
    printf("\n## Keys of a layout\n\n");
    print_table(&karst_world_schema);
    printf("\n## Keys of every strate\n\n");
    print_table(&karst_strate_schema);
    for (int32_t i = 0; karst_archetype_schema(i); i++) {
        printf("\n## Archetype `%s`\n\n", karst_archetype_schema(i)->name);
        print_table(karst_archetype_schema(i));
    }
    return fflush(stdout) != 0;
}

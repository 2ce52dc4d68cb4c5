#include "tools/cli/legend.h"

#include <stdlib.h>

#include "core/field/plan.h"

karst_plan *cli_legend_new(const karst_world_info *world)
{
    struct legend {
        karst_plan plan;
        karst_palette palette;
        karst_strate strates[];
    } *legend = calloc(1, sizeof *legend + world->strate_count * sizeof(karst_strate));
    if (!legend)
        return NULL;
    karst_palette_start(&legend->palette);
    for (uint32_t id = 1; id < world->palette_count && id <= KARST_MATERIAL_MAX; id++) {
        legend->palette.at[id] = world->palette[id];
        legend->palette.end = (int32_t)id + 1;
    }
    for (uint32_t i = 0; i < world->strate_count; i++)
        legend->strates[i].info = world->strates[i];
    legend->plan = (karst_plan){.strate_count = (int32_t)world->strate_count,
                                .strates = legend->strates,
                                .palette = &legend->palette};
    return &legend->plan;
}

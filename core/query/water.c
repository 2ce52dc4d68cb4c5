/* This file tells queries whether a place is under water. */
#include "core/query/probe.h"

static const karst_water_column *column_near(const karst_probe *probe, const karst_strate *strate,
                                             const karst_box *column)
{
    int32_t x = column->origin[0] >> 4, y = column->origin[1] >> 4;
    karst_water_patch *patch = &probe->waters[(x & 3) + 4 * (y & 3)];
    if (patch->strate != strate || patch->at[0] != x || patch->at[1] != y) {
        patch->strate = strate;
        patch->at[0] = x;
        patch->at[1] = y;
        karst_box box = {0,
                         {x * KARST_BLOCK_CELLS, y * KARST_BLOCK_CELLS, 0},
                         {KARST_BLOCK_CELLS, KARST_BLOCK_CELLS, 1}};
        karst_water_columns(strate, probe->scratch, &box, patch->columns);
    }
    return &patch->columns[(column->origin[1] & 15) * KARST_BLOCK_CELLS + (column->origin[0] & 15)];
}

/* Water fills the air under the bed's height as far as the first generated rock, and whatever is
 * dug out of that rock. A hollow that was generated under it is dry, and so is all below. */
static bool is_dug_from_bed(const karst_probe *probe, karst_box box, int64_t bed, int64_t z)
{
    const karst_plan generated = karst_plan_with(probe->plan, NULL);
    int32_t bottom = (int32_t)((z + KARST_UNIT - 1) >> 8);
    if (bed - z > (int64_t)KARST_WET_DEPTH * KARST_UNIT)
        return false;
    bool has_met_rock = false;
    for (int32_t top = (int32_t)(bed >> 8); top >= bottom; top -= box.size[2]) {
        box.size[2] = karst_min(top - bottom + 1, KARST_BOX_MAX);
        box.origin[2] = top - box.size[2] + 1;
        int16_t density[KARST_BOX_MAX];
        size_t mark = probe->scratch->used;
        karst_field_sample(&generated, probe->scratch, &box, density, NULL);
        probe->scratch->used = mark;
        for (int32_t i = box.size[2] - 1; i >= 0; i--) {
            if (has_met_rock && density[i] >= 0)
                return false;
            has_met_rock |= density[i] < 0;
        }
    }
    return true;
}

int64_t karst_water_over(const karst_probe *probe, karst_point place)
{
    const karst_strate *strate = &probe->plan->strates[karst_plan_strate_at(probe->plan, place.z)];
    if (!strate->has_water_by_columns)
        return place.z < strate->info.water ? strate->info.water : KARST_DRY;
    karst_box box = karst_box_of_column(place);
    const karst_water_column *column = column_near(probe, strate, &box);
    bool is_wet = place.z < column->level && (karst_is_over_bed(column, place.z) ||
                                              is_dug_from_bed(probe, box, column->bed, place.z));
    return is_wet ? column->level : KARST_DRY;
}

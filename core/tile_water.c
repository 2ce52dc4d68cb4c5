/* This file makes the surface of the water in a tile. */
#include <string.h>

#include "core/field/field.h"
#include "core/field/waters.h"

enum {
    /* The corners of a tile's squares look at their neighbours, as a brick has them. */
    WIDE_SIDE = KARST_BRICK_SIDE,
    WIDE_COLUMNS = WIDE_SIDE * WIDE_SIDE
};

int32_t karst_plan_has_water_by_columns(const karst_plan *plan, int32_t strate)
{
    return karst_plan_strate(plan, strate) && plan->strates[strate].has_water_by_columns;
}

/* These are the heights of a tile, from `low` up to `high`, in 1/256 voxel. */
typedef struct water_slab {
    karst_box box;
    int64_t low, high;
} water_slab;

static water_slab slab_of(karst_tile_key key)
{
    int64_t height = (int64_t)KARST_TILE_CELLS * KARST_UNIT << key.lod;
    return (water_slab){karst_box_of_tile(key, 1), key.z * height, (key.z + 1) * height};
}

static bool strate_may_have_water(const karst_strate *strate, karst_isa isa, const water_slab *slab)
{
    karst_area area = karst_area_of_box(&slab->box);
    if (!strate->has_water_by_columns)
        return strate->info.water >= slab->low && strate->info.water < slab->high;
    return karst_water_may_lie(strate, isa, slab->box.lod, &area, slab->low, slab->high);
}

int32_t karst_tile_may_have_water(const karst_plan *plan, karst_scratch *scratch,
                                  karst_tile_key key)
{
    if (karst_tile_check(key) != KARST_OK)
        return 0;
    water_slab slab = slab_of(key);
    for (int32_t i = 0; i < plan->strate_count; i++)
        if (strate_may_have_water(&plan->strates[i], scratch->isa, &slab))
            return 1;
    return 0;
}

/* One level floods whatever is open beside it, also where edits have dug. */
static void flood_columns(const karst_plan *plan, karst_scratch *scratch, karst_box box,
                          int64_t level, karst_water_column *columns)
{
    box.origin[2] = (int32_t)(level >> (8 + box.lod));
    box.size[2] = 2;
    size_t mark = scratch->used;
    int16_t *density = KARST_TAKE(scratch, int16_t, 2 * WIDE_COLUMNS);
    karst_field_sample(plan, scratch, &box, density, NULL);
    for (int32_t i = 0; i < WIDE_COLUMNS; i++)
        columns[i].level = density[i] >= 0 || density[WIDE_COLUMNS + i] >= 0 ? level : KARST_DRY;
    scratch->used = mark;
}

/* A dry corner takes the highest level around it, which carries the surface into the shore. */
static int64_t level_of_corner(const karst_water_column *own)
{
    int64_t level = own->level;
    for (int32_t i = 0; own->level == KARST_DRY && i < 9; i++)
        level = karst_max64(level, own[(i / 3 - 1) * WIDE_SIDE + i % 3 - 1].level);
    return level;
}

/* A square counts only within its strate, as queries have it. */
static void add_squares(const karst_plan *plan, const karst_strate *strate, const water_slab *slab,
                        const karst_water_column *columns, karst_water_surface *surface)
{
    for (int32_t cell = 0; cell < KARST_TILE_CELLS * KARST_TILE_CELLS; cell++) {
        int32_t x = cell % KARST_TILE_CELLS, y = cell / KARST_TILE_CELLS;
        const karst_water_column *first = &columns[(y + 1) * WIDE_SIDE + x + 1];
        if (first[0].level == KARST_DRY && first[1].level == KARST_DRY &&
            first[WIDE_SIDE].level == KARST_DRY && first[WIDE_SIDE + 1].level == KARST_DRY)
            continue;
        int64_t levels[4], highest = KARST_DRY;
        for (int32_t i = 0; i < 4; i++) {
            levels[i] = level_of_corner(first + i / 2 * WIDE_SIDE + i % 2);
            highest = karst_max64(highest, levels[i]);
        }
        if (highest < slab->low || highest >= slab->high ||
            karst_plan_strate_at(plan, highest - 1) != strate->index)
            continue;
        surface->rows[y] |= UINT32_C(1) << x;
        surface->square_count++;
        for (int32_t i = 0; i < 4; i++)
            surface->levels[(y + i / 2) * KARST_WATER_SIDE + x + i % 2] =
                (int16_t)karst_narrow((levels[i] - slab->low) >> slab->box.lod, INT16_MAX);
    }
}

karst_status karst_tile_water(const karst_plan *plan, karst_scratch *scratch, karst_tile_key key,
                              uint32_t flags, karst_water_surface *surface)
{
    if (karst_tile_check(key) != KARST_OK)
        return KARST_ERR_OUT_OF_RANGE;
    karst_scratch_begin(scratch);
    memset(surface, 0, sizeof *surface);
    water_slab slab = slab_of(key);
    karst_water_column *columns = KARST_TAKE(scratch, karst_water_column, WIDE_COLUMNS);
    const karst_bands *bands = &plan->bands[key.lod];
    for (int32_t i = 0; i < bands->count && surface->square_count == 0; i++) {
        const karst_strate *strate = bands->at[i].strate;
        bool checks_all = flags & KARST_NO_PROOFS && strate->has_water_by_columns;
        if (!checks_all && !strate_may_have_water(strate, scratch->isa, &slab))
            continue;
        if (strate->has_water_by_columns)
            karst_water_columns(strate, scratch, &slab.box, columns);
        else
            flood_columns(plan, scratch, slab.box, strate->info.water, columns);
        add_squares(plan, strate, &slab, columns, surface);
    }
    return karst_scratch_status(scratch);
}

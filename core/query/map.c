/* A map is drawn in patches of 32 by 32 pixels. Each is sampled from the top down, a slab at a
 * time, until all its columns have a floor. */
#include "core/karst_map.h"

#include "core/mesh/packed.h"
#include "core/query/probe.h"

enum {
    PATCH = 32,
    SLAB = 32,
    HEIGHT_STEPS = UINT16_MAX - 1
};

const char *karst_map_kind_name(karst_map_kind kind)
{
    static const char *const names[] = {NULL, "height", "material", "biome"};
    return kind > 0 && kind < KARST_COUNT_OF(names) ? names[kind] : NULL;
}

void karst_map_measure(const karst_map *map, uint32_t cells[3])
{
    for (int axis = 0; axis < 3; axis++)
        cells[axis] = (uint32_t)(map->region.high[axis] >> map->lod) -
                      (uint32_t)(map->region.low[axis] >> map->lod) + 1;
}

const char *karst_map_fault(const karst_map *map, karst_status *status)
{
    uint32_t cells[3];
    *status = KARST_ERR_BAD_REQUEST;
    if (map->size != sizeof *map)
        return "the map's size is not that of its struct";
    if (!karst_map_kind_name(map->kind))
        return "a map's kind must be height, material or biome";
    if (map->lod < 0 || map->lod > KARST_LOD_MAX)
        return "the LOD must be from 0 to 10";
    *status = KARST_ERR_OUT_OF_RANGE;
    if (!karst_region_valid(&map->region))
        return "the region is empty, or leaves the world";
    *status = KARST_ERR_TOO_LARGE;
    karst_map_measure(map, cells);
    if (cells[0] > KARST_MAP_SIDE_MAX || cells[1] > KARST_MAP_SIDE_MAX)
        return "a map has at most 1024 pixels each way; ask for less, or for a higher LOD";
    if (cells[2] > KARST_MAP_DEPTH_MAX)
        return "a map is at most 16384 cells deep; ask for less, or for a higher LOD";
    *status = KARST_OK;
    return NULL;
}

/* These are the floors that one slab adds to its patch. */
typedef struct floor_list {
    int32_t count;
    uint16_t offsets[PATCH * PATCH]; /* Each is of the solid sample under a floor. */
    int64_t heights[PATCH * PATCH];
    uint16_t values[PATCH * PATCH];
} floor_list;

/* The box has a slice more at each end: the air over its floors, and one that painting needs. */
static void list_floors(const karst_map *map, const karst_box *box, const int16_t *density,
                        uint32_t found[PATCH], floor_list *floors)
{
    int32_t area = box->size[0] * box->size[1];
    floors->count = 0;
    for (int32_t z = box->size[2] - 2; z > 0; z--) {
        for (int32_t y = 0; y < box->size[1]; y++) {
            int32_t first = z * area + y * box->size[0];
            const int16_t *row = density + first;
            uint32_t crossed = 0;
            for (int32_t x = 0; x < box->size[0]; x++)
                crossed |= (uint32_t)((row[x] & ~row[x + area]) < 0) << x;
            for (crossed &= ~found[y]; crossed; crossed &= crossed - 1) {
                int32_t x = karst_lowest_bit(crossed);
                int64_t height = ((int64_t)(box->origin[2] + z) * KARST_UNIT +
                                  karst_crossing(row[x], row[x + area])) *
                                 (1 << map->lod);
                if (height >> 8 < map->region.low[2] || height >> 8 > map->region.high[2])
                    continue;
                found[y] |= UINT32_C(1) << x;
                floors->offsets[floors->count] = (uint16_t)(first + x);
                floors->heights[floors->count++] = height;
            }
        }
    }
}

static void value_heights(const karst_map *map, floor_list *floors)
{
    int64_t low = (int64_t)map->region.low[2] * KARST_UNIT;
    int64_t span = ((int64_t)map->region.high[2] + 1) * KARST_UNIT - low;
    for (int32_t i = 0; i < floors->count; i++)
        floors->values[i] =
            (uint16_t)(1 + ((floors->heights[i] - low) * HEIGHT_STEPS + span / 2) / span);
}

static void value_materials(const karst_sampled *sampled, floor_list *floors)
{
    uint8_t materials[PATCH * PATCH];
    karst_field_paint(sampled, floors->offsets, floors->count, materials);
    for (int32_t i = 0; i < floors->count; i++)
        floors->values[i] = materials[i];
}

/* Floors come from the top down, so those of one strate mostly follow each other. */
static void value_biomes(const karst_plan *plan, karst_scratch *scratch, const karst_box *box,
                         floor_list *floors)
{
    karst_points points = karst_points_of_box(scratch, box, 0);
    size_t mark = scratch->used;
    const uint8_t *biomes = NULL;
    for (int32_t i = 0, mapped = -1, first = 0; i < floors->count; i++) {
        int32_t strate = karst_plan_strate_at(plan, floors->heights[i]);
        if (strate != mapped) {
            const karst_biomes *own = &plan->strates[strate].biomes;
            scratch->used = mark;
            biomes = own->count ? karst_map_biomes(own, scratch, box->lod, &points).biome : NULL;
            first = karst_first_biome(plan, strate);
            mapped = strate;
        }
        int32_t column = floors->offsets[i] % (box->size[0] * box->size[1]);
        floors->values[i] = (uint16_t)(biomes ? first + biomes[column] : 0);
    }
}

static const floor_list *find_floors(const karst_plan *plan, karst_scratch *scratch,
                                     const karst_map *map, const karst_box *box,
                                     uint32_t found[PATCH])
{
    floor_list *floors = KARST_TAKE(scratch, floor_list, 1);
    floors->count = 0;
    karst_interval bound = karst_field_bound(plan, scratch, box);
    if (bound.low >= 0 || bound.high < 0)
        return floors;
    int16_t *density = KARST_TAKE(scratch, int16_t, KARST_BRICK_SAMPLES);
    karst_sampled *sampled =
        map->kind == KARST_MAP_MATERIAL ? KARST_TAKE(scratch, karst_sampled, 1) : NULL;
    karst_field_sample(plan, scratch, box, density, sampled);
    if (!karst_scratch_has_room(scratch))
        return floors;
    list_floors(map, box, density, found, floors);
    if (sampled)
        value_materials(sampled, floors);
    else if (map->kind == KARST_MAP_BIOME)
        value_biomes(plan, scratch, box, floors);
    else
        value_heights(map, floors);
    return floors;
}

static void draw_slab(const karst_plan *plan, karst_scratch *scratch, const karst_map *map,
                      uint16_t *pixels, karst_map_progress *progress)
{
    uint32_t cells[3];
    karst_map_measure(map, cells);
    int32_t width = (int32_t)cells[0], height = (int32_t)cells[1], across = (width - 1) / PATCH + 1;
    int32_t x = (int32_t)progress->patches % across * PATCH;
    int32_t y = (int32_t)progress->patches / across * PATCH;
    int32_t top = (int32_t)cells[2] - (int32_t)progress->slabs * SLAB;
    int32_t bottom = karst_max(top - SLAB, 0);
    const int32_t *low = map->region.low;
    karst_box box = {
        map->lod,
        {(low[0] >> map->lod) + x, (low[1] >> map->lod) + y, (low[2] >> map->lod) + bottom - 1},
        {karst_min(width - x, PATCH), karst_min(height - y, PATCH), top - bottom + 2}};
    uint16_t *corner = pixels + (ptrdiff_t)(height - 1 - y) * width + x;
    for (int32_t row = 0; progress->slabs == 0 && row < box.size[1]; row++) {
        memset(corner - (ptrdiff_t)row * width, 0, (size_t)box.size[0] * sizeof *pixels);
        progress->found[row] = 0;
    }
    scratch->used = 0;
    const floor_list *floors = find_floors(plan, scratch, map, &box, progress->found);
    for (int32_t i = 0; i < floors->count; i++) {
        int32_t column = floors->offsets[i] % (box.size[0] * box.size[1]);
        corner[column % box.size[0] - column / box.size[0] * width] = floors->values[i];
    }
    int32_t missing = box.size[0] * box.size[1];
    for (int32_t row = 0; row < box.size[1]; row++)
        missing -= karst_count_bits(progress->found[row]);
    progress->slabs++;
    if (missing > 0 && bottom > 0)
        return;
    progress->slabs = 0;
    progress->patches++;
    progress->is_done = x + PATCH >= width && y + PATCH >= height;
}

karst_status karst_map_draw(const karst_plan *plan, karst_scratch *scratch, const karst_map *map,
                            uint16_t *pixels, karst_map_progress *progress,
                            karst_stop_check *should_pause, void *context)
{
    karst_status status;
    if (karst_map_fault(map, &status))
        return status;
    karst_scratch_begin(scratch);
    while (!progress->is_done && karst_scratch_has_room(scratch)) {
        draw_slab(plan, scratch, map, pixels, progress);
        if (should_pause && should_pause(context))
            break;
    }
    return karst_scratch_status(scratch);
}

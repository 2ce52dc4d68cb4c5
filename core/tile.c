/* This file makes a tile's bricks and packed bytes from its key. */
#include <string.h>

#include "core/field/field.h"
#include "core/mesh/packed.h"

enum {
    SLICE = KARST_BRICK_SIDE * KARST_BRICK_SIDE
};

int32_t karst_tile_limit(int32_t lod)
{
    return KARST_WORLD_EDGE / KARST_TILE_CELLS >> karst_clamp(lod, 0, KARST_LOD_MAX);
}

karst_status karst_tile_check(karst_tile_key key)
{
    int32_t limit = karst_tile_limit(key.lod);
    bool inside = key.lod >= 0 && key.lod <= KARST_LOD_MAX &&
                  karst_min(key.x, karst_min(key.y, key.z)) >= -limit &&
                  karst_max(key.x, karst_max(key.y, key.z)) < limit;
    return inside ? KARST_OK : KARST_ERR_OUT_OF_RANGE;
}

static karst_interval bound_tile(const karst_plan *plan, karst_scratch *scratch, karst_tile_key key,
                                 int32_t apron, uint32_t flags)
{
    karst_scratch_begin(scratch);
    if (flags & KARST_NO_PROOFS)
        return (karst_interval){-KARST_BRICK_LIMIT, KARST_BRICK_LIMIT};
    karst_box box = karst_box_of_tile(key, apron);
    return karst_field_bound(plan, scratch, &box);
}

static karst_tile_state state_of_bound(karst_interval bound)
{
    if (bound.low >= 0)
        return KARST_TILE_AIR;
    return bound.high < 0 ? KARST_TILE_SOLID : KARST_TILE_UNKNOWN;
}

karst_tile_state karst_tile_prove(const karst_plan *plan, karst_scratch *scratch,
                                  karst_tile_key key)
{
    if (karst_tile_check(key) != KARST_OK)
        return KARST_TILE_UNKNOWN;
    return state_of_bound(bound_tile(plan, scratch, key, 0, 0));
}

/* The density lives in the scratch too. */
static const karst_sampled *sample_for_paint(const karst_plan *plan, karst_scratch *scratch,
                                             karst_box box)
{
    karst_sampled *sampled = KARST_TAKE(scratch, karst_sampled, 1);
    int16_t *density = KARST_TAKE(scratch, int16_t, box.size[0] * box.size[1] * box.size[2]);
    karst_field_sample(plan, scratch, &box, density, sampled);
    return sampled;
}

karst_status karst_tile_density(const karst_plan *plan, karst_scratch *scratch, karst_tile_key key,
                                uint32_t flags, int16_t *brick)
{
    if (karst_tile_check(key) != KARST_OK)
        return KARST_ERR_OUT_OF_RANGE;
    karst_interval bound = bound_tile(plan, scratch, key, 1, flags);
    if (bound.low != bound.high) {
        karst_box box = karst_box_of_tile(key, 1);
        karst_field_sample(plan, scratch, &box, brick, NULL);
        return karst_scratch_status(scratch);
    }
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++)
        brick[i] = (int16_t)bound.low;
    return KARST_OK;
}

/* `sampled` has a slice more than the brick at each end. */
static void paint_brick(const karst_sampled *sampled, karst_scratch *scratch, uint8_t *brick)
{
    uint16_t *offsets = KARST_TAKE(scratch, uint16_t, KARST_BRICK_SAMPLES);
    uint8_t *materials = KARST_TAKE(scratch, uint8_t, KARST_BRICK_SAMPLES);
    int32_t count = 0;
    for (int32_t i = SLICE; i < SLICE + KARST_BRICK_SAMPLES; i++) {
        offsets[count] = (uint16_t)i;
        count += sampled->density[i] < 0;
    }
    karst_field_paint(sampled, offsets, count, materials);
    for (int32_t i = 0; i < count; i++)
        brick[offsets[i] - SLICE] = materials[i];
}

karst_status karst_tile_materials(const karst_plan *plan, karst_scratch *scratch,
                                  karst_tile_key key, uint32_t flags, uint8_t *brick,
                                  karst_tile_state *state)
{
    if (karst_tile_check(key) != KARST_OK)
        return KARST_ERR_OUT_OF_RANGE;
    memset(brick, KARST_MATERIAL_NONE, KARST_BRICK_SAMPLES);
    karst_tile_state found = state_of_bound(bound_tile(plan, scratch, key, 1, flags));
    if (found != KARST_TILE_AIR) {
        const karst_sampled *sampled = sample_for_paint(
            plan, scratch, karst_box_slices(karst_box_of_tile(key, 1), -1, KARST_BRICK_SIDE + 2));
        paint_brick(sampled, scratch, brick);
        found = karst_brick_state(sampled->density + SLICE);
    }
    if (state)
        *state = found;
    return karst_scratch_status(scratch);
}

static void paint_from_field(const void *sampled, const uint16_t *offsets, int32_t count,
                             uint8_t *materials)
{
    karst_field_paint(sampled, offsets, count, materials);
}

karst_status karst_tile_pack(const karst_plan *plan, karst_scratch *scratch, karst_tile_key key,
                             uint32_t flags, karst_packed *packed)
{
    if (karst_tile_check(key) != KARST_OK)
        return KARST_ERR_OUT_OF_RANGE;
    karst_box box = karst_box_of_tile(key, 1);
    uint8_t rock = karst_field_rock(plan, key.lod, karst_box_voxel(&box, 2, KARST_BRICK_SIDE / 2));
    karst_tile_state proven = state_of_bound(bound_tile(plan, scratch, key, 0, flags));
    if (proven != KARST_TILE_UNKNOWN) {
        karst_pack_empty(scratch, proven, rock, packed);
        return KARST_OK;
    }
    const karst_sampled *sampled = sample_for_paint(plan, scratch, box);
    (flags & KARST_PACK_LEAN ? karst_pack_lean : karst_pack)(
        scratch, sampled->density, &(karst_painter){paint_from_field, sampled, rock}, packed);
    return karst_scratch_status(scratch);
}

static void paint_from_brick(const void *brick, const uint16_t *offsets, int32_t count,
                             uint8_t *materials)
{
    if (!brick) {
        memset(materials, KARST_MATERIAL_ROCK, (size_t)count);
        return;
    }
    for (int32_t i = 0; i < count; i++)
        materials[i] = (uint8_t)karst_max(((const uint8_t *)brick)[offsets[i]], 1);
}

void karst_brick_pack(karst_scratch *scratch, const int16_t *density, const uint8_t *materials,
                      karst_packed *packed)
{
    karst_scratch_begin(scratch);
    karst_painter painter = {paint_from_brick, materials, KARST_MATERIAL_ROCK};
    karst_pack(scratch, density, &painter, packed);
}

void karst_brick_mesh(karst_scratch *scratch, const int16_t *density, const uint8_t *materials,
                      uint32_t skirt_mask, karst_mesh *mesh)
{
    karst_scratch_begin(scratch);
    *mesh = (karst_mesh){0};
    karst_painter painter = {paint_from_brick, materials, KARST_MATERIAL_ROCK};
    karst_surface surface = karst_find_surface(scratch, density, &painter);
    (void)karst_mesh_surface(scratch, &surface, skirt_mask, mesh);
}

karst_tile_state karst_brick_state(const int16_t *density)
{
    int any = 0;
    int all = -1;
    for (int32_t z = 1; z < KARST_BRICK_SIDE - 1; z++) {
        for (int32_t y = 1; y < KARST_BRICK_SIDE - 1; y++) {
            const int16_t *row = &density[(z * KARST_BRICK_SIDE + y) * KARST_BRICK_SIDE + 1];
            int16_t row_any = row[KARST_TILE_CELLS];
            int16_t row_all = row_any;
            for (int32_t x = 0; x < KARST_TILE_CELLS; x++) {
                row_any = (int16_t)(row_any | row[x]);
                row_all = (int16_t)(row_all & row[x]);
            }
            any |= row_any;
            all &= row_all;
        }
        if (any < 0 && all >= 0)
            return KARST_TILE_SURFACE;
    }
    return any < 0 ? KARST_TILE_SOLID : KARST_TILE_AIR;
}

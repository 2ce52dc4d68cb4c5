#include "core/field/field.h"

#include <string.h>

/* The first band, from the top, that reaches down to `z` or further; `count` if none does. */
static int32_t first_band_down_to(const karst_bands *bands, int32_t z)
{
    int32_t low = 0;
    int32_t high = bands->count;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        if (bands->at[middle].reach <= z)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static int32_t find_layers(const karst_plan *plan, const karst_box *box, karst_layer *layers)
{
    const karst_bands *bands = &plan->bands[box->lod];
    int32_t count = 0;
    for (int32_t slice = 0; slice < box->size[2];) {
        int32_t z = karst_box_voxel(box, 2, slice);
        int32_t next = first_band_down_to(bands, z);
        bool inside = next < bands->count && z < bands->at[next].ceiling;
        int32_t below = next + inside;
        karst_layer layer = {.first = slice,
                             .above = below > 0 ? &bands->at[below - 1] : NULL,
                             .below = below < bands->count ? &bands->at[below] : NULL,
                             .inside = inside};
        int32_t end = KARST_ENDLESS;
        if (layer.above)
            end = inside ? layer.above->ceiling : layer.above->reach;
        while (slice < box->size[2] && karst_box_voxel(box, 2, slice) < end)
            slice++;
        layer.count = slice - layer.first;
        layers[count++] = layer;
    }
    return count;
}

/* How far `z` is above a boundary, in 1/256 cell. Boundaries lie between two voxels' heights, so
 * that no sample is on one. */
static int32_t above_boundary(int32_t z, int32_t boundary, int32_t lod)
{
    int64_t distance = (((int64_t)z - boundary) * KARST_UNIT + KARST_UNIT / 2) >> lod;
    return karst_narrow(distance, KARST_BRICK_LIMIT);
}

/* The densities that the seals leave to a slice. Rock between bands is its `high`. */
static karst_interval seal_limits(const karst_layer *layer, const karst_box *box, int32_t slice)
{
    int32_t z = karst_box_voxel(box, 2, slice);
    karst_interval limits = {-KARST_BRICK_LIMIT, -KARST_BRICK_LIMIT};
    if (layer->below)
        limits.low = karst_min(-above_boundary(z, layer->below->ceiling, box->lod), -1);
    if (layer->above)
        limits.high = karst_min(above_boundary(z, layer->above->floor, box->lod),
                                -above_boundary(z, layer->above->ceiling, box->lod));
    limits.high = karst_max(limits.high, limits.low);
    return limits;
}

static karst_interval bound_layer(const karst_layer *layer, karst_isa isa, const karst_box *box)
{
    karst_interval open = {KARST_FAR, KARST_FAR};
    if (layer->inside) {
        const karst_strate *strate = layer->above->strate;
        karst_box part = karst_box_slices(*box, layer->first, layer->count);
        open = strate->archetype->bound(strate->state, isa, &part);
    }
    karst_interval bound = {INT32_MAX, INT32_MIN};
    for (int32_t slice = layer->first; slice < layer->first + layer->count; slice++) {
        karst_interval limits = seal_limits(layer, box, slice);
        bound = karst_interval_hull(
            bound, (karst_interval){karst_clamp(open.low, limits.low, limits.high),
                                    karst_clamp(open.high, limits.low, limits.high)});
    }
    return bound;
}

karst_interval karst_field_bound(const karst_plan *plan, karst_isa isa, const karst_box *box)
{
    karst_layer layers[KARST_BOX_MAX];
    int32_t count = find_layers(plan, box, layers);
    karst_interval bound = {INT32_MAX, INT32_MIN};
    for (int32_t i = 0; i < count; i++)
        bound = karst_interval_hull(bound, bound_layer(&layers[i], isa, box));
    return bound;
}

static void sample_layer(karst_layer *layer, karst_scratch *scratch, const karst_grid *grid,
                         int16_t *density)
{
    karst_grid part = karst_grid_slices(grid, layer->first, layer->count);
    if (layer->inside) {
        const karst_strate *strate = layer->above->strate;
        layer->notes = strate->archetype->eval(strate->state, scratch, &part);
    } else {
        karst_grid_fill(scratch->isa, &part, KARST_FAR);
    }
    for (int32_t slice = layer->first; slice < layer->first + layer->count; slice++)
        karst_grid_export(scratch->isa, grid, slice, seal_limits(layer, &grid->box, slice),
                          density);
}

void karst_field_sample(const karst_plan *plan, karst_scratch *scratch, const karst_box *box,
                        int16_t *density, karst_sampled *sampled)
{
    karst_grid grid = karst_grid_take(scratch, box);
    sampled->box = *box;
    sampled->density = density;
    sampled->layer_count = find_layers(plan, box, sampled->layers);
    for (int32_t i = 0; i < sampled->layer_count; i++)
        sample_layer(&sampled->layers[i], scratch, &grid, density);
}

enum {
    PAINT_BATCH = 512,
    /* Further out a seal is thinner than a cell, and would show through the ground above it. */
    LAST_SEAL_LOD = 2
};

/* How many of a layer's lowest slices are its band's seal. */
static int32_t sealed_slices(const karst_layer *layer, const karst_box *box)
{
    int32_t count = 0;
    while (layer->inside && box->lod <= LAST_SEAL_LOD && count < layer->count &&
           karst_box_voxel(box, 2, layer->first + count) < layer->above->floor)
        count++;
    return count;
}

static void paint_batch(const karst_sampled *sampled, const karst_layer *layer,
                        const uint16_t *offsets, int32_t count, uint8_t *materials)
{
    uint32_t area = (uint32_t)(sampled->box.size[0] * sampled->box.size[1]);
    uint64_t inverse_area = (UINT64_C(1) << 32) / area + 1;
    uint16_t source[PAINT_BATCH];
    uint16_t columns[PAINT_BATCH];
    uint8_t slices[PAINT_BATCH];
    int16_t density[PAINT_BATCH];
    karst_samples samples = {0, columns, slices, density};
    for (int32_t i = 0; i < count; i++) {
        uint32_t slice = (uint32_t)(offsets[i] * inverse_area >> 32);
        source[samples.count] = (uint16_t)i;
        columns[samples.count] = (uint16_t)(offsets[i] - slice * area);
        slices[samples.count] = (uint8_t)(slice - (uint32_t)layer->first);
        density[samples.count] = sampled->density[offsets[i]];
        samples.count += slice - (uint32_t)layer->first < (uint32_t)layer->count;
    }
    uint8_t painted[PAINT_BATCH];
    memset(painted, KARST_MATERIAL_ROCK, sizeof painted);
    const karst_strate *strate = layer->above->strate;
    karst_box part = karst_box_slices(sampled->box, layer->first, layer->count);
    if (strate->archetype->paint)
        strate->archetype->paint(strate->state, layer->notes, &part, &samples, painted);
    int32_t sealed = sealed_slices(layer, &sampled->box);
    for (int32_t i = 0; i < samples.count; i++)
        materials[source[i]] = slices[i] < sealed ? KARST_MATERIAL_BEDROCK : painted[i];
}

void karst_field_paint(const karst_sampled *sampled, const uint16_t *offsets, int32_t count,
                       uint8_t *materials)
{
    memset(materials, KARST_MATERIAL_ROCK, (size_t)count);
    for (int32_t i = 0; i < sampled->layer_count; i++) {
        const karst_layer *layer = &sampled->layers[i];
        if (!layer->inside ||
            (!layer->above->strate->archetype->paint && sealed_slices(layer, &sampled->box) == 0))
            continue;
        for (int32_t at = 0; at < count; at += PAINT_BATCH)
            paint_batch(sampled, layer, offsets + at, karst_min(count - at, PAINT_BATCH),
                        materials + at);
    }
}

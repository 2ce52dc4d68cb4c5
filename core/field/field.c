#include "core/field/field.h"

#include "core/field/borders.h"
#include "core/field/spine.h"

/* It gives the first band, from the top, that reaches down to `z` or further; `count` if none
 * does. */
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

uint8_t karst_field_rock(const karst_plan *plan, int32_t lod, int32_t z)
{
    const karst_bands *bands = &plan->bands[lod];
    int32_t at = first_band_down_to(bands, z);
    return at < bands->count && z < bands->at[at].ceiling ? bands->at[at].strate->rock
                                                          : KARST_MATERIAL_ROCK;
}

/* It gives how many of the box's slices lie under a height. */
static int32_t slices_under(const karst_box *box, int32_t z)
{
    int64_t count = (((int64_t)z - 1) >> box->lod) + 1 - box->origin[2];
    return karst_max(karst_narrow(count, box->size[2]), 0);
}

static int32_t find_layers(const karst_plan *plan, karst_scratch *scratch, const karst_box *box,
                           karst_layer *layers)
{
    const karst_bands *bands = &plan->bands[box->lod];
    karst_interval span = karst_box_span(box, 2);
    int32_t count = 0;
    for (int32_t i = first_band_down_to(bands, span.high);
         i < bands->count && bands->at[i].ceiling > span.low; i++) {
        const karst_band *band = &bands->at[i];
        int32_t first = slices_under(box, band->reach);
        assert(count < KARST_LAYERS_MAX);
        layers[count++] = (karst_layer){
            band,
            first,
            {.scratch = scratch,
             .strate = band->strate,
             .box = karst_box_slices(*box, first, slices_under(box, band->ceiling) - first),
             .margin =
                 karst_min(KARST_BRICK_LIMIT + (band->strate->displacement >> box->lod), KARST_FAR),
             .limit = KARST_FAR}};
    }
    return count;
}

/* It gives how far `z` is above a boundary, in 1/256 cell. Boundaries lie between two voxels'
 * heights, so that no sample is on one. */
static int32_t above_boundary(int32_t z, int32_t boundary, int32_t lod)
{
    int64_t distance = (((int64_t)z - boundary) * KARST_UNIT + KARST_UNIT / 2) >> lod;
    return karst_narrow(distance, KARST_BRICK_LIMIT);
}

/* It gives the densities that the seals leave to a slice at or under a band, which is NULL above
 * the first. Where no band is, the density is `high`. */
static karst_interval seal_limits(const karst_bands *bands, const karst_band *band, int32_t z,
                                  int32_t lod)
{
    const karst_band *below = band ? band + 1 : bands->at;
    karst_interval limits = {-KARST_BRICK_LIMIT, -KARST_BRICK_LIMIT};
    if (below < bands->at + bands->count && below->strate->above.depth == 0)
        limits.low = karst_min(-above_boundary(z, below->ceiling, lod), -1);
    if (band)
        limits.high =
            karst_min(above_boundary(z, band->floor, lod), -above_boundary(z, band->ceiling, lod));
    limits.high = karst_max(limits.high, limits.low);
    return limits;
}

static int32_t between_bands(const karst_bands *bands, int32_t z, int32_t lod)
{
    int32_t below = first_band_down_to(bands, z);
    return seal_limits(bands, below > 0 ? &bands->at[below - 1] : NULL, z, lod).high;
}

static void draw_stage(const karst_stage *stage, karst_canvas *canvas, karst_masking *masking)
{
    void (*draw)(const void *, karst_canvas *) = canvas->grid ? stage->op->eval : stage->op->bound;
    karst_canvas_warp(canvas, NULL);
    if (draw && stage->mask && !stage->op->masks_features)
        karst_draw_masked(canvas, masking, stage->mask, draw, stage->state);
    else if (draw)
        draw(stage->state, canvas);
}

static void draw_strate(const karst_plan *plan, karst_canvas *canvas)
{
    const karst_strate *strate = canvas->strate;
    karst_masking masking = {.tint = NULL};
    for (int32_t i = 0; i < strate->stage_count && karst_scratch_has_room(canvas->scratch); i++) {
        draw_stage(&strate->stages[i], canvas, &masking);
        if (i == 0) /* So modifiers roughen and paint tunnels, as they do any other hollow. */
            karst_splines_carve(strate->splines, canvas);
    }
    if (!karst_scratch_has_room(canvas->scratch))
        return;
    karst_canvas_warp(canvas, NULL);
    if (strate->stages->op->finish)
        strate->stages->op->finish(strate->stages->state, canvas);
    karst_close_borders(plan, canvas);
}

/* This canvas is for what cuts through seals. It sees density after the clamp. */
static karst_canvas canvas_over_stack(karst_scratch *scratch, const karst_box *box)
{
    return (karst_canvas){.scratch = scratch,
                          .box = *box,
                          .margin = KARST_BRICK_LIMIT + (KARST_STAMP_BLEND_MAX >> box->lod) / 4,
                          .limit = KARST_BRICK_LIMIT};
}

static void draw_over_stack(const karst_plan *plan, karst_canvas *canvas)
{
    karst_draw_spine(plan, canvas);
    for (int32_t i = 0; i < plan->stamp_count; i++)
        karst_stamp_draw(&plan->stamps[i], canvas);
}

/* It tells whether the box lies in one band, beyond the reach of its seals. */
static bool is_clear_of_seals(const karst_box *box, const karst_layer *layers, int32_t count)
{
    karst_interval span = karst_box_span(box, 2);
    return count == 1 &&
           above_boundary(span.low, layers->band->floor, box->lod) == KARST_BRICK_LIMIT &&
           above_boundary(span.high, layers->band->ceiling, box->lod) == -KARST_BRICK_LIMIT;
}

karst_interval karst_field_bound(const karst_plan *plan, karst_scratch *scratch,
                                 const karst_box *box)
{
    const karst_bands *bands = &plan->bands[box->lod];
    size_t mark = scratch->used;
    karst_layer *layers = KARST_TAKE(scratch, karst_layer, KARST_LAYERS_MAX);
    int32_t count = find_layers(plan, scratch, box, layers);
    for (int32_t i = 0; i < count; i++)
        draw_strate(plan, &layers[i].canvas);

    karst_canvas whole = canvas_over_stack(scratch, box);
    whole.bound = (karst_interval){INT32_MAX, INT32_MIN};
    int32_t slices = is_clear_of_seals(box, layers, count) ? 1 : box->size[2];
    for (int32_t slice = 0; slice < slices; slice++) {
        int32_t z = karst_box_voxel(box, 2, slice);
        karst_interval here = {INT32_MIN, INT32_MIN};
        for (const karst_layer *layer = layers; layer < layers + count; layer++) {
            if (z < layer->band->reach || z >= layer->band->ceiling)
                continue;
            karst_interval limits = seal_limits(bands, layer->band, z, box->lod);
            here = karst_interval_max(
                here, karst_interval_clamp(layer->canvas.bound, limits.low, limits.high));
        }
        if (here.high == INT32_MIN)
            here.low = here.high = between_bands(bands, z, box->lod);
        whole.bound = karst_interval_hull(whole.bound, here);
    }
    draw_over_stack(plan, &whole);
    karst_overlay *edits = KARST_TAKE(scratch, karst_overlay, 1);
    karst_overlay_find(edits, plan->diff, box);
    scratch->used = mark;
    return scratch->exhausted ? (karst_interval){-KARST_BRICK_LIMIT, KARST_BRICK_LIMIT}
                              : karst_overlay_bound(edits, whole.bound);
}

/* It draws with the strate's apron, and cuts that off again. */
static karst_grid sample_strate(const karst_plan *plan, karst_canvas *canvas)
{
    int32_t apron = canvas->strate->apron;
    int32_t slices = canvas->box.size[2];
    canvas->box = karst_box_slices(canvas->box, -apron, slices + 2 * apron);
    karst_grid grid = karst_grid_take(canvas->scratch, &canvas->box);
    canvas->grid = &grid;
    draw_strate(plan, canvas);
    canvas->grid = NULL;
    canvas->box = karst_box_slices(canvas->box, apron, slices);
    if (canvas->tint)
        canvas->tint += (ptrdiff_t)apron * grid.stride;
    canvas->drawn = karst_grid_slices(&grid, apron, slices);
    return canvas->drawn;
}

/* `written` has a bit for each slice of `whole` that holds density already. */
static void sample_layer(const karst_plan *plan, karst_layer *layer, const karst_grid *whole,
                         uint64_t *written)
{
    karst_canvas *canvas = &layer->canvas;
    karst_grid grid = sample_strate(plan, canvas);
    if (!karst_scratch_has_room(canvas->scratch))
        return;
    if (canvas->wants_materials && canvas->strate->biomes.count > 0 && !canvas->biome) {
        karst_points points = karst_points_of_box(canvas->scratch, &grid.box, 0);
        canvas->biome =
            karst_map_biomes(&canvas->strate->biomes, canvas->scratch, grid.box.lod, &points).biome;
    }
    for (int32_t z = 0; z < grid.box.size[2]; z++) {
        int32_t slice = layer->first + z;
        karst_interval limits = seal_limits(&plan->bands[grid.box.lod], layer->band,
                                            karst_box_voxel(&grid.box, 2, z), grid.box.lod);
        karst_grid_export(canvas->scratch->isa, &grid, z, limits, *written >> slice & 1,
                          karst_grid_slice(whole, slice));
        *written |= UINT64_C(1) << slice;
    }
}

/* It works on a copy, since the caller's samples have no room around them. */
static void lay_edits(karst_scratch *scratch, karst_sampled *sampled, int16_t *density)
{
    const int32_t *size = sampled->box.size;
    size_t count = (size_t)size[0] * (size_t)size[1] * (size_t)size[2];
    int16_t *edited =
        KARST_TAKE(scratch, int16_t, count + (size_t)2 * KARST_EDIT_SIDE) + KARST_EDIT_SIDE;
    memcpy(edited, sampled->generated, count * sizeof *density);
    karst_overlay_density(scratch->isa, &sampled->edits, edited);
    memcpy(density, edited, count * sizeof *density);
}

/* It returns false if the scratch ran out, and the samples are then incomplete. */
static bool sample_box(const karst_plan *plan, karst_scratch *scratch, const karst_box *box,
                       int16_t *density, karst_sampled *sampled, bool wants_materials)
{
    karst_grid grid = {*box, box->size[0] * box->size[1], density};
    karst_overlay_find(&sampled->edits, plan->diff, box);
    if (sampled->edits.planes)
        grid.samples = KARST_TAKE(scratch, int16_t, grid.stride * box->size[2]);
    sampled->generated = grid.samples;
    sampled->box = *box;
    sampled->density = density;
    sampled->layer_count = find_layers(plan, scratch, box, sampled->layers);
    uint64_t written = 0;
    for (int32_t i = 0; i < sampled->layer_count; i++) {
        sampled->layers[i].canvas.wants_materials = wants_materials;
        sample_layer(plan, &sampled->layers[i], &grid, &written);
        if (scratch->exhausted)
            return false;
    }
    for (int32_t z = 0; z < box->size[2]; z++) {
        karst_grid slice = karst_grid_slices(&grid, z, 1);
        if (!(written >> z & 1))
            karst_grid_fill(
                scratch->isa, &slice,
                between_bands(&plan->bands[box->lod], karst_box_voxel(box, 2, z), box->lod));
    }
    karst_canvas whole = canvas_over_stack(scratch, box);
    whole.grid = &grid;
    whole.wants_materials = wants_materials;
    draw_over_stack(plan, &whole);
    sampled->tint = whole.tint;
    if (sampled->edits.planes)
        lay_edits(scratch, sampled, density);
    return karst_scratch_has_room(scratch);
}

void karst_field_sample(const karst_plan *plan, karst_scratch *scratch, const karst_box *box,
                        int16_t *density, karst_sampled *sampled)
{
    bool wants_materials = sampled != NULL;
    if (!sampled)
        sampled = KARST_TAKE(scratch, karst_sampled, 1);
    size_t mark = scratch->used;
    if (sample_box(plan, scratch, box, density, sampled, wants_materials))
        return;
    scratch->used = mark;
    *sampled = (karst_sampled){*box, density, density};
    for (int32_t i = 0; i < box->size[0] * box->size[1] * box->size[2]; i++)
        density[i] = KARST_BRICK_LIMIT;
}

#include "core/ops/ground.h"

#include <string.h>

KARST_INLINE int32_t mountain_gate(int32_t relief)
{
    return karst_clamp(relief * 2 + KARST_Q15 * 2 / 5, 0, KARST_Q15);
}

/* It gives how much of the mountains stands, Q15. It rises with the relief, but for a unit of
 * rounding. */
KARST_INLINE int32_t mountain_share(int32_t relief)
{
    return karst_fade(mountain_gate(relief));
}

/* It flattens ground to 0.3 of its slope at the water, and leaves it alone a beach's height
 * away. */
KARST_INLINE int32_t ease_to_water(int32_t height, int32_t water, int32_t beach)
{
    int32_t above = karst_clamp(height - water, -beach, beach);
    int32_t near = KARST_Q15 - karst_divide(karst_abs(above) << 15, beach);
    return height - ((above * (((near * near) >> 15) * 45 >> 6)) >> 15);
}

KARST_VECTORIZED(gate_mountains,
                 (const karst_landscape *ground, int32_t count, const int32_t *restrict relief,
                  int32_t *restrict peaks),
                 (ground, count, relief, peaks))
{
    int32_t base = ground->mountain_base;
    for (int32_t i = 0; i < count; i++)
        peaks[i] = karst_scale(peaks[i] + base, mountain_share(relief[i]));
}

/* It adds `term`, times Q16 `factors` if there are any. */
KARST_VECTORIZED(add_term,
                 (int32_t count, const int32_t *restrict term, const int32_t *restrict factors,
                  int32_t *restrict height),
                 (count, term, factors, height))
{
    if (factors) {
        for (int32_t i = 0; i < count; i++)
            height[i] += karst_scale(term[i], factors[i] >> 1);
    } else {
        for (int32_t i = 0; i < count; i++)
            height[i] += term[i];
    }
}

KARST_VECTORIZED(make_beaches,
                 (const karst_landscape *ground, int32_t count, int32_t *restrict height),
                 (ground, count, height))
{
    int32_t water = ground->water;
    int32_t beach = ground->beach;
    for (int32_t i = 0; i < count; i++)
        height[i] = ease_to_water(height[i], water, beach);
}

/* ---- Expressions ---- */

static const int64_t *take_levels(const karst_landscape *ground, karst_scratch *scratch,
                                  const int32_t *height, int32_t count)
{
    int64_t *levels = KARST_TAKE(scratch, int64_t, count);
    for (int32_t i = 0; i < count; i++)
        levels[i] = karst_value_of_length(ground->base + height[i]);
    return levels;
}

KARST_VECTORIZED(take_heights,
                 (const karst_landscape *shared, const int64_t *restrict levels, int32_t count,
                  int32_t *restrict height),
                 (shared, levels, count, height))
{
    const karst_landscape *restrict ground = shared;
    for (int32_t i = 0; i < (count & -KARST_LANES_MAX); i++)
        height[i] = karst_ground_height(ground, levels[i]);
}

void karst_ground_follow(const karst_landscape *ground, const karst_program *program,
                         karst_scratch *scratch, int32_t lod, const karst_points *points,
                         int32_t *height)
{
    size_t mark = scratch->used;
    const int64_t *before = karst_program_reads(program, KARST_INPUT_GROUND)
                                ? take_levels(ground, scratch, height, points->count)
                                : NULL;
    take_heights[scratch->isa](ground, karst_program_columns(program, scratch, lod, points, before),
                               points->count, height);
    scratch->used = mark;
}

karst_interval karst_ground_range(const karst_landscape *ground, const karst_program *program,
                                  const karst_scope *scope)
{
    karst_span z = karst_program_bound(program, scope);
    return (karst_interval){karst_ground_height(ground, z.low),
                            karst_ground_height(ground, z.high)};
}

/* ---- Heights ---- */

static const karst_ground_hooks *hooks_of(const karst_stage *stage)
{
    return stage->op->traits == KARST_HAS_GROUND ? stage->op->hooks : NULL;
}

/* The mask's `z` is the ground's before the change. */
static void run_hook(const karst_landscape *ground, const karst_stage *stage,
                     karst_scratch *scratch, int32_t lod, const karst_points *points,
                     int32_t *height)
{
    if (!stage->mask) {
        hooks_of(stage)->reshape(stage->state, scratch, lod, points, height);
        return;
    }
    const int64_t *shares = karst_program_columns(
        stage->mask, scratch, lod, points, take_levels(ground, scratch, height, points->count));
    size_t size = (size_t)points->count * sizeof *height;
    int32_t *after = memcpy(karst_take_bytes(scratch, size), height, size);
    hooks_of(stage)->reshape(stage->state, scratch, lod, points, after);
    for (int32_t i = 0; i < points->count; i++)
        height[i] = (int32_t)karst_value_mix(height[i], after[i], shares[i]);
}

static karst_ground_columns custom_columns(const karst_landscape *ground, karst_scratch *scratch,
                                           int32_t lod, const karst_points *points)
{
    karst_ground_columns at = {*points, KARST_TAKE(scratch, int32_t, points->count)};
    for (int32_t i = 0; !ground->height && i < points->count; i++)
        at.height[i] = karst_ground_height(ground, 0);
    if (ground->height)
        karst_ground_follow(ground, ground->height, scratch, lod, points, at.height);
    return at;
}

/* `peaks` are left for the biomes to scale. */
static karst_ground_columns surface_columns(const karst_landscape *ground, karst_scratch *scratch,
                                            int32_t lod, const karst_points *points,
                                            int32_t **peaks)
{
    karst_ground_columns at = {.warped = karst_points_warped(scratch, points, ground->warp, lod)};
    at.height = karst_noise2(scratch, &ground->continents, lod, &at.warped);
    at.detail = karst_noise2(scratch, &ground->detail, lod, points);
    *peaks = karst_noise2(scratch, &ground->mountains, lod, &at.warped);
    gate_mountains[scratch->isa](ground, points->count,
                                 karst_noise2(scratch, &ground->relief, lod, &at.warped), *peaks);
    return at;
}

karst_ground_columns karst_ground_at(const karst_landscape *ground, karst_scratch *scratch,
                                     int32_t lod, const karst_points *points)
{
    const karst_strate *strate = ground->strate;
    karst_isa isa = scratch->isa;
    int32_t *peaks = NULL;
    karst_ground_columns at = ground->is_custom
                                  ? custom_columns(ground, scratch, lod, points)
                                  : surface_columns(ground, scratch, lod, points, &peaks);
    const int32_t *factors[2] = {NULL, NULL};
    if (strate->biomes.count > 0) {
        karst_biome_map map = karst_map_biomes(&strate->biomes, scratch, lod, points);
        at.biome = map.biome;
        factors[0] = karst_blend_biomes(&strate->biomes, scratch, &map, KARST_BIOME_MOUNTAINS);
        factors[1] = karst_blend_biomes(&strate->biomes, scratch, &map, KARST_BIOME_DETAIL);
        add_term[isa](points->count,
                      karst_blend_biomes(&strate->biomes, scratch, &map, KARST_BIOME_LIFT), NULL,
                      at.height);
    }
    if (peaks)
        add_term[isa](points->count, peaks, factors[0], at.height);
    for (const karst_stage *stage = strate->stages + 1;
         stage < strate->stages + ground->stage_count; stage++) {
        size_t mark = scratch->used;
        if (hooks_of(stage))
            run_hook(ground, stage, scratch, lod, points, at.height);
        scratch->used = mark;
    }
    if (peaks) {
        add_term[isa](points->count, at.detail, factors[1], at.height);
        make_beaches[isa](ground, points->count, at.height);
    }
    if (strate->splines.count > 0 && ground->stage_count == strate->stage_count) {
        karst_spline_columns columns = {ground->base, at.height,
                                        KARST_TAKE(scratch, uint8_t, points->count),
                                        KARST_TAKE(scratch, int32_t, points->count)};
        karst_splines_shape(strate->splines, scratch, lod, points, &columns);
        at.spline_material = columns.material;
        at.river = columns.level;
    }
    return at;
}

/* It copies what only materials need, without the apron. `wide` may be NULL. */
static const uint8_t *crop_bytes(const karst_canvas *canvas, const uint8_t *wide)
{
    if (!canvas->wants_materials || !wide)
        return NULL;
    uint8_t *narrow = KARST_TAKE(canvas->scratch, uint8_t, canvas->grid->stride);
    size_t width = (size_t)canvas->box.size[0];
    for (size_t y = 0; y < (size_t)canvas->box.size[1]; y++)
        memcpy(narrow + y * width, wide + (y + 1) * (width + 2) + 1, width);
    return narrow;
}

karst_drawn_ground karst_ground_draw(const karst_landscape *ground, karst_canvas *canvas)
{
    karst_scratch *scratch = canvas->scratch;
    const karst_box *box = &canvas->box;
    karst_drawn_ground drawn = {karst_points_of_box(scratch, box, 1)};
    drawn.columns = karst_ground_of_box(ground, scratch, box, &drawn.points);
    canvas->notes = drawn.notes = KARST_TAKE(scratch, karst_surface_notes, 1);
    drawn.notes->ground =
        karst_heights_make(scratch, box, karst_ground_floor(ground), drawn.columns.height);
    karst_heights_set(scratch->isa, &drawn.notes->ground, canvas->grid);
    drawn.notes->spline_material = crop_bytes(canvas, drawn.columns.spline_material);
    canvas->biome = crop_bytes(canvas, drawn.columns.biome);
    return drawn;
}

void karst_ground_pave(const karst_canvas *canvas, const karst_samples *samples, uint8_t *materials)
{
    enum {
        /* It is in 1/256 cell, so that the material shows at every LOD. */
        PAVING_DEPTH = 2 * KARST_UNIT
    };
    const karst_surface_notes *notes = canvas->notes;
    for (int32_t i = 0; notes->spline_material && i < samples->count; i++) {
        int32_t column = samples->column[i];
        int32_t z = karst_height_of_slice(&canvas->box, samples->slice[i], notes->ground.side.base);
        int32_t under = (notes->ground.height[column] - z) >> canvas->box.lod;
        if (notes->spline_material[column] && karst_abs(under) < PAVING_DEPTH)
            materials[i] = notes->spline_material[column];
    }
}

/* ---- Bounds ---- */

static karst_interval bound_hook(const karst_landscape *ground, const karst_stage *stage,
                                 karst_scope *scope, karst_interval height)
{
    scope->inputs[KARST_INPUT_Z] = scope->inputs[KARST_INPUT_GROUND] =
        (karst_span){karst_value_of_length(ground->base + height.low),
                     karst_value_of_length(ground->base + height.high)};
    karst_interval after = hooks_of(stage)->bound(stage->state, scope, height);
    if (!stage->mask)
        return after;
    karst_span mixed =
        karst_span_mix((karst_span){height.low, height.high}, (karst_span){after.low, after.high},
                       karst_program_bound(stage->mask, scope));
    return (karst_interval){(int32_t)mixed.low, (int32_t)mixed.high};
}

static karst_interval scale_by_biomes(const karst_biomes *biomes, uint32_t present, int32_t param,
                                      karst_interval term)
{
    if (!present)
        return term;
    karst_interval factor =
        karst_interval_clamp(karst_biome_range(biomes, present, param), 0, 2 * KARST_RATIO_ONE);
    return karst_interval_scale(term, (karst_interval){factor.low >> 1, factor.high >> 1});
}

enum {
    ROUNDING = 8 /* The curves above rise only to within a few units. */
};

static karst_interval bound_surface(const karst_landscape *ground, karst_isa isa, int32_t lod,
                                    const karst_area *warped, uint32_t present)
{
    karst_interval height = karst_noise2_bound(isa, &ground->continents, lod, warped);
    karst_interval relief = karst_noise2_bound(isa, &ground->relief, lod, warped);
    karst_interval share = {karst_max(mountain_share(relief.low) - ROUNDING, 0),
                            mountain_share(relief.high) + ROUNDING};
    if (mountain_gate(relief.high) <= 0) /* Then the mountains' share is exactly 0. */
        return height;
    karst_interval peak =
        karst_interval_add(karst_noise2_bound(isa, &ground->mountains, lod, warped),
                           (karst_interval){ground->mountain_base, ground->mountain_base});
    return karst_interval_add(height, scale_by_biomes(&ground->strate->biomes, present,
                                                      KARST_BIOME_MOUNTAINS,
                                                      karst_interval_scale(peak, share)));
}

karst_interval karst_ground_bound(const karst_landscape *ground, karst_isa isa, int32_t lod,
                                  const karst_area *area, const karst_area *warped)
{
    const karst_strate *strate = ground->strate;
    const karst_biomes *biomes = &strate->biomes;
    uint32_t present = biomes->count > 0 ? karst_biomes_in(biomes, isa, lod, area) : 0;
    karst_scope scope = karst_scope_of_area(isa, lod, area);
    karst_interval height = {karst_ground_height(ground, 0), karst_ground_height(ground, 0)};
    if (!ground->is_custom)
        height = bound_surface(ground, isa, lod, warped, present);
    else if (ground->height)
        height = karst_ground_range(ground, ground->height, &scope);
    if (present)
        height = karst_interval_add(height, karst_biome_range(biomes, present, KARST_BIOME_LIFT));
    for (const karst_stage *stage = strate->stages + 1;
         stage < strate->stages + ground->stage_count; stage++)
        if (hooks_of(stage))
            height = bound_hook(ground, stage, &scope, height);
    if (!ground->is_custom) {
        karst_interval detail = karst_noise2_bound(isa, &ground->detail, lod, area);
        height = karst_interval_add(height,
                                    scale_by_biomes(biomes, present, KARST_BIOME_DETAIL, detail));
        height =
            (karst_interval){ease_to_water(height.low, ground->water, ground->beach) - ROUNDING,
                             ease_to_water(height.high, ground->water, ground->beach) + ROUNDING};
    }
    return karst_splines_bound(strate->splines, lod, area, ground->base, height);
}

void karst_ground_measure(const karst_landscape *ground, karst_scratch *scratch,
                          karst_point *places, int32_t count)
{
    _Alignas(KARST_ALIGNMENT) uint8_t arena[160 * KARST_MEASURE_MAX * sizeof(int32_t)];
    karst_scratch small = {.isa = KARST_ISA_BASELINE, .arena = arena, .capacity = sizeof arena};
    scratch = scratch ? scratch : &small;
    size_t mark = scratch->used;
    karst_points points = karst_points_at(scratch, places, count);
    const int32_t *height = karst_ground_at(ground, scratch, 0, &points).height;
    scratch->used = mark;
    for (int32_t i = 0; i < count; i++)
        places[i].z = ground->base + height[i];
}

void karst_ground_settle_landing(karst_strate *strate)
{
    /* The modifiers of release 0.1.0 leave the landing where it is. */
    bool has_moved = strate->splines.count > 0;
    for (int32_t i = 1; i < strate->stage_count; i++)
        has_moved |= hooks_of(&strate->stages[i]) && strate->stages[i].op->recipe_version;
    if (!has_moved)
        return;
    karst_landscape bare = *karst_ground_of(strate);
    bare.stage_count = 0;
    karst_point before = {0, 0, 0}, after = before;
    karst_ground_measure(&bare, NULL, &before, 1);
    karst_ground_measure(karst_ground_of(strate), NULL, &after, 1);
    strate->info.landing = karst_landing_near(strate, strate->info.landing + after.z - before.z);
}

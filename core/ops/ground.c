#include "core/ops/ground.h"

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

static const karst_ground_hooks *hooks_of(const karst_stage *stage)
{
    return stage->op->traits == KARST_HAS_GROUND ? stage->op->hooks : NULL;
}

karst_ground_columns karst_ground_at(const karst_landscape *ground, karst_scratch *scratch,
                                     int32_t lod, const karst_points *points)
{
    const karst_strate *strate = ground->strate;
    karst_isa isa = scratch->isa;
    karst_ground_columns at = {.warped = karst_points_warped(scratch, points, ground->warp, lod)};
    at.height = karst_noise2(scratch, &ground->continents, lod, &at.warped);
    at.detail = karst_noise2(scratch, &ground->detail, lod, points);
    int32_t *peaks = karst_noise2(scratch, &ground->mountains, lod, &at.warped);
    gate_mountains[isa](ground, points->count,
                        karst_noise2(scratch, &ground->relief, lod, &at.warped), peaks);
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
    add_term[isa](points->count, peaks, factors[0], at.height);
    for (const karst_stage *stage = strate->stages + 1;
         stage < strate->stages + ground->stage_count; stage++) {
        size_t mark = scratch->used;
        if (hooks_of(stage))
            hooks_of(stage)->reshape(stage->state, scratch, lod, points, at.height);
        scratch->used = mark;
    }
    add_term[isa](points->count, at.detail, factors[1], at.height);
    make_beaches[isa](ground, points->count, at.height);
    return at;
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

karst_interval karst_ground_bound(const karst_landscape *ground, karst_isa isa, int32_t lod,
                                  const karst_area *area, const karst_area *warped)
{
    enum {
        ROUNDING = 8 /* The curves above rise only to within a few units. */
    };
    const karst_strate *strate = ground->strate;
    const karst_biomes *biomes = &strate->biomes;
    uint32_t present = biomes->count > 0 ? karst_biomes_in(biomes, isa, lod, area) : 0;
    karst_interval height = karst_noise2_bound(isa, &ground->continents, lod, warped);
    if (present)
        height = karst_interval_add(height, karst_biome_range(biomes, present, KARST_BIOME_LIFT));
    karst_interval relief = karst_noise2_bound(isa, &ground->relief, lod, warped);
    karst_interval share = {karst_max(mountain_share(relief.low) - ROUNDING, 0),
                            mountain_share(relief.high) + ROUNDING};
    if (mountain_gate(relief.high) > 0) { /* Otherwise their share is exactly 0. */
        karst_interval peak =
            karst_interval_add(karst_noise2_bound(isa, &ground->mountains, lod, warped),
                               (karst_interval){ground->mountain_base, ground->mountain_base});
        height = karst_interval_add(height, scale_by_biomes(biomes, present, KARST_BIOME_MOUNTAINS,
                                                            karst_interval_scale(peak, share)));
    }
    for (const karst_stage *stage = strate->stages + 1;
         stage < strate->stages + ground->stage_count; stage++)
        if (hooks_of(stage))
            height = hooks_of(stage)->bound(stage->state, lod, height);
    karst_interval detail = karst_noise2_bound(isa, &ground->detail, lod, area);
    height =
        karst_interval_add(height, scale_by_biomes(biomes, present, KARST_BIOME_DETAIL, detail));
    return (karst_interval){ease_to_water(height.low, ground->water, ground->beach) - ROUNDING,
                            ease_to_water(height.high, ground->water, ground->beach) + ROUNDING};
}

void karst_ground_measure(const karst_landscape *ground, karst_isa isa, karst_point *places,
                          int32_t count)
{
    _Alignas(KARST_ALIGNMENT) uint8_t arena[64 * KARST_MEASURE_MAX * sizeof(int32_t)];
    karst_scratch scratch = {.isa = isa, .arena = arena, .capacity = sizeof arena};
    karst_points points = karst_points_at(&scratch, places, count);
    const int32_t *height = karst_ground_at(ground, &scratch, 0, &points).height;
    for (int32_t i = 0; i < count; i++)
        places[i].z = ground->base + height[i];
}

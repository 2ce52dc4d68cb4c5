/* Sculpting moves the surface along its normals, by an amount that fades from the middle of the
 * shape to its rim. Rules 1 add that amount to the density instead. */
#include "core/brushes/stroke.h"

KARST_INLINE void sculpt(const karst_brush_pass *pass, int16_t depth, karst_edit_sample *sample)
{
    int32_t share =
        karst_fade(karst_divide(karst_clamp(depth, 0, pass->falloff) << 15, pass->falloff));
    int32_t amount = (share * karst_abs(pass->strength) + KARST_Q15 / 2) >> 15;
    karst_sample_clamp(sample, (int16_t)(pass->strength > 0 ? -amount : amount), -KARST_BRICK_LIMIT,
                       KARST_BRICK_LIMIT);
}

KARST_BRUSH_KERNEL(bake_sculpt, sculpt)

static int32_t step_count(const karst_stroke2 *stroke)
{
    return (karst_abs(stroke->strength) + KARST_UNIT - 1) / KARST_UNIT;
}

/* It is in the unit of a level set. */
static int32_t full_step(const karst_stroke2 *stroke)
{
    return stroke->strength * (1 << KARST_LEVEL_BITS) / step_count(stroke);
}

/* A step goes by the weight at its own middle, so that the opposite stroke takes it back. The
 * weight is full as far from the shape's middle as the surface is to move. */
KARST_VECTORIZED(find_amounts,
                 (const karst_reshaping *on, karst_feet *restrict feet, int32_t *restrict amounts),
                 (on, feet, amounts))
{
    const int32_t count = feet->count, full = full_step(on->stroke);
    const int32_t depth = karst_soft_depth(on->stroke);
    const int32_t width = karst_max(depth - karst_abs(on->stroke->strength), depth / 3);
    for (int guess = 0; guess < 2; guess++) {
        for (int axis = 0; axis < 3 && guess > 0; axis++)
            for (int32_t i = 0; i < count; i++)
                feet->places[axis][i] += (amounts[i] * feet->normals[axis][i] + (1 << 16)) >> 17;
        karst_reshaping_weigh(on, width, feet, amounts);
        for (int32_t i = 0; i < count; i++)
            amounts[i] = amounts[i] * full / KARST_Q15;
    }
}

static void speed(const void *context, karst_feet *feet, int32_t *amounts)
{
    find_amounts[((const karst_reshaping *)context)->set->isa](context, feet, amounts);
}

static void step(const karst_reshaping *on)
{
    karst_level_set_move(on->set, karst_abs(full_step(on->stroke)), speed, on);
}

static const char *fault(const karst_stroke2 *stroke)
{
    return stroke->strength == 0 || stroke->strength < -KARST_STRENGTH_MAX ||
                   stroke->strength > KARST_STRENGTH_MAX
               ? "sculpt needs a strength from -8 to 8 voxels, and not 0"
               : NULL;
}

static bool removes_rock(const karst_stroke2 *stroke)
{
    return stroke->strength < 0;
}

static const karst_stroke2 DEFAULTS = {.strength = KARST_UNIT};

const karst_brush karst_brush_sculpt = {
    .kind = {"sculpt", "Moves the surface out by the strength in the middle, and not at the rim.",
             KARST_TAKES_STRENGTH | KARST_TAKES_AFFECTS, .defaults = &DEFAULTS},
    .fault = fault,
    .kernel = bake_sculpt,
    .planes = 1 << KARST_ADD | 1 << KARST_LOW | 1 << KARST_HIGH,
    .removes_rock = removes_rock,
    .step = step,
    .step_count = step_count,
    .step_reach = 1,
};

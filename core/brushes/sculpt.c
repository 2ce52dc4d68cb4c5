/* Sculpting adds to the density, by an amount that fades from the middle of the shape to its rim.
 */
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
};

/* This modifier makes sheer walls. Rock that is neither level nor upright is worn back, which
 * squares off round hollows. */
#include "core/ops/walls.h"

static const karst_param params[] = {
    {"depth", KARST_PARAM_LENGTH, 0, KARST_LENGTH(12), KARST_LENGTH(4),
     .help = "How far slopes of 45 degrees are worn back."},
    KARST_MASK_PARAM,
};

static void prepare(void *state, const int32_t *values, uint64_t salt, karst_strate *strate)
{
    (void)salt;
    *(int32_t *)state = values[0];
    karst_walls_prepare(strate, values[0]);
}

KARST_VECTORIZED(wear_slopes,
                 (const int16_t *restrict rise, int32_t count, int32_t depth,
                  int16_t *restrict samples),
                 (rise, count, depth, samples))
{
    for (int32_t i = 0; i < count; i++) {
        int32_t level = karst_abs(rise[i]);
        int32_t share = karst_min(karst_min(level * 3 / 2, (KARST_UNIT - level) * 3), 256);
        samples[i] = (int16_t)karst_min(samples[i] + ((share * depth) >> 8), KARST_FAR);
    }
}

static void draw(const void *state, karst_canvas *canvas)
{
    int32_t depth = *(const int32_t *)state;
    if (!karst_canvas_shows(canvas, depth))
        return;
    if (!canvas->grid) {
        karst_canvas_loosen(canvas, 0, depth);
        return;
    }
    const karst_grid *grid = canvas->grid;
    wear_slopes[canvas->scratch->isa](karst_canvas_rise(canvas), grid->stride * grid->box.size[2],
                                      depth >> grid->box.lod, grid->samples);
}

const karst_op karst_op_wall_cliff = {
    .schema = {"cliff", "Wears slopes back into sheer walls.", params, KARST_COUNT_OF(params),
               NULL},
    .traits = KARST_HAS_WALLS,
    .state_size = sizeof(int32_t),
    .prepare = prepare,
    .bound = draw,
    .eval = draw,
};

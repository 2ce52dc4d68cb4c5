#include "core/brushes/stroke.h"

_Static_assert((int)KARST_FEET_MAX == (int)KARST_PLACES_MAX, "feet are measured as places");

int32_t karst_soft_depth(const karst_stroke2 *stroke)
{
    return karst_max(karst_brush_shape_of(stroke->shape)->depth(stroke), KARST_SOFT_DEPTH_MIN);
}

const char *karst_share_fault(const karst_stroke2 *stroke)
{
    return stroke->strength < 0 || stroke->strength > KARST_UNIT
               ? "smooth and flatten need a strength from 0 to 1"
               : NULL;
}

KARST_VECTORIZED(weigh, (karst_falloff falloff, int32_t growth, int32_t count, int32_t *values),
                 (falloff, growth, count, values))
{
    for (int32_t i = 0; i < count; i++)
        values[i] = karst_falloff_at(falloff, growth - values[i]);
}

void karst_reshaping_weigh(const karst_reshaping *on, int32_t width, karst_feet *feet,
                           int32_t *weights)
{
    karst_isa isa = on->set->isa;
    karst_body_measure_places(isa, on->body, &on->set->box, feet->count, feet->places, weights);
    weigh[isa](karst_falloff_of(width), on->growth, feet->count, weights);
}

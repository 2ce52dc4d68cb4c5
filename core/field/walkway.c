#include "core/field/walkway.h"

#include "core/field/palette.h"

void karst_build_deck(karst_canvas *canvas, karst_point from, karst_point to)
{
    enum {
        EXCESS = KARST_UNIT / 2
    };
    if (!karst_canvas_shows(canvas, KARST_DECK_HALF_WIDTH))
        return;
    /* Far off it is thickened, so that it cannot slip between two slices. */
    int32_t thickness = karst_max(KARST_DECK_THICKNESS, 5 * KARST_UNIT / 4 << canvas->box.lod);
    karst_point delta = karst_minus(to, from);
    int32_t length = (int32_t)karst_level_length(delta) + 1;
    karst_shape deck = karst_prism((karst_prism_def){
        karst_raised(karst_between(from, to, 1, 2), (EXCESS - thickness) / 2),
        {length / 2 + KARST_DECK_HALF_WIDTH, KARST_DECK_HALF_WIDTH, (EXCESS + thickness) / 2},
        karst_angle_of(delta.x, delta.y),
        .corner = KARST_DECK_HALF_WIDTH,
        .slope = karst_narrow(delta.z * KARST_Q15 / length, KARST_Q15)});
    karst_build(canvas, &deck, 0, KARST_MATERIAL_PATH);
}

karst_shape karst_corridor(karst_point from, karst_point to, int32_t from_radius, int32_t to_radius)
{
    int32_t floor = karst_min(from_radius, to_radius) * 3 / 5;
    return karst_capsule((karst_capsule_def){
        {karst_raised(from, floor), karst_raised(to, floor)}, {from_radius, to_radius}, floor});
}

/* These walkways are walkable by construction: a deck is built a little too high, and a corridor
 * then trims it to the floor. Build all of a way's decks before carving any corridor. Ends are on
 * the floor, and no steeper from each other than 1. */
#ifndef KARST_FIELD_WALKWAY_H
#define KARST_FIELD_WALKWAY_H

#include "core/field/canvas.h"

enum {
    KARST_DECK_HALF_WIDTH = 4 * KARST_UNIT,
    KARST_DECK_THICKNESS = 3 * KARST_UNIT,
    KARST_DECK_STRETCH = 700,
    KARST_RAMP_GRADE = 8341 /* This is the tangent of 15 degrees in Q15, less 5% in reserve. */
};

void karst_build_deck(karst_canvas *canvas, karst_point from, karst_point to);

/* It gives a round corridor with a flat floor, whose half-width is 4/5 of the smaller radius. */
karst_shape karst_corridor(karst_point from, karst_point to, int32_t from_radius,
                           int32_t to_radius);

#endif

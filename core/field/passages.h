/* The course of a passage is a list of points on its floor, from the rim of one landing down to the
 * rim of the next. A deep one has thousands, so each is worked out when it is needed. */
#ifndef KARST_FIELD_PASSAGES_H
#define KARST_FIELD_PASSAGES_H

#include "core/field/canvas.h"

enum {
    KARST_PASSAGE_NONE,
    KARST_PASSAGE_RAMP,
    KARST_PASSAGE_WORM,
    KARST_PASSAGE_SPIRAL,
    KARST_PASSAGE_CASCADE,
    KARST_PASSAGE_SHAFT,
    KARST_PASSAGE_CRACK
};

enum {
    KARST_PASSAGE_REACH = 216 * KARST_UNIT /* No hollow of a passage is further from the origin. */
};

typedef struct karst_passage {
    uint64_t id;
    int32_t style, heading, radius;
    int32_t rims[2]; /* These are the radii of the upper and the lower landing. */
    int64_t top, drop;
    karst_warp warp; /* Only the styles that look natural use it. */

    /* karst_passage_lay sets the rest. */
    int32_t point_count;
    int32_t start;       /* The passage begins to wind this far out along the heading. */
    int32_t repeats;     /* This counts its loops, turns or ledges. */
    int32_t size;        /* This is a ramp's leg, or the radius that other styles wind on. */
    int32_t entries[2];  /* These are a ramp's lengths from each rim to its legs. */
    karst_region course; /* It holds every point. */
} karst_passage;

/* `settings` are the upper strate's. */
void karst_passage_lay(karst_passage *passage, const int32_t *settings);

/* No point is higher than the one before. */
karst_point karst_passage_point(const karst_passage *passage, int32_t index);

#endif

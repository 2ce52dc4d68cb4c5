#include "core/ops/island_shape.h"

#include "core/math/hash.h"

enum {
    HARMONICS = 3,
    ROLL_PHASE = 16,
    ROLL_TWIST = ROLL_PHASE + HARMONICS,
    ROLL_STRENGTH = ROLL_TWIST + HARMONICS
};

/* The island at one height, in a run's unit. */
typedef struct section {
    int32_t radius, outer;
    int32_t steepness;           /* Q15: turns a level gap into a distance from the sloping side. */
    int32_t waves[HARMONICS][2]; /* Of the cosine and sine of 2, 3 and 5 times the angle. */
    int32_t above, below;        /* Distances from the top's middle and the bottom. */
    int32_t droop, inverse_radius; /* The last is Q24. */
    int32_t rounding, inverse_rounding;
} section;

static section section_at(const karst_island_body *body, int32_t z, int32_t scale)
{
    static const int32_t percents[HARMONICS] = {12, 9, 5};
    int32_t thickness = body->thickness;
    int32_t depth =
        (int32_t)karst_max64(karst_min64(thickness / 2 - (int64_t)z * (1 << scale), thickness), 0);
    int32_t share = (int32_t)((int64_t)depth * KARST_Q15 / thickness);
    /* It narrows slowly under the rim, and faster further down, to a third. */
    int32_t narrowing = (share + karst_scale(share, share)) / 3;
    int32_t radius = karst_scale(body->radius, KARST_Q15 - narrowing);
    int32_t run = karst_scale(body->radius, (KARST_Q15 + 2 * share) / 3);
    section at = {.radius = radius >> scale,
                  .outer = body->radius / 100 * KARST_ISLAND_SPREAD >> scale,
                  .steepness = (int32_t)((int64_t)thickness * KARST_Q15 /
                                         karst_length((karst_point){run, thickness, 0})),
                  .above = z - (thickness >> (scale + 1)),
                  .below = -z - (thickness >> (scale + 1)),
                  .droop = body->droop >> scale,
                  .inverse_radius = (1 << 24) / karst_max(body->radius >> scale, 256),
                  .rounding = karst_max(body->radius / 10 >> scale, 1)};
    at.inverse_rounding = (1 << 16) / at.rounding;
    for (uint32_t i = 0; i < HARMONICS; i++) {
        int32_t most = radius / 100 * percents[i];
        int32_t strength = karst_roll(body->id, ROLL_STRENGTH + i, most / 2, most) >> scale;
        int32_t phase = karst_roll(body->id, ROLL_PHASE + i, 0, KARST_TURN) +
                        karst_scale(karst_roll(body->id, ROLL_TWIST + i, -20000, 20000), share);
        at.waves[i][0] = karst_scale(strength, karst_cosine(phase));
        at.waves[i][1] = karst_scale(strength, karst_sine(phase));
    }
    return at;
}

/* Multiples of the angle come from powers of the direction, as a complex number in Q14. */
KARST_INLINE int32_t contour(const section *at, int32_t x, int32_t y, int32_t out)
{
    int32_t inverse = karst_divide(1 << 28, karst_max(out, 512));
    int32_t c1 = (x * inverse) >> 14, s1 = (y * inverse) >> 14;
    int32_t c2 = (c1 * c1 - s1 * s1) >> 14, s2 = (c1 * s1) >> 13;
    int32_t c3 = (c2 * c1 - s2 * s1) >> 14, s3 = (c2 * s1 + s2 * c1) >> 14;
    int32_t c5 = (c3 * c2 - s3 * s2) >> 14, s5 = (c3 * s2 + s3 * c2) >> 14;
    return at->radius + ((c2 * at->waves[0][0] + s2 * at->waves[0][1] + c3 * at->waves[1][0] +
                          s3 * at->waves[1][1] + c5 * at->waves[2][0] + s5 * at->waves[2][1]) >>
                         14);
}

/* Without a warp, a run lies at one height. */
KARST_VECTORIZED(island_distance,
                 (const karst_shape *shape, const karst_run *run, int16_t *restrict distances),
                 (shape, run, distances))
{
    const karst_run from = *run;
    const section at = section_at(shape->as.own, from.z[0], from.scale);
    int32_t least = karst_max(at.below, -(shape->radius >> from.scale));
    for (int32_t i = 0; i < from.count; i++) {
        int32_t out = karst_run_length(from.x[i], from.y[i], 0);
        int32_t side = ((out - contour(&at, from.x[i], from.y[i], out)) * at.steepness) >> 15;
        int32_t part = (karst_min(out, at.outer) * at.inverse_radius) >> 12; /* Q12 */
        int32_t top = at.above + ((((part * part) >> 12) * at.droop) >> 12);
        int32_t near = karst_max(at.rounding - karst_abs(top - side), 0);
        int32_t rim = karst_max(top, side) + ((near * near * at.inverse_rounding) >> 18);
        distances[i] = karst_saturate16(karst_max(karst_max(rim, out - at.outer), least));
    }
}

karst_shape karst_island_shape(const karst_island_body *body)
{
    int32_t outer = body->radius / 100 * KARST_ISLAND_SPREAD;
    return (karst_shape){.distance = island_distance,
                         .anchor = karst_raised(body->top, -body->thickness / 2),
                         .half = {outer, outer, body->thickness / 2},
                         .axis = {0, 0, body->thickness / 2},
                         .radius = outer,
                         .stretch = KARST_ISLAND_STRETCH,
                         .as.own = body};
}

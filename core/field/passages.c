#include "core/field/passages.h"

#include "core/field/settings.h"
#include "core/field/walkway.h"
#include "core/math/hash.h"

enum {
    LEG_MIN = 16 * KARST_UNIT,
    LEG_MAX = 112 * KARST_UNIT,
    BEND_STEPS = 4, /* A hairpin has this many. */
    LOOP_POINTS = 2 * (BEND_STEPS + 1),
    TURN_STEPS = 12,
    WORM_STEP = 14 * KARST_UNIT,
    CRACK_STEP = 24 * KARST_UNIT
};

/* A station is a place along the passage's heading and to its left, and its depth below the top. */
typedef struct station {
    int64_t along, aside, depth;
} station;

/* ---- Ramps: two legs, joined by a hairpin at each end, at one grade throughout ---- */

static int32_t leg_offset(const karst_passage *ramp)
{
    return ramp->radius + 4 * KARST_UNIT;
}

static int32_t bend_chord(const karst_passage *ramp)
{
    return karst_scale(2 * leg_offset(ramp), karst_sine(KARST_TURN / 4 / BEND_STEPS));
}

/* It gives the level distance from the start of the first leg to a point. */
static int64_t ramp_distance(const karst_passage *ramp, int32_t index)
{
    int32_t legs = index / (BEND_STEPS + 1);
    int32_t within = index % (BEND_STEPS + 1);
    return (int64_t)legs * (ramp->size + BEND_STEPS * bend_chord(ramp)) +
           (within ? ramp->size + (within - 1) * bend_chord(ramp) : 0);
}

static void lay_ramp(karst_passage *ramp)
{
    int32_t hairpin = BEND_STEPS * bend_chord(ramp);
    ramp->start += leg_offset(ramp);
    int64_t needed = ramp->drop * KARST_Q15 / KARST_RAMP_GRADE + hairpin;
    for (int end = 0; end < 2; end++) {
        ramp->entries[end] = (int32_t)karst_length(
            (karst_point){ramp->start - ramp->rims[end], leg_offset(ramp), 0});
        needed -= ramp->entries[end];
    }
    ramp->repeats = (int32_t)(karst_max64(needed, 0) / (2 * (LEG_MAX + hairpin))) + 1;
    ramp->size = (int32_t)karst_max64(needed / (2 * ramp->repeats) - hairpin + 1, LEG_MIN);
    ramp->point_count = ramp->repeats * LOOP_POINTS - (BEND_STEPS - 1) + 2;
}

static station ramp_station(const karst_passage *ramp, int32_t index)
{
    int64_t whole =
        ramp->entries[0] + ramp_distance(ramp, ramp->point_count - 3) + ramp->entries[1];
    int64_t depth = ramp->drop * (ramp->entries[0] + ramp_distance(ramp, index)) / whole;
    int32_t within = index % (BEND_STEPS + 1);
    bool back = index % LOOP_POINTS > BEND_STEPS;
    int32_t angle = (back ? -KARST_TURN / 4 : KARST_TURN / 4) -
                    karst_max(within - 1, 0) * KARST_TURN / 2 / BEND_STEPS;
    karst_point pivot = {ramp->start + (back == (within == 0) ? ramp->size : 0), 0, 0};
    karst_point at = karst_toward(pivot, angle, leg_offset(ramp));
    return (station){at.x, at.y, depth};
}

/* ---- The other styles ---- */

static station on_circle(const karst_passage *passage, int32_t angle, int64_t depth)
{
    karst_point at = karst_toward((karst_point){passage->start + passage->size, 0, 0},
                                  KARST_TURN / 2 + angle, passage->size);
    return (station){at.x, at.y, depth};
}

/* A worm follows two waves that never fall into step, and that die down toward both mouths. */
static station worm_station(const karst_passage *worm, int32_t index, int32_t last)
{
    int32_t amplitude = worm->size * karst_min(karst_min(index, last - index), 3) / 3;
    int32_t along = karst_sine(karst_roll(worm->id, 1, 0, KARST_TURN) + index * 8000);
    int32_t aside = karst_sine(karst_roll(worm->id, 2, 0, KARST_TURN) + index * 5900);
    return (station){worm->start + amplitude + karst_scale(amplitude, along),
                     karst_scale(amplitude, aside), worm->drop * index / last};
}

static station crack_station(const karst_passage *crack, int32_t index, int32_t last)
{
    int32_t jitter = index == 0 || index == last ? 0 : crack->size;
    uint64_t salt = karst_salt(crack->id, (uint32_t)index);
    return (station){crack->start + karst_roll(salt, 0, -jitter, jitter),
                     karst_roll(salt, 1, -jitter, jitter), crack->drop * index / last};
}

/* `index` counts the points between the two rims. */
static station station_of(const karst_passage *passage, int32_t index)
{
    int32_t last = passage->point_count - 3;
    switch (passage->style) {
    case KARST_PASSAGE_RAMP:
        return ramp_station(passage, index);
    case KARST_PASSAGE_WORM:
        return worm_station(passage, index, last);
    case KARST_PASSAGE_SPIRAL:
        return on_circle(passage, index * KARST_TURN / TURN_STEPS, passage->drop * index / last);
    case KARST_PASSAGE_CRACK:
        return crack_station(passage, index, last);
    default: /* Falls and ledges take turns. A shaft is one fall. */
        return on_circle(passage, index / 2 * KARST_TURN / 4,
                         passage->drop * ((index + 1) / 2) / (passage->repeats + 1));
    }
}

karst_point karst_passage_point(const karst_passage *passage, int32_t index)
{
    station at = {passage->rims[0], 0, 0};
    if (index == passage->point_count - 1)
        at = (station){passage->rims[1], 0, passage->drop};
    else if (index > 0)
        at = station_of(passage, index - 1);
    return karst_offset((karst_point){0, 0, passage->top - at.depth}, passage->heading, at.along,
                        at.aside);
}

void karst_passage_lay(karst_passage *passage, const int32_t *settings)
{
    passage->start =
        karst_max(passage->rims[0], passage->rims[1]) + passage->radius + 8 * KARST_UNIT;
    switch (passage->style) {
    case KARST_PASSAGE_RAMP:
        lay_ramp(passage);
        break;
    case KARST_PASSAGE_WORM:
        passage->size = 26 * KARST_UNIT;
        passage->point_count = (int32_t)(passage->drop / WORM_STEP) + 4;
        break;
    case KARST_PASSAGE_SPIRAL:
        passage->size = settings[KARST_STRATE_SPIRAL_RADIUS];
        passage->point_count = settings[KARST_STRATE_SPIRAL_TURNS] * TURN_STEPS + 3;
        break;
    case KARST_PASSAGE_CRACK:
        passage->size = 5 * KARST_UNIT;
        passage->point_count = (int32_t)(passage->drop / CRACK_STEP) + 4;
        break;
    default:
        passage->size = 2 * passage->radius;
        passage->repeats =
            passage->style == KARST_PASSAGE_CASCADE ? settings[KARST_STRATE_CASCADE_LEDGES] : 0;
        passage->point_count = 2 * passage->repeats + 4;
    }
    karst_point first = karst_passage_point(passage, 0);
    passage->course = karst_region_around(first, first, 0);
    for (int32_t i = 1; i < passage->point_count; i++)
        passage->course = karst_region_hull(
            passage->course, karst_region_around(first, karst_passage_point(passage, i), 0));
}

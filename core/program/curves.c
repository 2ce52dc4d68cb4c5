/* These steps are polynomials. They round more than once, so their bounds allow for that. */
#include "core/program/step.h"

enum {
    ONE = KARST_VALUE_ONE,
    ROUNDING = 4,
    RATIO_TO_VALUE = ONE / KARST_RATIO_ONE
};

/* ---- A cubic that rises from 0 to 1, with given slopes at its ends ---- */

/* It cannot fall anywhere as long as both are at most 3. */
static const karst_param ease_params[] = {
    KARST_OPERAND("a"),
    {"start", KARST_PARAM_RATIO, 0, 3 * KARST_RATIO_ONE, 0, .omitted_at_default = 1},
    {"end", KARST_PARAM_RATIO, 0, 3 * KARST_RATIO_ONE, 0, .omitted_at_default = 1},
};

typedef struct cubic {
    int64_t linear, square, cube;
} cubic;

static void prepare_ease(void *state, const int32_t *values, uint64_t salt)
{
    (void)salt;
    int64_t start = (int64_t)values[1] * RATIO_TO_VALUE, end = (int64_t)values[2] * RATIO_TO_VALUE;
    *(cubic *)state =
        (cubic){start, (int64_t)3 * ONE - 2 * start - end, start + end - (int64_t)2 * ONE};
}

KARST_INLINE int64_t ease(const cubic *curve, int64_t along)
{
    along = karst_clamp64(along, 0, ONE);
    int64_t sum = curve->square + karst_value_small_product(along, curve->cube);
    sum = curve->linear + karst_value_small_product(along, sum);
    return karst_clamp64(karst_value_small_product(along, sum), 0, ONE);
}

/* Beyond its ends it is exact, so that what it switches off there can be left out. */
static karst_span bound_ease(const karst_step_scope *scope)
{
    karst_span along = scope->spans[0];
    if (along.high <= 0 || along.low >= ONE)
        return along.high <= 0 ? (karst_span){0, 0} : (karst_span){ONE, ONE};
    return (karst_span){karst_max64(ease(scope->state, along.low) - ROUNDING, 0),
                        karst_min64(ease(scope->state, along.high) + ROUNDING, ONE)};
}

KARST_STEP_FORMULA(run_ease, ease(scope->state, a))

const karst_step_kind karst_step_ease = {KARST_STEP_SCHEMA("ease", ease_params),
                                         6,
                                         sizeof(cubic),
                                         prepare_ease,
                                         bound_ease,
                                         .run = run_ease};

/* ---- A minimum that sinks by up to a quarter of a width where the two are that near ---- */

static const karst_param smooth_min_params[] = {
    KARST_OPERAND("a"),
    KARST_OPERAND("b"),
    {"width", KARST_PARAM_RATIO, KARST_RATIO_ONE / 1000, 4096 * KARST_RATIO_ONE, KARST_RATIO_ONE},
};

typedef struct joint {
    int64_t width, inverse; /* Their product is 2^52. */
} joint;

static void prepare_smooth_min(void *state, const int32_t *values, uint64_t salt)
{
    (void)salt;
    int64_t width = (int64_t)values[2] * RATIO_TO_VALUE;
    *(joint *)state = (joint){width, (INT64_C(1) << 52) / width};
}

KARST_INLINE int64_t smooth_min(const joint *blend, int64_t a, int64_t b)
{
    int64_t near = karst_max64(blend->width - karst_magnitude(a - b), 0);
    int64_t sunk = near * (near * blend->inverse >> 32) >> (KARST_VALUE_BITS + 2);
    return karst_max64(karst_min64(a, b) - sunk, -KARST_VALUE_MAX);
}

static karst_span bound_smooth_min(const karst_step_scope *scope)
{
    const joint *blend = scope->state;
    karst_span a = scope->spans[0], b = scope->spans[1];
    int64_t slack = (blend->width >> KARST_VALUE_BITS) + ROUNDING;
    return (karst_span){
        karst_value_saturate(smooth_min(blend, a.low, b.low) - slack),
        karst_min64(smooth_min(blend, a.high, b.high) + slack, karst_min64(a.high, b.high))};
}

static int32_t smooth_min_passes_on(const karst_step_scope *scope)
{
    int64_t width = ((const joint *)scope->state)->width;
    if (scope->spans[0].high + width <= scope->spans[1].low)
        return 0;
    return scope->spans[1].high + width <= scope->spans[0].low ? 1 : -1;
}

KARST_STEP_FORMULA(run_smooth_min, smooth_min(scope->state, a, b))

const karst_step_kind karst_step_smooth_min = {KARST_STEP_SCHEMA("smooth_min", smooth_min_params),
                                               6,
                                               sizeof(joint),
                                               prepare_smooth_min,
                                               bound_smooth_min,
                                               smooth_min_passes_on,
                                               run_smooth_min};

/* ---- The sine of degrees ---- */

static const karst_param sin_params[] = {KARST_OPERAND("a")};

#define QUARTER_TURN (UINT32_C(1) << 30)

/* A whole turn is 2^32, so it wraps. The factor is 2^64 over the value of 360. */
KARST_INLINE uint32_t turn_of(int64_t degrees)
{
    return (uint32_t)((uint64_t)degrees * UINT64_C(48867183457) >> 32);
}

/* This is Taylor's series in Q30, over the quarter turn on each side of zero. */
KARST_INLINE int64_t sine(int64_t degrees)
{
    int64_t from_top = (int32_t)(turn_of(degrees) - QUARTER_TURN);
    int64_t along = QUARTER_TURN - karst_magnitude(from_top), square = along * along >> 30;
    int64_t sum = 172272 - (3864 * square >> 30);
    sum = 5026995 - (sum * square >> 30);
    sum = 85569306 - (sum * square >> 30);
    sum = 693598668 - (sum * square >> 30);
    sum = 1686629713 - (sum * square >> 30);
    return (sum * along + (INT64_C(1) << 39)) >> 40;
}

static karst_span bound_sin(const karst_step_scope *scope)
{
    karst_span angle = scope->spans[0];
    if (angle.high - angle.low >= karst_value_of_voxels(359))
        return (karst_span){-ONE, ONE};
    uint32_t start = turn_of(angle.low), width = turn_of(angle.high) - start;
    int64_t first = sine(angle.low), last = sine(angle.high);
    return (karst_span){3 * QUARTER_TURN - start <= width ? -ONE
                                                          : karst_min64(first, last) - ROUNDING,
                        QUARTER_TURN - start <= width ? ONE : karst_max64(first, last) + ROUNDING};
}

KARST_STEP_FORMULA(run_sin, sine(a))

const karst_step_kind karst_step_sin = {KARST_STEP_SCHEMA("sin", sin_params), 16,
                                        .bound = bound_sin, .run = run_sin};

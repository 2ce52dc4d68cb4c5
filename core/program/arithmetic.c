/* These steps rise or fall with each operand and round in one way, so their bounds are their values
 * at the ends of the operands' spans. */
#include "core/program/step.h"

static const karst_param one[] = {KARST_OPERAND("a")};
static const karst_param two[] = {KARST_OPERAND("a"), KARST_OPERAND("b")};
static const karst_param three[] = {KARST_OPERAND("a"), KARST_OPERAND("b"), KARST_OPERAND("c")};

static bool is_always(karst_span span, int64_t value)
{
    return span.low == value && span.high == value;
}

/* Most often `b` is a number, and then two of the corners are all that there are. */
KARST_INLINE karst_span between_corners(int64_t (*function)(int64_t, int64_t), karst_span a,
                                        karst_span b)
{
    karst_span span = {INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < (b.low == b.high ? 2 : 4); corner++) {
        int64_t value = function(corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low);
        span = (karst_span){karst_min64(span.low, value), karst_max64(span.high, value)};
    }
    return span;
}

/* ---- Sums ---- */

static karst_span bound_add(const karst_step_scope *scope)
{
    const karst_span *in = scope->spans;
    return (karst_span){karst_value_saturate(in[0].low + in[1].low),
                        karst_value_saturate(in[0].high + in[1].high)};
}

static int32_t add_passes_on(const karst_step_scope *scope)
{
    if (is_always(scope->spans[1], 0))
        return 0;
    return is_always(scope->spans[0], 0) ? 1 : -1;
}

KARST_STEP_FORMULA(run_add, karst_value_saturate(a + b))

const karst_step_kind karst_step_add = {KARST_STEP_SCHEMA("add", two), 1, .bound = bound_add,
                                        .passes_on = add_passes_on, .run = run_add};

static karst_span bound_subtract(const karst_step_scope *scope)
{
    const karst_span *in = scope->spans;
    return (karst_span){karst_value_saturate(in[0].low - in[1].high),
                        karst_value_saturate(in[0].high - in[1].low)};
}

static int32_t subtract_passes_on(const karst_step_scope *scope)
{
    return is_always(scope->spans[1], 0) ? 0 : -1;
}

KARST_STEP_FORMULA(run_subtract, karst_value_saturate(a - b))

const karst_step_kind karst_step_subtract = {KARST_STEP_SCHEMA("subtract", two), 1,
                                             .bound = bound_subtract,
                                             .passes_on = subtract_passes_on, .run = run_subtract};

/* ---- Products ---- */

static int64_t product(int64_t a, int64_t b)
{
    bool is_small = (karst_magnitude(a) | karst_magnitude(b)) <= INT32_MAX;
    return is_small ? karst_value_small_product(a, b) : karst_value_product(a, b);
}

static karst_span bound_multiply(const karst_step_scope *scope)
{
    karst_span size = karst_span_magnitude(scope->spans[0]);
    if (scope->is_square)
        return (karst_span){product(size.low, size.low), product(size.high, size.high)};
    bool is_number_first = scope->spans[0].low == scope->spans[0].high;
    return between_corners(product, scope->spans[is_number_first], scope->spans[!is_number_first]);
}

static int32_t multiply_passes_on(const karst_step_scope *scope)
{
    if (is_always(scope->spans[1], KARST_VALUE_ONE))
        return 0;
    return is_always(scope->spans[0], KARST_VALUE_ONE) ? 1 : -1;
}

KARST_STEP_FORMULA(multiply_any, karst_value_product(a, b))
KARST_STEP_FORMULA(multiply_small, karst_value_small_product(a, b))

static void run_multiply(const karst_step_work *work)
{
    int64_t most = karst_value_product(karst_span_magnitude(work->scope.spans[0]).high,
                                       karst_span_magnitude(work->scope.spans[1]).high);
    (most < INT64_C(1) << (61 - KARST_VALUE_BITS) ? multiply_small : multiply_any)(work);
}

const karst_step_kind karst_step_multiply = {KARST_STEP_SCHEMA("multiply", two), 3,
                                             .bound = bound_multiply,
                                             .passes_on = multiply_passes_on, .run = run_multiply};

/* For one value at a time, a plain division is the quicker where it cannot overflow. */
static int64_t quotient(int64_t a, int64_t b)
{
    if (b <= 0 || karst_magnitude(a) >= INT64_MAX / KARST_VALUE_ONE)
        return karst_value_quotient(a, b);
    return karst_value_saturate(a * KARST_VALUE_ONE / b - (a * KARST_VALUE_ONE % b < 0));
}

/* Zero divides as the least positive divisor would, only more so. */
static karst_span bound_divide(const karst_step_scope *scope)
{
    karst_span divisor = scope->spans[1];
    if (divisor.low < 0 && divisor.high >= 0)
        return is_always(scope->spans[0], 0) ? scope->spans[0] : KARST_ANY_VALUE;
    return between_corners(quotient, scope->spans[0], divisor);
}

KARST_STEP_FORMULA(run_divide, karst_value_quotient(a, b))

const karst_step_kind karst_step_divide = {KARST_STEP_SCHEMA("divide", two), 12,
                                           .bound = bound_divide, .run = run_divide};

/* ---- Choices ---- */

static karst_span bound_min(const karst_step_scope *scope)
{
    const karst_span *in = scope->spans;
    return (karst_span){karst_min64(in[0].low, in[1].low), karst_min64(in[0].high, in[1].high)};
}

static int32_t min_passes_on(const karst_step_scope *scope)
{
    if (scope->spans[0].high <= scope->spans[1].low)
        return 0;
    return scope->spans[1].high <= scope->spans[0].low ? 1 : -1;
}

KARST_STEP_FORMULA(run_min, karst_min64(a, b))

const karst_step_kind karst_step_min = {KARST_STEP_SCHEMA("min", two), 1, .bound = bound_min,
                                        .passes_on = min_passes_on, .run = run_min};

static karst_span bound_max(const karst_step_scope *scope)
{
    const karst_span *in = scope->spans;
    return (karst_span){karst_max64(in[0].low, in[1].low), karst_max64(in[0].high, in[1].high)};
}

static int32_t max_passes_on(const karst_step_scope *scope)
{
    int32_t lesser = min_passes_on(scope);
    return lesser < 0 ? -1 : 1 - lesser;
}

KARST_STEP_FORMULA(run_max, karst_max64(a, b))

const karst_step_kind karst_step_max = {KARST_STEP_SCHEMA("max", two), 1, .bound = bound_max,
                                        .passes_on = max_passes_on, .run = run_max};

static karst_span bound_mix(const karst_step_scope *scope)
{
    return karst_span_mix(scope->spans[0], scope->spans[1], scope->spans[2]);
}

static int32_t mix_passes_on(const karst_step_scope *scope)
{
    if (scope->spans[2].high <= 0)
        return 0;
    return scope->spans[2].low >= KARST_VALUE_ONE ? 1 : -1;
}

KARST_STEP_FORMULA(run_mix, karst_value_mix(a, b, c))

const karst_step_kind karst_step_mix = {KARST_STEP_SCHEMA("mix", three), 4, .bound = bound_mix,
                                        .passes_on = mix_passes_on, .run = run_mix};

/* ---- Magnitudes ---- */

static karst_span bound_abs(const karst_step_scope *scope)
{
    return karst_span_magnitude(scope->spans[0]);
}

static int32_t abs_passes_on(const karst_step_scope *scope)
{
    return scope->spans[0].low >= 0 ? 0 : -1;
}

KARST_STEP_FORMULA(run_abs, karst_magnitude(a))

const karst_step_kind karst_step_abs = {KARST_STEP_SCHEMA("abs", one), 1, .bound = bound_abs,
                                        .passes_on = abs_passes_on, .run = run_abs};

static karst_span bound_floor(const karst_step_scope *scope)
{
    return (karst_span){scope->spans[0].low & -KARST_VALUE_ONE,
                        scope->spans[0].high & -KARST_VALUE_ONE};
}

KARST_STEP_FORMULA(run_floor, a & -KARST_VALUE_ONE)

const karst_step_kind karst_step_floor = {KARST_STEP_SCHEMA("floor", one), 1, .bound = bound_floor,
                                          .run = run_floor};

static karst_span bound_sqrt(const karst_step_scope *scope)
{
    return (karst_span){karst_value_root(scope->spans[0].low),
                        karst_value_root(scope->spans[0].high)};
}

KARST_STEP_FORMULA(run_sqrt, karst_value_root(a))

const karst_step_kind karst_step_sqrt = {KARST_STEP_SCHEMA("sqrt", one), 12, .bound = bound_sqrt,
                                         .run = run_sqrt};

static karst_span bound_length(const karst_step_scope *scope)
{
    karst_span a = karst_span_magnitude(scope->spans[0]), b = karst_span_magnitude(scope->spans[1]),
               c = karst_span_magnitude(scope->spans[2]);
    return (karst_span){karst_value_length(a.low, b.low, c.low),
                        karst_value_length(a.high, b.high, c.high)};
}

KARST_STEP_FORMULA(run_length, karst_value_length(a, b, c))

const karst_step_kind karst_step_length = {KARST_STEP_SCHEMA("length", three), 16,
                                           .bound = bound_length, .run = run_length};

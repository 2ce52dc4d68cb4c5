/* These steps give the gradient noise of core/math at any place. */
#include "core/math/kernels.h"
#include "core/program/noises.h"

#define RIDGED_PARAM                                                  \
    {                                                                 \
        "ridged", KARST_PARAM_COUNT, 0, 1, 0, .omitted_at_default = 1 \
    }

enum {
    RIDGED = KARST_NOISE_GAIN + 1,
    LATTICE_ONE = 1 << KARST_LATTICE_BITS,
    FROM_LATTICE = KARST_VALUE_ONE / LATTICE_ONE
};

static karst_noise_style style_of(const int32_t *rows)
{
    return rows[RIDGED] ? KARST_NOISE_RIDGED : KARST_NOISE_FBM;
}

/* ---- On the plane ---- */

static const karst_param noise2_params[] = {KARST_OPERAND("x"), KARST_OPERAND("y"),
                                            KARST_NOISE_PARAMS, RIDGED_PARAM};

static void prepare_noise2(void *state, const int32_t *values, uint64_t salt)
{
    *(karst_noise *)state =
        karst_step_noise(values + 2, salt, style_of(values + 2), KARST_VALUE_ONE);
}

static karst_span bound_noise2(const karst_step_scope *scope)
{
    karst_area area;
    for (int axis = 0; axis < 2; axis++)
        area.span[axis] = (karst_interval){
            (int32_t)(scope->spans[axis].low >> KARST_VALUE_BITS),
            (int32_t)((scope->spans[axis].high + KARST_VALUE_FRACTION) >> KARST_VALUE_BITS)};
    karst_interval range = karst_noise2_bound(scope->isa, scope->state, scope->lod, &area);
    return (karst_span){range.low, range.high};
}

enum {
    NOISE2_LANES = 8 * KARST_BLOCK /* An octave takes some setting up, which this many share. */
};

/* It gives `count` values from `first` on, in blocks of `block`. */
KARST_INLINE void noise2_lanes(const karst_step_work *work, int32_t first, int32_t count,
                               int32_t block)
{
    _Alignas(KARST_ALIGNMENT) int32_t voxels[2][NOISE2_LANES], fractions[2][NOISE2_LANES],
        sums[NOISE2_LANES];
    for (int32_t start = 0; start < count; start += block) {
        const karst_lanes at = karst_lanes_at(work, first + start);
        KARST_KEEP_LOOP
        for (int32_t i = 0; i < block; i++) {
            voxels[0][start + i] = (int32_t)(at.a[i] >> KARST_VALUE_BITS);
            voxels[1][start + i] = (int32_t)(at.b[i] >> KARST_VALUE_BITS);
            fractions[0][start + i] =
                (int32_t)(at.a[i] & KARST_VALUE_FRACTION) >> KARST_VALUE_TO_UNIT;
            fractions[1][start + i] =
                (int32_t)(at.b[i] & KARST_VALUE_FRACTION) >> KARST_VALUE_TO_UNIT;
            sums[start + i] = 0;
        }
    }
    karst_points points = {count, {voxels[0], voxels[1]}, {fractions[0], fractions[1]}};
    karst_noise2_add(work->scope.isa, work->scope.state, work->scope.lod, &points, sums);
    int64_t *values = work->values + first;
    for (int32_t i = 0; i < count; i++)
        values[i] = sums[i];
}

KARST_VECTORIZED(noise2_blocks, (const karst_step_work *work), (work))
{
    for (int32_t first = 0; first < work->count; first += NOISE2_LANES)
        noise2_lanes(work, first, karst_min(work->count - first, NOISE2_LANES), KARST_BLOCK);
}

static void run_noise2(const karst_step_work *work)
{
    if (work->count == 1)
        noise2_lanes(work, 0, 1, 1);
    else
        noise2_blocks[work->scope.isa](work);
}

const karst_step_kind karst_step_noise2 = {KARST_STEP_SCHEMA("noise2", noise2_params),
                                           20,
                                           sizeof(karst_noise),
                                           prepare_noise2,
                                           bound_noise2,
                                           .run = run_noise2};

/* ---- In space ---- */

static const karst_param noise3_params[] = {KARST_OPERAND("x"), KARST_OPERAND("y"),
                                            KARST_OPERAND("z"), KARST_NOISE_PARAMS, RIDGED_PARAM};

static void prepare_noise3(void *state, const int32_t *values, uint64_t salt)
{
    *(karst_noise *)state = karst_step_noise(values + 3, salt, style_of(values + 3), LATTICE_ONE);
}

/* It is cut off at 1, which it seldom reaches, since its true bound is three times that. */
static karst_span bound_noise3(const karst_step_scope *scope)
{
    const karst_noise *noise = scope->state;
    int32_t high = karst_min(karst_noise3_bound(noise, 0).high, LATTICE_ONE);
    return (karst_span){-KARST_VALUE_ONE, (int64_t)high * FROM_LATTICE};
}

/* The lattice's kernel gives cells, where a value is the same at every LOD. */
static void noise3_on_lattice(const void *state, karst_scratch *scratch, const karst_grid *grid)
{
    karst_noise noise = *(const karst_noise *)state;
    for (int32_t i = 0; i < noise.octave_count; i++)
        noise.octaves[i].amplitude <<= grid->box.lod;
    karst_noise3_set(scratch, &noise, grid);
}

/* The rest of this file does, place by place, exactly what noise3_lanes.h does axis by axis. */

typedef struct side_weights {
    int32_t of[2][KARST_BLOCK];
} side_weights;

typedef struct axis_weights {
    side_weights value, slope;
    uint32_t hash[2][KARST_BLOCK];
} axis_weights;

KARST_INLINE void weigh_axis(const karst_octave *octave, int axis, int32_t count,
                             const int64_t *values, axis_weights *restrict along)
{
    karst_lattice_places places;
    karst_find_places(octave, axis, count, values, &places);
    int32_t amplitude = axis == 2 ? octave->amplitude : KARST_Q15;
    uint32_t salt = octave->salt[axis];
    for (int side = 0; side < 2; side++) {
        KARST_KEEP_LOOP
        for (int32_t i = 0; i < count; i++) {
            karst_noise_weights weights =
                karst_noise_weigh((int32_t)(places.fractions[i] >> 17), side, amplitude);
            along->value.of[side][i] = weights.value;
            along->slope.of[side][i] = weights.slope;
            along->hash[side][i] = karst_mix32((places.cells[i] + (uint32_t)side) ^ salt);
        }
    }
}

KARST_INLINE int32_t sum16(int32_t a, int32_t b)
{
    return karst_clamp(a + b, INT16_MIN, INT16_MAX);
}

KARST_INLINE int32_t weigh(int32_t a, int32_t b, const side_weights *weights, int32_t i)
{
    return sum16((a * weights->of[0][i] + 16384) >> 15, (b * weights->of[1][i] + 16384) >> 15);
}

/* This is what one line of the lattice along x contributes. */
typedef struct line_share {
    int32_t value, y_slope, z_slope;
} line_share;

KARST_INLINE uint32_t gradient_of(uint32_t point_hash, uint32_t line)
{
    uint32_t hash = (point_hash ^ line) * KARST_HASH16_FIRST & 0xffff;
    return (hash ^ hash >> 8 ^ line >> 16) * KARST_HASH16_SECOND;
}

KARST_INLINE line_share share_of_line(const axis_weights *x, int32_t i, uint32_t line_hash)
{
    const uint32_t next = KARST_HASH16_NEXT, line = karst_mix32(line_hash);
    uint32_t west = gradient_of(x->hash[0][i], line), east = gradient_of(x->hash[1][i], line);
    return (line_share){
        weigh((int16_t)west, (int16_t)east, &x->slope, i),
        weigh((int16_t)(west * next), (int16_t)(east * next), &x->value, i),
        weigh((int16_t)(west * next * next), (int16_t)(east * next * next), &x->value, i)};
}

KARST_INLINE void add_octave(const karst_octave *octave, bool ridged, int32_t count,
                             const karst_lanes *at, int32_t *restrict sums)
{
    axis_weights x, y, z;
    weigh_axis(octave, 0, count, at->a, &x);
    weigh_axis(octave, 1, count, at->b, &y);
    weigh_axis(octave, 2, count, at->c, &z);
    int32_t values[2][KARST_BLOCK], slopes[2][KARST_BLOCK];
    for (int side = 0; side < 2; side++) {
        KARST_KEEP_LOOP
        for (int32_t i = 0; i < count; i++) {
            line_share south = share_of_line(&x, i, y.hash[0][i] + z.hash[side][i]);
            line_share north = share_of_line(&x, i, y.hash[1][i] + z.hash[side][i]);
            values[side][i] = sum16(weigh(south.value, north.value, &y.value, i),
                                    weigh(south.y_slope, north.y_slope, &y.slope, i));
            slopes[side][i] = weigh(south.z_slope, north.z_slope, &y.value, i);
        }
    }
    int32_t lift = ridged ? karst_ridge_lift(octave->amplitude) : 0, sign_mask = ridged ? -1 : 0;
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++) {
        int32_t noise = sum16(weigh(values[0][i], values[1][i], &z.value, i),
                              weigh(slopes[0][i], slopes[1][i], &z.slope, i));
        sums[i] = sum16(sums[i], lift + noise - 2 * (karst_max(noise, 0) & sign_mask));
    }
}

KARST_STEP_KERNEL(run_noise3)
{
    const karst_noise *noise = scope->state;
    int32_t sums[KARST_BLOCK] = {0};
    for (int32_t i = 0, end = karst_noise_octaves_at(noise, scope->lod); i < end; i++)
        add_octave(&noise->octaves[i], noise->style == KARST_NOISE_RIDGED, count, &at, sums);
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        at.values[i] = (int64_t)karst_clamp(sums[i], -LATTICE_ONE, LATTICE_ONE) * FROM_LATTICE;
}

const karst_step_kind karst_step_noise3 = {KARST_STEP_SCHEMA("noise3", noise3_params),
                                           80,
                                           sizeof(karst_noise),
                                           prepare_noise3,
                                           bound_noise3,
                                           .run = run_noise3,
                                           .on_lattice = noise3_on_lattice,
                                           .lattice_cost = 2};

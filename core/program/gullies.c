/* This step gives the height that erosion adds to a slope, as a function of place alone.
 *
 * An octave is a field of stripes that run downhill. Each corner of a lattice cell carries its own,
 * with a random phase, and a place blends those of its four corners. Where they disagree, a stripe
 * forks. The stripes' flanks then tilt the slope that the next octave follows, so small gullies run
 * into large ones. Along a crest or a bed that tilt is nil, and there the finer octaves fade
 * out, which leaves the line unbroken. */
#include "core/program/noises.h"

enum {
    ONE = KARST_Q15,
    SLOPE_BITS = 13,
    LEVEL_SLOPE = 1 << SLOPE_BITS, /* This stands for a rise of 1 in 1. */
    STEEPEST_SLOPE = 32000,
    HEIGHT_BITS = 12, /* Heights are summed in this precision. */
    /* Where the corners' stripes cancel out, what is left is not scaled up beyond this. */
    LEAST_AGREEMENT = ONE * 3 / 5
};

static const karst_param params[] = {KARST_OPERAND("x"), KARST_OPERAND("y"),
                                     KARST_OPERAND("x_slope"), KARST_OPERAND("y_slope"),
                                     KARST_NOISE_PARAMS};

/* An amplitude of an eighth of the wavelength makes the flanks half as steep as the slope. */
static void prepare(void *state, const int32_t *values, uint64_t salt)
{
    int32_t amplitude = values[4 + KARST_NOISE_WAVELENGTH] * ((1 << HEIGHT_BITS) / KARST_UNIT / 8);
    *(karst_noise *)state = karst_step_noise(values + 4, salt, KARST_NOISE_FBM, amplitude);
}

KARST_INLINE int32_t narrow_slope(int64_t slope)
{
    const int64_t most = (int64_t)2 * KARST_VALUE_ONE;
    return (int32_t)(karst_clamp64(slope, -most, most) >> (KARST_VALUE_BITS - SLOPE_BITS));
}

/* It gives how deeply a slope is cut, in Q15. That grows as its root, so that foothills have their
 * share, and falls to 0 on level ground. */
KARST_INLINE int32_t depth_of(int32_t x_slope, int32_t y_slope)
{
    int32_t slope = karst_min(karst_sqrt(x_slope * x_slope + y_slope * y_slope), LEVEL_SLOPE);
    return karst_min(slope * 6, karst_sqrt(slope << (30 - SLOPE_BITS)) * 7 / 8);
}

static karst_span bound(const karst_step_scope *scope)
{
    const karst_noise *noise = scope->state;
    int32_t depth = depth_of(narrow_slope(karst_span_magnitude(scope->spans[2]).high) + 1,
                             narrow_slope(karst_span_magnitude(scope->spans[3]).high) + 1);
    int64_t most = 0;
    for (int32_t i = 0; i < karst_noise_octaves_at(noise, scope->lod); i++)
        most += karst_scale(noise->octaves[i].amplitude, depth + 2) + 1;
    most *= 1 << (KARST_VALUE_BITS - HEIGHT_BITS);
    return (karst_span){-most, most};
}

/* This is near enough to a sine, in Q15, for a turn of 2^16. */
KARST_INLINE int32_t wave(uint32_t phase)
{
    int32_t along = (int32_t)(phase << 16) >> 16;
    return along * (ONE - karst_abs(along)) >> 13;
}

/* It gives `part` over `whole` in Q14, for a part that is no larger. */
KARST_INLINE int32_t share_of(int32_t part, int32_t whole)
{
    int32_t size = karst_divide(karst_abs(part) << 14, whole);
    return part < 0 ? -size : size;
}

KARST_INLINE int32_t smooth_weight(int32_t along)
{
    return (along * along >> 15) * ((3 * ONE - 2 * along) >> 1) >> 14;
}

/* It is the magnitude, but a parabola within a quarter of 0. A sharper crest would show as teeth on
 * a coarse lattice. */
KARST_INLINE int32_t rounded_size(int32_t value)
{
    int32_t near = karst_max(ONE / 4 - karst_abs(value), 0);
    return karst_abs(value) + (near * near >> 14);
}

/* This is what one octave leaves to the next, for each place. All but the slopes are Q15. */
typedef struct hillside {
    int32_t x_slope[KARST_BLOCK], y_slope[KARST_BLOCK], depth[KARST_BLOCK];
    int32_t freedom[KARST_BLOCK]; /* It is 0 on the crests and beds of coarser octaves. */
    int32_t level[KARST_BLOCK];   /* It is 1 on a crest, and -1 in a bed. */
    int32_t height[KARST_BLOCK];
} hillside;

/* These are the blended stripes, and the unit vector across them in Q14. */
typedef struct stripes {
    int32_t across[2][KARST_BLOCK], cosine[KARST_BLOCK], sine[KARST_BLOCK];
} stripes;

KARST_INLINE void find_stripes(const karst_octave *octave, int32_t count, const karst_lanes *at,
                               const hillside *restrict hill, stripes *restrict found)
{
    karst_lattice_places x, y;
    karst_find_places(octave, 0, count, at->a, &x);
    karst_find_places(octave, 1, count, at->b, &y);
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++) {
        int32_t east = hill->x_slope[i], north = hill->y_slope[i];
        int32_t slope = karst_sqrt(east * east + north * north) + 1;
        found->across[0][i] = share_of(-north, slope);
        found->across[1][i] = share_of(east, slope);
        found->cosine[i] = found->sine[i] = 0;
    }
    const uint32_t x_salt = octave->salt[0], y_salt = octave->salt[1];
    for (uint32_t corner = 0; corner < 4; corner++) {
        int32_t east = (int32_t)(corner & 1) * ONE, north = (int32_t)(corner >> 1) * ONE;
        KARST_KEEP_LOOP
        for (int32_t i = 0; i < count; i++) {
            int32_t dx = (int32_t)(x.fractions[i] >> 17) - east;
            int32_t dy = (int32_t)(y.fractions[i] >> 17) - north;
            int32_t weight =
                smooth_weight(ONE - karst_abs(dx)) * smooth_weight(ONE - karst_abs(dy)) >> 15;
            uint32_t phase =
                karst_mix32(((x.cells[i] + (corner & 1)) ^ x_salt) * 0x6a09e667U +
                            ((y.cells[i] + (corner >> 1)) ^ y_salt)) +
                (uint32_t)((dx * found->across[0][i] + dy * found->across[1][i]) >> 13);
            found->cosine[i] += wave(phase + (1 << 14)) * weight >> 15;
            found->sine[i] += wave(phase) * weight >> 15;
        }
    }
}

/* `tilt` is how far a flank turns the slope, as Q15 of the depth. */
KARST_INLINE void cut_octave(int32_t amplitude, int32_t tilt, int32_t count,
                             const stripes *restrict found, hillside *restrict hill)
{
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++) {
        /* Dividing by the sum of magnitudes turns the waves into straight flanks. */
        int32_t size =
            karst_max(karst_abs(found->cosine[i]) + rounded_size(found->sine[i]), LEAST_AGREEMENT);
        int32_t inverse = karst_divide(1 << 30, size), freedom = hill->freedom[i];
        int32_t level = found->cosine[i] * inverse >> 15;
        int32_t flank = karst_clamp(found->sine[i] * inverse >> 14, -ONE, ONE);
        int32_t kept = hill->level[i] / 4;
        level = karst_clamp(kept + (((level - kept) >> 1) * freedom >> 14), -ONE, ONE);
        hill->level[i] = level;
        hill->height[i] += karst_scale(amplitude, level * hill->depth[i] >> 15);
        int32_t turn = ((flank * freedom >> 15) * (hill->depth[i] * tilt >> 15)) >> 15;
        hill->x_slope[i] = karst_clamp(hill->x_slope[i] - (turn * found->across[0][i] >> 16),
                                       -STEEPEST_SLOPE, STEEPEST_SLOPE);
        hill->y_slope[i] = karst_clamp(hill->y_slope[i] - (turn * found->across[1][i] >> 16),
                                       -STEEPEST_SLOPE, STEEPEST_SLOPE);
        int32_t near_line = ONE - karst_abs(flank);
        freedom = freedom * (ONE - (near_line * near_line >> 15)) >> 15;
        hill->freedom[i] = freedom + (freedom * (ONE - freedom) >> 16);
    }
}

KARST_STEP_KERNEL(run_gullies)
{
    const karst_noise *noise = scope->state;
    hillside hill;
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++) {
        hill.x_slope[i] = narrow_slope(at.c[i]);
        hill.y_slope[i] = narrow_slope(at.d[i]);
        hill.depth[i] = depth_of(hill.x_slope[i], hill.y_slope[i]);
        hill.freedom[i] = ONE;
        hill.level[i] = hill.height[i] = 0;
    }
    for (int32_t i = 0, end = karst_noise_octaves_at(noise, scope->lod); i < end; i++) {
        const karst_octave *octave = &noise->octaves[i];
        /* This is half as much again as the flank's true slope, which makes the forks wider. */
        int64_t tilt = (int64_t)octave->amplitude * 6 * ONE * KARST_UNIT /
                       ((int64_t)octave->wavelength << HEIGHT_BITS);
        stripes found;
        find_stripes(octave, count, &at, &hill, &found);
        cut_octave(octave->amplitude, karst_narrow(tilt, ONE), count, &found, &hill);
    }
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++)
        at.values[i] = (int64_t)hill.height[i] * (1 << (KARST_VALUE_BITS - HEIGHT_BITS));
}

const karst_step_kind karst_step_gullies = {KARST_STEP_SCHEMA("gullies", params),
                                            70,
                                            sizeof(karst_noise),
                                            prepare,
                                            bound,
                                            .run = run_gullies};

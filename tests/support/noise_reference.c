#include "tests/support/noise_reference.h"

#include "core/math/cellular.h"
#include "core/math/hash.h"
#include "core/math/kernels.h"

typedef struct axis_place {
    uint32_t hash[2];
    int32_t value_weight[2], slope_weight[2];
} axis_place;

static int32_t times(int32_t a, int32_t b)
{
    return (a * b + 16384) >> 15;
}

static int32_t weigh(const int32_t values[2], const int32_t weights[2])
{
    return karst_saturate16(times(values[0], weights[0]) + times(values[1], weights[1]));
}

static axis_place place_on(const karst_octave *octave, int axis, int64_t voxel, int32_t amplitude)
{
    uint64_t phase = (uint64_t)voxel * octave->frequency + octave->offset[axis];
    int32_t way = (int32_t)(phase >> 17 & 32767);
    int32_t weights[2] = {32767 - karst_fade(way), karst_fade(way)};
    axis_place place;
    for (int side = 0; side < 2; side++) {
        place.hash[side] =
            karst_mix32((uint32_t)((phase >> 32) + (uint64_t)side) ^ octave->salt[axis]);
        place.value_weight[side] = times(weights[side], amplitude);
        place.slope_weight[side] = times(times(weights[side], way - side * 32768), amplitude);
    }
    return place;
}

static int32_t gradient_part(uint32_t x_hash, uint32_t line_hash, int part)
{
    uint32_t line = karst_mix32(line_hash);
    uint32_t hash = ((x_hash ^ line) * KARST_HASH16_FIRST) & 0xffff;
    hash = (hash ^ hash >> 8 ^ line >> 16) * KARST_HASH16_SECOND;
    while (part-- > 0)
        hash *= KARST_HASH16_NEXT;
    return (int16_t)hash;
}

static int32_t gradient_octave(const axis_place at[3])
{
    int32_t plane_value[2];
    int32_t plane_slope[2];
    for (int z = 0; z < 2; z++) {
        int32_t rows[3][2];
        for (int y = 0; y < 2; y++) {
            uint32_t line = at[1].hash[y] + at[2].hash[z];
            for (int part = 0; part < 3; part++) {
                int32_t ends[2] = {gradient_part(at[0].hash[0], line, part),
                                   gradient_part(at[0].hash[1], line, part)};
                rows[part][y] = weigh(ends, part == 0 ? at[0].slope_weight : at[0].value_weight);
            }
        }
        plane_value[z] = karst_saturate16(weigh(rows[0], at[1].value_weight) +
                                          weigh(rows[1], at[1].slope_weight));
        plane_slope[z] = weigh(rows[2], at[1].value_weight);
    }
    return karst_saturate16(weigh(plane_value, at[2].value_weight) +
                            weigh(plane_slope, at[2].slope_weight));
}

static int32_t nearest_square(const karst_octave *octave, int32_t lod, const int32_t point[3])
{
    uint64_t step = (uint64_t)octave->frequency << lod;
    step = step > UINT64_C(1) << 31 ? UINT64_C(1) << 31 : step;
    int32_t nearest = KARST_CELLULAR_REACH;
    for (int neighbour = 0; neighbour < 27; neighbour++) {
        int32_t shift[3] = {neighbour % 3 - 1, neighbour / 3 % 3 - 1, neighbour / 9 - 1};
        uint64_t phase[3];
        uint32_t hash = 0;
        for (int axis = 0; axis < 3; axis++) {
            phase[axis] = (uint64_t)(int64_t)point[axis] * step + octave->offset[axis];
            uint32_t cell = (uint32_t)(phase[axis] >> 32) + (uint32_t)shift[axis];
            hash = karst_mix32(hash + (cell ^ octave->salt[axis]));
        }
        int32_t square = 0;
        for (int axis = 0; axis < 3; axis++) {
            int32_t way = (int32_t)(phase[axis] >> 20 & 4095) - shift[axis] * 4096 -
                          (int32_t)(hash >> 10 * axis & 1023) * 4;
            square += way * way >> 10;
        }
        nearest = karst_min(nearest, square);
    }
    return nearest;
}

int16_t reference_noise3(const karst_noise *noise, int32_t lod, const int32_t point[3])
{
    int16_t sum = 0;
    for (int32_t i = 0; i < karst_noise_octaves_at(noise, lod); i++) {
        const karst_octave *octave = &noise->octaves[i];
        int32_t amplitude = octave->amplitude >> lod;
        axis_place at[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = place_on(octave, axis, (int64_t)point[axis] * (1 << lod),
                                axis == 2 ? amplitude : KARST_Q15);
        int32_t value = noise->style == KARST_NOISE_CELLULAR
                            ? karst_cellular_value(nearest_square(octave, lod, point), amplitude)
                            : gradient_octave(at);
        if (noise->style == KARST_NOISE_RIDGED)
            value = karst_ridge_lift(amplitude) - karst_abs(value);
        sum = karst_saturate16(sum + value);
    }
    return sum;
}

/* This is what the steps that make noise have in common. */
#ifndef KARST_PROGRAM_NOISES_H
#define KARST_PROGRAM_NOISES_H

#include "core/math/hash.h"
#include "core/math/noise.h"
#include "core/program/step.h"

/* A table has these rows after its operands. A kind without octaves has the first two. */
enum {
    KARST_NOISE_WAVELENGTH,
    KARST_NOISE_SEED,
    KARST_NOISE_OCTAVES,
    KARST_NOISE_GAIN
};

// clang-format off
#define KARST_CELL_PARAMS \
    {"wavelength", KARST_PARAM_LENGTH, KARST_LENGTH(2), KARST_LENGTH(32768), KARST_LENGTH(64)}, \
    {"seed", KARST_PARAM_COUNT, 0, 1000000000, 0, .omitted_at_default = 1}

#define KARST_NOISE_PARAMS KARST_CELL_PARAMS, \
    {"octaves", KARST_PARAM_COUNT, 1, KARST_OCTAVES_MAX, 1}, \
    {"gain", KARST_PARAM_RATIO, KARST_PERCENT(10), KARST_PERCENT(90), KARST_PERCENT(50)}
// clang-format on

/* `rows` are the values after the operands. The wavelength is no part of the salt, so that changing
 * it scales the same pattern. */
KARST_INLINE karst_noise karst_step_noise(const int32_t *rows, uint64_t salt,
                                          karst_noise_style style, int32_t amplitude)
{
    return karst_noise_make(karst_salt(salt, (uint32_t)rows[KARST_NOISE_SEED]),
                            (karst_noise_def){style, karst_max(rows[KARST_NOISE_OCTAVES], 1),
                                              rows[KARST_NOISE_WAVELENGTH], amplitude,
                                              rows[KARST_NOISE_GAIN]});
}

/* The modifier `erosion` uses this step too. Its state is a karst_noise. */
extern const karst_step_kind karst_step_gullies;

/* These are coordinates in an octave's lattice. Cells wrap, and fractions are Q32. */
typedef struct karst_lattice_places {
    uint32_t cells[KARST_BLOCK], fractions[KARST_BLOCK];
} karst_lattice_places;

KARST_INLINE void karst_find_places(const karst_octave *octave, int axis, int32_t count,
                                    const int64_t *restrict values,
                                    karst_lattice_places *restrict places)
{
    uint64_t frequency = octave->frequency, offset = octave->offset[axis];
    KARST_KEEP_LOOP
    for (int32_t i = 0; i < count; i++) {
        uint64_t phase =
            (uint64_t)(values[i] >> KARST_VALUE_BITS) * frequency + offset +
            ((uint64_t)(values[i] & KARST_VALUE_FRACTION) * frequency >> KARST_VALUE_BITS);
        places->cells[i] = (uint32_t)(phase >> 32);
        places->fractions[i] = (uint32_t)phase;
    }
}

#endif

#include "core/math/noise.h"

#include "core/math/hash.h"

static karst_octave make_octave(uint64_t salt, int32_t wavelength, int32_t amplitude)
{
    karst_octave octave = {.frequency = (uint32_t)((UINT64_C(1) << 40) / (uint32_t)wavelength),
                           .wavelength = wavelength,
                           .amplitude = amplitude};
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t bits = karst_salt(salt, axis);
        octave.offset[axis] = (uint32_t)bits;
        octave.salt[axis] = (uint32_t)(bits >> 32);
    }
    return octave;
}

karst_noise karst_noise_make(uint64_t salt, karst_noise_def def)
{
    assert(def.octaves <= KARST_OCTAVES_MAX);
    karst_noise noise = {.style = def.style};
    int32_t gain = def.gain ? def.gain / 2 : KARST_Q15 / 2;
    int32_t wavelength = karst_max(def.wavelength, KARST_WAVELENGTH_MIN);
    int32_t amplitude = def.amplitude;
    for (int32_t i = 0; i < def.octaves && wavelength >= KARST_WAVELENGTH_MIN; i++) {
        noise.octaves[noise.octave_count++] =
            make_octave(karst_salt(salt, (uint32_t)i), wavelength, amplitude);
        /* The ratio is not quite 2, so that the octaves' lattices never line up. */
        wavelength = wavelength * 100 / 197;
        amplitude = karst_scale(amplitude, gain);
    }
    return noise;
}

karst_noise karst_noise_by_origin(uint64_t salt, karst_noise_def def, karst_interval range)
{
    karst_noise_def unit = {def.style, def.octaves, KARST_WAVELENGTH_MAX_2D, KARST_Q15, def.gain};
    for (;; salt = karst_salt(salt, 0)) {
        karst_noise noise = karst_noise_make(salt, unit);
        int32_t value = karst_noise2_at(&noise, 0, 0, 0);
        if (value >= range.low && value <= range.high)
            return karst_noise_make(salt, def);
    }
}

int32_t karst_noise_octaves_at(const karst_noise *noise, int32_t lod)
{
    int32_t count = noise->octave_count;
    while (lod > 0 && count > 1 && noise->octaves[count - 1].wavelength < 4 * KARST_UNIT << lod)
        count--;
    return count;
}

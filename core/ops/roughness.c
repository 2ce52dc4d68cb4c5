#include "core/ops/roughness.h"

enum {
    DEPTH,
    WAVELENGTH,
    STYLE
};

const char *const karst_roughness_styles[] = {"fbm", "ridged", "cellular", "mixed"};

const char *karst_roughness_check(const int32_t *values, int32_t narrowest)
{
    if (values[DEPTH] > values[WAVELENGTH] / 3)
        return "'roughness' must be at most a third of 'roughness_wavelength', or rock crumbles";
    return narrowest && values[DEPTH] > narrowest / 2
               ? "'roughness' must be at most half of the least radius, or hollows close"
               : NULL;
}

karst_roughness karst_roughness_make(const int32_t *values, uint64_t salt, karst_strate *strate)
{
    salt = karst_salt_text(salt, "roughness");
    strate->displacement += values[DEPTH];
    bool mixed = values[STYLE] == KARST_ROUGH_MIXED;
    int32_t depth = mixed ? values[DEPTH] * 3 / 5 : values[DEPTH];
    karst_noise_def def = {mixed ? KARST_NOISE_FBM : (karst_noise_style)values[STYLE],
                           mixed ? 1 : 2, values[WAVELENGTH], depth * 2, KARST_PERCENT(35)};
    if (def.style == KARST_NOISE_CELLULAR) { /* The air goes where the points are. */
        def.octaves = 1;
        def.amplitude = -def.amplitude;
    }
    karst_noise_def creases = {KARST_NOISE_RIDGED, 1, values[WAVELENGTH] * 2 / 3, depth * 3 / 2, 0};
    return (karst_roughness){
        {karst_noise_make(salt, def), karst_noise_make(karst_salt(salt, 1), creases)},
        {depth, values[DEPTH] - depth}};
}

void karst_roughness_draw(const void *state, karst_canvas *canvas)
{
    const karst_roughness *roughness = state;
    for (int i = 0; i < 2; i++)
        karst_roughen(canvas, &roughness->noises[i], roughness->depths[i]);
}

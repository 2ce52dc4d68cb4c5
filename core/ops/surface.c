/* Open country: continents, mountains where a relief map allows them, and beaches; under the sky or
 * a cap of rock. All of it is heights per column. */
#include "core/field/op.h"
#include "core/math/hash.h"
#include "core/math/heights.h"
#include "core/math/noise.h"

enum {
    GROUND,
    ELEVATION,
    CONTINENT_WAVELENGTH,
    WARP,
    MOUNTAINS,
    MOUNTAIN_WAVELENGTH,
    RELIEF_WAVELENGTH,
    DETAIL,
    DETAIL_WAVELENGTH,
    WATER,
    BEACH,
    SNOW,
    SKY_CAP,
    CAP
};

#define WAVELENGTHS KARST_PARAM_LENGTH, KARST_LENGTH(8), KARST_WAVELENGTH_MAX_2D

static const karst_param params[] = {
    [GROUND] = {"ground", KARST_PARAM_RATIO, 0, KARST_RATIO_ONE, KARST_PERCENT(50),
                .help = "Mean ground level, as a share of the strate's height."},
    [ELEVATION] = {"elevation", KARST_PARAM_LENGTH, 0, KARST_LENGTH(1024), KARST_LENGTH(80),
                   .help = "From the deepest basins to the highest uplands, without mountains."},
    [CONTINENT_WAVELENGTH] = {"continent_wavelength", WAVELENGTHS, KARST_LENGTH(167),
                              .help = "Spacing of uplands and basins."},
    [WARP] = {"warp", KARST_PARAM_LENGTH, 0, KARST_LENGTH(512), KARST_LENGTH(48),
              .help = "How far coasts and ridges are bent sideways, at most."},
    [MOUNTAINS] = {"mountains", KARST_PARAM_RATIO, 0, 2 * KARST_RATIO_ONE, KARST_PERCENT(50),
                   .help = "Strength of the mountains. At 0.5 they add about the elevation."},
    [MOUNTAIN_WAVELENGTH] = {"mountain_wavelength", WAVELENGTHS, KARST_LENGTH(120),
                             .help = "Spacing of ridges."},
    [RELIEF_WAVELENGTH] = {"relief_wavelength", WAVELENGTHS, KARST_LENGTH(667),
                           .help = "Spacing of mountain ranges and lowlands."},
    [DETAIL] = {"detail", KARST_PARAM_LENGTH, 0, KARST_LENGTH(64), KARST_LENGTH(3),
                .help = "Height of small bumps, at most."},
    [DETAIL_WAVELENGTH] = {"detail_wavelength", WAVELENGTHS, KARST_LENGTH(25),
                           .help = "Spacing of small bumps."},
    [WATER] = KARST_WATER_PARAM(46),
    [BEACH] = {"beach", KARST_PARAM_LENGTH, 0, KARST_LENGTH(128), KARST_LENGTH(12),
               .help = "Ground within this height of the water is eased onto it."},
    [SNOW] = {"snow", KARST_PARAM_LENGTH, 0, KARST_LENGTH(8192), KARST_LENGTH(72),
              .help = "Height of the snow line above the mean ground."},
    [SKY_CAP] = {"sky_cap", KARST_PARAM_SWITCH, 0, 1, 0,
                 .help = "A roof of rock with swells and hanging ridges, in place of the sky."},
    [CAP] = {"cap", KARST_PARAM_RATIO, 0, KARST_RATIO_ONE, KARST_PERCENT(95),
             .help = "Level of that roof, as a share of the strate's height."},
};

/* Heights are in 1/256 voxel above `ground`; the cap's are above `cap`. */
typedef struct surface {
    int64_t ground, cap;
    int32_t water, beach, snow;
    int32_t mountain_base; /* Lifts the valleys between ridges to about 0. */
    bool capped;
    karst_noise warp[2], continents, relief, mountains, detail, swells, hanging;
} surface;

typedef struct surface_notes {
    karst_heights ground, cap;
    uint8_t *cover; /* Each column's topmost material. */
} surface_notes;

static void prepare_noises(surface *land, const int32_t *values, uint64_t salt)
{
    int32_t peaks = karst_scale(values[ELEVATION], values[MOUNTAINS] / 4) * 3;
    int32_t broad = values[CONTINENT_WAVELENGTH];
    int32_t ridges = values[MOUNTAIN_WAVELENGTH];
    const struct {
        karst_noise *noise;
        karst_noise_def def;
    } noises[] = {
        {&land->warp[0], {KARST_NOISE_FBM, 1, broad, values[WARP], 0}},
        {&land->warp[1], {KARST_NOISE_FBM, 1, broad, values[WARP], 0}},
        {&land->continents,
         {KARST_NOISE_FBM, 3, broad, values[ELEVATION] * 5 / 8, KARST_PERCENT(40)}},
        {&land->relief, {KARST_NOISE_FBM, 1, values[RELIEF_WAVELENGTH], KARST_Q15, 0}},
        {&land->mountains, {KARST_NOISE_RIDGED, 4, ridges, peaks, KARST_PERCENT(45)}},
        {&land->detail, {KARST_NOISE_FBM, 2, values[DETAIL_WAVELENGTH], values[DETAIL], 0}},
        {&land->swells, {KARST_NOISE_FBM, 2, broad, values[ELEVATION] / 4, 0}},
        {&land->hanging, {KARST_NOISE_RIDGED, 3, ridges / 2, values[ELEVATION] / 2, 0}},
    };
    for (int32_t i = 0; i < KARST_COUNT_OF(noises); i++)
        *noises[i].noise = karst_noise_make(karst_salt(salt, (uint32_t)i), noises[i].def);
    land->mountain_base = peaks * 5 / 8;
}

static void prepare(void *state, const int32_t *values, uint64_t salt, karst_strate *strate)
{
    surface *land = state;
    land->ground = karst_strate_level(strate, values[GROUND]);
    land->cap = karst_strate_level(strate, values[CAP]) - values[ELEVATION] / 6;
    land->water = (int32_t)(karst_strate_level(strate, values[WATER]) - land->ground);
    land->beach = karst_max(values[BEACH], 1);
    land->snow = values[SNOW];
    land->capped = values[SKY_CAP];
    prepare_noises(land, values, salt);
    strate->info.open_sky = !land->capped;
    karst_strate_flood(strate, values[WATER]);
}

/* How much of the mountains stands, Q15. It rises with the relief, but for a unit of rounding. */
KARST_INLINE int32_t mountain_share(int32_t relief)
{
    return karst_fade(karst_clamp(relief * 2 + KARST_Q15 * 2 / 5, 0, KARST_Q15));
}

/* Flattens ground to 0.3 of its slope at the water, and leaves it alone a beach's height away. */
KARST_INLINE int32_t ease_to_water(int32_t height, int32_t water, int32_t beach)
{
    int32_t above = karst_clamp(height - water, -beach, beach);
    int32_t near = KARST_Q15 - karst_divide(karst_abs(above) << 15, beach);
    return height - ((above * (((near * near) >> 15) * 45 >> 6)) >> 15);
}

KARST_VECTORIZED(combine_heights,
                 (const surface *land, int32_t count, const int32_t *const parts[3],
                  int32_t *restrict height),
                 (land, count, parts, height))
{
    const int32_t *restrict relief = parts[0];
    const int32_t *restrict mountains = parts[1];
    const int32_t *restrict detail = parts[2];
    int32_t base = land->mountain_base;
    int32_t water = land->water;
    int32_t beach = land->beach;
    for (int32_t i = 0; i < count; i++) {
        int32_t peak = karst_scale(mountains[i] + base, mountain_share(relief[i]));
        height[i] = ease_to_water(height[i] + peak + detail[i], water, beach);
    }
}

static karst_interval bound_ground(const surface *land, karst_isa isa, int32_t lod,
                                   const karst_area *area, const karst_area *warped)
{
    enum {
        ROUNDING = 8 /* The curves above rise only to within a few units. */
    };
    karst_interval relief = karst_noise2_bound(isa, &land->relief, lod, warped);
    karst_interval share = {karst_max(mountain_share(relief.low) - ROUNDING, 0),
                            mountain_share(relief.high) + ROUNDING};
    karst_interval peak =
        karst_interval_add(karst_noise2_bound(isa, &land->mountains, lod, warped),
                           (karst_interval){land->mountain_base, land->mountain_base});
    karst_interval height =
        karst_interval_add(karst_noise2_bound(isa, &land->continents, lod, warped),
                           karst_noise2_bound(isa, &land->detail, lod, area));
    height = karst_interval_add(height, karst_interval_scale(peak, share));
    return (karst_interval){ease_to_water(height.low, land->water, land->beach) - ROUNDING,
                            ease_to_water(height.high, land->water, land->beach) + ROUNDING};
}

static karst_interval bound_box(const surface *land, karst_isa isa, const karst_box *box)
{
    karst_area area = karst_area_of_box(box);
    karst_area warped = karst_area_warped(isa, &area, land->warp, box->lod);
    karst_interval density = karst_heights_bound(box, land->ground, KARST_FLOOR,
                                                 bound_ground(land, isa, box->lod, &area, &warped));
    if (!land->capped)
        return density;
    karst_interval swells = karst_noise2_bound(isa, &land->swells, box->lod, &area);
    karst_interval hanging = karst_noise2_bound(isa, &land->hanging, box->lod, &warped);
    karst_interval cap = {swells.low - hanging.high, swells.high - hanging.low};
    return karst_interval_min(density, karst_heights_bound(box, land->cap, KARST_ROOF, cap));
}

static void bound(const void *state, karst_canvas *canvas)
{
    canvas->bound = bound_box(state, canvas->scratch->isa, &canvas->box);
}

KARST_VECTORIZED(choose_cover,
                 (const surface *land, const karst_heights *ground, int32_t count,
                  uint8_t *restrict cover),
                 (land, ground, count, cover))
{
    const int32_t *restrict height = ground->height;
    const int32_t *restrict flatness = ground->flatness;
    int32_t shore = land->water + land->beach / 8;
    int32_t snow = land->snow;
    for (int32_t i = 0; i < count; i++) {
        int32_t material = height[i] < shore ? KARST_MATERIAL_SAND : KARST_MATERIAL_GRASS;
        /* Grass gives way on ever gentler slopes toward the snow line. */
        int32_t bare = KARST_LEVEL * 7 / 10 + karst_max(height[i] - snow + 8192, 0) / 8;
        material = flatness[i] < bare ? KARST_MATERIAL_ROCK : material;
        bool snowy = (height[i] - snow) / 4 + flatness[i] > KARST_LEVEL * 8 / 10;
        cover[i] =
            (uint8_t)(snowy & (flatness[i] > KARST_LEVEL / 2) ? KARST_MATERIAL_SNOW : material);
    }
}

static karst_heights cap_heights(const surface *land, karst_scratch *scratch, const karst_box *box,
                                 const karst_points *points, const karst_points *warped)
{
    int32_t *height = karst_noise2(scratch, &land->swells, box->lod, points);
    const int32_t *hanging = karst_noise2(scratch, &land->hanging, box->lod, warped);
    for (int32_t i = 0; i < points->count; i++)
        height[i] -= hanging[i];
    return karst_heights_make(scratch, box, land->cap, KARST_ROOF, height);
}

static void eval(const void *state, karst_canvas *canvas)
{
    karst_scratch *scratch = canvas->scratch;
    const karst_grid *grid = canvas->grid;
    const surface *land = state;
    const karst_box *box = &grid->box;
    karst_points points = karst_points_of_box(scratch, box, 1);
    karst_points warped = karst_points_warped(scratch, &points, land->warp, box->lod);
    int32_t *height = karst_noise2(scratch, &land->continents, box->lod, &warped);
    const int32_t *parts[3];
    parts[0] = karst_noise2(scratch, &land->relief, box->lod, &warped);
    parts[1] = karst_noise2(scratch, &land->mountains, box->lod, &warped);
    parts[2] = karst_noise2(scratch, &land->detail, box->lod, &points);
    combine_heights[scratch->isa](land, points.count, parts, height);

    surface_notes *notes = KARST_TAKE(scratch, surface_notes, 1);
    notes->ground = karst_heights_make(scratch, box, land->ground, KARST_FLOOR, height);
    notes->cover = KARST_TAKE(scratch, uint8_t, grid->stride);
    choose_cover[scratch->isa](land, &notes->ground, grid->stride, notes->cover);
    karst_heights_set(scratch->isa, &notes->ground, grid);
    if (land->capped) {
        notes->cap = cap_heights(land, scratch, box, &points, &warped);
        karst_heights_unite(scratch->isa, &notes->cap, grid);
    }
    canvas->notes = notes;
}

static void paint(const void *state, const karst_canvas *canvas, const karst_samples *samples,
                  uint8_t *materials)
{
    const surface *land = state;
    const surface_notes *notes = canvas->notes;
    const karst_box *box = &canvas->box;
    /* The cover is as deep as a cell, so that it shows at every LOD. */
    int32_t cover_depth = KARST_UNIT * 3 / 2;
    int32_t soil_depth = karst_max(cover_depth, KARST_BRICK_LIMIT >> box->lod);
    for (int32_t i = 0; i < samples->count; i++) {
        int32_t column = samples->column[i];
        int32_t depth = -samples->density[i];
        uint8_t material = notes->cover[column];
        if (depth >= soil_depth)
            material = KARST_MATERIAL_ROCK;
        else if (depth >= cover_depth && material == KARST_MATERIAL_GRASS)
            material = KARST_MATERIAL_SOIL;
        if (land->capped &&
            karst_height_of_slice(box, samples->slice[i], land->cap) > notes->cap.height[column])
            material = KARST_MATERIAL_SKY_CAP;
        materials[i] = material;
    }
}

const karst_op karst_op_surface = {
    .schema = {"surface", "Open country with continents, mountains and beaches.", params,
               KARST_COUNT_OF(params), NULL},
    .traits = KARST_HAS_GROUND,
    .state_size = sizeof(surface),
    .prepare = prepare,
    .bound = bound,
    .eval = eval,
    .paint = paint,
};

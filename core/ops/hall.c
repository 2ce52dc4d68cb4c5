#include "core/ops/hall.h"

const char *karst_hall_check(const int32_t *values, int32_t height, int32_t hanging)
{
    int64_t room = (int64_t)(values[KARST_HALL_CEILING] - values[KARST_HALL_FLOOR]) * height / 256;
    if (room < values[KARST_HALL_SWELL] + values[KARST_HALL_FLOOR_BUMPS] +
                   values[KARST_HALL_CEILING_BUMPS] + hanging + 12 * KARST_UNIT)
        return "'floor' and 'ceiling' are too close for this 'height': they must leave 12 voxels "
               "beside 'swell', the bumps and what hangs from the ceiling";
    return NULL;
}

static karst_hall_side make_side(const int32_t *values, uint64_t salt, int64_t level,
                                 karst_noise_style style, int32_t bumps)
{
    karst_noise_def swells = {KARST_NOISE_FBM, 1, values[KARST_HALL_SWELL_WAVELENGTH],
                              values[KARST_HALL_SWELL] * 2, 0};
    karst_noise_def small = {style, 2, values[KARST_HALL_BUMP_WAVELENGTH], bumps * 3 / 2,
                             KARST_PERCENT(35)};
    return (karst_hall_side){level,
                             karst_noise_by_origin(salt, swells, (karst_interval){-999, 999}),
                             karst_noise_make(karst_salt(salt, 1), small)};
}

void karst_hall_prepare(karst_hall *hall, const int32_t *values, uint64_t salt,
                        karst_strate *strate)
{
    hall->floor =
        make_side(values, karst_salt(salt, 0), karst_strate_level(strate, values[KARST_HALL_FLOOR]),
                  KARST_NOISE_FBM, values[KARST_HALL_FLOOR_BUMPS]);
    hall->roof = make_side(values, karst_salt(salt, 1),
                           karst_strate_level(strate, values[KARST_HALL_CEILING]),
                           KARST_NOISE_RIDGED, values[KARST_HALL_CEILING_BUMPS]);
    hall->slack = 2 * values[KARST_HALL_SWELL] +
                  2 * karst_max(values[KARST_HALL_FLOOR_BUMPS], values[KARST_HALL_CEILING_BUMPS]);
    karst_strate_set_water(strate, values[KARST_HALL_WATER]);
    strate->info.landing =
        karst_landing_near(strate, karst_hall_level(&hall->floor, (karst_point){0, 0, 0}));
}

int64_t karst_hall_level(const karst_hall_side *side, karst_point place)
{
    return side->level + karst_noise2_at(&side->swells, 0, place.x, place.y);
}

int32_t *karst_hall_heights(const karst_hall_side *side, karst_canvas *canvas,
                            const karst_points *points)
{
    int32_t *height = karst_noise2(canvas->scratch, &side->swells, canvas->box.lod, points);
    karst_noise2_add(canvas->scratch->isa, &side->bumps, canvas->box.lod, points, height);
    return height;
}

static karst_side side_of(const karst_hall *hall, karst_facing facing)
{
    return facing == KARST_FLOOR ? (karst_side){hall->floor.level, facing, KARST_LEVEL / 2}
                                 : (karst_side){hall->roof.level, facing,
                                                hall->spiked ? KARST_STEEPEST : KARST_LEVEL / 2};
}

void karst_hall_sample(const karst_hall *hall, karst_canvas *canvas, const int32_t *floor,
                       const int32_t *roof)
{
    karst_scratch *scratch = canvas->scratch;
    karst_heights below =
        karst_heights_make(scratch, &canvas->box, side_of(hall, KARST_FLOOR), floor);
    karst_heights above =
        karst_heights_make(scratch, &canvas->box, side_of(hall, KARST_ROOF), roof);
    karst_heights_set(scratch->isa, &below, canvas->grid);
    karst_heights_unite(scratch->isa, &above, canvas->grid);
}

static karst_interval bound_side(const karst_hall *hall, const karst_canvas *canvas,
                                 karst_facing facing, int32_t hanging)
{
    const karst_hall_side *side = facing == KARST_FLOOR ? &hall->floor : &hall->roof;
    karst_isa isa = canvas->scratch->isa;
    const karst_box *box = &canvas->box;
    karst_area area = karst_area_of_box(box);
    karst_interval range =
        karst_interval_add(karst_noise2_bound(isa, &side->swells, box->lod, &area),
                           karst_noise2_bound(isa, &side->bumps, box->lod, &area));
    range.low -= hanging;
    return karst_heights_bound(box, side_of(hall, facing), range);
}

void karst_hall_bound(const karst_hall *hall, karst_canvas *canvas, int32_t hanging)
{
    canvas->bound = karst_interval_min(bound_side(hall, canvas, KARST_FLOOR, 0),
                                       bound_side(hall, canvas, KARST_ROOF, hanging));
}

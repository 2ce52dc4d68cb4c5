#include "core/ops/scatter.h"

#include "core/ops/ground.h"

enum {
    WARP = 6 * KARST_UNIT,
    STRETCH = 364,
    ROLL_SIZE = 8,
    ROLL_YAW
};

static int32_t reach_of(const karst_scatter_kind *kind, int32_t size)
{
    return size * kind->reach / 10;
}

bool karst_scatter_is_crowded(const karst_scatter_kind *kind, const int32_t *values)
{
    return reach_of(kind, values[KARST_SCATTER_SIZE]) > values[KARST_SCATTER_SPACING] * KARST_UNIT;
}

void karst_scatter_prepare(karst_scatter *scatter, const karst_scatter_kind *kind,
                           const int32_t *values, uint64_t salt, karst_strate *strate)
{
    *scatter = (karst_scatter){kind,
                               {salt, values[KARST_SCATTER_SPACING], values[KARST_SCATTER_DENSITY]},
                               karst_warp_make(salt, 24 * KARST_UNIT, WARP, WARP / 2),
                               values[KARST_SCATTER_SIZE]};
    strate->displacement = karst_max(strate->displacement, KARST_SCATTER_BLEND);
}

typedef struct visit {
    const karst_scatter *all;
    const karst_strate *strate;
    karst_canvas *canvas;
    const karst_report *report;
} visit;

static bool place_one(const visit *on, const karst_site *site, karst_scattered *one)
{
    const karst_strate *strate = on->strate;
    karst_region landing = {{-32, -32, 0}, {32, 32, 0}};
    *one = (karst_scattered){site->id,
                             karst_raised(site->place, strate->info.landing),
                             karst_roll(site->id, ROLL_SIZE, on->all->size * 2 / 3, on->all->size),
                             karst_roll(site->id, ROLL_YAW, 0, KARST_TURN),
                             strate->low - 2 * WARP,
                             strate->high + 2 * WARP};
    if (karst_region_near(&landing, site->place, site->place, reach_of(on->all->kind, one->size)))
        return false;
    if (strate->stages->op->traits & KARST_HAS_GROUND) {
        karst_ground_measure(karst_ground_of(strate), on->canvas ? on->canvas->scratch : NULL,
                             &one->place, 1);
        one->place.z = karst_max64(one->place.z, strate->low);
        one->top = karst_max64(one->top, one->place.z + 128 * KARST_UNIT);
    }
    return karst_stage_admits(strate, on->all, one->place, one->id);
}

static void draw_one(void *context, const karst_site *site)
{
    const visit *on = context;
    karst_scattered one;
    if (place_one(on, site, &one))
        on->all->kind->draw(on->canvas, &one);
}

void karst_scatter_draw(const void *state, karst_canvas *canvas)
{
    const karst_scatter *all = state;
    if (!karst_canvas_shows(canvas, all->size))
        return;
    karst_canvas_warp(canvas, &all->warp);
    karst_region region = karst_canvas_region(canvas, STRETCH);
    visit on = {all, canvas->strate, canvas, NULL};
    karst_visit_sites(&all->sites, &region, reach_of(all->kind, all->size),
                      &(karst_site_visitor){&on, draw_one, NULL});
}

static int32_t influence_of(const visit *on)
{
    return reach_of(on->all->kind, on->all->size) + WARP + karst_strate_reach(on->strate, STRETCH);
}

static void describe_one(void *context, const karst_site *site)
{
    const visit *on = context;
    if (karst_report_skips(on->report))
        return;
    karst_scattered one;
    if (!place_one(on, site, &one))
        return;
    karst_feature feature = {one.id, on->all->kind->name, one.place,
                             karst_region_around(karst_raised(site->place, one.bottom),
                                                 karst_raised(site->place, one.top),
                                                 influence_of(on))};
    karst_report_feature(on->report, &feature);
}

void karst_scatter_describe(const void *state, const karst_report *report)
{
    visit on = {state, report->strate, NULL, report};
    karst_visit_sites(&on.all->sites, report->region, influence_of(&on),
                      &(karst_site_visitor){&on, describe_one, NULL});
}

/* This archetype is a flooded cave system: rounder, wider and pitted by the water, with coral on
 * its floors. */
#include "core/ops/caverns.h"

static const karst_param params[] = {
    KARST_CAVERN_PARAMS(50, 22, 9, 6, KARST_ROUGH_CELLULAR, 90),
    {"corals", KARST_PARAM_COUNT, 0, 12, 7, .help = "Heads of coral in each room."}};

typedef struct reef {
    karst_caverns caverns;
    int32_t corals;
} reef;

enum {
    CORAL_RADIUS = 5 * KARST_UNIT,
    CORAL_BLEND = 3 * KARST_UNIT
};

static void prepare(void *state, const int32_t *values, uint64_t salt, karst_strate *strate)
{
    reef *all = state;
    karst_caverns_prepare(&all->caverns, values, salt, strate);
    all->caverns.round = true;
    all->corals = values[KARST_CAVERN_ROWS];
    strate->displacement = karst_max(strate->displacement, CORAL_BLEND);
    karst_strate_default_materials(strate, KARST_MATERIAL_SLATE, KARST_MATERIAL_SAND);
}

typedef struct visit {
    const reef *all;
    karst_canvas *canvas;
    karst_region region;
} visit;

/* Corals are clubs that widen as they rise, rooted well under the floor. */
static void grow_corals(void *context, const karst_site *site)
{
    const visit *on = context;
    karst_room room = karst_cavern_room(&on->all->caverns, site);
    for (int32_t i = 0; i < on->all->corals; i++) {
        uint64_t id = karst_salt(~room.id, (uint32_t)i);
        karst_point foot =
            karst_toward(room.floor, karst_roll(id, 0, 0, KARST_TURN),
                         karst_roll(id, 1, room.radius * 2 / 5, room.radius * 3 / 4));
        karst_point head = karst_toward(karst_raised(foot, karst_roll(id, 2, 0, room.height / 3)),
                                        karst_roll(id, 3, 0, KARST_TURN), CORAL_RADIUS / 2);
        foot = karst_raised(foot, -2 * CORAL_RADIUS);
        if (!karst_region_near(&on->region, foot, head, CORAL_RADIUS))
            continue;
        karst_shape coral = karst_capsule((karst_capsule_def){
            {foot, head},
            {CORAL_RADIUS / 2, karst_roll(id, 4, CORAL_RADIUS / 2, CORAL_RADIUS)},
            0});
        karst_build(on->canvas, &coral, CORAL_BLEND,
                    karst_roll(id, 5, 0, 2) ? KARST_MATERIAL_CORAL : KARST_MATERIAL_COPPER);
    }
}

static void draw(const void *state, karst_canvas *canvas)
{
    const reef *all = state;
    const int32_t *values = all->caverns.values;
    karst_caverns_draw(&all->caverns, canvas);
    if (!karst_canvas_shows(canvas, CORAL_RADIUS))
        return;
    visit on = {all, canvas, karst_canvas_region(canvas, 256)};
    karst_visit_sites(&all->caverns.sites, &on.region,
                      karst_max(values[KARST_CAVERN_MAX_ROOM], values[KARST_CAVERN_HUB]) +
                          2 * CORAL_RADIUS + values[KARST_CAVERN_WARP],
                      &(karst_site_visitor){&on, grow_corals, NULL});
}

const karst_op karst_op_underwater = {
    .schema = {"underwater", "Flooded grottoes and wide channels, with coral on sandy floors.",
               params, KARST_COUNT_OF(params), karst_caverns_check},
    .traits = KARST_HAS_WALLS | KARST_HAS_ROOMS,
    .state_size = sizeof(reef),
    .prepare = prepare,
    .bound = draw,
    .eval = draw,
    .finish = karst_roughness_draw,
    .describe = karst_caverns_describe,
};

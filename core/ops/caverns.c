#include "core/ops/caverns.h"

#include <string.h>

#include "core/field/walkway.h"

enum {
    STRETCH = 700, /* This is the stretch of the flattest room. */
    MEANDER_MAX = 24 * KARST_UNIT,
    STRETCH_LENGTH = 36 * KARST_UNIT,
    STRETCHES_MAX = 12,
    WORM_STRETCHES = 4,
    WORM_TIP = 5 * KARST_UNIT / 2
};

enum {
    ROLL_RADIUS = 8,
    ROLL_LENGTH,
    ROLL_HEIGHT,
    ROLL_YAW,
    ROLL_KIND,
    ROLL_MEANDER,
    ROLL_WIDTH = ROLL_MEANDER + 2
};

const char *karst_caverns_check(const int32_t *values, int32_t height)
{
    int32_t spacing = values[KARST_CAVERN_SPACING] * KARST_UNIT;
    if (height < 64)
        return "the strate's 'height' must be at least 64";
    if (values[KARST_CAVERN_MIN_ROOM] > values[KARST_CAVERN_MAX_ROOM])
        return "'min_room_radius' must not be above 'max_room_radius'";
    if (values[KARST_CAVERN_MIN_TUNNEL] > values[KARST_CAVERN_MAX_TUNNEL])
        return "'min_tunnel_radius' must not be above 'max_tunnel_radius'";
    if (values[KARST_CAVERN_MAX_ROOM] > spacing / 2)
        return "'max_room_radius' must be at most half of 'spacing', or a tile holds too many "
               "rooms";
    if (values[KARST_CAVERN_MAX_TUNNEL] > spacing / 6)
        return "'max_tunnel_radius' must be at most a sixth of 'spacing', or a tile holds too many "
               "tunnels";
    if (values[KARST_CAVERN_WORMS] && values[KARST_CAVERN_WORM_REACH] > spacing)
        return "'worm_reach' must be at most 'spacing', or a tile holds too many worm holes";
    if (values[KARST_CAVERN_WARP] > values[KARST_CAVERN_WARP_WAVELENGTH] / 3)
        return "'warp' must be at most a third of 'warp_wavelength', or hollows tear apart";
    return karst_roughness_check(&values[KARST_CAVERN_ROUGHNESS], values[KARST_CAVERN_MIN_TUNNEL]);
}

void karst_caverns_prepare(void *state, const int32_t *values, uint64_t salt, karst_strate *strate)
{
    karst_caverns *all = state;
    int32_t spacing = values[KARST_CAVERN_SPACING];
    int32_t warp = values[KARST_CAVERN_WARP];
    memcpy(all->values, values, sizeof all->values);
    all->strate = strate;
    all->roughness = karst_roughness_make(&values[KARST_CAVERN_ROUGHNESS], salt, strate);
    all->sites = (karst_site_grid){salt, spacing, values[KARST_CAVERN_DENSITY], true,
                                   values[KARST_CAVERN_LOOPS]};
    all->warp = karst_warp_make(salt, values[KARST_CAVERN_WARP_WAVELENGTH], warp, warp / 4);
    karst_noise_def levels = {KARST_NOISE_FBM, 1, spacing * 4 * KARST_UNIT, spacing * KARST_UNIT,
                              0};
    all->levels = karst_noise_by_origin(karst_salt(salt, 3), levels, (karst_interval){-200, 200});
    strate->displacement += values[KARST_CAVERN_BLEND];
    karst_strate_set_water(strate, values[KARST_CAVERN_WATER]);
    all->hub = karst_warp_apply(&all->warp, (karst_point){0, 0, strate->info.landing});
    int64_t lowest = strate->low + warp / 4 + 8 * KARST_UNIT;
    int64_t highest = strate->high - warp / 4 - values[KARST_CAVERN_MAX_ROOM];
    all->floors = (karst_interval){(int32_t)karst_min64(lowest - all->hub.z, 0),
                                   (int32_t)karst_max64(highest - all->hub.z, 0)};
}

/* ---- Rooms ---- */

static int32_t radius_of_room(const karst_caverns *all, const karst_site *site)
{
    return site->root ? all->values[KARST_CAVERN_HUB]
                      : karst_roll(site->id, ROLL_RADIUS, all->values[KARST_CAVERN_MIN_ROOM],
                                   all->values[KARST_CAVERN_MAX_ROOM]);
}

karst_room karst_cavern_room(const karst_caverns *all, const karst_site *site)
{
    uint64_t id = site->id;
    karst_room room = {id, all->hub, radius_of_room(all, site)};
    if (!site->root) {
        int32_t level = karst_noise2_at(&all->levels, 0, site->place.x, site->place.y);
        room.floor = karst_raised(
            site->place, all->hub.z + karst_clamp(level, all->floors.low, all->floors.high));
    }
    room.length = karst_roll(id, ROLL_LENGTH, room.radius, room.radius * 13 / 10);
    room.yaw = karst_roll(id, ROLL_YAW, 0, KARST_TURN - 1);
    room.height =
        karst_max(karst_roll(id, ROLL_HEIGHT, room.radius * 7 / 10, room.radius), 13 * KARST_UNIT);
    return room;
}

static karst_shape shape_of(const karst_caverns *all, const karst_room *room, bool hub)
{
    int32_t kind = all->round || hub ? 0 : karst_roll(room->id, ROLL_KIND, 0, 99);
    int32_t height = room->height;
    if (kind < 75)
        return karst_ellipsoid((karst_ellipsoid_def){karst_raised(room->floor, height / 4),
                                                     {room->length, room->radius, height * 3 / 4},
                                                     room->yaw,
                                                     height / 4});
    if (kind < 90)
        return karst_prism(
            (karst_prism_def){karst_raised(room->floor, height / 2),
                              {room->length * 9 / 10, room->radius * 9 / 10, height / 2},
                              room->yaw,
                              .corner = room->radius / 2,
                              .edge = height / 5});
    int32_t girth = room->radius * 3 / 4;
    karst_point middle = karst_raised(room->floor, girth / 3);
    return karst_capsule(
        (karst_capsule_def){{karst_toward(middle, room->yaw, girth - room->length),
                             karst_toward(middle, room->yaw, room->length - girth)},
                            {girth, girth},
                            girth / 3});
}

/* It gives how far all that belongs to a room reaches from its middle, on the level. */
static int32_t room_reach(const karst_caverns *all, int32_t radius)
{
    int32_t worms = all->values[KARST_CAVERN_WORMS] ? all->values[KARST_CAVERN_WORM_REACH] : 0;
    return radius * 13 / 10 + karst_max(worms, KARST_FITTING_REACH);
}

static int32_t widest_reach(const karst_caverns *all)
{
    return room_reach(
               all, karst_max(all->values[KARST_CAVERN_MAX_ROOM], all->values[KARST_CAVERN_HUB])) +
           all->warp.limit[0];
}

typedef struct visit {
    const karst_caverns *all;
    karst_canvas *canvas;
    karst_region region;
    bool before_tunnels;
    const karst_report *report;
} visit;

static void carve_worm(const visit *on, const karst_room *room, uint64_t id)
{
    const int32_t *values = on->all->values;
    int32_t mouth = karst_max(values[KARST_CAVERN_MIN_TUNNEL] * 3 / 4, WORM_TIP);
    int32_t step = values[KARST_CAVERN_WORM_REACH] / WORM_STRETCHES;
    int32_t heading = karst_roll(id, 0, 0, KARST_TURN);
    int32_t climb = karst_roll(id, 1, -step / 2, step / 2);
    karst_point from =
        karst_toward(karst_raised(room->floor, room->height / 3), heading, room->radius * 2 / 3);
    for (int32_t i = 0; i < WORM_STRETCHES; i++) {
        /* No stretch goes further than a step along any axis. */
        if (!karst_region_near(&on->region, from, from, mouth + (WORM_STRETCHES - i) * (step + 1)))
            return;
        karst_point to = karst_toward(karst_raised(from, i ? climb : 0), heading, step);
        int32_t radii[2] = {mouth + (WORM_TIP - mouth) * i / WORM_STRETCHES,
                            mouth + (WORM_TIP - mouth) * (i + 1) / WORM_STRETCHES};
        if (karst_region_near(&on->region, from, to, mouth)) {
            karst_shape hole =
                karst_capsule((karst_capsule_def){{from, to}, {radii[0], radii[1]}, 0});
            karst_carve(on->canvas, &hole, i ? 0 : values[KARST_CAVERN_BLEND], 0);
        }
        from = to;
        heading += karst_roll(id, 2 + (uint32_t)i, -KARST_TURN / 6, KARST_TURN / 6);
        climb = karst_clamp(climb + karst_roll(id, 8 + (uint32_t)i, -step / 2, step / 2),
                            -step * 2 / 3, step * 2 / 3);
    }
}

static void carve_room(void *context, const karst_site *site)
{
    const visit *on = context;
    const karst_caverns *all = on->all;
    int32_t reach = room_reach(all, radius_of_room(all, site));
    /* Finding the floor's height takes a noise, so the place is looked at without that first. */
    karst_point beside = karst_raised(site->place, (int64_t)on->region.low[2] * KARST_UNIT);
    if (!site->root && !karst_region_near(&on->region, beside, beside, reach))
        return;
    karst_room room = karst_cavern_room(all, site);
    if (!karst_region_near(&on->region, room.floor, room.floor, reach) ||
        !karst_canvas_shows(on->canvas, room.height))
        return;
    if (karst_region_near(&on->region, room.floor, room.floor, room.length * 13 / 10)) {
        karst_shape shape = shape_of(all, &room, site->root);
        karst_carve(on->canvas, &shape, all->values[KARST_CAVERN_BLEND], 0);
    }
    for (int32_t i = 0;
         i < all->values[KARST_CAVERN_WORMS] && karst_canvas_shows(on->canvas, 2 * WORM_TIP); i++)
        carve_worm(on, &room, karst_salt(room.id, (uint32_t)i));
}

static void fit_room(void *context, const karst_site *site)
{
    const visit *on = context;
    karst_room room = karst_cavern_room(on->all, site);
    if (!site->root &&
        karst_region_near(&on->region, karst_raised(room.floor, -KARST_FITTING_LENGTH_MAX),
                          karst_raised(room.floor, KARST_FITTING_LENGTH_MAX),
                          room.length + KARST_FITTING_REACH))
        karst_draw_fittings(on->canvas, &room, on->before_tunnels);
}

/* ---- Tunnels ---- */

typedef struct tunnel {
    uint64_t id;
    karst_point ends[2]; /* They lie on the floors, well inside the rooms. */
    int32_t length, stretches;
} tunnel;

static bool plan_tunnel(const karst_caverns *all, const karst_site_link *link, tunnel *made)
{
    karst_room rooms[2] = {karst_cavern_room(all, &link->from), karst_cavern_room(all, &link->to)};
    int32_t length = (int32_t)karst_level_length(karst_minus(rooms[1].floor, rooms[0].floor)) + 1;
    *made = (tunnel){link->id, .length = length,
                     .stretches = karst_clamp(length / STRETCH_LENGTH, 2, STRETCHES_MAX)};
    for (int end = 0; end < 2; end++) {
        made->ends[end] = karst_between(rooms[end].floor, rooms[!end].floor,
                                        karst_min(rooms[end].radius * 11 / 20, length / 4), length);
        made->ends[end].z = rooms[end].floor.z;
    }
    return !link->loop || length <= all->values[KARST_CAVERN_LOOP_LENGTH];
}

/* A tunnel meanders in two waves, and eases out of one floor's level and into the other's. */
static karst_point tunnel_point(const tunnel *course, int32_t index)
{
    karst_point span = karst_minus(course->ends[1], course->ends[0]);
    int32_t most = karst_min(course->length / 10, MEANDER_MAX / 2);
    int32_t angle = KARST_TURN / 2 * index / course->stretches;
    int64_t aside =
        karst_scale(karst_roll(course->id, ROLL_MEANDER, -most, most), karst_sine(angle)) +
        karst_scale(karst_roll(course->id, ROLL_MEANDER + 1, -most, most), karst_sine(angle * 3));
    karst_point at = karst_between(course->ends[0], course->ends[1], index, course->stretches);
    return (karst_point){at.x - span.y * aside / course->length,
                         at.y + span.x * aside / course->length,
                         course->ends[0].z + span.z * (KARST_Q15 - karst_cosine(angle)) / 65536};
}

static int32_t tunnel_reach(const karst_caverns *all)
{
    return MEANDER_MAX + 2 * all->values[KARST_CAVERN_MAX_TUNNEL];
}

static void carve_tunnel(void *context, const karst_site_link *link)
{
    const visit *on = context;
    const int32_t *values = on->all->values;
    tunnel course;
    if (!plan_tunnel(on->all, link, &course) ||
        !karst_region_near(&on->region, course.ends[0], course.ends[1], tunnel_reach(on->all)))
        return;
    karst_point from = course.ends[0];
    for (int32_t i = 0; i < course.stretches; i++) {
        karst_point to = tunnel_point(&course, i + 1);
        if (karst_region_near(&on->region, from, to, 2 * values[KARST_CAVERN_MAX_TUNNEL])) {
            int32_t radii[2];
            for (int32_t end = 0; end < 2; end++)
                radii[end] =
                    karst_roll(course.id, ROLL_WIDTH + (uint32_t)(i + end),
                               values[KARST_CAVERN_MIN_TUNNEL], values[KARST_CAVERN_MAX_TUNNEL]);
            karst_shape stretch = karst_corridor(from, to, radii[0], radii[1]);
            bool mouth = i == 0 || i == course.stretches - 1;
            karst_carve(on->canvas, &stretch, mouth ? values[KARST_CAVERN_BLEND] : 0, 0);
        }
        from = to;
    }
}

static void fit_rooms(visit *on, bool before_tunnels)
{
    on->before_tunnels = before_tunnels;
    if (karst_has_fittings(on->all->strate, before_tunnels))
        karst_visit_sites(&on->all->sites, &on->region,
                          on->all->values[KARST_CAVERN_MAX_ROOM] * 13 / 10 + KARST_FITTING_REACH,
                          &(karst_site_visitor){on, fit_room, NULL});
}

void karst_caverns_draw(const void *state, karst_canvas *canvas)
{
    const karst_caverns *all = state;
    karst_canvas_start(canvas, true);
    if (!karst_canvas_shows(canvas, karst_max(all->values[KARST_CAVERN_MAX_ROOM], 13 * KARST_UNIT)))
        return;
    karst_canvas_warp(canvas, &all->warp);
    visit on = {all, canvas, karst_canvas_region(canvas, STRETCH)};
    karst_visit_sites(&all->sites, &on.region, widest_reach(all),
                      &(karst_site_visitor){&on, carve_room, NULL});
    fit_rooms(&on, true);
    on.region = karst_canvas_region(canvas, 256);
    if (karst_canvas_shows(canvas, 2 * all->values[KARST_CAVERN_MIN_TUNNEL]))
        karst_visit_sites(&all->sites, &on.region, tunnel_reach(all) + all->warp.limit[0],
                          &(karst_site_visitor){&on, NULL, carve_tunnel});
    fit_rooms(&on, false);
}

/* ---- Describing ---- */

static int32_t fringe(const karst_caverns *all)
{
    return all->warp.limit[0] + karst_strate_reach(all->strate, STRETCH);
}

static void describe_room(void *context, const karst_site *site)
{
    const visit *on = context;
    if (karst_report_skips(on->report))
        return;
    const karst_caverns *all = on->all;
    karst_room room = karst_cavern_room(all, site);
    int32_t fittings = all->strate->stage_count > 1 ? KARST_FITTING_LENGTH_MAX : 0;
    karst_feature feature = {room.id, site->root ? "hub" : "room",
                             karst_warp_undo(&all->warp, karst_raised(room.floor, room.height / 2)),
                             karst_region_around(karst_raised(room.floor, -fittings),
                                                 karst_raised(room.floor, fittings),
                                                 room_reach(all, room.radius) + fringe(all))};
    karst_report_feature(on->report, &feature);
}

static void describe_tunnel(void *context, const karst_site_link *link)
{
    const visit *on = context;
    if (karst_report_skips(on->report))
        return;
    const karst_caverns *all = on->all;
    tunnel course;
    if (!plan_tunnel(all, link, &course))
        return;
    karst_point middle = karst_raised(tunnel_point(&course, course.stretches / 2),
                                      all->values[KARST_CAVERN_MIN_TUNNEL] * 3 / 4);
    karst_feature feature = {
        course.id,
        "tunnel",
        karst_warp_undo(&all->warp, middle),
        karst_region_around(course.ends[0], course.ends[1], tunnel_reach(all) + fringe(all)),
        link->from.id,
        link->to.id};
    karst_report_feature(on->report, &feature);
}

void karst_caverns_describe(const void *state, const karst_report *report)
{
    const karst_caverns *all = state;
    visit on = {all, .report = report};
    karst_visit_sites(&all->sites, report->region,
                      widest_reach(all) + tunnel_reach(all) + fringe(all),
                      &(karst_site_visitor){&on, describe_room, describe_tunnel});
}

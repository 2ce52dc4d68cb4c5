#include "core/ops/island_plan.h"

#include "core/field/settings.h"
#include "core/field/walkway.h"

enum {
    CELL_SPACINGS = 4, /* A cluster's cell is this many spacings wide. */
    LANDFALL = 62,     /* A bridge ends this many percent of the radius from an island's middle. */
    DEGREE = KARST_TURN / 360,
    AROUND = 2
};

enum {
    ROLL_RADIUS = 8,
    ROLL_HEIGHT,
    ROLL_HEADING,
    ROLL_STEP,
    ROLL_SIDE,
    ROLL_SHIFT /* It takes the next roll too. */
};

static karst_island make_island(const karst_island_planner *planner, uint64_t id, karst_point top)
{
    return (karst_island){id, top,
                          karst_roll(id, ROLL_RADIUS, planner->radius[0], planner->radius[1])};
}

static int64_t any_height(const karst_island_planner *planner, uint64_t id)
{
    return planner->lowest +
           karst_roll(id, ROLL_HEIGHT, 0, (int32_t)(planner->highest - planner->lowest));
}

static int64_t within_heights(const karst_island_planner *planner, int64_t z)
{
    return karst_min64(karst_max64(z, planner->lowest), planner->highest);
}

/* Each step climbs or falls by half to all of what its bridge's length allows. */
static void add_route(const karst_island_planner *planner, karst_cluster *cluster, int32_t heading,
                      karst_interval turn)
{
    int32_t spacing = planner->spacing * KARST_UNIT;
    for (; cluster->count < KARST_ROUTE_ISLANDS; cluster->count++) {
        const karst_island *last = &cluster->islands[cluster->count - 1];
        karst_island next =
            make_island(planner, karst_salt(cluster->id, (uint32_t)cluster->count), last->top);
        int32_t ashore = (last->radius + next.radius) / 100 * LANDFALL;
        int32_t step =
            karst_max(karst_roll(next.id, ROLL_STEP, spacing * 9 / 10, spacing * 21 / 20),
                      ashore + 16 * KARST_UNIT);
        int32_t most = karst_scale(step - ashore - KARST_UNIT, KARST_RAMP_GRADE);
        int32_t rise = karst_roll(next.id, ROLL_HEIGHT, most / 2, most);
        next.top = karst_toward(last->top, heading, step);
        int64_t z = within_heights(
            planner, last->top.z + (karst_roll(next.id, ROLL_SIDE, 0, 1) ? rise : -rise));
        next.top.z += karst_narrow(z - last->top.z, most);
        cluster->islands[cluster->count] = next;
        heading += karst_roll(next.id, ROLL_HEADING, turn.low, turn.high);
    }
}

/* Outliers are smaller islands without a bridge. They lie off the second and the fourth, and well
 * below or above. */
static void add_outliers(const karst_island_planner *planner, karst_cluster *cluster, int32_t side)
{
    for (int32_t host = 1; host < KARST_ROUTE_ISLANDS; host += 2) {
        uint64_t id = karst_salt(cluster->id, (uint32_t)(KARST_ROUTE_ISLANDS + host));
        karst_point across =
            karst_minus(cluster->islands[host + 1].top, cluster->islands[host - 1].top);
        karst_point top = cluster->islands[host].top;
        if (!karst_happens(id, 0, KARST_PERCENT(80)))
            continue;
        top = (karst_point){top.x + side * across.y * 9 / 20, top.y - side * across.x * 9 / 20,
                            any_height(planner, id)};
        karst_island outlier = make_island(planner, id, top);
        outlier.radius = outlier.radius * 2 / 3;
        cluster->islands[cluster->count++] = outlier;
    }
}

/* A route always bends one way, which keeps it short enough for its cell and clear of itself. */
static void plan_cluster(const karst_island_planner *planner, const karst_site *site,
                         karst_cluster *cluster)
{
    cluster->id = karst_salt(site->id, UINT32_MAX);
    cluster->count = 1;
    cluster->islands[0] =
        make_island(planner, site->id, karst_raised(site->place, any_height(planner, site->id)));
    if (planner->scattered)
        return;
    int32_t side = karst_roll(site->id, ROLL_SIDE, 0, 1) * 2 - 1;
    add_route(planner, cluster, karst_roll(site->id, ROLL_HEADING, 0, KARST_TURN),
              side > 0 ? (karst_interval){32 * DEGREE, 68 * DEGREE}
                       : (karst_interval){-68 * DEGREE, -32 * DEGREE});
    karst_point low = site->place, high = site->place;
    for (int32_t i = 1; i < KARST_ROUTE_ISLANDS; i++) {
        karst_point top = cluster->islands[i].top;
        low = (karst_point){karst_min64(low.x, top.x), karst_min64(low.y, top.y), 0};
        high = (karst_point){karst_max64(high.x, top.x), karst_max64(high.y, top.y), 0};
    }
    karst_region box = karst_region_around(low, high, 0);
    int64_t shift[2];
    for (int axis = 0; axis < 2; axis++) {
        int32_t width = box.high[axis] - box.low[axis];
        int32_t slack = karst_max((planner->cells.spacing - width - planner->spacing) / 2, 0);
        shift[axis] =
            (int64_t)(site->cell[axis] * planner->cells.spacing - box.low[axis] - width / 2 +
                      karst_roll(site->id, ROLL_SHIFT + (uint32_t)axis, -slack, slack)) *
            KARST_UNIT;
    }
    for (int32_t i = 0; i < KARST_ROUTE_ISLANDS; i++)
        cluster->islands[i].top =
            karst_plus(cluster->islands[i].top, (karst_point){shift[0], shift[1], 0});
    add_outliers(planner, cluster, side);
}

static bool is_within(karst_point a, karst_point b, int64_t reach)
{
    karst_point delta = karst_minus(a, b);
    return delta.x > -reach && delta.x < reach && delta.y > -reach && delta.y < reach &&
           karst_level_length(delta) < reach;
}

/* Bridges keep clear of the passages and of the route at the origin; a lone island only of the
 * landing. */
static bool crowds_home(const karst_island_planner *planner, const karst_cluster *cluster)
{
    int64_t spacing = (int64_t)planner->spacing * KARST_UNIT;
    const karst_island *home = planner->home.islands;
    if (planner->scattered)
        return is_within(cluster->islands->top, home->top, home->radius + cluster->islands->radius);
    bool crowds = false;
    for (int32_t i = 0; i < KARST_ROUTE_ISLANDS; i++) {
        karst_point top = cluster->islands[i].top;
        crowds |= is_within(top, home->top, KARST_PASSAGE_REACH + spacing / 4);
        for (int32_t k = 0; k < KARST_ROUTE_ISLANDS; k++)
            crowds |= is_within(top, home[k].top, spacing);
    }
    return crowds;
}

static uint32_t cell_bit(int32_t x, int32_t y)
{
    bool near = karst_abs(x) <= AROUND && karst_abs(y) <= AROUND;
    return near ? 1U << ((y + AROUND) * (2 * AROUND + 1) + x + AROUND) : 0;
}

void karst_island_planner_prepare(karst_island_planner *planner, const karst_strate *strate)
{
    planner->world_radius = strate->world_radius;
    /* A cell of 16 spacings squared holds about 7 islands. */
    planner->cells = planner->scattered
                         ? (karst_site_grid){planner->salt, planner->spacing, planner->density}
                         : (karst_site_grid){planner->salt, planner->spacing * CELL_SPACINGS,
                                             planner->density * 2};
    karst_cluster *home = &planner->home;
    *home = (karst_cluster){karst_salt_text(planner->salt, "home"), 1};
    home->islands[0] = (karst_island){karst_salt(home->id, 0),
                                      {0, 0, strate->info.landing},
                                      karst_max(planner->radius[1], 2 * strate->landing_radius)};
    if (!planner->scattered)
        add_route(planner, home, strate->free_heading, (karst_interval){-20 * DEGREE, 20 * DEGREE});
    planner->crowded = cell_bit(0, 0);
    for (int32_t y = -AROUND; y <= AROUND; y++) {
        for (int32_t x = -AROUND; x <= AROUND; x++) {
            karst_site site;
            karst_cluster cluster;
            karst_site_at(&planner->cells, x, y, &site);
            plan_cluster(planner, &site, &cluster);
            planner->crowded |= crowds_home(planner, &cluster) ? cell_bit(x, y) : 0;
        }
    }
}

/* A route that the world's rim would close is left out, with its islands. */
static bool fits_world(const karst_island_planner *planner, const karst_cluster *cluster)
{
    int64_t open = (int64_t)(planner->world_radius - KARST_RIM - 8) * KARST_UNIT;
    bool fits = true;
    for (int32_t i = 0; planner->world_radius && i < cluster->count; i++)
        fits &= is_within(cluster->islands[i].top, (karst_point){0, 0, 0}, open);
    return fits;
}

void karst_visit_clusters(const karst_island_planner *planner, const karst_region *region,
                          int32_t reach, void (*visit)(void *context, const karst_cluster *cluster),
                          void *context)
{
    karst_cluster cluster = planner->home;
    cluster.count = fits_world(planner, &cluster) ? cluster.count : 1;
    visit(context, &cluster);
    int32_t width = planner->cells.spacing;
    int32_t around = reach / KARST_UNIT + 2;
    karst_interval span[2];
    for (int axis = 0; axis < 2; axis++)
        span[axis] =
            (karst_interval){karst_floor_divide(region->low[axis] - around + width / 2, width),
                             karst_floor_divide(region->high[axis] + around + width / 2, width)};
    for (int32_t y = span[1].low; y <= span[1].high; y++) {
        for (int32_t x = span[0].low; x <= span[0].high; x++) {
            karst_site site;
            if (planner->crowded & cell_bit(x, y) || !karst_site_at(&planner->cells, x, y, &site))
                continue;
            plan_cluster(planner, &site, &cluster);
            if (fits_world(planner, &cluster))
                visit(context, &cluster);
        }
    }
}

void karst_cluster_route(const karst_cluster *cluster, karst_point points[KARST_CLUSTER_POINTS])
{
    for (int32_t i = 0; i + 1 < KARST_ROUTE_ISLANDS; i++) {
        const karst_island *ends = &cluster->islands[i];
        int64_t length = karst_level_length(karst_minus(ends[1].top, ends[0].top));
        for (int end = 0; end < 2; end++) {
            points[3 * i + end] = karst_between(ends[end].top, ends[!end].top,
                                                ends[end].radius / 100 * LANDFALL, length);
            points[3 * i + end].z = ends[end].top.z;
        }
        if (i > 0)
            points[3 * i - 1] = ends[0].top;
    }
}

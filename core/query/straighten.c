/* This file turns a trail into a path. From each corner it walks straight at ever further stances
 * of the trail, and the furthest that it reaches is the next corner. Points are then fitted to the
 * stances of that line, as few as keep the capsule clear and near the ground. */
#include "core/query/way.h"

enum {
    FIRST_TRY = 16, /* A corner first looks this many stances ahead. */
    STRIDES_AT_ONCE = 8,
    HOVER = KARST_UNIT / 2, /* Between points, the foot may pass this far over its floor. */
    LIFT = KARST_UNIT / 8,  /* A point lies this far over it, so that lines clear small bumps. */
    CLIMB_MAX = 179,        /* With KARST_STRIDE_MAX, this makes just under a voxel. */
    FIT_MAX = 96            /* Two points are at most this many strides apart. */
};

/* ---- Points ---- */

static karst_point point_over(const karst_stance *stance)
{
    return (karst_point){stance->x, stance->y, karst_min(stance->floor + LIFT, stance->ceiling)};
}

/* Past the limit it only counts. */
static void add_point(karst_straightener *on, karst_point point)
{
    if (on->point_count > 0 && on->point_count <= KARST_PATH_POINTS_MAX &&
        memcmp(&on->points[on->point_count - 1], &point, sizeof point) == 0)
        return;
    if (on->point_count < KARST_PATH_POINTS_MAX)
        on->points[on->point_count] = point;
    on->point_count++;
}

static bool fits_line(const karst_stance *stances, int32_t strides)
{
    int32_t from = (int32_t)point_over(stances).z;
    int32_t climb = (int32_t)point_over(&stances[strides]).z - from;
    if (karst_abs(climb) > strides * CLIMB_MAX)
        return false;
    for (int32_t i = 1; i < strides; i++) {
        int32_t over = (from - stances[i].floor) * strides + climb * i;
        if (over < 0 || over > karst_min(HOVER, stances[i].ceiling - stances[i].floor) * strides)
            return false;
    }
    return true;
}

/* A stride that is too steep for a line goes straight up or down at its lower end. */
static void add_step(karst_straightener *on, const karst_stance *from, const karst_stance *to)
{
    const karst_stance *lower = from->floor < to->floor ? from : to;
    const karst_stance *upper = lower == from ? to : from;
    add_point(on, (karst_point){lower->x, lower->y, point_over(upper).z - CLIMB_MAX});
}

static void add_line(karst_straightener *on, const karst_stance *stances, int32_t count)
{
    for (int32_t at = 0; at + 1 < count;) {
        int32_t strides = karst_min(count - 1 - at, FIT_MAX);
        while (strides > 0 && !fits_line(&stances[at], strides))
            strides--;
        if (strides == 0)
            add_step(on, &stances[at], &stances[at + 1]);
        at += karst_max(strides, 1);
        add_point(on, point_over(&stances[at]));
    }
}

/* ---- Corners ---- */

static int32_t stride_cost(const karst_walker *walker, bool avoids_water, const karst_stance *from,
                           const karst_stance *to)
{
    int64_t length = karst_length(karst_minus(karst_stance_point(to), karst_stance_point(from)));
    return (int32_t)length * (avoids_water && karst_is_wading(walker, to) ? KARST_WET_COST : 1);
}

static void aim(karst_straightener *on, const karst_trail *trail, int32_t target)
{
    /* Only where the footing is steady is the rest of the trail sure to follow from a new line. */
    on->target = target;
    while (on->target > on->reached + 1 && trail->stances[on->target].unsteady)
        on->target--;
    if (trail->stances[on->target].unsteady)
        on->target = target;
    const karst_stance *from = &trail->stances[on->corner], *to = &trail->stances[on->target];
    int64_t length = karst_level_length((karst_point){to->x - from->x, to->y - from->y, 0});
    on->strides = (int32_t)(length / (KARST_STRIDE_MAX - 2)) + 1;
    on->taken = on->cost = 0;
    on->line[0] = *from;
}

static void start_corner(karst_straightener *on, const karst_trail *trail, int32_t corner)
{
    on->corner = corner;
    on->reached = corner + 1;
    on->missed = trail->count;
    if (on->reached == trail->count)
        return;
    on->kept_count = 2;
    memcpy(on->kept, &trail->stances[corner], 2 * sizeof *on->kept);
    aim(on, trail, karst_min(corner + FIRST_TRY, trail->count - 1));
}

/* It gives whether the line at hand is known to be good or bad, and then which. */
static bool follow_line(karst_straightener *on, karst_walker *walker, const karst_trail *trail,
                        bool *is_good)
{
    const karst_stance *to = &trail->stances[on->target];
    bool keeps_dry = on->avoids_water && trail->wades[on->target] == trail->wades[on->corner];
    *is_good = false;
    for (int32_t i = 0; i < STRIDES_AT_ONCE && on->taken < on->strides; i++) {
        karst_stance *at = &on->line[on->taken++];
        karst_point next = karst_between(karst_stance_point(on->line), karst_stance_point(to),
                                         on->taken, on->strides);
        if (!karst_stride(walker, at, (int32_t)next.x, (int32_t)next.y, at + 1) ||
            (keeps_dry && karst_is_wading(walker, at + 1)))
            return true;
        on->cost += stride_cost(walker, on->avoids_water, at, at + 1);
    }
    karst_stance *last = &on->line[on->taken];
    /* A line over a hill or through a lake may be no short cut. Rounding is given a little. */
    int32_t allowed = trail->costs[on->target] - trail->costs[on->corner];
    *is_good = !last->unsteady && !to->unsteady && last->floor == to->floor &&
               on->cost <= allowed + allowed / 64;
    if (on->taken == on->strides && *is_good)
        *last = *to;
    return on->taken == on->strides;
}

void karst_straighten_start(karst_straightener *on, const karst_walker *walker, karst_trail *trail,
                            bool avoids_water, karst_point *points)
{
    trail->costs[0] = trail->wades[0] = 0;
    for (int32_t i = 1; i < trail->count; i++) {
        const karst_stance *at = &trail->stances[i];
        trail->costs[i] = trail->costs[i - 1] + stride_cost(walker, avoids_water, at - 1, at);
        trail->wades[i] = trail->wades[i - 1] + (avoids_water && karst_is_wading(walker, at));
    }
    on->avoids_water = avoids_water;
    on->points = points;
    on->point_count = 0;
    add_point(on, point_over(trail->stances));
    start_corner(on, trail, 0);
}

karst_path_outcome karst_straighten_step(karst_straightener *on, karst_walker *walker,
                                         const karst_trail *trail)
{
    bool is_good;
    if (on->point_count > KARST_PATH_POINTS_MAX)
        return KARST_PATH_GAVE_UP;
    if (on->reached == trail->count)
        return KARST_PATH_FOUND;
    if (!follow_line(on, walker, trail, &is_good))
        return KARST_WAY_GOES_ON;
    if (is_good) {
        on->reached = on->target;
        on->kept_count = on->strides + 1;
        memcpy(on->kept, on->line, (size_t)on->kept_count * sizeof *on->kept);
    } else {
        on->missed = on->target;
    }
    /* The reach grows until a line fails, and the gap is then halved until it is small. */
    int32_t ahead = on->reached - on->corner;
    if (on->missed - on->reached <= 1 + ahead / 8) {
        if (on->missed == trail->count && on->reached + 1 < trail->count) {
            aim(on, trail, trail->count - 1);
            return KARST_WAY_GOES_ON;
        }
        add_line(on, on->kept, on->kept_count);
        start_corner(on, trail, on->reached);
    } else if (on->missed == trail->count) {
        aim(on, trail, karst_min(on->corner + 3 * ahead, trail->count - 1));
    } else {
        aim(on, trail, (on->reached + on->missed) / 2);
    }
    return KARST_WAY_GOES_ON;
}

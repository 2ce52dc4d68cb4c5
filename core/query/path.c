/* A path query puts its two ends on the ground, searches, and straightens what it found. */
#include "core/query/way.h"

enum {
    END_ABOVE = 2 * KARST_UNIT,  /* An end's floor is looked for this far up, */
    END_BELOW = 16 * KARST_UNIT, /* and this far down. */
    END_BURIED = 6 * KARST_UNIT, /* For an end that lies in rock, it is looked for this far up. */
    END_RINGS = 5,
    END_TRIES = (2 * END_RINGS + 1) * (2 * END_RINGS + 1)
};

enum {
    PLACING_START,
    PLACING_END,
    SEARCHING,
    RETRACING,
    STRAIGHTENING
};

/* ---- Ends ---- */

/* It gives the points of a square grid ring by ring, and the middle of each side first. */
static karst_point spiral(int32_t index)
{
    int32_t ring = (int32_t)(karst_sqrt64((uint64_t)index) + 1) / 2;
    int32_t within = ring ? index - (2 * ring - 1) * (2 * ring - 1) : 0;
    int32_t rank = within / 4, aside = rank % 2 ? (rank + 1) / 2 : -rank / 2;
    karst_point offset = {ring, aside, 0};
    for (int32_t turns = within % 4; turns > 0; turns--)
        offset = (karst_point){-offset.y, offset.x, 0};
    return offset;
}

/* It tries one more place on the search's grid near a point of the world. Somebody who leans on a
 * wall stands where the larger capsule does not fit, so the point itself will not always do. */
static karst_path_outcome place_end(karst_way *way, karst_point point, int32_t above,
                                    karst_stance *stance)
{
    karst_walker *walker = &way->walker;
    int32_t spacing = KARST_WAY_GRID * (1 + walker->radius / (2 * KARST_UNIT));
    karst_point at = karst_minus(point, walker->origin), offset = spiral(way->tries++);
    int64_t x = ((at.x + KARST_WAY_GRID / 2) & -(int64_t)KARST_WAY_GRID) + offset.x * spacing;
    int64_t y = ((at.y + KARST_WAY_GRID / 2) & -(int64_t)KARST_WAY_GRID) + offset.y * spacing;
    /* Beside the point, a floor far below would be the foot of a ledge that it stands on. */
    int32_t below = offset.x || offset.y ? END_ABOVE : END_BELOW;
    if (karst_stand(walker, (int32_t)x, (int32_t)y, (int32_t)at.z - below, (int32_t)at.z + above,
                    stance))
        return KARST_PATH_FOUND;
    return way->tries < END_TRIES ? KARST_WAY_GOES_ON : KARST_PATH_NO_WAY;
}

/* It adds the very place that was asked for to the trail's end, if one stride leads there. */
static void add_exact_end(karst_way *way, karst_point point)
{
    karst_trail *trail = &way->trail;
    karst_stance *last = &trail->stances[trail->count - 1];
    karst_point at = karst_minus(point, way->walker.origin);
    int64_t length = karst_level_length(karst_minus(at, karst_stance_point(last)));
    if (length > 0 && length < KARST_STRIDE_MAX &&
        karst_stride(&way->walker, last, (int32_t)at.x, (int32_t)at.y, last + 1) &&
        !last[1].unsteady)
        trail->count++;
}

static void reverse(karst_trail *trail)
{
    for (int32_t low = 0, high = trail->count - 1; low < high; low++, high--) {
        karst_stance kept = trail->stances[low];
        trail->stances[low] = trail->stances[high];
        trail->stances[high] = kept;
    }
}

/* ---- Ways out ---- */

void karst_way_prepare(karst_way *way, const karst_query2 *query)
{
    karst_walker_start(&way->walker, query);
    karst_search_clear(&way->search);
    way->stage = PLACING_START;
    way->tries = 0;
}

karst_path_outcome karst_way_out(karst_way *way, karst_point foot, int32_t distance, bool is_new)
{
    karst_way_search *search = &way->search;
    if (is_new) {
        way->stage = PLACING_START;
        way->tries = 0;
    }
    if (way->stage == SEARCHING) {
        karst_path_outcome outcome = karst_search_step(search, &way->walker);
        if (outcome == KARST_PATH_FOUND)
            karst_search_undo(search);
        return outcome;
    }
    /* Only the nearest ring is tried, since a place further off may lie across a wall. */
    karst_path_outcome outcome = place_end(way, foot, END_ABOVE, &search->start);
    if (outcome != KARST_PATH_FOUND)
        return way->tries < 9 ? KARST_WAY_GOES_ON : KARST_PATH_NO_WAY;
    search->way_out = distance;
    search->length_max = INT32_MAX;
    search->is_greedy = true;
    search->avoids_water = false;
    karst_search_start(search);
    way->stage = SEARCHING;
    return KARST_WAY_GOES_ON;
}

/* ---- Paths ---- */

/* The first search is greedy and keeps out of water. If its way is too long, the second looks for
 * the shortest. Moves between cells zigzag, so both may go a little over the distance. */
static karst_path_outcome start_search(karst_way *way, const karst_query2 *query, bool is_first)
{
    karst_way_search *search = &way->search;
    search->way_out = 0;
    search->length_max = query->distance + query->distance / 8 + 4 * KARST_UNIT;
    search->is_greedy = is_first;
    search->avoids_water = is_first && !karst_is_wading(&way->walker, &search->start) &&
                           !karst_is_wading(&way->walker, &search->goal);
    karst_search_clear(search);
    karst_search_start(search);
    way->trail.count = 0;
    way->stage = SEARCHING;
    return KARST_WAY_GOES_ON;
}

static int32_t length_of_path(const karst_straightener *path)
{
    int64_t length = 0;
    for (uint32_t i = 1; i < path->point_count; i++)
        length += karst_length(karst_minus(path->points[i], path->points[i - 1]));
    return (int32_t)length;
}

static karst_path_outcome step_placing(karst_probe *probe, const karst_query2 *query)
{
    karst_way *way = probe->way;
    bool is_start = way->stage == PLACING_START;
    karst_point point = is_start ? query->position : query->end;
    karst_path_outcome outcome =
        place_end(way, point, karst_is_in_rock(probe, point) ? END_BURIED : END_ABOVE,
                  is_start ? &way->search.start : &way->search.goal);
    if (outcome == KARST_PATH_NO_WAY)
        return is_start ? KARST_PATH_BAD_START : KARST_PATH_BAD_END;
    if (outcome == KARST_WAY_GOES_ON)
        return outcome;
    way->tries = 0;
    way->stage = PLACING_END;
    return is_start ? KARST_WAY_GOES_ON : start_search(way, query, true);
}

static karst_path_outcome step_path(karst_probe *probe, const karst_query2 *query)
{
    karst_way *way = probe->way;
    karst_way_search *search = &way->search;
    karst_path_outcome outcome;
    switch (way->stage) {
    case SEARCHING:
        outcome = karst_search_step(search, &way->walker);
        if (outcome == KARST_PATH_NO_WAY && search->is_greedy && search->was_cut_short)
            return start_search(way, query, false);
        if (outcome != KARST_PATH_FOUND)
            return outcome;
        way->stage = RETRACING;
        return KARST_WAY_GOES_ON;
    case RETRACING:
        outcome = karst_search_retrace(search, &way->walker, &way->trail);
        if (outcome != KARST_PATH_FOUND)
            return outcome;
        add_exact_end(way, query->position);
        reverse(&way->trail);
        add_exact_end(way, query->end);
        karst_straighten_start(&way->straightener, &way->walker, &way->trail, search->avoids_water,
                               &way->points[way->points_used]);
        way->stage = STRAIGHTENING;
        return KARST_WAY_GOES_ON;
    case STRAIGHTENING:
        outcome = karst_straighten_step(&way->straightener, &way->walker, &way->trail);
        if (outcome != KARST_PATH_FOUND || length_of_path(&way->straightener) <= query->distance)
            return outcome;
        return search->is_greedy ? start_search(way, query, false) : KARST_PATH_NO_WAY;
    default:
        return step_placing(probe, query);
    }
}

static karst_contact give_path(karst_probe *probe, karst_answer2 *answer)
{
    karst_way *way = probe->way;
    karst_straightener *path = &way->straightener;
    int32_t length = length_of_path(path);
    for (uint32_t i = 0; i < path->point_count; i++)
        path->points[i] = karst_plus(path->points[i], way->walker.origin);
    way->points_used += path->point_count;
    answer->points = path->points;
    answer->point_count = path->point_count;
    answer->position = path->points[path->point_count - 1];
    karst_contact ground = karst_cast_ray(probe, answer->position,
                                          (karst_point){0, 0, -way->walker.drop - KARST_UNIT});
    return (karst_contact){true, length, ground.place, ground.normal};
}

static karst_contact run_path(karst_probe *probe, const karst_query2 *query, karst_answer2 *answer)
{
    karst_way *way = probe->way;
    karst_point delta = karst_minus(query->end, query->position);
    int64_t reach = query->distance + END_BELOW + END_BURIED;
    bool is_resumed = false;
    answer->position = query->position;
    answer->outcome = KARST_PATH_NO_WAY;
    for (int axis = 0; axis < 3; axis++)
        if (karst_component(delta, axis) > reach || karst_component(delta, axis) < -reach)
            return (karst_contact){false};
    if (!karst_probe_restore(probe, &is_resumed))
        karst_way_prepare(way, query);
    while ((answer->outcome = step_path(probe, query)) == KARST_WAY_GOES_ON)
        if (karst_probe_pause(probe, &(bool){true}, sizeof is_resumed))
            break;
    return answer->outcome == KARST_PATH_FOUND ? give_path(probe, answer) : (karst_contact){false};
}

/* A search keeps within an ellipse, on about two floors, and its nodes are limited. */
static uint32_t path_work(uint32_t blocks)
{
    return (uint32_t)karst_min((int32_t)(4 * (blocks + 1) * (blocks + 1)), KARST_WAY_WORK_MAX);
}

const karst_query_type karst_query_type_path = {
    .kind = {"path", "Finds a way for the capsule to walk to the end.",
             KARST_TAKES_POSITION | KARST_TAKES_DISTANCE | KARST_TAKES_BODY | KARST_TAKES_GOAL |
                 KARST_TAKES_GAIT,
             KARST_TAKES_GOAL},
    .work = path_work,
    .run = run_path,
    .distance_max = KARST_PATH_MAX,
    .too_far = "a path's distance must be from 0 to 1024 voxels",
};

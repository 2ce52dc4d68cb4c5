#include "runtime/views/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "runtime/views/dents.h"

#define TURN 6.28318530717958648
#define GOLDEN_SHARE 0.38196601125010515 /* Its multiples spread evenly from 0 to 1. */
/* The first ray after a lead may miss it by this share of its distance, and each further one by so
 * much less. */
#define SCATTER 0.25
#define NARROWING 0.62
/* Passages and far ground lie near the horizon, so rays are this many times closer together there
 * than if they were spread evenly. */
#define HORIZON_DENSITY 3.0
#define DEEPER                                                                        \
    1.05 /* An aimed ray is followed if it gets this many times as far as any before. \
          */
/* A target that spans less than this many radians gets fewer rays, in step with its area. */
#define FULL_TARGET 0.05
#define DOUBT_DOWN \
    6.0             /* Ground counts as seen at most this many voxels under a falling ray's end. */
#define NEAREST 0.5 /* A shift by this many cells picks the nearest lattice point. */

enum {
    /* Rays start up to this many voxels from the eye, which a walker covers in two seconds. */
    SPREAD = 12,
    SPREAD_UP = 3,
    /* A ray goes through each LOD until it is this many of that LOD's cells from its start. */
    LOD_CELLS = 48,
    LOD_CELLS_LEAST = 16,
    LINGERING_CELLS = 16,  /* A ray that has kept its LOD tries the next after this many cells. */
    TILE_DIAGONAL = 56,    /* This is in cells. */
    NOTING_CELLS = 8,      /* A ray's tile is noted each time that it has gone this many cells. */
    AIR_TRIES = 64,        /* This many places are tried before an eye counts as buried. */
    TARGET_RAYS = 256,     /* A target takes at most this many steps, and all but one are rays. */
    DENT_RAYS = 12,        /* A dent gets at most this many. */
    FOLLOWERS = 8,         /* Each lead gets this many. */
    FOLLOWERS_MAX = 16384, /* With `survey_tiles`, this bounds a survey's work in any world. */
    FRACTION_BITS = 16,    /* Rays are walked in fixed point, in cells. */
    TILE_BITS = FRACTION_BITS + 5
};

typedef struct ray {
    double start[3], way[3]; /* The way has length 1. */
} ray;

/* Returns a number from -1 to 1. */
static double draw(karstd_survey *survey)
{
    return karst_pick(survey->def.seed, survey->progress.draws++, -32768, 32768) / 32768.0;
}

static double length_of(const double way[3])
{
    return sqrt(way[0] * way[0] + way[1] * way[1] + way[2] * way[2]);
}

/* Both places are relative to the eye. */
static ray ray_between(const karstd_survey *survey, const float from[3], const double to[3])
{
    ray line;
    for (int axis = 0; axis < 3; axis++) {
        line.start[axis] = survey->def.eye[axis] + from[axis];
        line.way[axis] = to[axis] - from[axis];
    }
    double length = length_of(line.way);
    for (int axis = 0; axis < 3; axis++)
        line.way[axis] = length > 0 ? line.way[axis] / length : axis == 0;
    return line;
}

/* ---- Walking a ray ---- */

/* This is a place on a ray, and its step, in fixed point and in the cells of one LOD. */
typedef struct walker {
    int64_t at[3], step[3];
} walker;

static walker walker_on(const ray *line, int32_t lod, double distance, double shift)
{
    const double one = 1 << FRACTION_BITS, scale = one / (1 << lod);
    walker walk;
    for (int axis = 0; axis < 3; axis++) {
        walk.at[axis] =
            (int64_t)((line->start[axis] + line->way[axis] * distance) * scale + shift * one);
        walk.step[axis] = (int64_t)(line->way[axis] * one);
    }
    return walk;
}

static karst_tile_key tile_of(const walker *walk, int32_t lod)
{
    return (karst_tile_key){lod, (int32_t)(walk->at[0] >> TILE_BITS),
                            (int32_t)(walk->at[1] >> TILE_BITS),
                            (int32_t)(walk->at[2] >> TILE_BITS)};
}

static void advance(walker *walk, int32_t steps)
{
    for (int axis = 0; axis < 3; axis++)
        walk->at[axis] += walk->step[axis] * steps;
}

/* Returns how many of the next places lie in the present tile, which is at least 1. */
static int32_t steps_in_tile(const walker *walk, int32_t most)
{
    const int32_t mask = (1 << TILE_BITS) - 1;
    for (int axis = 0; axis < 3; axis++) {
        int32_t step = (int32_t)walk->step[axis], inside = (int32_t)(walk->at[axis] & mask);
        int32_t room = step > 0 ? mask - inside : inside;
        if ((int64_t)abs(step) * (most - 1) > room)
            most = room / abs(step) + 1;
    }
    return most;
}

/* Returns the number of steps of one cell, up to `count`, before a ray that is `in_rock` leaves it,
 * or any other meets it. */
static int32_t steps_to_change(karstd_occupancy_reader *reader, walker walk, int32_t lod,
                               int32_t count, bool in_rock)
{
    for (int32_t done = 0, steps; done < count; done += steps, advance(&walk, steps)) {
        const uint32_t *rows = karstd_occupancy_read(reader, tile_of(&walk, lod));
        steps = steps_in_tile(&walk, count - done);
        if (!rows && in_rock)
            return done;
        uint32_t x = (uint32_t)walk.at[0], y = (uint32_t)walk.at[1], z = (uint32_t)walk.at[2];
        for (int32_t i = 0; rows && i < steps; i++) {
            uint32_t row = rows[(z >> FRACTION_BITS & 31) * 32 + (y >> FRACTION_BITS & 31)];
            if ((row >> (x >> FRACTION_BITS & 31) & 1) != in_rock)
                return done + i;
            x += (uint32_t)walk.step[0];
            y += (uint32_t)walk.step[1];
            z += (uint32_t)walk.step[2];
        }
    }
    return count;
}

static double cells_of_each_lod(const karstd_survey *survey)
{
    double reach = survey->def.reach;
    return reach < LOD_CELLS_LEAST ? LOD_CELLS_LEAST : reach < LOD_CELLS ? reach : LOD_CELLS;
}

static bool is_rock_at(karstd_occupancy_reader *reader, const ray *line, int32_t lod,
                       double distance)
{
    return steps_to_change(reader, walker_on(line, lod, distance, NEAREST), lod, 1, false) == 0;
}

/* Returns the distance, from `from` to `to`, at which a ray that is `in_rock` leaves it, or any
 * other meets it. */
static double trace(const karstd_survey *survey, karstd_occupancy_reader *reader, const ray *line,
                    double from, double to, bool in_rock)
{
    double reach = survey->def.reach, cells = cells_of_each_lod(survey);
    int32_t lod = 0;
    while (lod < KARST_LOD_MAX && from >= cells * (1 << lod))
        lod++;
    while (from < to) {
        double cell = 1 << lod, end = lod < KARST_LOD_MAX ? cells * cell : to;
        if (from >= end) {
            /* Coarser LODs close narrow passages and low halls. A ray in one of those keeps its LOD
             * for as far as the view may show that. */
            if (in_rock || from >= 2 * (reach + TILE_DIAGONAL) * cell ||
                !is_rock_at(reader, line, lod + 1, from)) {
                lod++;
                continue;
            }
            end = from + LINGERING_CELLS * cell;
        }
        int32_t count = (int32_t)(((end < to ? end : to) - from) / cell) + 1;
        int32_t steps =
            steps_to_change(reader, walker_on(line, lod, from, NEAREST), lod, count, in_rock);
        from += steps * cell;
        if (steps < count)
            break;
    }
    return from < to ? from : to;
}

static bool note(karstd_survey *survey, karst_tile_key key)
{
    if (karst_seen_has(&survey->seen, key))
        return false;
    karst_seen_add(&survey->seen, key);
    return survey->has_found = true;
}

/* The ground that is shown may lie a little way from where a ray ends, in another tile. But a ray
 * that goes down has mostly ended under it already, and the tiles below may be full of caves. */
static bool note_end(karstd_survey *survey, const ray *line, int32_t lod, double distance)
{
    double doubt = (1 + distance / cells_of_each_lod(survey) / 2) / (1 << lod);
    walker low = walker_on(line, lod, distance, -doubt),
           high = walker_on(line, lod, distance, doubt);
    if (line->way[2] < 0)
        low.at[2] = walker_on(line, lod, distance, -fmin(doubt, DOUBT_DOWN / (1 << lod))).at[2];
    karst_tile_key first = tile_of(&low, lod), last = tile_of(&high, lod), key;
    bool any = false;
    for (key = first; key.z <= last.z; key.z++)
        for (key.y = first.y; key.y <= last.y; key.y++)
            for (key.x = first.x; key.x <= last.x; key.x++)
                any |= note(survey, key);
    return any;
}

/* A ray's tiles count at the finest LOD that the rules may split there, up to this distance. */
static double noting_limit(const karstd_survey *survey, int32_t lod)
{
    return (survey->def.reach + TILE_DIAGONAL) * (1 << lod) + SPREAD;
}

/* Returns the distance of the first tile on a ray that is yet to be seen, and gives that tile. It
 * returns `to` if there is none before that. */
static double find_unseen(const karstd_survey *survey, const ray *line, double from, double to,
                          karst_tile_key *key)
{
    for (int32_t lod = 1; lod <= KARST_LOD_MAX && from < to; lod++) {
        double stride = NOTING_CELLS << lod, end = noting_limit(survey, lod);
        if (from >= end)
            continue;
        walker walk = walker_on(line, lod, from, 0);
        int32_t count = (int32_t)(((to < end ? to : end) - from) / stride) + 1;
        for (int32_t i = 0; i < count; i++, advance(&walk, NOTING_CELLS)) {
            *key = tile_of(&walk, lod);
            if (!karst_seen_has(&survey->seen, *key))
                return from + i * stride;
        }
        from = end;
    }
    return to;
}

static int32_t noting_lod(const karstd_survey *survey, double distance)
{
    int32_t lod = 1;
    while (lod < KARST_LOD_MAX && distance > noting_limit(survey, lod))
        lod++;
    return lod;
}

/* Tells whether a ray that has come as far as `from` would go on to a tile that is yet to be seen.
 */
static bool finds_unseen(const karstd_survey *survey, karstd_occupancy_reader *reader,
                         const ray *line, double from)
{
    double to = trace(survey, reader, line, from, survey->def.distance, false);
    int32_t lod = noting_lod(survey, to);
    walker end = walker_on(line, lod, to, 0);
    karst_tile_key key = tile_of(&end, lod);
    return !karst_seen_has(&survey->seen, key) || find_unseen(survey, line, from, to, &key) < to;
}

/* Notes the tiles from an unseen one to the end of a ray, and returns whether any was new. */
static bool note_tiles(karstd_survey *survey, const ray *line, double from, double to)
{
    bool any = false;
    karst_tile_key key = {1};
    while (from < to && (from = find_unseen(survey, line, from, to, &key)) < to)
        any |= note(survey, key);
    return note_end(survey, line, noting_lod(survey, to), to) || any;
}

static uint32_t aimed_rays(const karstd_survey *survey)
{
    return survey->def.target_count * TARGET_RAYS;
}

/* Renderers leave out back faces, so from inside rock one sees the first hollow on each ray. */
static void cast(karstd_survey *survey, karstd_occupancy_reader *reader, ray line)
{
    struct karstd_survey_progress *progress = &survey->progress;
    double limit = survey->def.distance;
    double from = progress->is_buried ? trace(survey, reader, &line, 0, limit, true) : 0;
    /* Leads are followed before the next ray is counted, so this holds for followers too. */
    bool is_aimed = progress->rays <= aimed_rays(survey);
    /* Most rays into the sky meet only tiles that were seen, and then need no occupancy. */
    double unseen = is_aimed ? from : find_unseen(survey, &line, from, limit, &(karst_tile_key){0});
    if (unseen >= limit)
        return;
    double to = trace(survey, reader, &line, from, limit, false);
    if (reader->has_refused)
        return;
    bool is_lead = note_tiles(survey, &line, unseen, to);
    /* A passage that a dig has opened may run through seen tiles for a long way. */
    if (is_aimed && to > progress->deepest * DEEPER) {
        progress->deepest = to;
        is_lead = true;
    }
    if (!is_lead || to >= limit || progress->lead_count == KARSTD_SURVEY_LEADS)
        return;
    karstd_lead *lead = &survey->leads[progress->lead_count++];
    for (int axis = 0; axis < 3; axis++) {
        lead->start[axis] = (float)(line.start[axis] - survey->def.eye[axis]);
        lead->end[axis] = (float)(lead->start[axis] + line.way[axis] * to);
    }
}

/* ---- Choosing rays ---- */

static bool is_rock(const karstd_survey *survey, karstd_occupancy_reader *reader,
                    const float place[3])
{
    ray line = ray_between(survey, place, (double[3]){0});
    return is_rock_at(reader, &line, 0, 0);
}

/* The first origin is the eye. If that has only dipped into a wall, it is the air beside it. */
static void place_first_origin(karstd_survey *survey, karstd_occupancy_reader *reader)
{
    float *origin = survey->origins[0];
    for (int tries = 0; tries <= AIR_TRIES; tries++) {
        for (int axis = 0; axis < 3; axis++)
            origin[axis] = (float)(draw(survey) * SPREAD_UP * tries / AIR_TRIES);
        if (!is_rock(survey, reader, origin))
            return;
    }
    origin[0] = origin[1] = origin[2] = 0;
    survey->progress.is_buried = true;
}

/* Each other origin lies where the eye could go in a straight line from an earlier one: from the
 * first, or from a place on the way ahead. */
static void place_origin(karstd_survey *survey, karstd_occupancy_reader *reader, uint32_t index)
{
    float *origin = survey->origins[index];
    double share = index % 2 ? (double)index / KARSTD_SURVEY_ORIGINS : 0, goal[3];
    for (int axis = 0; axis < 3; axis++)
        origin[axis] = (float)(survey->origins[0][axis] + survey->def.ahead[axis] * share);
    bool is_buried = survey->progress.is_buried;
    if (!is_buried && is_rock(survey, reader, origin))
        memcpy(origin, survey->origins[0], sizeof survey->origins[0]);
    double angle = index * GOLDEN_SHARE * TURN;
    const double way[3] = {cos(angle), sin(angle), draw(survey) * SPREAD_UP / SPREAD};
    for (int axis = 0; axis < 3; axis++)
        goal[axis] = origin[axis] + way[axis];
    ray line = ray_between(survey, origin, goal);
    double length = SPREAD * sqrt(fabs(draw(survey)));
    /* It stops short of a wall, since a step of a ray may end well inside that. */
    if (!is_buried)
        length = fmax(fmin(length, trace(survey, reader, &line, 0, length + 2, false) - 2), 0);
    for (int axis = 0; axis < 3; axis++)
        origin[axis] += (float)(line.way[axis] * length);
}

/* A third of the rays start at the eye, since what is on the screen now matters most. */
static const float *any_origin(karstd_survey *survey)
{
    int32_t index = karst_pick(survey->def.seed, survey->progress.draws++,
                               -KARSTD_SURVEY_ORIGINS / 2, KARSTD_SURVEY_ORIGINS - 1);
    return survey->origins[index < 0 ? 0 : index];
}

/* These rays go from pole to pole in one sector after another. So the occupancy that
 * they need at a time stays in the cache, however many other views are surveyed. */
static ray spread_ray(karstd_survey *survey, uint32_t index)
{
    const float *origin = any_origin(survey);
    double place =
        (index + (draw(survey) + 1) / 2) * KARSTD_SURVEY_SECTORS / survey->def.spread_rays;
    double sector = (int)place, even = 1 - 2 * (place - sector);
    double z = even * (1 + (HORIZON_DENSITY - 1) * even * even) / HORIZON_DENSITY;
    double level = sqrt(1 - z * z);
    double across = (double)(index + survey->def.seed % 1024) * GOLDEN_SHARE;
    float angle = (float)((sector + across - (int)across) * TURN / KARSTD_SURVEY_SECTORS);
    return ray_between(survey, origin,
                       (double[3]){origin[0] + level * cosf(angle), origin[1] + level * sinf(angle),
                                   origin[2] + z});
}

/* Decides how many rays a target gets, by skipping the others. */
static void start_target(karstd_survey *survey, karstd_occupancy_reader *reader,
                         const karst_bounds *target)
{
    struct karstd_survey_progress *progress = &survey->progress;
    double way[3], size = 0;
    for (int axis = 0; axis < 3; axis++) {
        way[axis] = (target->low[axis] + target->high[axis]) / 2 - survey->def.eye[axis];
        size = fmax(size, target->high[axis] - target->low[axis]);
    }
    double share = size / fmax(length_of(way) * FULL_TARGET, size);
    uint32_t count = (uint32_t)ceil((TARGET_RAYS - 1) * share * share);
    progress->is_dent = count > DENT_RAYS && karstd_is_dent(reader, target);
    progress->deepest = progress->is_dent ? INFINITY : 0;
    progress->rays += TARGET_RAYS - (progress->is_dent ? DENT_RAYS : count);
}

/* A ray at a dent is first traced on from there, and is cast only if that finds something. So the
 * occupancy on the way, which other digs keep changing, is seldom made. */
static void aim_at(karstd_survey *survey, karstd_occupancy_reader *reader,
                   const karst_bounds *target)
{
    bool is_dent = survey->progress.is_dent;
    const float *origin = is_dent ? survey->origins[0] : any_origin(survey);
    double goal[3], way[3];
    for (int axis = 0; axis < 3; axis++) {
        goal[axis] = target->low[axis] - survey->def.eye[axis] +
                     (target->high[axis] - target->low[axis]) * (draw(survey) + 1) / 2;
        way[axis] = goal[axis] - origin[axis];
    }
    ray line = ray_between(survey, origin, goal);
    survey->progress.rays++;
    if (!is_dent || finds_unseen(survey, reader, &line, length_of(way)))
        cast(survey, reader, line);
}

static ray following_ray(karstd_survey *survey)
{
    struct karstd_survey_progress *progress = &survey->progress;
    uint32_t index = progress->followers++ % FOLLOWERS;
    if (index == 0)
        progress->lead = survey->leads[--progress->lead_count];
    double goal[3] = {progress->lead.end[0], progress->lead.end[1], progress->lead.end[2]};
    double scatter = length_of(goal) * SCATTER;
    /* The widest ones start where the lead did, since no other origin may see past that edge. The
     * closest look down narrow passages, where only the eye's own line matters. */
    const float *origin = index < FOLLOWERS / 2 ? progress->lead.start : survey->origins[0];
    while (index-- > 0)
        scatter *= NARROWING;
    for (int axis = 0; axis < 3; axis++)
        goal[axis] += draw(survey) * scatter;
    return ray_between(survey, origin, goal);
}

/* Returns the index of the next spread ray, once the aimed ones are cast. */
static uint32_t spread_index(const karstd_survey *survey)
{
    return survey->def.spread_rays * survey->def.first_sector / KARSTD_SURVEY_SECTORS +
           survey->progress.rays - aimed_rays(survey);
}

/* Rays at dents start at the first origin, so a survey that has only those needs no other. */
static bool needs_origins(const karstd_survey *survey)
{
    const struct karstd_survey_progress *progress = &survey->progress;
    return survey->def.spread_rays > 0 || progress->lead_count > 0 ||
           (progress->rays % TARGET_RAYS > 0 && !progress->is_dent);
}

static bool try_step(karstd_survey *survey, karstd_occupancy_reader *reader)
{
    struct karstd_survey_progress *progress = &survey->progress;
    const karstd_survey_def *def = &survey->def;
    if (progress->origin_count == 0) {
        karst_seen_center(&survey->seen, def->eye);
        place_first_origin(survey, reader);
        progress->origin_count++;
    } else if (progress->origin_count < KARSTD_SURVEY_ORIGINS && needs_origins(survey)) {
        place_origin(survey, reader, progress->origin_count++);
    } else if (progress->followers % FOLLOWERS > 0 ||
               (progress->lead_count > 0 && progress->followers < FOLLOWERS_MAX)) {
        cast(survey, reader, following_ray(survey));
    } else if (progress->rays < aimed_rays(survey)) {
        (progress->rays % TARGET_RAYS == 0 ? start_target : aim_at)(
            survey, reader, &def->targets[progress->rays / TARGET_RAYS]);
    } else if (spread_index(survey) < def->spread_rays) {
        ray line = spread_ray(survey, spread_index(survey));
        progress->rays++;
        cast(survey, reader, line);
    } else {
        return false;
    }
    return true;
}

bool karstd_survey_step(karstd_survey *survey, karstd_occupancy_reader *reader)
{
    struct karstd_survey_progress *progress = &survey->progress, before = *progress;
    uint32_t made = reader->made;
    if (progress->tiles_made > reader->cache->survey_tiles)
        return false;
    reader->reads = 0;
    reader->allowance = progress->allowance;
    if (!try_step(survey, reader))
        return false;
    if (reader->has_refused) {
        *progress = before;
        /* A step gets no further than last time if the cache has dropped the tiles that it made.
         * It then has to make more of them in one go. */
        if (reader->reads > progress->reads)
            progress->reads = reader->reads;
        else
            progress->allowance *= 2;
        progress->allowance += progress->allowance == 0;
    } else {
        progress->reads = progress->allowance = 0;
    }
    progress->tiles_made += reader->made - made;
    return true;
}

uint32_t karstd_survey_next_target(const karstd_survey *survey)
{
    return (uint32_t)karst_lesser(karst_greater(survey->progress.rays / TARGET_RAYS, 1),
                                  survey->def.target_count);
}

uint32_t karstd_survey_next_sector(const karstd_survey *survey)
{
    const karstd_survey_def *def = &survey->def;
    if (def->spread_rays == 0)
        return KARSTD_SURVEY_SECTORS;
    if (survey->progress.rays < aimed_rays(survey))
        return def->first_sector;
    return (uint32_t)karst_greater(spread_index(survey) * KARSTD_SURVEY_SECTORS / def->spread_rays,
                                   def->first_sector + 1);
}

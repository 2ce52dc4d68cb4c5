/* This file measures the share of the screen that is over its pixel error. A pixel is so if the
 * generated ground on its ray lies where no tile was shown, or one whose cells were too large. */
#include <math.h>

#include "base/numbers.h"
#include "tools/cli/load/load.h"
#include "tools/cli/numbers.h"
#include "tools/cli/report.h"

enum {
    PIXELS_MAX = 1 << 14, /* This bounds the memory, and the time after the run. */
    QUERY_VOXELS = 1024   /* A ray is cast in parts of this length. */
};

/* What was shown was too coarse between these distances along a ray, in voxels. */
typedef struct stretch {
    double from, to;
} stretch;

typedef struct pixel {
    double eye[3], way[3];
    size_t stretches_end; /* Its stretches follow those of the last pixel, up to this index. */
} pixel;

/* A ray's place may lie outside the world, where nothing is missing. */
static bool is_too_coarse(const cli_player *player, const double place[3], double largest_cell,
                          karst_tile_key *key)
{
    for (int32_t lod = 0; lod <= KARST_LOD_MAX; lod++) {
        if (karst_tile_at(KARST_CONVENTION_KARST, place, lod, key) != KARST_OK)
            return false;
        if (karst_stream_find(player->stream, *key))
            return lod > 0 && 1 << lod > largest_cell;
    }
    key->lod = -1;
    return true;
}

/* Returns the distance at which the ray leaves a tile. */
static double exit_from(const pixel *ray, karst_tile_key key)
{
    const int32_t corner[3] = {key.x, key.y, key.z};
    double exit = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        double side = (double)(corner[axis] + (ray->way[axis] > 0)) * (KARST_TILE_CELLS << key.lod);
        if (ray->way[axis] != 0)
            exit = fmin(exit, (side - ray->eye[axis]) / ray->way[axis]);
    }
    return exit;
}

static void place_on(const pixel *ray, double distance, double place[3])
{
    for (int axis = 0; axis < 3; axis++)
        place[axis] = ray->eye[axis] + ray->way[axis] * distance;
}

static void note_stretches(cli_run *run, const cli_player *player, const karst_lod_rules *rules,
                           const pixel *ray)
{
    double from = 0, place[3];
    while (from < rules->camera.distance) {
        place_on(ray, from + 0.01, place);
        karst_tile_key key = {-1};
        bool is_coarse = is_too_coarse(player, place, from / rules->reach, &key);
        double to = key.lod < 0 ? from + KARST_TILE_CELLS : fmax(exit_from(ray, key), from + 0.01);
        stretch coarse = {from, key.lod < 0 ? to : fmin(to, rules->reach * (1 << key.lod))};
        if (is_coarse)
            (void)karst_buffer_append(&run->stretches, &coarse, sizeof coarse);
        from = to;
    }
}

/* The cameras of a load test are level. */
void cli_screen_sample(cli_run *run, const cli_player *player, const karst_lod_rules *rules)
{
    double rise = tan(rules->camera.fov * acos(-1) / 360);
    const double *forward = rules->forward;
    for (int64_t i = 0; i < run->screen_rays && run->pixels.size < PIXELS_MAX * sizeof(pixel);
         i++) {
        uint64_t salt = karst_reseed(run->seed, run->pixels.size);
        double side = karst_pick(salt, 0, -1000, 1000) * rise * rules->camera.aspect / 1000,
               up = karst_pick(salt, 1, -1000, 1000) * rise / 1000,
               length = sqrt(1 + side * side + up * up);
        pixel ray = {{rules->eye[0], rules->eye[1], rules->eye[2]},
                     {(forward[0] + side * forward[1]) / length,
                      (forward[1] - side * forward[0]) / length, up / length}};
        note_stretches(run, player, rules, &ray);
        ray.stretches_end = run->stretches.size / sizeof(stretch);
        (void)karst_buffer_append(&run->pixels, &ray, sizeof ray);
    }
}

/* `*distance` becomes that of the ground, or infinity if there is none up to the limit. */
static karst_status find_ground(const cli_run *run, const pixel *ray, double limit,
                                double *distance)
{
    *distance = INFINITY;
    for (int32_t from = 0; from <= limit; from += QUERY_VOXELS) {
        double place[3];
        place_on(ray, from, place);
        karst_query query = {.kind = KARST_QUERY_RAY,
                             .position = cli_point(place),
                             .distance =
                                 (int32_t)(fmin(limit + 1 - from, QUERY_VOXELS) * KARST_UNIT)};
        for (int axis = 0; axis < 3; axis++)
            query.direction[axis] = (int32_t)(ray->way[axis] * (1 << 20));
        karst_answer answer;
        karst_status status = karst_query_run(
            run->source.terrain->plan, karst_codec_scratch(run->source.codec), &query, 1, &answer);
        if (status == KARST_OK && answer.hit)
            *distance = from + (double)answer.distance / KARST_UNIT;
        if (status != KARST_OK || answer.hit)
            return status;
    }
    return KARST_OK;
}

karst_status cli_screen_count(cli_run *run)
{
    const pixel *pixels = (const void *)run->pixels.bytes;
    const stretch *stretches = (const void *)run->stretches.bytes;
    for (size_t i = 0, next = 0; i < run->pixels.size / sizeof *pixels; i++) {
        size_t end = pixels[i].stretches_end;
        double ground;
        karst_status status =
            find_ground(run, &pixels[i], next < end ? stretches[end - 1].to : 0, &ground);
        if (status != KARST_OK)
            return karst_fail(&run->source.call->problem, status, "a pixel's ray failed: %s",
                              karst_status_text(status));
        bool is_over = false;
        for (; next < end; next++)
            is_over |= ground >= stretches[next].from && ground < stretches[next].to;
        /* A camera in rock has no true picture to compare with. */
        run->pixel_count += ground > 0;
        run->pixels_over_error += ground > 0 && is_over;
    }
    return KARST_OK;
}

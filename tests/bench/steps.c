/* steps SECONDS: searches `depths` for the query with the longest step, which is the time between
 * two chances to pause. It mutates the worst so far, and now and then starts afresh. Each new
 * record is printed. The last line has the longest step and the longest query, in milliseconds of
 * CPU. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/karst_query.h"
#include "core/math/hash.h"
#include "proto/codec.h"
#include "proto/terrain.h"
#include "runtime/layout/layout.h"

enum {
    QUERY_MS_MAX = 300, /* A query is given up after this long. */
    MUTATIONS = 40      /* This many follow each fresh start. */
};

typedef struct timing {
    double start, last, longest;
} timing;

static double cpu_ms(void)
{
    return (double)clock() * 1000 / CLOCKS_PER_SEC;
}

static int32_t note_step(void *context)
{
    timing *times = context;
    double now = cpu_ms();
    times->longest = now - times->last > times->longest ? now - times->last : times->longest;
    times->last = now;
    return now - times->start > QUERY_MS_MAX;
}

static int32_t draw(uint64_t *state, int32_t least, int32_t most)
{
    *state = karst_salt(*state, 1);
    return karst_roll(*state, 0, least, most);
}

/* Changes each member with a chance of one in `odds`. The result may have a fault. */
static karst_query2 mutate(karst_query2 query, uint64_t *state, int32_t odds)
{
    int32_t reach = (odds == 1 ? 1000 : 8) * KARST_UNIT;
    query.position.x += draw(state, -reach, reach);
    query.position.z += draw(state, -reach, reach);
    for (int axis = 0; axis < 3; axis++)
        if (draw(state, 1, odds) == 1)
            query.direction[axis] = draw(state, -99, 99);
    if (draw(state, 1, odds) == 1)
        query.kind = draw(state, KARST_QUERY_POINT, KARST_QUERY_PATH);
    if (draw(state, 1, odds) == 1)
        query.distance = draw(state, 1, KARST_RAY_MAX >> draw(state, 0, 6));
    if (draw(state, 1, odds) == 1)
        query.radius = draw(state, KARST_CAPSULE_RADIUS_MIN, KARST_CAPSULE_RADIUS_MAX);
    if (draw(state, 1, odds) == 1)
        query.height = draw(state, 2 * query.radius, KARST_CAPSULE_HEIGHT_MAX);
    if (draw(state, 1, odds) == 1)
        query.step = draw(state, 1, KARST_STEP_MAX);
    if (draw(state, 1, odds) == 1)
        query.slope = (uint32_t)draw(state, KARST_SLOPE_MIN, KARST_SLOPE_MAX);
    if (draw(state, 1, odds) == 1)
        query.way_out = draw(state, 0, 1) * draw(state, 1, KARST_WAY_OUT_MAX);
    return query;
}

/* A path whose ends are not on the ground fails at once, so they are moved to spawn points. */
static void settle(const karst_plan *plan, karst_scratch *scratch, karst_query2 *path)
{
    const int32_t *way = path->direction;
    karst_query spawns[2] = {{path->position, .kind = KARST_QUERY_SPAWN, .radius = path->radius,
                              .height = path->height}};
    karst_answer places[2];
    spawns[1] = spawns[0];
    spawns[1].position.x += (int64_t)way[0] * KARST_UNIT;
    spawns[1].position.y += (int64_t)way[1] * KARST_UNIT;
    if (karst_query_run(plan, scratch, spawns, 2, places) != KARST_OK)
        return;
    path->position = places[0].position;
    path->end = places[1].position;
}

static void search(const karst_plan *plan, karst_scratch *scratch, double seconds)
{
    uint64_t state = 1;
    karst_query2 best = {0};
    double best_step = 0, step_record = 0, whole_record = 0;
    for (int trial = 0; cpu_ms() < 1000 * seconds; trial++) {
        bool is_fresh = trial % MUTATIONS == 0 || best_step == 0;
        karst_query2 query =
            is_fresh ? mutate((karst_query2){{0, 0, -200000}}, &state, 1) : mutate(best, &state, 4);
        best_step = is_fresh ? 0 : best_step;
        if (query.kind == KARST_QUERY_PATH)
            settle(plan, scratch, &query);
        karst_answer2 answer;
        karst_query_batch batch = {sizeof batch, 1, &query, &answer, sizeof query, sizeof answer};
        batch.memory_size = karst_query_memory2(&query, sizeof query, 1);
        batch.memory = malloc(batch.memory_size + 1);
        timing times = {cpu_ms(), cpu_ms()};
        karst_status status = karst_query_resume2(plan, scratch, &batch, &(karst_query_progress){0},
                                                  note_step, &times);
        free(batch.memory);
        if (status != KARST_OK)
            continue;
        if (times.last - times.start > whole_record)
            whole_record = times.last - times.start;
        if (times.longest > best_step) {
            best = query;
            best_step = times.longest;
        }
        if (best_step <= step_record)
            continue;
        step_record = best_step;
        printf("%.2f ms: kind %d at %.1f,0,%.1f, distance %.1f, radius %.1f, height %.1f\n",
               best_step, (int)best.kind, (double)best.position.x / KARST_UNIT,
               (double)best.position.z / KARST_UNIT, (double)best.distance / KARST_UNIT,
               (double)best.radius / KARST_UNIT, (double)best.height / KARST_UNIT);
    }
    printf("%.2f %.2f\n", step_record, whole_record);
}

int main(int argc, char **argv)
{
    karst_buffer recipe = {0};
    karst_problem problem;
    if (argc != 2 || karst_preset_compile("depths", &recipe, &problem) != KARST_OK)
        return 2;
    karst_terrain *terrain = karst_terrain_new(1, recipe.bytes, recipe.size, &problem);
    karst_codec *codec = karst_codec_new(karst_isa_best());
    bool is_ready = terrain && codec;
    if (is_ready)
        search(terrain->plan, karst_codec_scratch(codec), strtod(argv[1], NULL));
    karst_codec_free(codec);
    free(terrain);
    karst_buffer_free(&recipe);
    return !is_ready;
}

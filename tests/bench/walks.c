/* walks PRESET: finds 41 paths of 180 to 220 voxels between seeded places in a preset's first
 * strate, each from nothing and with memory of its own. Its last line has their median and their
 * worst in microseconds of CPU, each scaled to 200 voxels, and the median search that failed. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/karst_query.h"
#include "core/math/hash.h"
#include "core/math/space.h"
#include "proto/codec.h"
#include "proto/terrain.h"
#include "runtime/layout/layout.h"

enum {
    PATHS = 41,
    TRIES = 4000,
    LENGTH = 200 * KARST_UNIT
};

static double timed(const karst_plan *plan, karst_scratch *scratch, karst_query2 query,
                    karst_answer2 *answer)
{
    clock_t start = clock();
    karst_query_batch batch = {sizeof batch, 1, &query, answer, sizeof query, sizeof *answer};
    batch.memory_size = karst_query_memory2(&query, sizeof query, 1);
    batch.memory = malloc(batch.memory_size + 1);
    if (karst_query_run2(plan, scratch, &batch) != KARST_OK)
        abort();
    free(batch.memory);
    return (double)(clock() - start) * 1e6 / CLOCKS_PER_SEC;
}

static bool stand_near(const karst_plan *plan, karst_scratch *scratch, karst_point *place)
{
    karst_answer2 spawn;
    timed(plan, scratch,
          (karst_query2){*place, .kind = KARST_QUERY_SPAWN, .distance = 48 * KARST_UNIT}, &spawn);
    *place = spawn.position;
    return spawn.hit;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool measure(const karst_plan *plan, karst_scratch *scratch)
{
    static double found[PATHS], failed[TRIES];
    size_t found_count = 0, failed_count = 0;
    for (uint32_t i = 0; i < TRIES && found_count < PATHS; i++) {
        uint64_t salt = karst_salt(1, i);
        karst_query2 query = {{karst_roll(salt, 0, -500000, 500000),
                               karst_roll(salt, 1, -500000, 500000),
                               karst_plan_strate(plan, 0)->landing},
                              .kind = KARST_QUERY_PATH,
                              .distance = 256 * KARST_UNIT};
        if (!stand_near(plan, scratch, &query.position))
            continue;
        query.end = karst_toward(query.position, karst_roll(salt, 2, 0, KARST_TURN),
                                 karst_roll(salt, 3, LENGTH * 3 / 4, LENGTH));
        if (!stand_near(plan, scratch, &query.end))
            continue;
        karst_answer2 path;
        double time = timed(plan, scratch, query, &path);
        if (!path.hit)
            failed[failed_count++] = time;
        else if (abs(path.distance - LENGTH) <= LENGTH / 10)
            found[found_count++] = time * LENGTH / path.distance;
    }
    qsort(found, found_count, sizeof *found, by_value);
    qsort(failed, failed_count, sizeof *failed, by_value);
    printf("%zu found, %zu failed\n%.0f %.0f %.0f\n", found_count, failed_count, found[PATHS / 2],
           found[PATHS - 1], failed[failed_count / 2]);
    return found_count == PATHS;
}

int main(int argc, char **argv)
{
    karst_buffer recipe = {0};
    karst_problem problem;
    if (argc != 2 || karst_preset_compile(argv[1], &recipe, &problem) != KARST_OK)
        return 2;
    karst_terrain *terrain = karst_terrain_new(1, recipe.bytes, recipe.size, &problem);
    karst_codec *codec = karst_codec_new(karst_isa_best());
    bool is_measured = terrain && codec && measure(terrain->plan, karst_codec_scratch(codec));
    karst_codec_free(codec);
    free(terrain);
    karst_buffer_free(&recipe);
    return !is_measured;
}

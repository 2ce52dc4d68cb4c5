/* dig PORT WORLD TASK COUNT
 *
 * Edits on a karstd at 127.0.0.1, with up to 64 in flight. Prints the seconds taken. The tasks:
 *     heap     COUNT strokes in tile (0, 0, 0): the same 100 digs and fills, over and over.
 *     single   COUNT digs of radius 4 on fresh ground, each an edit with an id.
 *     old      The same digs under rules 1.
 *     sculpt, smooth  COUNT such strokes of radius 8 and strength 1, each on the surface of fresh
 *              ground. The world must have the preset `noise` and the seed 1.
 *     scatter  The digs of `single`, 64 to an edit.
 *     apart    The digs of `single`, in a field whose cubes have a side of 256.
 *     level    The digs of `single`, side by side and within 2 voxels of z = 0.
 *     join     COUNT times, loads a new replica of the region at the origin. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "client-lib/karst_feed.h"
#include "core/math/hash.h"
#include "proto/terrain.h"
#include "runtime/layout/layout.h"

enum {
    IN_FLIGHT = 64,
    REFILL = 8, /* Edits go out this many at a time, since a write for each costs the load much. */
    BATCH = 64,
    PATIENCE_MS = 60000,
    /* The field has a dig somewhere in each cube of this side: 16 deep, 256 wide, as long as
     * needed. */
    SPACING = 16,
    WIDE_SPACING = 256,
    FIELD_START = 4096
};

static int64_t jitter(uint64_t number, uint32_t axis, int32_t voxels)
{
    return karst_roll(karst_mix64(number), axis, 0, voxels * KARST_UNIT - 1);
}

/* It gives the first surface that a ray meets in a place of its own. The ground is made here, so
 * that the server's time is that of the strokes alone. */
static karst_point on_surface(uint32_t number)
{
    static karst_terrain *terrain;
    static karst_scratch *scratch;
    if (!terrain) {
        karst_buffer recipe = {0};
        karst_problem problem;
        if (karst_preset_compile("noise", &recipe, &problem) == KARST_OK)
            terrain = karst_terrain_new(1, recipe.bytes, recipe.size, &problem);
        karst_buffer_free(&recipe);
        scratch = karst_scratch_init(malloc(karst_scratch_size()), karst_scratch_size(),
                                     karst_isa_best());
    }
    karst_answer hit = {0};
    for (uint32_t tries = 0; hit.distance == 0 || !hit.hit; tries++) {
        karst_query ray = {
            {(FIELD_START + number % 64 * 64) * (int64_t)KARST_UNIT + jitter(number, 0, 32),
             number / 64 * 64 * (int64_t)KARST_UNIT + jitter(number, 1, 32),
             jitter(number, 2 + tries, 512)},
            {0, 0, -1},
            KARST_QUERY_RAY};
        if (!terrain || !scratch ||
            karst_query_run(terrain->plan, scratch, &ray, 1, &hit) != KARST_OK)
            exit(1);
    }
    return hit.position;
}

static karst_stroke2 stroke_of(uint32_t number, const char *task)
{
    karst_stroke2 stroke = {.op = KARST_DIG, .shape = KARST_SPHERE, .radius = 4 * KARST_UNIT};
    stroke.rules = strcmp(task, "old") == 0 ? 1 : 2;
    if (strcmp(task, "sculpt") == 0 || strcmp(task, "smooth") == 0)
        return (karst_stroke2){
            on_surface(number), .op = strcmp(task, "sculpt") == 0 ? KARST_SCULPT : KARST_SMOOTH,
            .shape = KARST_SPHERE, .radius = 8 * KARST_UNIT, .strength = KARST_UNIT};
    if (strcmp(task, "heap") == 0) {
        number %= 100;
        stroke.op = number % 2 ? KARST_DIG : KARST_FILL;
        stroke.center =
            (karst_point){jitter(number, 0, 32), jitter(number, 1, 32), jitter(number, 2, 32)};
        return stroke;
    }
    if (strcmp(task, "level") == 0) {
        const int64_t side = (int64_t)SPACING * KARST_UNIT;
        stroke.center = (karst_point){number % 256 * side + jitter(number, 0, SPACING),
                                      number / 256 * side + jitter(number, 1, SPACING),
                                      jitter(number, 2, 4) - (int64_t)2 * KARST_UNIT};
        return stroke;
    }
    int32_t spacing = strcmp(task, "apart") == 0 ? WIDE_SPACING : SPACING;
    int64_t step = (int64_t)spacing * KARST_UNIT, column = number / 16;
    stroke.center =
        (karst_point){(FIELD_START / spacing + column % 256) * step + jitter(number, 0, spacing),
                      column / 256 * step + jitter(number, 1, spacing),
                      ((int64_t)(number % 16) - 8) * step + jitter(number, 2, spacing)};
    return stroke;
}

static bool send_edit(karst_client *client, const char *world, uint32_t first, uint32_t count,
                      const char *task)
{
    karst_stroke2 strokes[BATCH];
    char id[32];
    for (uint32_t i = 0; i < count; i++)
        strokes[i] = stroke_of(first + i, task);
    (void)snprintf(id, sizeof id, "dig-%08u", first);
    karst_edit_def def = {sizeof def,
                          count,
                          world,
                          NULL,
                          id,
                          "bench",
                          .strokes2 = strokes,
                          .stroke_size = sizeof *strokes};
    return karst_client_edit(client, &def, NULL) == KARST_OK;
}

static bool edit(const karst_client_def *def, const char *world, const char *task, uint32_t count)
{
    karst_client *client = NULL;
    uint32_t batch = strcmp(task, "heap") == 0 || strcmp(task, "scatter") == 0 ? BATCH : 1,
             open = 0;
    bool well = karst_client_new(def, &client) == KARST_OK, is_refilling = true;
    for (uint32_t sent = 0; well && (sent < count || open > 0);) {
        is_refilling = open + REFILL <= IN_FLIGHT || (is_refilling && open < IN_FLIGHT);
        if (sent < count && is_refilling) {
            uint32_t next = count - sent < batch ? count - sent : batch;
            well = send_edit(client, world, sent, next, task);
            sent += next;
            open++;
            continue;
        }
        const karst_event *event = karst_client_wait(client, PATIENCE_MS);
        well = event && event->status == KARST_OK;
        open -= well && event->type == KARST_EVENT_DONE;
        if (!well)
            (void)fprintf(stderr, "%s\n", event ? event->message : "no answer");
    }
    karst_client_free(client);
    return well;
}

static bool join(const karst_client_def *client, const char *world)
{
    karst_feed *feed = NULL;
    karst_feed_def def = {sizeof def, .client = client, .world = world, .coarsest_lod = 3};
    bool well = karst_feed_new(&def, &feed) == KARST_OK &&
                karst_feed_focus(feed, &(karst_point){0}, 1) == KARST_OK;
    for (bool whole = false; well && !whole;) {
        const karst_feed_event *event = karst_feed_wait(feed, PATIENCE_MS);
        well = event && event->status == KARST_OK;
        whole = well && event->type == KARST_FEED_LOADED && event->missing == 0;
    }
    karst_feed_free(feed);
    return well;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    char address[32];
    (void)snprintf(address, sizeof address, "127.0.0.1:%.5s", argv[1]);
    karst_client_def def = {sizeof def, PATIENCE_MS, address};
    uint32_t count = (uint32_t)strtoul(argv[4], NULL, 10);
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    bool joining = strcmp(argv[3], "join") == 0,
         well = joining || edit(&def, argv[2], argv[3], count);
    for (uint32_t i = 0; joining && well && i < count; i++)
        well = join(&def, argv[2]);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%f\n",
           (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9);
    return !well;
}

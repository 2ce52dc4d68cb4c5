/* karst load */
#include "client-lib/cli/load/load.h"

#include <sodium.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "client-lib/cli/numbers.h"
#include "client-lib/cli/report.h"
#include "client-lib/system.h"
#include "core/math/hash.h"

static const cli_flag route_flag = {
    "--route", NULL, "ROUTE", "walk, fly, teleport, crowd, dig, slow or storm (default walk)"};
static const cli_flag clients_flag = {"--clients", NULL, "N", "at most 2000 (default 1)"};
static const cli_flag groups_flag = {"--groups", NULL, "N",
                                     "far-apart places to start from (default: by route)"};
static const cli_flag seconds_flag = {"--seconds", NULL, "N", "at most 3600 (default 10)"};
static const cli_flag speed_flag = {"--speed", NULL, "N", "metres a second (default: by route)"};
static const cli_flag digs_flag = {"--digs", NULL, "N", "a second, in all (default: by route)"};
static const cli_flag rate_flag = {"--rate", NULL, "N", "camera updates a second (default 5)"};
static const cli_flag pixels_flag = {"--pixels", NULL, "N", "the pixel error at 1080p (default 8)"};
static const cli_flag distance_flag = {"--distance", NULL, "N", "in voxels (default 8000)"};
static const cli_flag ahead_flag = {"--look-ahead", NULL, NULL, "along the velocity"};
static const cli_flag strate_flag = {"--strate", NULL, "N",
                                     "to start in, from the top (default 0)"};
static const cli_flag seed_flag = {"--route-seed", NULL, "N", "of places and headings (default 0)"};

static const char *const ROUTE_NAMES[] = {"walk", "fly",  "teleport", "crowd",
                                          "dig",  "slow", "storm",    NULL};
static const cli_route ROUTES[] = {{1.5, 7},
                                   {50, 80, .turn_seconds = 5},
                                   {1.5, 7, .jump_seconds = 2},
                                   {1.5, 7, .is_together = true},
                                   {1.5, 7, .digs = 5},
                                   {1.5, 7, .bytes_per_second = 10000},
                                   {0, 7, .is_together = true, .rejoins = true}};

enum {
    GROUP_SPACING = 30000, /* Voxels. */
    DIGS_IN_FLIGHT = 256
};

typedef struct load {
    cli_run run;
    int64_t clients, groups, strate;
    double seconds, digs;
    cli_player *players;
    uint64_t digs_sent;
    char name[32];
} load;

static double seconds_by(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static karst_status read_flags(cli_call *call, load *self)
{
    cli_run *run = &self->run;
    int route = 0;
    int64_t seed = 0;
    if (cli_choice(call, &route_flag, ROUTE_NAMES, &route) != KARST_OK ||
        cli_integer(call, &clients_flag, 1, 2000, &self->clients) != KARST_OK)
        return call->problem.status;
    run->route = ROUTES[route];
    self->groups = run->route.is_together ? 1 : self->clients;
    self->digs = run->route.digs * (double)self->clients;
    run->camera = (karst_camera){sizeof run->camera, cli_value(call, &ahead_flag) != NULL};
    if (cli_integer(call, &groups_flag, 1, self->clients, &self->groups) != KARST_OK ||
        cli_real(call, &seconds_flag, 0.1, 3600, &self->seconds) != KARST_OK ||
        cli_real(call, &speed_flag, 0, 1000, &run->route.speed) != KARST_OK ||
        cli_real(call, &digs_flag, 0, 100000, &self->digs) != KARST_OK ||
        cli_real(call, &rate_flag, 0.1, 240, &run->rate) != KARST_OK ||
        cli_real(call, &pixels_flag, 1, 1000, &run->camera.pixel_error) != KARST_OK ||
        cli_real(call, &distance_flag, 64, 65536, &run->camera.distance) != KARST_OK ||
        cli_integer(call, &seed_flag, 0, INT64_MAX, &seed) != KARST_OK)
        return call->problem.status;
    run->seed = (uint64_t)seed;
    (void)snprintf(self->name, sizeof self->name, "karst load %08x", randombytes_random());
    run->client = (karst_client_def){
        sizeof run->client, .address = cli_value(call, &cli_server_flag), .name = self->name};
    return KARST_OK;
}

/* On the ground under an open sky, and else at the height of the strate's landing. */
static void place_player(const load *self, int64_t number, cli_player *player)
{
    const cli_run *run = &self->run;
    const karst_plan *plan = run->source.terrain->plan;
    int64_t group = number % self->groups;
    uint64_t salt = karst_salt(run->seed, (uint64_t)group);
    player->salt = karst_salt(salt, (uint64_t)number);
    player->heading =
        karst_roll(salt, 0, 0, 6283) / 1000.0 + karst_roll(player->salt, 0, -300, 300) / 1000.0;
    int64_t row = group / 45, grid[2] = {group % 45, row};
    for (uint32_t axis = 0; axis < 2; axis++)
        player->start[axis] =
            (double)(grid[axis] * GROUP_SPACING + karst_roll(salt, 1 + axis, -2000, 2000) +
                     karst_roll(player->salt, 1 + axis, -16, 16));
    const karst_strate_info *strate = karst_plan_strate(plan, (int32_t)self->strate);
    player->start[2] = strate->open_sky ? strate->top : (double)strate->landing / KARST_UNIT;
    karst_query down = {.kind = KARST_QUERY_RAY,
                        .position = cli_point(player->start),
                        .direction = {0, 0, -1},
                        .distance = 1024 * KARST_UNIT};
    karst_answer ground = {0};
    if (strate->open_sky &&
        karst_query_run(plan, karst_codec_scratch(run->source.codec), &down, 1, &ground) ==
            KARST_OK &&
        ground.hit)
        player->start[2] = (double)ground.position.z / KARST_UNIT;
    player->start[2] += run->route.height;
}

static karst_status dig(load *self)
{
    cli_run *run = &self->run;
    karst_client *client = run->source.remote.client;
    while ((double)self->digs_sent < run->now * self->digs &&
           self->digs_sent - run->digs < DIGS_IN_FLIGHT) {
        const cli_player *player = &self->players[self->digs_sent++ % (uint64_t)self->clients];
        karst_stroke stroke = {cli_point(player->eye), .op = KARST_DIG, .shape = KARST_SPHERE,
                               .radius = 4 * KARST_UNIT};
        stroke.center.z -= (int64_t)(run->route.height * KARST_UNIT);
        char id[80];
        (void)snprintf(id, sizeof id, "%.6f %llu %s", run->now, (unsigned long long)self->digs_sent,
                       self->name);
        karst_edit_def def = {sizeof def, 1, run->source.world, &stroke, id, self->name};
        if (karst_client_edit(client, &def, NULL) != KARST_OK)
            return cli_no_memory(run->source.call);
    }
    for (const karst_event *event; self->digs > 0 && (event = karst_client_poll(client));) {
        if (event->status != KARST_OK)
            return karst_fail(&run->source.call->problem, event->status, "a dig failed: %s",
                              event->message);
        run->digs += event->type == KARST_EVENT_DONE;
    }
    return KARST_OK;
}

static karst_status play(load *self)
{
    cli_run *run = &self->run;
    int32_t last =
        karst_plan_strate_at(run->source.terrain->plan, -KARST_WORLD_EDGE * (int64_t)KARST_UNIT);
    if (cli_integer(run->source.call, &strate_flag, 0, last, &self->strate) != KARST_OK)
        return run->source.call->problem.status;
    for (int64_t i = 0; i < self->clients; i++)
        place_player(self, i, &self->players[i]);
    double start = seconds_by(CLOCK_MONOTONIC);
    cli_progress progress = cli_progress_begin("load", (uint64_t)(self->seconds * 1000));
    progress.unit = "ms";
    karst_status status = KARST_OK;
    while (status == KARST_OK && run->now < self->seconds) {
        bool busy = false;
        for (int64_t i = 0; i < self->clients && status == KARST_OK; i++) {
            run->now = seconds_by(CLOCK_MONOTONIC) - start;
            status = cli_player_step(run, &self->players[i], &busy);
        }
        status = status == KARST_OK ? dig(self) : status;
        cli_progress_show(&progress, (uint64_t)(fmin(run->now, self->seconds) * 1000));
        if (!busy)
            karst_system_sleep(1);
    }
    cli_progress_end(&progress);
    return status;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static json_t *tenths(double value)
{
    return karst_json_ratio(llround(value * 10), 10);
}

static json_t *percentiles(karst_buffer *series)
{
    double *values = (void *)series->bytes;
    size_t count = series->size / sizeof *values;
    if (count == 0)
        return json_pack("{si}", "count", 0);
    qsort(values, count, sizeof *values, by_value);
    return json_pack("{sI so so so so}", "count", (json_int_t)count, "p50",
                     tenths(values[count / 2]), "p90", tenths(values[count * 9 / 10]), "p99",
                     tenths(values[count * 99 / 100]), "max", tenths(values[count - 1]));
}

static void print_table(json_t *series)
{
    static const char *const columns[] = {"count", "p50", "p90", "p99", "max"};
    const char *name;
    json_t *row;
    printf("%-18s%-10s%-10s%-10s%-10s%s\n", "", columns[0], columns[1], columns[2], columns[3],
           columns[4]);
    json_object_foreach(series, name, row)
    {
        printf("%-18s", name);
        for (size_t i = 0; i < json_object_size(row); i++)
            printf("%-10.9g", json_number_value(json_object_get(row, columns[i])));
        printf("\n");
    }
    printf("\n");
}

static karst_status report(cli_call *call, cli_run *run)
{
    static const char *const names[CLI_SERIES] = {"pop_in_ms", "to_ready_ms", "to_complete_ms",
                                                  "edit_to_tile_ms", "tiles_missing"};
    json_t *result = json_object();
    for (int i = 0; i < CLI_SERIES; i++)
        result = karst_json_with(result, names[i], percentiles(&run->series[i]));
    if (!call->json) {
        print_table(result);
        json_object_clear(result);
    }
    const struct {
        const char *name;
        uint64_t count;
    } counts[] = {{"tiles", run->tiles},
                  {"bytes", run->bytes},
                  {"digs", run->digs},
                  {"losses", run->losses},
                  {"probes", run->probes},
                  {"holes", run->holes},
                  {"underfoot_missing", run->underfoot_missing},
                  {"selections", run->selections}};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        result = karst_json_with(result, counts[i].name, json_integer((json_int_t)counts[i].count));
    result = karst_json_with(
        result, "selection_us",
        tenths((double)run->selection_nanoseconds / 1000 / fmax((double)run->selections, 1)));
    return cli_print_record(call, karst_json_with(result, "own_cpu_seconds",
                                                  tenths(seconds_by(CLOCK_PROCESS_CPUTIME_ID))));
}

static karst_status run_load(cli_call *call)
{
    load self = {{.rate = 5}, .clients = 1, .seconds = 10};
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (read_flags(call, &self) != KARST_OK)
        return call->problem.status;
    self.players = calloc((size_t)self.clients, sizeof *self.players);
    if (!self.players)
        return cli_no_memory(call);
    if (cli_source_open_terrain(call, call->arguments[0], &self.run.source) == KARST_OK &&
        play(&self) == KARST_OK)
        report(call, &self.run);
    for (int64_t i = 0; i < self.clients; i++)
        cli_player_free(&self.players[i]);
    for (int i = 0; i < CLI_SERIES; i++)
        karst_buffer_free(&self.run.series[i]);
    cli_source_close(&self.run.source);
    free(self.players);
    return call->problem.status;
}

const cli_command cli_load = {
    .name = "load",
    .arguments = "WORLD",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Run many views for a set time, and report what they saw",
    .details =
        "Every tile's hash is checked. Digs stay in the world, so give it a fork.\n\n"
        "  karst load demo --route fly --look-ahead\n"
        "  karst load scratch --clients 200 --groups 20 --pixels 16 --digs 100 --seconds 60\n",
    .flags = {&route_flag, &clients_flag, &groups_flag, &seconds_flag, &speed_flag, &digs_flag,
              &rate_flag, &pixels_flag, &distance_flag, &ahead_flag, &strate_flag, &seed_flag,
              &cli_server_flag, &cli_timeout_flag},
    .run = run_load,
};

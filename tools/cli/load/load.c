/* This file is `karst load`. */
#include "tools/cli/load/load.h"

#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#include "base/numbers.h"
#include "client-lib/local/karst_local.h"
#include "client-lib/system.h"
#include "tools/cli/numbers.h"
#include "tools/cli/report.h"

static const cli_flag route_flag = {
    "--route", NULL, "ROUTE",
    "walk, fly, teleport, crowd, dig, slow, storm or mixed (default walk)"};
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
static const cli_flag plain_flag = {"--plain", NULL, NULL,
                                    "ask for neither occlusion nor lean tiles"};
static const cli_flag screen_flag = {"--screen-rays", NULL, "N",
                                     "at each update, to find pixels over their error (default 0)"};
static const cli_flag strate_flag = {"--strate", NULL, "N",
                                     "to start in, from the top (default 0)"};
static const cli_flag seed_flag = {"--route-seed", NULL, "N", "of places and headings (default 0)"};
static const cli_flag check_flag = {"--check", NULL, NULL,
                                    "at the end, look for lost digs and wrong tiles"};
static const cli_flag hybrid_flag = {"--hybrid", NULL, NULL,
                                     "each client makes its own tiles, and gets only edits"};

static const char *const ROUTE_NAMES[] = {"walk", "fly",   "teleport", "crowd", "dig",
                                          "slow", "storm", "mixed",    NULL};
static const cli_route ROUTES[] = {{1.5, 7},
                                   {50, 80, .turn_seconds = 5, .flies = true},
                                   {1.5, 7, .jump_seconds = 2},
                                   {1.5, 7, .is_together = true},
                                   {1.5, 7, .digs = 5},
                                   {1.5, 7, .bytes_per_second = 10000},
                                   {0, 7, .is_together = true, .rejoins = true}};

enum {
    HYBRID_MB = 32,                        /* A hybrid client has this much for its caches. */
    GROUP_SPACING = 30000,                 /* Groups start this many voxels apart. */
    MIXED = sizeof ROUTES / sizeof *ROUTES /* The clients take each route in turn. */
};

typedef struct load {
    cli_run run;
    int64_t clients, groups, strate;
    int route;
    double seconds, digs, speed; /* A negative speed stands for each route's own. */
    cli_player *players;
    cli_digger digger;
    char name[32];
} load;

static double seconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static cli_route route_of(const load *self, int64_t number)
{
    cli_route route = ROUTES[self->route == MIXED ? number % MIXED : self->route];
    route.speed = self->speed < 0 ? route.speed : self->speed;
    return route;
}

static karst_status read_flags(cli_call *call, load *self)
{
    cli_run *run = &self->run;
    int64_t seed = 0;
    if (cli_choice(call, &route_flag, ROUTE_NAMES, &self->route) != KARST_OK ||
        cli_integer(call, &clients_flag, 1, 2000, &self->clients) != KARST_OK)
        return call->problem.status;
    self->groups = self->route != MIXED && ROUTES[self->route].is_together ? 1 : self->clients;
    for (int64_t i = 0; i < self->clients; i++)
        self->digs += route_of(self, i).digs;
    run->camera = (karst_camera){sizeof run->camera, cli_value(call, &ahead_flag) != NULL,
                                 .occlusion = !cli_value(call, &plain_flag)};
    run->options = cli_value(call, &plain_flag) ? 0 : KARST_WITH_LEAN;
    if (cli_integer(call, &groups_flag, 1, self->clients, &self->groups) != KARST_OK ||
        cli_real(call, &seconds_flag, 0.1, 3600, &self->seconds) != KARST_OK ||
        cli_real(call, &speed_flag, 0, 1000, &self->speed) != KARST_OK ||
        cli_real(call, &digs_flag, 0, 100000, &self->digs) != KARST_OK ||
        cli_real(call, &rate_flag, 0.1, 240, &run->rate) != KARST_OK ||
        cli_real(call, &pixels_flag, 1, 1000, &run->camera.pixel_error) != KARST_OK ||
        cli_real(call, &distance_flag, 64, 65536, &run->camera.distance) != KARST_OK ||
        cli_integer(call, &screen_flag, 0, 1000, &run->screen_rays) != KARST_OK ||
        cli_integer(call, &seed_flag, 0, INT64_MAX, &seed) != KARST_OK)
        return call->problem.status;
    run->seed = (uint64_t)seed;
    (void)snprintf(self->name, sizeof self->name, "karst load %08x", randombytes_random());
    return KARST_OK;
}

/* A player starts on the ground under an open sky, and else at the height of the strate's
 * landing. */
static void place_player(const load *self, int64_t number, cli_player *player)
{
    const cli_run *run = &self->run;
    const karst_plan *plan = run->source.terrain->plan;
    int64_t group = number % self->groups;
    uint64_t salt = karst_reseed(run->seed, (uint64_t)group);
    player->route = route_of(self, number);
    player->salt = karst_reseed(salt, (uint64_t)number);
    player->heading =
        karst_pick(salt, 0, 0, 6283) / 1000.0 + karst_pick(player->salt, 0, -300, 300) / 1000.0;
    int64_t row = group / 45, grid[2] = {group % 45, row};
    for (uint32_t axis = 0; axis < 2; axis++)
        player->start[axis] =
            (double)(grid[axis] * GROUP_SPACING + karst_pick(salt, 1 + axis, -2000, 2000) +
                     karst_pick(player->salt, 1 + axis, -16, 16));
    const karst_strate_info *strate = karst_plan_strate(plan, (int32_t)self->strate);
    player->start[2] = strate->open_sky ? strate->top : (double)strate->landing / KARST_UNIT;
    player->sky = strate->open_sky ? (double)strate->top : NAN;
    if (strate->open_sky)
        (void)cli_drop_to_ground(run, player->start, CLI_SKY_DEPTH);
    player->start[2] += player->route.height;
}

static karst_status step(load *self, double start)
{
    cli_run *run = &self->run;
    bool busy = false;
    karst_status status = KARST_OK;
    for (int64_t i = 0; i < self->clients && status == KARST_OK; i++) {
        run->now = run->is_draining ? run->now : seconds_now() - start;
        status = cli_player_step(run, &self->players[i], &busy);
    }
    cli_digger *digger = &self->digger;
    for (bool added = !run->is_draining; added && (double)digger->count < run->now * self->digs;)
        added =
            cli_digger_add(run, digger, &self->players[digger->count % (uint64_t)self->clients]);
    if (!busy)
        karst_system_sleep(1);
    return status == KARST_OK ? cli_digger_step(run, digger) : status;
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
    double start = seconds_now();
    cli_progress progress = cli_progress_begin("load", (uint64_t)(self->seconds * 1000));
    progress.unit = "ms";
    karst_status status = KARST_OK;
    while (status == KARST_OK && run->now < self->seconds) {
        status = step(self, start);
        cli_progress_show(&progress, (uint64_t)(fmin(run->now, self->seconds) * 1000));
    }
    cli_progress_end(&progress);
    return status;
}

/* A batch comes only with news, so a client that is behind looks again to be told the revision. */
static bool is_drained(load *self)
{
    uint64_t revision = self->digger.last_revision;
    bool drained = self->run.digs == self->digger.count;
    for (cli_player *player = self->players; player < self->players + self->clients; player++) {
        drained &= player->is_current && player->revision >= revision;
        player->next_read = 0;
        if (player->is_current && player->revision < revision)
            player->next_update = 0;
    }
    return drained;
}

static karst_status drain(load *self)
{
    cli_run *run = &self->run;
    uint64_t deadline = karst_system_now() + run->client.timeout_ms;
    karst_status status = KARST_OK;
    run->is_draining = true;
    while (status == KARST_OK && !is_drained(self)) {
        if (karst_system_now() > deadline)
            return karst_fail(&run->source.call->problem, KARST_ERR_TIMEOUT,
                              "the clients' digs and views were not complete within --timeout");
        status = step(self, 0);
    }
    return status;
}

static karst_status check(load *self)
{
    cli_run *run = &self->run;
    karst_client_free(run->source.remote.client); /* Its server may have gone since. */
    run->source.remote.client = NULL;
    if (drain(self) != KARST_OK ||
        cli_remote_open(run->source.call, &run->source.remote) != KARST_OK ||
        cli_check_digs(run, &self->digger) != KARST_OK)
        return run->source.call->problem.status;
    karst_status status = KARST_OK;
    for (int64_t i = 0; i < self->clients && status == KARST_OK; i++)
        status = cli_check_tiles(run, &self->players[i]);
    return status;
}

/* A hybrid player has an instance to itself, and its digs go through that. */
static karst_status connect_players(cli_call *call, load *self)
{
    bool is_hybrid = cli_value(call, &hybrid_flag) != NULL;
    cli_digger *digger = &self->digger;
    digger->connections = calloc((size_t)self->clients, sizeof *digger->connections);
    if (!digger->connections)
        return cli_no_memory(call);
    for (cli_player *player = self->players; player < self->players + self->clients; player++) {
        karst_local_def own = {sizeof own, 1, .memory_mb = HYBRID_MB,
                               .upstream = &self->run.client};
        karst_local_error error;
        player->client = self->run.client;
        karst_status status =
            is_hybrid ? karst_local_open(&own, &player->hybrid, &error) : KARST_OK;
        if (status != KARST_OK)
            return karst_fail(&call->problem, status, "%s", error.message);
        player->client.local = is_hybrid ? player->hybrid : player->client.local;
        if ((is_hybrid || player == self->players) &&
            karst_reconnector_init(&digger->connections[digger->connection_count++],
                                   &player->client, &call->problem) != KARST_OK)
            return call->problem.status;
    }
    return KARST_OK;
}

static karst_status connect_and_play(cli_call *call, load *self)
{
    cli_run *run = &self->run;
    if (cli_source_open_terrain(call, call->arguments[0], &run->source) != KARST_OK)
        return call->problem.status;
    run->client = run->source.remote.def;
    run->client.name = self->name;
    if (connect_players(call, self) != KARST_OK || play(self) != KARST_OK)
        return call->problem.status;
    return cli_value(call, &check_flag) ? check(self) : KARST_OK;
}

static karst_status run_load(cli_call *call)
{
    load self = {{.rate = 5}, .clients = 1, .seconds = 10, .speed = -1};
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (read_flags(call, &self) != KARST_OK)
        return call->problem.status;
    self.players = calloc((size_t)self.clients, sizeof *self.players);
    if (!self.players)
        return cli_no_memory(call);
    if (connect_and_play(call, &self) == KARST_OK && cli_screen_count(&self.run) == KARST_OK)
        cli_load_report(call, &self.run);
    for (int64_t i = 0; i < self.clients; i++)
        cli_player_free(&self.players[i]);
    for (int i = 0; i < CLI_SERIES; i++)
        karst_buffer_free(&self.run.series[i]);
    for (size_t i = 0; i < self.digger.connection_count; i++)
        karst_reconnector_free(&self.digger.connections[i]);
    karst_buffer_free(&self.run.pixels);
    karst_buffer_free(&self.run.stretches);
    free(self.digger.connections);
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
              &rate_flag, &pixels_flag, &distance_flag, &ahead_flag, &plain_flag, &screen_flag,
              &strate_flag, &seed_flag, &check_flag, &hybrid_flag, CLI_REMOTE_FLAGS},
    .run = run_load,
};

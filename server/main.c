/* karstd: puts the parts together, runs the loop, and takes them apart. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "server/banner.h"
#include "server/base/process.h"
#include "server/http/http.h"
#include "server/net/tcp.h"
#include "server/storage/folder.h"

enum {
    EXIT_USAGE = 2,
    /* Room for the largest batch; only what is used is touched. */
    ARENA_BYTES_PER_REQUEST_BYTE = 8,
    SPARE_DESCRIPTORS = 64 /* For files, the loop, and connections being refused. */
};

static const int STOP_SIGNALS[] = {SIGINT, SIGTERM};

typedef struct server {
    karstd_config config;
    karstd_metrics metrics;
    uv_loop_t loop;
    uv_signal_t signals[sizeof STOP_SIGNALS / sizeof *STOP_SIGNALS];
    int folder_lock;
    karstd_listener tcp_listener, http_listener;
    karstd_disk_cache *disk;
    karstd_service service;
    karstd_tcp *tcp;
    karstd_http *http;
} server;

/* Takes the descriptors that max_connections needs, or lowers that to what there is. */
static void fit_descriptors(karstd_config *config)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    rlim_t needed = (rlim_t)2 * config->max_connections + SPARE_DESCRIPTORS;
    /* libwebsockets sizes its tables by the limit, so one that is too high is lowered too. */
    limit.rlim_cur = needed < limit.rlim_max ? needed : limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == needed)
        return;
    rlim_t spare = limit.rlim_cur > SPARE_DESCRIPTORS + 2 ? limit.rlim_cur - SPARE_DESCRIPTORS : 2;
    config->max_connections = (uint32_t)(spare / 2);
    karstd_log("max_connections is %u, to fit the limit on open files", config->max_connections);
}

/* Clients go first, so that nothing is wanted any more of the parts behind them. */
static void stop(server *self)
{
    karstd_listener_close(&self->tcp_listener);
    karstd_listener_close(&self->http_listener);
    if (self->tcp)
        karstd_tcp_stop(self->tcp);
    if (self->http)
        karstd_http_stop(self->http);
    if (self->service.tiles)
        karstd_tiles_stop(self->service.tiles);
    if (self->disk)
        karstd_disk_cache_close(self->disk);
    if (self->service.worlds)
        karstd_worlds_close(self->service.worlds);
    for (size_t i = 0; i < sizeof self->signals / sizeof *self->signals; i++) {
        uv_close((uv_handle_t *)&self->signals[i], NULL);
        (void)signal(STOP_SIGNALS[i], SIG_IGN);
    }
}

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    stop(handle->data);
}

static void watch_signals(server *self)
{
    /* A client that has gone, and a file at its size limit, are errors like any other. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < sizeof self->signals / sizeof *self->signals; i++) {
        karstd_must_succeed(uv_signal_init(&self->loop, &self->signals[i]));
        self->signals[i].data = self;
        karstd_must_succeed(uv_signal_start(&self->signals[i], on_signal, STOP_SIGNALS[i]));
    }
}

/* A build that makes other ground would bake it into edits, for ever. */
static karst_status check_core(karst_isa isa, karst_problem *problem)
{
    uint64_t fingerprint = 0;
    if (karst_own_fingerprint(isa, &fingerprint) != KARST_OK)
        karstd_out_of("memory");
    if (fingerprint == KARST_FINGERPRINT)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_DIVERGED,
                      "this build makes wrong terrain with %s; `karst verify` tells where",
                      karst_isa_name(isa));
}

static karst_status start(server *self, karst_problem *problem)
{
    const karstd_config *config = &self->config;
    uv_loop_t *loop = &self->loop;
    karstd_service *service = &self->service;
    *service = (karstd_service){.loop = loop, .config = config, .metrics = &self->metrics};
    service->arena.capacity = ((size_t)config->request_kb << 10) * ARENA_BYTES_PER_REQUEST_BYTE;
    service->arena.memory = karstd_must(malloc(service->arena.capacity));
    if (check_core(config->isa, problem) != KARST_OK ||
        karstd_folder_claim(config->data, &self->folder_lock, problem) != KARST_OK ||
        karstd_listen(&self->tcp_listener, loop, "--listen", &config->listen, problem) !=
            KARST_OK ||
        karstd_listen(&self->http_listener, loop, "--http", &config->http, problem) != KARST_OK)
        return problem->status;
    service->worlds = karstd_worlds_open(loop, config, &self->metrics, problem);
    if (!service->worlds)
        return problem->status;
    self->disk = karstd_disk_cache_open(config, &self->metrics);
    service->tiles = karstd_tiles_start(loop, config, self->disk, &self->metrics);
    self->tcp = karstd_tcp_start(service, &self->tcp_listener);
    self->http = karstd_http_start(service, &self->http_listener, problem);
    return self->http ? KARST_OK : problem->status;
}

static int run(server *self, const char *program)
{
    if (sodium_init() < 0)
        karstd_out_of("randomness");
    fit_descriptors(&self->config);
    karstd_must_succeed(uv_loop_init(&self->loop));
    watch_signals(self);
    karst_problem problem;
    bool started = start(self, &problem) == KARST_OK;
    if (started) {
        karstd_print_banner(&self->service, &self->tcp_listener.bound, &self->http_listener.bound,
                            program);
    } else {
        karstd_log("%s", problem.message);
        stop(self);
    }
    uv_run(&self->loop, UV_RUN_DEFAULT);
    if (self->http)
        karstd_http_free(self->http);
    uv_loop_close(&self->loop);
    free(self->service.arena.memory);
    if (self->folder_lock >= 0)
        close(self->folder_lock);
    return started ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    server self = {.folder_lock = -1};
    karst_problem problem;
    if (karstd_config_read(&self.config, argc, argv, &problem) != KARST_OK) {
        karstd_log("%s", problem.message);
        return EXIT_USAGE;
    }
    if (self.config.wants_help)
        karstd_config_print_help();
    else if (self.config.wants_version)
        printf("karstd %s\n", KARST_VERSION);
    else
        return run(&self, argc > 0 ? argv[0] : "");
    return EXIT_SUCCESS;
}

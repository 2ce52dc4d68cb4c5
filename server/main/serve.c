#include "server/main/serve.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/process.h"
#include "runtime/session/session.h"
#include "server/http/http.h"
#include "server/main/banner.h"
#include "server/net/listener.h"
#include "server/net/tcp.h"

enum {
    /* Descriptors are kept for files and the loop, for connections that are being refused, and for
     * each worker's database. */
    SPARE_DESCRIPTORS = 32 + KARSTD_REFUSALS_MAX,
    WORKER_DESCRIPTORS = 2,
    REVIEW_MILLISECONDS = 500,
    DRAIN_REVIEW_MILLISECONDS = 5
};

static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};

typedef struct server {

    uv_loop_t loop;
    uv_signal_t signals[sizeof SIGNALS / sizeof *SIGNALS];
    uv_timer_t review;
    uint64_t phase_ends_at; /* Once karstd is stopping, its phase ends at this uv_now. */
    bool has_runtime;
    karstd_listener tcp_listener, http_listener;
    karstd_service service;
    karstd_network *network;
    karstd_port tcp;
    karstd_http http;
} server;

/* ---- Stopping ---- */

/* Clients go first, so that nothing is wanted any more of the runtime behind them. */
static void stop(server *self)
{
    karstd_listener_close(&self->tcp_listener);
    karstd_listener_close(&self->http_listener);
    self->service.phase = KARSTD_STOPPING;
    karstd_network_stop(self->network);
    if (self->has_runtime)
        karstd_runtime_close(&self->service.runtime);
    uv_close((uv_handle_t *)&self->review, NULL);
    for (size_t i = 0; i < sizeof self->signals / sizeof *self->signals; i++) {
        uv_close((uv_handle_t *)&self->signals[i], NULL);
        (void)signal(SIGNALS[i], SIG_IGN);
    }
}

static void enter(server *self, karstd_phase phase, uint32_t seconds)
{
    self->service.phase = phase;
    self->service.runtime.is_draining = phase == KARSTD_DRAINING;
    self->phase_ends_at = uv_now(&self->loop) + seconds * UINT64_C(1000);
}

static void review(uv_timer_t *timer)
{
    server *self = timer->data;
    karstd_service *service = &self->service;
    if (service->phase == KARSTD_UNREADY && uv_now(&self->loop) >= self->phase_ends_at) {
        enter(self, KARSTD_DRAINING, service->config->drain_seconds);
        karstd_listener_close(&self->tcp_listener);
        karstd_listener_close(&self->http_listener);
        uv_timer_start(timer, review, 1, DRAIN_REVIEW_MILLISECONDS);
    }
    karstd_sessions_review(&service->runtime);
    if (service->phase != KARSTD_DRAINING)
        return;
    bool is_busy = karstd_network_is_busy(self->network);
    if (is_busy && uv_now(&self->loop) < self->phase_ends_at)
        return;
    if (is_busy)
        karstd_log(KARSTD_WARNING, "giving up the requests that are left (drain_seconds)");
    stop(self);
}

/* ---- Signals ---- */

static void reload(server *self)
{
    karstd_tls_context *tls = self->http.port.tls;
    karst_problem problem;
    if (karstd_guard_load(&self->service.guard, &problem) == KARST_OK &&
        (!tls || karstd_tls_context_reload(tls, self->service.config, &problem) == KARST_OK)) {
        karstd_log(KARSTD_INFO, "reloaded; keys for tokens: %zu",
                   self->service.guard.token_keys.count);
    } else {
        karstd_count(self->service.metrics, KARSTD_RELOAD_ERRORS, 1);
        karstd_log(KARSTD_ERROR, "%s; the old one stays in use", problem.message);
    }
    karstd_sessions_review(&self->service.runtime);
}

static void on_signal(uv_signal_t *handle, int number)
{
    server *self = handle->data;
    if (number == SIGHUP) {
        reload(self);
    } else if (self->service.phase != KARSTD_SERVING) {
        stop(self);
    } else {
        karstd_log(KARSTD_INFO, "draining; another signal stops at once");
        enter(self, KARSTD_UNREADY, number == SIGTERM ? self->service.config->unready_seconds : 0);
        uv_timer_start(&self->review, review, 0, REVIEW_MILLISECONDS);
    }
}

static void watch_signals(server *self)
{
    for (size_t i = 0; i < sizeof self->signals / sizeof *self->signals; i++) {
        karstd_must_succeed(uv_signal_init(&self->loop, &self->signals[i]));
        self->signals[i].data = self;
        karstd_must_succeed(uv_signal_start(&self->signals[i], on_signal, SIGNALS[i]));
    }
    karstd_must_succeed(uv_timer_init(&self->loop, &self->review));
    self->review.data = self;
    uv_timer_start(&self->review, review, REVIEW_MILLISECONDS, REVIEW_MILLISECONDS);
}

/* ---- Starting ---- */

/* Takes the descriptors that max_connections needs, or lowers that to what there is. */
static void fit_descriptors(karstd_config *config)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    rlim_t spare = SPARE_DESCRIPTORS + WORKER_DESCRIPTORS * config->runtime.workers;
    rlim_t needed = (rlim_t)2 * config->max_connections + spare;
    limit.rlim_cur = needed < limit.rlim_max ? needed : limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == needed)
        return;
    config->max_connections =
        limit.rlim_cur > spare + 2 ? (uint32_t)(limit.rlim_cur - spare) / 2 : 1;
    karstd_log(KARSTD_WARNING, "max_connections is %u, to fit the limit on open files",
               config->max_connections);
}

static karst_status listen_safely(server *self, karstd_listener *listener, karst_problem *problem)
{
    const karstd_config *config = self->service.config;
    bool is_tcp = listener == &self->tcp_listener;
    const char *flag = is_tcp ? "--listen" : "--http";
    listener->port = is_tcp ? &self->tcp : &self->http.port;
    if (karstd_listen(listener, &self->loop, flag, is_tcp ? &config->listen : &config->http,
                      problem) != KARST_OK)
        return problem->status;
    if (karstd_is_loopback(listener->bound.host))
        return KARST_OK;
    if (!config->token_keys[0] && !config->insecure)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "%s %s is beyond loopback, and anyone there could delete every world; "
                          "give --token-keys, or --insecure on a network that you trust",
                          flag, listener->bound.host);
    if (config->token_keys[0] && !(is_tcp ? config->tcp_key : config->tls_cert)[0])
        karstd_log(KARSTD_WARNING, "tokens reach %s unencrypted; set %s", flag,
                   is_tcp ? "tcp_key" : "tls_cert, unless a proxy ends TLS");
    return KARST_OK;
}

static karst_status open_runtime(server *self, karst_problem *problem)
{
    const karstd_config *config = self->service.config;
    karstd_runtime_def def = karstd_runtime_def_default();
    def.settings = config->runtime;
    def.logger = *karstd_stderr_logger();
    def.folder = config->data;
    def.database = karstd_config_database(config);
    def.access = &self->service.guard.access;
    def.flushes_on_close = true;
    self->has_runtime =
        karstd_runtime_open(&self->service.runtime, &self->loop, &def, problem) == KARST_OK;
    if (self->has_runtime)
        return KARST_OK;
    karst_problem cause = *problem;
    return cause.status != KARST_ERR_CONFLICT
               ? cause.status
               : karst_fail(problem, cause.status,
                            "%s; stop it, or name another folder with --data", cause.message);
}

static karst_status start(server *self, karst_problem *problem)
{
    karstd_service *service = &self->service;
    if (karstd_guard_load(&service->guard, problem) != KARST_OK ||
        karstd_http_init(&self->http, self->network, service->config, problem) != KARST_OK ||
        listen_safely(self, &self->tcp_listener, problem) != KARST_OK ||
        listen_safely(self, &self->http_listener, problem) != KARST_OK ||
        open_runtime(self, problem) != KARST_OK)
        return problem->status;
    return KARST_OK;
}

/* A collector of JSON takes standard output too, so the banner is then left out. */
static void announce(const server *self, const char *program)
{
    const karst_address *tcp = &self->tcp_listener.bound, *http = &self->http_listener.bound;
    if (self->service.config->log_format == KARSTD_LOG_JSON)
        karstd_log(KARSTD_INFO, "karstd %s is ready: TCP on %s, HTTP on %s", KARST_VERSION,
                   karstd_address_print(tcp).text, karstd_address_print(http).text);
    else
        karstd_print_banner(&self->service, tcp, http, self->http.viewer.is_built, program);
}

karst_status karstd_serve(karstd_config *config, const char *program, karst_problem *problem)
{
    server self = {.service = {&self.loop, config, &self.service.runtime.env.metrics}};
    fit_descriptors(config);
    karstd_must_succeed(uv_loop_init(&self.loop));
    karstd_guard_init(&self.service.guard, config, self.service.metrics,
                      &self.service.runtime.accounts);
    self.network = karstd_network_start(&self.service);
    self.tcp = karstd_tcp_port(self.network);
    watch_signals(&self);
    karst_status status = start(&self, problem);
    if (status == KARST_OK)
        announce(&self, program);
    else
        stop(&self);
    uv_run(&self.loop, UV_RUN_DEFAULT);
    karstd_http_free(&self.http);
    uv_loop_close(&self.loop);
    karstd_guard_free(&self.service.guard);
    return status;
}

#include "client-lib/local/instance.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/process.h"
#include "client-lib/def.h"
#include "client-lib/local/channel.h"
#include "client-lib/local/upstream.h"
#include "runtime/session/session.h"
#include "runtime/store/folder.h"

enum {
    DEFAULT_MEMORY_MB = 128,
    LEAST_MEMORY_MB = 8,
    MOST_MEMORY_MB = 1 << 20,
    REVIEW_MILLISECONDS = 500
};

void karst_local_retain(karst_local *local)
{
    atomic_fetch_add(&local->references, 1);
}

void karst_local_release(karst_local *local)
{
    if (atomic_fetch_sub(&local->references, 1) > 1)
        return;
    uv_mutex_destroy(&local->lock);
    free(local->new_token);
    free(local->asset_folder);
    free(local);
}

karst_status karst_local_report(const karst_problem *problem, karst_local_error *error)
{
    if (error) {
        *error = (karst_local_error){0};
        (void)snprintf(error->message, sizeof error->message, "%s", problem->message);
    }
    return problem->status;
}

/* ---- The loop's thread ---- */

static void on_wake(uv_async_t *handle)
{
    karst_local *local = handle->data;
    karst_channels_take_signals(local);
    uv_mutex_lock(&local->lock);
    if (local->is_closing)
        uv_stop(&local->loop);
    char *token = local->new_token;
    local->new_token = NULL;
    uv_mutex_unlock(&local->lock);
    if (token)
        karst_upstream_set_token(local->upstream, token);
    free(token);
}

static void review(uv_timer_t *timer)
{
    karstd_sessions_review(timer->data);
}

static void run_loop(void *context)
{
    karst_local *local = context;
    uv_run(&local->loop, UV_RUN_DEFAULT);
}

/* ---- Opening and closing ---- */

static void write_log(void *context, karstd_level level, const char *message)
{
    const karst_local_def *def = context;
    def->log(def->log_context, KARST_LOG_ERROR + (karst_log_level)level, message);
}

static karst_status lacks_resources(int error, karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_NO_MEMORY, "cannot start the instance's loop: %s",
                      uv_strerror(error));
}

/* The loop runs once more, on the calling thread, to finish closing its handles. */
static void close_loop(karst_local *local)
{
    uv_close((uv_handle_t *)&local->wake_loop, NULL);
    uv_close((uv_handle_t *)&local->serve, NULL);
    uv_close((uv_handle_t *)&local->review, NULL);
    uv_run(&local->loop, UV_RUN_DEFAULT);
    uv_loop_close(&local->loop);
}

static void close_runtime(karst_local *local)
{
    if (local->upstream)
        karst_upstream_close(local->upstream);
    karstd_runtime_close(&local->runtime);
}

static karst_status start_thread(karst_local *local, const karst_client_def *upstream,
                                 karst_problem *problem)
{
    if (upstream && !(local->upstream = karst_upstream_open(local, upstream, problem)))
        return problem->status;
    local->runtime.upstream = upstream ? &local->upstream->base : NULL;
    uv_timer_start(&local->review, review, REVIEW_MILLISECONDS, REVIEW_MILLISECONDS);
    int error = uv_thread_create(&local->thread, run_loop, local);
    return error ? lacks_resources(error, problem) : KARST_OK;
}

static karst_status start(karst_local *local, const karstd_runtime_def *def,
                          const karst_client_def *upstream, karst_problem *problem)
{
    int error = uv_loop_init(&local->loop);
    if (error)
        return lacks_resources(error, problem);
    if ((error = uv_async_init(&local->loop, &local->wake_loop, on_wake)) != 0) {
        uv_loop_close(&local->loop);
        return lacks_resources(error, problem);
    }
    uv_idle_init(&local->loop, &local->serve);
    uv_timer_init(&local->loop, &local->review);
    local->wake_loop.data = local->serve.data = local;
    local->review.data = &local->runtime;
    if (karstd_runtime_open(&local->runtime, &local->loop, def, problem) == KARST_OK) {
        if (start_thread(local, upstream, problem) == KARST_OK)
            return KARST_OK;
        close_runtime(local);
    }
    close_loop(local);
    return problem->status;
}

karst_status karst_local_start(const karst_local_def *def, karstd_runtime_def runtime,
                               karst_local **local, karst_problem *problem)
{
    karst_local *made = calloc(1, sizeof *made);
    if (!made || uv_mutex_init(&made->lock) != 0) {
        free(made);
        return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for an instance");
    }
    made->methods = karst_channel_methods();
    atomic_init(&made->references, 1);
    made->def = *def;
    made->def.folder = NULL;
    made->def.upstream = NULL;
    made->def.asset_folder = NULL;
    made->asset_folder = def->asset_folder ? karstd_must(strdup(def->asset_folder)) : NULL;
    karstd_link_init(&made->signalled);
    karstd_link_init(&made->channels);
    karstd_link_init(&made->runnable);
    karst_log_level level = def->log_level ? def->log_level : KARST_LOG_WARNING;
    if (def->log)
        runtime.logger =
            (karstd_logger){write_log, &made->def, (karstd_level)(level - KARST_LOG_ERROR)};
    if (start(made, &runtime, def->upstream, problem) != KARST_OK) {
        karst_local_release(made);
        return problem->status;
    }
    *local = made;
    return KARST_OK;
}

static karst_status check(const karst_local_def *def, karst_problem *problem)
{
    if (def->upstream && def->folder)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "give a folder or an upstream, not both: the server keeps the edits");
    if (def->asset_folder &&
        (!def->asset_folder[0] || strlen(def->asset_folder) >= KARSTD_PATH_SIZE))
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "the asset folder's path must have 1 to %d bytes", KARSTD_PATH_SIZE - 1);
    if (def->log_level < 0 || def->log_level > KARST_LOG_DEBUG)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "there is no log level %d",
                          def->log_level);
    if (def->memory_mb && (def->memory_mb < LEAST_MEMORY_MB || def->memory_mb > MOST_MEMORY_MB))
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "memory_mb must be from %d to %d, not %u",
                          LEAST_MEMORY_MB, MOST_MEMORY_MB, def->memory_mb);
    return KARST_OK;
}

karstd_runtime_def karst_local_runtime_def(const karst_local_def *def)
{
    karstd_runtime_def runtime = karstd_runtime_def_default();
    runtime.folder = def->folder;
    runtime.creates_folder = !def->must_exist;
    runtime.accepts_loss = def->accept_loss != 0;
    runtime.adds_demo = false;
    runtime.flushes_on_close = def->disk_cache_mb > 0;
    karstd_settings *settings = &runtime.settings;
    /* One CPU is left to the game's own thread. */
    unsigned spare = uv_available_parallelism() - 1;
    spare = spare > KARSTD_WORKERS_MAX ? KARSTD_WORKERS_MAX : spare;
    settings->workers = def->workers ? def->workers : spare ? spare : 1;
    uint32_t memory_mb = def->memory_mb ? def->memory_mb : DEFAULT_MEMORY_MB;
    settings->edit_cache_mb = memory_mb / 2;
    settings->memory_cache_mb = memory_mb - settings->edit_cache_mb;
    if (def->asset_memory_mb)
        settings->asset_memory_mb = def->asset_memory_mb;
    /* karstd may serve cache.db later, so only compressed tiles go there. */
    settings->disk_cache_mb = def->disk_cache_mb;
    settings->skips_compression = !def->folder || def->disk_cache_mb == 0;
    return runtime;
}

karst_status karst_local_open(const karst_local_def *def, karst_local **local,
                              karst_local_error *error)
{
    *local = NULL;
    karst_local_def whole;
    karst_problem problem;
    if (karst_def_read(def, &whole, sizeof whole, &problem) != KARST_OK ||
        check(&whole, &problem) != KARST_OK ||
        karst_local_start(&whole, karst_local_runtime_def(&whole), local, &problem) != KARST_OK)
        return karst_local_report(&problem, error);
    return KARST_OK;
}

void karst_local_close(karst_local *local)
{
    if (!local)
        return;
    uv_mutex_lock(&local->lock);
    local->is_closing = true;
    uv_async_send(&local->wake_loop);
    uv_mutex_unlock(&local->lock);
    uv_thread_join(&local->thread);
    /* The calling thread is the loop's from here on. */
    karst_channels_close(local);
    close_runtime(local);
    close_loop(local);
    karst_local_release(local);
}

/* ---- The upstream server ---- */

karst_status karst_local_upstream_status(karst_local *local, karst_local_error *error)
{
    uv_mutex_lock(&local->lock);
    karst_problem status = local->upstream_status;
    uv_mutex_unlock(&local->lock);
    if (!local->upstream)
        karst_fail(&status, KARST_ERR_BAD_REQUEST, "this instance has no upstream");
    return karst_local_report(&status, error);
}

karst_status karst_local_set_token(karst_local *local, const char *token)
{
    if (!local->upstream || !token)
        return KARST_ERR_BAD_REQUEST;
    char *copy = strdup(token);
    if (!copy)
        return KARST_ERR_NO_MEMORY;
    uv_mutex_lock(&local->lock);
    free(local->new_token);
    local->new_token = copy;
    uv_async_send(&local->wake_loop);
    uv_mutex_unlock(&local->lock);
    return KARST_OK;
}

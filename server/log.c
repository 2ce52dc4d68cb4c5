#include "server/log.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

#include "base/process.h"

enum {
    LINE_MAX_BYTES = 2 * KARSTD_LOG_MESSAGE_SIZE + 128, /* JSON doubles quotes and backslashes. */
    QUEUE_BYTES = 128 << 10
};

#define LAST_WAIT_NANOSECONDS UINT64_C(1000000000)

const char *const karstd_level_names[] = {"error", "warning", "info", "debug", NULL};

static void queue_entry(void *unused, karstd_level level, const char *message);

/* The log is global, as standard error is. */
static struct {
    karstd_logger logger;
    bool as_json, is_started;
    uv_thread_t thread;
    uv_cond_t changed;
    uv_mutex_t lock; /* It guards this group. */
    char queue[QUEUE_BYTES];
    size_t size, dropped;
    bool is_stopping, has_stopped;
} journal = {.logger = {queue_entry, NULL, KARSTD_INFO}};

static size_t format_line(karstd_level level, const char *message, char line[LINE_MAX_BYTES])
{
    if (!journal.as_json)
        return (size_t)snprintf(line, LINE_MAX_BYTES, "karstd: %s: %s\n", karstd_level_names[level],
                                message);
    struct timespec now;
    struct tm utc;
    char seconds[24];
    clock_gettime(CLOCK_REALTIME, &now);
    (void)strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &utc));
    json_t *entry =
        json_pack("{so ss ss}", "time", json_sprintf("%s.%03ldZ", seconds, now.tv_nsec / 1000000),
                  "level", karstd_level_names[level], "message", message);
    size_t size = json_dumpb(entry, line, LINE_MAX_BYTES - 1, JSON_COMPACT);
    json_decref(entry);
    line[size] = '\n';
    return size + 1;
}

/* This avoids stdio, whose lock a thread that is stuck in a write would keep at exit. */
static void write_all(const char *text, size_t size)
{
    for (ssize_t written = 0; size > 0 && written >= 0; text += written, size -= (size_t)written)
        written = write(STDERR_FILENO, text, size);
}

static void write_entry(karstd_level level, const char *message)
{
    char line[LINE_MAX_BYTES];
    write_all(line, format_line(level, message, line));
}

void karstd_log_now(const char *message)
{
    write_entry(KARSTD_ERROR, message);
}

/* Others append meanwhile, so only the bytes that were written are taken off. */
static void write_until_stopped(void *unused)
{
    (void)unused;
    uv_mutex_lock(&journal.lock);
    while (journal.size > 0 || !journal.is_stopping) {
        size_t size = journal.size, dropped = journal.dropped;
        if (size == 0) {
            uv_cond_wait(&journal.changed, &journal.lock);
            continue;
        }
        journal.dropped = 0;
        uv_mutex_unlock(&journal.lock);
        write_all(journal.queue, size);
        char notice[64];
        (void)snprintf(notice, sizeof notice, "%zu entries of this log were dropped", dropped);
        if (dropped > 0)
            write_entry(KARSTD_WARNING, notice);
        uv_mutex_lock(&journal.lock);
        memmove(journal.queue, journal.queue + size, journal.size -= size);
    }
    journal.has_stopped = true;
    uv_cond_broadcast(&journal.changed);
    uv_mutex_unlock(&journal.lock);
}

static void queue_entry(void *unused, karstd_level level, const char *message)
{
    (void)unused;
    char line[LINE_MAX_BYTES];
    if (!journal.is_started) {
        write_entry(level, message);
        return;
    }
    size_t size = format_line(level, message, line);
    uv_mutex_lock(&journal.lock);
    if (size <= QUEUE_BYTES - journal.size) {
        memcpy(journal.queue + journal.size, line, size);
        journal.size += size;
    } else {
        journal.dropped++;
    }
    uv_cond_broadcast(&journal.changed);
    uv_mutex_unlock(&journal.lock);
}

const karstd_logger *karstd_stderr_logger(void)
{
    return &journal.logger;
}

void karstd_log(karstd_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    karstd_log_list(&journal.logger, level, format, arguments);
    va_end(arguments);
}

/* This takes the place of the silent one in base/out_of.c. */
void karstd_out_of(const char *resource)
{
    char message[64];
    (void)snprintf(message, sizeof message, "out of %s", resource);
    karstd_log_now(message);
    abort();
}

void karstd_log_start(karstd_level most, bool as_json)
{
    journal.logger.most = most;
    journal.as_json = as_json;
    journal.is_started = uv_mutex_init(&journal.lock) == 0 && uv_cond_init(&journal.changed) == 0 &&
                         uv_thread_create(&journal.thread, write_until_stopped, NULL) == 0;
}

void karstd_log_stop(void)
{
    if (!journal.is_started)
        return;
    uv_mutex_lock(&journal.lock);
    journal.is_stopping = true;
    uv_cond_broadcast(&journal.changed);
    for (int late = 0; !journal.has_stopped && !late;)
        late = uv_cond_timedwait(&journal.changed, &journal.lock, LAST_WAIT_NANOSECONDS);
    bool has_stopped = journal.has_stopped;
    uv_mutex_unlock(&journal.lock);
    if (has_stopped)
        uv_thread_join(&journal.thread);
}

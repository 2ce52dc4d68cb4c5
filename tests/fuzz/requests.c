/* A session's frames, on a whole server without its sockets. */
#include "base/process.h"
#include "runtime/session/session.h"
#include "tests/fuzz/fuzz.h"

enum {
    TURNS = 12
};

static karstd_service *start(void)
{
    static char *flags[] = {"karstd",
                            "--data=.",
                            "--workers=1",
                            "--max-worlds=4",
                            "--view-tiles=1024",
                            "--query-work=256",
                            "--edit-cache-mb=8",
                            "--edit-volume=200000",
                            "--memory-cache-mb=8",
                            "--tiles-at-once=4"};
    static karstd_config config;
    static karstd_metrics metrics;
    static karstd_service service;
    karst_problem problem;
    if (service.worlds)
        return &service;
    karstd_must_succeed(sodium_init() < 0);
    karstd_must_succeed(karstd_config_read(&config, sizeof flags / sizeof *flags, flags, &problem));
    karstd_log_start(KARSTD_ERROR, false);
    karstd_service_init(&service, uv_default_loop(), &config, &metrics);
    service.worlds = karstd_must(karstd_worlds_open(service.loop, &config, &metrics, &problem));
    service.tiles = karstd_tiles_start(service.loop, &config, NULL, &metrics);
    return &service;
}

static void wake(void *context)
{
    (void)context;
}

static void read_output(karstd_session *session)
{
    karstd_output output = karstd_session_take_output(session, 1 << 16);
    karst_buffer bytes = {0};
    karstd_output_copy(&output, &bytes);
    assert(bytes.size == output.size);
    for (size_t at = 0, size = 0; at < bytes.size; at += size) {
        karst_frame_find(bytes.bytes + at, bytes.size - at, KARST_REPLY_MAX, &size,
                         &(karst_problem){0});
        assert(size > 0);
    }
    karst_buffer_free(&bytes);
    karstd_output_free(&output);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    karstd_service *service = start();
    karstd_slot slot = {service, KARSTD_TCP_CONNECTIONS, KARSTD_ADMITTED};
    karstd_session session;
    karst_buffer input = {0};
    karstd_session_init(&session, &slot, wake, NULL);
    karstd_append(&input, bytes, size);
    for (int turn = 0; turn < TURNS && !session.ended; turn++) {
        karstd_session_take_input(&session, &input);
        read_output(&session);
        bool waits = session.change || service->metrics->values[KARSTD_JOBS] > 0;
        uv_run(service->loop, waits ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    }
    karstd_session_free(&session);
    karst_buffer_free(&input);
    return 0;
}

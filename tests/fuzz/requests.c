/* A session's frames, on a whole runtime in memory. */
#include "base/process.h"
#include "runtime/session/session.h"
#include "tests/fuzz/fuzz.h"

enum {
    TURNS = 12
};

static karstd_runtime *start(void)
{
    static karstd_runtime runtime;
    if (runtime.worlds)
        return &runtime;
    karstd_runtime_def def = fuzz_runtime_def(karstd_runtime_def_default().settings);
    karstd_must_succeed(
        karstd_runtime_open(&runtime, uv_default_loop(), &def, &(karst_problem){0}));
    return &runtime;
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

static bool is_uploading(karstd_session *session)
{
    KARSTD_EACH (karstd_call, each, &session->calls.all, in_all) {
        if (each->upload)
            return true;
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    karstd_runtime *runtime = start();

    karstd_session session;
    karst_buffer input = {0};
    karstd_session_init(&session, runtime, (karstd_peer){0}, wake, NULL);
    karstd_append(&input, bytes, size);
    for (int turn = 0; turn < TURNS && !session.ended; turn++) {
        karstd_session_take_input(&session, &input);
        read_output(&session);
        bool waits = session.change || is_uploading(&session) ||
                     runtime->env.metrics.values[KARSTD_JOBS] > 0;
        uv_run(runtime->loop, waits ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    }
    karstd_session_free(&session);
    karst_buffer_free(&input);
    return 0;
}

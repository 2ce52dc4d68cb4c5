/* A whole connection of the HTTP port: its bytes go through a socket to the routes, and after a
 * handshake to WebSocket frames and a session. The first byte chooses how the rest is cut. */
#include <errno.h>
#include <unistd.h>

#include "base/process.h"
#include "server/http/http.h"
#include "tests/fuzz/fuzz.h"

static karstd_port *start(void)
{
    static karstd_config config;
    static karstd_service service;
    static karstd_http http;
    if (service.loop)
        return &http.port;
    karst_problem problem;
    char *flags[] = {"karstd", "--cors-origins=http://o.example", "--header-kb=2", "--layout-kb=1",
                     "--viewer=/"};
    karstd_must_succeed(karstd_config_read(&config, sizeof flags / sizeof *flags, flags, &problem));
    karstd_runtime_def def = fuzz_runtime_def(config.runtime);
    config.runtime = def.settings;
    service = (karstd_service){uv_default_loop(), &config, &service.runtime.env.metrics};
    karstd_guard_init(&service.guard, &config, service.metrics, &service.runtime.accounts);
    def.access = &service.guard.access;
    karstd_must_succeed(karstd_runtime_open(&service.runtime, service.loop, &def, &problem));
    karstd_must_succeed(karstd_http_init(&http, karstd_network_start(&service), &config, &problem));
    return &http.port;
}

/* Takes what the server has sent, and tells whether it has closed its end. */
static bool has_closed(int socket)
{
    static char bytes[1 << 16];
    ssize_t size;
    while ((size = recv(socket, bytes, sizeof bytes, 0)) > 0) {
    }
    return size == 0 || errno != EAGAIN;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    karstd_port *port = start();
    int ends[2];
    if (size == 0)
        return 0;
    karstd_must_succeed(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
    karstd_port_accept(port, ends[0]);
    size_t piece = bytes[0] ? bytes[0] : size;
    for (size_t at = 1; at < size; at += piece) {
        (void)send(ends[1], bytes + at, size - at < piece ? size - at : piece, MSG_NOSIGNAL);
        uv_run(uv_default_loop(), UV_RUN_NOWAIT);
    }
    /* Whatever came, the server must now finish and close. libFuzzer's timeout finds a hang. */
    shutdown(ends[1], SHUT_WR);
    while (!has_closed(ends[1]) || port->slots.taken > 0)
        uv_run(uv_default_loop(), UV_RUN_NOWAIT);
    close(ends[1]);
    return 0;
}

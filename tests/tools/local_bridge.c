/* local_bridge FLAGS: opens an instance of libkarst-local with karstd's flags, so that the tests of
 * karstd's messages can run on the local transport.
 *
 * With BRIDGE_UPSTREAM in its environment it is a hybrid of that server, with BRIDGE_TOKEN,
 * BRIDGE_SERVER_KEY and BRIDGE_ASSETS. It prints its ports as karstd does. The bytes of each
 * connection to the first go to a channel and back. The second answers any HTTP request with the
 * metrics and the upstream's status, and takes a new token as `PUT /TOKEN`. SIGTERM closes the
 * instance. */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/process.h"
#include "client-lib/local/instance.h"
#include "server/config.h"
#include "server/prometheus.h"

enum {
    CHUNK = 64 << 10,
    NAP_MS = 10
};

typedef struct bridge {
    karstd_link link;
    int socket;
    const karst_transport *transport;
    void *channel;
    atomic_bool has_ended;
    uv_thread_t thread;
} bridge;

typedef struct port {
    karst_local *local;
    int socket;
    karstd_link bridges;
    uv_thread_t thread;
} port;

static bool send_all(int socket, const void *bytes, size_t size)
{
    return size == 0 || send(socket, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

/* Sending touches only the channel's locked fields, so it may have a thread to itself. */
static void carry_requests(void *context)
{
    bridge *self = context;
    char bytes[CHUNK];
    ssize_t size = recv(self->socket, bytes, KARST_PREAMBLE_SIZE, MSG_WAITALL);
    while (size > 0 && (size = recv(self->socket, bytes, sizeof bytes, 0)) > 0) {
        for (size_t sent = 0; !self->has_ended; uv_sleep(1)) {
            sent += self->transport->send(self->channel, bytes + sent, (size_t)size - sent);
            if (sent == (size_t)size)
                break;
        }
    }
    self->has_ended = true;
}

static void carry_replies(void *context)
{
    bridge *self = context;
    uv_thread_t requests;
    karstd_must_succeed(uv_thread_create(&requests, carry_requests, self));
    char bytes[CHUNK];
    size_t size = 0;
    karst_problem problem;
    while (!self->has_ended &&
           self->transport->receive(self->channel, bytes, sizeof bytes, &size, &problem) ==
               KARST_OK &&
           send_all(self->socket, bytes, size)) {
        if (size == 0)
            self->transport->sleep(self->channel, false, NAP_MS);
    }
    self->has_ended = true;
    shutdown(self->socket, SHUT_RDWR);
    uv_thread_join(&requests);
    self->transport->close(self->channel);
}

static void accept_clients(void *context)
{
    port *self = context;
    const karst_local_methods *methods = karst_methods_of(self->local);
    for (int socket; (socket = accept(self->socket, NULL, NULL)) >= 0;) {
        bridge *made = karstd_alloc(sizeof *made);
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        made->socket = socket;
        made->transport = methods->transport;
        made->channel = karstd_must(methods->open(self->local, &(karst_problem){0}));
        karstd_list_append(&self->bridges, &made->link);
        karstd_must_succeed(uv_thread_create(&made->thread, carry_replies, made));
    }
}

static void answer_with_metrics(void *context)
{
    const port *self = context;
    const karstd_env *env = &self->local->runtime.env;
    for (int socket; (socket = accept(self->socket, NULL, NULL)) >= 0; close(socket)) {
        char request[4096] = "", token[sizeof request];
        karst_buffer text = {0};
        karstd_print(&text, "HTTP/1.0 200 OK\r\n\r\n");
        karstd_metrics_print(&env->metrics, env->settings.isa, &text);
        karstd_print(&text, "karst_upstream_status %d\n",
                     karst_local_upstream_status(self->local, NULL));
        if (recv(socket, request, sizeof request - 1, 0) > 0 &&
            (sscanf(request, "PUT /%4095s", token) != 1 ||
             karst_local_set_token(self->local, token) == KARST_OK))
            send_all(socket, text.bytes, text.size);
        karst_buffer_free(&text);
    }
}

static void open_port(port *self, const char *name, uv_thread_cb serve)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    self->socket = socket(AF_INET, SOCK_STREAM, 0);
    karstd_link_init(&self->bridges);
    karstd_must_succeed(self->socket < 0 || bind(self->socket, (void *)&address, size) ||
                        listen(self->socket, SOMAXCONN) ||
                        getsockname(self->socket, (void *)&address, &size) ||
                        uv_thread_create(&self->thread, serve, self));
    printf("  %s 127.0.0.1:%u\n", name, ntohs(address.sin_port));
}

static void close_port(port *self)
{
    shutdown(self->socket, SHUT_RDWR);
    uv_thread_join(&self->thread);
    close(self->socket);
}

int main(int argc, char **argv)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    karstd_config config;
    karst_problem problem;
    karst_local *local = NULL;
    if (karstd_config_read(&config, argc, argv, &problem) == KARST_OK) {
        karst_client_def server = {sizeof server, .address = getenv("BRIDGE_UPSTREAM"),
                                   .token = getenv("BRIDGE_TOKEN"),
                                   .server_key = getenv("BRIDGE_SERVER_KEY")};
        karst_local_def def = {sizeof def, .folder = server.address ? NULL : config.data,
                               .upstream = server.address ? &server : NULL,
                               .asset_folder = getenv("BRIDGE_ASSETS")};
        karstd_runtime_def runtime = karst_local_runtime_def(&def);
        config.runtime.disk_cache_mb = runtime.settings.disk_cache_mb;
        config.runtime.skips_compression = runtime.settings.skips_compression;
        runtime.settings = config.runtime;
        runtime.adds_demo = !def.upstream;
        karst_local_start(&def, runtime, &local, &problem);
    }
    if (!local) {
        (void)fprintf(stderr, "%s\n", problem.message);
        return 1;
    }
    port messages = {local}, metrics = {local};
    open_port(&messages, "tcp", accept_clients);
    open_port(&metrics, "http", answer_with_metrics);
    printf("Ready\n");
    (void)fflush(stdout);
    sigwait(&stop, &(int){0});
    close_port(&messages);
    close_port(&metrics);
    karst_local_close(local); /* The channels outlive it, as a game's clients may. */
    for (karstd_link *link; (link = karstd_list_pop(&messages.bridges));) {
        bridge *each = KARSTD_OWNER(link, bridge, link);
        shutdown(each->socket, SHUT_RDWR);
        uv_thread_join(&each->thread);
        close(each->socket);
        free(each);
    }
    return 0;
}

/* listeners ADDRESS TIMEOUT_MS: a stream, a feed and a hybrid follow the world "demo".
 *
 * Whenever it changes, this prints a list with the state of each: the revision that it shows, or
 * the name of the status with which it lost the server. It ends by itself after two minutes. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client-lib/karst_feed.h"
#include "client-lib/karst_stream.h"
#include "client-lib/local/karst_local.h"
#include "client-lib/system.h"

enum {
    STEP_MS = 5,
    LIFE_MS = 120000,
    STATE_SIZE = 32
};

static void note(char state[STATE_SIZE], karst_status status, uint64_t revision)
{
    if (status == KARST_OK)
        (void)snprintf(state, STATE_SIZE, "%" PRIu64, revision);
    else
        (void)snprintf(state, STATE_SIZE, "\"%s\"", karst_status_code(status));
}

static karst_stream *open_stream(const karst_client_def *client)
{
    karst_stream_def def = {sizeof def, .client = client, .world = "demo"};
    karst_stream *stream = NULL;
    if (karst_stream_new(&def, &stream) != KARST_OK ||
        karst_stream_anchor(stream, &(karst_anchor){.radius = 16}, 1, NULL) != KARST_OK)
        abort();
    return stream;
}

static void follow(karst_stream *stream, char state[STATE_SIZE])
{
    const karst_stream_event *event = karst_stream_wait(stream, STEP_MS);
    if (event && (event->type == KARST_STREAM_LOST || event->type == KARST_STREAM_BATCH))
        note(state, event->status, event->revision);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    karst_client_def server = {sizeof server, (uint32_t)strtoul(argv[2], NULL, 10), argv[1]};
    karst_client_def hybrid = {sizeof hybrid};
    karst_local_def instance = {sizeof instance, .workers = 1, .upstream = &server};
    karst_feed_def feed_def = {sizeof feed_def, .client = &server, .world = "demo"};
    karst_feed *feed = NULL;
    if (karst_local_open(&instance, &hybrid.local, NULL) != KARST_OK ||
        karst_feed_new(&feed_def, &feed) != KARST_OK)
        return 1;
    karst_stream *remote = open_stream(&server), *local = open_stream(&hybrid);
    char states[3][STATE_SIZE] = {"null", "null", "null"}, last[4 * STATE_SIZE] = "";
    for (uint64_t end = karst_system_now() + LIFE_MS; karst_system_now() < end;) {
        follow(remote, states[0]);
        const karst_feed_event *event = karst_feed_poll(feed);
        if (event)
            note(states[1], event->status,
                 event->status == KARST_OK ? karst_replica_revision(karst_feed_replica(feed)) : 0);
        follow(local, states[2]);
        /* A hybrid's stream goes on without the server, so only the instance knows of the loss. */
        char upstream[STATE_SIZE], line[sizeof last];
        karst_status status = karst_local_upstream_status(hybrid.local, NULL);
        note(upstream, status, 0);
        (void)snprintf(line, sizeof line, "[%s, %s, %s]", states[0], states[1],
                       status == KARST_OK ? states[2] : upstream);
        if (strcmp(line, last) != 0 && (puts(line) < 0 || fflush(stdout) != 0))
            break;
        memcpy(last, line, sizeof line);
    }
    karst_stream_free(remote);
    karst_stream_free(local);
    karst_feed_free(feed);
    karst_local_close(hybrid.local);
    return 0;
}

/* quit FOLDER: plays in the world "demo" of a data folder with libkarst-local, and closes it in the
 * midst of a cold view, of edits and of long rays. Prints the milliseconds, by the clock, that
 * opening and closing took. */
#include <stdbool.h>
#include <stdio.h>
#include <uv.h>

#include "client-lib/karst_stream.h"
#include "client-lib/local/karst_local.h"

enum {
    DIGS = 200,
    RAYS = 100,
    RAY_BATCHES = 4,
    PATIENCE_MS = 60000
};

static double milliseconds(void)
{
    return (double)uv_hrtime() / 1e6;
}

/* Queues digs and rays, and waits for half of the digs. */
static bool keep_busy(karst_client *client)
{
    karst_query rays[RAYS];
    for (int i = 0; i < RAYS; i++)
        rays[i] = (karst_query){{0, (int64_t)i * 4096, (int64_t)100 * KARST_UNIT},
                                {1, 0, 0},
                                KARST_QUERY_RAY,
                                .distance = 1 << 20};
    karst_request_id request = 0, middle = 0;
    bool is_well = true;
    for (int i = 0; i < DIGS && is_well; i++) {
        karst_stroke dig = {.op = KARST_DIG,
                            .shape = KARST_SPHERE,
                            .center = {(int64_t)i * 8 * KARST_UNIT},
                            .radius = 12 * KARST_UNIT};
        karst_edit_def edit = {sizeof edit, 1, "demo", &dig};
        karst_query_def batch = {sizeof batch, RAYS, "demo", rays};
        is_well = karst_client_edit(client, &edit, &request) == KARST_OK &&
                  (i < DIGS / 2 - RAY_BATCHES || i >= DIGS / 2 ||
                   karst_client_query(client, &batch, NULL) == KARST_OK);
        middle = i == DIGS / 2 ? request : middle;
    }
    return is_well && karst_client_await(client, middle, PATIENCE_MS, NULL) == KARST_OK;
}

int main(int argc, char **argv)
{
    karst_local_def save = {sizeof save, .workers = 2, .folder = argv[argc - 1]};
    karst_client_def connection = {sizeof connection};
    double start = milliseconds();
    if (argc != 2 || karst_local_open(&save, &connection.local, NULL) != KARST_OK)
        return 2;
    double opening = milliseconds() - start;
    karst_stream_def view = {sizeof view, .client = &connection, .world = "demo"};
    karst_camera camera = {sizeof camera, .position = {0, 0, 20}, .forward = {1, 0, 0}};
    karst_stream *stream = NULL;
    karst_client *client = NULL;
    bool is_well = karst_stream_new(&view, &stream) == KARST_OK &&
                   karst_stream_look(stream, &camera, NULL) == KARST_OK;
    for (uint32_t tiles = 0; is_well && tiles < 1000;) {
        const karst_stream_event *event = karst_stream_wait(stream, PATIENCE_MS);
        is_well = event && event->status == KARST_OK;
        tiles += is_well ? event->add_count : 0;
    }
    is_well = is_well && karst_client_new(&connection, &client) == KARST_OK && keep_busy(client);
    start = milliseconds();
    karst_local_close(connection.local);
    printf("%f %f\n", opening, milliseconds() - start);
    karst_client_free(client);
    karst_stream_free(stream);
    return !is_well;
}

/* join PORT PID WORLD STRATE [OCCLUSION ERROR [OPTIONS]]: opens one view at the defaults, standing
 * on that strate's landing. With ERROR, meshes have their skirts, and are finished as for drawing
 * if ERROR, in 1/256 cell, is not 0. OPTIONS are those of the tiles, as a number. With a PID of 0,
 * PORT is a data folder, which libkarst-local opens with one worker.
 *
 * Prints the microseconds of CPU that process PID took until it was ready and until it was
 * complete, those that this process took until it was complete, and those of then decoding every
 * mesh. Its tiles, triangles and bytes follow. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "client-lib/karst_stream.h"
#include "client-lib/local/karst_local.h"

enum {
    EYE_HEIGHT = 7,
    PATIENCE_MS = 60000
};

static bool has_skirts;
static karst_finish finish;

static double microseconds(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static bool find_landing(const karst_client_def *def, const char *world, long strate, double *z)
{
    karst_client *client = NULL;
    const karst_event *event = NULL;
    uint64_t request = 0;
    bool found = karst_client_new(def, &client) == KARST_OK &&
                 karst_client_open_world(client, world, &request) == KARST_OK &&
                 karst_client_await(client, request, PATIENCE_MS, &event) == KARST_OK &&
                 event->worlds;
    if (found)
        *z = (double)event->worlds[0]->strates[strate].landing / KARST_UNIT;
    karst_client_free(client);
    return found;
}

static void print_totals(const karst_stream *stream, uint64_t bytes)
{
    karst_decoder *decoder = NULL;
    unsigned tiles = 0, triangles = 0;
    karst_decoder_new(karst_isa_best(), &decoder);
    double start = microseconds(CLOCK_THREAD_CPUTIME_ID);
    for (const karst_shown_tile *tile = NULL; (tile = karst_stream_next(stream, tile)); tiles++) {
        const karst_engine_mesh *mesh = NULL;
        karst_mesh_def def = {sizeof def, .skirt_mask = has_skirts ? tile->skirt_mask : 0,
                              .finish = finish};
        if ((tile->data.state == KARST_TILE_SURFACE || def.skirt_mask) &&
            karst_decode_mesh(decoder, &tile->data, &def, &mesh) == KARST_OK)
            triangles += mesh->index_count / 3;
    }
    printf("%f %u %u %llu\n", microseconds(CLOCK_THREAD_CPUTIME_ID) - start, tiles, triangles,
           (unsigned long long)bytes);
    karst_decoder_free(decoder);
}

static bool watch(karst_stream *stream, clockid_t clock)
{
    double start = microseconds(clock), ready = 0;
    double own_start = microseconds(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t bytes = 0;
    for (;;) {
        const karst_stream_event *event = karst_stream_wait(stream, PATIENCE_MS);
        if (!event || event->status != KARST_OK)
            return false;
        bytes += event->bytes;
        if (event->ready && ready == 0)
            ready = microseconds(clock) - start;
        if (event->type == KARST_STREAM_BATCH && event->waiting == 0)
            break;
    }
    printf("%f %f %f ", ready, microseconds(clock) - start,
           microseconds(CLOCK_PROCESS_CPUTIME_ID) - own_start);
    print_totals(stream, bytes);
    return true;
}

int main(int argc, char **argv)
{
    clockid_t clock = 0;
    if ((argc != 5 && argc != 7 && argc != 8) ||
        clock_getcpuclockid((pid_t)strtol(argv[2], NULL, 10), &clock) != 0)
        return 2;
    char address[32];
    (void)snprintf(address, sizeof address, "127.0.0.1:%s", argv[1]);
    karst_client_def client = {sizeof client, .address = address};
    karst_local_def save = {sizeof save, .workers = 1, .folder = argv[1]};
    if (strcmp(argv[2], "0") == 0 && karst_local_open(&save, &client.local, NULL) != KARST_OK)
        return 1;
    karst_stream_def def = {sizeof def, .client = &client, .world = argv[3]};
    karst_camera camera = {sizeof camera, .forward = {1, 0, 0}};
    def.options = argc == 8 ? (uint32_t)strtoul(argv[7], NULL, 10) : 0;
    has_skirts = argc >= 7;
    if (has_skirts) {
        camera.occlusion = (uint32_t)strtoul(argv[5], NULL, 10);
        finish.max_error = (uint32_t)strtoul(argv[6], NULL, 10);
        finish.options = finish.max_error ? KARST_FINISH_SEAMLESS | KARST_FINISH_BLEND : 0;
    }
    karst_stream *stream = NULL;
    bool done = find_landing(&client, argv[3], strtol(argv[4], NULL, 10), &camera.position[2]);
    camera.position[2] += EYE_HEIGHT;
    done = done && karst_stream_new(&def, &stream) == KARST_OK &&
           karst_stream_look(stream, &camera, NULL) == KARST_OK && watch(stream, clock);
    karst_stream_free(stream);
    karst_local_close(client.local);
    return !done;
}

/* interrupt FOLDER WORK: starts one long piece of work in the world "demo" of a data folder with
 * libkarst-local, and closes the instance while that runs. WORK is spawns, props, manifest, edit or
 * fork. Prints the milliseconds, by the clock, that closing took. It fails if the work was over too
 * soon to be interrupted. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "client-lib/local/karst_local.h"

enum {
    SPAWNS = 2048,
    CAPSULES = 8,
    FORKED_EDITS = 40,
    DIGS_PER_EDIT = 100,
    RUNNING_MS = 5,
    PATIENCE_MS = 60000
};

static karst_point voxels(int64_t x, int64_t y, int64_t z)
{
    return (karst_point){x * KARST_UNIT, y * KARST_UNIT, z * KARST_UNIT};
}

static karst_status start_spawns(karst_client *client, karst_request_id *request)
{
    static karst_query spawns[SPAWNS];
    for (int64_t i = 0; i < SPAWNS; i++)
        spawns[i] = (karst_query){voxels(100 * i, 0, -300), .kind = KARST_QUERY_SPAWN,
                                  .distance = 16 * KARST_UNIT - 1, .radius = 8 * KARST_UNIT,
                                  .height = 32 * KARST_UNIT};
    karst_query_def batch = {sizeof batch, SPAWNS, "demo", spawns};
    return karst_client_query(client, &batch, request);
}

/* Thin diagonal capsules have a small volume and a large box. */
static karst_status start_edit(karst_client *client, karst_request_id *request)
{
    karst_stroke fills[CAPSULES];
    for (int64_t i = 0; i < CAPSULES; i++)
        fills[i] = (karst_stroke){voxels(40 * i, 0, -600),
                                  voxels(40 * i + 570, 570, -30),
                                  KARST_FILL,
                                  KARST_CAPSULE,
                                  KARST_UNIT - 1,
                                  .affects = {2}};
    karst_edit_def edit = {sizeof edit, CAPSULES, "demo", fills};
    return karst_client_edit(client, &edit, request);
}

/* A fork of a revision before the last checkpoint replays its whole log. */
static karst_status start_fork(karst_client *client, karst_request_id *request)
{
    karst_status status = KARST_OK;
    for (int64_t row = 0; row < FORKED_EDITS && status == KARST_OK; row++) {
        karst_stroke digs[DIGS_PER_EDIT];
        for (int64_t i = 0; i < DIGS_PER_EDIT; i++)
            digs[i] = (karst_stroke){voxels(40 * i, 40 * row, -300), .op = KARST_DIG,
                                     .shape = KARST_SPHERE, .radius = 4 * KARST_UNIT};
        karst_edit_def edit = {sizeof edit, DIGS_PER_EDIT, "demo", digs};
        if ((status = karst_client_edit(client, &edit, request)) == KARST_OK)
            status = karst_client_await(client, *request, PATIENCE_MS, NULL);
    }
    karst_fork_world_def fork = {sizeof fork, 1, "fork", "demo", FORKED_EDITS / 2};
    return status == KARST_OK ? karst_client_fork_world(client, &fork, request) : status;
}

static karst_status start(karst_client *client, const char *work, karst_request_id *request)
{
    karst_region_def props = {sizeof props, {{0, 0, -512}, {511, 511, -1}}, "demo"};
    karst_region_def features = {sizeof features, {{0, 0, -4096}, {4095, 4095, 512}}, "demo"};
    if (strcmp(work, "spawns") == 0)
        return start_spawns(client, request);
    if (strcmp(work, "props") == 0)
        return karst_client_get_props(client, &props, request);
    if (strcmp(work, "manifest") == 0)
        return karst_client_get_manifest(client, &features, request);
    return (strcmp(work, "edit") == 0 ? start_edit : start_fork)(client, request);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    karst_local_def save = {sizeof save, .workers = 2, .folder = argv[1]};
    karst_client_def connection = {sizeof connection};
    karst_client *client = NULL;
    karst_request_id request = 0;
    karst_status status = karst_local_open(&save, &connection.local, NULL);
    if (status == KARST_OK && (status = karst_client_new(&connection, &client)) == KARST_OK &&
        (status = start(client, argv[2], &request)) == KARST_OK)
        status = karst_client_await(client, request, RUNNING_MS, NULL);
    uint64_t before = uv_hrtime();
    karst_local_close(connection.local);
    printf("%f\n", (double)(uv_hrtime() - before) / 1e6);
    karst_client_free(client);
    if (status != KARST_ERR_TIMEOUT)
        (void)fprintf(stderr, "the work was not running: %s\n", karst_status_text(status));
    return status != KARST_ERR_TIMEOUT;
}

/* A player is one client of a load test. This file says where it goes, and what it measures. */
#include <math.h>

#include "base/numbers.h"
#include "client-lib/camera.h"
#include "client-lib/local/karst_local.h"
#include "tools/cli/load/load.h"
#include "tools/cli/numbers.h"
#include "tools/cli/report.h"

enum {
    VOXELS_PER_METRE = 4,
    JUMP = 40000, /* A teleport goes this many voxels. */
    EVENT_RADIUS = 64,
    SLOW_WINDOW = 16 << 10,
    STEP_DEPTH = 16, /* After a step, the ground is mostly within this many voxels of the eye. */
    PROBES = 8,
    SAMPLES_MAX = 1 << 22
};

static void record(cli_run *run, cli_series series, double value)
{
    if (run->series[series].size < SAMPLES_MAX * sizeof value)
        (void)karst_buffer_append(&run->series[series], &value, sizeof value);
}

static void start_over(const cli_run *run, cli_player *player)
{
    player->joined = run->now;
    player->first_focus = player->complete_focus = 0;
    player->was_ready = player->was_complete = false;
}

static karst_status join(cli_run *run, cli_player *player)
{
    karst_stream_free(player->stream);
    start_over(run, player);
    player->selections = player->selection_nanoseconds = 0;
    player->next_update = run->now;
    karst_stream_def def = {sizeof def,      player->route.bytes_per_second > 0 ? SLOW_WINDOW : 0,
                            &player->client, run->source.world,
                            EVENT_RADIUS,    .options = run->options};
    return karst_stream_new(&def, &player->stream) == KARST_OK ? KARST_OK
                                                               : cli_no_memory(run->source.call);
}

static bool shows(const cli_player *player, const double place[3], int32_t coarsest)
{
    karst_tile_key key;
    for (int32_t lod = 0; lod <= coarsest; lod++) {
        if (karst_tile_at(KARST_CONVENTION_KARST, place, lod, &key) != KARST_OK ||
            karst_stream_find(player->stream, key))
            return true;
    }
    return false;
}

/* This looks for holes all around, as far as the outermost quarter of the distance. */
static void probe(cli_run *run, const cli_player *player, double distance)
{
    run->underfoot_missing +=
        player->was_ready &&
        !shows(player, (double[3]){player->eye[0], player->eye[1], player->eye[2] - 8}, 0);
    for (int i = 0; player->was_complete && i < PROBES; i++) {
        uint64_t salt = karst_reseed(player->salt, run->probes++);
        double range = distance * 0.75 / sqrt(3) / (1 << karst_pick(salt, 3, 0, 6)), place[3];
        for (uint32_t axis = 0; axis < 3; axis++)
            place[axis] = player->eye[axis] + range * karst_pick(salt, axis, -1000, 1000) / 1000;
        run->holes += !shows(player, place, KARST_LOD_MAX);
    }
}

bool cli_drop_to_ground(const cli_run *run, double place[3], int32_t depth)
{
    karst_query down = {.kind = KARST_QUERY_RAY,
                        .position = cli_point(place),
                        .direction = {0, 0, -1},
                        .distance = depth * KARST_UNIT};
    karst_answer ground = {0};
    if (karst_query_run(run->source.terrain->plan, karst_codec_scratch(run->source.codec), &down, 1,
                        &ground) != KARST_OK ||
        !ground.hit || ground.distance == 0)
        return false;
    place[2] = (double)ground.position.z / KARST_UNIT;
    return true;
}

/* What is occluded depends on the eye's height, so a walker under the sky keeps to the ground. */
static void follow_ground(const cli_run *run, cli_player *player, double x, double y)
{
    double feet[3] = {x, y, player->start[2]};
    if (!cli_drop_to_ground(run, feet, STEP_DEPTH)) {
        feet[2] = player->sky;
        if (!cli_drop_to_ground(run, feet, CLI_SKY_DEPTH))
            return;
    }
    player->start[2] = feet[2] + player->route.height;
}

static karst_status move(cli_run *run, cli_player *player)
{
    const cli_route *route = &player->route;
    uint64_t jumps = route->jump_seconds > 0 ? (uint64_t)(run->now / route->jump_seconds) : 0;
    if (jumps != player->jumps)
        start_over(run, player);
    player->jumps = jumps;
    double speed = route->speed * VOXELS_PER_METRE,
           way[3] = {cos(player->heading), sin(player->heading), 0};
    double facing = route->turn_seconds > 0 && (int)(run->now / route->turn_seconds) % 2 ? -1 : 1;
    double gone = speed * run->now + (double)jumps * JUMP;
    if (!route->flies && !isnan(player->sky) && !run->is_draining)
        follow_ground(run, player, player->start[0] + way[0] * gone,
                      player->start[1] + way[1] * gone);
    karst_camera camera = run->camera;
    for (int axis = 0; axis < 3; axis++) {
        camera.position[axis] = player->eye[axis] = player->start[axis] + way[axis] * gone;
        camera.velocity[axis] = way[axis] * speed;
        camera.forward[axis] = way[axis] * facing;
    }
    uint64_t focus = 0;
    karst_stream_look(player->stream, &camera, &focus);
    player->last_focus = focus;
    player->is_current = false;
    player->first_focus = player->first_focus ? player->first_focus : focus;
    player->next_update =
        run->is_draining ? INFINITY : fmax(player->next_update + 1 / run->rate, run->now);

    karst_lod_rules rules =
        player->cameras[(player->camera_count + CLI_CAMERAS - 1) % CLI_CAMERAS].rules;
    camera.look_ahead = 0;
    Karst__V1__Camera message = karst_camera_to_message(&camera);
    karst_status status = karst_lod_rules_aim(&rules, &message, run->source.terrain->plan,
                                              &(bool){false}, &run->source.call->problem);
    player->cameras[player->camera_count++ % CLI_CAMERAS] =
        (struct cli_camera){rules, run->now, focus};
    probe(run, player, rules.camera.distance);
    if (status == KARST_OK && player->was_complete && !run->is_draining)
        cli_screen_sample(run, player, &rules);
    return status;
}

static bool wants(const karst_lod_rules *rules, karst_tile_key key)
{
    karst_tile_key parent = {key.lod + 1, key.x >> 1, key.y >> 1, key.z >> 1};
    return karst_lod_rules_judge(rules, key, false, false, &KARST_NEAR_ALL).wish !=
               KARST_OUT_OF_REACH &&
           karst_lod_rules_judge(rules, parent, false, false, &KARST_NEAR_ALL).wish ==
               KARST_TOO_COARSE;
}

/* The lateness is 0 for a tile that came before it was wanted. Only the server knows what is
 * occluded, but a camera whose view was complete did not want the tile. */
static double lateness(const cli_run *run, const cli_player *player, karst_tile_key key)
{
    double since = run->now;
    for (uint32_t back = 1; back <= player->camera_count && back <= CLI_CAMERAS; back++) {
        const struct cli_camera *past =
            &player->cameras[(player->camera_count - back) % CLI_CAMERAS];
        if (past->time < player->joined || past->focus <= player->complete_focus ||
            !wants(&past->rules, key))
            break;
        since = past->time;
    }
    return run->now - since;
}

static bool is_merged(const karst_stream_event *batch, karst_tile_key key)
{
    for (const karst_tile_key *drop = batch->drops;
         batch->drop_count && drop < batch->drops + batch->drop_count; drop++) {
        int32_t up = key.lod - drop->lod;
        if (up > 0 && up <= KARST_LOD_MAX && drop->x >> up == key.x && drop->y >> up == key.y &&
            drop->z >> up == key.z)
            return true;
    }
    return false;
}

static karst_status take_tiles(cli_run *run, const cli_player *player,
                               const karst_stream_event *batch)
{
    for (uint32_t i = 0; i < batch->add_count; i++) {
        const karst_tile_data *tile = &batch->adds[i]->data;
        const uint8_t *bytes;
        uint32_t size;
        if (tile->state != KARST_TILE_AIR &&
            karst_decode_bytes(run->source.decoder, tile, &bytes, &size) != KARST_OK)
            return karst_fail(&run->source.call->problem, KARST_ERR_BAD_TILE,
                              "tile (%d, %d, %d) at LOD %d does not match its hash", tile->key.x,
                              tile->key.y, tile->key.z, tile->key.lod);
        run->tiles++;
        if (player->was_complete && tile->state == KARST_TILE_SURFACE &&
            !batch->adds[i]->is_update && !is_merged(batch, tile->key))
            record(run, CLI_POP_IN, 1000 * lateness(run, player, tile->key));
    }
    return KARST_OK;
}

static karst_status take_batch(cli_run *run, cli_player *player, const karst_stream_event *batch)
{
    karst_status status = take_tiles(run, player, batch);
    for (uint32_t i = 0; i < batch->edit_count; i++) {
        double sent_at = 0;
        if (cli_read_dig_id(run, batch->edits[i]->id, &sent_at, &(uint64_t){0}))
            record(run, CLI_EDIT_TO_TILE, 1000 * (run->now - sent_at));
    }
    bool is_current = batch->focus >= player->first_focus;
    if (is_current && batch->ready && !player->was_ready)
        record(run, CLI_TO_READY, 1000 * (run->now - player->joined));
    if (is_current && batch->waiting == 0 && !player->was_complete)
        record(run, CLI_TO_COMPLETE, 1000 * (run->now - player->joined));
    player->was_ready |= is_current && batch->ready;
    player->was_complete |= is_current && batch->waiting == 0;
    player->complete_focus = batch->waiting == 0 ? batch->focus : player->complete_focus;
    player->waiting = batch->waiting;
    player->revision = batch->revision;
    player->is_current = batch->focus == player->last_focus && batch->waiting == 0;
    run->bytes += batch->bytes;
    if (batch->selections >= player->selections) {
        run->selections += batch->selections - player->selections;
        run->selection_nanoseconds += batch->selection_nanoseconds - player->selection_nanoseconds;
    }
    player->selections = batch->selections;
    player->selection_nanoseconds = batch->selection_nanoseconds;
    if (player->route.bytes_per_second > 0 && !run->is_draining)
        player->next_read = run->now + batch->bytes / player->route.bytes_per_second;
    return status;
}

karst_status cli_player_step(cli_run *run, cli_player *player, bool *busy)
{
    karst_status status =
        !player->stream || (player->route.rejoins && player->was_complete && !run->is_draining)
            ? join(run, player)
            : KARST_OK;
    if (status == KARST_OK && run->now >= player->next_update) {
        if (player->was_complete)
            record(run, CLI_WAITING, player->waiting);
        status = move(run, player);
    }
    const karst_stream_event *event = status == KARST_OK && run->now >= player->next_read
                                          ? karst_stream_poll(player->stream)
                                          : NULL;
    if (!event)
        return status;
    *busy = true;
    run->losses += event->type == KARST_STREAM_LOST;
    if (event->type == KARST_STREAM_REFUSED)
        return karst_fail(&run->source.call->problem, event->status, "%s", event->message);
    return event->type == KARST_STREAM_BATCH ? take_batch(run, player, event) : KARST_OK;
}

void cli_player_free(cli_player *player)
{
    karst_stream_free(player->stream);
    karst_local_close(player->hybrid);
    karst_lod_rules_free(&player->cameras[0].rules); /* They all share one list of boxes. */
}

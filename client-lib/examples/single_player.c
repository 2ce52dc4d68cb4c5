/* A single-player game without a server. It opens its save, streams the ground around the player,
 * digs a shaft and quits. Then it opens the save again, and digs on from the bottom of that shaft.
 *
 *     cc single_player.c $(pkg-config --cflags --libs karst-local) && ./a.out FOLDER
 */
#include <karst_local.h>
#include <karst_stream.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    SWINGS = 4,
    FRAME_MS = 16,
    PATIENCE_MS = 60000
};

typedef struct game {
    karst_client *client; /* Queries and edits go through this. */
    karst_stream *stream; /* This keeps the tiles around the camera up to date. */
    karst_decoder *decoder;
    karst_point feet;
    uint64_t revision; /* The world had this revision after the last answer. */
} game;

/* A real game polls for the answer in later frames, where this one waits. */
static const karst_event *answer(game *state, karst_status asked, const karst_request_id *request)
{
    const karst_event *event = NULL;
    if (asked == KARST_OK &&
        karst_client_await(state->client, *request, PATIENCE_MS, &event) == KARST_OK)
        return event;
    (void)fprintf(stderr, "%s\n", karst_client_message(state->client));
    return NULL;
}

/* This drops the player onto the ground, and moves the camera there. */
static bool fall(game *state)
{
    karst_query down = {state->feet, {0, 0, -1}, KARST_QUERY_RAY, .distance = 1024 * KARST_UNIT};
    karst_query_def def = {sizeof def, 1, "home", &down};
    karst_request_id id;
    const karst_event *event = answer(state, karst_client_query(state->client, &def, &id), &id);
    if (!event)
        return false;
    state->feet = event->answers[0].position;
    state->revision = event->revision;
    karst_camera camera = {sizeof camera,
                           .position = {0, 0, (double)state->feet.z / KARST_UNIT + 7},
                           .forward = {1, 0, 0}, .distance = 256};
    return karst_stream_look(state->stream, &camera, NULL) == KARST_OK;
}

/* This runs frames until the ground near the player is shown, with the last dig in it. */
static bool draw(game *state)
{
    for (;;) {
        const karst_stream_event *event = karst_stream_wait(state->stream, FRAME_MS);
        if (event && event->status != KARST_OK) {
            (void)fprintf(stderr, "%s\n", event->message);
            return false;
        }
        /* An engine removes the meshes of event->drops here, and uploads these. */
        for (uint32_t i = 0; event && i < event->add_count; i++) {
            const karst_shown_tile *tile = event->adds[i];
            karst_mesh_def def = {sizeof def, KARST_CONVENTION_GLTF, tile->skirt_mask};
            const karst_engine_mesh *mesh;
            if (tile->data.byte_count > 0 &&
                karst_decode_mesh(state->decoder, &tile->data, &def, &mesh) != KARST_OK)
                return false;
        }
        if (event && event->ready && event->revision >= state->revision)
            return true;
    }
}

/* The dig is in the save as soon as it is answered. There is no other step to saving. */
static bool dig(game *state)
{
    karst_stroke2 stroke = {
        .op = KARST_DIG, .shape = KARST_SPHERE, .center = state->feet, .radius = 4 * KARST_UNIT};
    karst_edit_def def = {sizeof def, 1, "home", .strokes2 = &stroke, .stroke_size = sizeof stroke};
    karst_request_id id;
    return answer(state, karst_client_edit(state->client, &def, &id), &id) != NULL;
}

static bool play(const char *folder)
{
    karst_local_def save = {sizeof save, .folder = folder};
    karst_local_error error;
    /* To play on a server, set `address` here in place of `local`. Nothing else changes. */
    karst_client_def connection = {sizeof connection};
    if (karst_local_open(&save, &connection.local, &error) != KARST_OK) {
        (void)fprintf(stderr, "%s\n", error.message);
        return false;
    }
    /* Creating a world that the save already has is no error. */
    karst_create_world_def world = {sizeof world, .name = "home", .seed = 7, .preset = "surface"};
    karst_stream_def view = {sizeof view, .client = &connection, .world = "home"};
    game state = {.feet = {0, 0, (int64_t)512 * KARST_UNIT}};
    karst_request_id id;
    bool is_well = karst_client_new(&connection, &state.client) == KARST_OK &&
                   answer(&state, karst_client_create_world(state.client, &world, &id), &id) &&
                   karst_stream_new(&view, &state.stream) == KARST_OK &&
                   karst_decoder_new(karst_isa_best(), &state.decoder) == KARST_OK &&
                   fall(&state) && draw(&state);
    double start = (double)state.feet.z / KARST_UNIT;
    for (int swing = 0; swing < SWINGS && is_well; swing++)
        is_well = dig(&state) && fall(&state) && draw(&state);
    if (is_well)
        printf("dug from z = %.0f down to %.0f; the save has %u edits\n", start,
               (double)state.feet.z / KARST_UNIT, (unsigned)state.revision);
    karst_decoder_free(state.decoder);
    karst_stream_free(state.stream);
    karst_client_free(state.client);
    karst_local_close(connection.local);
    return is_well;
}

int main(int argc, char **argv)
{
    for (int sitting = 0; sitting < 2; sitting++) {
        if (!play(argc > 1 ? argv[1] : "save"))
            return 1;
    }
    return 0;
}

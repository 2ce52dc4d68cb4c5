/* This fetches the ground around the origin of the `demo` world, as a game's frame loop would.
 *
 *     cc fetch_tiles.c $(pkg-config --cflags --libs karst) && ./a.out [HOST:PORT]
 */
#include <karst.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    SIDE = 4,
    TILES = SIDE * SIDE * SIDE,
    FRAME_MS = 16
};

static karst_status ask(karst_client *client)
{
    karst_tile_key keys[TILES];
    for (int i = 0; i < TILES; i++)
        keys[i] = (karst_tile_key){0, i % SIDE - 2, i / SIDE % SIDE - 2, i / SIDE / SIDE - 2};
    karst_get_tiles_def def = {.size = sizeof def, .world = "demo", .keys = keys, .count = TILES};
    return karst_client_get_tiles(client, &def, NULL);
}

static karst_status show(karst_decoder *decoder, const karst_tile_data *tile, unsigned *triangles)
{
    karst_mesh_def def = {.size = sizeof def, .convention = KARST_CONVENTION_GODOT};
    const karst_engine_mesh *mesh;
    karst_status status = karst_decode_mesh(decoder, tile, &def, &mesh);
    /* A game uploads positions, normals and indices here, and puts them at mesh->origin. */
    if (status == KARST_OK)
        *triangles += mesh->index_count / 3;
    return status;
}

static bool fetch(karst_client *client, karst_decoder *decoder)
{
    unsigned triangles = 0;
    for (;;) {
        /* A game calls karst_client_poll, which never sleeps, and draws when that gives NULL. */
        const karst_event *event = karst_client_wait(client, FRAME_MS);
        if (!event)
            continue;
        karst_status status = event->status;
        if (status == KARST_OK && event->type == KARST_EVENT_TILE)
            status = show(decoder, event->tile, &triangles);
        if (status != KARST_OK) {
            (void)fprintf(stderr, "%s\n",
                          event->status ? event->message : karst_status_text(status));
            return false;
        }
        if (event->type == KARST_EVENT_DONE)
            return printf("%d tiles, %u triangles\n", TILES, triangles) > 0;
    }
}

int main(int argc, char **argv)
{
    karst_client_def def = {.size = sizeof def, .address = argc > 1 ? argv[1] : NULL};
    karst_client *client = NULL;
    karst_decoder *decoder = NULL;
    bool fetched = karst_client_new(&def, &client) == KARST_OK &&
                   karst_decoder_new(karst_isa_best(), &decoder) == KARST_OK &&
                   ask(client) == KARST_OK && fetch(client, decoder);
    karst_decoder_free(decoder);
    karst_client_free(client);
    return fetched ? 0 : 1;
}

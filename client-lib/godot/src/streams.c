/* This file steers a KarstConnection's two streams, and hands their batches to the scripts.
 *
 * The view's stream gives the picture. The anchors' stream decides which tiles have collision, but
 * where the view has such a tile too, the collision is made from the view's copy and changes with
 * the view's batches. That is how a dig changes both in one frame. */
#include <string.h>

#include "client-lib/godot/src/connection.h"

enum {
    /* A dig waits behind the tiles that were sent ahead, so those are few. */
    WINDOW_BYTES = 64 << 10
};

void gd_free_streams(gd_connection *connection)
{
    karst_stream_free(connection->view);
    karst_stream_free(connection->anchors);
    connection->view = connection->anchors = NULL;
}

/* It takes the radius within which edits are told, and whether tiles come with props. Both streams
 * ask for the same form of tiles, so that each tile is made only once. */
gd_value gd_restart_streams(void *self, const gd_value *const *arguments)
{
    gd_connection *connection = self;
    karst_stream_def def = {sizeof def,
                            .window_bytes = WINDOW_BYTES,
                            .client = &connection->requests.def,
                            .world = connection->world,
                            .event_radius = gd_number(arguments[0]) * GD_VOXELS_PER_METRE,
                            .prop_lods = gd_number(arguments[1]) > 0 ? KARST_PROP_LODS : 0,
                            .options = KARST_WITH_WATER | KARST_WITH_LEAN};
    gd_free_streams(connection);
    karst_status status = karst_stream_new(&def, &connection->anchors);
    status = status ? status : karst_stream_new(&def, &connection->view);
    if (status == KARST_OK)
        return (gd_value){0};
    gd_free_streams(connection);
    return gd_failure(status, "");
}

static void read_direction(const gd_value *camera, const char *key, double scale, double way[3])
{
    gd_value given = gd_get(camera, key);
    gd_read_vector(&given, way);
    gd_drop(given);
    karst_direction_from_engine(KARST_CONVENTION_GODOT, way, way);
    for (int i = 0; i < 3; i++)
        way[i] *= scale;
}

/* The keys are those of karst_camera. */
gd_value gd_look(void *self, const gd_value *const *arguments)
{
    gd_connection *connection = self;
    const gd_value *given = arguments[0];
    karst_camera camera = {sizeof camera,
                           .look_ahead = 1,
                           .fov = gd_number_at(given, "fov"),
                           .aspect = gd_number_at(given, "aspect"),
                           .screen_height = gd_number_at(given, "screen_height"),
                           .pixel_error = gd_number_at(given, "pixel_error"),
                           .distance = gd_number_at(given, "distance") * GD_VOXELS_PER_METRE,
                           .occlusion = gd_number_at(given, "occlusion") > 0};
    gd_value position = gd_get(given, "position");
    gd_read_place(&connection->units, &position, camera.position);
    gd_drop(position);
    read_direction(given, "forward", 1, camera.forward);
    read_direction(given, "velocity", GD_VOXELS_PER_METRE, camera.velocity);
    if (connection->view)
        karst_stream_look(connection->view, &camera, NULL);
    return (gd_value){0};
}

/* It takes places and their radius. Those that cannot be anchors are left out, so that one stray
 * body does not cost all others their ground, and it then gives a failure. */
gd_value gd_anchor(void *self, const gd_value *const *arguments)
{
    gd_connection *connection = self;
    karst_anchor anchors[KARST_ANCHORS_MAX];
    uint32_t count = 0;
    karst_problem problem = {KARST_OK};
    for (int64_t i = 0, given = gd_count(arguments[0]); i < given; i++) {
        karst_anchor anchor = {.radius = gd_number(arguments[1]) * GD_VOXELS_PER_METRE};
        gd_value place = gd_at(arguments[0], i);
        gd_read_place(&connection->units, &place, anchor.position);
        gd_drop(place);
        karst_tile_key key;
        if (karst_tile_at(KARST_CONVENTION_KARST, anchor.position, 0, &key) != KARST_OK)
            karst_fail(&problem, KARST_ERR_OUT_OF_RANGE, "a body is outside the world");
        else if (count == KARST_ANCHORS_MAX)
            karst_fail(&problem, KARST_ERR_TOO_LARGE, "only the first %d bodies get collision",
                       KARST_ANCHORS_MAX);
        else
            anchors[count++] = anchor;
    }
    if (connection->anchors && karst_stream_anchor(connection->anchors, anchors, count, NULL))
        karst_fail(&problem, KARST_ERR_NO_MEMORY, "no memory for the bodies");
    return problem.status ? gd_failure(problem.status, problem.message) : (gd_value){0};
}

/* It gives a Vector4i: the tile's low corner in Godot's axes, counted in tiles, and its LOD. */
static gd_value key_of(karst_tile_key key)
{
    return gd_plain(GD_TYPE(VECTOR4I), (int32_t[]){key.x, key.z, -key.y - 1, key.lod});
}

/* It gives what KarstDecoder takes: the karst_shown_tile, and after it the tile's own bytes. That
 * is empty if there is nothing to decode. */
static gd_value copy_of(const karst_shown_tile *tile)
{
    gd_value copy;
    size_t size = tile->data.byte_count;
    uint8_t *room = gd_packed(&copy, GD_TYPE(PACKED_BYTE_ARRAY), size ? sizeof *tile + size : 0);
    if (room) {
        memcpy(room, tile, sizeof *tile);
        memcpy(room + sizeof *tile, tile->data.bytes, size);
    }
    return copy;
}

/* These are Dictionaries of tiles by key, but for the Array of keys that are dropped. */
typedef struct changes {
    gd_value pictures, collisions, drops;
    /* A tile has all of its skirts or none, as decoder.c explains. So of those whose masks have
     * changed, only solid ones may have to be drawn now. */
    gd_value boxes;
    bool leaves_to_view; /* A tile of the anchors has changed, and the view will bring it. */
} changes;

static void list_view(const gd_connection *connection, const karst_stream_event *event,
                      changes *listed)
{
    for (uint32_t i = 0; i < event->drop_count; i++) {
        const karst_shown_tile *other = karst_stream_find(connection->anchors, event->drops[i]);
        if (other)
            gd_set(&listed->collisions, key_of(event->drops[i]), copy_of(other));
    }
    for (uint32_t i = 0; i < event->add_count; i++) {
        const karst_shown_tile *tile = event->adds[i],
                               *other = karst_stream_find(connection->anchors, tile->data.key);
        gd_set(&listed->pictures, key_of(tile->data.key), copy_of(tile));
        if (other &&
            (tile->is_update || memcmp(other->data.hash, tile->data.hash, KARST_ID_SIZE) != 0))
            gd_set(&listed->collisions, key_of(tile->data.key), copy_of(tile));
    }
    for (uint32_t i = 0; i < event->reskirted_count; i++) {
        const karst_shown_tile *tile = event->reskirted[i];
        if (tile->data.state == KARST_TILE_SOLID && tile->skirt_mask)
            gd_set(&listed->boxes, key_of(tile->data.key), copy_of(tile));
    }
}

static void list_anchors(const gd_connection *connection, const karst_stream_event *event,
                         changes *listed)
{
    for (uint32_t i = 0; i < event->add_count; i++) {
        const karst_shown_tile *tile = event->adds[i],
                               *seen = karst_stream_find(connection->view, tile->data.key);
        if (!seen || !tile->is_update)
            gd_set(&listed->collisions, key_of(tile->data.key), copy_of(seen ? seen : tile));
        else
            listed->leaves_to_view = true;
    }
}

/* It gives null, a failure, or a batch. */
static gd_value poll_stream(gd_connection *connection, karst_stream *stream)
{
    const karst_stream_event *event = NULL;
    while (connection->view && (event = karst_stream_poll(stream)) &&
           event->type != KARST_STREAM_BATCH) {
        if (event->status != KARST_OK)
            return gd_failure(event->status, event->message);
    }
    if (!event)
        return (gd_value){0};
    changes listed = {gd_empty(GD_TYPE(DICTIONARY)), gd_empty(GD_TYPE(DICTIONARY)),
                      gd_empty(GD_TYPE(ARRAY)), gd_empty(GD_TYPE(DICTIONARY))};
    (stream == connection->view ? list_view : list_anchors)(connection, event, &listed);
    for (uint32_t i = 0; i < event->drop_count; i++)
        gd_append(&listed.drops, key_of(event->drops[i]));
    gd_value edits = gd_empty(GD_TYPE(ARRAY)), batch = gd_empty(GD_TYPE(DICTIONARY));
    for (uint32_t i = 0; i < event->edit_count; i++)
        gd_append(&edits, gd_record(&connection->units, event->edits[i]));
    gd_put(&batch, "pictures", listed.pictures);
    gd_put(&batch, "boxes", listed.boxes);
    gd_put(&batch, "collisions", listed.collisions);
    gd_put(&batch, "drops", listed.drops);
    gd_put(&batch, "edits", edits);
    gd_put(&batch, "missed_edits", gd_int(event->missed_edits));
    gd_put(&batch, "revision", gd_int((int64_t)event->revision));
    gd_put(&batch, "leaves_to_view", gd_bool(listed.leaves_to_view));
    gd_put(&batch, "ready", gd_bool(event->ready));
    gd_put(&batch, "waiting", gd_int(event->waiting));
    return batch;
}

gd_value gd_poll_view(void *self, const gd_value *const *arguments)
{
    (void)arguments;
    return poll_stream(self, ((gd_connection *)self)->view);
}

gd_value gd_poll_anchors(void *self, const gd_value *const *arguments)
{
    (void)arguments;
    return poll_stream(self, ((gd_connection *)self)->anchors);
}

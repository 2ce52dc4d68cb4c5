/* This file gives the scripts the replies to a KarstConnection's requests. Their keys are the
 * members of KarstEdit, KarstAnswer and KarstPiece. */
#include "client-lib/godot/src/connection.h"
#include "client-lib/godot/src/members.h"
#include "client-lib/godot/src/surfaces.h"

static gd_value metres(int32_t length)
{
    return gd_float((double)length / GD_UNITS_PER_METRE);
}

/* It gives cubic metres by the material's name. */
static gd_value volumes_of(const gd_units *units, const karst_yield *yields, uint32_t count,
                           bool is_added)
{
    const double voxels_per_cubic_metre = 64;
    gd_value volumes = gd_empty(GD_TYPE(DICTIONARY));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t voxels = is_added ? yields[i].added : yields[i].removed;
        if (voxels > 0)
            gd_set(&volumes, gd_material(units, yields[i].material),
                   gd_float(voxels / voxels_per_cubic_metre));
    }
    return volumes;
}

gd_value gd_record(const gd_units *units, const karst_edit_record *record)
{
    gd_value edit = gd_empty(GD_TYPE(DICTIONARY)), strokes = gd_empty(GD_TYPE(ARRAY));
    for (uint32_t i = 0; i < record->stroke_count; i++) {
        karst_stroke2 stroke = karst_stroke_at(record->strokes2, record->stroke_size, i);
        gd_append(&strokes, gd_stroke(units, &stroke));
    }
    gd_put(&edit, "strokes", strokes);
    gd_put(&edit, "revision", gd_int((int64_t)record->revision));
    gd_put(&edit, "chain", gd_bytes(record->chain, sizeof record->chain));
    gd_put(&edit, "id", gd_text(record->id));
    gd_put(&edit, "actor", gd_text(record->actor));
    if (record->has_changed)
        gd_put(&edit, "bounds", gd_region(units, &record->changed));
    gd_put(&edit, "removed", volumes_of(units, record->yields, record->yield_count, false));
    gd_put(&edit, "added", volumes_of(units, record->yields, record->yield_count, true));
    gd_put(&edit, "removed_props",
           gd_props(units, record->removed_props, record->removed_prop_count));
    gd_put(&edit, "restored_props",
           gd_props(units, record->restored_props, record->restored_prop_count));
    return edit;
}

static gd_value piece_of(const gd_units *units, const karst_piece *piece)
{
    gd_value described = gd_empty(GD_TYPE(DICTIONARY));
    gd_put(&described, "position", gd_place(units, piece->center));
    gd_put(&described, "volumes", volumes_of(units, piece->volumes, piece->volume_count, false));
    gd_put(&described, "arrays", gd_piece_surface(units, piece));
    return described;
}

static gd_value answer_of(const gd_units *units, const karst_answer2 *answer)
{
    gd_value described = gd_empty(GD_TYPE(DICTIONARY)), points;
    float *room = gd_packed(&points, GD_TYPE(PACKED_VECTOR3_ARRAY), answer->point_count);
    for (size_t i = 0; i < answer->point_count; i++)
        gd_store_place(units, answer->points[i], room + 3 * i);
    gd_put(&described, "points", points);
    gd_put(&described, "hit", gd_bool(answer->hit));
    gd_put(&described, "position", gd_place(units, answer->position));
    gd_put(&described, "normal",
           gd_direction(answer->normal[0], answer->normal[1], answer->normal[2]));
    gd_put(&described, "distance", metres(answer->distance));
    gd_put(&described, "material", gd_material(units, answer->material));
    gd_put(&described, "biome", gd_name(answer->biome));
    gd_put(&described, "strate", gd_int(answer->strate));
    gd_put(&described, "outcome", gd_name(karst_path_outcome_name(answer->outcome)));
    gd_put(&described, "underwater", gd_bool(answer->underwater));
    if (answer->underwater)
        gd_put(&described, "water_level",
               gd_float((double)answer->water_level / GD_UNITS_PER_METRE - units->origin[1]));
    return described;
}

static gd_value reply_of(const gd_units *units, const karst_event *event)
{
    if (event->status != KARST_OK)
        return gd_failure(event->status, event->message);
    gd_value list = gd_empty(GD_TYPE(ARRAY));
    for (uint32_t i = 0; i < event->detached_count; i++)
        gd_append(&list, piece_of(units, event->detached[i]));
    for (uint32_t i = 0; i < event->answer_count; i++)
        gd_append(&list, answer_of(units, (const void *)((const char *)event->answers2 +
                                                         i * event->answer_size)));
    bool is_edit = event->record_count > 0;
    gd_value reply = is_edit ? gd_record(units, event->records[0]) : gd_empty(GD_TYPE(DICTIONARY));
    gd_put(&reply, is_edit ? "pieces" : "answers", list);
    return reply;
}

/* It gives the `revision`, the `materials`, which are colours by name in the order of their ids
 * from 1, and the `strates`. */
static gd_value take_world(gd_units *units, const karst_world_info *world)
{
    gd_value described = gd_empty(GD_TYPE(DICTIONARY)), colors = gd_empty(GD_TYPE(DICTIONARY)),
             strates = gd_empty(GD_TYPE(ARRAY));
    units->palette_count =
        world->palette_count <= KARST_MATERIAL_MAX ? world->palette_count : KARST_MATERIAL_MAX + 1;
    for (uint32_t id = 1; id < units->palette_count; id++) {
        units->palette[id] = world->palette[id];
        uint32_t color = world->palette[id].color;
        gd_set(&colors, gd_material(units, id),
               gd_plain(GD_TYPE(COLOR),
                        (float[]){(float)(color >> 16 & 255) / 255, (float)(color >> 8 & 255) / 255,
                                  (float)(color & 255) / 255, 1}));
    }
    for (uint32_t i = 0; i < world->strate_count; i++) {
        const karst_strate_info *strate = &world->strates[i];
        gd_value entry = gd_empty(GD_TYPE(DICTIONARY));
        gd_put(&entry, "name", gd_name(strate->name));
        gd_put(&entry, "top", gd_float((double)strate->top / GD_VOXELS_PER_METRE));
        gd_put(&entry, "bottom", gd_float((double)strate->bottom / GD_VOXELS_PER_METRE));
        gd_put(&entry, "landing", gd_float((double)strate->landing / GD_UNITS_PER_METRE));
        gd_put(&entry, "open_sky", gd_bool(strate->open_sky));
        gd_append(&strates, entry);
    }
    gd_put(&described, "revision", gd_int((int64_t)world->revision));
    gd_put(&described, "materials", colors);
    gd_put(&described, "strates", strates);
    return described;
}

/* It gives null, or a reply with the id of its `request`. What has no such id tells of the
 * connection: the world, each time that it is made, or a failure, which ends all open requests. */
gd_value gd_poll_reply(void *self, const gd_value *const *arguments)
{
    (void)arguments;
    gd_connection *connection = self;
    karst_reconnector *requests = &connection->requests;
    if (!requests->def.size)
        return (gd_value){0};
    if (!requests->client) {
        if (!karst_reconnector_try(requests, 0))
            return (gd_value){0};
        karst_client_open_world(requests->client, connection->world, &connection->greeting);
    }
    const karst_event *event;
    while ((event = karst_client_poll(requests->client))) {
        bool is_greeting = event->request == connection->greeting;
        if (event->status != KARST_OK && (is_greeting || karst_is_transient(event->status) ||
                                          event->type == KARST_EVENT_DISCONNECTED)) {
            gd_value failure = gd_failure(event->status, event->message);
            karst_reconnector_disconnect(requests);
            return failure;
        }
        if (event->type != KARST_EVENT_DONE)
            continue;
        karst_reconnector_succeed(requests);
        if (is_greeting)
            return take_world(&connection->units, event->worlds[0]);
        gd_value reply = reply_of(&connection->units, event);
        gd_put(&reply, "request", gd_int((int64_t)event->request));
        return reply;
    }
    return (gd_value){0};
}

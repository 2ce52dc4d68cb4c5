#include "runtime/session/replies.h"

#include "base/process.h"
#include "core/karst_water.h"
#include "proto/frame.h"
#include "proto/messages.h"

enum {
    MATERIALS_MAX = 255
};

static ProtobufCBinaryData binary(const uint8_t *bytes, size_t size)
{
    return (ProtobufCBinaryData){.len = size, .data = (uint8_t *)bytes};
}

static Karst__V1__Error error_of(const karst_problem *problem)
{
    Karst__V1__Error error = KARST__V1__ERROR__INIT;
    error.code = (Karst__V1__ErrorCode)problem->status;
    error.message = (char *)problem->message;
    error.retry_after_ms = 1000 * karstd_retry_seconds(problem->status);
    return error;
}

void karstd_reply_error(karstd_output *output, uint64_t id, const karst_problem *problem)
{
    Karst__V1__Error error = error_of(problem);
    karstd_output_add(output, KARSTD_REPLY(id, ERROR, error, &error), NULL);
}

void karstd_reply_welcome(karstd_output *output, uint64_t id, uint32_t protocol,
                          const karstd_settings *settings)
{
    Karst__V1__Limits limits = KARST__V1__LIMITS__INIT;
    limits.request_bytes = settings->request_kb << 10;
    limits.reply_bytes = KARST_REPLY_MAX;
    limits.batch_tiles = settings->batch_tiles;
    limits.tiles_in_flight = settings->tiles_in_flight;
    limits.layout_bytes = settings->layout_kb << 10;
    limits.requests_in_flight = settings->requests_in_flight;
    limits.query_work = settings->query_work;
    limits.edit_volume = settings->edit_volume;
    limits.idle_seconds = settings->idle_seconds;
    Karst__V1__Welcome welcome = KARST__V1__WELCOME__INIT;
    welcome.version = protocol;
    welcome.server = "karstd " KARST_VERSION;
    welcome.limits = &limits;
    welcome.fingerprint = KARST_FINGERPRINT; /* A runtime does not open with another. */
    karstd_output_add(output, KARSTD_REPLY(id, WELCOME, welcome, &welcome), NULL);
}

void karstd_reply_pong(karstd_output *output, uint64_t id)
{
    Karst__V1__Pong pong = KARST__V1__PONG__INIT;
    karstd_output_add(output, KARSTD_REPLY(id, PONG, pong, &pong), NULL);
}

void karstd_reply_done(karstd_output *output, uint64_t id)
{
    Karst__V1__Done done = KARST__V1__DONE__INIT;
    karstd_output_add(output, KARSTD_REPLY(id, DONE, done, &done), NULL);
}

static Karst__V1__World summary_of(const karstd_world_summary *world, bool withheld)
{
    Karst__V1__World summary = KARST__V1__WORLD__INIT;
    summary.name = (char *)world->name;
    summary.id = binary(world->id, sizeof world->id);
    summary.withheld = withheld;
    summary.seed = withheld ? 0 : world->seed;
    summary.terrain_id = binary(world->terrain_id, sizeof world->terrain_id);
    summary.revision = world->head.revision;
    summary.digest = world->head.digest;
    summary.chain = binary(world->head.chain, sizeof world->head.chain);
    summary.trimmed_before = world->trimmed_before;
    summary.temporary = world->owner != 0;
    return summary;
}

void karstd_reply_world(karstd_output *output, uint64_t id, const karstd_world *world,
                        const karstd_outcome *made, bool withheld)
{
    Karst__V1__Material materials[MATERIALS_MAX];
    Karst__V1__Material *palette[MATERIALS_MAX];
    karstd_world_summary summary = karstd_world_summarize(world);
    Karst__V1__World whole = summary_of(&summary, withheld);
    if (made) {
        whole.created = made->created;
        whole.edits = made->edits;
    }
    whole.recipe = binary(world->terrain->recipe, withheld ? 0 : world->terrain->recipe_size);
    whole.palette = palette;
    for (uint32_t i = 0; i < MATERIALS_MAX; i++) {
        const karst_material *material = karst_plan_material(world->terrain->plan, i + 1);
        if (!material)
            break;
        karst__v1__material__init(&materials[i]);
        materials[i].id = i + 1;
        materials[i].name = (char *)material->name;
        materials[i].color = material->color;
        materials[i].indestructible = material->indestructible != 0;
        palette[whole.n_palette++] = &materials[i];
    }
    karst_buffer strates = {0};
    for (const karst_strate_info *strate;
         (strate = karst_plan_strate(world->terrain->plan, (int32_t)whole.n_strates));
         whole.n_strates++)
        output->lacks_memory |= !karst_buffer_append(&strates, strate, sizeof *strate);
    whole.strates =
        output->lacks_memory
            ? NULL
            : karst_message_list(&karst__v1__strate__descriptor, karst_strate_to_message,
                                 strates.bytes, sizeof(karst_strate_info), whole.n_strates);
    for (size_t i = 0; whole.strates && i < whole.n_strates; i++)
        whole.strates[i]->water_by_columns =
            karst_plan_has_water_by_columns(world->terrain->plan, (int32_t)i);
    if (whole.strates)
        karstd_output_add(output, KARSTD_REPLY(id, WORLD, world, &whole), NULL);
    else
        output->lacks_memory = true;
    free((void *)whole.strates);
    karst_buffer_free(&strates);
}

void karstd_reply_protection(karstd_output *output, uint64_t id, const karstd_world *world)
{
    Karst__V1__Protection list = *karstd_protection_list(world->protection);
    karstd_output_add(output, KARSTD_REPLY(id, PROTECTION, protection, &list), NULL);
}

void karstd_reply_worlds(karstd_output *output, uint64_t id, const karst_buffer *all,
                         const karstd_runtime *runtime, const karstd_caller *caller)
{
    const karstd_world_summary *worlds = (const void *)all->bytes;
    size_t count = all->size / sizeof *worlds;
    Karst__V1__World *summaries = calloc(count + 1, sizeof *summaries);
    Karst__V1__WorldList list = KARST__V1__WORLD_LIST__INIT;
    list.worlds = calloc(count + 1, sizeof(Karst__V1__World *));
    output->lacks_memory |= !summaries || !list.worlds;
    for (size_t i = 0; summaries && list.worlds && i < count; i++) {
        summaries[i] =
            summary_of(&worlds[i], karstd_runtime_withholds(runtime, caller, worlds[i].name));
        if (karstd_runtime_lists(runtime, caller, worlds[i].name))
            list.worlds[list.n_worlds++] = &summaries[i];
    }
    karstd_output_add(output, KARSTD_REPLY(id, WORLDS, worlds, &list), NULL);
    free(list.worlds);
    free(summaries);
}

void karstd_reply_tile(karstd_output *output, uint64_t id, const karstd_answer *answer)
{
    Karst__V1__Error error;
    Karst__V1__Tile message = KARST__V1__TILE__INIT;
    message.index = answer->index;
    message.lod = (uint32_t)answer->key.lod;
    message.x = answer->key.x;
    message.y = answer->key.y;
    message.z = answer->key.z;
    karstd_tile *tile = answer->tile;
    if (answer->bare) {
        message.state = (Karst__V1__TileState)tile->head.state;
    } else if (tile) {
        message.skirts = answer->skirts;
        message.state = (Karst__V1__TileState)tile->head.state;
        message.revision = answer->revision;
        message.hash = binary(tile->head.hash, sizeof tile->head.hash);
        message.unchanged = answer->unchanged;
        message.size = tile->head.plain_size;
        message.is_bundle = tile->head.id.form.product == KARST_PRODUCT_BUNDLE;
        message.data = binary(tile->bytes, answer->unchanged ? 0 : tile->size);
    } else {
        error = error_of(answer->problem);
        message.error = &error;
    }
    karstd_output_add(output, KARSTD_REPLY(id, TILE, tile, &message), tile);
}

/* A server or a data folder is one side here. The corpus's cases become temporary worlds there. */
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "tools/cli/report.h"
#include "tools/cli/verify/side.h"

enum {
    TILE_STAGES = KARST_CHECK_PACKED + 1,
    RECENT_EDITS = 32,
    LANDINGS_MAX = 16
};

typedef struct server_side {
    verify_side base;
    cli_remote remote;
    karst_decoder *decoder;
    char world[80];
    karst_tile_data *tiles[TILE_STAGES][VERIFY_TILES_MAX];
} server_side;

static karst_status create_case(server_side *self, const verify_suite *suite)
{
    const karst_corpus_world *world = suite->from_corpus;
    (void)snprintf(self->world, sizeof self->world, "verify-%08" PRIx32 "-%s", randombytes_random(),
                   world->name);
    karst_create_world_def def = {.size = sizeof def,
                                  .name = self->world,
                                  .seed = world->seed,
                                  .recipe = world->recipe,
                                  .recipe_size = world->recipe_size,
                                  .temporary = 1};
    karst_edit_def edit = {sizeof edit, world->stroke_count, self->world,
                           .strokes2 = world->strokes, .stroke_size = world->stroke_size};
    karst_client *client = self->remote.client;
    karst_request_id request;
    karst_status status = KARST_OK;
    for (uint32_t i = 0; status == KARST_OK && i < world->asset_count; i++)
        status = cli_remote_ask(self->base.call, &self->remote,
                                karst_client_put_asset(client, &world->assets[i], &request),
                                &request, NULL);
    if (status == KARST_OK)
        status = cli_remote_ask(self->base.call, &self->remote,
                                karst_client_create_world(client, &def, &request), &request, NULL);
    if (status == KARST_OK && edit.count > 0)
        status = cli_remote_ask(self->base.call, &self->remote,
                                karst_client_edit(client, &edit, &request), &request, NULL);
    return status;
}

static void forget_tiles(server_side *self)
{
    for (int stage = 0; stage < TILE_STAGES; stage++)
        for (int i = 0; i < VERIFY_TILES_MAX; i++)
            karst_tile_data_free(self->tiles[stage][i]);
    memset(self->tiles, 0, sizeof self->tiles);
}

/* The tiles are asked for all at once and in a new order each time, so that no result can lean on
 * what a worker did last. */
static karst_status get_tiles(server_side *self, const verify_suite *suite, int stage)
{
    static const karst_tile_product products[TILE_STAGES] = {
        KARST_PRODUCT_DENSITY, KARST_PRODUCT_MATERIALS, KARST_PRODUCT_PACKED};
    uint32_t order[VERIFY_TILES_MAX] = {0};
    karst_tile_key keys[VERIFY_TILES_MAX];
    karst_get_tiles_def def = {
        sizeof def, (uint32_t)suite->count,     self->world,
        keys,       .product = products[stage], .min_revision = suite->revision,
        .fresh = 1};
    for (uint32_t i = 0; i < def.count; i++) {
        uint32_t other = randombytes_uniform(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (uint32_t i = 0; i < def.count; i++)
        keys[i] = suite->keys[order[i]];
    karst_request_id request;
    const karst_event *event;
    karst_status status = karst_client_get_tiles(self->remote.client, &def, &request);
    while ((status = cli_remote_ask(self->base.call, &self->remote, status, &request, &event)) ==
               KARST_OK &&
           event->type == KARST_EVENT_TILE)
        if (karst_tile_data_copy(event->tile, &self->tiles[stage][order[event->tile_index]]))
            return cli_no_memory(self->base.call);
    return status;
}

static karst_status begin(verify_side *side, const verify_suite *suite)
{
    server_side *self = (server_side *)side;
    forget_tiles(self);
    (void)snprintf(self->world, sizeof self->world, "%s", suite->name);
    karst_status status = suite->from_corpus ? create_case(self, suite) : KARST_OK;
    for (int stage = 0; status == KARST_OK && stage < TILE_STAGES; stage++)
        status = get_tiles(self, suite, stage);
    return status;
}

static karst_status check_revision(server_side *self, const verify_suite *suite, uint64_t revision)
{
    if (suite->from_corpus || revision == suite->revision)
        return KARST_OK;
    return karst_fail(&self->base.call->problem, KARST_ERR_CONFLICT,
                      "%s has '%s' at revision %" PRIu64 ", not %" PRIu64
                      "; if it is being edited, compare a fork",
                      self->base.name, suite->name, revision, suite->revision);
}

static karst_status decode(server_side *self, const karst_tile_data *tile, karst_values *values)
{
    const int16_t *density = NULL;
    const uint8_t *bytes = NULL;
    uint32_t size = 0;
    karst_status status = tile->product == KARST_PRODUCT_DENSITY
                              ? karst_decode_density(self->decoder, tile, &density)
                              : karst_decode_bytes(self->decoder, tile, &bytes, &size);
    if (status != KARST_OK)
        return karst_fail(&self->base.call->problem, status, "%s: %s", self->base.name,
                          karst_status_text(status));
    values->count = density ? KARST_BRICK_SAMPLES : (int32_t)karst_lesser(size, KARST_VALUES_MAX);
    for (int32_t i = 0; i < values->count; i++)
        values->at[i] = density ? density[i] : bytes[i];
    return KARST_OK;
}

static karst_status fetch_lookup(server_side *self, const verify_suite *suite, karst_tile_key key,
                                 karst_check_stage stage, karst_values *values)
{
    karst_query queries[KARST_CHECK_QUERY_COUNT];
    karst_check_queries(key, queries);
    karst_query_def asked = {sizeof asked, KARST_CHECK_QUERY_COUNT, self->world, queries};
    karst_query2 paths[KARST_CHECK_PATH_COUNT];
    karst_check_paths(key, paths, sizeof *paths);
    if (stage == KARST_CHECK_PATHS)
        asked = (karst_query_def){sizeof asked, KARST_CHECK_PATH_COUNT, self->world,
                                  .queries2 = paths, .query_size = sizeof *paths};
    karst_region_def region = {sizeof region, karst_check_region(key), self->world};
    karst_request_id request;
    const karst_event *event;
    karst_status status = stage != KARST_CHECK_PROPS
                              ? karst_client_query(self->remote.client, &asked, &request)
                              : karst_client_get_props(self->remote.client, &region, &request);
    if ((status = cli_remote_ask(self->base.call, &self->remote, status, &request, &event)) !=
        KARST_OK)
        return status;
    if (stage == KARST_CHECK_QUERIES)
        karst_values_of_answers(event->answers, values);
    else if (stage == KARST_CHECK_PATHS)
        karst_values_of_paths(event->answers2, event->answer_size, values);
    else
        karst_values_of_props(event->props, event->prop_count, values);
    return check_revision(self, suite, event->revision);
}

static karst_status fetch(verify_side *side, const verify_suite *suite, int32_t index,
                          karst_check_stage stage, karst_values *values)
{
    server_side *self = (server_side *)side;
    values->count = -1;
    if (stage == KARST_CHECK_QUERIES || stage == KARST_CHECK_PROPS || stage == KARST_CHECK_PATHS)
        return fetch_lookup(self, suite, suite->keys[index], stage, values);
    if (stage > KARST_CHECK_PACKED)
        return KARST_OK;
    const karst_tile_data *tile = self->tiles[stage][index];
    karst_status status = check_revision(self, suite, tile->revision);
    return status == KARST_OK ? decode(self, tile, values) : status;
}

static void release(verify_side *side)
{
    server_side *self = (server_side *)side;
    forget_tiles(self);
    karst_client_free(self->remote.client);
    karst_decoder_free(self->decoder);
}

karst_status verify_open_server(cli_call *call, const cli_flag *address, verify_side **side)
{
    server_side *self = calloc(1, sizeof *self);
    if (!self)
        return cli_no_memory(call);
    *side = &self->base;
    self->base = (verify_side){.call = call, .begin = begin, .fetch = fetch, .release = release};
    (void)snprintf(self->base.name, sizeof self->base.name, "%s", cli_value(call, address));
    if (sodium_init() < 0 || karst_decoder_new(karst_isa_best(), &self->decoder) != KARST_OK)
        return cli_no_memory(call);
    return cli_remote_open_at(call, address == &cli_data_flag ? NULL : cli_value(call, address),
                              &self->remote);
}

static void pick_at(verify_suite *suite, int64_t x, int64_t y, int64_t z)
{
    for (int32_t lod = 0; lod <= 4; lod += 2) {
        karst_tile_key key = {lod, (int32_t)(x >> (5 + lod)), (int32_t)(y >> (5 + lod)),
                              (int32_t)(z >> (5 + lod))};
        bool wanted = karst_tile_check(key) == KARST_OK && suite->count < VERIFY_TILES_MAX;
        for (int32_t i = 0; i < suite->count; i++)
            wanted = wanted && memcmp(&suite->keys[i], &key, sizeof key) != 0;
        if (wanted)
            suite->keys[suite->count++] = key;
    }
}

karst_status verify_pick_tiles(verify_side *server, verify_suite *suite)
{
    server_side *self = (server_side *)server;
    const karst_world_info *world;
    karst_status status = cli_remote_open_world(server->call, &self->remote, suite->name, &world);
    if (status != KARST_OK)
        return status;
    for (uint32_t i = 0; i < world->strate_count && i < LANDINGS_MAX; i++)
        pick_at(suite, 0, 0, world->strates[i].landing / KARST_UNIT);
    suite->revision = world->revision;
    karst_get_edits_def def = {sizeof def, RECENT_EDITS, suite->name,
                               world->revision > RECENT_EDITS ? world->revision - RECENT_EDITS : 0};
    if (def.after_revision < world->trimmed_before)
        def.after_revision = world->trimmed_before - 1;
    karst_request_id request;
    const karst_event *event;
    status = cli_remote_ask(self->base.call, &self->remote,
                            karst_client_get_edits(self->remote.client, &def, &request), &request,
                            &event);
    for (uint32_t i = 0; status == KARST_OK && i < event->record_count; i++) {
        if (event->records[i]->stroke_count == 0)
            continue;
        karst_point place = event->records[i]->strokes2[0].center;
        pick_at(suite, place.x / KARST_UNIT, place.y / KARST_UNIT, place.z / KARST_UNIT);
    }
    return status;
}

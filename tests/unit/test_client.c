/* libkarst against a real karstd whose limits are tight, so that requests must be cut and paced. */
#include "tests/support/world.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client-lib/karst.h"
#include "tests/support/server.h"

enum {
    PATIENCE_MS = 60000,
    MANY = 300
};

static const char *program;
static test_server server;

static karst_client *connect_to(const char *address)
{
    karst_client *client = NULL;
    karst_client_def def = {.size = sizeof def, .address = address, .timeout_ms = PATIENCE_MS};
    assert_int_equal(karst_client_new(&def, &client), KARST_OK);
    return client;
}

static const karst_event *await(karst_client *client, karst_request_id request, karst_status status)
{
    const karst_event *event = NULL;
    assert_int_equal(karst_client_await(client, request, PATIENCE_MS, &event), status);
    assert_non_null(event);
    return event;
}

static int start_server(void **state)
{
    (void)state;
    server = test_server_start(program, "--tiles-in-flight=40");
    karst_client *client = connect_to(server.address);
    karst_create_world_def def = {.size = sizeof def, .name = "n", .seed = 5, .preset = "noise"};
    karst_request_id request;
    assert_int_equal(karst_client_create_world(client, &def, &request), KARST_OK);
    assert_true(await(client, request, KARST_OK)->worlds[0]->created);
    karst_client_free(client);
    return 0;
}

static int stop_server(void **state)
{
    (void)state;
    test_server_stop(&server);
    return 0;
}

static karst_tile_key key_at(uint32_t index)
{
    return (karst_tile_key){(int32_t)index % 3, (int32_t)index - 7, -2, 1};
}

static karst_request_id ask(karst_client *client, uint32_t count, karst_get_tiles_def def)
{
    karst_tile_key keys[MANY];
    for (uint32_t i = 0; i < count; i++)
        keys[i] = key_at(i);
    def.size = sizeof def;
    def.world = def.world ? def.world : "n";
    def.keys = keys;
    def.count = count;
    karst_request_id request = 0;
    assert_int_equal(karst_client_get_tiles(client, &def, &request), KARST_OK);
    return request;
}

static karst_tile_data *fetch_first(karst_tile_product product)
{
    karst_client *client = connect_to(server.address);
    karst_request_id request = ask(client, 1, (karst_get_tiles_def){.product = product});
    karst_tile_data *copy = NULL;
    assert_int_equal(karst_tile_data_copy(await(client, request, KARST_OK)->tile, &copy), KARST_OK);
    karst_client_free(client);
    return copy;
}

static karst_decoder *new_decoder(void)
{
    karst_decoder *decoder = NULL;
    assert_int_equal(karst_decoder_new(karst_isa_best(), &decoder), KARST_OK);
    return decoder;
}

static void a_frame_loop_gets_each_tile_once_with_the_cores_bytes(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_preset("noise", 5);
    karst_decoder *decoder = new_decoder();
    karst_client *client = connect_to(server.address);
    karst_request_id request = ask(client, MANY, (karst_get_tiles_def){0});
    int seen[MANY] = {0};
    const karst_event *event = NULL;
    while (!event || event->type != KARST_EVENT_DONE) {
        event = karst_client_poll(client);
        assert_true(!event || event->status == KARST_OK);
        if (!event || event->type != KARST_EVENT_TILE)
            continue;
        karst_packed expected;
        const uint8_t *bytes;
        uint32_t size;
        karst_tile_pack(terrain->plan, best_scratch(), key_at(event->tile_index), 0, &expected);
        assert_int_equal(karst_decode_bytes(decoder, event->tile, &bytes, &size), KARST_OK);
        assert_int_equal(size, expected.size);
        assert_memory_equal(bytes, expected.bytes, size);
        seen[event->tile_index]++;
    }
    assert_int_equal(event->request, request);
    for (int i = 0; i < MANY; i++)
        assert_int_equal(seen[i], 1);
    assert_null(karst_client_poll(client));
    karst_client_free(client);
    karst_decoder_free(decoder);
    free(terrain);
}

static void a_worlds_recipe_gives_its_bricks(void **state)
{
    (void)state;
    karst_client *client = connect_to(server.address);
    karst_request_id request;
    assert_int_equal(karst_client_open_world(client, "n", &request), KARST_OK);
    const karst_world_info *world = await(client, request, KARST_OK)->worlds[0];
    assert_string_equal(world->palette[1].name, "rock");
    karst_problem problem;
    karst_terrain *terrain =
        karst_terrain_new(world->seed, world->recipe, world->recipe_size, &problem);
    static int16_t expected[KARST_BRICK_SAMPLES];
    karst_tile_density(terrain->plan, best_scratch(), key_at(0), 0, expected);
    karst_decoder *decoder = new_decoder();
    karst_tile_data *tile = fetch_first(KARST_PRODUCT_DENSITY);
    const int16_t *density;
    const karst_engine_mesh *mesh;
    assert_int_equal(karst_decode_density(decoder, tile, &density), KARST_OK);
    assert_memory_equal(density, expected, sizeof expected);
    assert_int_equal(karst_decode_mesh(decoder, tile, NULL, &mesh), KARST_ERR_BAD_REQUEST);
    tile->hash[3] ^= 1;
    assert_int_equal(karst_decode_density(decoder, tile, &density), KARST_ERR_BAD_TILE);
    karst_tile_data_free(tile);
    karst_decoder_free(decoder);
    karst_client_free(client);
    free(terrain);
}

static void a_known_tile_is_unchanged(void **state)
{
    (void)state;
    karst_tile_data *known = fetch_first(KARST_PRODUCT_PACKED);
    karst_client *client = connect_to(server.address);
    karst_request_id request = ask(client, 1, (karst_get_tiles_def){.known_hashes = known->hash});
    const karst_tile_data *tile = await(client, request, KARST_OK)->tile;
    assert_true(tile->unchanged && tile->byte_count == 0);
    karst_client_free(client);
    karst_tile_data_free(known);
}

/* Returns how many of its tiles failed, each with the status that ends the request. */
static int expect_every_tile_to_end(karst_client *client, karst_request_id request,
                                    karst_status ending)
{
    int seen[MANY] = {0};
    int failed = 0;
    const karst_event *event;
    for (int i = 0; i < MANY; i++) {
        karst_status status = karst_client_await(client, request, PATIENCE_MS, &event);
        assert_true(event && event->type == KARST_EVENT_TILE && !seen[event->tile_index]++);
        assert_true(status == KARST_OK || status == ending);
        failed += status != KARST_OK;
    }
    assert_int_equal(await(client, request, ending)->type, KARST_EVENT_DONE);
    return failed;
}

static void cancelled_and_refused_requests_end_every_tile(void **state)
{
    (void)state;
    karst_client *client = connect_to(server.address);
    karst_request_id cancelled = ask(client, MANY, (karst_get_tiles_def){0});
    karst_request_id refused = ask(client, MANY, (karst_get_tiles_def){.world = "nowhere"});
    karst_request_id kept = ask(client, MANY, (karst_get_tiles_def){0});
    karst_request_id urgent = ask(client, 1, (karst_get_tiles_def){.priority = KARST_TILES_URGENT});
    await(client, urgent, KARST_OK);
    karst_client_cancel(client, cancelled);
    assert_true(expect_every_tile_to_end(client, cancelled, KARST_ERR_CANCELLED) > 0);
    assert_int_equal(expect_every_tile_to_end(client, refused, KARST_ERR_NO_WORLD), MANY);
    assert_int_equal(expect_every_tile_to_end(client, kept, KARST_OK), 0);
    karst_client_free(client);
}

static void a_lost_connection_ends_every_tile(void **state)
{
    (void)state;
    test_server doomed = test_server_start(program, "--tiles-in-flight=40");
    karst_client *client = connect_to(doomed.address);
    assert_int_equal(karst_client_wait(client, PATIENCE_MS)->type, KARST_EVENT_CONNECTED);
    karst_request_id request = ask(client, MANY, (karst_get_tiles_def){.world = "demo"});
    test_server_stop(&doomed);
    const karst_event *event = karst_client_wait(client, PATIENCE_MS);
    assert_int_equal(event->type, KARST_EVENT_DISCONNECTED);
    assert_true(event->status != KARST_OK && event->message[0]);
    assert_int_equal(expect_every_tile_to_end(client, request, event->status), MANY);
    assert_null(karst_client_wait(client, PATIENCE_MS));
    karst_client_free(client);
}

/* The rows of the manual's table, with the image of (1, 2, 3). */
static const struct engine {
    karst_convention convention;
    double image[3], units;
    double winding; /* The sign of cross(b - a, c - a) along the normal, in the engine's numbers. */
} engines[] = {
    {KARST_CONVENTION_KARST, {1, 2, 3}, 1, 1},      {KARST_CONVENTION_GLTF, {1, 3, -2}, 0.25, 1},
    {KARST_CONVENTION_GODOT, {1, 3, -2}, 0.25, -1}, {KARST_CONVENTION_UNITY, {1, 3, 2}, 0.25, 1},
    {KARST_CONVENTION_UNREAL, {1, -2, 3}, 25, -1},
};

static void positions_and_directions_convert_both_ways(void **state)
{
    (void)state;
    for (const struct engine *in = engines; in < engines + KARST_COUNT_OF(engines); in++) {
        double position[3] = {1, 2, 3}, direction[3] = {1, 2, 3};
        karst_position_to_engine(in->convention, position, position);
        karst_direction_to_engine(in->convention, direction, direction);
        for (int axis = 0; axis < 3; axis++)
            assert_true(position[axis] == in->image[axis] * in->units &&
                        direction[axis] == in->image[axis]);
        karst_tile_key key;
        double far[3] = {position[0] * -33, position[1] * -33, position[2] * -33};
        assert_int_equal(karst_tile_at(in->convention, far, 0, &key), KARST_OK);
        assert_true(key.x == -2 && key.y == -3 && key.z == -4);
        far[1] = NAN;
        assert_int_equal(karst_tile_at(in->convention, far, 0, &key), KARST_ERR_OUT_OF_RANGE);
        karst_position_from_engine(in->convention, position, position);
        karst_direction_from_engine(in->convention, direction, direction);
        for (int axis = 0; axis < 3; axis++)
            assert_true(position[axis] == axis + 1 && direction[axis] == axis + 1);
    }
}

/* The share of the triangles' area that is wound along the normals, from -1 to 1. */
static double winding_of(const karst_engine_mesh *mesh)
{
    double along = 0, all = 0;
    for (const uint32_t *at = mesh->indices; at < mesh->indices + mesh->index_count; at += 3) {
        const float *a = &mesh->positions[3 * at[0]], *b = &mesh->positions[3 * at[1]];
        const float *c = &mesh->positions[3 * at[2]];
        double product = 0;
        for (int i = 0, j = 1, k = 2; i < 3; j = k, k = i++)
            product += mesh->normals[3 * at[0] + (uint32_t)i] *
                       ((b[j] - a[j]) * (c[k] - a[k]) - (b[k] - a[k]) * (c[j] - a[j]));
        along += product;
        all += fabs(product);
    }
    return along / all;
}

static void a_piece_takes_an_engines_axes_and_winding(void **state)
{
    (void)state;
    const karst_piece piece = {.positions =
                                   (int32_t[]){KARST_UNIT, 2 * KARST_UNIT, 3 * KARST_UNIT,
                                               2 * KARST_UNIT, 2 * KARST_UNIT, 3 * KARST_UNIT,
                                               KARST_UNIT, 3 * KARST_UNIT, 3 * KARST_UNIT},
                               .normals = (int8_t[]){0, 0, 127, 0, 0, 127, 0, 0, 127},
                               .indices = (uint32_t[]){0, 1, 2},
                               .vertex_count = 3,
                               .index_count = 3};
    float positions[9], normals[9];
    uint32_t indices[3];
    const karst_engine_mesh mesh = {
        .positions = positions, .normals = normals, .indices = indices, .index_count = 3};
    for (const struct engine *in = engines; in < engines + KARST_COUNT_OF(engines); in++) {
        assert_int_equal(karst_piece_to_engine(in->convention, &piece, positions, normals, indices),
                         KARST_OK);
        for (int axis = 0; axis < 3; axis++)
            assert_true(positions[axis] == in->image[axis] * in->units);
        assert_true(fabs(winding_of(&mesh) - in->winding) < 1e-6);
    }
    assert_int_equal(karst_piece_to_engine(-1, &piece, positions, normals, indices),
                     KARST_ERR_BAD_REQUEST);
}

static void meshes_lie_in_their_tile_and_face_the_air_in_every_engine(void **state)
{
    (void)state;
    karst_tile_data *tile = fetch_first(KARST_PRODUCT_PACKED);
    karst_decoder *decoder = new_decoder();
    for (const struct engine *in = engines; in < engines + KARST_COUNT_OF(engines); in++) {
        karst_mesh_def def = {sizeof def, in->convention, 1 << KARST_FACE_Y_HIGH};
        const karst_engine_mesh *mesh;
        assert_int_equal(karst_decode_mesh(decoder, tile, &def, &mesh), KARST_OK);
        assert_true(winding_of(mesh) * in->winding > 0.99);
        for (uint32_t i = 0; i < mesh->index_count; i++) {
            const float *local = &mesh->positions[3 * mesh->indices[i]];
            double at[3] = {mesh->origin[0] + local[0], mesh->origin[1] + local[1],
                            mesh->origin[2] + local[2]};
            karst_position_from_engine(in->convention, at, at);
            assert_true(fabs(at[0] + 208) <= 16 && fabs(at[1] + 48) <= 16 &&
                        fabs(at[2] - 48) <= 16);
            assert_true(i < mesh->surface_index_count || at[1] == -32);
        }
        uint32_t full_count = mesh->index_count;
        assert_null(mesh->blend_ids);
        def.finish = (karst_finish){KARST_FINISH_BLEND, KARST_UNIT / 8};
        assert_int_equal(karst_decode_mesh(decoder, tile, &def, &mesh), KARST_OK);
        assert_true(mesh->index_count < full_count && winding_of(mesh) * in->winding > 0.95);
        assert_non_null(memchr(mesh->blend_ids, mesh->materials[0], KARST_BLEND_SLOTS));
        def.finish.max_error = KARST_MESH_ERROR_MAX + 1;
        assert_int_equal(karst_decode_mesh(decoder, tile, &def, &mesh), KARST_ERR_BAD_REQUEST);
    }
    karst_decoder_free(decoder);
    karst_tile_data_free(tile);
}

static void water_comes_with_a_tile_and_faces_up_in_every_engine(void **state)
{
    (void)state;
    static const char sea[] = "strates: [{archetype: custom, height: -40, water: 37.5}]";
    karst_client *client = connect_to(server.address);
    karst_create_world_def world = {
        .size = sizeof world, .name = "sea", .layout = sea, .layout_size = sizeof sea - 1};
    karst_request_id request;
    assert_int_equal(karst_client_create_world(client, &world, &request), KARST_OK);
    assert_int_equal(await(client, request, KARST_OK)->worlds[0]->water_by_columns[0], 1);
    request =
        ask(client, 1,
            (karst_get_tiles_def){
                .world = "sea", .product = KARST_PRODUCT_BUNDLE, .options = KARST_WITH_WATER});
    const karst_tile_data *tile = await(client, request, KARST_OK)->tile;
    karst_decoder *decoder = new_decoder();
    for (const struct engine *in = engines; in < engines + KARST_COUNT_OF(engines); in++) {
        karst_mesh_def def = {sizeof def, in->convention};
        const karst_engine_mesh *mesh;
        assert_int_equal(karst_decode_mesh(decoder, tile, &def, &mesh), KARST_OK);
        assert_int_equal(mesh->index_count, 0);
        assert_int_equal(karst_decode_water(decoder, tile, &def, &mesh), KARST_OK);
        assert_int_equal(mesh->index_count, 6);
        assert_true(winding_of(mesh) * in->winding > 0.99);
        for (uint32_t i = 0; i < mesh->index_count; i++) {
            const float *local = &mesh->positions[(size_t)3 * mesh->indices[i]];
            double at[3] = {mesh->origin[0] + local[0], mesh->origin[1] + local[1],
                            mesh->origin[2] + local[2]};
            karst_position_from_engine(in->convention, at, at);
            assert_true(fabs(at[0] + 208) == 16 && fabs(at[1] + 48) == 16 && at[2] == 37.5);
        }
    }
    karst_decoder_free(decoder);
    karst_client_free(client);
}

int main(int argc, char **argv)
{
    (void)argc;
    program = argv[0];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_loop_gets_each_tile_once_with_the_cores_bytes),
        cmocka_unit_test(a_worlds_recipe_gives_its_bricks),
        cmocka_unit_test(a_known_tile_is_unchanged),
        cmocka_unit_test(cancelled_and_refused_requests_end_every_tile),
        cmocka_unit_test(a_lost_connection_ends_every_tile),
        cmocka_unit_test(positions_and_directions_convert_both_ways),
        cmocka_unit_test(a_piece_takes_an_engines_axes_and_winding),
        cmocka_unit_test(meshes_lie_in_their_tile_and_face_the_air_in_every_engine),
        cmocka_unit_test(water_comes_with_a_tile_and_faces_up_in_every_engine),
    };
    return cmocka_run_group_tests(tests, start_server, stop_server);
}

/* These tests give a session frames and read its replies, with no transport between. */
#include <string.h>

#include "tests/support/session.h"

static struct fixture {
    test_runtime test;
    karstd_world *world;
    test_session client;
} f;

static int set_up(void **state)
{
    (void)state;
    runtime_open(&f.test, small_def());
    f.world = world_create(&f.test, "w");
    session_open(&f.client, &f.test, true);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    session_close(&f.client);
    runtime_close(&f.test);
    return 0;
}

static Karst__V1__Ping ping = {MESSAGE(ping)};
static Karst__V1__TileWant origin = {MESSAGE(tile_want)}, *origins[] = {&origin, &origin};
static Karst__V1__GetTiles two_tiles = {MESSAGE(get_tiles), .world = "w",
                                        .product = KARST__V1__PRODUCT__PRODUCT_PACKED, .n_tiles = 2,
                                        .tiles = origins};
static Karst__V1__GetEdits next_edit = {MESSAGE(get_edits), "w", .wait = true};

#define EXPECT(reply, CASE) assert_int_equal((reply)->body_case, KARST__V1__REPLY__BODY_##CASE)

/* Lets the session take what was sent, and start its jobs. */
static void let_start(void)
{
    EXPECT(session_ask(&f.client, REQUEST(PING, ping, &ping)), PONG);
}

static void the_first_request_must_be_a_hello_of_a_known_version(void **state)
{
    (void)state;
    Karst__V1__Hello future = {MESSAGE(hello), KARST_PROTOCOL_VERSION + 1,
                               KARST_PROTOCOL_VERSION + 1};
    const Karst__V1__Request *firsts[] = {REQUEST(PING, ping, &ping),
                                          REQUEST(HELLO, hello, &future)};
    for (int i = 0; i < 2; i++) {
        test_session other;
        session_open(&other, &f.test, false);
        assert_int_equal(status_of_reply(session_ask(&other, firsts[i])),
                         i ? KARST_ERR_VERSION : KARST_ERR_BAD_FRAME);
        assert_true(other.session.ended);
        session_close(&other);
    }
}

static void a_frame_may_arrive_a_byte_at_a_time(void **state)
{
    (void)state;
    uint64_t id = session_send(&f.client, REQUEST(PING, ping, &ping));
    karst_buffer frame = f.client.input;
    f.client.input = (karst_buffer){0};
    for (size_t i = 0; i < frame.size; i++) {
        assert_int_equal(f.client.session.replies.size, 0);
        assert_true(karst_buffer_append(&f.client.input, frame.bytes + i, 1));
        karstd_session_take_input(&f.client.session, &f.client.input);
    }
    assert_int_equal(session_next(&f.client)->id, id);
    karst_buffer_free(&frame);
}

static void each_tile_of_a_batch_is_answered_and_then_the_batch(void **state)
{
    (void)state;
    karstd_tile *expected = tile_fetch(&f.test, f.world, (karst_tile_key){0});
    session_send(&f.client, REQUEST(GET_TILES, get_tiles, &two_tiles));
    for (uint32_t i = 0; i < 2; i++) {
        const Karst__V1__Reply *reply = session_next(&f.client);
        EXPECT(reply, TILE);
        assert_true(reply->tile->index == i && reply->tile->data.len == expected->size);
        assert_memory_equal(reply->tile->data.data, expected->bytes, expected->size);
    }
    EXPECT(session_next(&f.client), DONE);
    karstd_tile_release(expected);
}

static void cancelling_answers_the_waiting_tiles_and_drops_their_job(void **state)
{
    (void)state;
    held_worker held;
    worker_hold(&f.test, &held);
    Karst__V1__Cancel cancel = {MESSAGE(cancel),
                                session_send(&f.client, REQUEST(GET_TILES, get_tiles, &two_tiles))};
    let_start();
    EXPECT(session_ask(&f.client, REQUEST(CANCEL, cancel, &cancel)), DONE);
    for (int i = 0; i < 2; i++)
        assert_int_equal(status_of_reply(session_next(&f.client)), KARST_ERR_CANCELLED);
    EXPECT(session_next(&f.client), DONE);
    worker_release(&f.test, &held);
    assert_int_equal(f.test.runtime.env.metrics.values[KARSTD_JOBS], 0);
    assert_int_equal(f.test.runtime.env.metrics.values[KARSTD_TILES_GENERATED], 0);
}

static void a_request_that_waits_for_an_edit_hears_of_it_first(void **state)
{
    (void)state;
    uint64_t waiting = session_send(&f.client, REQUEST(GET_EDITS, get_edits, &next_edit));
    session_send(&f.client, dig_request("w", 0, 1));
    const Karst__V1__Reply *reply = session_next(&f.client);
    assert_true(reply->id == waiting && reply->edits->n_edits == 1 && reply->edits->revision == 1);
    EXPECT(session_next(&f.client), EDITED);
}

static void deleting_a_world_ends_the_requests_about_it(void **state)
{
    (void)state;
    uint64_t waiting = session_send(&f.client, REQUEST(GET_EDITS, get_edits, &next_edit));
    Karst__V1__DeleteWorld deletion = {MESSAGE(delete_world), "w"};
    session_send(&f.client, REQUEST(DELETE_WORLD, delete_world, &deletion));
    const Karst__V1__Reply *reply = session_next(&f.client);
    assert_true(reply->id == waiting && status_of_reply(reply) == KARST_ERR_NO_WORLD);
    EXPECT(session_next(&f.client), DONE);
}

static void an_id_that_is_in_flight_ends_the_session(void **state)
{
    (void)state;
    Karst__V1__Request *again = REQUEST(PING, ping, &ping);
    again->id = session_send(&f.client, REQUEST(GET_EDITS, get_edits, &next_edit));
    const Karst__V1__Reply *reply = session_ask(&f.client, again);
    assert_true(reply->id == 0 && status_of_reply(reply) == KARST_ERR_BAD_FRAME);
    assert_false(karstd_session_listening(&f.client.session));
}

static void a_temporary_world_ends_with_its_session(void **state)
{
    (void)state;
    test_session owner;
    session_open(&owner, &f.test, true);
    Karst__V1__ForkWorld fork = {MESSAGE(fork_world), .source = "w", .name = "match",
                                 .temporary = true};
    EXPECT(session_ask(&owner, REQUEST(FORK_WORLD, fork_world, &fork)), WORLD);
    assert_non_null(world_named(&f.test, "match"));
    session_close(&owner);
    while (world_named(&f.test, "match"))
        runtime_wait(&f.test);
    assert_non_null(world_named(&f.test, "w"));
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(the_first_request_must_be_a_hello_of_a_known_version),
        TEST(a_frame_may_arrive_a_byte_at_a_time),
        TEST(each_tile_of_a_batch_is_answered_and_then_the_batch),
        TEST(cancelling_answers_the_waiting_tiles_and_drops_their_job),
        TEST(a_request_that_waits_for_an_edit_hears_of_it_first),
        TEST(deleting_a_world_ends_the_requests_about_it),
        TEST(an_id_that_is_in_flight_ends_the_session),
        TEST(a_temporary_world_ends_with_its_session),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* These tests drive a view directly, and keep the tiles that its batches add and drop. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/process.h"
#include "runtime/views/view.h"
#include "tests/support/session.h"
#include "tests/support/world.h"

enum {
    SHOWN_MAX = 4096
};

typedef struct shown_tile {
    karst_tile_key key;
    uint8_t hash[KARST_HASH_SIZE];
} shown_tile;

static struct fixture {
    test_runtime test;
    karstd_world *world;
    karstd_client client;
    karstd_view *view;
    karstd_view_sink sink;
    shown_tile shown[SHOWN_MAX], arriving[SHOWN_MAX];
    size_t shown_count, arriving_count, sent_count;
    bool is_complete;
    uint64_t revision, focus, moves;
} f;

static void wake(void *context)
{
    (void)context;
}

static int set_up(void **state)
{
    (void)state;
    runtime_open(&f.test, small_def());
    f.world = world_create(&f.test, "w");
    f.shown_count = f.arriving_count = f.sent_count = 0;
    karstd_client_init(&f.client);
    karstd_runtime *runtime = &f.test.runtime;
    f.view = karstd_view_new(
        &(karstd_view_host){runtime->loop, &runtime->env, runtime->tiles, &f.client, wake},
        f.world);
    f.view->window = UINT64_MAX / 4;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    karstd_view_free(f.view);
    runtime_close(&f.test);
    return 0;
}

static shown_tile *find(karst_tile_key key)
{
    for (size_t i = 0; i < f.shown_count; i++) {
        if (memcmp(&f.shown[i].key, &key, sizeof key) == 0)
            return &f.shown[i];
    }
    return NULL;
}

static void add_tile(karstd_view_sink *sink, const karstd_view_tile *tile)
{
    shown_tile *added = &f.arriving[f.arriving_count++];
    added->key = tile->key;
    memcpy(added->hash, tile->tile->head.hash, KARST_HASH_SIZE);
    sink->size += tile->tile->size + 1;
    f.sent_count++;
}

static void assert_nothing_overlaps(void)
{
    for (size_t i = 0; i < f.shown_count; i++) {
        for (karst_tile_key key = f.shown[i].key; key.lod < KARST_LOD_MAX;) {
            key = (karst_tile_key){key.lod + 1, key.x >> 1, key.y >> 1, key.z >> 1};
            assert_null(find(key));
        }
    }
}

static void end_batch(karstd_view_sink *sink, Karst__V1__Batch *batch)
{
    (void)sink;
    for (const int32_t *at = batch->drops; at && at < batch->drops + batch->n_drops; at += 4) {
        shown_tile *dropped = find((karst_tile_key){at[0], at[1], at[2], at[3]});
        assert_non_null(dropped);
        *dropped = f.shown[--f.shown_count];
    }
    for (; f.arriving_count > 0; f.arriving_count--) {
        const shown_tile *tile = &f.arriving[f.arriving_count - 1];
        shown_tile *place = find(tile->key);
        assert_true(f.shown_count < SHOWN_MAX);
        *(place ? place : &f.shown[f.shown_count++]) = *tile;
    }
    assert_nothing_overlaps();
    f.is_complete = batch->waiting == 0;
    f.revision = batch->revision;
    f.focus = batch->focus;
}

static void fill(void)
{
    f.sink = (karstd_view_sink){add_tile, end_batch};
    karstd_view_fill(f.view, &f.sink, SIZE_MAX / 4, UINT64_MAX);
    assert_int_equal(f.view->failure.status, KARST_OK);
}

static void complete(void)
{
    for (f.is_complete = false, fill(); !f.is_complete || f.revision < f.world->head.revision;
         fill())
        runtime_wait(&f.test);
}

static void aim(double x)
{
    Karst__V1__Camera camera = {MESSAGE(camera), x, 16, 16, .forward_x = 1, .pixel_error = 200,
                                .distance = 100};
    assert_int_equal(karstd_view_move(f.view, ++f.moves, &camera, NULL, &(karst_problem){0}),
                     KARST_OK);
}

static void a_moving_camera_gets_fine_ground_underfoot_and_never_an_overlap(void **state)
{
    (void)state;
    aim(16);
    complete();
    assert_non_null(find((karst_tile_key){0, 0, 0, 0}));
    assert_null(find((karst_tile_key){0, 9, 0, 0}));
    aim(9 * 32 + 16);
    complete();
    assert_non_null(find((karst_tile_key){0, 9, 0, 0}));
    assert_null(find((karst_tile_key){0, 0, 0, 0}));
}

static void dig_and_tell(int x, int y, int z)
{
    dig(&f.test, f.world, x, y, z);
    karstd_record *record = karstd_records_at(&f.world->recent, f.world->head.revision - 1);
    karstd_view_note_edits(f.view, &(karstd_news){&record, 1});
}

static void an_edit_sends_only_what_it_changed_and_leaves_every_tile_current(void **state)
{
    (void)state;
    aim(16);
    complete();
    f.sent_count = 0;
    dig_and_tell(16, 16, 16);
    complete();
    assert_in_range(f.sent_count, 1, 27);
    for (size_t i = 0; i < f.shown_count; i++) {
        karstd_tile *current = tile_fetch(&f.test, f.world, f.shown[i].key);
        assert_memory_equal(current->head.hash, f.shown[i].hash, KARST_HASH_SIZE);
        karstd_tile_release(current);
    }
}

static void a_round_that_takes_several_turns_is_of_one_revision(void **state)
{
    (void)state;
    Karst__V1__Anchor anchor = {MESSAGE(anchor), 16, 16, 16, 111}, *list[] = {&anchor};
    assert_int_equal(karst_lod_rules_anchor(&f.view->rules,
                                            &(Karst__V1__Anchors){MESSAGE(anchors), 1, list}, 4096,
                                            &(karst_problem){0}),
                     KARST_OK);
    for (int32_t i = 0; i < 7 * 7 * 7; i++) /* Cached tiles come in few batches. */
        karstd_tile_release(tile_fetch(&f.test, f.world,
                                       (karst_tile_key){0, i % 7 - 3, i / 7 % 7 - 3, i / 49 - 3}));
    complete();
    const karst_tile_key last = {0, 3, 3, 3};
    shown_tile before = *find(last);
    karstd_unseen_add_box(&f.view->later,
                          (karstd_changed_box){{{-999, -999, -999}, {999, 999, 999}}});
    karstd_view_fill(f.view, &f.sink, SIZE_MAX / 4, 0);
    assert_non_null(f.view->asking);
    awaited filled; /* The dig then has rock to take, whatever was there. */
    edit_submit(&f.test, f.world, sphere_stroke(KARST_FILL, 112, 112, 112, 14), "", &filled);
    await_change(&f.test, &filled);
    dig_and_tell(112, 112, 112);
    while (f.view->in_round) {
        uv_run(&f.test.loop, UV_RUN_NOWAIT);
        karstd_view_fill(f.view, &f.sink, SIZE_MAX / 4, 0);
    }
    assert_memory_equal(find(last), &before, sizeof before);
    complete();
    assert_memory_not_equal(find(last), &before, sizeof before);
}

/* Each anchor lies where eight roots meet, and so needs eight paths from a root to a tile. */
static void anchor_far_apart(int count, int row)
{
    Karst__V1__Anchor anchors[KARST_ANCHORS_MAX], *list[KARST_ANCHORS_MAX];
    for (int i = 0; i < count; i++) {
        anchors[i] = (Karst__V1__Anchor){MESSAGE(anchor), 65536.0 * i, 65536.0 * row, 0, 1};
        list[i] = &anchors[i];
    }
    assert_int_equal(karstd_view_move(f.view, ++f.moves, NULL,
                                      &(Karst__V1__Anchors){MESSAGE(anchors), (size_t)count, list},
                                      &(karst_problem){0}),
                     KARST_OK);
}

static void a_selection_in_slices_queues_the_steps_of_a_whole_one(void **state)
{
    (void)state;
    anchor_far_apart(KARST_ANCHORS_MAX, 0);
    for (uint32_t leaves = 0; !karstd_view_select(f.view, 0); leaves = f.view->tree.leaves)
        assert_in_range(f.view->tree.leaves - leaves, 0, 1024);
    assert_int_equal(f.view->selections, 1);
    karst_buffer sliced = f.view->steps;
    assert_int_equal(sliced.size, sizeof(karstd_step) * 8 * KARST_ANCHORS_MAX);
    f.view->steps = (karst_buffer){0};
    f.view->needs_selection = true;
    assert_true(karstd_view_select(f.view, UINT64_MAX));
    assert_int_equal(f.view->steps.size, sliced.size);
    const karstd_step *a = (const void *)sliced.bytes, *b = (const void *)f.view->steps.bytes;
    for (size_t i = 0; i < sliced.size / sizeof *a; i++)
        assert_memory_equal(&a[i].key, &b[i].key, sizeof a->key);
    karst_buffer_free(&sliced);
}

static void a_view_that_moves_in_every_turn_still_gets_its_tiles(void **state)
{
    (void)state;
    enum {
        ANCHORS = 4
    };
    for (f.focus = 0; f.shown_count < 8 * (size_t)ANCHORS;) {
        anchor_far_apart(ANCHORS, 0);
        f.sink = (karstd_view_sink){add_tile, end_batch};
        karstd_view_fill(f.view, &f.sink, SIZE_MAX / 4, 0);
        uv_run(&f.test.loop, UV_RUN_NOWAIT);
    }
    assert_true(f.moves > 2 * (uint64_t)f.view->selections);
    assert_in_range(f.focus, 1, f.moves - 1); /* A batch names the move that it was chosen for. */
    anchor_far_apart(1, 1);
    while (f.focus != f.moves || !f.is_complete)
        complete();
    assert_int_equal(f.shown_count, 8);
    assert_non_null(find((karst_tile_key){0, 0, 65536 / KARST_TILE_CELLS, 0}));
}

static void a_view_without_credit_keeps_a_short_list_of_what_it_reshaped(void **state)
{
    (void)state;
    aim(16);
    complete();
    f.view->unpaid = f.view->window;
    for (int i = 0; i < 200; i++) {
        aim(16 + i % 2 * 90);
        fill();
    }
    assert_true(f.view->tree.is_all_reshaped && f.view->tree.reshaped.size <= 8192);
}

static void a_view_without_credit_sends_nothing(void **state)
{
    (void)state;
    aim(16);
    f.view->window = f.view->unpaid = 1000;
    fill();
    assert_true(f.sent_count == 0 &&
                f.test.runtime.env.metrics.values[KARSTD_TILES_REQUESTED] == 0);
    f.view->window = UINT64_MAX / 4;
    complete();
    assert_true(f.sent_count > 0);
}

static void events_past_a_mebibyte_are_counted_and_not_kept(void **state)
{
    (void)state;
    karstd_unseen_edits *edits = &f.view->later;
    for (uint64_t revision = 1; revision <= 9; revision++) {
        karstd_record *record = karstd_alloc(sizeof *record);
        record->references = 1;
        record->head.revision = revision;
        record->stored_size = 300 << 10;
        karstd_unseen_add_event(edits, record);
        karstd_record_release(record);
    }
    assert_int_equal(karstd_records_count(&edits->events), 4);
    assert_true(edits->missed == 5 && edits->missed_after == 4);
}

static void held_tiles_may_not_overlap(void **state)
{
    (void)state;
    int32_t keys[] = {1, 0, 0, 0, 0, 1, 1, 1};
    Karst__V1__HeldTiles held = {
        MESSAGE(held_tiles), 8, keys, 2, (uint64_t[2]){0}, 2, (uint32_t[2]){0},
        {2, (uint8_t[2]){0}}};
    karst_problem problem;
    assert_int_equal(karstd_view_resume(f.view, &held, &problem), KARST_ERR_BAD_REQUEST);
    assert_non_null(strstr(problem.message, "held tile 2 overlaps"));
}

static void a_tile_has_skirts_where_its_neighbour_has_another_lod(void **state)
{
    (void)state;
    karstd_tree *tree = &f.view->tree;
    karstd_tree_show(tree, karstd_tree_reach(tree, (karst_tile_key){0, 1, 0, 0}), 1, 10);
    /* Its parent's other children lie toward -x, +y and +z. */
    assert_int_equal(karstd_tree_skirts(tree, (karst_tile_key){0, 1, 0, 0}), 2 | 4 | 16);
    karstd_tree_reach(tree, (karst_tile_key){0, 2, 0, 0});
    assert_int_equal(karstd_tree_skirts(tree, (karst_tile_key){0, 1, 0, 0}), 4 | 16);
}

static void walking_the_tree_finds_the_skirts_that_each_tile_has(void **state)
{
    (void)state;
    karstd_tree *tree = &f.view->tree;
    for (int32_t i = 0; i < 400; i++) {
        karst_tile_key key = {i % 3, i * 7 % 11 - 5, i * 5 % 13 - 6, i * 3 % 7 - 3};
        karstd_tree_node *node = karstd_tree_reach(tree, key);
        if (node && !node->children) {
            karstd_tree_show(tree, node, 1, 10);
            node->skirts = UINT8_MAX;
        }
    }
    karst_buffer changes = {0};
    tree->is_all_reshaped = true;
    karstd_tree_update_skirts(tree, &changes);
    assert_int_equal(changes.size / sizeof(int32_t[5]), tree->size / 10);
    for (const int32_t *at = (const void *)changes.bytes;
         (const uint8_t *)at < changes.bytes + changes.size; at += 5)
        assert_int_equal(at[4],
                         karstd_tree_skirts(tree, (karst_tile_key){at[0], at[1], at[2], at[3]}));
    karst_buffer_free(&changes);
}

static bool stays(const karst_lod_rules *rules, karst_tile_key key, bool shown, bool split)
{
    karst_verdict verdict = karst_lod_rules_judge(rules, key, shown, split, &KARST_NEAR_ALL);
    if (verdict.wish == KARST_OUT_OF_REACH)
        return !shown && !split;
    return verdict.wish == KARST_TOO_COARSE ? split : shown;
}

static void children_that_pass_for_settled_are_so_when_judged_one_by_one(void **state)
{
    (void)state;
    karst_terrain *depths = terrain_of_preset("depths", 1);
    uint32_t settled = 0, split_once = 0, staying = 0;
    for (int32_t round = 0; round < test_rounds(200); round++) {
        uint64_t seed = karst_scramble((uint64_t)round);
        float way[6];
        for (uint32_t i = 0; i < 6; i++)
            way[i] = (float)karst_pick(seed, i, -200, 200) + 0.5F;
        /* Whole numbers put many tiles right on a limit. */
        const int32_t eye[3] = {karst_pick(seed, 6, -40, 40) * 16,
                                karst_pick(seed, 7, -40, 40) * 16,
                                karst_pick(seed, 8, -160, 20) * 16};
        Karst__V1__Camera camera = {MESSAGE(camera),
                                    eye[0],
                                    eye[1],
                                    eye[2],
                                    way[0],
                                    way[1],
                                    way[2],
                                    way[3],
                                    way[4],
                                    way[5],
                                    round % 2,
                                    .pixel_error = (float)karst_pick(seed, 9, 3, 60),
                                    .distance = (float)(64 << round % 9),
                                    .rear_radius = (float)(round % 5 * 64)};
        karst_lod_rules rules = {0};
        assert_int_equal(
            karst_lod_rules_aim(&rules, &camera, depths->plan, &(bool){false}, &(karst_problem){0}),
            KARST_OK);
        rules.detail = round % 3 ? 1 : 0.4;
        static karst_seen seen;
        karst_seen_center(&seen, rules.eye);
        rules.seen = round % 4 == 0 ? &seen : NULL;
        for (uint32_t i = 10; i < 2000; i += 4) {
            int32_t lod = karst_pick(seed, i, 1, 8), at[3];
            for (uint32_t axis = 0; axis < 3; axis++)
                at[axis] = (eye[axis] >> (5 + lod)) + karst_pick(seed, i + 1 + axis, -3, 3);
            karst_tile_key parent = {lod, at[0], at[1], at[2]};
            if (i % 3 == 0)
                karst_seen_add(&seen, parent);
            uint8_t split = lod > 1 ? (uint8_t)karst_scramble(seed + i) : 0;
            uint8_t shown = (uint8_t) ~(split | 1 << i % 13);
            karst_settled masks =
                karst_lod_rules_settled(&rules, parent, shown, split, &KARST_NEAR_ALL);
            for (int child = 0; child < 8; child++) {
                karst_tile_key key = karstd_child_key(parent, child);
                bool does_stay = stays(&rules, key, shown >> child & 1, split >> child & 1);
                assert_true(does_stay || !((masks.stay | masks.split_once) >> child & 1));
                for (int under = 0; under < 8 && masks.split_once >> child & 1; under++)
                    assert_true(stays(&rules, karstd_child_key(key, under), true, false));
                staying += does_stay;
                settled += masks.stay >> child & 1;
                split_once += masks.split_once >> child & 1;
            }
        }
        karst_lod_rules_free(&rules);
    }
    assert_true(settled > staying / 4 * 3 && split_once > 100);
    free(depths);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(a_moving_camera_gets_fine_ground_underfoot_and_never_an_overlap),
        TEST(an_edit_sends_only_what_it_changed_and_leaves_every_tile_current),
        TEST(a_round_that_takes_several_turns_is_of_one_revision),
        TEST(a_selection_in_slices_queues_the_steps_of_a_whole_one),
        TEST(a_view_that_moves_in_every_turn_still_gets_its_tiles),
        TEST(a_view_without_credit_keeps_a_short_list_of_what_it_reshaped),
        TEST(a_view_without_credit_sends_nothing),
        TEST(events_past_a_mebibyte_are_counted_and_not_kept),
        TEST(held_tiles_may_not_overlap),
        TEST(a_tile_has_skirts_where_its_neighbour_has_another_lod),
        TEST(walking_the_tree_finds_the_skirts_that_each_tile_has),
        cmocka_unit_test(children_that_pass_for_settled_are_so_when_judged_one_by_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

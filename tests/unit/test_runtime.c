/* Opening and closing a whole runtime, as a game does. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/runtime.h"

static void two_runtimes_in_memory_share_nothing(void **state)
{
    (void)state;
    test_runtime one, other;
    runtime_open(&one, small_def());
    runtime_open(&other, small_def());
    karstd_world *dug = world_create(&one, "w");
    dig(&one, dug, 0, 0, 0);
    assert_null(world_named(&other, "w"));
    assert_int_equal(world_create(&other, "w")->head.revision, 0);
    assert_int_equal(other.runtime.env.metrics.values[KARSTD_EDITS], 0);
    runtime_close(&other);
    dig(&one, dug, 20, 0, 0);
    assert_int_equal(dug->head.revision, 2);
    runtime_close(&one);
}

/* The edits outgrow their cache, so the workers read bricks back while the writer commits. */
static void workers_read_the_database_in_memory(void **state)
{
    (void)state;
    test_runtime tests[2];
    karstd_runtime_def def = small_def();
    def.settings.workers = 2;
    runtime_open(&tests[0], def);
    def.settings.edit_cache_mb = 1;
    runtime_open(&tests[1], def);
    uint8_t hashes[2][40][KARST_HASH_SIZE];
    for (int side = 0; side < 2; side++) {
        test_runtime *test = &tests[side];
        karstd_world *world = world_create(test, "w");
        for (int i = 0; i < 40; i++)
            dig(test, world, 64 * i, 0, 0);
        int64_t reads = test->runtime.env.metrics.values[KARSTD_EDIT_CACHE_READS];
        for (int i = 0; i < 40; i++) {
            karstd_tile *tile = tile_fetch(test, world, (karst_tile_key){0, 2 * i, 0, 0});
            memcpy(hashes[side][i], tile->head.hash, KARST_HASH_SIZE);
            karstd_tile_release(tile);
        }
        assert_int_equal(test->runtime.env.metrics.values[KARSTD_EDIT_CACHE_READS] > reads, side);
        for (int i = 0; i < 10; i++) {
            awaited change;
            edit_submit(test, world, sphere_stroke(KARST_DIG, 64 * i, 500, 0, 10), "", &change);
            karstd_tile_release(tile_fetch(test, world, (karst_tile_key){0, 2 * i - 1, 0, 0}));
            assert_int_equal(await_change(test, &change).problem.status, KARST_OK);
        }
        runtime_close(test);
    }
    assert_memory_equal(hashes[0], hashes[1], sizeof hashes[0]);
}

static void a_folder_keeps_its_edits_however_it_is_closed(void **state)
{
    (void)state;
    karstd_path parent = folder_create(), folder = karstd_path_in(parent.text, "saves/one");
    karstd_runtime_def def = small_def();
    def.folder = folder.text;
    karstd_head head = {0};
    for (int turn = 0; turn < 3; turn++) {
        test_runtime test;
        def.flushes_on_close = turn == 1;
        runtime_open(&test, def);
        karstd_world *world = world_create(&test, "w");
        assert_memory_equal(&world->head, &head, sizeof head);
        dig(&test, world, 8 * turn, 0, 0);
        head = world->head;
        runtime_close(&test);
    }
    assert_int_equal(head.revision, 3);
    folder_remove(&parent);
}

static void opening_creates_only_what_it_is_told_to(void **state)
{
    (void)state;
    karstd_path parent = folder_create(), folder = karstd_path_in(parent.text, "new");
    karstd_runtime_def def = small_def();
    def.creates_folder = false;
    for (int i = 0; i < 2; i++) {
        def.folder = i ? parent.text : folder.text;
        assert_non_null(strstr(runtime_refusal(def).message, "no worlds.db"));
    }
    assert_int_equal(rmdir(parent.text), 0); /* So it is still empty. */

    for (int adds_demo = 0; adds_demo < 2; adds_demo++) {
        test_runtime test;
        def = small_def();
        def.adds_demo = adds_demo;
        runtime_open(&test, def);
        assert_int_equal(world_named(&test, KARSTD_DEMO_WORLD) != NULL, adds_demo);
        runtime_close(&test);
    }
}

static void a_setting_out_of_range_is_named(void **state)
{
    (void)state;
    karstd_runtime_def def = small_def();
    def.settings.view_tiles = 3;
    assert_string_equal(runtime_refusal(def).message,
                        "view_tiles must be from 1024 to 65536, not 3");
}

/* This is how release 0.1.0 locks a folder. It returns the descriptor, or -1. */
static int lock_as_released(const karstd_path *folder)
{
    int file = open(karstd_path_in(folder->text, "karstd.lock").text, O_RDWR | O_CREAT, 0666);
    assert_true(file >= 0);
    if (fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET}) == 0)
        return file;
    close(file);
    return -1;
}

static void a_folder_has_one_user_of_any_release(void **state)
{
    (void)state;
    karstd_path folder = folder_create();
    karstd_runtime_def def = small_def();
    def.folder = folder.text;
    int released = lock_as_released(&folder);
    assert_true(released >= 0);
    assert_int_equal(runtime_refusal(def).status, KARST_ERR_CONFLICT);
    close(released);

    test_runtime test;
    runtime_open(&test, def);
    char process[32];
    (void)snprintf(process, sizeof process, "(process %d)", (int)getpid());
    assert_non_null(strstr(runtime_refusal(def).message, process));
    /* The refused one has closed the same file, which must not have freed the folder. */
    assert_int_equal(runtime_refusal(def).status, KARST_ERR_CONFLICT);
    assert_int_equal(lock_as_released(&folder), -1);
    runtime_close(&test);

    runtime_open(&test, def);
    runtime_close(&test);
    folder_remove(&folder);
}

static void keep_entry(void *context, karstd_level level, const char *message)
{
    (void)snprintf(context, KARSTD_LOG_MESSAGE_SIZE, "%d %s", (int)level, message);
}

static void entries_go_to_the_runtimes_own_logger(void **state)
{
    (void)state;
    char entries[2][KARSTD_LOG_MESSAGE_SIZE] = {"", ""};
    for (int i = 0; i < 2; i++) {
        test_runtime test;
        karstd_runtime_def def = small_def();
        def.logger = (karstd_logger){keep_entry, entries[i], i ? KARSTD_WARNING : KARSTD_INFO};
        runtime_open(&test, def);
        world_create(&test, "w");
        runtime_close(&test);
    }
    assert_string_equal(entries[0], "2 created the world 'w'");
    assert_string_equal(entries[1], "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_runtimes_in_memory_share_nothing),
        cmocka_unit_test(workers_read_the_database_in_memory),
        cmocka_unit_test(a_folder_keeps_its_edits_however_it_is_closed),
        cmocka_unit_test(opening_creates_only_what_it_is_told_to),
        cmocka_unit_test(a_setting_out_of_range_is_named),
        cmocka_unit_test(a_folder_has_one_user_of_any_release),
        cmocka_unit_test(entries_go_to_the_runtimes_own_logger),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

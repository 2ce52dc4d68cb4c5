/* A program that keeps edit bricks itself, with public functions alone, agrees with a replica. */
#include "tests/support/edits.h"

#include <stdlib.h>

#include "core/karst_store.h"

enum {
    BRICKS_MAX = 1024
};

/* This store keeps each brick as it would come back from a disk. */
static struct {
    int32_t count;
    karst_brick_key keys[BRICKS_MAX];
    karst_edit_brick *bricks[BRICKS_MAX];
} kept;

static int32_t index_of(karst_brick_key key)
{
    int32_t i = 0;
    while (i < kept.count && memcmp(&kept.keys[i], &key, sizeof key) != 0)
        i++;
    return i;
}

static const karst_edit_brick *find(void *context, karst_brick_key key)
{
    (void)context;
    return kept.bricks[index_of(key)];
}

static void put(void *context, karst_brick_key key, const karst_edit_brick *brick)
{
    int32_t i = index_of(key);
    kept.count += i == kept.count;
    assert_true(kept.count < BRICKS_MAX);
    kept.keys[i] = key;
    free(kept.bricks[i]);
    kept.bricks[i] = NULL;
    if (!brick)
        return;
    karst_writer out = {malloc(karst_brick_size_max()), karst_brick_size_max(), 0};
    karst_brick_write(&out, context, brick);
    kept.bricks[i] = malloc(karst_brick_size_max());
    assert_null(karst_brick_read(karst_isa_best(), key, out.bytes, out.size - 1, kept.bricks[i]));
    const karst_edit_brick *read =
        karst_brick_read(karst_isa_best(), key, out.bytes, out.size, kept.bricks[i]);
    assert_int_equal(karst_brick_sum(read), karst_brick_sum(brick));
    assert_int_equal(karst_brick_size(read), karst_brick_size(brick));
    free(out.bytes);
}

static void a_store_gives_a_replicas_outcomes_digest_and_tiles(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_preset("surface", 1);
    karst_replica *replica = replica_of(terrain);
    void *memory = malloc(karst_scratch_size());
    karst_brick_store store = {sizeof store,
                               karst_scratch_init(memory, karst_scratch_size(), karst_isa_best()),
                               find, put};
    karst_outcome outcome;
    uint64_t random = 1, digest = 0;
    for (int32_t i = 0; i < 20; i++) {
        karst_stroke stroke = random_stroke(&random, (karst_point){2048, 2048, 0}, 10, 8);
        assert_int_equal(
            karst_store_bake(terrain->plan, best_scratch(), &store, &stroke, 1, 0, &outcome),
            KARST_OK);
        assert_memory_equal(&outcome, commit_stroke(replica, stroke, NULL), sizeof outcome);
    }
    const karst_stroke faulty[] = {sphere_stroke(KARST_FILL, 0, 0, 20, 4), {.op = 99}};
    assert_int_equal(
        karst_store_bake(terrain->plan, best_scratch(), &store, faulty, 2, 0, &outcome),
        KARST_ERR_BAD_REQUEST);

    for (int32_t i = 0; i < kept.count; i++)
        digest += karst_brick_sum(kept.bricks[i]);
    assert_int_equal(digest, karst_replica_digest(replica));
    karst_plan_view view;
    karst_tile_key tile = {0, 0, 0, 0};
    uint64_t edited = tile_sum(karst_plan_with_edits(terrain->plan, &store, &view), tile, 0);
    assert_int_equal(edited, tile_sum(karst_replica_plan(replica), tile, 0));
    assert_int_not_equal(edited,
                         tile_sum(karst_plan_with_edits(terrain->plan, NULL, &view), tile, 0));
    for (int32_t i = 0; i < kept.count; i++)
        free(kept.bricks[i]);
    karst_replica_free(replica);
    free(memory);
    free(terrain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_store_gives_a_replicas_outcomes_digest_and_tiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

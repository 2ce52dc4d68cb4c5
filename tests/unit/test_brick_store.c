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
    int32_t listed, unlisted;
    size_t written;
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

static void forget_kept(void)
{
    for (int32_t i = 0; i < kept.count; i++)
        free(kept.bricks[i]);
    memset(&kept, 0, sizeof kept);
}

static void put_copy(void *context, karst_brick_key key, const karst_edit_brick *brick)
{
    (void)context;
    int32_t i = index_of(key);
    kept.count += i == kept.count;
    assert_true(kept.count < BRICKS_MAX);
    kept.keys[i] = key;
    free(kept.bricks[i]);
    kept.bricks[i] =
        brick ? memcpy(malloc(karst_brick_size_max()), brick, karst_brick_size(brick)) : NULL;
    kept.unlisted += brick != NULL;
}

static void put(void *context, karst_brick_key key, const karst_edit_brick *brick)
{
    put_copy(NULL, key, brick);
    int32_t i = index_of(key);
    if (!brick)
        return;
    karst_writer out = {malloc(karst_brick_size_max()), karst_brick_size_max(), 0};
    karst_brick_write(&out, context, brick);
    assert_null(karst_brick_read(karst_isa_best(), key, out.bytes, out.size - 1, kept.bricks[i]));
    const karst_edit_brick *read =
        karst_brick_read(karst_isa_best(), key, out.bytes, out.size, kept.bricks[i]);
    assert_int_equal(karst_brick_sum(read), karst_brick_sum(brick));
    assert_int_equal(karst_brick_size(read), karst_brick_size(brick));
    kept.written += out.size;
    out.bytes[read->sum % out.size] ^= (uint8_t)(read->sum >> 56 | 1);
    void *memory = malloc(karst_brick_size_max());
    karst_brick_read(karst_isa_best(), key, out.bytes, out.size, memory);
    free(memory);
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
        karst_stroke2 stroke = random_stroke(&random, (karst_point){2048, 2048, 0}, 10, 8);
        assert_int_equal(karst_store_bake(terrain->plan, best_scratch(), &store, &stroke,
                                          sizeof stroke, 1, 0, &outcome),
                         KARST_OK);
        assert_memory_equal(&outcome, commit_stroke(replica, stroke, NULL), sizeof outcome);
    }
    const karst_stroke2 faulty[] = {sphere_stroke(KARST_FILL, 0, 0, 20, 4), {.op = 99}};
    assert_int_equal(karst_store_bake(terrain->plan, best_scratch(), &store, faulty, sizeof *faulty,
                                      2, 0, &outcome),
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
    forget_kept();
    karst_replica_free(replica);
    free(memory);
    free(terrain);
}

/* Every brick is read back in `put`. */
static void reshaped_bricks_are_small_and_come_back_alike_also_among_other_strokes(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_preset("noise", 1);
    void *memory = malloc(karst_scratch_size());
    uint64_t random = 5;
    for (int32_t round = 0; round < test_rounds(4); round++) {
        karst_isa isa =
            scratch_for(round % KARST_ISA_COUNT) ? round % KARST_ISA_COUNT : KARST_ISA_BASELINE;
        karst_brick_store store = {
            sizeof store, karst_scratch_init(memory, karst_scratch_size(), isa), find, put};
        karst_answer hit = {0};
        while (!hit.hit || hit.distance == 0) {
            karst_query ray = {
                random_place(&random, (karst_point){0}, 500), {0, 0, -1}, KARST_QUERY_RAY};
            karst_query_run(terrain->plan, best_scratch(), &ray, 1, &hit);
        }
        karst_stroke2 stroke = {hit.position, .op = KARST_SCULPT, .shape = KARST_SPHERE,
                                .radius = 8 * KARST_UNIT, .strength = KARST_UNIT};
        for (int32_t i = 0; i < 8; i++) {
            karst_outcome outcome;
            assert_int_equal(karst_store_bake(terrain->plan, best_scratch(), &store, &stroke,
                                              sizeof stroke, 1, 0, &outcome),
                             KARST_OK);
            if (i == 0)
                assert_in_range(kept.written, 2000, 16000);
            stroke = random_stroke2(&random, random_between(&random, 1, KARST_FLATTEN),
                                    random_place(&random, hit.position, 8), 10);
        }
        forget_kept();
    }
    free(memory);
    free(terrain);
}

/* ---- Listed strokes, and baking in parts ---- */

static int32_t always(void *context)
{
    (void)context;
    return 1;
}

/* It replays the stroke on the brick before, and then bytes that are cut short or altered. */
static void put_stroked(void *random, karst_brick_key key, const karst_edit_brick *brick,
                        const karst_stroke2 *stroke)
{
    uint8_t list[KARST_STROKE_BYTES_MAX];
    karst_writer out = {list, sizeof list, 0};
    uint32_t work = karst_brick_list_stroke(&out, key, stroke), replayed_work = 0;
    const karst_edit_brick *before = find(NULL, key);
    void *memory = malloc(karst_brick_size_max());
    if (before)
        memcpy(memory, before, karst_brick_size(before));
    karst_isa isa = kept.listed % 2 ? karst_isa_best() : KARST_ISA_BASELINE;
    const karst_edit_brick *replayed =
        karst_brick_replay(isa, key, before != NULL, list, out.size, memory, &replayed_work);
    assert_int_equal(karst_brick_sum(replayed), karst_brick_sum(brick));
    assert_int_equal(replayed_work, work);
    assert_null(karst_brick_replay(isa, key, 0, list, out.size - 1, memory, &work));
    list[random_between(random, 0, (int32_t)out.size - 1)] =
        (uint8_t)random_between(random, 0, 255);
    karst_brick_replay(isa, key, 0, list, out.size, memory, &work);
    free(memory);
    put_copy(NULL, key, brick);
    kept.unlisted--;
    kept.listed++;
}

/* It pauses wherever it can, and returns in how many parts the stroke was baked. */
static int32_t bake_in_parts(const karst_plan *plan, const karst_stroke2 *stroke, uint64_t *random,
                             karst_outcome *outcome)
{
    karst_brick_store store = {sizeof store, random, find, put_copy, NULL, always, put_stroked};
    karst_bake_progress progress = {always};
    int32_t parts = 0;
    for (; progress.strokes_done == 0; parts++)
        assert_int_equal(karst_store_bake_part(plan, best_scratch(), &store, stroke, sizeof *stroke,
                                               1, 0, outcome, &progress),
                         KARST_OK);
    return parts;
}

static void strokes_are_listed_unless_the_ground_holds_them_back(void **state)
{
    (void)state;
    uint64_t random = 2;
    karst_terrain *terrain = terrain_of_preset("surface", 1);
    for (int32_t round = 0; round < test_rounds(8); round++) {
        forget_kept();
        karst_replica *replica = replica_of(terrain);
        bool filters = round % 2;
        int64_t far = round % 4 == 2 ? (int64_t)(KARST_WORLD_EDGE - 4096) * KARST_UNIT : 0;
        for (int32_t i = 0; i < 12; i++) {
            karst_stroke2 stroke = random_stroke(&random, (karst_point){far, -far, 0}, 12, 2 + i);
            stroke.affects[0] = filters ? 1 << KARST_MATERIAL_SOIL : 0;
            if (stroke.shape == KARST_CAPSULE && i == 2)
                stroke.end.x += 400 * (int64_t)KARST_UNIT;
            karst_outcome outcome;
            bake_in_parts(terrain->plan, &stroke, &random, &outcome);
            assert_memory_equal(&outcome, commit_stroke(replica, stroke, NULL), sizeof outcome);
        }
        uint64_t digest = 0;
        for (int32_t i = 0; i < kept.count; i++)
            digest += karst_brick_sum(kept.bricks[i]);
        assert_int_equal(digest, karst_replica_digest(replica));
        assert_true(filters ? kept.unlisted > 0 : kept.listed > 0 && kept.unlisted == 0);
        karst_replica_free(replica);
    }
    forget_kept();
    free(terrain);
}

/* The two bake with different instruction sets, and the larger strokes have several parts. */
static void strokes_of_rules_2_bake_alike_in_parts_and_digs_and_fills_are_listed(void **state)
{
    (void)state;
    uint64_t random = 4;
    karst_terrain *terrain = terrain_of_preset("noise", 1);
    for (int32_t round = 0; round < test_rounds(4); round++) {
        forget_kept();
        karst_replica *replica = replica_of(terrain);
        karst_isa isa =
            scratch_for(round % KARST_ISA_COUNT) ? round % KARST_ISA_COUNT : KARST_ISA_BASELINE;
        int64_t far = round % 4 == 2 ? (int64_t)(KARST_WORLD_EDGE - 4096) * KARST_UNIT : 0;
        for (int32_t i = 0; i < 21; i++) {
            karst_point center = random_place(&random, (karst_point){far, -far, 0}, 8);
            karst_stroke2 stroke = random_stroke2(&random, 1 + i % KARST_FLATTEN, center, 12);
            if (i / KARST_FLATTEN == 1)
                stroke =
                    (karst_stroke2){center, karst_raised(center, 9000), stroke.op, KARST_CAPSULE,
                                    2000,   .strength = stroke.strength};
            karst_outcome in_parts, at_once;
            int32_t unlisted = kept.unlisted;
            bake_in_parts(terrain->plan, &stroke, &random, &in_parts);
            if (stroke.op <= KARST_FILL && !stroke.only && stroke.radius >= 2 * KARST_UNIT &&
                !stroke.height)
                assert_int_equal(kept.unlisted, unlisted);
            const uint8_t *bytes;
            size_t size;
            assert_int_equal(karst_replica_commit2(replica, scratch_for(isa), &stroke,
                                                   sizeof stroke, 1, &at_once, &bytes, &size),
                             KARST_OK);
            assert_memory_equal(&in_parts, &at_once, sizeof at_once);
        }
        uint64_t digest = 0;
        for (int32_t i = 0; i < kept.count; i++)
            digest += karst_brick_sum(kept.bricks[i]);
        assert_int_equal(digest, karst_replica_digest(replica));
        assert_true(kept.listed > 0);
        karst_replica_free(replica);
    }
    forget_kept();
    free(terrain);
}

/* Its box has over 8,000 cubes of 32 voxels, each of which would be a part twice over. */
static void a_diagonal_stroke_is_not_worked_through_its_whole_box(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_preset("depths", 1);
    karst_stroke2 thread = {{0, 0, -150000},
                            {147000, 147000, -3000},
                            KARST_FILL,
                            KARST_CAPSULE,
                            253,
                            .affects = {1 << KARST_MATERIAL_ROCK}};
    karst_outcome outcome;
    for (thread.rules = 1; thread.rules <= 2; thread.rules++) {
        assert_in_range(bake_in_parts(terrain->plan, &thread, &(uint64_t){3}, &outcome), 100, 2500);
        forget_kept();
    }
    thread.op = KARST_PAINT;
    thread.rules = 2;
    assert_in_range(bake_in_parts(terrain->plan, &thread, &(uint64_t){3}, &outcome), 50, 2500);
    forget_kept();
    free(terrain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_store_gives_a_replicas_outcomes_digest_and_tiles),
        cmocka_unit_test(reshaped_bricks_are_small_and_come_back_alike_also_among_other_strokes),
        cmocka_unit_test(strokes_are_listed_unless_the_ground_holds_them_back),
        cmocka_unit_test(strokes_of_rules_2_bake_alike_in_parts_and_digs_and_fills_are_listed),
        cmocka_unit_test(a_diagonal_stroke_is_not_worked_through_its_whole_box),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* A plan that needs more than its scratch holds gives an error, and writes nothing past the end. */
#include "tests/support/edits.h"

#include <stdlib.h>

#include "core/check/corpus.h"

enum {
    GUARD_BYTES = KARST_SCRATCH_STEP,
    GUARD = 0xa5
};

/* These are the stages that take both a plan and a scratch. */
static const karst_check_stage STAGES[] = {KARST_CHECK_DENSITY, KARST_CHECK_MATERIALS,
                                           KARST_CHECK_PACKED, KARST_CHECK_QUERIES,
                                           KARST_CHECK_PROPS};

/* The real arena is larger than this capacity, so a write past it lands in the guard. */
static karst_scratch *scratch_of(size_t capacity)
{
    karst_scratch *scratch = best_scratch();
    scratch->capacity = capacity;
    memset(scratch->arena + capacity, GUARD, GUARD_BYTES);
    return scratch;
}

static void assert_guard_is_intact(const karst_scratch *scratch)
{
    const uint8_t *guard = scratch->arena + scratch->capacity;
    assert_true(guard[0] == GUARD && memcmp(guard, guard + 1, GUARD_BYTES - 1) == 0);
}

static void every_stage_is_right_or_fails_at_any_capacity(void **state)
{
    (void)state;
    static karst_values values;
    int32_t failures[KARST_CHECK_STAGES] = {0}, successes = 0;
    uint64_t random = 1;
    void *memory = malloc(karst_check_size());
    karst_checker *checker;
    assert_int_equal(karst_checker_init(memory, karst_check_size(), karst_isa_best(), &checker),
                     KARST_OK);
    for (int32_t i = 0; i < karst_golden_count; i++) {
        const karst_golden *golden = &karst_goldens[i];
        checker->scratch = best_scratch();
        if (i == 0 || golden[-1].case_index != golden->case_index)
            assert_int_equal(karst_checker_load_case(checker, &karst_cases[golden->case_index]),
                             KARST_OK);
        for (int s = 0; s < KARST_COUNT_OF(STAGES); s++) {
            karst_check_stage stage = STAGES[s];
            karst_scratch *scratch =
                scratch_of(KARST_SCRATCH_STEP + (size_t)random_between(&random, 0, 1 << 20));
            checker->scratch = scratch;
            karst_status status = karst_checker_make(checker, golden->key, stage, &values);
            assert_guard_is_intact(scratch);
            if (status == KARST_OK)
                assert_int_equal(karst_values_hash(&values), golden->hashes[stage]);
            else
                assert_int_equal(status, KARST_ERR_NO_MEMORY);
            failures[stage] += status != KARST_OK;
            successes += status == KARST_OK;
        }
    }
    for (int s = 0; s < KARST_COUNT_OF(STAGES); s++)
        assert_true(failures[STAGES[s]] > 0);
    assert_true(successes > karst_golden_count);
    free(memory);
}

static void no_step_of_a_random_layout_takes_more_than_its_share(void **state)
{
    (void)state;
    uint64_t random = 2;
    for (int32_t round = 0; round < test_rounds(200); round++) {
        karst_terrain *terrain = terrain_of_layout(random_layout(&random), (uint64_t)round);
        karst_tile_key key = {random_between(&random, 0, 4), 0, 0, random_between(&random, -2, 1)};
        karst_scratch *scratch =
            scratch_of(KARST_SCRATCH_STEP + (size_t)random_between(&random, 0, 1 << 20));
        karst_packed packed;
        (void)karst_tile_pack(terrain->plan, scratch, key, KARST_NO_PROOFS, &packed);
        assert_guard_is_intact(scratch);
        free(terrain);
    }
}

static void audits_and_edits_fail_too_and_the_scratch_stays_good(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_preset("surface", 1);
    karst_scratch *scratch = scratch_of(KARST_SCRATCH_STEP);
    karst_tile_key key = {0, 0, 0, 3};
    karst_point place, line[] = {{0, 0, 0}, {KARST_UNIT, 0, 0}};
    assert_int_equal(karst_tile_prove(terrain->plan, scratch, key), KARST_TILE_UNKNOWN);
    assert_non_null(strstr(karst_audit_bounds(terrain->plan, scratch, key, &place), "scratch"));
    assert_non_null(
        strstr(karst_audit_route(terrain->plan, scratch, &(karst_route){0, "", line, 2}, &place),
               "scratch"));

    karst_replica *replica = replica_of(terrain);
    karst_stroke2 stroke = sphere_stroke(KARST_DIG, 0, 0, 0, 4);
    karst_outcome outcome;
    const uint8_t *edit;
    size_t size;
    assert_int_equal(
        karst_replica_commit2(replica, scratch, &stroke, sizeof stroke, 1, &outcome, &edit, &size),
        KARST_ERR_NO_MEMORY);
    assert_false(karst_replica_covers(replica, key));
    assert_int_equal(
        karst_replica_predict2(replica, scratch, 1, &stroke, sizeof stroke, 1, &outcome),
        KARST_ERR_NO_MEMORY);
    assert_guard_is_intact(scratch);

    scratch->capacity = KARST_ARENA_SIZE;
    assert_int_equal(karst_tile_prove(terrain->plan, scratch, key), KARST_TILE_AIR);
    assert_null(karst_audit_bounds(terrain->plan, scratch, key, &place));
    karst_replica_free(replica);
    free(terrain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_stage_is_right_or_fails_at_any_capacity),
        cmocka_unit_test(no_step_of_a_random_layout_takes_more_than_its_share),
        cmocka_unit_test(audits_and_edits_fail_too_and_the_scratch_stays_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

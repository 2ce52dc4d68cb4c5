/* These tests check replicas that follow an authority by its byte strings. */
#include "tests/support/edits.h"

#include <stdlib.h>

#include "core/brushes/stroke.h"

/* These are the tile at the origin, and the eight zones that hold it. */
static const karst_tile_key TILE = {0, 0, 0, 0};
static const karst_zone_key ZONES[] = {{0, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 1, 1, 0},
                                       {0, 0, 0, 1}, {0, 1, 0, 1}, {0, 0, 1, 1}, {0, 1, 1, 1}};

static struct {
    karst_terrain *terrain;
    karst_replica *host, *peer;
    karst_buffer edit, snapshot;
    uint64_t random;
} the;

static int set_up(void **state)
{
    (void)state;
    the.terrain = terrain_of_text(
        "{materials: [{name: soil, indestructible: true}], strates: [{archetype: surface}]}", 1);
    the.host = replica_of(the.terrain);
    the.peer = replica_of(the.terrain);
    the.random = 1;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    karst_replica_free(the.host);
    karst_replica_free(the.peer);
    karst_buffer_free(&the.edit);
    karst_buffer_free(&the.snapshot);
    free(the.terrain);
    return 0;
}

static void host_edits(void)
{
    karst_stroke2 stroke = random_stroke(&the.random, (karst_point){2048, 2048, 0}, 50, 14);
    stroke.affects[0] = (uint8_t)(random_between(&the.random, -4, 7) & 14);
    commit_stroke(the.host, stroke, &the.edit);
}

static karst_status peer_applies(uint64_t tag)
{
    return karst_replica_apply(the.peer, best_scratch(), the.edit.bytes, the.edit.size, tag, NULL);
}

static void host_snapshots(const karst_zone_key *zones)
{
    const uint8_t *bytes;
    size_t size;
    assert_int_equal(karst_replica_snapshot(the.host, best_scratch(), zones, 8, &bytes, &size),
                     KARST_OK);
    the.snapshot.size = 0;
    assert_true(karst_buffer_append(&the.snapshot, bytes, size));
}

static karst_status peer_loads(void)
{
    return karst_replica_load(the.peer, best_scratch(), the.snapshot.bytes, the.snapshot.size);
}

static bool tiles_agree(void)
{
    return tile_sum(karst_replica_plan(the.peer), TILE, 0) ==
           tile_sum(karst_replica_plan(the.host), TILE, 0);
}

static void follow(int32_t edits)
{
    for (int32_t i = 0; i < edits; i++) {
        host_edits();
        assert_int_equal(peer_applies(0), KARST_OK);
    }
    assert_true(tiles_agree());
    assert_int_not_equal(tile_sum(karst_replica_plan(the.peer), TILE, 0),
                         tile_sum(the.terrain->plan, TILE, 0));
}

static void a_late_joiner_reaches_the_same_digest_on_any_instruction_set(void **state)
{
    (void)state;
    for (int32_t i = 0; i < 30; i++)
        host_edits();
    assert_int_equal(peer_applies(0), KARST_ERR_CONFLICT);
    host_snapshots(NULL);
    assert_int_equal(peer_loads(), KARST_OK);
    follow(test_rounds(20));
    for (karst_isa isa = 0; isa < 4 * KARST_ISA_COUNT; isa++) {
        if (!karst_isa_available(isa / 4))
            continue;
        host_edits();
        assert_int_equal(karst_replica_apply(the.peer, scratch_for(isa / 4), the.edit.bytes,
                                             the.edit.size, 0, NULL),
                         KARST_OK);
    }
    assert_int_equal(karst_replica_digest(the.peer), karst_replica_digest(the.host));
}

static void a_few_zones_suffice_even_from_ahead(void **state)
{
    (void)state;
    karst_replica_reset(the.peer, 0);
    assert_false(karst_replica_covers(the.peer, TILE));
    commit_stroke(
        the.host,
        (karst_stroke2){
            .op = KARST_SCULPT, .shape = KARST_SPHERE, .rules = 1, .radius = 3000, .strength = 700},
        &the.edit);
    host_snapshots(ZONES);
    assert_int_equal(peer_loads(), KARST_OK);
    assert_false(karst_replica_covers(the.peer, TILE));
    assert_int_equal(peer_applies(0), KARST_OK);
    assert_true(karst_replica_covers(the.peer, TILE) && tiles_agree());
    follow(test_rounds(60));
    assert_false(karst_replica_holds(the.peer, (karst_zone_key){0, -1, 0, 0}));
    assert_int_equal(peer_loads(), KARST_ERR_CONFLICT);
}

static void drift_is_noticed_and_mended_by_a_snapshot(void **state)
{
    (void)state;
    commit_stroke(the.peer, sphere_stroke(KARST_FILL, 0, 0, 30, 5), NULL);
    const uint8_t *bytes;
    size_t size;
    karst_replica_snapshot(the.peer, best_scratch(), ZONES, 8, &bytes, &size);
    assert_true(karst_buffer_append(&the.snapshot, bytes, size));
    commit_stroke(the.host, sphere_stroke(KARST_FILL, 0, 0, 30, 6), NULL);
    commit_stroke(the.host, sphere_stroke(KARST_DIG, 0, 0, 30, 3), &the.edit);
    assert_int_equal(peer_applies(0), KARST_ERR_DIVERGED);

    karst_replica_reset(the.peer, 1);
    assert_int_equal(peer_loads(), KARST_OK);
    assert_int_equal(peer_applies(0), KARST_ERR_DIVERGED);
    assert_false(karst_replica_covers(the.peer, TILE));
    host_snapshots(ZONES);
    assert_int_equal(peer_loads(), KARST_OK);
    follow(10);
}

static karst_stroke2 nth_sculpt(int number, int32_t strength)
{
    return (karst_stroke2){{1024 + 400 * number, 2048, 0},
                           .op = KARST_SCULPT,
                           .shape = KARST_SPHERE,
                           .rules = 1,
                           .radius = 2500,
                           .strength = strength};
}

/* Sculpting adds up, so an edit that showed twice or not at all would be seen. */
static void a_queue_of_predictions_shows_the_same_as_it_is_confirmed(void **state)
{
    (void)state;
    enum {
        COUNT = 6,
        ALTERED = 4 /* The host makes another edit of this one. */
    };
    karst_buffer edits[COUNT] = {{0}};
    for (int i = 0; i < COUNT; i++) {
        karst_stroke2 own = nth_sculpt(i, 100);
        assert_int_equal(karst_replica_predict2(the.peer, best_scratch(), (uint64_t)i + 1, &own,
                                                sizeof own, 1, NULL),
                         KARST_OK);
        commit_stroke(the.host, nth_sculpt(i, i == ALTERED ? -300 : 100), &edits[i]);
    }
    /* Until the altered edit comes, the peer is to agree with a host that altered none. */
    karst_replica *host = the.host;
    the.host = replica_of(the.terrain);
    for (int i = 0; i < COUNT; i++)
        commit_stroke(the.host, nth_sculpt(i, 100), &the.edit);
    for (int i = 0; i < COUNT; i++) {
        if (i == ALTERED) {
            karst_replica_free(the.host);
            the.host = host;
        }
        assert_int_equal(karst_replica_apply(the.peer, best_scratch(), edits[i].bytes,
                                             edits[i].size, (uint64_t)i + 1, NULL),
                         KARST_OK);
        assert_true(tiles_agree());
        karst_buffer_free(&edits[i]);
    }
}

static void predictions_show_until_confirmed_or_refused(void **state)
{
    (void)state;
    karst_stroke2 mine = {{2048, 2048, 0}, .op = KARST_SCULPT, .shape = KARST_SPHERE,
                          .rules = 1,      .radius = 2500,     .strength = 600};
    karst_stroke2 refused = sphere_stroke(KARST_FILL, 20, 20, 20, 5);
    assert_int_equal(
        karst_replica_predict2(the.peer, best_scratch(), 1, &mine, sizeof mine, 1, NULL), KARST_OK);
    assert_int_equal(
        karst_replica_predict2(the.peer, best_scratch(), 2, &refused, sizeof refused, 1, NULL),
        KARST_OK);
    assert_false(tiles_agree());
    commit_stroke(the.host, sphere_stroke(KARST_DIG, 8, 8, 0, 5), &the.edit);
    assert_int_equal(peer_applies(0), KARST_OK);
    assert_int_equal(karst_replica_settle(the.peer, best_scratch(), 2), KARST_OK);
    commit_stroke(the.host, mine, &the.edit);
    assert_true(tiles_agree());
    assert_int_not_equal(karst_replica_digest(the.peer), karst_replica_digest(the.host));
    assert_int_equal(peer_applies(1), KARST_OK);
    assert_true(tiles_agree());
}

static void damaged_bytes_never_pass_for_good_ones(void **state)
{
    (void)state;
    follow(25);
    host_snapshots(ZONES);
    for (int32_t round = 0; round < test_rounds(60); round++) {
        uint8_t *byte =
            &the.snapshot.bytes[random_between(&the.random, 11, (int32_t)the.snapshot.size - 60)];
        *byte ^= 4;
        assert_int_equal(peer_loads(), KARST_ERR_BAD_REQUEST);
        *byte ^= 4;
    }
    host_edits();
    size_t whole = the.edit.size;
    for (the.edit.size = 0; the.edit.size < 24; the.edit.size++)
        assert_int_equal(peer_applies(0), KARST_ERR_BAD_REQUEST);
    the.edit.size = whole;
    assert_int_equal(peer_applies(0), KARST_OK);
    assert_true(tiles_agree());
}

static void a_snapshot_of_other_terrain_is_refused(void **state)
{
    (void)state;
    karst_terrain *others[] = {
        karst_terrain_new(2, the.terrain->recipe, the.terrain->recipe_size, &(karst_problem){0}),
        terrain_of_text("{strates: [{archetype: surface}]}", 1)};
    follow(10);
    for (int i = 0; i < 4; i++) {
        karst_replica *other = replica_of(others[i / 2]);
        host_snapshots(i % 2 ? ZONES : NULL);
        assert_int_equal(
            karst_replica_load(other, best_scratch(), the.snapshot.bytes, the.snapshot.size),
            KARST_ERR_DIVERGED);
        assert_true(karst_replica_revision(other) == 0 && karst_replica_digest(other) == 0);
        karst_replica_free(other);
    }
    free(others[0]);
    free(others[1]);
}

static void a_snapshot_of_version_1_loads(void **state)
{
    (void)state;
    for (int32_t i = 0; i < 10; i++)
        host_edits();
    host_snapshots(NULL);
    uint8_t *old = the.snapshot.bytes + 8; /* It is the same without the terrain's sum. */
    *old = 1;
    assert_int_equal(karst_replica_load(the.peer, best_scratch(), old, the.snapshot.size - 8),
                     KARST_OK);
    follow(5);
    *old = 3;
    assert_int_equal(karst_replica_load(the.peer, best_scratch(), old, the.snapshot.size - 8),
                     KARST_ERR_VERSION);
}

static void running_out_of_memory_forgets_zones_rather_than_edits(void **state)
{
    (void)state;
    for (int64_t allowed = 0; allowed < 12; allowed++) {
        host_snapshots(NULL);
        assert_int_equal(peer_loads(), KARST_OK);
        commit_stroke(the.host, sphere_stroke(KARST_FILL, 9 * allowed, 0, 40, 6), &the.edit);
        allocations_left = allowed;
        assert_int_equal(peer_applies(0), KARST_ERR_NO_MEMORY);
        assert_false(karst_replica_covers(the.peer, TILE));
        assert_int_equal(karst_replica_revision(the.peer), karst_replica_revision(the.host));
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

/* ---- Rules 2 ---- */

static void expect_held_zones_agree(void)
{
    for (int32_t i = 0; i < 4 * 8 * KARST_ZONE_BRICKS; i++) {
        karst_zone_key zone = ZONES[i / KARST_ZONE_BRICKS % 8];
        zone.lod = i / KARST_ZONE_BRICKS / 8;
        karst_brick_key key = karst_brick_in(zone, i % KARST_ZONE_BRICKS);
        if (karst_replica_holds(the.peer, zone))
            assert_int_equal(karst_brick_sum(karst_replica_brick(the.peer, key)),
                             karst_brick_sum(karst_replica_brick(the.host, key)));
    }
}

/* The strokes lie around the corner that eight zones of LOD 0 share. */
static karst_stroke2 stroke_at_the_corner(karst_stroke_op op)
{
    return random_stroke2(&the.random, op, random_place(&the.random, place_at(24, 24, 0), 10), 20);
}

static void a_replica_with_some_zones_drops_those_that_it_cannot_compute(void **state)
{
    (void)state;
    int32_t drops = 0;
    for (int32_t round = 0; round < test_rounds(40); round++) {
        karst_zone_key zones[8];
        for (int32_t i = 0; i < 8; i++) {
            zones[i] = ZONES[random_between(&the.random, 0, 3)];
            zones[i].lod = random_between(&the.random, round % 2, 3);
        }
        karst_replica_reset(the.peer, karst_replica_revision(the.host));
        host_snapshots(zones);
        assert_int_equal(peer_loads(), KARST_OK);
        for (int32_t i = 0; i < 3; i++) {
            karst_stroke2 stroke = stroke_at_the_corner(0);
            commit_stroke(the.host, stroke, &the.edit);
            karst_status status = peer_applies(0);
            assert_true(status == KARST_OK ||
                        (status == KARST_ERR_DIVERGED &&
                         (karst_stroke_reads_ground(&stroke) || karst_stroke_is_thin(&stroke))));
            drops += status != KARST_OK;
            expect_held_zones_agree();
        }
    }
    assert_true(drops > 5);
}

static void a_whole_replica_predicts_and_follows_rules_2(void **state)
{
    (void)state;
    for (uint64_t tag = 1; tag <= 28; tag++) {
        karst_stroke2 stroke = stroke_at_the_corner(1 + (int32_t)tag % KARST_FLATTEN);
        karst_outcome predicted;
        assert_int_equal(karst_replica_predict2(the.peer, best_scratch(), tag, &stroke,
                                                sizeof stroke, 1, &predicted),
                         KARST_OK);
        assert_memory_equal(commit_stroke(the.host, stroke, &the.edit), &predicted,
                            sizeof predicted);
        expect_held_zones_agree();
        assert_int_equal(peer_applies(tag), KARST_OK);
    }
    assert_int_equal(karst_replica_digest(the.peer), karst_replica_digest(the.host));
}

static void an_edit_without_its_strokes_drops_only_the_zones_that_it_changed(void **state)
{
    (void)state;
    karst_replica_reset(the.peer, 0);
    host_snapshots(ZONES);
    assert_int_equal(peer_loads(), KARST_OK);
    for (uint32_t rules = 1; rules <= 2; rules++) {
        karst_stroke2 stroke = sphere_stroke(KARST_FILL, 0, 0, 50 + rules, 4);
        stroke.rules = rules;
        commit_stroke(the.host, stroke, &the.edit);
        assert_int_equal(the.edit.bytes[0], rules);
        uint8_t bytes[1024];
        karst_writer out = {bytes, sizeof bytes, 0};
        assert_int_equal(karst_edit_write_version1(&out, the.edit.bytes, 5), KARST_ERR_BAD_REQUEST);
        assert_int_equal(karst_edit_write_version1(&out, the.edit.bytes, the.edit.size), KARST_OK);
        assert_int_equal(bytes[0], 1);
        assert_int_equal(karst_replica_apply(the.peer, best_scratch(), bytes, out.size, 0, NULL),
                         rules == 1 ? KARST_OK : KARST_ERR_DIVERGED);
    }
    for (int32_t i = 0; i < 8; i++)
        assert_int_equal(karst_replica_holds(the.peer, ZONES[i]), i != 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_late_joiner_reaches_the_same_digest_on_any_instruction_set),
        TEST(a_few_zones_suffice_even_from_ahead),
        TEST(drift_is_noticed_and_mended_by_a_snapshot),
        TEST(a_queue_of_predictions_shows_the_same_as_it_is_confirmed),
        TEST(predictions_show_until_confirmed_or_refused),
        TEST(damaged_bytes_never_pass_for_good_ones),
        TEST(a_snapshot_of_other_terrain_is_refused),
        TEST(a_snapshot_of_version_1_loads),
        TEST(running_out_of_memory_forgets_zones_rather_than_edits),
        TEST(a_replica_with_some_zones_drops_those_that_it_cannot_compute),
        TEST(a_whole_replica_predicts_and_follows_rules_2),
        TEST(an_edit_without_its_strokes_drops_only_the_zones_that_it_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

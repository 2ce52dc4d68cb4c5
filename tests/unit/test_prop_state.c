/* Strokes of rules 2 remove props for good, report them once, and keep the others on the ground. */
#include "tests/support/edits.h"

#include <stdlib.h>
#include <string.h>

#include "core/karst_store.h"

enum {
    PROPS_MAX = 2048
};

/* Ferns and moss share a spacing, so that some of them share an edge. */
static const char CAVES[] = "strates:\n"
                            "- archetype: noise\n"
                            "  wavelength: 32\n"
                            "  props:\n"
                            "  - {name: fern, spacing: 8, density: 1, max_slope: 60}\n"
                            "  - {name: moss, spacing: 8, density: 1, max_slope: 60}\n"
                            "  - {name: vine, on: ceiling, spacing: 8, max_slope: 60}\n"
                            "  - {name: shelf, on: wall, spacing: 8}\n";

static const char MEADOW[] =
    "{top: 128, endless: true, strates: [{archetype: surface, elevation: 0, mountains: 0,"
    " detail: 0, water: 0, landing: 0, passage: none, props: [{name: oak, spacing: 16}]}]}";

static const karst_region REGION = {{-30, 970, -70}, {80, 1080, 40}};
static const karst_point MIDDLE = {24 * KARST_UNIT, 1024 * KARST_UNIT, -16 * KARST_UNIT};

typedef struct prop_list {
    uint32_t count;
    karst_prop at[PROPS_MAX];
} prop_list;

static void list_props(const karst_plan *plan, karst_region region, prop_list *list)
{
    assert_int_equal(karst_props(plan, best_scratch(), &region, list->at, PROPS_MAX, &list->count),
                     KARST_OK);
    assert_in_range(list->count, 0, PROPS_MAX);
}

static const karst_prop *find(const prop_list *list, uint64_t id)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (list->at[i].id == id)
            return &list->at[i];
    return NULL;
}

/* The result lives until the next call. */
static const karst_prop *standing(const karst_replica *replica, uint64_t id)
{
    static prop_list list;
    list_props(karst_replica_plan(replica), REGION, &list);
    return find(&list, id);
}

static karst_prop prop_near_middle(const karst_terrain *terrain)
{
    static prop_list list;
    list_props(terrain->plan, (karst_region){{0, 1000, -40}, {50, 1050, 10}}, &list);
    assert_true(list.count > 0);
    return list.at[list.count / 2];
}

static karst_stroke2 stroke_at(karst_stroke_op op, karst_point center, int32_t radius)
{
    return (karst_stroke2){center, .op = op, .shape = KARST_SPHERE, .radius = radius * KARST_UNIT,
                           .rules = 2};
}

/* It returns how many props the stroke removed. */
static uint32_t removed_by(karst_replica *replica, karst_stroke2 stroke)
{
    uint32_t count;
    commit_stroke(replica, stroke, NULL);
    karst_replica_removed_props(replica, &count);
    return count;
}

static void expect_on_mesh(const karst_plan *plan, const karst_prop *prop)
{
    karst_point at = prop->position;
    karst_tile_key key = {0, (int32_t)(at.x >> 13), (int32_t)(at.y >> 13), (int32_t)(at.z >> 13)};
    const uint16_t place[3] = {at.x & 8191, at.y & 8191, at.z & 8191};
    karst_packed packed;
    karst_mesh mesh;
    karst_tile_pack(plan, best_scratch(), key, 0, &packed);
    karst_tile_mesh(best_scratch(), packed.bytes, packed.size, 0, &mesh);
    size_t v = 0;
    while (v < mesh.vertex_count && memcmp(&mesh.positions[3 * v], place, sizeof place) != 0)
        v++;
    assert_true(v < mesh.vertex_count);
}

static void a_dug_prop_is_reported_once_and_only_restoring_brings_it_back(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(MEADOW, 1);
    karst_replica *replica = replica_of(terrain);
    karst_prop oak = prop_near_middle(terrain);
    uint32_t count;
    assert_int_equal(removed_by(replica, stroke_at(KARST_DIG, oak.position, 3)), 1);
    assert_memory_equal(karst_replica_removed_props(replica, &count), &oak, sizeof oak);
    assert_int_equal(removed_by(replica, stroke_at(KARST_DIG, oak.position, 4)), 0);

    /* Taking the ground back under rules 1 is the most exact refill that there is. */
    karst_stroke2 restore = stroke_at(KARST_RESTORE, oak.position, 16);
    restore.rules = 1;
    commit_stroke(replica, restore, NULL);
    assert_null(standing(replica, oak.id));
    restore.rules = 2;
    assert_true(commit_stroke(replica, restore, NULL)->has_changed);
    assert_memory_equal(standing(replica, oak.id), &oak, sizeof oak);
    karst_zone_key zone = karst_zone_at(oak.position, 0);
    zone.lod = KARST_PROP_LAYER;
    for (int32_t slot = 0; slot < KARST_ZONE_BRICKS; slot++)
        assert_null(karst_replica_brick(replica, karst_brick_in(zone, slot)));
    karst_replica_free(replica);
    free(terrain);
}

static void a_prop_that_rules_1_dug_away_is_not_reported_later_and_does_not_return(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(MEADOW, 1);
    karst_replica *replica = replica_of(terrain);
    karst_prop oak = prop_near_middle(terrain);
    karst_stroke2 old = stroke_at(KARST_DIG, oak.position, 3);
    old.rules = 1;
    assert_int_equal(removed_by(replica, old), 0);
    karst_stroke2 refill = {oak.position, .op = KARST_FILL, .shape = KARST_BOX,
                            .size = {8 * KARST_UNIT, 8 * KARST_UNIT, 8 * KARST_UNIT}, .rules = 2};
    refill.center.z -= 4 * KARST_UNIT;
    assert_int_equal(removed_by(replica, refill), 0);
    assert_null(standing(replica, oak.id));
    old.op = KARST_RESTORE;
    old.radius = 16 * KARST_UNIT;
    commit_stroke(replica, old, NULL);
    assert_null(standing(replica, oak.id));
    karst_replica_free(replica);
    free(terrain);
}

static void a_prop_follows_sculpted_ground_as_far_as_its_drift(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(MEADOW, 1);
    karst_prop oak = prop_near_middle(terrain);
    for (int32_t sign = -1; sign <= 1; sign += 2) {
        karst_replica *replica = replica_of(terrain);
        const karst_prop *now = &oak;
        int64_t moved = 0;
        for (int strokes = 0; now; strokes++) {
            assert_true(strokes < 40);
            expect_on_mesh(karst_replica_plan(replica), now);
            moved = sign * (now->position.z - oak.position.z);
            karst_stroke2 sculpt = stroke_at(KARST_SCULPT, now->position, 10);
            sculpt.strength = sign * 200;
            commit_stroke(replica, sculpt, NULL);
            now = standing(replica, oak.id);
        }
        assert_in_range(moved, (KARST_PROP_DRIFT - 1) * KARST_UNIT,
                        (KARST_PROP_DRIFT + 1) * KARST_UNIT);
        uint32_t count;
        assert_int_equal(karst_replica_removed_props(replica, &count)->id, oak.id);
        karst_replica_free(replica);
    }
    free(terrain);
}

static void clearing_by_id_takes_one_of_two_props_on_an_edge(void **state)
{
    (void)state;
    static prop_list all, left;
    karst_terrain *terrain = terrain_of_text(CAVES, 1);
    karst_replica *replica = replica_of(terrain);
    list_props(terrain->plan, REGION, &all);
    const karst_prop *twin = all.at;
    for (uint32_t i = 0; i < all.count; i++)
        for (uint32_t k = 0; k < i; k++)
            if (memcmp(&all.at[i].position, &all.at[k].position, sizeof(karst_point)) == 0)
                twin = &all.at[i];
    assert_true(twin > all.at);
    karst_stroke2 clear = stroke_at(KARST_CLEAR, twin->position, 1);
    clear.prop = twin->id;
    karst_stroke2 astray = clear;
    astray.center.z += 3 * KARST_UNIT;
    assert_false(commit_stroke(replica, astray, NULL)->has_changed);
    assert_int_equal(removed_by(replica, clear), 1);
    assert_false(commit_stroke(replica, clear, NULL)->has_changed);
    list_props(karst_replica_plan(replica), REGION, &left);
    assert_int_equal(left.count, all.count - 1);
    assert_null(find(&left, twin->id));
    karst_replica_free(replica);
    free(terrain);
}

static karst_stroke2 any_stroke(uint64_t *random)
{
    karst_stroke2 stroke = random_stroke(random, MIDDLE, 20, 9);
    stroke.rules = 2;
    if (stroke.op == KARST_RESTORE)
        stroke.op = KARST_CLEAR;
    if (stroke.op == KARST_PAINT) {
        const karst_stroke_op gentle[] = {KARST_SCULPT, KARST_SMOOTH, KARST_FLATTEN};
        stroke.op = gentle[random_between(random, 0, 2)];
        stroke.material = 0;
        stroke.strength = random_between(random, 1, KARST_UNIT);
    }
    return stroke;
}

static void every_prop_stays_on_the_ground_or_is_reported_and_never_returns(void **state)
{
    (void)state;
    static prop_list before, after, half;
    karst_terrain *terrain = terrain_of_text(CAVES, 3);
    karst_replica *replica = replica_of(terrain);
    const karst_plan *plan = karst_replica_plan(replica);
    uint64_t random = 1;
    uint32_t all_removed = 0, all_moved = 0, count;
    list_props(plan, REGION, &before);
    for (int32_t round = 0; round < test_rounds(64); round++, before = after) {
        commit_stroke(replica, any_stroke(&random), NULL);
        const karst_prop *removed = karst_replica_removed_props(replica, &count);
        list_props(plan, REGION, &after);
        assert_int_equal(after.count + count, before.count);
        for (uint32_t i = 0; i < count; i++)
            assert_true(find(&before, removed[i].id) && !find(&after, removed[i].id));
        for (const karst_prop *prop = after.at; prop < after.at + after.count; prop++) {
            assert_non_null(find(&before, prop->id));
            if (memcmp(prop, find(&before, prop->id), sizeof *prop) != 0) {
                expect_on_mesh(plan, prop);
                all_moved++;
            }
        }
        all_removed += count;
        karst_region halves[2] = {REGION, REGION};
        int axis = round % 3;
        halves[0].high[axis] =
            (int32_t)(karst_component(MIDDLE, axis) >> 8) + random_between(&random, -14, 14);
        halves[1].low[axis] = halves[0].high[axis] + 1;
        list_props(plan, halves[0], &half);
        count = half.count;
        list_props(plan, halves[1], &half);
        assert_int_equal(count + half.count, after.count);
    }
    assert_in_range(all_removed, 10, PROPS_MAX);
    assert_in_range(all_moved, 10, UINT32_MAX);
    karst_replica_free(replica);
    free(terrain);
}

static void load_zone(karst_replica *follower, karst_replica *source, karst_zone_key zone)
{
    const uint8_t *bytes;
    size_t size;
    assert_int_equal(karst_replica_snapshot(source, best_scratch(), &zone, 1, &bytes, &size),
                     KARST_OK);
    assert_int_equal(karst_replica_load(follower, best_scratch(), bytes, size), KARST_OK);
}

/* The strokes lie across the zone's border, so the follower lacks some of their ground. */
static void a_replica_of_one_zone_has_its_props_and_a_snapshot_has_them_all(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(CAVES, 3);
    karst_replica *source = replica_of(terrain), *follower = replica_of(terrain);
    karst_zone_key zone = karst_zone_at(MIDDLE, 0), props = zone;
    props.lod = KARST_PROP_LAYER;
    karst_replica_reset(follower, 0);
    karst_buffer edit = {0};
    uint64_t random = 2, any = 0;
    for (int32_t round = 0; round < test_rounds(40); round++) {
        if (!karst_replica_holds(follower, zone))
            load_zone(follower, source, zone);
        commit_stroke(source, any_stroke(&random), &edit);
        karst_status status =
            karst_replica_apply(follower, best_scratch(), edit.bytes, edit.size, 0, NULL);
        assert_int_equal(status,
                         karst_replica_holds(follower, props) ? KARST_OK : KARST_ERR_DIVERGED);
        for (int32_t slot = 0; status == KARST_OK && slot < KARST_ZONE_BRICKS; slot++) {
            uint64_t sum =
                karst_brick_sum(karst_replica_brick(source, karst_brick_in(props, slot)));
            assert_int_equal(
                karst_brick_sum(karst_replica_brick(follower, karst_brick_in(props, slot))), sum);
            any |= sum;
        }
    }
    assert_true(any != 0);
    const uint8_t *bytes;
    size_t size;
    assert_int_equal(karst_replica_snapshot(source, best_scratch(), NULL, 0, &bytes, &size),
                     KARST_OK);
    assert_int_equal(karst_replica_load(follower, best_scratch(), bytes, size), KARST_OK);
    assert_int_equal(karst_replica_digest(follower), karst_replica_digest(source));
    karst_buffer_free(&edit);
    karst_replica_free(follower);
    karst_replica_free(source);
    free(terrain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dug_prop_is_reported_once_and_only_restoring_brings_it_back),
        cmocka_unit_test(a_prop_that_rules_1_dug_away_is_not_reported_later_and_does_not_return),
        cmocka_unit_test(a_prop_follows_sculpted_ground_as_far_as_its_drift),
        cmocka_unit_test(clearing_by_id_takes_one_of_two_props_on_an_edge),
        cmocka_unit_test(every_prop_stays_on_the_ground_or_is_reported_and_never_returns),
        cmocka_unit_test(a_replica_of_one_zone_has_its_props_and_a_snapshot_has_them_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* These tests check the field as a whole: proofs, independence of order, and the world's edges. */
#include "tests/support/world.h"

#include <stdlib.h>
#include <string.h>

#include "core/field/field.h"
#include "core/karst_water.h"

static karst_terrain *random_terrain(uint64_t *random)
{
    const karst_layout *layout = random_layout(random);
    return terrain_of_layout(layout, random_bits(random));
}

static karst_tile_key random_tile(uint64_t *random)
{
    karst_tile_key key = {.lod = karst_max(random_between(random, -8, KARST_LOD_MAX), 0)};
    int32_t reach = random_between(random, 0, 1) ? 8 : karst_tile_limit(key.lod);
    key.x = random_between(random, -reach, reach - 1);
    key.y = random_between(random, -reach, reach - 1);
    key.z = (random_between(random, -20, 16) >> key.lod) + random_between(random, -1, 1);
    return key;
}

/* These are hashes of all that the core makes of a tile. */
typedef struct digest {
    uint8_t packed[KARST_HASH_SIZE], density[KARST_HASH_SIZE], materials[KARST_HASH_SIZE];
} digest;

static digest digest_tile(const karst_plan *plan, karst_scratch *scratch, karst_tile_key key,
                          uint32_t flags)
{
    static int16_t density[KARST_BRICK_SAMPLES];
    static uint8_t materials[KARST_BRICK_SAMPLES];
    digest hashes;
    karst_packed packed;
    karst_tile_state state = KARST_TILE_UNKNOWN;
    assert_int_equal(karst_tile_pack(plan, scratch, key, flags, &packed), KARST_OK);
    karst_hash(packed.bytes, packed.size, hashes.packed);
    assert_int_equal(karst_tile_density(plan, scratch, key, flags, density), KARST_OK);
    karst_hash(density, sizeof density, hashes.density);
    assert_int_equal(karst_tile_materials(plan, scratch, key, flags, materials, &state), KARST_OK);
    karst_hash(materials, sizeof materials, hashes.materials);
    return hashes;
}

static bool proofs_change(const karst_plan *plan, karst_tile_key key)
{
    digest skipping = digest_tile(plan, best_scratch(), key, 0);
    digest sampling = digest_tile(plan, best_scratch(), key, KARST_NO_PROOFS);
    return memcmp(&skipping, &sampling, sizeof skipping) != 0;
}

static void proofs_change_no_byte(void **state)
{
    (void)state;
    uint64_t random = 1;
    int32_t proven = 0;
    for (int32_t round = 0; round < test_rounds(60); round++) {
        karst_terrain *terrain = random_terrain(&random);
        for (int32_t i = 0; i < 6; i++) {
            karst_tile_key key = random_tile(&random);
            assert_false(proofs_change(terrain->plan, key));
            proven += karst_tile_prove(terrain->plan, best_scratch(), key) != KARST_TILE_UNKNOWN;
        }
        free(terrain);
    }
    assert_true(proven > 60);
}

static const karst_op *honest;

static void shrunken_bound(const void *state, karst_canvas *canvas)
{
    honest->bound(state, canvas);
    int32_t third = (canvas->bound.high - canvas->bound.low) / 3;
    canvas->bound = (karst_interval){canvas->bound.low + third, canvas->bound.high - third};
}

static void a_shrunken_bound_is_caught(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_preset("surface", 1);
    karst_stage *archetype = &terrain->plan->strates[0].stages[0];
    honest = archetype->op;
    karst_op cheat = *honest;
    cheat.bound = shrunken_bound;
    archetype->op = &cheat;
    bool caught = false;
    for (int32_t i = 0; i < 200 && !caught; i++)
        caught = proofs_change(terrain->plan, (karst_tile_key){0, i / 2, 0, -(i % 2)});
    assert_true(caught);
    free(terrain);
}

static void a_tile_does_not_depend_on_what_the_scratch_held(void **state)
{
    (void)state;
    uint64_t random = 3;
    for (int32_t round = 0; round < test_rounds(24); round++) {
        karst_terrain *terrain = random_terrain(&random);
        karst_tile_key key = random_tile(&random);
        digest first = digest_tile(terrain->plan, best_scratch(), key, 0);
        for (karst_isa isa = 0; isa < KARST_ISA_COUNT; isa++) {
            karst_scratch *scratch = scratch_for(isa);
            if (!scratch)
                continue;
            memset(scratch->arena, 0x7f + round + isa, KARST_ARENA_SIZE);
            digest again = digest_tile(terrain->plan, scratch, key, 0);
            assert_memory_equal(&again, &first, sizeof first);
        }
        free(terrain);
    }
}

static void each_column_is_computed_once_per_tile(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text("strates: [{archetype: surface, sky_cap: true}]", 1);
    for (int32_t lod = 0; lod < 6; lod++) {
        karst_scratch *scratch = best_scratch();
        karst_packed packed;
        karst_tile_pack(terrain->plan, scratch, (karst_tile_key){lod, 1, 2, 0}, KARST_NO_PROOFS,
                        &packed);
        /* These are the brick's 35 columns each way, and one more on each side for their slopes. */
        assert_int_equal(scratch->columns_computed, 37 * 37);
    }
    free(terrain);
}

static int32_t stop_when_spent(void *steps)
{
    return --*(int32_t *)steps < 0;
}

static void a_stack_shares_its_columns_and_keeps_its_bytes(void **state)
{
    (void)state;
    static const char *const presets[] = {"surface", "depths", "mountains", "volcano", "canyon"};
    for (int32_t round = 0; round < test_rounds(25); round++) {
        karst_terrain *terrain = terrain_of_preset(presets[round % 5], (uint64_t)round);
        karst_tile_key key = {round % 4, round % 3, round / 5};
        digest alone[4];
        for (key.z = -2; key.z < 2; key.z++)
            alone[key.z + 2] = digest_tile(terrain->plan, best_scratch(), key, KARST_NO_PROOFS);
        karst_scratch *scratch = best_scratch();
        karst_scratch_share_columns(scratch, (uint64_t)round + 1);
        /* Neither another place nor a call that was stopped leaves columns for this stack. */
        karst_packed packed;
        karst_tile_pack(terrain->plan, scratch, (karst_tile_key){key.lod, key.x + 1, key.y},
                        KARST_NO_PROOFS, &packed);
        int32_t steps = round / 5 % 5;
        karst_scratch_set_stop(scratch, stop_when_spent, &steps);
        karst_tile_pack(terrain->plan, scratch, key, KARST_NO_PROOFS, &packed);
        karst_scratch_set_stop(scratch, NULL, NULL);
        for (key.z = -2; key.z < 2; key.z++) {
            digest shared = digest_tile(terrain->plan, scratch, key, KARST_NO_PROOFS);
            assert_memory_equal(&shared, &alone[key.z + 2], sizeof shared);
        }
        free(terrain);
    }
}

static void the_second_tile_of_a_stack_takes_fewer_steps(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_preset("mountains", 1);
    karst_scratch *scratch = best_scratch();
    int32_t left[3] = {1000, 1000, 1000};
    for (int i = 0; i < 3; i++) {
        karst_packed packed;
        karst_scratch_share_columns(scratch, i < 2 ? UINT64_MAX : UINT64_MAX - 1);
        karst_scratch_set_stop(scratch, stop_when_spent, &left[i]);
        karst_tile_pack(terrain->plan, scratch, (karst_tile_key){0}, KARST_NO_PROOFS, &packed);
    }
    assert_true(left[1] > left[0] && left[2] == left[0]);
    free(terrain);
}

static void water_takes_the_columns_of_its_stack(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_preset("mountains", 1);
    const karst_tile_key shore = {3, 1, 1, 0};
    static karst_water_surface surfaces[2];
    int32_t left[2] = {1000, 1000};
    for (int shares = 0; shares < 2; shares++) {
        karst_scratch *scratch = best_scratch();
        karst_packed packed;
        karst_scratch_share_columns(scratch, (uint64_t)shares);
        karst_tile_pack(terrain->plan, scratch, shore, KARST_NO_PROOFS, &packed);
        karst_scratch_set_stop(scratch, stop_when_spent, &left[shares]);
        assert_int_equal(karst_tile_water(terrain->plan, scratch, shore, 0, &surfaces[shares]),
                         KARST_OK);
    }
    assert_in_range(surfaces[0].square_count, 1, KARST_TILE_CELLS * KARST_TILE_CELLS - 1);
    assert_memory_equal(&surfaces[0], &surfaces[1], sizeof *surfaces);
    assert_true(left[1] > left[0]);
    free(terrain);
}

static void open_ground_keeps_its_height_and_cover_at_every_lod(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_text(
        "strates: [{archetype: surface, ground: 0.25, water: 0, elevation: 0, detail: 0}]", 1);
    for (int32_t lod = 0; lod <= KARST_LOD_MAX; lod++) {
        karst_scratch *scratch = best_scratch();
        karst_packed packed;
        karst_mesh mesh;
        karst_tile_key key = {lod, 5, -7, -65 >> (5 + lod)};
        karst_tile_pack(terrain->plan, scratch, key, 0, &packed);
        assert_int_equal(karst_tile_mesh(scratch, packed.bytes, packed.size, 0, &mesh), KARST_OK);
        assert_int_equal(mesh.vertex_count, 33 * 33);
        double cells = key.z * 32 + mesh.positions[2] / 256.0;
        assert_true(fabs(cells + 64.0 / (1 << lod)) <= 5 / 256.0);
        assert_string_equal(karst_plan_material(terrain->plan, mesh.materials[0])->name, "grass");
    }
    free(terrain);
}

static void the_outermost_tiles_work_and_the_next_are_refused(void **state)
{
    (void)state;
    karst_terrain *terrain = terrain_of_preset("noise", UINT64_MAX);
    karst_packed packed;
    for (int32_t i = 0; i < 6 * (KARST_LOD_MAX + 1); i++) {
        karst_tile_key key = {.lod = i / 6};
        int32_t *index = (int32_t *[]){&key.x, &key.y, &key.z}[i % 3];
        int32_t outward = i % 2 ? 1 : -1;
        *index = (1 << (25 - key.lod)) * outward - i % 2;
        assert_int_equal(karst_tile_pack(terrain->plan, best_scratch(), key, 0, &packed), KARST_OK);
        assert_true(key.lod == 0 || packed.state == KARST_TILE_SURFACE);
        *index += outward;
        assert_int_equal(karst_tile_pack(terrain->plan, best_scratch(), key, 0, &packed),
                         KARST_ERR_OUT_OF_RANGE);
    }
    assert_int_equal(karst_tile_check((karst_tile_key){.lod = -1}), KARST_ERR_OUT_OF_RANGE);
    assert_int_equal(karst_tile_check((karst_tile_key){.lod = 11}), KARST_ERR_OUT_OF_RANGE);
    free(terrain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(proofs_change_no_byte),
        cmocka_unit_test(a_shrunken_bound_is_caught),
        cmocka_unit_test(a_tile_does_not_depend_on_what_the_scratch_held),
        cmocka_unit_test(each_column_is_computed_once_per_tile),
        cmocka_unit_test(a_stack_shares_its_columns_and_keeps_its_bytes),
        cmocka_unit_test(the_second_tile_of_a_stack_takes_fewer_steps),
        cmocka_unit_test(water_takes_the_columns_of_its_stack),
        cmocka_unit_test(open_ground_keeps_its_height_and_cover_at_every_lod),
        cmocka_unit_test(the_outermost_tiles_work_and_the_next_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

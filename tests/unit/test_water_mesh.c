/* These tests check packed water and its triangles. */
#include "tests/support/splines.h"

#include <stdlib.h>
#include <string.h>

#include "core/karst_water.h"

enum {
    CELLS = KARST_TILE_CELLS,
    DROP = KARST_WATER_DROP * CELLS * KARST_UNIT
};

static karst_water_mesh water;

/* The bytes get a block of their exact size, so that a sanitizer sees a read past their end. */
static karst_status unpack(const uint8_t *bytes, size_t size)
{
    uint8_t *copy = malloc(size ? size : 1);
    assert_non_null(copy);
    karst_status status = karst_water_unpack(memcpy(copy, bytes, size), size, &water);
    free(copy);
    return status;
}

static void mesh_surface(const karst_water_surface *surface)
{
    uint8_t bytes[KARST_PACKED_WATER_MAX];
    assert_int_equal(unpack(bytes, karst_water_pack(surface, bytes)), KARST_OK);
}

/* Each cell is wet with that chance in 100, and each corner leaves the common level with the other.
 */
static karst_water_surface random_surface(uint64_t *random, int32_t wet, int32_t uneven)
{
    karst_water_surface surface = {0};
    int32_t level = random_between(random, 0, CELLS * KARST_UNIT - 1);
    for (int32_t i = 0; i < KARST_WATER_CORNERS; i++)
        surface.levels[i] = (int16_t)(random_between(random, 0, 99) < uneven
                                          ? random_between(random, -INT16_MAX, level)
                                          : level);
    for (int32_t cell = 0; cell < CELLS * CELLS; cell++) {
        uint32_t is_wet = random_between(random, 0, 99) < wet;
        surface.rows[cell / CELLS] |= is_wet << cell % CELLS;
        surface.square_count += is_wet;
    }
    return surface;
}

/* It counts the triangles over a place, in 1/256 cell, and gives the height of the last. */
static int32_t triangles_over(double x, double y, double *height)
{
    int32_t count = 0;
    for (const uint32_t *at = water.indices; at < water.indices + water.mesh.index_count; at += 3) {
        double shares[3], sum = 0, z = 0;
        for (size_t i = 0; i < 3; i++) {
            const uint16_t *a = &water.positions[(size_t)3 * at[(i + 1) % 3]];
            const uint16_t *b = &water.positions[(size_t)3 * at[(i + 2) % 3]];
            shares[i] = (a[0] - x) * (b[1] - y) - (a[1] - y) * (b[0] - x);
            sum += shares[i];
            z += shares[i] * water.positions[3 * at[i] + 2];
        }
        /* A triangle that faces down has no place with three such shares. */
        if (shares[0] >= 0 && shares[1] >= 0 && shares[2] >= 0) {
            *height = z / sum - DROP;
            count++;
        }
    }
    return count;
}

static void triangles_cover_each_square_once_at_its_corners_levels(void **state)
{
    (void)state;
    static const int32_t chances[][2] = {{100, 0}, {100, 2},  {100, 100}, {97, 0},
                                         {50, 0},  {50, 100}, {1, 50},    {0, 0}};
    uint64_t random = 1;
    for (int32_t round = 0; round < test_rounds(8); round++) {
        karst_water_surface surface =
            random_surface(&random, chances[round % 8][0], chances[round % 8][1]);
        mesh_surface(&surface);
        for (int32_t i = 0; i < 4 * CELLS * CELLS; i++) {
            int32_t x = i / 4 % CELLS, y = i / 4 / CELLS, u = i & 1, v = i >> 1 & 1;
            double height = 0;
            int32_t count =
                triangles_over((x + u) * KARST_UNIT + (u ? -1e-4 : 1e-4),
                               (y + v) * KARST_UNIT + (v ? -3.1416e-4 : 3.1416e-4), &height);
            assert_int_equal(count, surface.rows[y] >> x & 1);
            if (count > 0)
                assert_near(height, surface.levels[(y + v) * KARST_WATER_SIDE + x + u], 0.25);
        }
    }
}

static void open_water_takes_8_bytes_and_2_triangles_and_the_worst_fits(void **state)
{
    (void)state;
    uint64_t random = 2;
    uint8_t bytes[2 * KARST_PACKED_WATER_MAX];
    karst_water_surface surface = random_surface(&random, 100, 0);
    assert_int_equal(karst_water_pack(&surface, bytes), 8);
    mesh_surface(&surface);
    assert_int_equal(water.mesh.index_count, 6);
    surface = random_surface(&random, 100, 100);
    for (int32_t y = 0; y < CELLS; y++)
        surface.rows[y] = y & 1 ? 0xaaaaaaaa : 0x55555555;
    assert_in_range(karst_water_pack(&surface, bytes), 3000, KARST_PACKED_WATER_MAX);
}

/* It gives the water's heights along one side of a stack of three tiles, or INT32_MIN where dry. */
static void edge_heights(const karst_plan *plan, karst_tile_key key, int32_t axis, double at,
                         double heights[CELLS])
{
    for (int32_t i = 0; i < CELLS; i++)
        heights[i] = INT32_MIN;
    for (int32_t up = -1; up <= 1; up++) {
        karst_water_surface surface;
        karst_tile_key own = {key.lod, key.x, key.y, key.z + up};
        assert_int_equal(karst_tile_water(plan, best_scratch(), own, 0, &surface), KARST_OK);
        mesh_surface(&surface);
        for (int32_t i = 0; i < CELLS; i++) {
            double along = (i + 0.37) * KARST_UNIT, height;
            if (triangles_over(axis ? along : at, axis ? at : along, &height) == 0)
                continue;
            assert_true(heights[i] == INT32_MIN);
            heights[i] = height + up * CELLS * KARST_UNIT;
        }
    }
}

static void the_meshes_of_neighbours_meet_without_a_crack(void **state)
{
    (void)state;
    uint64_t random = 3;
    int32_t met = 0, sloping = 0;
    for (int32_t round = 0; round < test_rounds(12); round++) {
        karst_terrain *terrain = random_spline_terrain(&random, "river", 2);
        for (int32_t i = 0; i < 8; i++) {
            karst_tile_key key = tile_by_spline(&random, terrain->plan, 4), next = key;
            ++*(i & 1 ? &next.y : &next.x);
            double own[CELLS], theirs[CELLS];
            edge_heights(terrain->plan, key, i & 1, CELLS * KARST_UNIT, own);
            edge_heights(terrain->plan, next, i & 1, 0, theirs);
            for (int32_t k = 0; k < CELLS; k++) {
                if (own[k] == INT32_MIN || theirs[k] == INT32_MIN)
                    continue;
                assert_near(own[k], theirs[k], 1e-6);
                met++;
                sloping += k > 0 && own[k - 1] != INT32_MIN && (int)(own[k - 1] - own[k]) != 0;
            }
        }
        free(terrain);
    }
    assert_true(met > 200 && sloping > 20);
}

static void damaged_bytes_are_refused_or_give_a_sound_mesh(void **state)
{
    (void)state;
    uint64_t random = 4;
    uint8_t bytes[KARST_PACKED_WATER_MAX + 2] = {0};
    karst_water_surface surface = random_surface(&random, 30, 50);
    uint32_t size = karst_water_pack(&surface, bytes), accepted = 0;
    for (uint32_t cut = 1; cut <= size + 2; cut++)
        accepted += cut != size && unpack(bytes, cut) == KARST_OK;
    assert_int_equal(accepted, 1); /* The squares with only their first level are level water. */
    assert_int_equal(unpack((const uint8_t[]){0, 255, 255, 255, 255, 4, 0, 31}, 8), KARST_OK);
    assert_int_equal(unpack((const uint8_t[]){0, 255, 255, 255, 255, 4, 0, 32}, 8),
                     KARST_ERR_BAD_TILE);
    assert_int_equal(unpack((const uint8_t[]){0, 255, 255, 255, 255, 5, 0, 31}, 8),
                     KARST_ERR_BAD_TILE);
    assert_int_equal(water.mesh.index_count, 0);
    for (int32_t round = 0; round < test_rounds(500); round++) {
        uint8_t *at = &bytes[random_between(&random, 0, (int32_t)size - 1)], before = *at;
        *at = (uint8_t)random_bits(&random);
        if (unpack(bytes, size) == KARST_OK) {
            for (uint32_t i = 0; i < water.mesh.index_count; i++)
                assert_true(water.indices[i] < water.mesh.vertex_count);
        }
        *at = before;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(triangles_cover_each_square_once_at_its_corners_levels),
        cmocka_unit_test(open_water_takes_8_bytes_and_2_triangles_and_the_worst_fits),
        cmocka_unit_test(the_meshes_of_neighbours_meet_without_a_crack),
        cmocka_unit_test(damaged_bytes_are_refused_or_give_a_sound_mesh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

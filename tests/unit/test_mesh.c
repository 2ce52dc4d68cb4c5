/* Meshes of hand-made and random bricks are closed, wound outward, and without slivers. */
#include "tests/support/world.h"

#include <stdlib.h>
#include <string.h>

#include "core/mesh/packed.h"

enum {
    EDGE = KARST_TILE_CELLS * KARST_UNIT
};

static int16_t brick[KARST_BRICK_SAMPLES];

static int16_t *sample(int32_t x, int32_t y, int32_t z)
{
    return &brick[((z + 1) * KARST_BRICK_SIDE + y + 1) * KARST_BRICK_SIDE + x + 1];
}

static void fill_brick(int32_t value)
{
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++)
        brick[i] = (int16_t)value;
}

/* It makes the plane where dot(normal, p) equals `level`, in 1/256 cell. */
static void fill_plane(const int32_t normal[3], int32_t level)
{
    for (int32_t z = -1; z < 34; z++)
        for (int32_t y = -1; y < 34; y++)
            for (int32_t x = -1; x < 34; x++)
                *sample(x, y, z) = (int16_t)karst_clamp(
                    normal[0] * x + normal[1] * y + normal[2] * z - level, -1024, 1024);
}

static uint64_t sum_of(const karst_mesh *mesh)
{
    uint64_t sum = mesh->surface_index_count;
    for (uint32_t i = 0; i < 3 * mesh->vertex_count; i++)
        sum = (sum * 65599 + mesh->positions[i]) * 65599 + (uint16_t)mesh->normals[i] +
              ((uint64_t)mesh->materials[i / 3] << 32);
    for (uint32_t i = 0; i < mesh->index_count; i++)
        sum = sum * 65599 + mesh->indices[i];
    return sum;
}

/* It meshes a brick directly and through its packed bytes, which must agree. */
static karst_mesh mesh_brick(karst_scratch *scratch, uint32_t skirts)
{
    karst_packed packed;
    karst_mesh mesh;
    karst_brick_mesh(scratch, brick, NULL, skirts, &mesh);
    uint64_t direct = sum_of(&mesh);
    karst_brick_pack(scratch, brick, NULL, &packed);
    assert_int_equal(packed.state, karst_brick_state(brick));
    assert_int_equal(karst_tile_mesh(scratch, packed.bytes, packed.size, skirts, &mesh), KARST_OK);
    assert_int_equal(sum_of(&mesh), direct);
    return mesh;
}

static const uint16_t *corner(const karst_mesh *mesh, uint32_t index)
{
    assert_true(mesh->indices[index] < mesh->vertex_count);
    return &mesh->positions[3 * (size_t)mesh->indices[index]];
}

/* It gives cross(b - a, c - a) of the triangle that starts at `index`. */
static void cross(const karst_mesh *mesh, uint32_t index, int64_t product[3])
{
    const uint16_t *a = corner(mesh, index);
    const uint16_t *b = corner(mesh, index + 1);
    const uint16_t *c = corner(mesh, index + 2);
    for (int i = 0, j = 1, k = 2; i < 3; i++, j = (j + 1) % 3, k = (k + 1) % 3)
        product[i] =
            (int64_t)(b[j] - a[j]) * (c[k] - a[k]) - (int64_t)(b[k] - a[k]) * (c[j] - a[j]);
}

static int compare_keys(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static bool in_one_face(const karst_mesh *mesh, uint64_t edge)
{
    const uint16_t *a = &mesh->positions[3 * (edge >> 32)];
    const uint16_t *b = &mesh->positions[3 * (edge & UINT32_MAX)];
    for (int axis = 0; axis < 3; axis++)
        if (a[axis] == b[axis] && a[axis] % EDGE == 0)
            return true;
    return false;
}

/* Each edge runs once in each direction, or once only if it lies in a face of the tile. */
static void expect_manifold(const karst_mesh *mesh)
{
    uint32_t count = mesh->surface_index_count;
    uint64_t *edges = malloc((count + 1) * sizeof *edges);
    for (uint32_t i = 0; i < count; i++)
        edges[i] = (uint64_t)mesh->indices[i] << 32 | mesh->indices[i % 3 == 2 ? i - 2 : i + 1];
    qsort(edges, count, sizeof *edges, compare_keys);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t back = edges[i] << 32 | edges[i] >> 32;
        assert_true(i == 0 || edges[i] != edges[i - 1]);
        bool paired = bsearch(&back, edges, count, sizeof *edges, compare_keys) != NULL;
        assert_int_equal(paired, !in_one_face(mesh, edges[i]));
    }
    free(edges);
}

/* It returns six times the volume that surface and skirts enclose. */
static int64_t expect_closed_without_slivers(const karst_mesh *mesh)
{
    int64_t total[3] = {0};
    int64_t volume[3] = {0};
    for (uint32_t i = 0; i < mesh->index_count; i += 3) {
        int64_t area[3];
        cross(mesh, i, area);
        /* Twice the area is at least 25 / 256^2 cell: a corner cut off by a skirt. */
        assert_true(area[0] * area[0] + area[1] * area[1] + area[2] * area[2] >= 625);
        for (int a = 0; a < 3; a++) {
            total[a] += area[a];
            volume[a] +=
                area[a] * (corner(mesh, i)[a] + corner(mesh, i + 1)[a] + corner(mesh, i + 2)[a]);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        assert_int_equal(total[axis], 0);
        assert_int_equal(volume[axis], volume[0]);
    }
    return volume[0];
}

static void expect_unit_normals(const karst_mesh *mesh)
{
    for (const int16_t *n = mesh->normals; n < mesh->normals + 3 * (size_t)mesh->vertex_count;
         n += 3)
        assert_true(fabs(sqrt(1.0 * n[0] * n[0] + n[1] * n[1] + n[2] * n[2]) / 32767 - 1) < 0.001);
}

static int64_t expect_sound(void)
{
    karst_mesh mesh = mesh_brick(best_scratch(), KARST_SKIRTS_ALL);
    expect_manifold(&mesh);
    expect_unit_normals(&mesh);
    return expect_closed_without_slivers(&mesh);
}

static void all_256_cases_are_closed_and_face_the_air(void **state)
{
    (void)state;
    /* The cell lies inside the tile, and in its corners, where three skirts meet. */
    const int32_t places[] = {0, 7, 31};
    for (int32_t solid = 0; solid < 3 * 256; solid++) {
        int32_t at = places[solid / 256];
        for (int32_t around = -1; around <= 1; around += 2) {
            fill_brick(around * 100);
            for (int32_t c = 0; c < 8; c++)
                *sample(at + (c & 1), at + (c >> 1 & 1), at + (c >> 2)) =
                    solid >> c & 1 ? -70 : 130;
            int64_t volume = expect_sound();
            int64_t whole = 6 * (int64_t)EDGE * EDGE * EDGE;
            assert_int_equal(volume > 0, around < 0 || solid % 256 != 0);
            assert_int_equal(volume<whole, around> 0 || solid % 256 != 255);
        }
    }
}

static void fill_random(uint64_t *random, int32_t round)
{
    const int32_t harsh[] = {-1024, -1, 0, 1024};
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++)
        brick[i] = (int16_t)(round % 2 ? harsh[random_between(random, 0, 3)]
                                       : random_between(random, -1024, 1024 >> round % 10));
}

static void random_fields_are_closed_without_slivers(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int32_t round = 0; round < test_rounds(5); round++) {
        fill_random(&random, round);
        assert_true(expect_sound() > 0);
    }
}

static void planes_through_lattice_points_leave_no_slivers(void **state)
{
    (void)state;
    for (int32_t i = 0; i < 27; i++) {
        int32_t normal[3] = {(i % 3 - 1) * 256, (i / 3 % 3 - 1) * 256, (i / 9 - 1) * 256};
        for (int32_t at = 0; at <= 32; at += 16) {
            fill_plane(normal, at * (normal[0] + normal[1] + normal[2]));
            expect_sound();
        }
    }
}

static void a_plane_gets_its_own_place_and_normal(void **state)
{
    (void)state;
    const int32_t normal[3] = {-64, 128, 128}; /* Its length is 192. */
    fill_plane(normal, 3000);
    karst_mesh mesh = mesh_brick(best_scratch(), 0);
    assert_true(mesh.vertex_count > 1000);
    for (size_t v = 0; v < mesh.vertex_count; v++) {
        double level = 0;
        double agreement = 0;
        for (size_t axis = 0; axis < 3; axis++) {
            level += normal[axis] * mesh.positions[3 * v + axis] / 256.0;
            agreement += normal[axis] / 192.0 * mesh.normals[3 * v + axis] / 32767;
        }
        assert_true(fabs(level - 3000) <= 0.25);
        assert_true(agreement > 0.9997);
    }
    for (uint32_t i = 0; i < mesh.index_count; i += 3) {
        int64_t area[3];
        cross(&mesh, i, area);
        assert_true(area[0] * normal[0] + area[1] * normal[1] + area[2] * normal[2] > 0);
    }
}

static void the_worst_tile_fits_and_needs_32_bit_indices(void **state)
{
    (void)state;
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++)
        brick[i] = i % 2 ? -256 : 256;
    assert_int_equal(mesh_brick(best_scratch(), 0).vertex_count, 104544);
    assert_true(expect_sound() > 0);
}

static void a_solid_tile_is_six_rectangles_in_their_own_ranges(void **state)
{
    (void)state;
    fill_brick(-1);
    for (uint32_t mask = 0; mask <= KARST_SKIRTS_ALL; mask++) {
        karst_mesh mesh = mesh_brick(best_scratch(), mask);
        assert_int_equal(mesh.index_count, 6 * karst_count_bits(mask));
        for (int face = 0; face < KARST_FACES; face++) {
            karst_range range = mesh.skirts[face];
            assert_int_equal(range.count, mask >> face & 1 ? 6 : 0);
            for (uint32_t i = range.first; i < range.first + range.count; i++)
                assert_int_equal(corner(&mesh, i)[face / 2], face % 2 * EDGE);
        }
    }
}

static void vertices_take_the_material_of_their_solid_end(void **state)
{
    (void)state;
    static uint8_t materials[KARST_BRICK_SAMPLES];
    fill_plane((const int32_t[3]){0, 0, 256}, 1000);
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++)
        materials[i] = (uint8_t)(brick[i] < 0 ? 5 + (i % KARST_BRICK_SIDE > 10) : 9);
    karst_scratch *scratch = best_scratch();
    karst_packed packed;
    karst_mesh mesh;
    karst_brick_pack(scratch, brick, materials, &packed);
    assert_int_equal(karst_tile_mesh(scratch, packed.bytes, packed.size, 63, &mesh), KARST_OK);
    for (size_t v = 0; v < mesh.surface_vertex_count; v++)
        assert_int_equal(mesh.materials[v], mesh.positions[3 * v] < 10 * 256 ? 5 : 6);
    const uint8_t caps[] = {5, 6, 6, 6, 1}; /* The top face is air. */
    for (int face = 0; face < 5; face++)
        assert_int_equal(mesh.materials[mesh.indices[mesh.skirts[face].first]], caps[face]);
}

static void every_instruction_set_gives_the_same_mesh(void **state)
{
    (void)state;
    uint64_t random = 2;
    for (int32_t round = 0; round < test_rounds(4); round++) {
        fill_random(&random, round * 3);
        karst_mesh plain = mesh_brick(scratch_for(KARST_ISA_BASELINE), KARST_SKIRTS_ALL);
        for (karst_isa isa = KARST_ISA_BASELINE + 1; isa < KARST_ISA_COUNT; isa++) {
            if (!karst_isa_available(isa))
                continue;
            karst_mesh mesh = mesh_brick(scratch_for(isa), KARST_SKIRTS_ALL);
            assert_int_equal(mesh.vertex_count, plain.vertex_count);
            assert_int_equal(mesh.index_count, plain.index_count);
            assert_memory_equal(mesh.positions, plain.positions, 6 * (size_t)mesh.vertex_count);
            assert_memory_equal(mesh.normals, plain.normals, 6 * (size_t)mesh.vertex_count);
            assert_memory_equal(mesh.indices, plain.indices, 4 * (size_t)mesh.index_count);
        }
    }
}

/* It meshes from a heap block of the exact size, so that a sanitizer sees any read past it. */
static karst_status mesh_copy(const uint8_t *bytes, size_t size, karst_mesh *mesh)
{
    uint8_t *copy = memcpy(malloc(size + !size), bytes, size);
    karst_status status = karst_tile_mesh(best_scratch(), copy, size, KARST_SKIRTS_ALL, mesh);
    free(copy);
    return status;
}

static void expect_damage_to_be_safe(karst_packed packed)
{
    static uint8_t bytes[KARST_PACKED_MAX];
    memcpy(bytes, packed.bytes, packed.size);
    karst_mesh mesh;
    for (size_t size = 0; size < packed.size + 9; size++)
        assert_int_equal(mesh_copy(bytes, size, &mesh),
                         size == packed.size ? KARST_OK : KARST_ERR_BAD_TILE);
    uint64_t random = 3;
    int32_t refused = 0;
    for (int32_t round = 0; round < test_rounds(1500); round++) {
        memcpy(bytes, packed.bytes, packed.size);
        int32_t at = random_between(&random, 0, round % 4 ? (int32_t)packed.size - 1 : 12);
        bytes[at] = (uint8_t)random_bits(&random);
        if (mesh_copy(bytes, packed.size, &mesh) != KARST_OK) {
            refused++;
            continue;
        }
        expect_closed_without_slivers(&mesh);
        expect_unit_normals(&mesh);
    }
    assert_true(refused > 100);
}

static void damaged_bytes_are_refused_or_still_give_a_closed_mesh(void **state)
{
    (void)state;
    fill_plane((const int32_t[3]){100, 150, 180}, 1500);
    karst_packed packed;
    karst_brick_pack(best_scratch(), brick, NULL, &packed);
    expect_damage_to_be_safe(packed);
}

/* ---- The lean form ---- */

static uint8_t paints[KARST_BRICK_SAMPLES];

/* It paints stripes of `width` samples, each with one of `kinds` materials. */
static void fill_paints(uint64_t *random, int32_t width, int32_t kinds)
{
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++)
        paints[i] = i % width ? paints[i - 1] : (uint8_t)random_between(random, 1, kinds);
}

static void paint(const void *context, const uint16_t *offsets, int32_t count, uint8_t *materials)
{
    (void)context;
    for (int32_t i = 0; i < count; i++)
        materials[i] = paints[offsets[i]];
}

static karst_packed pack_lean(karst_scratch *scratch)
{
    karst_packed packed;
    karst_scratch_begin(scratch);
    karst_pack_lean(scratch, brick, &(karst_painter){paint, NULL, 1}, &packed);
    assert_in_range(packed.size, 1, KARST_PACKED_MAX - 4096);
    assert_true(scratch->used < KARST_SCRATCH_STEP);
    return packed;
}

static bool is_in_a_face(const uint16_t *position)
{
    return position[0] % EDGE == 0 || position[1] % EDGE == 0 || position[2] % EDGE == 0;
}

/* It returns the least cosine between the two forms' normals. */
static double compare_forms(void)
{
    static karst_scratch *second;
    static void *second_memory;
    if (!second) {
        second_memory = malloc(karst_scratch_size());
        second = karst_scratch_init(second_memory, karst_scratch_size(), karst_isa_best());
    }
    karst_mesh full, lean = {0};
    karst_brick_mesh(second, brick, paints, KARST_SKIRTS_ALL, &full);
    uint64_t sums[KARST_ISA_COUNT] = {0};
    for (karst_isa isa = KARST_ISA_BASELINE; isa < KARST_ISA_COUNT; isa++) {
        if (!karst_isa_available(isa))
            continue;
        karst_packed packed = pack_lean(scratch_for(isa));
        assert_int_equal(
            karst_tile_mesh(scratch_for(isa), packed.bytes, packed.size, KARST_SKIRTS_ALL, &lean),
            KARST_OK);
        sums[isa] = sum_of(&lean);
        for (uint32_t i = 0; i < packed.size; i++)
            sums[isa] = sums[isa] * 65599 + packed.bytes[i];
        assert_int_equal(sums[isa], sums[KARST_ISA_BASELINE]);
    }
    assert_int_equal(lean.vertex_count, full.vertex_count);
    assert_int_equal(lean.index_count, full.index_count);
    assert_memory_equal(lean.positions, full.positions, 6 * (size_t)full.vertex_count);
    assert_memory_equal(lean.materials, full.materials, full.vertex_count);
    assert_memory_equal(lean.indices, full.indices, 4 * (size_t)full.index_count);
    expect_unit_normals(&lean);
    double least = 1;
    for (size_t i = 0; i < 3 * (size_t)full.vertex_count; i += 3) {
        if (is_in_a_face(full.positions + i))
            assert_memory_equal(lean.normals + i, full.normals + i, 6);
        double cosine = 0;
        for (size_t a = i; a < i + 3; a++)
            cosine += lean.normals[a] / 32767.0 * full.normals[a] / 32767.0;
        least = fmin(least, cosine);
    }
    return least;
}

static void the_lean_form_differs_only_in_the_normals_inside(void **state)
{
    (void)state;
    uint64_t random = 4;
    for (int32_t round = 0; round < test_rounds(8); round++) {
        fill_random(&random, round % 8 * 3);
        fill_paints(&random, 1 + round * round * 9, round % 2 ? 3 : KARST_MATERIAL_MAX);
        compare_forms();
    }
    /* These have no vertex in a face, no surface, and the most vertices that a tile can have. */
    fill_brick(1024);
    *sample(5, 6, 7) = -1;
    assert_true(compare_forms() > 0.99);
    fill_brick(-1024);
    compare_forms();
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++)
        brick[i] = (int16_t)(random_between(&random, 1, 1024) * (i % 2 ? 1 : -1));
    for (int32_t kinds = 1; kinds <= KARST_MATERIAL_MAX; kinds += KARST_MATERIAL_MAX - 1) {
        fill_paints(&random, 1, kinds);
        compare_forms();
    }
}

static void lean_normals_of_planes_and_balls_are_within_three_degrees(void **state)
{
    (void)state;
    uint64_t random = 5;
    fill_paints(&random, 1, 1);
    for (int32_t round = 0; round < test_rounds(6); round++) {
        int32_t normal[3] = {random_between(&random, -140, 140), random_between(&random, -140, 140),
                             random_between(&random, -140, 140)};
        normal[round % 3] = round % 2 ? 200 : -200;
        fill_plane(normal, 16 * (normal[0] + normal[1] + normal[2]) + round);
        assert_true(compare_forms() > cos(3 / 57.3));
        for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++) {
            int32_t x = i % 35 - 12, y = i / 35 % 35 - 17, z = i / (35 * 35) - 20;
            double outside = sqrt(x * x + y * y + z * z) - 12.3 - round % 6;
            brick[i] = (int16_t)karst_clamp((int32_t)(256 * outside), -1024, 1024);
        }
        assert_true(compare_forms() > cos(3 / 57.3));
    }
}

static void damaged_lean_bytes_are_refused_or_still_give_a_closed_mesh(void **state)
{
    (void)state;
    uint64_t random = 6;
    fill_paints(&random, 50, 4);
    fill_plane((const int32_t[3]){100, 150, 180}, 1500);
    expect_damage_to_be_safe(pack_lean(best_scratch()));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_256_cases_are_closed_and_face_the_air),
        cmocka_unit_test(random_fields_are_closed_without_slivers),
        cmocka_unit_test(planes_through_lattice_points_leave_no_slivers),
        cmocka_unit_test(a_plane_gets_its_own_place_and_normal),
        cmocka_unit_test(the_worst_tile_fits_and_needs_32_bit_indices),
        cmocka_unit_test(a_solid_tile_is_six_rectangles_in_their_own_ranges),
        cmocka_unit_test(vertices_take_the_material_of_their_solid_end),
        cmocka_unit_test(every_instruction_set_gives_the_same_mesh),
        cmocka_unit_test(damaged_bytes_are_refused_or_still_give_a_closed_mesh),
        cmocka_unit_test(the_lean_form_differs_only_in_the_normals_inside),
        cmocka_unit_test(lean_normals_of_planes_and_balls_are_within_three_degrees),
        cmocka_unit_test(damaged_lean_bytes_are_refused_or_still_give_a_closed_mesh),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

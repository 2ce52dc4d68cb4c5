/* What karst_finish_mesh promises holds for real tiles, and for bricks of random noise. */
#include "tests/support/world.h"

#include <stdlib.h>
#include <string.h>

#include "core/karst_finish.h"
#include "core/karst_world.h"
#include "tests/support/mesh_gap.h"

enum {
    SPAN = KARST_TILE_CELLS * KARST_UNIT,
    SLOTS = KARST_BLEND_SLOTS
};

/* The memory is exactly as large as asked for, so that a sanitizer sees any overrun. */
typedef struct result {
    karst_finished_mesh made;
    void *memory;
} result;

static result finish_with(const karst_scratch *scratch, const karst_mesh *mesh, uint32_t options,
                          uint32_t max_error)
{
    karst_finish wanted = {options, max_error};
    size_t size = karst_finish_size(mesh, &wanted);
    result out = {.memory = malloc(size + 1)};
    assert_int_equal(
        karst_finish_mesh((char *)out.memory + 1, size, scratch, mesh, &wanted, &out.made),
        KARST_OK);
    return out;
}

static result finish(const karst_mesh *mesh, uint32_t options, uint32_t max_error)
{
    return finish_with(best_scratch(), mesh, options, max_error);
}

/* ---- Meshes to try ---- */

typedef void mesh_check(const karst_mesh *mesh);

static karst_mesh mesh_of_tile(const karst_terrain *terrain, karst_tile_key key, uint32_t skirts)
{
    karst_packed packed;
    karst_mesh mesh;
    karst_scratch *scratch = best_scratch();
    uint32_t form = key.x % 2 ? KARST_PACK_LEAN : 0;
    assert_int_equal(karst_tile_pack(terrain->plan, scratch, key, form, &packed), KARST_OK);
    assert_int_equal(karst_tile_mesh(scratch, packed.bytes, packed.size, skirts, &mesh), KARST_OK);
    return mesh;
}

/* It gives a tile with a surface, near the landing of a strate. */
static karst_tile_key draw_tile(const karst_terrain *terrain, int32_t round, uint64_t *random)
{
    int32_t count = 1;
    while (karst_plan_strate(terrain->plan, count))
        count++;
    int32_t height = (int32_t)(karst_plan_strate(terrain->plan, round % count)->landing >> 13);
    for (;;) {
        int32_t lod = random_between(random, 0, 3);
        karst_tile_key key = {lod, random_between(random, -9, 9), random_between(random, -9, 9),
                              (height >> lod) + random_between(random, -1, 1)};
        if (mesh_of_tile(terrain, key, 0).index_count > 0)
            return key;
    }
}

/* The brick is smooth noise of a random grain, down to none, in a random number of materials. */
static karst_mesh mesh_of_noise(int32_t round, uint64_t *random)
{
    static int16_t density[KARST_BRICK_SAMPLES];
    static uint8_t materials[KARST_BRICK_SAMPLES];
    int32_t kinds = (int32_t[]){1, 3, 255, 1, 6}[round % 5], run = random_between(random, 1, 9000);
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++) {
        density[i] = (int16_t)random_between(random, -1024, 1024);
        materials[i] = (uint8_t)(1 + (kinds == 255 ? density[i] + 1024 : i / run) % kinds);
    }
    for (int32_t pass = 0, step = 1; pass < 9 * (round % 4); pass++) {
        for (int32_t i = 0; i + step < KARST_BRICK_SAMPLES; i++)
            density[i] = (int16_t)((density[i] + density[i + step]) / 2);
        step = pass % 3 == 2 ? 1 : step * KARST_BRICK_SIDE;
    }
    /* Solid rock above leaves a slab, which is quicker to check. */
    for (int32_t i = 6 * KARST_BRICK_SIDE * KARST_BRICK_SIDE; i < KARST_BRICK_SAMPLES; i++)
        density[i] = -200;
    karst_mesh mesh;
    karst_brick_mesh(best_scratch(), density, materials, KARST_SKIRTS_ALL, &mesh);
    return mesh;
}

static void for_many_meshes(mesh_check *check, uint64_t random)
{
    karst_terrain *terrain = terrain_of_preset("depths", random);
    for (int32_t round = 0; round < test_rounds(8); round++) {
        karst_mesh mesh =
            mesh_of_tile(terrain, draw_tile(terrain, round, &random), KARST_SKIRTS_ALL);
        check(&mesh);
    }
    free(terrain);
    for (int32_t round = 0; round < test_rounds(5); round++) {
        karst_mesh mesh = mesh_of_noise(round, &random);
        check(&mesh);
    }
}

/* ---- Edges, by the places of their ends ---- */

typedef struct edge {
    uint16_t ends[2][3];
} edge;

typedef struct edge_list {
    edge *edges;
    size_t count;
} edge_list;

static const uint16_t *place_of(const karst_mesh *mesh, uint32_t index)
{
    assert_true(mesh->indices[index] < mesh->vertex_count);
    return &mesh->positions[3 * (size_t)mesh->indices[index]];
}

static uint32_t next_corner(uint32_t index)
{
    return index - index % 3 + (index + 1) % 3;
}

static int compare_edges(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(edge));
}

/* This is where the surface ends, or where its material changes. */
static bool is_border(const karst_mesh *mesh, uint32_t index)
{
    const uint16_t *from = place_of(mesh, index), *to = place_of(mesh, next_corner(index));
    bool found =
        mesh->materials[mesh->indices[index]] != mesh->materials[mesh->indices[next_corner(index)]];
    for (int axis = 0; axis < 3; axis++)
        found |= from[axis] == to[axis] && from[axis] % SPAN == 0;
    return found;
}

static edge_list list_edges(const karst_mesh *mesh, bool only_borders)
{
    edge_list list = {calloc(mesh->index_count + 1, sizeof(edge)), 0};
    for (uint32_t i = 0; i < (only_borders ? mesh->surface_index_count : mesh->index_count); i++) {
        if (only_borders && !is_border(mesh, i))
            continue;
        memcpy(list.edges[list.count].ends[0], place_of(mesh, i), sizeof(uint16_t[3]));
        memcpy(list.edges[list.count++].ends[1], place_of(mesh, next_corner(i)),
               sizeof(uint16_t[3]));
    }
    qsort(list.edges, list.count, sizeof(edge), compare_edges);
    return list;
}

/* It counts the edges that do not run exactly once each way. */
static size_t count_faulty_edges(const karst_mesh *mesh)
{
    edge_list list = list_edges(mesh, false);
    size_t faulty = 0;
    for (size_t i = 0; i < list.count; i++) {
        edge back;
        memcpy(back.ends[0], list.edges[i].ends[1], sizeof back.ends[0]);
        memcpy(back.ends[1], list.edges[i].ends[0], sizeof back.ends[1]);
        faulty += (i > 0 && compare_edges(&list.edges[i - 1], &list.edges[i]) == 0) ||
                  !bsearch(&back, list.edges, list.count, sizeof back, compare_edges);
    }
    free(list.edges);
    return faulty;
}

/* It gives the area of the triangle at `index` along each axis, doubled. */
static void area_of(const karst_mesh *mesh, uint32_t index, int64_t area[3])
{
    const uint16_t *a = place_of(mesh, index), *b = place_of(mesh, index + 1);
    const uint16_t *c = place_of(mesh, index + 2);
    for (int i = 0; i < 3; i++) {
        int u = (i + 1) % 3, v = (i + 2) % 3;
        area[i] = (b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u]);
    }
}

/* It counts the surface's triangles that do not face the way that their normals point. */
static uint32_t count_flipped(const karst_mesh *mesh)
{
    uint32_t flipped = 0;
    for (uint32_t first = 0; first < mesh->surface_index_count; first += 3) {
        int64_t area[3], agreement = 0;
        area_of(mesh, first, area);
        for (size_t i = 0; i < 9; i++)
            agreement +=
                area[i % 3] * mesh->normals[3 * (size_t)mesh->indices[first + i / 3] + i % 3];
        flipped += agreement <= 0;
    }
    return flipped;
}

/* Each of the skirt's triangles must face out of the tile. */
static int64_t skirt_area(const karst_mesh *mesh, int face)
{
    int64_t sum = 0, area[3];
    for (uint32_t i = 0; i < mesh->skirts[face].count; i += 3) {
        assert_true(mesh->indices[mesh->skirts[face].first + i] >= mesh->surface_vertex_count);
        area_of(mesh, mesh->skirts[face].first + i, area);
        assert_true(face % 2 ? area[face / 2] > 0 : area[face / 2] < 0);
        sum += area[face / 2];
    }
    return sum;
}

/* ---- Simplifying and closing ---- */

static uint64_t indices_before, indices_after, faults_before;

static void check_simplified(const karst_mesh *mesh)
{
    static uint32_t turn;
    uint32_t error = (uint32_t[]){32, 8, 32, 256, 32, 100, 1}[turn % 7];
    result out = finish(mesh, KARST_FINISH_CLOSED | turn++ % 4, error);
    const karst_mesh *simple = &out.made.mesh;
    /* Rounding may cost this much over the length of a tile. */
    assert_true(mesh_gap(mesh, simple) <= error + 0.5);
    assert_true(mesh_gap(simple, mesh) <= error + 0.5);
    assert_true(count_flipped(simple) <= count_flipped(mesh));
    assert_int_equal(count_faulty_edges(simple), 0);
    for (int face = 0; face < KARST_FACES; face++)
        assert_int_equal(skirt_area(simple, face), skirt_area(mesh, face));
    edge_list before = list_edges(mesh, true), after = list_edges(simple, true);
    assert_int_equal(after.count, before.count);
    assert_memory_equal(after.edges, before.edges, before.count * sizeof(edge));
    indices_before += mesh->surface_index_count;
    indices_after += simple->surface_index_count;
    faults_before += count_faulty_edges(mesh);
    free(before.edges);
    free(after.edges);
    free(out.memory);
}

static void a_simplified_mesh_is_near_closed_and_keeps_its_borders(void **state)
{
    (void)state;
    for_many_meshes(check_simplified, 5);
    assert_true(indices_after < indices_before * 9 / 10);
    assert_true(faults_before > 0);
}

static void check_instruction_sets(const karst_mesh *mesh)
{
    result best = finish(mesh, KARST_FINISH_ALL, 32);
    const karst_mesh *expected = &best.made.mesh;
    for (karst_isa isa = 0; isa < KARST_ISA_COUNT; isa++) {
        if (!scratch_for(isa))
            continue;
        result out = finish_with(scratch_for(isa), mesh, KARST_FINISH_ALL, 32);
        const karst_mesh *found = &out.made.mesh;
        assert_int_equal(found->index_count, expected->index_count);
        assert_memory_equal(found->indices, expected->indices,
                            found->index_count * sizeof(uint32_t));
        assert_memory_equal(found->positions, expected->positions,
                            found->vertex_count * sizeof(uint16_t[3]));
        free(out.memory);
    }
    free(best.memory);
}

static void every_instruction_set_keeps_the_same_triangles(void **state)
{
    (void)state;
    for_many_meshes(check_instruction_sets, 9);
}

static void level_ground_keeps_little_but_its_border(void **state)
{
    (void)state;
    static int16_t density[KARST_BRICK_SAMPLES];
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++)
        density[i] = (int16_t)(i / (KARST_BRICK_SIDE * KARST_BRICK_SIDE) * 20 - 310);
    karst_mesh mesh;
    karst_brick_mesh(best_scratch(), density, NULL, 0, &mesh);
    result out = finish(&mesh, 0, 1);
    assert_int_equal(mesh.index_count / 3, 2048);
    assert_in_range(out.made.mesh.index_count / 3, 126, 200);
    free(out.memory);
}

/* ---- Blending ---- */

static uint32_t weight_of(const karst_finished_mesh *made, size_t vertex, uint8_t id)
{
    uint32_t weight = 0;
    for (size_t i = SLOTS * vertex; i < SLOTS * (vertex + 1); i++)
        weight += made->blend_ids[i] == id ? made->blend_weights[i] : 0;
    return weight;
}

static void check_blended(const karst_mesh *mesh)
{
    result out = finish(mesh, KARST_FINISH_BLEND, 0);
    const karst_finished_mesh *made = &out.made;
    assert_int_equal(made->mesh.index_count, mesh->index_count);
    for (uint32_t i = 0; i < mesh->index_count; i++) {
        size_t vertex = made->mesh.indices[i], next = made->mesh.indices[next_corner(i)];
        const uint8_t *weights = made->blend_weights + SLOTS * vertex;
        assert_memory_equal(place_of(&made->mesh, i), place_of(mesh, i), sizeof(uint16_t[3]));
        assert_int_equal(made->mesh.materials[vertex], mesh->materials[mesh->indices[i]]);
        assert_memory_equal(made->blend_ids + SLOTS * vertex, made->blend_ids + SLOTS * next,
                            SLOTS);
        assert_int_equal(weights[0] + weights[1] + weights[2] + weights[3], 255);
        assert_int_equal(weight_of(made, vertex, 0), 0);
    }
    free(out.memory);
}

static void a_triangle_has_one_set_of_ids(void **state)
{
    (void)state;
    for_many_meshes(check_blended, 6);
}

/* It compares each vertex of `b` with those of `a` in the same place, where `b` lies `shift`
 * further along the axis. It counts the pairs that have more than one material. */
static uint32_t compare_weights(const karst_finished_mesh *a, const karst_finished_mesh *b,
                                int axis, int shift)
{
    uint32_t mixed = 0;
    for (size_t v = 0; v < b->mesh.vertex_count; v++) {
        uint16_t place[3];
        memcpy(place, b->mesh.positions + 3 * v, sizeof place);
        place[axis] = (uint16_t)(place[axis] + shift);
        for (size_t w = 0; w < a->mesh.vertex_count && place[axis] <= SPAN; w++) {
            if (memcmp(place, a->mesh.positions + 3 * w, sizeof place) != 0 || (a == b && v == w))
                continue;
            for (size_t i = SLOTS * v; i < SLOTS * (v + 1); i++)
                assert_int_equal(weight_of(a, w, b->blend_ids[i]), b->blend_weights[i]);
            mixed += weight_of(b, v, b->mesh.materials[v]) < 255;
        }
    }
    return mixed;
}

static void weights_agree_across_a_tile_border(void **state)
{
    (void)state;
    uint64_t random = 7;
    uint32_t mixed = 0;
    karst_terrain *terrain = terrain_of_preset("surface", 7);
    for (int32_t round = 0; round < test_rounds(24); round++) {
        karst_tile_key key = draw_tile(terrain, round, &random);
        result pair[2];
        for (int i = 0; i < 2; i++) {
            karst_mesh mesh = mesh_of_tile(terrain, key, 0);
            pair[i] = finish(&mesh, KARST_FINISH_BLEND, i ? 32 : 0);
            *(int32_t *[]){&key.x, &key.y, &key.z}[round % 3] += 1;
        }
        mixed += compare_weights(&pair[0].made, &pair[1].made, round % 3, SPAN);
        free(pair[0].memory);
        free(pair[1].memory);
    }
    assert_true(mixed > 20);
    free(terrain);
}

/* Level ground has eight materials in stripes, so it needs several palettes. */
static void weights_agree_where_palettes_meet(void **state)
{
    (void)state;
    static int16_t density[KARST_BRICK_SAMPLES];
    static uint8_t materials[KARST_BRICK_SAMPLES];
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++) {
        density[i] = i < KARST_BRICK_SAMPLES / KARST_BRICK_SIDE * 9 ? -99 : 99;
        materials[i] = (uint8_t)(1 + i % KARST_BRICK_SIDE / 4);
    }
    karst_mesh mesh;
    karst_brick_mesh(best_scratch(), density, materials, 0, &mesh);
    result out = finish(&mesh, KARST_FINISH_BLEND, 0);
    assert_true(compare_weights(&out.made, &out.made, 0, 0) > 0);
    free(out.memory);
}

/* Level ground changes its material along a slanting line. Seen from above, each vertex of the full
 * mesh must find nearly its own weight in the triangle that covers it. */
static void simplifying_keeps_the_blend(void **state)
{
    (void)state;
    static int16_t density[KARST_BRICK_SAMPLES];
    static uint8_t materials[KARST_BRICK_SAMPLES];
    for (int32_t i = 0; i < KARST_BRICK_SAMPLES; i++) {
        density[i] = i < KARST_BRICK_SAMPLES / KARST_BRICK_SIDE * 9 ? -99 : 99;
        materials[i] =
            3 * (i % KARST_BRICK_SIDE) + i / KARST_BRICK_SIDE % KARST_BRICK_SIDE < 70 ? 1 : 2;
    }
    karst_mesh mesh;
    karst_brick_mesh(best_scratch(), density, materials, 0, &mesh);
    result full = finish(&mesh, KARST_FINISH_BLEND, 0), out = finish(&mesh, KARST_FINISH_BLEND, 32);
    const karst_mesh *simple = &out.made.mesh;
    assert_true(simple->index_count < mesh.index_count / 4);
    uint32_t covered = 0;
    for (size_t v = 0; v < full.made.mesh.vertex_count; v++) {
        const uint16_t *at = full.made.mesh.positions + 3 * v;
        for (uint32_t first = 0; first < simple->index_count; first += 3) {
            int64_t whole = 0, weight = 0, least = 0;
            for (uint32_t i = first; i < first + 3; i++) {
                const uint16_t *a = place_of(simple, next_corner(i));
                const uint16_t *b = place_of(simple, next_corner(next_corner(i)));
                int64_t share = (a[0] - at[0]) * (b[1] - at[1]) - (a[1] - at[1]) * (b[0] - at[0]);
                whole += share;
                weight += share * weight_of(&out.made, simple->indices[i], 1);
                least = share < least ? share : least;
            }
            if (least < 0)
                continue;
            assert_true(llabs(weight - whole * weight_of(&full.made, v, 1)) <=
                        whole * KARST_BLEND_ERROR);
            covered++;
        }
    }
    assert_true(covered >= mesh.vertex_count);
    free(full.memory);
    free(out.memory);
}

/* ---- Seams ---- */

static void check_seamless(const karst_mesh *mesh)
{
    result out = finish(mesh, KARST_FINISH_SEAMLESS, 0);
    const karst_mesh *made = &out.made.mesh;
    static uint32_t on_border[KARST_BRICK_SAMPLES];
    uint32_t count = 0, matched = 0;
    for (uint32_t v = 0; v < made->surface_vertex_count; v++) {
        const uint16_t *at = made->positions + 3 * (size_t)v;
        if (at[0] % SPAN == 0 || at[1] % SPAN == 0 || at[2] % SPAN == 0)
            on_border[count++] = v;
    }
    for (size_t v = made->surface_vertex_count; v < made->vertex_count; v++) {
        for (uint32_t i = 0; i < count; i++) {
            size_t w = on_border[i];
            if (memcmp(made->positions + 3 * v, made->positions + 3 * w, sizeof(uint16_t[3])) != 0)
                continue;
            assert_memory_equal(made->normals + 3 * v, made->normals + 3 * w, sizeof(int16_t[3]));
            assert_int_equal(made->materials[v], made->materials[w]);
            matched++;
        }
    }
    assert_true(matched >= count);
    for (int face = 0; face < KARST_FACES; face++)
        assert_int_equal(skirt_area(made, face), skirt_area(mesh, face));
    free(out.memory);
}

static void a_seamless_skirt_continues_the_surface(void **state)
{
    (void)state;
    for_many_meshes(check_seamless, 8);
}

static void bad_requests_are_refused(void **state)
{
    (void)state;
    karst_mesh mesh = mesh_of_noise(1, &(uint64_t){1});
    karst_finished_mesh made;
    const karst_finish bad[] = {{KARST_FINISH_ALL + 1, 0}, {0, KARST_MESH_ERROR_MAX + 1}};
    for (int i = 0; i < 2; i++)
        assert_int_equal(karst_finish_mesh(NULL, 0, best_scratch(), &mesh, &bad[i], &made),
                         KARST_ERR_BAD_REQUEST);
    assert_int_equal(
        karst_finish_mesh(&made, sizeof made, best_scratch(), &mesh, &(karst_finish){0, 1}, &made),
        KARST_ERR_NO_MEMORY);
    assert_int_equal(
        karst_finish_mesh(NULL, 0, best_scratch(), &mesh, &(karst_finish){0, 0}, &made), KARST_OK);
    assert_ptr_equal(made.mesh.indices, mesh.indices);
    assert_null(made.blend_ids);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_simplified_mesh_is_near_closed_and_keeps_its_borders),
        cmocka_unit_test(every_instruction_set_keeps_the_same_triangles),
        cmocka_unit_test(level_ground_keeps_little_but_its_border),
        cmocka_unit_test(a_triangle_has_one_set_of_ids),
        cmocka_unit_test(weights_agree_across_a_tile_border),
        cmocka_unit_test(weights_agree_where_palettes_meet),
        cmocka_unit_test(simplifying_keeps_the_blend),
        cmocka_unit_test(a_seamless_skirt_continues_the_surface),
        cmocka_unit_test(bad_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Where tiles meet, equal LODs match exactly, and skirts close the gap between unequal ones. */
#include "tests/support/world.h"

#include <stdlib.h>
#include <string.h>

enum {
    EDGE = KARST_TILE_CELLS * KARST_UNIT,
    PIECES_MAX = 1 + 8 * 8
};

static karst_mesh mesh_tile(const karst_terrain *terrain, karst_tile_key key, uint32_t skirts)
{
    karst_scratch *scratch = best_scratch();
    karst_packed packed;
    karst_mesh mesh;
    assert_int_equal(karst_tile_pack(terrain->plan, scratch, key, 0, &packed), KARST_OK);
    assert_int_equal(karst_tile_mesh(scratch, packed.bytes, packed.size, skirts, &mesh), KARST_OK);
    return mesh;
}

static int32_t *index_of(karst_tile_key *key, int axis)
{
    int32_t *indices[] = {&key->x, &key->y, &key->z};
    return indices[axis];
}

typedef struct border {
    size_t count;
    int32_t vertices[2 * 33 * 32][6]; /* Each has its place in the face, normal and material. */
} border;

static void read_border(const karst_mesh *mesh, size_t axis, int32_t level, border *out)
{
    out->count = 0;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        const uint16_t *at = &mesh->positions[3 * v];
        const int16_t *normal = &mesh->normals[3 * v];
        int32_t vertex[6] = {at[(axis + 1) % 3], at[(axis + 2) % 3], normal[0],
                             normal[1],          normal[2],          mesh->materials[v]};
        if (at[axis] == level)
            memcpy(out->vertices[out->count++], vertex, sizeof vertex);
    }
}

static void borders_of_equal_lods_match_exactly(void **state)
{
    (void)state;
    static border sides[2];
    uint64_t random = 1;
    size_t compared = 0;
    for (int32_t round = 0; round < test_rounds(360); round++) {
        const karst_layout *layout = random_layout(&random);
        karst_terrain *terrain = terrain_of_layout(layout, random_bits(&random));
        karst_tile_key key = {.lod = round % (KARST_LOD_MAX + 1)};
        key.x = random_between(&random, -3, 2);
        key.y = random_between(&random, -30000, 30000);
        key.z = random_between(&random, -6, 5) >> key.lod;
        for (int side = 0; side < 2; side++) {
            karst_mesh mesh = mesh_tile(terrain, key, 0);
            read_border(&mesh, (size_t)round % 3, side ? 0 : EDGE, &sides[side]);
            ++*index_of(&key, round % 3);
        }
        assert_int_equal(sides[0].count, sides[1].count);
        assert_memory_equal(sides[0].vertices, sides[1].vertices,
                            sides[0].count * sizeof *sides[0].vertices);
        compared += sides[0].count;
        free(terrain);
    }
    assert_true(compared > 5000);
}

/* This is a tile as a client shows it, in voxels. */
typedef struct piece {
    double origin[3], cell;
    int16_t brick[KARST_BRICK_SAMPLES];
    double (*corners)[3];
    uint32_t corner_count, surface_corner_count;
} piece;

/* A scene is one coarse tile, and the fine ones that cover its low face along `axis`. */
typedef struct seam {
    int axis;
    int32_t count;
    piece pieces[PIECES_MAX];
} seam;

static void add_piece(seam *scene, const karst_terrain *terrain, karst_tile_key key, int face)
{
    piece *tile = &scene->pieces[scene->count++];
    tile->cell = 1 << key.lod;
    for (int axis = 0; axis < 3; axis++)
        tile->origin[axis] = *index_of(&key, axis) * tile->cell * KARST_TILE_CELLS;
    karst_tile_density(terrain->plan, best_scratch(), key, 0, tile->brick);
    karst_mesh mesh = mesh_tile(terrain, key, 1U << face);
    tile->corner_count = mesh.index_count;
    tile->surface_corner_count = mesh.surface_index_count;
    tile->corners = malloc((mesh.index_count + 1) * sizeof *tile->corners);
    for (uint32_t i = 0; i < mesh.index_count; i++)
        for (size_t axis = 0; axis < 3; axis++)
            tile->corners[i][axis] =
                tile->origin[axis] +
                mesh.positions[3 * (size_t)mesh.indices[i] + axis] * tile->cell / 256;
}

static void build_seam(seam *scene, const karst_terrain *terrain, karst_tile_key coarse,
                       int32_t levels)
{
    int axis = scene->axis;
    int32_t across = 1 << levels;
    scene->count = 0;
    add_piece(scene, terrain, coarse, 2 * axis);
    for (int32_t i = 0; i < across * across; i++) {
        karst_tile_key fine = {coarse.lod - levels, coarse.x * across, coarse.y * across,
                               coarse.z * across};
        *index_of(&fine, axis) -= 1;
        *index_of(&fine, (axis + 1) % 3) += i % across;
        *index_of(&fine, (axis + 2) % 3) += i / across;
        add_piece(scene, terrain, fine, 2 * axis + 1);
    }
}

/* It gives air or solid if all corners of the cell at `point` are; unknown outside the scene. */
static karst_tile_state state_at(const seam *scene, const double point[3], const piece **found)
{
    for (const piece *tile = scene->pieces; tile < scene->pieces + scene->count; tile++) {
        int32_t offset = 0;
        bool inside = true;
        for (int axis = 2; axis >= 0; axis--) {
            int32_t cell = (int32_t)floor((point[axis] - tile->origin[axis]) / tile->cell);
            inside &= cell >= 0 && cell < KARST_TILE_CELLS;
            offset = offset * KARST_BRICK_SIDE + cell + 1;
        }
        if (!inside)
            continue;
        int solid = 0;
        for (int c = 0; c < 8; c++)
            solid += tile->brick[offset + (c & 1) + (c >> 1 & 1) * 35 + (c >> 2) * 1225] < 0;
        *found = tile;
        if (solid == 0)
            return KARST_TILE_AIR;
        return solid == 8 ? KARST_TILE_SOLID : KARST_TILE_SURFACE;
    }
    return KARST_TILE_UNKNOWN;
}

static double triple(const double a[3], const double b[3], const double c[3])
{
    return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/* It tells whether the segment from `start` along `delta` passes into a triangle's front. */
static bool meets_front(const piece *tile, bool skirts, const double start[3],
                        const double delta[3])
{
    for (uint32_t i = 0; i < (skirts ? tile->corner_count : tile->surface_corner_count); i += 3) {
        double to[3][3];
        for (int k = 0; k < 9; k++)
            to[k / 3][k % 3] = tile->corners[i + (uint32_t)k / 3][k % 3] - start[k % 3];
        double sides[3] = {triple(delta, to[0], to[1]), triple(delta, to[1], to[2]),
                           triple(delta, to[2], to[0])};
        if (sides[0] > 0 || sides[1] > 0 || sides[2] > 0)
            continue;
        double share = triple(to[0], to[1], to[2]) / (sides[0] + sides[1] + sides[2]);
        if (share >= 0 && share <= 1)
            return true;
    }
    return false;
}

static double random_unit(uint64_t *random)
{
    return (double)(random_bits(random) >> 11) / 0x1p52 - 1;
}

typedef struct tally {
    int32_t rays, open_without_skirts;
} tally;

/* A short ray across the seam that starts in air and ends in rock must meet a front face. */
static void cast_ray(const seam *scene, uint64_t *random, tally *count)
{
    const piece *coarse = &scene->pieces[0];
    double start[3];
    double delta[3];
    double end[3];
    for (int axis = 0; axis < 3; axis++) {
        double on_face = axis == scene->axis ? 0 : (random_unit(random) + 1) * 16 * coarse->cell;
        delta[axis] = random_unit(random) * 4 * coarse->cell;
        start[axis] = coarse->origin[axis] + on_face - delta[axis] / 2;
        end[axis] = start[axis] + delta[axis];
    }
    const piece *tile = NULL;
    if (state_at(scene, start, &tile) != KARST_TILE_AIR ||
        state_at(scene, end, &tile) != KARST_TILE_SOLID)
        return;
    bool met[2] = {false, false};
    for (tile = scene->pieces; tile < scene->pieces + scene->count; tile++) {
        bool near = true;
        for (int axis = 0; axis < 3; axis++)
            near &= fmax(start[axis], end[axis]) >= tile->origin[axis] &&
                    fmin(start[axis], end[axis]) <= tile->origin[axis] + 32 * tile->cell;
        for (int skirts = 0; skirts < 2 && near; skirts++)
            met[skirts] = met[skirts] || meets_front(tile, skirts, start, delta);
    }
    assert_true(met[true]);
    count->rays++;
    count->open_without_skirts += !met[false];
}

static void no_ray_from_air_reaches_rock_between_lods(void **state)
{
    (void)state;
    static seam scene;
    uint64_t random = 2;
    tally count = {0};
    for (int32_t round = 0; round < test_rounds(12); round++) {
        karst_terrain *terrain =
            terrain_of_preset(round % 2 ? "noise" : "surface", (uint64_t)round);
        int32_t levels = 1 + round / 2 % 3;
        karst_tile_key coarse = {levels + round / 6 % 2, -round, round - 3, -(round / 3 % 2)};
        scene.axis = round / 4 % 3;
        build_seam(&scene, terrain, coarse, levels);
        for (int32_t ray = 0, enough = count.rays + 100; ray < 20000 && count.rays < enough; ray++)
            cast_ray(&scene, &random, &count);
        for (int32_t i = 0; i < scene.count; i++)
            free(scene.pieces[i].corners);
        free(terrain);
    }
    assert_true(count.rays > 600);
    assert_true(count.open_without_skirts > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(borders_of_equal_lods_match_exactly),
        cmocka_unit_test(no_ray_from_air_reaches_rock_between_lods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

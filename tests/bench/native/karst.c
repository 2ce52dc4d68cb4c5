/* The tiles that every stage works on, and Karst's own stages. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "proto/terrain.h"
#include "proto/values.h"
#include "runtime/layout/layout.h"
#include "runtime/worlds/products.h"
#include "tests/bench/native/bench.h"

typedef struct product {
    karst_plain plain;
    karst_compressed compressed;
} product;

static karst_isa isa;
static karst_codec *codec;
static karst_scratch *scratch;
static karst_terrain *terrain;
static size_t tile_count;
static bench_tile tiles[BENCH_TILES_MAX];
static product packed[BENCH_TILES_MAX], lean[BENCH_TILES_MAX];
static product bricks[BENCH_TILES_MAX], predicted[BENCH_TILES_MAX];

/* ---- Inputs ---- */

static void *keep(const void *bytes, size_t size)
{
    void *copy = malloc(size);
    if (!copy)
        abort();
    return memcpy(copy, bytes, size);
}

static bool keep_product(karst_tile_key key, karst_tile_product kind, uint32_t options,
                         product *kept)
{
    if (karst_product_make(codec, kind,
                           &(karst_product_request){terrain->plan, key, .options = options},
                           &kept->plain) != KARST_OK ||
        karst_codec_compress(codec, &kept->plain, &kept->compressed) != KARST_OK)
        return false;
    kept->plain.content.bytes = keep(kept->plain.content.bytes, kept->plain.content.size);
    kept->compressed.frame.bytes = keep(kept->compressed.frame.bytes, kept->compressed.frame.size);
    return true;
}

static bool keep_mesh(karst_bytes content, karst_mesh *mesh)
{
    if (karst_tile_mesh(scratch, content.bytes, content.size, 0, mesh) != KARST_OK)
        return false;
    size_t vertices = mesh->vertex_count;
    mesh->positions = keep(mesh->positions, 3 * vertices * sizeof *mesh->positions);
    mesh->normals = keep(mesh->normals, 3 * vertices * sizeof *mesh->normals);
    mesh->materials = keep(mesh->materials, vertices);
    mesh->indices = keep(mesh->indices, mesh->index_count * sizeof *mesh->indices);
    return true;
}

/* False unless the tile has a surface. */
static bool keep_tile(size_t i, karst_tile_key key)
{
    tiles[i].index = i;
    tiles[i].key = key;
    return karst_tile_density(terrain->plan, scratch, key, 0, tiles[i].density) == KARST_OK &&
           karst_brick_state(tiles[i].density) == KARST_TILE_SURFACE &&
           keep_product(key, KARST_PRODUCT_PACKED, 0, &packed[i]) &&
           keep_product(key, KARST_PRODUCT_PACKED, KARST_WITH_LEAN, &lean[i]) &&
           keep_product(key, KARST_PRODUCT_DENSITY, 0, &bricks[i]) &&
           keep_product(key, KARST_PRODUCT_DENSITY_PREDICTED, 0, &predicted[i]) &&
           keep_mesh(packed[i].plain.content, &tiles[i].mesh);
}

const char *bench_open(const char *preset, uint64_t seed, const karst_tile_key *keys, size_t count)
{
    static karst_problem problem;
    if (count > BENCH_TILES_MAX)
        return "there are too many tiles";
    karst_buffer recipe = {0};
    if (karst_isa_from_environment(&isa, &problem) == KARST_OK &&
        karst_preset_compile(preset, &recipe, &problem) == KARST_OK)
        terrain = karst_terrain_new(seed, recipe.bytes, recipe.size, &problem);
    karst_buffer_free(&recipe);
    if (!terrain)
        return problem.message;
    codec = karst_codec_new(isa);
    if (!codec)
        return karst_status_text(KARST_ERR_NO_MEMORY);
    scratch = karst_codec_scratch(codec);
    for (tile_count = 0; tile_count < count; tile_count++) {
        karst_tile_key key = keys[tile_count];
        if (!keep_tile(tile_count, key)) {
            karst_fail(&problem, KARST_ERR_BAD_REQUEST, "tile %d %d %d %d has no surface", key.lod,
                       key.x, key.y, key.z);
            return problem.message;
        }
    }
    return NULL;
}

const karst_scratch *bench_scratch(void)
{
    return scratch;
}

const char *bench_isa(void)
{
    return karst_isa_name(isa);
}

size_t bench_run(bench_stage *stage)
{
    return bench_run_some(stage, tile_count);
}

size_t bench_run_some(bench_stage *stage, size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t made = stage(&tiles[i]);
        if (made == 0)
            return 0;
        total += made;
    }
    return total;
}

void bench_copy_lattice(size_t index, int16_t *points)
{
    for (size_t z = 1; z <= BENCH_POINTS; z++) {
        for (size_t y = 1; y <= BENCH_POINTS; y++, points += BENCH_POINTS)
            memcpy(points, &tiles[index].density[(z * KARST_BRICK_SIDE + y) * KARST_BRICK_SIDE + 1],
                   BENCH_POINTS * sizeof *points);
    }
}

double bench_lean_error(double share)
{
    enum {
        STEPS = 100, /* In a degree. */
        SIDE = KARST_TILE_CELLS * KARST_UNIT
    };
    size_t counts[180 * STEPS + 1] = {0}, total = 0;
    for (size_t i = 0; i < tile_count; i++) {
        karst_mesh mesh;
        if (karst_tile_mesh(scratch, lean[i].plain.content.bytes, lean[i].plain.content.size, 0,
                            &mesh) != KARST_OK)
            abort();
        for (size_t at = 0; at < 3 * (size_t)mesh.vertex_count; at += 3) {
            double dot = 0, squares[2] = {0};
            bool is_inside = true;
            for (size_t a = at; a < at + 3; a++) {
                double rebuilt = mesh.normals[a], sent = tiles[i].mesh.normals[a];
                dot += rebuilt * sent;
                squares[0] += rebuilt * rebuilt;
                squares[1] += sent * sent;
                is_inside &= mesh.positions[a] % SIDE != 0;
            }
            double angle = acos(fmax(-1, fmin(1, dot / sqrt(squares[0] * squares[1]))));
            counts[lround(angle / acos(-1) * 180 * STEPS)] += is_inside;
            total += is_inside;
        }
    }
    size_t step = 0;
    for (size_t below = counts[0]; (double)below < share * (double)total;)
        below += counts[++step];
    return (double)step / STEPS;
}

/* ---- Stages ---- */

static size_t triangles_of(const void *bytes, size_t size)
{
    karst_mesh mesh;
    return karst_tile_mesh(scratch, bytes, size, 0, &mesh) == KARST_OK ? mesh.index_count / 3 : 0;
}

static size_t compress_product(const product *kept)
{
    karst_compressed compressed;
    return karst_codec_compress(codec, &kept->plain, &compressed) == KARST_OK
               ? compressed.frame.size
               : 0;
}

static karst_bytes open_sealed(const product *kept)
{
    karst_bytes content;
    karst_status status =
        karst_codec_decompress(codec, kept->plain.product, &kept->compressed, &content);
    return status == KARST_OK ? content : (karst_bytes){0};
}

static size_t density_with(karst_scratch *own, const bench_tile *tile)
{
    static int16_t brick[KARST_BRICK_SAMPLES];
    karst_status status = karst_tile_density(terrain->plan, own, tile->key, 0, brick);
    return status == KARST_OK ? sizeof brick : 0;
}

static karst_scratch *scratch_of(karst_isa wanted)
{
    static karst_codec *codecs[KARST_ISA_COUNT];
    codecs[wanted] = codecs[wanted] ? codecs[wanted] : karst_codec_new(wanted);
    if (!codecs[wanted])
        abort();
    return karst_codec_scratch(codecs[wanted]);
}

BENCH_STAGE(karst_density)
{
    return density_with(scratch, tile);
}

BENCH_STAGE(karst_density_baseline)
{
    return density_with(scratch_of(KARST_ISA_BASELINE), tile);
}

BENCH_STAGE(karst_density_avx2)
{
    return density_with(scratch_of(KARST_ISA_AVX2), tile);
}

BENCH_STAGE(karst_pack)
{
    karst_packed result;
    karst_brick_pack(scratch, tile->density, NULL, &result);
    return result.size;
}

BENCH_STAGE(karst_mesh)
{
    karst_mesh mesh;
    karst_brick_mesh(scratch, tile->density, NULL, 0, &mesh);
    return mesh.index_count / 3;
}

BENCH_STAGE(karst_make)
{
    karst_packed result;
    karst_status status = karst_tile_pack(terrain->plan, scratch, tile->key, 0, &result);
    return status == KARST_OK ? result.size : 0;
}

BENCH_STAGE(karst_seal)
{
    return compress_product(&packed[tile->index]);
}

BENCH_STAGE(karst_open)
{
    return open_sealed(&packed[tile->index]).size;
}

BENCH_STAGE(karst_open_and_mesh)
{
    karst_bytes content = open_sealed(&packed[tile->index]);
    return triangles_of(content.bytes, content.size);
}

BENCH_STAGE(karst_lean_seal)
{
    return compress_product(&lean[tile->index]);
}

BENCH_STAGE(karst_lean_open_and_mesh)
{
    karst_bytes content = open_sealed(&lean[tile->index]);
    return triangles_of(content.bytes, content.size);
}

BENCH_STAGE(plain_brick_seal)
{
    return compress_product(&bricks[tile->index]);
}

BENCH_STAGE(plain_brick_open)
{
    return open_sealed(&bricks[tile->index]).size;
}

BENCH_STAGE(predicted_brick_seal)
{
    return compress_product(&predicted[tile->index]);
}

BENCH_STAGE(predicted_brick_open)
{
    return open_sealed(&predicted[tile->index]).size;
}

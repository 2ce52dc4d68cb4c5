/* This file is `karst tile`. */
#include "proto/values.h"
#include "runtime/layout/document.h"
#include "runtime/worlds/products.h"
#include "tools/cli/model.h"
#include "tools/cli/report.h"
#include "tools/cli/source.h"

static const cli_flag output_flag = {"--output", "-o", "FILE", "save it as one of .obj",
                                     karst_product_extension};
static const cli_flag closed_flag = {"--closed", NULL, NULL,
                                     "make skirts meet vertex to vertex, as an export's do"};
static const cli_flag skirts_flag = {"--skirts", NULL, "FACES",
                                     "cap these faces: all, or a list such as x-low,z-high"};

enum {
    KEY_WORDS = 4
};

typedef struct job {
    karst_tile_key key;
    uint32_t skirt_mask;
    karst_finish finish;
    const char *path;             /* It is NULL if nothing is to be saved. */
    const karst_product *product; /* This is fetched. A model is made here, from a packed tile. */
    bool model;
    cli_source source;
    cli_output output;
    json_t *summary;
} job;

static karst_status read_key(cli_call *call, karst_tile_key *key)
{
    static const char *const names[KEY_WORDS] = {"LOD", "X", "Y", "Z"};
    const char *const *words = call->arguments + call->argument_count - KEY_WORDS;
    int64_t numbers[KEY_WORDS];
    for (int i = 0; i < KEY_WORDS; i++) {
        if (karst_parse_integer(names[i], words[i], i ? INT32_MIN : 0,
                                i ? INT32_MAX : KARST_LOD_MAX, &numbers[i],
                                &call->problem) != KARST_OK)
            return call->problem.status;
    }
    *key = (karst_tile_key){(int32_t)numbers[0], (int32_t)numbers[1], (int32_t)numbers[2],
                            (int32_t)numbers[3]};
    return karst_check_tile(*key, &call->problem);
}

static karst_status find_product(cli_call *call, job *work)
{
    karst_phrase all = {".obj"};
    for (int32_t i = 0; karst_product_extension(i); i++) {
        if (cli_has_extension(work->path, karst_product_extension(i))) {
            work->product = karst_product_of_extension(karst_product_extension(i));
            return KARST_OK;
        }
        karst_phrase_list(&all, karst_product_extension(i));
    }
    return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                      "the output must end in one of %s, unlike '%.300s'", all.text, work->path);
}

static karst_status read_job(cli_call *call, job *work)
{
    if (read_key(call, &work->key) != KARST_OK ||
        cli_skirt_mask(call, &skirts_flag, &work->skirt_mask) != KARST_OK ||
        cli_read_finish(call, cli_value(call, &output_flag), &work->finish) != KARST_OK)
        return call->problem.status;
    work->product = &karst_product_packed;
    work->path = cli_value(call, &output_flag);
    if (!work->path)
        return KARST_OK;
    work->model = cli_has_extension(work->path, ".glb") || cli_has_extension(work->path, ".obj");
    if (!work->model && find_product(call, work) != KARST_OK)
        return call->problem.status;
    work->finish.options |=
        work->skirt_mask && cli_value(call, &closed_flag) ? KARST_FINISH_CLOSED : 0;
    if ((work->skirt_mask || work->finish.options || work->finish.max_error) && !work->model)
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "%s is for .glb and .obj; the other forms hold no triangles",
                          work->skirt_mask         ? skirts_flag.name
                          : work->finish.max_error ? cli_simplify_flag.name
                                                   : cli_seamless_flag.name);
    if (cli_value(call, &cli_lean_flag) && work->product != &karst_product_packed)
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "a %s has no lean form",
                          work->product->extension);
    return KARST_OK;
}

static karst_tile_key key_at(const void *context, uint32_t index)
{
    (void)index;
    return ((const job *)context)->key;
}

static karst_status save(job *work, const cli_fetched *tile, const karst_finished_mesh *mesh)
{
    cli_output *output = &work->output;
    if (!work->model)
        return cli_output_write(output, output->file, tile->content.bytes, tile->content.size);
    cli_model model = {.output = output};
    karst_status status = cli_model_begin(&model, &work->source.palette);
    if (status == KARST_OK)
        status = cli_model_add(&model, tile->key, mesh);
    if (status == KARST_OK)
        status = cli_model_finish(&model);
    cli_model_free(&model);
    return status;
}

static json_t *summarise(const job *work, const cli_fetched *tile, const karst_mesh *mesh)
{
    uint8_t hash[KARST_HASH_SIZE];
    karst_hash(tile->content.bytes, tile->content.size, hash);
    karst_tile_key key = tile->key;
    int side = KARST_TILE_CELLS << key.lod;
    bool is_mesh = work->product == &karst_product_packed;
    char size_key[KARST_NAME_SIZE];
    (void)snprintf(size_key, sizeof size_key, "%s_bytes",
                   is_mesh ? "packed" : work->product->extension + 1);
    return json_pack("{si s[iii] s[iii] ss sI so sI so* so* so*}", "lod", key.lod, "tile", key.x,
                     key.y, key.z, "first_voxel", key.x * side, key.y * side, key.z * side, "state",
                     karst_tile_state_name(tile->state), "revision", (json_int_t)tile->revision,
                     "hash", karst_json_hash(hash), size_key, (json_int_t)tile->content.size,
                     "vertices", !is_mesh ? NULL : json_integer(mesh->vertex_count), "triangles",
                     !is_mesh ? NULL : json_integer(mesh->index_count / 3), "file",
                     work->path ? cli_json_text(work->path) : NULL);
}

static karst_status visit(void *context, const cli_fetched *tile)
{
    job *work = context;
    karst_finished_mesh mesh = {.blend_ids = NULL};
    karst_status status = work->product != &karst_product_packed
                              ? KARST_OK
                              : cli_source_mesh(&work->source, tile, work->skirt_mask, &mesh);
    if (status != KARST_OK)
        return status;
    work->summary = summarise(work, tile, &mesh.mesh);
    return work->path ? save(work, tile, &mesh) : KARST_OK;
}

static karst_status run(cli_call *call)
{
    job work = {0};
    const char *world = call->argument_count > KEY_WORDS ? call->arguments[0] : NULL;
    karst_status status = read_job(call, &work);
    if (status == KARST_OK)
        status = cli_source_open(call, world, &work.source);
    work.source.finish = work.finish;
    if (status == KARST_OK && work.path)
        status = cli_output_open(call, work.path, &work.output);
    cli_walk walk = {.product = work.product ? work.product->number : 0,
                     .count = 1,
                     .context = &work,
                     .key_at = key_at,
                     .visit = visit,
                     .options = cli_value(call, &cli_lean_flag) ? KARST_WITH_LEAN : 0};
    if (status == KARST_OK)
        status = cli_source_walk(&work.source, &walk);
    if (status == KARST_OK && work.path)
        status = cli_output_commit(&work.output);
    if (status == KARST_OK)
        status = cli_print_record(call, json_incref(work.summary));
    json_decref(work.summary);
    cli_output_close(&work.output);
    cli_source_close(&work.source);
    return status;
}

const cli_command cli_tile = {
    .name = "tile",
    .arguments = "[WORLD] LOD X Y Z",
    .least_arguments = KEY_WORDS,
    .most_arguments = KEY_WORDS + 1,
    .summary = "Describe one tile, or save it",
    .details = "The tile has 32 cells of 2^LOD voxels along each axis, and starts at voxel\n"
               "(X, Y, Z) * 32 * 2^LOD. Z is up.\n\n" CLI_SOURCE_HELP "\n"
               "  karst tile demo 0 0 0 -1\n"
               "  karst tile 2 0 0 -1 --seed 7 --preset noise -o tile.glb\n",
    .flags = {&output_flag, &skirts_flag, &cli_lean_flag, &cli_simplify_flag, &cli_blend_flag,
              &cli_seamless_flag, &closed_flag, CLI_SOURCE_FLAGS},
    .run = run,
};

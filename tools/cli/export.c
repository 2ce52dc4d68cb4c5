/* This file is `karst export`. */
#include "base/bytes.h"
#include "tools/cli/model.h"
#include "tools/cli/region.h"
#include "tools/cli/report.h"
#include "tools/cli/source.h"

static const cli_flag output_flag = {"--output", "-o", "FILE", "the .glb or .obj to write"};
static const cli_flag skirts_flag = {
    "--skirts", NULL, "FACES", "cap these sides of the region: all, or a list such as x-low,z-low"};
static const cli_flag local_flag = {"--local", NULL, NULL,
                                    "put the middle of the region at the file's origin"};
static const cli_flag water_flag = {"--water", NULL, NULL,
                                    "add the surface of the water to a .glb"};
static const cli_flag weld_flag = {"--weld", NULL, NULL,
                                   "write one mesh with shared vertices, in place of tiles"};

/* A large region is first sampled, to refuse in a moment what would fail after minutes. The margin
 * keeps a region that fits from being refused by chance; the writer holds the exact limit. */
enum {
    SAMPLED_FROM = 8192,
    SAMPLES = 1024
};
#define SAMPLE_MARGIN 1.5

typedef struct job {
    const char *path;
    cli_region region;
    karst_tile_key middle;
    uint32_t skirt_mask;
    karst_finish finish;
    bool is_welded;
    cli_source source;
    cli_output output;
    cli_model model;
    uint64_t sampled_bytes;
} job;

static karst_status read_job(cli_call *call, job *work)
{
    work->path = cli_value(call, &output_flag);
    if (!work->path ||
        (!cli_has_extension(work->path, ".glb") && !cli_has_extension(work->path, ".obj")))
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "name the file to write with -o FILE.glb or -o FILE.obj");
    if (cli_value(call, &water_flag) && !cli_has_extension(work->path, ".glb"))
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "--water needs a .glb, since an .obj has nothing translucent");
    if (cli_region_read(call, &work->region) != KARST_OK)
        return call->problem.status;
    const int32_t *first = work->region.first, *tiles = work->region.tiles;
    work->middle = (karst_tile_key){work->region.lod, first[0] + tiles[0] / 2,
                                    first[1] + tiles[1] / 2, first[2] + tiles[2] / 2};
    if (cli_skirt_mask(call, &skirts_flag, &work->skirt_mask) != KARST_OK ||
        cli_read_finish(call, work->path, &work->finish) != KARST_OK)
        return call->problem.status;
    work->finish.options |= work->skirt_mask ? KARST_FINISH_CLOSED : 0;
    /* An .obj numbers its normals apart from its positions, so welding it loses nothing. */
    work->is_welded =
        cli_value(call, &weld_flag) || (work->skirt_mask && cli_has_extension(work->path, ".obj"));
    if (work->is_welded && (cli_value(call, &water_flag) || cli_value(call, &cli_blend_flag)))
        return karst_fail(
            &call->problem, KARST_ERR_BAD_REQUEST,
            "--weld makes a single mesh, so it goes with neither --water nor --blend");
    return KARST_OK;
}

/* Tiles of one LOD meet exactly, so only the region's own sides need a cap. */
static karst_status mesh_of(job *work, const cli_fetched *tile, karst_finished_mesh *mesh)
{
    uint32_t mask = work->skirt_mask & cli_region_outer_faces(&work->region, tile->key);
    return cli_source_mesh(&work->source, tile, mask, mesh);
}

/* This picks one tile from each equal run of the region, at a place that no stride of the terrain
 * matches. */
static karst_tile_key sample_key(const void *context, uint32_t index)
{
    const cli_region *region = &((const job *)context)->region;
    uint8_t bytes[sizeof index], hash[KARST_HASH_SIZE];
    karst_store32(bytes, index);
    karst_hash(bytes, sizeof bytes, hash);
    uint64_t place = (uint64_t)index * region->count + karst_load32(hash) % region->count;
    return cli_region_key(region, (uint32_t)(place / SAMPLES));
}

static karst_status weigh_tile(void *context, const cli_fetched *tile)
{
    job *work = context;
    karst_finished_mesh mesh;
    karst_status status = mesh_of(work, tile, &mesh);
    if (status == KARST_OK)
        work->sampled_bytes += karst_glb_mesh_size(&mesh);
    return status;
}

static karst_status check_size(cli_call *call, job *work)
{
    if (!cli_has_extension(work->path, ".glb") || work->region.count < SAMPLED_FROM)
        return KARST_OK;
    cli_walk walk = {KARST_PRODUCT_PACKED, SAMPLES, "Sampling", work, sample_key, weigh_tile};
    if (cli_source_walk(&work->source, &walk) != KARST_OK)
        return call->problem.status;
    double expected = (double)work->sampled_bytes / SAMPLES * work->region.count;
    if (expected <= SAMPLE_MARGIN * KARST_GLB_MAX)
        return KARST_OK;
    return karst_fail(&call->problem, KARST_ERR_TOO_LARGE,
                      "the region needs about %.0f GiB, and a .glb holds 4; choose a smaller "
                      "region or a higher --lod",
                      expected / (1 << 30));
}

static karst_tile_key region_key(const void *context, uint32_t index)
{
    return cli_region_key(&((const job *)context)->region, index);
}

static karst_status add_tile(void *context, const cli_fetched *tile)
{
    job *work = context;
    karst_finished_mesh mesh;
    karst_status status = mesh_of(work, tile, &mesh);
    if (status == KARST_OK)
        status = cli_model_add(&work->model, tile->key, &mesh);
    if (status == KARST_OK && tile->water.size > 0)
        status = cli_model_add_water(&work->model, tile->key, tile->water);
    return status;
}

static karst_status write_region(cli_call *call, job *work)
{
    work->model = (cli_model){.output = &work->output,
                              .anchor = &work->middle,
                              .local = cli_value(call, &local_flag) != NULL,
                              .is_welded = work->is_welded};
    cli_walk walk = {KARST_PRODUCT_PACKED,
                     work->region.count,
                     "Exporting",
                     work,
                     region_key,
                     add_tile,
                     cli_value(call, &water_flag) ? KARST_WITH_WATER : 0};
    if (cli_model_begin(&work->model, &work->source.palette) != KARST_OK ||
        cli_source_walk(&work->source, &walk) != KARST_OK ||
        cli_model_finish(&work->model) != KARST_OK)
        return call->problem.status;
    return cli_output_commit(&work->output);
}

static json_t *voxel_of(karst_tile_key key, int step)
{
    json_int_t side = KARST_TILE_CELLS << key.lod;
    return json_pack("[III]", (key.x + step) * side, (key.y + step) * side, (key.z + step) * side);
}

static json_t *summarise(const job *work)
{
    const cli_region *region = &work->region;
    const cli_model *model = &work->model;
    return json_pack("{so sI si so so so* sI sI sI sI}", "file", cli_json_text(work->path), "bytes",
                     (json_int_t)work->output.size, "lod", region->lod, "from",
                     voxel_of(cli_region_key(region, 0), 0), "to",
                     voxel_of(cli_region_key(region, region->count - 1), 1), "origin",
                     model->local ? voxel_of(work->middle, 0) : NULL, "tiles",
                     (json_int_t)region->count, "drawn_tiles", (json_int_t)model->tiles, "vertices",
                     (json_int_t)model->vertices, "triangles", (json_int_t)model->triangles);
}

static karst_status run(cli_call *call)
{
    job work = {0};
    karst_status status = read_job(call, &work);
    if (status == KARST_OK)
        status = cli_source_open(call, call->arguments[0], &work.source);
    work.source.finish = work.finish;
    if (status == KARST_OK)
        status = cli_output_open(call, work.path, &work.output);
    if (status == KARST_OK)
        status = check_size(call, &work);
    if (status == KARST_OK)
        status = write_region(call, &work);
    if (status == KARST_OK)
        status = cli_print_record(call, summarise(&work));
    cli_model_free(&work.model);
    cli_output_close(&work.output);
    cli_source_close(&work.source);
    return status;
}

const cli_command cli_export = {
    .name = "export",
    .arguments = "[WORLD] -o FILE",
    .most_arguments = 1,
    .summary = "Save a region as .glb or .obj",
    .details = "The region is in voxels of 25 cm with Z up, and is rounded out to whole tiles.\n"
               "The file is in metres with Y up.\n\n" CLI_SOURCE_HELP "\n"
               "  karst export demo -o demo.glb\n"
               "  karst export --seed 7 --from -512,-512,-128 --to 512,512,256 --lod 2 -o a.obj\n"
               "  karst export demo --skirts all --weld --simplify 0.125 -o solid.glb\n",
    .flags = {&output_flag, &cli_from_flag, &cli_to_flag, &cli_lod_flag, &skirts_flag, &local_flag,
              &water_flag, &cli_simplify_flag, &cli_blend_flag, &cli_seamless_flag, &weld_flag,
              CLI_SOURCE_FLAGS},
    .run = run,
};

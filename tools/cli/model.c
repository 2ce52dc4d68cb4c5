#include "tools/cli/model.h"

#include "core/karst_water.h"
#include "runtime/worlds/products.h"
#include "tools/cli/report.h"
#include "tools/cli/source.h"

const cli_flag cli_blend_flag = {"--blend", NULL, NULL,
                                 "give a .glb material ids and weights, and blend its colours"};
const cli_flag cli_seamless_flag = {"--seamless", NULL, NULL,
                                    "shade skirts like the ground beside them"};

karst_status cli_read_finish(cli_call *call, const char *path, karst_finish *finish)
{
    finish->options = (cli_value(call, &cli_blend_flag) ? KARST_FINISH_BLEND : 0) |
                      (cli_value(call, &cli_seamless_flag) ? KARST_FINISH_SEAMLESS : 0);
    if (finish->options & KARST_FINISH_BLEND && path && !cli_has_extension(path, ".glb"))
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "--blend needs a .glb, since no other form has room for weights");
    return karst_parse_mesh_error(cli_simplify_flag.name, cli_value(call, &cli_simplify_flag),
                                  &finish->max_error, &call->problem);
}

karst_status cli_model_begin(cli_model *model, const karst_colors *palette)
{
    const cli_output *output = model->output;
    if (cli_has_extension(output->name, ".obj"))
        return cli_output_check(output, karst_obj_begin(&model->obj, output->file, palette,
                                                        model->local ? model->anchor : NULL));
    karst_glb_init(&model->glb, palette);
    if (model->is_welded && cli_output_spool(output, &model->index_spool) != KARST_OK)
        return output->call->problem.status;
    return cli_output_spool(output, &model->spool);
}

static void count_mesh(cli_model *model, const karst_mesh *mesh)
{
    model->tiles += mesh->index_count > 0;
    model->vertices = model->is_welded ? model->welder.count : model->vertices + mesh->vertex_count;
    model->triangles += mesh->index_count / 3;
}

/* It moves a tile's bytes to a spool, unless making them has failed. */
static karst_status spool_bytes(cli_model *model, karst_status made, karst_buffer *bytes,
                                FILE *spool)
{
    size_t size = bytes->size;
    bytes->size = 0;
    return made == KARST_OK && size ? cli_output_write(model->output, spool, bytes->bytes, size)
                                    : made;
}

karst_status cli_model_add(cli_model *model, karst_tile_key key, const karst_finished_mesh *mesh)
{
    cli_call *call = model->output->call;
    const uint64_t *numbers =
        model->is_welded ? karst_weld(&model->welder, key, &mesh->mesh) : NULL;
    if (model->is_welded && !numbers)
        return cli_no_memory(call);
    count_mesh(model, &mesh->mesh);
    if (!model->spool)
        return cli_output_check(model->output,
                                karst_obj_add(&model->obj, key, &mesh->mesh, numbers));
    karst_status status =
        numbers ? karst_glb_add_welded(&model->glb, *model->anchor, key, &mesh->mesh, numbers,
                                       &model->bytes, &model->index_bytes, &call->problem)
                : karst_glb_add(&model->glb, key, mesh, &model->bytes, &call->problem);
    status = spool_bytes(model, status, &model->bytes, model->spool);
    return spool_bytes(model, status, &model->index_bytes, model->index_spool);
}

karst_status cli_model_add_water(cli_model *model, karst_tile_key key, karst_bytes packed)
{
    karst_water_mesh water;
    if (karst_water_unpack(packed.bytes, packed.size, &water) != KARST_OK)
        return karst_fail(&model->output->call->problem, KARST_ERR_BAD_TILE,
                          "the water of tile (%d, %d, %d) at LOD %d is damaged", key.x, key.y,
                          key.z, key.lod);
    count_mesh(model, &water.mesh);
    karst_status status = karst_glb_add_water(&model->glb, key, &water.mesh, &model->bytes,
                                              &model->output->call->problem);
    return spool_bytes(model, status, &model->bytes, model->spool);
}

static bool copy_file(FILE *from, FILE *to)
{
    if (fflush(from) != 0 || fseek(from, 0, SEEK_SET) != 0)
        return false;
    uint8_t block[1 << 16];
    while (!feof(from)) {
        size_t size = fread(block, 1, sizeof block, from);
        if (ferror(from) || fwrite(block, 1, size, to) != size)
            return false;
    }
    return true;
}

karst_status cli_model_finish(cli_model *model)
{
    const cli_output *output = model->output;
    if (model->tiles == 0 && !output->call->json)
        (void)fputs("karst: warning: no surface passes through there, so the file is empty\n",
                    stderr);
    if (!model->spool)
        return KARST_OK;
    karst_status status = karst_glb_head(&model->glb, model->anchor, model->local, &model->bytes,
                                         &output->call->problem);
    if (status == KARST_OK)
        status = cli_output_write(output, output->file, model->bytes.bytes, model->bytes.size);
    if (status == KARST_OK)
        status = cli_output_check(output, copy_file(model->spool, output->file));
    if (status == KARST_OK && model->index_spool)
        status = cli_output_check(output, copy_file(model->index_spool, output->file));
    return status;
}

void cli_model_free(cli_model *model)
{
    if (model->spool)
        (void)fclose(model->spool);
    if (model->index_spool)
        (void)fclose(model->index_spool);
    karst_welder_free(&model->welder);
    karst_buffer_free(&model->index_bytes);
    karst_buffer_free(&model->bytes);
    karst_glb_free(&model->glb);
}

#include "tools/cli/model.h"

#include "core/karst_water.h"

karst_status cli_model_begin(cli_model *model, const karst_colors *palette)
{
    const cli_output *output = model->output;
    if (cli_has_extension(output->name, ".obj"))
        return cli_output_check(output, karst_obj_begin(&model->obj, output->file, palette,
                                                        model->local ? model->anchor : NULL));
    karst_glb_init(&model->glb, palette);
    return cli_output_spool(output, &model->spool);
}

static karst_status add_mesh(cli_model *model, karst_tile_key key, bool is_water,
                             const karst_mesh *mesh)
{
    const cli_output *output = model->output;
    model->tiles += mesh->index_count > 0;
    model->vertices += mesh->vertex_count;
    model->triangles += mesh->index_count / 3;
    if (!model->spool)
        return cli_output_check(output, karst_obj_add(&model->obj, key, mesh));
    model->bytes.size = 0;
    karst_status status = (is_water ? karst_glb_add_water : karst_glb_add)(
        &model->glb, key, mesh, &model->bytes, &output->call->problem);
    if (status != KARST_OK)
        return status;
    return cli_output_write(output, model->spool, model->bytes.bytes, model->bytes.size);
}

karst_status cli_model_add(cli_model *model, karst_tile_key key, const karst_mesh *mesh)
{
    return add_mesh(model, key, false, mesh);
}

karst_status cli_model_add_water(cli_model *model, karst_tile_key key, karst_bytes packed)
{
    karst_water_mesh water;
    if (karst_water_unpack(packed.bytes, packed.size, &water) != KARST_OK)
        return karst_fail(&model->output->call->problem, KARST_ERR_BAD_TILE,
                          "the water of tile (%d, %d, %d) at LOD %d is damaged", key.x, key.y,
                          key.z, key.lod);
    return add_mesh(model, key, true, &water.mesh);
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
    model->bytes.size = 0;
    karst_status status = karst_glb_head(&model->glb, model->anchor, model->local, &model->bytes,
                                         &output->call->problem);
    if (status == KARST_OK)
        status = cli_output_write(output, output->file, model->bytes.bytes, model->bytes.size);
    if (status == KARST_OK)
        status = cli_output_check(output, copy_file(model->spool, output->file));
    return status;
}

void cli_model_free(cli_model *model)
{
    if (model->spool)
        (void)fclose(model->spool);
    karst_buffer_free(&model->bytes);
    karst_glb_free(&model->glb);
}

#include "tools/cli/assets.h"

#include <stdlib.h>

#include "client-lib/assets.h"
#include "tools/cli/report.h"

/* A transfer may take any time. The connection itself fails if the server falls silent. */
static karst_status await_transfer(cli_call *call, const cli_remote *remote, karst_status status,
                                   const karst_request_id *request)
{
    if (status == KARST_OK)
        status = karst_client_await(remote->client, *request, UINT32_MAX, NULL);
    if (status == KARST_ERR_UNSUPPORTED)
        return karst_fail(&call->problem, status, "the server is too old to keep assets");
    return cli_remote_check(call, remote, status);
}

static karst_status upload(cli_call *call, const cli_remote *remote, const karst_asset *asset)
{
    karst_request_id request = 0;
    return await_transfer(call, remote, karst_client_put_asset(remote->client, asset, &request),
                          &request);
}

static karst_status download(cli_call *call, const cli_remote *remote, const char *world,
                             karst_asset *asset)
{
    karst_request_id request = 0;
    karst_status status = await_transfer(
        call, remote, karst_client_get_asset(remote->client, world, asset->hash, &request),
        &request);
    if (status == KARST_OK)
        *asset = karst_client_take_asset(remote->client);
    return status;
}

karst_status cli_upload_files(cli_call *call, const cli_remote *remote)
{
    karst_status status = KARST_OK;
    for (int32_t i = 0; i < call->files.count && status == KARST_OK; i++)
        status = upload(call, remote, &call->files.assets[i]);
    return status;
}

karst_terrain *cli_download_terrain(cli_call *call, const cli_remote *remote, const char *name,
                                    const karst_world_info *world)
{
    karst_buffer recipe = {0};
    karst_status status = karst_buffer_append(&recipe, world->recipe, world->recipe_size)
                              ? KARST_OK
                              : cli_no_memory(call);
    karst_world_info kept = {
        .seed = world->seed, .recipe = recipe.bytes, .recipe_size = world->recipe_size};
    karst_asset asset = {{0}};
    while (status == KARST_OK &&
           karst_shelf_lacks(&call->downloaded, recipe.bytes, recipe.size, asset.hash)) {
        status = download(call, remote, name, &asset);
        if (status == KARST_OK && !karst_shelf_add(&call->downloaded, asset))
            status = cli_no_memory(call);
    }
    karst_terrain *terrain =
        status == KARST_OK ? karst_shelf_terrain(&call->downloaded, &kept, &call->problem) : NULL;
    karst_buffer_free(&recipe);
    return terrain;
}

/* ---- World files ---- */

static karst_status write_asset(cli_call *call, const karst_asset *asset, karst_world_file *file)
{
    karst_buffer frame = {0};
    karst_status status = KARST_OK;
    for (uint32_t i = 0; i < karst_chunk_count(asset->size) && status == KARST_OK; i++) {
        frame.size = 0;
        if (!karst_chunk_pack(asset, i, &frame)) {
            status = cli_no_memory(call);
            break;
        }
        ProtobufCBinaryData room[KARST_CHUNKS_AT_ONCE];
        Karst__V1__AssetChunks message =
            karst_chunks_message(asset, i, 1, frame.bytes, frame.size, room);
        status = karst_world_file_write(file, &message.base, &call->problem);
    }
    karst_buffer_free(&frame);
    return status;
}

karst_status cli_export_assets(cli_call *call, const cli_remote *remote, const char *name,
                               ProtobufCBinaryData recipe, karst_world_file *file)
{
    karst_asset named[KARST_ASSETS_MAX];
    int32_t count = karst_recipe_assets(recipe.data, recipe.len, named);
    karst_status status = KARST_OK;
    for (int32_t i = 0; i < count && status == KARST_OK; i++) {
        status = download(call, remote, name, &named[i]);
        if (status == KARST_OK)
            status = write_asset(call, &named[i], file);
        free((void *)named[i].bytes);
    }
    return status;
}

karst_status cli_import_assets(cli_call *call, const cli_remote *remote, ProtobufCBinaryData recipe,
                               karst_world_file *file)
{
    karst_asset named[KARST_ASSETS_MAX];
    int32_t count = file->has_assets ? karst_recipe_assets(recipe.data, recipe.len, named) : 0;
    karst_status status = KARST_OK;
    for (int32_t i = 0; i < count && status == KARST_OK; i++) {
        karst_asset asset = named[i];
        status = karst_world_file_read_asset(file, &asset, &call->problem);
        if (status == KARST_OK)
            status = upload(call, remote, &asset);
        free((void *)asset.bytes);
    }
    return status;
}

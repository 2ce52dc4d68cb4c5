#include "tools/cli/assets.h"

#include "tools/cli/report.h"

karst_status cli_upload_files(cli_call *call, const cli_remote *remote)
{
    karst_waiter waiter = cli_remote_waiter(call, remote);
    return karst_waiter_upload(&waiter, call->files.assets, (uint32_t)call->files.count);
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
    karst_waiter waiter = cli_remote_waiter(call, remote);
    while (status == KARST_OK &&
           karst_shelf_lacks(&call->downloaded, recipe.bytes, recipe.size, asset.hash)) {
        status = karst_waiter_download(&waiter, name, &asset);
        if (status == KARST_OK && !karst_shelf_add(&call->downloaded, asset))
            status = cli_no_memory(call);
    }
    karst_terrain *terrain =
        status == KARST_OK ? karst_shelf_terrain(&call->downloaded, &kept, &call->problem) : NULL;
    karst_buffer_free(&recipe);
    return terrain;
}

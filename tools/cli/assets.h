/* These functions move a world's assets between the command, a server and a world file. */
#ifndef KARST_TOOLS_CLI_ASSETS_H
#define KARST_TOOLS_CLI_ASSETS_H

#include "proto/edits/world_file.h"
#include "proto/terrain.h"
#include "tools/cli/remote.h"

/* This uploads the assets of the files that the call's layout has named. */
karst_status cli_upload_files(cli_call *call, const cli_remote *remote);

/* This downloads a world's assets, which the call then keeps, and gives its terrain for free(). It
 * is NULL after a failure. The world's pointers end with this. */
karst_terrain *cli_download_terrain(cli_call *call, const cli_remote *remote, const char *name,
                                    const karst_world_info *world);

/* These two write and read the assets that a file's head names, which follow it. */
karst_status cli_export_assets(cli_call *call, const cli_remote *remote, const char *name,
                               ProtobufCBinaryData recipe, karst_world_file *file);
karst_status cli_import_assets(cli_call *call, const cli_remote *remote, ProtobufCBinaryData recipe,
                               karst_world_file *file);

#endif

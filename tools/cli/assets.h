/* These functions move a world's assets between the command and a server. */
#ifndef KARST_TOOLS_CLI_ASSETS_H
#define KARST_TOOLS_CLI_ASSETS_H

#include "proto/terrain.h"
#include "tools/cli/remote.h"

/* This uploads the assets of the files that the call's layout has named. */
karst_status cli_upload_files(cli_call *call, const cli_remote *remote);

/* This downloads a world's assets, which the call then keeps, and gives its terrain for free(). It
 * is NULL after a failure. The world's pointers end with this. */
karst_terrain *cli_download_terrain(cli_call *call, const cli_remote *remote, const char *name,
                                    const karst_world_info *world);

#endif

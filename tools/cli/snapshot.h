/* These functions move the snapshot and the history of a trimmed world between a server and a world
 * file. libkarst has no public functions for that, so they use its messages. */
#ifndef KARST_TOOLS_CLI_SNAPSHOT_H
#define KARST_TOOLS_CLI_SNAPSHOT_H

#include "proto/edits/world_file.h"
#include "tools/cli/remote.h"

/* This writes the bricks of the world of that name. It fails if they are not of `world`'s id and
 * revision. */
karst_status cli_snapshot_export(cli_call *call, const cli_remote *remote, const char *name,
                                 const karst_world_info *world, karst_world_file *file);

/* This reads the rest of a file whose World had the numbers and the chain of `world`, and makes and
 * prints the world `name`. `temporary` is a new temporary world of its terrain. */
karst_status cli_snapshot_import(cli_call *call, const cli_remote *remote, karst_world_file *file,
                                 const karst_world_info *world, const char *temporary,
                                 const char *name);

#endif

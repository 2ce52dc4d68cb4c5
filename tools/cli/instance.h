/* A command that needs no server runs on an instance of libkarst-local. It belongs to the call, and
 * main closes it. */
#ifndef KARST_TOOLS_CLI_INSTANCE_H
#define KARST_TOOLS_CLI_INSTANCE_H

#include "tools/cli/command.h"

extern const cli_flag cli_data_flag, cli_accept_loss_flag, cli_disk_cache_flag;

/* This sets `call->local`, unless it is set. The instance has the folder of --data, or else is
 * empty and in memory. */
karst_status cli_instance_open(cli_call *call);

#endif

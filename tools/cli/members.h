/* A stroke or a query is given on the command line by one flag for each of its members. The flags,
 * their help and their parsing come from the core's tables. */
#ifndef KARST_TOOLS_CLI_MEMBERS_H
#define KARST_TOOLS_CLI_MEMBERS_H

#include "proto/json/write.h"
#include "tools/cli/command.h"

/* It fills a zeroed stroke or query. The legend is used only for members that name materials. */
karst_status cli_members_read(cli_call *call, karst_legend legend, void *item);

/* It fails if any member was given beside `other`. */
karst_status cli_members_refuse(cli_call *call, const cli_flag *other);

#endif

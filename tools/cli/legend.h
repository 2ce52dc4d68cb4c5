/* The names in a world, for commands that must work without its seed and recipe. */
#ifndef KARST_TOOLS_CLI_LEGEND_H
#define KARST_TOOLS_CLI_LEGEND_H

#include "client-lib/karst.h"

/* A plan that is good only for naming materials and strates. It is released with free(), and is
 * NULL without memory. */
karst_plan *cli_legend_new(const karst_world_info *world);

#endif

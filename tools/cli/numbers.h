/* These read the numbers given to flags. Each leaves its value as it was if the flag was not
 * given. */
#ifndef KARST_TOOLS_CLI_NUMBERS_H
#define KARST_TOOLS_CLI_NUMBERS_H

#include <math.h>

#include "core/karst_world.h"
#include "tools/cli/command.h"

karst_status cli_integer(cli_call *call, const cli_flag *flag, int64_t min, int64_t max,
                         int64_t *value);
karst_status cli_real(cli_call *call, const cli_flag *flag, double min, double max, double *value);

/* This reads "X,Y,Z", of which each must be within the world's edge. */
karst_status cli_triple(cli_call *call, const cli_flag *flag, double value[3]);

/* This gives the value's place in `names`, a list that ends with NULL. */
karst_status cli_choice(cli_call *call, const cli_flag *flag, const char *const *names, int *index);

/* These do the same for a text that may be NULL, which `what` names in messages. */
karst_status cli_parse_real(cli_call *call, const char *what, const char *text, double min,
                            double max, double *value);
karst_status cli_parse_triple(cli_call *call, const char *what, const char *text, double value[3]);
karst_status cli_parse_choice(cli_call *call, const char *what, const char *text,
                              const char *const *names, int *index);

/* This converts voxels to 1/256 voxel. */
static inline int64_t cli_fixed_point(double voxels)
{
    return llround(voxels * KARST_UNIT);
}

static inline karst_point cli_point(const double voxels[3])
{
    return (karst_point){cli_fixed_point(voxels[0]), cli_fixed_point(voxels[1]),
                         cli_fixed_point(voxels[2])};
}

#endif

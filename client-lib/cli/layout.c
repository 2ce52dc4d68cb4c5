/* karst layout */
#include <stdlib.h>

#include "client-lib/cli/report.h"
#include "client-lib/cli/terrain.h"

static karst_status check(cli_call *call)
{
    if (call->argument_count == 0 && !cli_value(call, &cli_preset_flag))
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "name a layout FILE to check, - for standard input, or a --preset");
    karst_terrain *terrain = cli_terrain_new(call, call->arguments[0]);
    if (!terrain)
        return call->problem.status;
    json_t *record = json_pack("{sb so so}", "valid", 1, "seed", cli_json_seed(terrain->seed),
                               "terrain_id", cli_json_hash(terrain->id));
    free(terrain);
    return cli_print_record(call, record);
}

const cli_command cli_layout_check = {
    .name = "layout check",
    .arguments = "[FILE]",
    .most_arguments = 1,
    .summary = "Check a layout, and print its terrain id",
    .details = "FILE is YAML or JSON, and - is standard input. Worlds with equal terrain ids have\n"
               "equal ground. No server is needed.\n\n"
               "  karst layout check hills.yaml --seed 7\n"
               "  karst layout check --preset noise\n",
    .flags = {&cli_seed_flag, &cli_preset_flag},
    .run = check,
};

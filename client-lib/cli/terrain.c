#include "client-lib/cli/terrain.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "client-lib/cli/report.h"
#include "proto/layout/layout.h"
#include "proto/values.h"

const cli_flag cli_seed_flag = {"--seed", NULL, "N", "the seed, 0 to 2^64 - 1 (default 0)"};
const cli_flag cli_preset_flag = {"--preset", NULL, "NAME",
                                  "a built-in layout (default " KARST_DEFAULT_PRESET ")"};
const cli_flag cli_layout_flag = {"--layout", NULL, "FILE",
                                  "a layout in YAML or JSON; - is standard input"};

static karst_status read_layout(cli_call *call, const char *path, cli_terrain_choice *choice)
{
    bool piped = strcmp(path, "-") == 0;
    choice->layout_name = piped ? "stdin" : path;
    uint8_t *text = karst_buffer_reserve(&choice->layout, KARST_LAYOUT_MAX + 1);
    if (!text)
        return cli_no_memory(call);
    FILE *file = piped ? stdin : fopen(path, "rb");
    if (file)
        choice->layout.size = fread(text, 1, KARST_LAYOUT_MAX + 1, file);
    karst_status status = KARST_OK;
    if (!file || ferror(file))
        status = karst_fail(&call->problem, KARST_ERR_STORAGE, "cannot read %s: %s",
                            choice->layout_name, strerror(errno));
    else if (choice->layout.size > KARST_LAYOUT_MAX)
        status = karst_fail(&call->problem, KARST_ERR_TOO_LARGE,
                            "%s is over %d bytes, the limit for a layout", choice->layout_name,
                            KARST_LAYOUT_MAX);
    if (file && !piped)
        (void)fclose(file);
    return status;
}

karst_status cli_terrain_choose(cli_call *call, const char *path, cli_terrain_choice *choice)
{
    *choice = (cli_terrain_choice){.preset = cli_value(call, &cli_preset_flag)};
    const char *seed = cli_value(call, &cli_seed_flag);
    if (seed &&
        karst_parse_unsigned(cli_seed_flag.name, seed, &choice->seed, &call->problem) != KARST_OK)
        return call->problem.status;
    if (choice->preset && path)
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "give --preset or a layout file, not both");
    return path ? read_layout(call, path, choice) : KARST_OK;
}

karst_terrain *cli_terrain_new(cli_call *call, const char *path)
{
    cli_terrain_choice choice;
    karst_buffer recipe = {0};
    karst_status status = cli_terrain_choose(call, path, &choice);
    if (status == KARST_OK && path)
        status = karst_layout_compile(choice.layout_name, choice.layout.bytes, choice.layout.size,
                                      &recipe, &call->problem);
    else if (status == KARST_OK)
        status = karst_preset_compile(choice.preset ? choice.preset : KARST_DEFAULT_PRESET, &recipe,
                                      &call->problem);
    karst_terrain *terrain = NULL;
    if (status == KARST_OK)
        terrain = karst_terrain_new(choice.seed, recipe.bytes, recipe.size, &call->problem);
    karst_buffer_free(&recipe);
    karst_buffer_free(&choice.layout);
    return terrain;
}

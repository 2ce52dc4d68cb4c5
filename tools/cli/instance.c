#include "tools/cli/instance.h"

#include <stdio.h>

#include "client-lib/local/instance.h"
#include "proto/values.h"
#include "tools/cli/numbers.h"

const cli_flag cli_data_flag = {"--data", NULL, "DIR", "use this data folder, and no server"};
const cli_flag cli_accept_loss_flag = {"--accept-loss", NULL, NULL,
                                       "with --data: go on even if it has lost edits"};
const cli_flag cli_disk_cache_flag = {"--disk-cache-mb", NULL, "N",
                                      "with --data: the server's disk_cache_mb (default 1024)"};

static void print_entry(void *context, karst_log_level level, const char *message)
{
    (void)context;
    (void)level;
    (void)fprintf(stderr, "karst: %s\n", message);
}

static karst_status explain(const cli_command *command, karst_problem *problem)
{
    karst_problem cause = *problem;
    if (cause.status != KARST_ERR_CONFLICT)
        return cause.status;
    return karst_fail(problem, cause.status,
                      "%s; stop it, or run '%s' with --server HOST:PORT in place of --data",
                      cause.message, command->name);
}

karst_status cli_instance_open(cli_call *call)
{
    if (call->local)
        return KARST_OK;
    cli_folder_use use = call->command->folder_use;
    karstd_settings usual = karstd_settings_default();
    int64_t disk_cache_mb = use == CLI_FILLS_CACHE ? usual.disk_cache_mb : 0;
    if (cli_integer(call, &cli_disk_cache_flag, 1, 1 << 20, &disk_cache_mb) != KARST_OK)
        return call->problem.status;
    karst_local_def def = {sizeof def,
                           .folder = cli_value(call, &cli_data_flag),
                           .must_exist = use != CLI_CREATES_FOLDER,
                           .disk_cache_mb = (uint32_t)disk_cache_mb,
                           .log = print_entry,
                           .accept_loss = cli_value(call, &cli_accept_loss_flag) != NULL};
    karstd_runtime_def runtime = karst_local_runtime_def(&def);
    runtime.settings.workers = usual.workers; /* There is no game to leave a CPU to. */
    runtime.settings.asset_memory_mb = KARST_ASSETS_MAX * (KARST_ASSET_BYTES_MAX >> 20);
    if (!def.folder)
        runtime.settings.query_work = UINT32_MAX; /* A seed's queries have no limit. */
    if (karst_isa_from_environment(&runtime.settings.isa, &call->problem) != KARST_OK ||
        karst_local_start(&def, runtime, &call->local, &call->problem) != KARST_OK)
        return explain(call->command, &call->problem);
    return KARST_OK;
}

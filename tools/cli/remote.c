#include "tools/cli/remote.h"

#include <stdlib.h>

#include "proto/values.h"
#include "tools/cli/report.h"

#define DEFAULT_TIMEOUT "30"

const cli_flag cli_server_flag = {"--server", NULL, "HOST:PORT",
                                  "or KARST_SERVER (default " KARST_DEFAULT_ADDRESS ")"};
const cli_flag cli_timeout_flag = {"--timeout", NULL, "SECONDS",
                                   "how long to wait for a server (default " DEFAULT_TIMEOUT ")"};
const cli_flag cli_token_flag = {"--token", NULL, "JWT",
                                 "or KARST_TOKEN, which other users cannot see"};
const cli_flag cli_server_key_flag = {"--server-key", NULL, "HEX",
                                      "or KARST_SERVER_KEY: encrypts the connection"};

enum {
    TIMEOUT_MAX = 24 * 60 * 60
};

static const char *flag_or_variable(const cli_call *call, const cli_flag *flag, const char *name)
{
    const char *value = cli_value(call, flag) ? cli_value(call, flag) : getenv(name);
    return value && value[0] ? value : NULL;
}

karst_status cli_remote_open(cli_call *call, cli_remote *remote)
{
    *remote = (cli_remote){0};
    if (cli_value(call, &cli_data_flag) && cli_value(call, &cli_server_flag))
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "give --data or --server, not both");
    if (cli_value(call, &cli_data_flag))
        return cli_remote_open_at(call, NULL, remote);
    if (cli_value(call, &cli_disk_cache_flag))
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "--disk-cache-mb goes with --data; a server has its own setting");
    const char *address = flag_or_variable(call, &cli_server_flag, "KARST_SERVER");
    return cli_remote_open_at(call, address ? address : KARST_DEFAULT_ADDRESS, remote);
}

karst_status cli_remote_open_at(cli_call *call, const char *address, cli_remote *remote)
{
    *remote = (cli_remote){0};
    const char *timeout = cli_value(call, &cli_timeout_flag);
    int64_t seconds;
    if (karst_parse_integer(cli_timeout_flag.name, timeout ? timeout : DEFAULT_TIMEOUT, 1,
                            TIMEOUT_MAX, &seconds, &call->problem) != KARST_OK ||
        (!address && cli_instance_open(call) != KARST_OK))
        return call->problem.status;
    remote->def = (karst_client_def){
        .size = sizeof remote->def,
        .timeout_ms = (uint32_t)seconds * 1000,
        .address = address,
        .local = address ? NULL : call->local,
        .name = "karst " KARST_VERSION,
        .token = flag_or_variable(call, &cli_token_flag, "KARST_TOKEN"),
        .server_key = flag_or_variable(call, &cli_server_key_flag, "KARST_SERVER_KEY")};
    karst_status status = karst_client_new(&remote->def, &remote->client);
    if (status != KARST_OK)
        return karst_fail(&call->problem, status, "%s", karst_status_text(status));
    return KARST_OK;
}

karst_waiter cli_remote_waiter(cli_call *call, const cli_remote *remote)
{
    /* The command's own instance cannot fall silent. It can only have much to do. */
    return (karst_waiter){remote->client, &call->problem,
                          remote->def.local ? UINT32_MAX : remote->def.timeout_ms};
}

karst_status cli_remote_check(cli_call *call, const cli_remote *remote, karst_status status)
{
    karst_waiter waiter = cli_remote_waiter(call, remote);
    return karst_waiter_check(&waiter, status);
}

karst_status cli_remote_await(cli_call *call, const cli_remote *remote, karst_request_id request,
                              const karst_event **event)
{
    return cli_remote_ask(call, remote, KARST_OK, &request, event);
}

karst_status cli_remote_ask(cli_call *call, const cli_remote *remote, karst_status status,
                            const karst_request_id *request, const karst_event **event)
{
    karst_waiter waiter = cli_remote_waiter(call, remote);
    return karst_waiter_ask(&waiter, status, request, event);
}

karst_status cli_check_replicable(cli_call *call, const karst_world_info *world)
{
    if (!world->withheld)
        return KARST_OK;
    return karst_fail(
        &call->problem, KARST_ERR_FORBIDDEN,
        "'%s' needs the seed and recipe of '%s', and so a token with the right 'replicate'",
        call->command->name, world->name);
}

karst_status cli_remote_open_world(cli_call *call, const cli_remote *remote, const char *name,
                                   const karst_world_info **world)
{
    karst_waiter waiter = cli_remote_waiter(call, remote);
    return karst_waiter_open_world(&waiter, name, world);
}

karst_status cli_remote_run(cli_call *call, karst_status (*act)(cli_call *, const cli_remote *))
{
    cli_remote remote;
    karst_status status = cli_remote_open(call, &remote);
    if (status == KARST_OK)
        status = act(call, &remote);
    karst_client_free(remote.client);
    return status;
}

json_t *cli_json_world(const karst_world_info *world)
{
    return karst_json_world(&(karst_world_summary){
        world->name, world->id, world->terrain_id, world->chain, world->seed, world->revision,
        world->digest, world->temporary != 0, world->withheld != 0, world->trimmed_before});
}

karst_status cli_remote_report_world(cli_call *call, const cli_remote *remote,
                                     karst_request_id request)
{
    const karst_event *event;
    if (cli_remote_await(call, remote, request, &event) != KARST_OK)
        return call->problem.status;
    return cli_print_made_world(call, event->worlds[0]);
}

karst_status cli_print_made_world(cli_call *call, const karst_world_info *world)
{
    json_t *made = karst_json_with(cli_json_world(world), "created", json_boolean(world->created));
    return cli_print_record(call, karst_json_with_forked_edits(made, world->edits));
}

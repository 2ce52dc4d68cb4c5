/* A command is a client: of a server, or of an instance within its own process. */
#ifndef KARST_TOOLS_CLI_REMOTE_H
#define KARST_TOOLS_CLI_REMOTE_H

#include "client-lib/local/waiter.h"
#include "proto/json/write.h"
#include "tools/cli/instance.h"

extern const cli_flag cli_server_flag, cli_timeout_flag, cli_token_flag, cli_server_key_flag;

#define CLI_REMOTE_FLAGS                                                                         \
    &cli_server_flag, &cli_data_flag, &cli_accept_loss_flag, &cli_timeout_flag, &cli_token_flag, \
        &cli_server_key_flag

typedef struct cli_remote {
    karst_client *client; /* The caller frees it, also after a failure. */
    karst_client_def def; /* This serves for more connections like it. */
} cli_remote;

/* This connects to the folder of --data, or else to the server of --server. */
karst_status cli_remote_open(cli_call *call, cli_remote *remote);

/* This connects to the server at an address, or with NULL to the call's own instance. */
karst_status cli_remote_open_at(cli_call *call, const char *address, cli_remote *remote);

/* This connects, acts and disconnects. */
karst_status cli_remote_run(cli_call *call, karst_status (*act)(cli_call *, const cli_remote *));

/* Its failures become the call's problem. */
karst_waiter cli_remote_waiter(cli_call *call, const cli_remote *remote);

/* This passes on the status of a libkarst request, with its message. */
karst_status cli_remote_check(cli_call *call, const cli_remote *remote, karst_status status);

/* This waits for the next event of a request. */
karst_status cli_remote_await(cli_call *call, const cli_remote *remote, karst_request_id request,
                              const karst_event **event);

/* This does both. `status` is that of the call that sets `*request`. */
karst_status cli_remote_ask(cli_call *call, const cli_remote *remote, karst_status status,
                            const karst_request_id *request, const karst_event **event);

/* This fails if the world came without its seed and recipe. */
karst_status cli_check_replicable(cli_call *call, const karst_world_info *world);

/* The result lives until the client's next event. */
karst_status cli_remote_open_world(cli_call *call, const cli_remote *remote, const char *name,
                                   const karst_world_info **world);

json_t *cli_json_world(const karst_world_info *world);

karst_status cli_print_made_world(cli_call *call, const karst_world_info *world);

/* This waits for a world to be made, and prints it. */
karst_status cli_remote_report_world(cli_call *call, const cli_remote *remote,
                                     karst_request_id request);

#endif

/* These are the run's digs. Each is sent until it is acknowledged, as a game would. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/load/load.h"
#include "tools/cli/numbers.h"
#include "tools/cli/report.h"

bool cli_read_dig_id(const cli_run *run, const char *id, double *time, uint64_t *number)
{
    char *rest;
    *time = strtod(id, &rest);
    *number = strtoull(rest, &rest, 10);
    return rest[0] == ' ' && strcmp(rest + 1, run->client.name) == 0;
}

static bool is_open(const cli_dig *dig)
{
    return dig->id[0] != '\0';
}

bool cli_digger_add(const cli_run *run, cli_digger *digger, const cli_player *player)
{
    cli_dig *dig = &digger->digs[digger->count % CLI_DIGS_IN_FLIGHT];
    if (is_open(dig))
        return false;
    *dig = (cli_dig){
        {cli_point(player->eye), .op = KARST_DIG, .shape = KARST_SPHERE, .radius = 4 * KARST_UNIT}};
    dig->stroke.center.z -= (int64_t)(player->route.height * KARST_UNIT);
    (void)snprintf(dig->id, sizeof dig->id, "%.6f %" PRIu64 " %s", run->now, digger->count++,
                   run->client.name);
    return true;
}

static karst_status send_unsent(cli_run *run, cli_digger *digger)
{
    for (; digger->next_to_send < digger->count; digger->next_to_send++) {
        cli_dig *dig = &digger->digs[digger->next_to_send % CLI_DIGS_IN_FLIGHT];
        karst_edit_def def = {sizeof def,
                              1,
                              run->source.world,
                              NULL,
                              dig->id,
                              run->client.name,
                              .strokes2 = &dig->stroke,
                              .stroke_size = sizeof dig->stroke};
        karst_client *client =
            digger->connections[digger->next_to_send % digger->connection_count].client;
        if (is_open(dig) && karst_client_edit(client, &def, NULL) != KARST_OK)
            return cli_no_memory(run->source.call);
    }
    return KARST_OK;
}

static void acknowledge(cli_run *run, cli_digger *digger, const karst_event *event)
{
    for (cli_dig *dig = digger->digs; dig < digger->digs + CLI_DIGS_IN_FLIGHT; dig++) {
        if (is_open(dig) && strcmp(dig->id, event->records[0]->id) == 0) {
            dig->id[0] = '\0';
            run->digs++;
        }
    }
    if (digger->first_revision == 0 || event->revision < digger->first_revision)
        digger->first_revision = event->revision;
    if (event->revision > digger->last_revision)
        digger->last_revision = event->revision;
}

static void start_over(cli_run *run, cli_digger *digger)
{
    for (size_t i = 0; i < digger->connection_count; i++)
        karst_reconnector_disconnect(&digger->connections[i]);
    digger->next_to_send =
        digger->count > CLI_DIGS_IN_FLIGHT ? digger->count - CLI_DIGS_IN_FLIGHT : 0;
    run->losses++;
}

static karst_status take_replies(cli_run *run, cli_digger *digger, karst_reconnector *connection)
{
    for (const karst_event *event;
         connection->client && (event = karst_client_poll(connection->client));) {
        if (karst_is_transient(event->status) || event->status == KARST_ERR_LIMIT) {
            start_over(run, digger);
        } else if (event->status != KARST_OK) {
            return karst_fail(&run->source.call->problem, event->status, "a dig failed: %s",
                              event->message);
        } else if (event->type == KARST_EVENT_DONE) {
            acknowledge(run, digger, event);
            karst_reconnector_succeed(connection);
        }
    }
    return KARST_OK;
}

karst_status cli_digger_step(cli_run *run, cli_digger *digger)
{
    karst_reconnector *all = digger->connections;
    if (digger->count == 0 || digger->connection_count == 0)
        return KARST_OK;
    for (size_t i = 0; i < digger->connection_count; i++) {
        if (!all[i].client && !karst_reconnector_try(&all[i], 0))
            return KARST_OK;
    }
    karst_status status = send_unsent(run, digger);
    for (size_t i = 0; i < digger->connection_count && status == KARST_OK; i++)
        status = take_replies(run, digger, &all[i]);
    return status;
}

/* The run's digs share one connection. Each is sent until it is acknowledged, as a game would. */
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
        karst_edit_def def = {sizeof def,   1,       run->source.world,
                              &dig->stroke, dig->id, run->client.name};
        if (is_open(dig) &&
            karst_client_edit(digger->reconnector.client, &def, &dig->request) != KARST_OK)
            return cli_no_memory(run->source.call);
    }
    return KARST_OK;
}

static void acknowledge(cli_run *run, cli_digger *digger, const karst_event *event)
{
    for (cli_dig *dig = digger->digs; dig < digger->digs + CLI_DIGS_IN_FLIGHT; dig++) {
        if (is_open(dig) && dig->request == event->request) {
            dig->id[0] = '\0';
            run->digs++;
        }
    }
    if (digger->first_revision == 0 || event->revision < digger->first_revision)
        digger->first_revision = event->revision;
    if (event->revision > digger->last_revision)
        digger->last_revision = event->revision;
    karst_reconnector_succeed(&digger->reconnector);
}

static void start_over(cli_run *run, cli_digger *digger)
{
    karst_reconnector_disconnect(&digger->reconnector);
    digger->next_to_send =
        digger->count > CLI_DIGS_IN_FLIGHT ? digger->count - CLI_DIGS_IN_FLIGHT : 0;
    run->losses++;
}

karst_status cli_digger_step(cli_run *run, cli_digger *digger)
{
    if (digger->count == 0 ||
        (!digger->reconnector.client && !karst_reconnector_try(&digger->reconnector, 0)))
        return KARST_OK;
    karst_status status = send_unsent(run, digger);
    for (const karst_event *event;
         status == KARST_OK && (event = karst_client_poll(digger->reconnector.client));) {
        if (karst_is_transient(event->status) || event->status == KARST_ERR_LIMIT) {
            start_over(run, digger);
            break;
        }
        if (event->status != KARST_OK)
            return karst_fail(&run->source.call->problem, event->status, "a dig failed: %s",
                              event->message);
        if (event->type == KARST_EVENT_DONE)
            acknowledge(run, digger, event);
    }
    return status;
}

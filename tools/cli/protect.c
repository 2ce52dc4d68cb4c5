/* This file is `karst world protect`. */
#include "proto/values.h"
#include "runtime/layout/suggest.h"
#include "tools/cli/remote.h"
#include "tools/cli/report.h"

static const cli_flag from_flag = {"--from", NULL, "X,Y,Z", "one corner of the box, in voxels"};
static const cli_flag to_flag = {"--to", NULL, "X,Y,Z", "the opposite corner"};
static const cli_flag remove_flag = {"--remove", NULL, NULL, "stop protecting the box"};

/* A server removes a box that is not there without complaint, so that a retry is safe. A person has
 * more likely mistyped its name. */
static karst_status require_box(cli_call *call, const cli_remote *remote, const char *name)
{
    karst_protect_def def = {sizeof def, .world = call->arguments[0]};
    karst_request_id request = 0;
    const karst_event *event;
    if (cli_remote_ask(call, remote, karst_client_protect(remote->client, &def, &request), &request,
                       &event) != KARST_OK)
        return call->problem.status;
    karst_suggestion nearest = karst_suggest_for(name);
    for (uint32_t i = 0; i < event->box_count; i++) {
        if (strcmp(event->boxes[i].name, name) == 0)
            return KARST_OK;
        karst_suggest_offer(&nearest, event->boxes[i].name);
    }
    return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                      "the world has no protected box '%.64s'%s", name, nearest.hint);
}

static karst_status protect(cli_call *call, const cli_remote *remote)
{
    const char *const flags[] = {from_flag.name, to_flag.name};
    const char *const corners[] = {cli_value(call, &from_flag), cli_value(call, &to_flag)};
    bool removes = cli_value(call, &remove_flag), has_corner = corners[0] || corners[1];
    karst_protected_box box = {call->argument_count > 1 ? call->arguments[1] : NULL};
    if (box.name ? removes == has_corner : removes || has_corner)
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "name a box, and give either --from and --to, or --remove");
    if (has_corner && karst_parse_region(flags, corners, &box.region, &call->problem) != KARST_OK)
        return call->problem.status;
    if (removes && box.name && require_box(call, remote, box.name) != KARST_OK)
        return call->problem.status;
    karst_protect_def def = {sizeof def,          removes,
                             has_corner,          .world = call->arguments[0],
                             .remove = &box.name, .put = &box};
    karst_request_id request = 0;
    const karst_event *event;
    if (cli_remote_ask(call, remote, karst_client_protect(remote->client, &def, &request), &request,
                       &event) != KARST_OK)
        return call->problem.status;
    json_t *boxes = json_array();
    for (uint32_t i = 0; i < event->box_count; i++)
        boxes =
            karst_json_append(boxes, karst_json_box(event->boxes[i].name, &event->boxes[i].region));
    return cli_print_record(call, json_pack("{so}", "boxes", boxes));
}

static karst_status run(cli_call *call)
{
    return cli_remote_run(call, protect);
}

const cli_command cli_world_protect = {
    .name = "world protect",
    .arguments = "WORLD [BOX]",
    .least_arguments = 1,
    .most_arguments = 2,
    .summary = "List or change the boxes that only admins may edit",
    .details = "Players' strokes must keep 8 voxels clear of each.\n\n"
               "  karst world protect demo spawn --from -32,-32,-16 --to 32,32,48\n"
               "  karst world protect demo\n"
               "  karst world protect demo spawn --remove\n",
    .flags = {&from_flag, &to_flag, &remove_flag, CLI_REMOTE_FLAGS},
    .run = run,
};

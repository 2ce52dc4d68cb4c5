/* Listing and changing a world's protected boxes. Each route answers with all of them. */
#include "server/http/routes.h"

static void on_protected(void *owner, const karstd_outcome *outcome)
{
    karstd_exchange *exchange = owner;
    exchange->change = NULL;
    if (outcome->problem.status == KARST_OK) {
        const Karst__V1__Protection *list = karstd_protection_list(outcome->world->protection);
        json_t *boxes = json_array();
        for (size_t i = 0; i < list->n_boxes; i++) {
            karst_region region = karst_region_of_message(list->boxes[i]->region);
            boxes = karst_json_append(boxes, karst_json_box(list->boxes[i]->name, &region));
        }
        karstd_respond_json(exchange, 200, json_pack("{so}", "boxes", boxes));
    } else {
        karstd_respond_problem(exchange, 0, &outcome->problem);
    }
    exchange->ready(exchange);
}

static karst_status submit(karstd_exchange *exchange, char *world, Karst__V1__Protect *request)
{
    request->world = world;
    exchange->change =
        karstd_worlds_protect(exchange->service->runtime.worlds, request, on_protected, exchange);
    return KARST_OK;
}

karst_status karstd_http_get_protected(karstd_exchange *exchange, char **parts,
                                       karst_problem *problem)
{
    Karst__V1__Protect request = KARST__V1__PROTECT__INIT;
    if (karstd_check_no_query(&exchange->target, problem) != KARST_OK)
        return problem->status;
    return submit(exchange, parts[0], &request);
}

karst_status karstd_http_put_protected(karstd_exchange *exchange, char **parts,
                                       karst_problem *problem)
{
    static const char *const names[] = {"from", "to", NULL};
    const char *values[2] = {0};
    karst_region voxels;
    if (karstd_read_query(&exchange->target, names, values, problem) != KARST_OK ||
        karst_parse_region(names, values, &voxels, problem) != KARST_OK)
        return problem->status;
    Karst__V1__Region region = karst_region_to_message(&voxels);
    Karst__V1__ProtectedBox box = KARST__V1__PROTECTED_BOX__INIT, *boxes[] = {&box};
    box.name = parts[1];
    box.region = &region;
    Karst__V1__Protect request = KARST__V1__PROTECT__INIT;
    request.n_put = 1;
    request.put = boxes;
    return submit(exchange, parts[0], &request);
}

karst_status karstd_http_delete_protected(karstd_exchange *exchange, char **parts,
                                          karst_problem *problem)
{
    Karst__V1__Protect request = KARST__V1__PROTECT__INIT;
    if (karstd_check_no_query(&exchange->target, problem) != KARST_OK)
        return problem->status;
    request.n_remove = 1;
    request.remove = &parts[1];
    return submit(exchange, parts[0], &request);
}

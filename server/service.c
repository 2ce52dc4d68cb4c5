#include "server/service.h"

#include <stdio.h>

#include "base/process.h"

void karstd_service_init(karstd_service *service, uv_loop_t *loop, const karstd_config *config,
                         karstd_metrics *metrics)
{
    *service = (karstd_service){loop, config, metrics};
    karstd_guard_init(&service->guard, config, metrics);
    karstd_link_init(&service->sessions);
    karstd_turns_init(&service->turns, loop);
    service->arena.capacity = (size_t)config->arena_kb << 10;
    service->arena.memory = karstd_must(malloc(service->arena.capacity));
}

void karstd_service_free(karstd_service *service)
{
    karstd_guard_free(&service->guard);
    free(service->arena.memory);
}

karstd_change *karstd_service_edit(karstd_service *service, const karstd_caller *caller,
                                   karstd_world *world, karst_edit_request *edit,
                                   karstd_change_done *done, void *owner, karst_problem *problem)
{
    bool is_admin = karstd_guard_allows(&service->guard, caller, KARST_MAY_ADMIN, world->name);
    if (!is_admin) {
        (void)snprintf(edit->actor, sizeof edit->actor, "%s", karstd_caller_subject(caller));
        edit->time_ms = 0;
    }
    uint64_t volume = 0;
    if (karst_edit_check(edit, world->terrain->plan, service->config->edit_volume, &volume,
                         problem) != KARST_OK ||
        karstd_account_check(caller->account, KARSTD_VOLUME, problem) != KARST_OK)
        return NULL;
    karstd_change *change = karstd_worlds_edit(service->worlds, world, edit, done, owner, problem);
    if (change)
        karstd_account_charge(caller->account, KARSTD_VOLUME, volume);
    return change;
}

#include "runtime/session/needs.h"

static karstd_need to_read(const char *world, uint64_t min_revision)
{
    return (karstd_need){KARST_MAY_READ, world, NULL, min_revision};
}

karstd_need karstd_need_of(const Karst__V1__Request *request)
{
    switch (request->body_case) {
    case KARST__V1__REQUEST__BODY_HELLO:
    case KARST__V1__REQUEST__BODY_PING:
    case KARST__V1__REQUEST__BODY_LIST_WORLDS: /* It lists those that the caller may read. */
    case KARST__V1__REQUEST__BODY_CANCEL:      /* These two are about requests that have passed. */
    case KARST__V1__REQUEST__BODY_UPDATE_VIEW:
    case KARST__V1__REQUEST__BODY__NOT_SET:
        return (karstd_need){KARST_NO_RIGHT};
    case KARST__V1__REQUEST__BODY_OPEN_WORLD:
        return to_read(request->open_world->name, request->open_world->min_revision);
    case KARST__V1__REQUEST__BODY_GET_TILES:
        return (karstd_need){request->get_tiles->fresh ? KARST_MAY_ADMIN : KARST_MAY_READ,
                             request->get_tiles->world, NULL, request->get_tiles->min_revision};
    case KARST__V1__REQUEST__BODY_RUN_QUERIES:
        return to_read(request->run_queries->world, request->run_queries->min_revision);
    case KARST__V1__REQUEST__BODY_GET_PROPS:
        return to_read(request->get_props->world, request->get_props->min_revision);
    case KARST__V1__REQUEST__BODY_GET_MANIFEST:
        return to_read(request->get_manifest->world, request->get_manifest->min_revision);
    case KARST__V1__REQUEST__BODY_GET_EDITS:
        return to_read(request->get_edits->world, request->get_edits->after_revision);
    case KARST__V1__REQUEST__BODY_OPEN_VIEW:
        return to_read(request->open_view->world, request->open_view->min_revision);
    case KARST__V1__REQUEST__BODY_GET_ZONES:
        return (karstd_need){KARST_MAY_REPLICATE, request->get_zones->world, NULL,
                             request->get_zones->min_revision};
    case KARST__V1__REQUEST__BODY_EDIT:
        return (karstd_need){KARST_MAY_EDIT, request->edit->world};
    case KARST__V1__REQUEST__BODY_CREATE_WORLD:
        return (karstd_need){KARST_MAY_ADMIN, NULL, request->create_world->name};
    case KARST__V1__REQUEST__BODY_FORK_WORLD:
        return (karstd_need){KARST_MAY_ADMIN, request->fork_world->source,
                             request->fork_world->name};
    case KARST__V1__REQUEST__BODY_DELETE_WORLD:
        return (karstd_need){KARST_MAY_ADMIN, NULL, request->delete_world->name};
    default:
        return (karstd_need){KARST_MAY_ADMIN};
    }
}

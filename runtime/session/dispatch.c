/* Each handler replies or arranges to, unless it returns a failure. */
#include "runtime/session/dispatch.h"

#include "base/process.h"
#include "runtime/layout/layout.h"
#include "runtime/session/handlers.h"
#include "runtime/session/replies.h"

/* ---- What each request needs ---- */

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
    /* These two are about requests that were permitted before. */
    case KARST__V1__REQUEST__BODY_CANCEL:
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
    case KARST__V1__REQUEST__BODY_GET_MAP:
        return to_read(request->get_map->world, request->get_map->min_revision);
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
    case KARST__V1__REQUEST__BODY_TRIM_WORLD:
        return (karstd_need){KARST_MAY_ADMIN, NULL, request->trim_world->name};
    case KARST__V1__REQUEST__BODY_GET_BRICKS:
        return (karstd_need){KARST_MAY_REPLICATE, request->get_bricks->world};
    case KARST__V1__REQUEST__BODY_ADD_TO_IMPORT:
        return (karstd_need){KARST_MAY_ADMIN, request->add_to_import->temporary};
    case KARST__V1__REQUEST__BODY_FINISH_IMPORT:
        return (karstd_need){KARST_MAY_ADMIN, request->finish_import->temporary,
                             request->finish_import->name};
    case KARST__V1__REQUEST__BODY_PROTECT:
        return (karstd_need){karst_protect_only_lists(request->protect) ? KARST_MAY_READ
                                                                        : KARST_MAY_ADMIN,
                             request->protect->world};
    case KARST__V1__REQUEST__BODY_GET_ASSET:
        return (karstd_need){KARST_MAY_REPLICATE, request->get_asset->world};
    case KARST__V1__REQUEST__BODY_PUT_ASSET:
    default:
        return (karstd_need){KARST_MAY_ADMIN};
    }
}

/* ---- Handling it ---- */

/* Temporary worlds that were deleted meanwhile are released, so that the list stays within
 * max_worlds. */
static void own_temporary(karstd_session *session, karstd_world *world)
{
    karstd_world **all = (void *)session->temporaries.bytes;
    size_t kept = 0;
    for (size_t i = 0; i < session->temporaries.size / sizeof(karstd_world *); i++) {
        if (!all[i]->is_deleted)
            all[kept++] = all[i];
        else
            karstd_world_release(all[i]);
    }
    session->temporaries.size = kept * sizeof(karstd_world *);
    karstd_world_retain(world);
    karstd_append(&session->temporaries, &world, sizeof(karstd_world *));
}

static void on_changed(void *owner, const karstd_outcome *outcome)
{
    karstd_session *session = owner;
    session->change = NULL;
    if (outcome->created && outcome->world->temporary)
        own_temporary(session, outcome->world);
    if (outcome->problem.status != KARST_OK)
        karstd_reply_error(&session->replies, session->change_id, &outcome->problem);
    else if (outcome->world)
        karstd_reply_world(&session->replies, session->change_id, outcome->world, outcome->created,
                           false);
    else
        karstd_reply_done(&session->replies, session->change_id);
    karstd_session_wake(session);
}

static void on_listed(void *owner, const karstd_outcome *outcome)
{
    karstd_session *session = owner;
    session->change = NULL;
    if (outcome->problem.status == KARST_OK)
        karstd_reply_worlds(&session->replies, session->change_id, &outcome->list, session->runtime,
                            &session->batches.caller);
    else
        karstd_reply_error(&session->replies, session->change_id, &outcome->problem);
    karstd_session_wake(session);
}

static void on_protected(void *owner, const karstd_outcome *outcome)
{
    karstd_session *session = owner;
    session->change = NULL;
    if (outcome->problem.status == KARST_OK)
        karstd_reply_protection(&session->replies, session->change_id, outcome->world);
    else
        karstd_reply_error(&session->replies, session->change_id, &outcome->problem);
    karstd_session_wake(session);
}

static void create_world(karstd_session *session, const Karst__V1__CreateWorld *request)
{
    karstd_world_def def = {
        .name = request->name, .seed = request->seed, .temporary = request->temporary};
    if (request->terrain_case == KARST__V1__CREATE_WORLD__TERRAIN_LAYOUT) {
        def.layout_name = request->layout_name[0] ? request->layout_name : "layout";
        def.layout = request->layout.data;
        def.layout_size = request->layout.len;
    } else if (request->terrain_case == KARST__V1__CREATE_WORLD__TERRAIN_RECIPE) {
        def.is_recipe = true;
        def.layout = request->recipe.data;
        def.layout_size = request->recipe.len;
    } else {
        bool named = request->terrain_case == KARST__V1__CREATE_WORLD__TERRAIN_PRESET;
        def.preset = named ? request->preset : KARST_DEFAULT_PRESET;
    }
    session->change = karstd_worlds_create(session->runtime->worlds, &def, on_changed, session);
}

static void fork_world(karstd_session *session, const Karst__V1__ForkWorld *request)
{
    karstd_world_def def = {.name = request->name,
                            .source = request->source,
                            .temporary = request->temporary,
                            .has_revision = request->at_case == KARST__V1__FORK_WORLD__AT_REVISION,
                            .revision = request->revision};
    session->change = karstd_worlds_create(session->runtime->worlds, &def, on_changed, session);
}

static void finish_import(karstd_session *session, const Karst__V1__FinishImport *request)
{
    karstd_world_def def = {
        .name = request->name, .source = request->temporary, .finishes_import = true};
    session->change = karstd_worlds_create(session->runtime->worlds, &def, on_changed, session);
}

static karst_status open_world(karstd_session *session, uint64_t id,
                               const Karst__V1__OpenWorld *request, karst_problem *problem)
{
    const karstd_runtime *runtime = session->runtime;
    const karstd_world *world =
        karstd_worlds_find(runtime->worlds, request->name, request->min_revision, problem);
    if (!world)
        return problem->status;
    karstd_reply_world(&session->replies, id, world, false,
                       karstd_runtime_withholds(runtime, &session->batches.caller, world->name));
    return KARST_OK;
}

static karst_status get_tiles(karstd_session *session, uint64_t id,
                              const Karst__V1__GetTiles *request, karst_problem *problem)
{
    karst_status status = karstd_batches_add(&session->batches, id, request, problem);
    if (status == KARST_OK && request->n_tiles == 0)
        karstd_reply_done(&session->replies, id);
    return status;
}

static void cancel(karstd_session *session, uint64_t id)
{
    karstd_call *call = karstd_calls_find(&session->calls, id);
    karst_problem problem;
    karst_fail(&problem, KARST_ERR_CANCELLED, "%s", karst_status_text(KARST_ERR_CANCELLED));
    if (call && !call->is_edit)
        karstd_call_end(call, &problem);
    karstd_batches_cancel(&session->batches, id);
}

bool karstd_is_relayed(const Karst__V1__Request *request)
{
    switch (request->body_case) {
    case KARST__V1__REQUEST__BODY_CREATE_WORLD:
    case KARST__V1__REQUEST__BODY_FORK_WORLD:
    case KARST__V1__REQUEST__BODY_DELETE_WORLD:
    case KARST__V1__REQUEST__BODY_LIST_WORLDS:
    case KARST__V1__REQUEST__BODY_EDIT:
    case KARST__V1__REQUEST__BODY_GET_EDITS:
    case KARST__V1__REQUEST__BODY_GET_ZONES:
    case KARST__V1__REQUEST__BODY_TRIM_WORLD:
    case KARST__V1__REQUEST__BODY_GET_BRICKS:
    case KARST__V1__REQUEST__BODY_ADD_TO_IMPORT:
    case KARST__V1__REQUEST__BODY_FINISH_IMPORT:
    case KARST__V1__REQUEST__BODY_PROTECT:
    case KARST__V1__REQUEST__BODY_PUT_ASSET:
        return true;
    default:
        return false;
    }
}

karst_status karstd_session_dispatch(karstd_session *session, const Karst__V1__Request *request,
                                     karst_problem *problem)
{
    switch (request->body_case) {
    case KARST__V1__REQUEST__BODY_HELLO:
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "this connection has had its hello");
    case KARST__V1__REQUEST__BODY_PING:
        karstd_reply_pong(&session->replies, request->id);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_CREATE_WORLD:
        create_world(session, request->create_world);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_OPEN_WORLD:
        return open_world(session, request->id, request->open_world, problem);
    case KARST__V1__REQUEST__BODY_LIST_WORLDS:
        session->change = karstd_worlds_list(session->runtime->worlds, on_listed, session);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_DELETE_WORLD:
        session->change = karstd_worlds_delete(session->runtime->worlds,
                                               request->delete_world->name, on_changed, session);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_GET_TILES:
        return get_tiles(session, request->id, request->get_tiles, problem);
    case KARST__V1__REQUEST__BODY_CANCEL:
        cancel(session, request->cancel->request_id);
        karstd_reply_done(&session->replies, request->id);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_RUN_QUERIES:
    case KARST__V1__REQUEST__BODY_GET_PROPS:
    case KARST__V1__REQUEST__BODY_GET_MANIFEST:
    case KARST__V1__REQUEST__BODY_GET_MAP:
        return karstd_calls_query(&session->calls, request, problem);
    case KARST__V1__REQUEST__BODY_EDIT:
        return karstd_calls_edit(&session->calls, request->id, request->edit, problem);
    case KARST__V1__REQUEST__BODY_GET_EDITS:
        return karstd_calls_get_edits(&session->calls, request->id, request->get_edits, problem);
    case KARST__V1__REQUEST__BODY_GET_ZONES:
        return karstd_calls_get_zones(&session->calls, request->id, request->get_zones, problem);
    case KARST__V1__REQUEST__BODY_OPEN_VIEW:
        return karstd_calls_open_view(&session->calls, request->id, request->open_view, problem);
    case KARST__V1__REQUEST__BODY_UPDATE_VIEW:
        return karstd_calls_update_view(&session->calls, request->id, request->update_view,
                                        problem);
    case KARST__V1__REQUEST__BODY_FORK_WORLD:
        fork_world(session, request->fork_world);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_TRIM_WORLD:
        session->change =
            karstd_worlds_trim(session->runtime->worlds, request->trim_world->name,
                               request->trim_world->before_revision, on_changed, session);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_GET_BRICKS:
        return karstd_calls_get_bricks(&session->calls, request->id, request->get_bricks, problem);
    case KARST__V1__REQUEST__BODY_ADD_TO_IMPORT:
        session->change = karstd_worlds_add_to_import(session->runtime->worlds,
                                                      request->add_to_import, on_changed, session);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_FINISH_IMPORT:
        finish_import(session, request->finish_import);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_PROTECT:
        session->change = karstd_worlds_protect(session->runtime->worlds, request->protect,
                                                on_protected, session);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_PUT_ASSET:
        return karstd_calls_put_asset(&session->calls, request->id, request->put_asset, problem);
    case KARST__V1__REQUEST__BODY_GET_ASSET:
        return karstd_calls_get_asset(&session->calls, request->id, request->get_asset, problem);
    default:
        return karst_fail(problem, KARST_ERR_UNSUPPORTED,
                          "the request is empty, or of a kind that this server does not know");
    }
}

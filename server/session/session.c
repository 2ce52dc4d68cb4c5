#include "server/session/session.h"

#include <inttypes.h>

#include "proto/layout/layout.h"
#include "server/base/process.h"
#include "server/session/edits.h"
#include "server/session/replies.h"
#include "server/session/surveys.h"
#include "server/session/views.h"

static void wake_transport(const karstd_session *session)
{
    session->batches.wake(session->batches.context);
}

void karstd_session_init(karstd_session *session, karstd_service *service,
                         void (*wake)(void *context), void *context)
{
    *session = (karstd_session){.service = service};
    karstd_batches_init(&session->batches, service, wake, context);
    karstd_calls_init(&session->calls, &session->batches, &session->replies);
}

static void abandon_change(karstd_session *session)
{
    if (session->change)
        karstd_worlds_abandon(session->service->worlds, session->change);
    session->change = NULL;
}

void karstd_session_free(karstd_session *session)
{
    abandon_change(session);
    karstd_calls_drop(&session->calls);
    karstd_world **temporaries = (void *)session->temporaries.bytes;
    for (size_t i = 0; i < session->temporaries.size / sizeof(karstd_world *); i++)
        karstd_worlds_discard(session->service->worlds, temporaries[i]);
    karstd_world_release_all(&session->temporaries);
    karstd_batches_free(&session->batches);
    karstd_output_free(&session->replies);
}

bool karstd_session_listening(const karstd_session *session)
{
    return !session->ended && !session->change &&
           session->replies.size < (size_t)session->service->config->send_kb << 10;
}

void karstd_session_end(karstd_session *session, const karst_problem *reason)
{
    if (session->ended)
        return;
    session->ended = true;
    if (reason->status != KARST_ERR_LIMIT && reason->status != KARST_ERR_UNAVAILABLE)
        karstd_count(session->service->metrics, KARSTD_PROTOCOL_ERRORS, 1);
    abandon_change(session);
    karstd_calls_drop(&session->calls);
    karstd_batches_drop(&session->batches);
    karstd_reply_error(&session->replies, 0, reason);
    wake_transport(session);
}

karstd_output karstd_session_take_output(karstd_session *session, size_t budget)
{
    karstd_output output = session->replies;
    session->replies = (karstd_output){0};
    karstd_calls_start(&session->calls);
    karstd_calls_fill_views(&session->calls, &output, budget);
    karstd_batches_fill(&session->batches, &output, budget);
    return output;
}

/* ---- Requests. Each handler replies or arranges to, unless it returns a failure. ---- */

/* Those that were deleted meanwhile are let go, so that the list stays within max_worlds. */
static void own_temporary(karstd_session *session, karstd_world *world)
{
    karstd_world **all = (void *)session->temporaries.bytes;
    size_t kept = 0;
    for (size_t i = 0; i < session->temporaries.size / sizeof(karstd_world *); i++) {
        karst_problem unused;
        if (karstd_worlds_find(session->service->worlds, all[i]->name, 0, &unused) == all[i])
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
        karstd_reply_world(&session->replies, session->change_id, outcome->world, outcome->created);
    else
        karstd_reply_done(&session->replies, session->change_id);
    wake_transport(session);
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
    session->change = karstd_worlds_create(session->service->worlds, &def, on_changed, session);
}

static void fork_world(karstd_session *session, const Karst__V1__ForkWorld *request)
{
    karstd_world_def def = {.name = request->name,
                            .source = request->source,
                            .temporary = request->temporary,
                            .has_revision = request->at_case == KARST__V1__FORK_WORLD__AT_REVISION,
                            .revision = request->revision};
    session->change = karstd_worlds_create(session->service->worlds, &def, on_changed, session);
}

static karst_status open_world(karstd_session *session, uint64_t id, const char *name,
                               karst_problem *problem)
{
    const karstd_world *world = karstd_worlds_find(session->service->worlds, name, 0, problem);
    if (!world)
        return problem->status;
    karstd_reply_world(&session->replies, id, world, false);
    return KARST_OK;
}

static void list_worlds(karstd_session *session, uint64_t id)
{
    size_t count = 0;
    karstd_world *const *worlds = karstd_worlds_list(session->service->worlds, &count);
    karstd_reply_worlds(&session->replies, id, worlds, count);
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
    if (call && !call->change)
        karstd_call_end(call, &problem);
    karstd_batches_cancel(&session->batches, id);
}

static karst_status dispatch(karstd_session *session, const Karst__V1__Request *request,
                             karst_problem *problem)
{
    switch (request->body_case) {
    case KARST__V1__REQUEST__BODY_HELLO:
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "this connection has had its hello");
    case KARST__V1__REQUEST__BODY_PING:
        karstd_reply_pong(&session->replies, request->id);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_CREATE_WORLD:
        session->change_id = request->id;
        create_world(session, request->create_world);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_OPEN_WORLD:
        return open_world(session, request->id, request->open_world->name, problem);
    case KARST__V1__REQUEST__BODY_LIST_WORLDS:
        list_worlds(session, request->id);
        return KARST_OK;
    case KARST__V1__REQUEST__BODY_DELETE_WORLD:
        session->change_id = request->id;
        session->change = karstd_worlds_delete(session->service->worlds,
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
        return karstd_calls_survey(&session->calls, request, problem);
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
        session->change_id = request->id;
        fork_world(session, request->fork_world);
        return KARST_OK;
    default:
        return karst_fail(problem, KARST_ERR_UNSUPPORTED,
                          "the request is empty, or of a kind that this server does not know");
    }
}

static karst_status greet(karstd_session *session, const Karst__V1__Request *request,
                          karst_problem *problem)
{
    if (request->body_case != KARST__V1__REQUEST__BODY_HELLO)
        return karst_fail(problem, KARST_ERR_BAD_FRAME, "the first request must be a hello");
    const Karst__V1__Hello *hello = request->hello;
    if (hello->min_version > KARST_PROTOCOL_VERSION || hello->max_version < KARST_PROTOCOL_VERSION)
        return karst_fail(problem, KARST_ERR_VERSION,
                          "the client speaks protocol versions %u to %u, and this server only %d",
                          hello->min_version, hello->max_version, KARST_PROTOCOL_VERSION);
    if (hello->fingerprint != 0 && hello->fingerprint != KARST_FINGERPRINT)
        return karst_fail(problem, KARST_ERR_DIVERGED,
                          "the client's core has the fingerprint %016" PRIx64 " and the server's "
                          "%016" PRIx64
                          ", so it would make other ground; run karst_self_test there",
                          hello->fingerprint, KARST_FINGERPRINT);
    session->greeted = true;
    karstd_reply_welcome(&session->replies, request->id, session->service->config);
    return KARST_OK;
}

/* Fails if the connection cannot go on. */
static karst_status handle(karstd_session *session, const Karst__V1__Request *request,
                           karst_problem *problem)
{
    if (request->id == 0)
        return karst_fail(problem, KARST_ERR_BAD_FRAME, "a request needs an id other than 0");
    if (!session->greeted)
        return greet(session, request, problem);
    if (karstd_batches_has(&session->batches, request->id) ||
        karstd_calls_find(&session->calls, request->id))
        return karst_fail(problem, KARST_ERR_BAD_FRAME,
                          "the id %" PRIu64 " belongs to a request that is still in flight",
                          request->id);
    if (dispatch(session, request, problem) != KARST_OK)
        karstd_reply_error(&session->replies, request->id, problem);
    return KARST_OK;
}

static void receive(karstd_session *session, const uint8_t *body, size_t size)
{
    karstd_count(session->service->metrics, KARSTD_REQUESTS, 1);
    karst_problem problem;
    const ProtobufCMessage *message = karst_message_unpack(
        &session->service->arena, &karst__v1__request__descriptor, body, size, &problem);
    if (!message || handle(session, (const Karst__V1__Request *)message, &problem) != KARST_OK)
        karstd_session_end(session, &problem);
    wake_transport(session);
}

size_t karstd_session_take_frame(karstd_session *session, const uint8_t *bytes, size_t size)
{
    karst_problem problem;
    size_t frame_size = 0;
    if (karst_frame_find(bytes, size, (size_t)session->service->config->request_kb << 10,
                         &frame_size, &problem) != KARST_OK) {
        karstd_session_end(session, &problem);
        return 0;
    }
    if (frame_size > 0)
        receive(session, bytes + KARST_FRAME_HEADER, frame_size - KARST_FRAME_HEADER);
    return frame_size;
}

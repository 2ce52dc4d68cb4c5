#include "runtime/session/session.h"

#include <inttypes.h>

#include "base/process.h"
#include "runtime/session/dispatch.h"
#include "runtime/session/handlers.h"
#include "runtime/session/replies.h"
#include "runtime/store/db.h"

enum {
    /* A hello may have this many bytes, so that a client without a token cannot hold more
     * memory. */
    HELLO_MAX = 16 << 10
};

void karstd_session_init(karstd_session *session, karstd_runtime *runtime, karstd_peer peer,
                         void (*wake)(void *context), void *context)
{

    *session = (karstd_session){runtime, peer, .waiter = {.wake = wake, .context = context},
                                .active_at = uv_now(runtime->loop)};
    karstd_link_init(&session->waiter.link);
    karstd_list_append(&runtime->sessions, &session->in_runtime);
    karstd_batches_init(&session->batches, runtime, wake, context);
    session->batches.quota = peer.quota;
    karstd_calls_init(&session->calls, &session->batches, &session->replies);
}

static const char *peer_name(const karstd_session *session)
{
    return session->peer.name ? session->peer.name : "this process";
}

static karst_status review_caller(const karstd_session *session, karst_problem *problem)
{
    const karstd_access *access = session->runtime->access;
    return access ? access->review(access, &session->batches.caller, problem) : KARST_OK;
}

static void release_refreshed(karstd_session *session)
{
    karstd_world_release(session->refreshed);
    session->refreshed = NULL;
}

static void abandon_change(karstd_session *session)
{
    if (session->change)
        karstd_worlds_abandon(session->runtime->worlds, session->change);
    session->change = NULL;
    release_refreshed(session);
    if (session->opening.state)
        session->runtime->upstream->withdraw(session->runtime->upstream, &session->opening);
}

void karstd_session_free(karstd_session *session)
{
    karstd_link_remove(&session->in_runtime);
    karstd_link_remove(&session->waiter.link);
    abandon_change(session);
    karstd_calls_drop(&session->calls);
    karstd_world **temporaries = (void *)session->temporaries.bytes;
    for (size_t i = 0; i < session->temporaries.size / sizeof(karstd_world *); i++)
        karstd_worlds_discard(session->runtime->worlds, temporaries[i]);
    karstd_world_release_all(&session->temporaries);
    karstd_batches_free(&session->batches);
    karstd_output_free(&session->replies);
    karstd_quota_charge(session->peer.quota, &session->charged, 0);
}

bool karstd_session_listening(const karstd_session *session)
{
    return !session->ended && !session->change && !session->opening.state &&
           !session->replies.lacks_memory && !session->runtime->is_draining &&
           session->replies.size < (size_t)session->runtime->env.settings.send_kb << 10;
}

void karstd_session_end(karstd_session *session, const karst_problem *reason)
{
    if (session->ended)
        return;
    session->ended = true;
    session->end_status = reason->status;
    karstd_log_to(
        &session->runtime->env.logger, KARSTD_DEBUG, "ended the session of '%s' from %s: %s",
        karstd_caller_subject(&session->batches.caller), peer_name(session), reason->message);
    if (!karstd_retry_seconds(reason->status) && reason->status != KARST_ERR_UNAUTHORIZED &&
        reason->status != KARST_ERR_NO_MEMORY)
        karstd_count(&session->runtime->env.metrics, KARSTD_PROTOCOL_ERRORS, 1);
    abandon_change(session);
    karstd_calls_drop(&session->calls);
    karstd_batches_drop(&session->batches);
    karstd_reply_error(&session->replies, 0, reason);
    karstd_session_wake(session);
}

/* The loop's time counts as the workers' does. */
static uint64_t start_charging(const karstd_session *session)
{
    return session->batches.caller.account ? uv_hrtime() : 0;
}

static void stop_charging(karstd_session *session, uint64_t start)
{
    karstd_quota_charge(session->peer.quota, &session->charged, session->replies.size);
    if (!start)
        return;
    karstd_account *account = session->batches.caller.account;
    uint64_t spent = uv_hrtime() - start;
    karstd_account_charge(account, KARSTD_WORK, spent);
    account->turn_nanoseconds += spent;
}

karstd_output karstd_session_take_output(karstd_session *session, size_t budget)
{
    uint64_t start = start_charging(session);
    karst_problem reason;
    if (karstd_quota_check(session->peer.quota, &reason) != KARST_OK)
        karstd_session_end(session, &reason);
    bool has_turn = karstd_turn_take(&session->runtime->turns, session->batches.caller.account,
                                     &session->waiter);
    if (has_turn && session->replies.size < budget)
        karstd_calls_answer_stirred(&session->calls, budget);
    karstd_output output = session->replies;
    session->replies = (karstd_output){0};
    if (has_turn && !output.lacks_memory) {
        karstd_calls_start(&session->calls);
        karstd_calls_fill_views(&session->calls, &output, budget);
        karstd_batches_fill(&session->batches, &output, budget);
    }
    if (output.lacks_memory) {
        karstd_no_memory("a reply", &reason);
        karstd_session_end(session, &reason);
        output.lacks_memory = false;
        /* A transport takes an empty output of an ended session for its last. */
        if (output.size == 0) {
            karstd_output_free(&output);
            output = session->replies;
            session->replies = (karstd_output){0};
        }
    }
    if (output.size > 0)
        session->active_at = uv_now(session->runtime->loop);
    stop_charging(session, start);
    return output;
}

static karst_status review(const karstd_session *session, karst_problem *reason)
{
    const karstd_runtime *runtime = session->runtime;
    uint32_t idle_seconds = runtime->env.settings.idle_seconds;
    if (session->peer.name &&
        uv_now(runtime->loop) - session->active_at > idle_seconds * UINT64_C(1000))
        return karst_fail(reason, KARST_ERR_LIMIT,
                          "nothing was sent or read for %u s (idle_seconds)", idle_seconds);
    if (runtime->is_draining && !session->change && session->batches.in_flight == 0 &&
        !karstd_calls_are_busy(&session->calls))
        return karstd_shutting_down(reason);
    return review_caller(session, reason);
}

void karstd_sessions_review(karstd_runtime *runtime)
{
    for (karstd_link *link = runtime->sessions.next; link != &runtime->sessions;
         link = link->next) {
        karstd_session *session = KARSTD_OWNER(link, karstd_session, in_runtime);
        karst_problem reason;
        if (!session->ended && review(session, &reason) != KARST_OK)
            karstd_session_end(session, &reason);
        karstd_calls_review_views(&session->calls);
    }
    karstd_reads_review(&runtime->reads);
    karstd_worlds_review(runtime->worlds);
}

/* ---- Requests ---- */

static karst_status greet(karstd_session *session, const Karst__V1__Request *request,
                          karst_problem *problem)
{
    if (request->body_case != KARST__V1__REQUEST__BODY_HELLO)
        return karst_fail(problem, KARST_ERR_BAD_FRAME, "the first request must be a hello");
    const Karst__V1__Hello *hello = request->hello;
    if (hello->min_version > KARST_PROTOCOL_VERSION || hello->max_version < KARST_PROTOCOL_OLDEST)
        return karst_fail(problem, KARST_ERR_VERSION,
                          "the client speaks protocol versions %u to %u, and this server %d to %d",
                          hello->min_version, hello->max_version, KARST_PROTOCOL_OLDEST,
                          KARST_PROTOCOL_VERSION);
    if (hello->fingerprint != 0 && hello->fingerprint != KARST_FINGERPRINT)
        return karst_fail(problem, KARST_ERR_DIVERGED,
                          "the client's core has the fingerprint %016" PRIx64 " and the server's "
                          "%016" PRIx64
                          ", so it would make other ground; run karst_self_test there",
                          hello->fingerprint, KARST_FINGERPRINT);
    karstd_caller *caller = &session->batches.caller;
    karstd_access *access = session->runtime->access;
    if (access && access->identify(access, hello->token.data, hello->token.len,
                                   session->peer.account, caller, problem) != KARST_OK)
        return problem->status;
    if (caller->account)
        session->batches.client = &caller->account->client;
    karstd_log_to(&session->runtime->env.logger, KARSTD_DEBUG,
                  "a session of '%s' from %s, with %.100s", karstd_caller_subject(caller),
                  peer_name(session), hello->client);
    session->greeted = true;
    session->calls.protocol =
        hello->max_version < KARST_PROTOCOL_VERSION ? hello->max_version : KARST_PROTOCOL_VERSION;
    session->calls.is_first_command =
        session->calls.protocol == 1 && strcmp(hello->client, "karst 0.1.0") == 0;
    karstd_reply_welcome(&session->replies, request->id, session->calls.protocol,
                         &session->runtime->env.settings);
    return KARST_OK;
}

static karst_status permit(const karstd_session *session, karstd_need need, karst_problem *problem)
{
    const karstd_access *access = session->runtime->access;
    if (!access)
        return KARST_OK;
    const karstd_caller *caller = &session->batches.caller;
    if (need.target && access->permit(access, caller, need.right, need.target, problem) != KARST_OK)
        return problem->status;
    return access->permit(access, caller, need.right, need.world, problem);
}

static void end_refresh(karstd_session *session, const karst_problem *problem)
{
    session->refresh = problem->status == KARST_OK ? KARSTD_REFRESHED : KARSTD_REFRESH_FAILED;
    if (problem->status != KARST_OK)
        karstd_reply_error(&session->replies, session->change_id, problem);
    karstd_session_wake(session);
}

static void on_refreshed(void *owner, const karstd_outcome *outcome)
{
    karstd_session *session = owner;
    session->change = NULL;
    session->refreshed = outcome->world ? karstd_world_retain(outcome->world) : NULL;
    end_refresh(session, &outcome->problem);
}

static void on_opened(karstd_relay *relay, const Karst__V1__Reply *reply,
                      const karst_problem *problem)
{
    (void)reply;
    end_refresh(KARSTD_OWNER(relay, karstd_session, opening), problem);
}

/* The world may not be loaded, and another node or the upstream server may have a later revision.
 */
static karst_status refresh(karstd_session *session, karstd_need need, karst_problem *problem)
{
    karstd_runtime *runtime = session->runtime;
    if (!runtime->upstream)
        return karstd_worlds_refresh(runtime->worlds, need.world, need.min_revision, on_refreshed,
                                     session, &session->change, problem);
    if (karstd_worlds_find(runtime->worlds, need.world, need.min_revision, problem) ||
        problem->status == KARST_ERR_BAD_REQUEST)
        return KARST_OK;
    Karst__V1__OpenWorld body = KARST__V1__OPEN_WORLD__INIT;
    body.name = (char *)need.world;
    body.min_revision = need.min_revision;
    Karst__V1__Request request = KARST__V1__REQUEST__INIT;
    request.body_case = KARST__V1__REQUEST__BODY_OPEN_WORLD;
    request.open_world = &body;
    session->opening.done = on_opened;
    return runtime->upstream->start(runtime->upstream, &request, &session->opening, problem);
}

/* `*is_put_off` is set if the request is to be given again once the session listens. */
static karst_status serve(karstd_session *session, const Karst__V1__Request *request,
                          bool *is_put_off, karst_problem *problem)
{
    if (session->refresh == KARSTD_REFRESH_FAILED)
        return KARST_OK;
    karstd_need need = karstd_need_of(request);
    if (permit(session, need, problem) != KARST_OK ||
        (request->body_case == KARST__V1__REQUEST__BODY_EDIT &&
         karstd_calls_settle_rules(&session->calls, request->edit, problem) != KARST_OK))
        return problem->status;
    if (session->runtime->upstream && karstd_is_relayed(request))
        return karstd_calls_relay(&session->calls, request, problem);
    session->change_id = request->id;
    /* The upstream server has just said that the world exists, though it is no longer listed. */
    if (session->runtime->upstream && session->refresh == KARSTD_REFRESHED &&
        !karstd_worlds_find(session->runtime->worlds, need.world, 0, problem))
        return karst_fail(problem, KARST_ERR_UNAVAILABLE, "'%s' must be loaded anew; try again",
                          need.world);
    if (need.world && session->refresh == KARSTD_UNREFRESHED &&
        refresh(session, need, problem) != KARST_OK)
        return problem->status;
    *is_put_off = session->change || session->opening.state;
    return *is_put_off ? KARST_OK : karstd_session_dispatch(session, request, problem);
}

/* Fails if the connection cannot go on. */
static karst_status handle(karstd_session *session, const Karst__V1__Request *request,
                           bool *is_put_off, karst_problem *problem)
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
    if (review_caller(session, problem) != KARST_OK)
        return problem->status;
    if (serve(session, request, is_put_off, problem) != KARST_OK)
        karstd_reply_error(&session->replies, request->id, problem);
    session->refresh = KARSTD_UNREFRESHED;
    release_refreshed(session);
    return KARST_OK;
}

static karst_status name_limit(karst_problem *problem, const char *name)
{
    karst_problem cause = *problem;
    return karst_fail(problem, cause.status, "%s (%s)", cause.message, name);
}

static karst_status receive(karstd_session *session, const uint8_t *body, size_t size,
                            bool *is_put_off, karst_problem *problem)
{
    karstd_runtime *runtime = session->runtime;
    karstd_count(&runtime->env.metrics, KARSTD_REQUESTS, session->refresh == KARSTD_UNREFRESHED);
    session->active_at = uv_now(runtime->loop);
    karstd_session_wake(session);
    const ProtobufCMessage *message =
        karst_message_unpack(&runtime->arena, &karst__v1__request__descriptor, body, size, problem);
    if (message)
        return handle(session, (const Karst__V1__Request *)message, is_put_off, problem);
    return runtime->arena.ran_out ? name_limit(problem, "arena_kb") : problem->status;
}

/* Handles the first frame of a stream and returns its size, or 0 if it is incomplete or put off. */
static size_t take_frame(karstd_session *session, const uint8_t *bytes, size_t size)
{
    karst_problem problem;
    size_t frame_size = 0;
    bool is_put_off = false;
    size_t limit =
        session->greeted ? (size_t)session->runtime->env.settings.request_kb << 10 : HELLO_MAX;
    karst_status status = karst_frame_find(bytes, size, limit, &frame_size, &problem);
    if (status != KARST_OK)
        name_limit(&problem, session->greeted ? "request_kb" : "for a hello");
    else if (frame_size > 0)
        status = receive(session, bytes + KARST_FRAME_HEADER, frame_size - KARST_FRAME_HEADER,
                         &is_put_off, &problem);
    if (status != KARST_OK)
        karstd_session_end(session, &problem);
    return is_put_off ? 0 : frame_size;
}

void karstd_session_take_input(karstd_session *session, karst_buffer *input)
{
    uint64_t start = start_charging(session);
    size_t used = 0;
    uint64_t turn_end = session->peer.name && input->size > 0 ? karstd_turn_end() : UINT64_MAX;
    session->has_backlog = false;
    while (used < input->size && karstd_session_listening(session) && !session->has_backlog) {
        size_t size = take_frame(session, input->bytes + used, input->size - used);
        if (size == 0)
            break;
        used += size;
        /* The frame has woken the session, so the rest is handled in its next turn. */
        session->has_backlog = used < input->size && uv_hrtime() >= turn_end;
    }
    if (used == input->size || session->ended)
        karst_buffer_free(input);
    else
        karst_buffer_consume(input, used);
    stop_charging(session, start);
}

#include "runtime/session/calls.h"

#include "base/process.h"
#include "runtime/session/replies.h"
#include "runtime/views/view.h"
#include "runtime/worlds/upload.h"

void karstd_calls_init(karstd_calls *calls, karstd_batches *batches, karstd_output *replies)
{
    *calls = (karstd_calls){.batches = batches, .replies = replies};
    karstd_link_init(&calls->all);
    karstd_link_init(&calls->unstarted);
    karstd_link_init(&calls->views);
    karstd_link_init(&calls->stirred);
    karstd_link_init(&calls->uploads);
}

static void free_call(karstd_call *call)
{
    karstd_calls *calls = call->owner;
    karstd_reads_withdraw(&calls->batches->runtime->reads, &call->request);
    if (call->job)
        call->job->free(call->job);
    karstd_upload_free(call->upload);
    if (call->change)
        karstd_worlds_abandon(calls->batches->runtime->worlds, call->change);
    karstd_upstream *upstream = calls->batches->runtime->upstream;
    if (call->relay.state)
        upstream->withdraw(upstream, &call->relay);
    if (call->view) {
        karstd_view_free(call->view);
        karstd_link_remove(&call->in_views);
        calls->view_count--;
    }
    karstd_link_remove(&call->follower.link);
    karstd_link_remove(&call->in_all);
    karstd_link_remove(&call->in_queue);
    karstd_watch_stop(&call->watch);
    calls->count--;
    calls->running -= call->running;
    free(call);
}

void karstd_calls_drop(karstd_calls *calls)
{
    for (karstd_link *link; (link = karstd_list_pop(&calls->all));)
        free_call(KARSTD_OWNER(link, karstd_call, in_all));
    for (karstd_link *link; (link = karstd_list_pop(&calls->uploads));)
        karstd_upload_free(KARSTD_OWNER(link, karstd_upload, link));
}

bool karstd_calls_are_busy(const karstd_calls *calls)
{
    for (karstd_link *link = calls->all.next; link != &calls->all; link = link->next) {
        if (karstd_link_alone(&KARSTD_OWNER(link, karstd_call, in_all)->follower.link))
            return true;
    }
    return false;
}

karstd_call *karstd_calls_find(const karstd_calls *calls, uint64_t id)
{
    for (karstd_link *link = calls->all.next; link != &calls->all; link = link->next) {
        karstd_call *call = KARSTD_OWNER(link, karstd_call, in_all);
        if (call->id == id)
            return call;
    }
    return NULL;
}

void karstd_call_end(karstd_call *call, const karst_problem *problem)
{
    const karstd_batches *batches = call->owner->batches;
    if (problem)
        karstd_reply_error(call->owner->replies, call->id, problem);
    free_call(call);
    batches->wake(batches->context);
}

static void on_world_deleted(karstd_watch *watch)
{
    karst_problem problem;
    karstd_world_gone(watch->world, &problem);
    karstd_call_end(KARSTD_OWNER(watch, karstd_call, watch), &problem);
}

karstd_call *karstd_calls_add(karstd_calls *calls, uint64_t id, karstd_world *world,
                              karst_problem *problem)
{
    uint32_t limit = calls->batches->runtime->env.settings.requests_in_flight;
    if (calls->count >= limit) {
        karst_fail(problem, KARST_ERR_LIMIT,
                   "this connection has its limit of %u unanswered requests (requests_in_flight)",
                   limit);
        return NULL;
    }
    karstd_call *call = karstd_alloc(sizeof *call);
    call->owner = calls;
    call->id = id;
    karstd_link_init(&call->in_queue);
    karstd_link_init(&call->follower.link);
    karstd_list_append(&calls->all, &call->in_all);
    if (world)
        karstd_watch_start(&call->watch, world, on_world_deleted);
    calls->count++;
    return call;
}

static void deliver(karstd_read_request *request, karst_buffer *frame, const karst_problem *problem)
{
    karstd_call_answer(KARSTD_OWNER(request, karstd_call, request), frame, problem);
}

void karstd_call_run(karstd_call *call, karstd_read_job *job)
{
    const karstd_batches *batches = call->owner->batches;
    call->job = job;
    call->request = (karstd_read_request){{batches->client}, deliver, batches->quota};
    karstd_quota_charge(batches->quota, &call->request.charged, job->input_size);
    karstd_list_append(&call->owner->unstarted, &call->in_queue);
    batches->wake(batches->context);
}

karst_status karstd_calls_read(karstd_calls *calls, uint64_t id, karstd_world *world,
                               karstd_read_job *job, karst_problem *problem)
{
    karstd_call *call = karstd_calls_add(calls, id, world, problem);
    if (!call) {
        job->free(job);
        return problem->status;
    }
    karstd_call_run(call, job);
    return KARST_OK;
}

static void on_relayed(karstd_relay *relay, const Karst__V1__Reply *reply,
                       const karst_problem *problem)
{
    karstd_call *call = KARSTD_OWNER(relay, karstd_call, relay);
    if (reply) {
        Karst__V1__Reply own = *reply;
        own.id = call->id;
        karstd_output_add(call->owner->replies, &own, NULL);
    }
    karstd_call_end(call, reply ? NULL : problem);
}

karst_status karstd_calls_relay(karstd_calls *calls, const Karst__V1__Request *request,
                                karst_problem *problem)
{
    karstd_upstream *upstream = calls->batches->runtime->upstream;
    karstd_call *call = karstd_calls_add(calls, request->id, NULL, problem);
    if (!call)
        return problem->status;
    call->relay.done = on_relayed;
    call->is_edit = request->body_case == KARST__V1__REQUEST__BODY_EDIT;
    if (upstream->start(upstream, request, &call->relay, problem) != KARST_OK)
        karstd_call_end(call, problem);
    return KARST_OK;
}

void karstd_call_answer(karstd_call *call, karst_buffer *frame, const karst_problem *problem)
{
    karst_problem shortage;
    if (problem->status == KARST_OK && !karstd_output_take(call->owner->replies, frame)) {
        karstd_no_memory("the reply", &shortage);
        problem = &shortage;
    }
    karstd_call_end(call, problem->status == KARST_OK ? NULL : problem);
}

/* A job in a mirror may wait for as long as the upstream server is away. So there all jobs start,
 * or a few such would keep back those whose ground is loaded. */
void karstd_calls_start(karstd_calls *calls)
{
    karstd_runtime *runtime = calls->batches->runtime;
    while ((runtime->upstream || calls->running <= runtime->env.settings.workers) &&
           !karstd_link_alone(&calls->unstarted) &&
           (calls->running == 0 || karstd_quota_has_room(calls->batches->quota))) {
        karstd_call *call = KARSTD_OWNER(karstd_list_pop(&calls->unstarted), karstd_call, in_queue);
        call->running = true;
        calls->running++;
        karstd_reads_submit(&runtime->reads, call->watch.world, call->job, &call->request);
        call->job = NULL;
    }
}

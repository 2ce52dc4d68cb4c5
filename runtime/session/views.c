/* This file adapts the messages about views to runtime/views/view.h. */
#include "runtime/session/handlers.h"

#include <inttypes.h>

#include "base/process.h"
#include "runtime/session/replies.h"
#include "runtime/views/view.h"
#include "runtime/worlds/products.h"

enum {
    WINDOW_DEFAULT = 256 << 10
};

static void on_advanced(karstd_follower *follower, const karstd_news *news)
{
    karstd_view_note_edits(KARSTD_OWNER(follower, karstd_call, follower)->view, news);
}

static void mark_shown(karstd_follower *follower)
{
    karstd_swaps_mark_shown(KARSTD_OWNER(follower, karstd_call, follower)->view);
}

static void refuse_report(karstd_link *reporter, const karst_problem *problem)
{
    karstd_call_end(KARSTD_OWNER(reporter, karstd_call, in_queue), problem);
}

karst_status karstd_calls_open_view(karstd_calls *calls, uint64_t id,
                                    const Karst__V1__OpenView *request, karst_problem *problem)
{
    const karstd_batches *batches = calls->batches;
    karstd_runtime *runtime = batches->runtime;
    karstd_world *world =
        karstd_worlds_find_known(runtime->worlds, request->world, request->world_id.data,
                                 request->world_id.len, request->min_revision, problem);
    if (!world)
        return problem->status;
    if (request->focus_case == KARST__V1__OPEN_VIEW__FOCUS__NOT_SET)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "a view needs a camera or anchors");
    if (request->prop_lods > KARST_PROP_LODS)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "prop_lods must be from 0 to %d, not %u",
                          KARST_PROP_LODS, request->prop_lods);
    if (karst_product_check_options(&karst_product_bundle, request->options, problem) != KARST_OK)
        return problem->status;
    if (request->options & KARST_WITH_PROPS)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "a view asks for props with prop_lods, not with options");
    if (calls->view_count >= runtime->env.settings.max_views)
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "this connection has its limit of %u views (max_views)",
                          runtime->env.settings.max_views);
    karstd_call *call = karstd_calls_add(calls, id, world, problem);
    if (!call)
        return problem->status;
    karstd_view_host host = {runtime->loop,         &runtime->env,      runtime->tiles,
                             batches->client,       batches->wake,      batches->context,
                             batches->quota,        calls->protocol,    refuse_report,
                             runtime->workers.pool, &runtime->occupancy};
    karstd_view *view = call->view = karstd_view_new(&host, world);
    if (!view) {
        karstd_no_memory("the view", problem);
        karstd_call_end(call, problem);
        return KARST_OK;
    }
    view->window = request->window_bytes ? request->window_bytes : WINDOW_DEFAULT;
    view->event_radius = request->event_radius;
    view->prop_lods = (int32_t)request->prop_lods;
    view->options = (uint16_t)request->options;
    karstd_list_append(&calls->views, &call->in_views);
    calls->view_count++;
    call->follower.advanced = on_advanced;
    call->follower.mark_shown = mark_shown;
    karstd_follow(&call->follower, world);
    bool has_camera = request->focus_case == KARST__V1__OPEN_VIEW__FOCUS_CAMERA;
    if (karstd_view_move(view, id, has_camera ? request->camera : NULL,
                         has_camera ? NULL : request->anchors, problem) != KARST_OK ||
        (request->held && karstd_view_resume(view, request->held, problem) != KARST_OK))
        karstd_call_end(call, problem);
    return KARST_OK;
}

static karst_status ask_for_report(karstd_calls *calls, uint64_t id, karstd_view *view,
                                   karst_problem *problem)
{
    karstd_call *call = karstd_calls_add(calls, id, NULL, problem);
    if (!call)
        return problem->status;
    /* A session that ends drops its calls in order, and so this one before the view refuses it. */
    karstd_link_remove(&call->in_all);
    karstd_list_prepend(&calls->all, &call->in_all);
    karstd_view_ask_for_report(view, &call->in_queue);
    return KARST_OK;
}

karst_status karstd_calls_update_view(karstd_calls *calls, uint64_t id,
                                      const Karst__V1__UpdateView *request, karst_problem *problem)
{
    const karstd_call *call = karstd_calls_find(calls, request->view);
    if (!call || !call->view)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "request %" PRIu64 " is no open view",
                          request->view);
    karstd_view *view = call->view;
    view->unpaid -= request->credit < view->unpaid ? request->credit : view->unpaid;
    bool has_camera = request->focus_case == KARST__V1__UPDATE_VIEW__FOCUS_CAMERA;
    if (request->focus_case != KARST__V1__UPDATE_VIEW__FOCUS__NOT_SET) {
        if (has_camera != view->rules.has_camera)
            return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                              "a view cannot change between a camera and anchors");
        if (karstd_view_move(view, id, has_camera ? request->camera : NULL,
                             has_camera ? NULL : request->anchors, problem) != KARST_OK)
            return problem->status;
    }
    if (request->report)
        return ask_for_report(calls, id, view, problem);
    karstd_reply_done(calls->replies, id);
    return KARST_OK;
}

/* This frames a view's batches as replies to the request that opened it. */
typedef struct reply_sink {
    karstd_view_sink base;
    karstd_output *output;
    uint64_t id;
} reply_sink;

static void add_tile(karstd_view_sink *base, const karstd_view_tile *tile)
{
    const reply_sink *sink = KARSTD_OWNER(base, reply_sink, base);
    karstd_reply_tile(sink->output, sink->id,
                      &(karstd_answer){.key = tile->key,
                                       .tile = tile->tile,
                                       .revision = tile->revision,
                                       .skirts = tile->skirts,
                                       .bare = tile->is_air});
    base->size = sink->output->size;
}

static void end_batch(karstd_view_sink *base, Karst__V1__Batch *batch)
{
    const reply_sink *sink = KARSTD_OWNER(base, reply_sink, base);
    karstd_output_add(sink->output, KARSTD_REPLY(sink->id, BATCH, batch, batch), NULL);
    base->size = sink->output->size;
}

static void add_report(karstd_view_sink *base, karstd_link *reporter, Karst__V1__ViewReport *report)
{
    const reply_sink *sink = KARSTD_OWNER(base, reply_sink, base);
    karstd_call *call = KARSTD_OWNER(reporter, karstd_call, in_queue);
    karstd_output_add(sink->output, KARSTD_REPLY(call->id, REPORT, report, report), NULL);
    karstd_call_end(call, NULL);
    base->size = sink->output->size;
}

void karstd_calls_fill_views(karstd_calls *calls, karstd_output *output, size_t budget)
{
    uint64_t turn_end = calls->view_count > 0 ? karstd_turn_end() : 0;
    for (size_t turns = calls->view_count; turns > 0 && output->size < budget; turns--) {
        karstd_call *call = KARSTD_OWNER(karstd_list_pop(&calls->views), karstd_call, in_views);
        karstd_list_append(&calls->views, &call->in_views);
        reply_sink sink = {{add_tile, end_batch, add_report, output->size}, output, call->id};
        if (karstd_account_check(calls->batches->caller.account, KARSTD_WORK,
                                 &call->view->failure) == KARST_OK)
            karstd_view_fill(call->view, &sink.base, budget, turn_end);
        if (call->view->failure.status != KARST_OK)
            karstd_call_end(call, &call->view->failure);
        if (turns > 1 && uv_hrtime() >= turn_end) {
            calls->batches->wake(calls->batches->context);
            break;
        }
    }
}

void karstd_calls_review_views(karstd_calls *calls)
{
    for (karstd_link *link = calls->views.next; link != &calls->views; link = link->next)
        karstd_swaps_review(KARSTD_OWNER(link, karstd_call, in_views)->view);
}

#include "runtime/session/surveys.h"

#include "base/process.h"
#include "proto/messages.h"
#include "runtime/session/replies.h"
#include "runtime/worlds/lookup.h"

typedef struct survey_errand {
    karstd_errand errand;
    uint64_t id;
    karst_lookup lookup;
} survey_errand;

static void frame_answers(const survey_errand *asked, uint64_t revision, karst_buffer *frame)
{
    const karst_buffer *result = &asked->lookup.result;
    Karst__V1__Answers body = KARST__V1__ANSWERS__INIT;
    body.revision = revision;
    body.n_answers = result->size / sizeof(karst_answer);
    body.answers =
        karstd_must(karst_message_list(&karst__v1__answer__descriptor, karst_answer_to_message,
                                       result->bytes, sizeof(karst_answer), body.n_answers));
    karstd_frame(frame, KARSTD_REPLY(asked->id, ANSWERS, answers, &body));
    free((void *)body.answers);
}

static void frame_props(const survey_errand *asked, uint64_t revision, karst_buffer *frame)
{
    const karst_buffer *result = &asked->lookup.result;
    Karst__V1__Props body = KARST__V1__PROPS__INIT;
    body.revision = revision;
    body.n_props = result->size / sizeof(karst_prop);
    body.props = karstd_must(karst_message_list(&karst__v1__prop__descriptor, karst_prop_to_message,
                                                result->bytes, sizeof(karst_prop), body.n_props));
    karstd_frame(frame, KARSTD_REPLY(asked->id, PROPS, props, &body));
    free((void *)body.props);
}

static karst_status run(karstd_errand *errand, const karstd_errand_view *view, karst_buffer *frame,
                        karst_problem *problem)
{
    survey_errand *asked = KARSTD_OWNER(errand, survey_errand, errand);
    karst_lookup *lookup = &asked->lookup;
    if (karst_lookup_run(lookup, view->terrain, karst_codec_scratch(view->codec), problem) !=
        KARST_OK)
        return problem->status;
    if (lookup->kind == KARST_LOOKUP_QUERIES) {
        frame_answers(asked, view->revision, frame);
    } else if (lookup->kind == KARST_LOOKUP_PROPS) {
        frame_props(asked, view->revision, frame);
    } else {
        Karst__V1__Manifest body = KARST__V1__MANIFEST__INIT;
        body.json = (ProtobufCBinaryData){lookup->result.size, lookup->result.bytes};
        karstd_frame(frame, KARSTD_REPLY(asked->id, MANIFEST, manifest, &body));
    }
    return KARST_OK;
}

static void release(karstd_errand *errand)
{
    survey_errand *asked = KARSTD_OWNER(errand, survey_errand, errand);
    karst_lookup_free(&asked->lookup);
    free(asked);
}

/* Returns the lookup's world, or NULL. */
static karstd_world *read_lookup(const karstd_worlds *worlds, const Karst__V1__Request *request,
                                 karst_lookup *lookup, karst_problem *problem)
{
    if (request->body_case == KARST__V1__REQUEST__BODY_RUN_QUERIES) {
        const Karst__V1__RunQueries *batch = request->run_queries;
        for (size_t i = 0; i < batch->n_queries; i++) {
            karst_query query = karst_query_of_message(batch->queries[i]);
            karstd_append(&lookup->queries, &query, sizeof query);
        }
        return karstd_worlds_find(worlds, batch->world, batch->min_revision, problem);
    }
    bool props = request->body_case == KARST__V1__REQUEST__BODY_GET_PROPS;
    const Karst__V1__InRegion *within = props ? request->get_props : request->get_manifest;
    lookup->kind = props ? KARST_LOOKUP_PROPS : KARST_LOOKUP_MANIFEST;
    lookup->region = karst_region_of_message(within->region);
    return karstd_worlds_find(worlds, within->world, within->min_revision, problem);
}

karst_status karstd_calls_survey(karstd_calls *calls, const Karst__V1__Request *request,
                                 karst_problem *problem)
{
    const karstd_runtime *runtime = calls->batches->runtime;
    survey_errand *asked = karstd_alloc(sizeof *asked);
    *asked = (survey_errand){{run, release}, request->id};
    karstd_world *world = read_lookup(runtime->worlds, request, &asked->lookup, problem);
    karstd_call *call = NULL;
    if (world && karst_lookup_check(&asked->lookup, world->terrain->plan,
                                    runtime->env.settings.query_work, problem) == KARST_OK)
        call = karstd_calls_add(calls, request->id, world, problem);
    if (!call) {
        release(&asked->errand);
        return problem->status;
    }
    karstd_call_run(call, &asked->errand);
    return KARST_OK;
}

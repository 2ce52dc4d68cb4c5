/* This file makes the requests for queries, props and manifests, and copies their replies into a
 * call. */
#include <stdlib.h>
#include <string.h>

#include "client-lib/client.h"
#include "client-lib/def.h"
#include "proto/messages.h"

karst_status karst_client_query(karst_client *client, const karst_query_def *def,
                                karst_request_id *request)
{
    karst_query_def batch;
    if (karst_def_read(def, &batch, sizeof batch, &client->refusal) != KARST_OK ||
        karst_call_check_world(client, batch.world) != KARST_OK)
        return client->refusal.status;
    if (batch.count > 0 && !batch.queries)
        return karst_fail(&client->refusal, KARST_ERR_BAD_REQUEST, "the queries are NULL");
    Karst__V1__RunQueries body = KARST__V1__RUN_QUERIES__INIT;
    body.world = (char *)batch.world;
    body.min_revision = batch.min_revision;
    body.n_queries = batch.count;
    body.queries = karst_message_list(&karst__v1__query__descriptor, karst_query_to_message,
                                      batch.queries, sizeof *batch.queries, batch.count);
    if (!body.queries)
        return karst_fail(&client->refusal, KARST_ERR_NO_MEMORY, "no memory for the queries");
    karst_status status = karst_call_queue(client, KARST_REQUEST(RUN_QUERIES, run_queries, &body),
                                           KARST__V1__REPLY__BODY_ANSWERS, request);
    free((void *)body.queries);
    return status;
}

static karst_status ask_in_region(karst_client *client, const karst_region_def *def, bool props,
                                  karst_request_id *request)
{
    karst_region_def within;
    if (karst_def_read(def, &within, sizeof within, &client->refusal) != KARST_OK ||
        karst_call_check_world(client, within.world) != KARST_OK)
        return client->refusal.status;
    Karst__V1__Region region = karst_region_to_message(&within.region);
    Karst__V1__InRegion body = KARST__V1__IN_REGION__INIT;
    body.world = (char *)within.world;
    body.region = &region;
    body.min_revision = within.min_revision;
    return props ? karst_call_queue(client, KARST_REQUEST(GET_PROPS, get_props, &body),
                                    KARST__V1__REPLY__BODY_PROPS, request)
                 : karst_call_queue(client, KARST_REQUEST(GET_MANIFEST, get_manifest, &body),
                                    KARST__V1__REPLY__BODY_MANIFEST, request);
}

karst_status karst_client_get_props(karst_client *client, const karst_region_def *def,
                                    karst_request_id *request)
{
    return ask_in_region(client, def, true, request);
}

karst_status karst_client_get_manifest(karst_client *client, const karst_region_def *def,
                                       karst_request_id *request)
{
    return ask_in_region(client, def, false, request);
}

bool karst_answers_keep(karst_call *call, const Karst__V1__Answers *reply)
{
    karst_answer *answers = karst_call_take(call, reply->n_answers * sizeof *answers);
    for (size_t i = 0; answers && i < reply->n_answers; i++)
        answers[i] = karst_answer_of_message(reply->answers[i]);
    call->results = (karst_event){.revision = reply->revision,
                                  .answers = answers,
                                  .answer_count = (uint32_t)reply->n_answers};
    return answers != NULL;
}

bool karst_props_keep(karst_call *call, const Karst__V1__Props *reply)
{
    karst_prop *props = karst_call_take(call, reply->n_props * KARST_PROP_ROOM);
    if (props)
        karst_props_of_messages(reply->props, reply->n_props, props);
    call->results = (karst_event){
        .revision = reply->revision, .props = props, .prop_count = (uint32_t)reply->n_props};
    return props != NULL;
}

bool karst_manifest_keep(karst_call *call, const Karst__V1__Manifest *reply)
{
    char *text = karst_call_take(call, reply->json.len + 1);
    if (text && reply->json.len > 0)
        memcpy(text, reply->json.data, reply->json.len);
    call->results.manifest = text;
    return text != NULL;
}

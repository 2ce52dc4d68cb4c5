#include "tests/support/session.h"

#include <stdlib.h>

#include "base/process.h"

_Thread_local bool is_in_test_client;

static void wake(void *context)
{
    ((test_session *)context)->is_woken = true;
}

void session_open(test_session *client, test_runtime *test, bool greets)
{
    *client = (test_session){test, .arena = {karstd_alloc(KARST_REPLY_MAX), KARST_REPLY_MAX}};
    karstd_session_init(&client->session, &test->runtime, (karstd_peer){0}, wake, client);
    Karst__V1__Hello hello = {MESSAGE(hello), 1, KARST_PROTOCOL_VERSION};
    if (greets)
        assert_int_equal(session_ask(client, REQUEST(HELLO, hello, &hello))->body_case,
                         KARST__V1__REPLY__BODY_WELCOME);
}

void session_close(test_session *client)
{
    karstd_session_free(&client->session);
    karst_buffer_free(&client->input);
    karst_buffer_free(&client->received);
    free(client->arena.memory);
}

uint64_t session_send(test_session *client, const Karst__V1__Request *request)
{
    Karst__V1__Request numbered = *request;
    numbered.id = request->id ? request->id : ++client->last_id;
    is_in_test_client = true;
    assert_true(karst_frame_append(&client->input, &numbered.base));
    is_in_test_client = false;
    return numbered.id;
}

static void receive_more(test_session *client)
{
    client->received.size = client->read_at = 0;
    while (client->received.size == 0) {
        client->is_woken = false;
        karstd_session_take_input(&client->session, &client->input);
        karstd_output output = karstd_session_take_output(&client->session, 1 << 18);
        is_in_test_client = true;
        karstd_output_copy(&output, &client->received);
        is_in_test_client = false;
        assert_int_equal(client->received.size, output.size);
        karstd_output_free(&output);
        assert_true(client->received.size > 0 || !client->session.ended);
        if (client->received.size == 0 && !client->is_woken)
            runtime_wait(client->test);
    }
}

const Karst__V1__Reply *session_next(test_session *client)
{
    if (client->read_at == client->received.size)
        receive_more(client);
    const uint8_t *frame = client->received.bytes + client->read_at;
    size_t size = 0;
    karst_problem problem;
    karst_frame_find(frame, client->received.size - client->read_at, KARST_REPLY_MAX, &size,
                     &problem);
    assert_true(size > 0);
    client->read_at += size;
    const ProtobufCMessage *reply =
        karst_message_unpack(&client->arena, &karst__v1__reply__descriptor,
                             frame + KARST_FRAME_HEADER, size - KARST_FRAME_HEADER, &problem);
    assert_non_null(reply);
    return (const Karst__V1__Reply *)reply;
}

karst_status status_of_reply(const Karst__V1__Reply *reply)
{
    if (reply->body_case == KARST__V1__REPLY__BODY_TILE && reply->tile->error)
        return (karst_status)reply->tile->error->code;
    return reply->body_case == KARST__V1__REPLY__BODY_ERROR ? (karst_status)reply->error->code
                                                            : KARST_OK;
}

const Karst__V1__Reply *session_ask(test_session *client, const Karst__V1__Request *request)
{
    for (uint64_t id = session_send(client, request);;) {
        const Karst__V1__Reply *reply = session_next(client);
        bool goes_on = reply->body_case == KARST__V1__REPLY__BODY_BATCH
                           ? reply->batch->waiting > 0
                           : reply->body_case == KARST__V1__REPLY__BODY_TILE && !reply->tile->error;
        if (reply->id == 0 || (reply->id == id && !goes_on))
            return reply;
    }
}

Karst__V1__Request *dig_request(const char *world, int x, size_t count)
{
    static Karst__V1__Stroke strokes[KARST_STROKES_MAX], *list[KARST_STROKES_MAX];
    static Karst__V1__Edit edit;
    static Karst__V1__Request request;
    for (size_t i = 0; i < count; i++) {
        strokes[i] = (Karst__V1__Stroke){
            MESSAGE(stroke), (Karst__V1__StrokeOp)KARST_DIG, (Karst__V1__StrokeShape)KARST_SPHERE,
            (x + 16 * (int64_t)i) * KARST_UNIT, .radius = 2 * KARST_UNIT};
        list[i] = &strokes[i];
    }
    edit = (Karst__V1__Edit){MESSAGE(edit), (char *)world, .n_strokes = count, .strokes = list};
    request = *REQUEST(EDIT, edit, &edit);
    return &request;
}

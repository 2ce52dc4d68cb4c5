/* This file makes the request for a world's protected boxes, and copies its reply into a call. */
#include <stdlib.h>
#include <string.h>

#include "client-lib/client.h"
#include "client-lib/def.h"
#include "proto/messages.h"

Karst__V1__ProtectedBox **karst_boxes_to_messages(const karst_protected_box *boxes, size_t count)
{
    struct room {
        Karst__V1__ProtectedBox box;
        Karst__V1__Region region;
    };
    Karst__V1__ProtectedBox **list =
        (void *)calloc(count + 1, sizeof(Karst__V1__ProtectedBox *) + sizeof(struct room));
    for (size_t i = 0; list && i < count; i++) {
        struct room *room = (struct room *)(void *)(list + count) + i;
        *room = (struct room){KARST__V1__PROTECTED_BOX__INIT,
                              karst_region_to_message(&boxes[i].region)};
        room->box.name = (char *)boxes[i].name;
        room->box.region = &room->region;
        list[i] = &room->box;
    }
    return list;
}

static bool has_null(const karst_protect_def *def)
{
    bool found = false;
    for (uint32_t i = 0; i < def->remove_count && !found; i++)
        found = !def->remove || !def->remove[i];
    for (uint32_t i = 0; i < def->put_count && !found; i++)
        found = !def->put || !def->put[i].name;
    return found;
}

karst_status karst_client_protect(karst_client *client, const karst_protect_def *def,
                                  karst_request_id *request)
{
    karst_protect_def change;
    if (karst_def_read(def, &change, sizeof change, &client->refusal) != KARST_OK ||
        karst_call_check_world(client, change.world) != KARST_OK)
        return client->refusal.status;
    if (has_null(&change))
        return karst_fail(&client->refusal, KARST_ERR_BAD_REQUEST, "a box or its name is NULL");
    Karst__V1__Protect body = KARST__V1__PROTECT__INIT;
    body.world = (char *)change.world;
    body.n_remove = change.remove_count;
    body.remove = (char **)change.remove;
    body.n_put = change.put_count;
    body.put = karst_boxes_to_messages(change.put, change.put_count);
    if (!body.put)
        return karst_fail(&client->refusal, KARST_ERR_NO_MEMORY, "no memory for the boxes");
    karst_status status = karst_call_queue(client, KARST_REQUEST(PROTECT, protect, &body),
                                           KARST__V1__REPLY__BODY_PROTECTION, request);
    free((void *)body.put);
    return status;
}

bool karst_protection_keep(karst_call *call, const Karst__V1__Protection *reply)
{
    size_t size = reply->n_boxes * sizeof(karst_protected_box) + 1;
    for (size_t i = 0; i < reply->n_boxes; i++)
        size += strlen(reply->boxes[i]->name) + 1;
    karst_protected_box *boxes = karst_call_take(call, size);
    if (!boxes)
        return false;
    char *names = (char *)(boxes + reply->n_boxes);
    for (size_t i = 0; i < reply->n_boxes; i++, names += strlen(names) + 1) {
        const Karst__V1__ProtectedBox *box = reply->boxes[i];
        karst_text_tame(memcpy(names, box->name, strlen(box->name) + 1));
        boxes[i] = (karst_protected_box){names, karst_region_of_message(box->region)};
    }
    call->results = (karst_event){.boxes = boxes, .box_count = (uint32_t)reply->n_boxes};
    return true;
}

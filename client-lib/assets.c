#include "client-lib/assets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool pack_request(karst_call *call, Karst__V1__Request *message)
{
    message->id = call->entry.request;
    call->transfer->requests++;
    return karst_frame_append(&call->frame, &message->base);
}

/* A request without chunks asks whether the server has the asset. */
static bool pack_upload(karst_call *call, uint32_t first, uint32_t count)
{
    const karst_asset *asset = &call->transfer->assembly.asset;
    karst_buffer frame = {0};
    if (count > 0 && !karst_chunk_pack(asset, first, &frame)) {
        karst_buffer_free(&frame);
        return false;
    }
    ProtobufCBinaryData room[KARST_CHUNKS_AT_ONCE];
    Karst__V1__AssetChunks body =
        karst_chunks_message(asset, first, count, frame.bytes, frame.size, room);
    bool is_packed = pack_request(call, KARST_REQUEST(PUT_ASSET, put_asset, &body));
    karst_buffer_free(&frame);
    return is_packed;
}

static bool pack_download(karst_call *call)
{
    karst_transfer *transfer = call->transfer;
    Karst__V1__GetAsset body = KARST__V1__GET_ASSET__INIT;
    body.world = transfer->world;
    body.hash = (ProtobufCBinaryData){KARST_HASH_SIZE, transfer->assembly.asset.hash};
    body.first = transfer->assembly.next;
    return pack_request(call, KARST_REQUEST(GET_ASSET, get_asset, &body));
}

static karst_call *new_transfer(karst_client *client, const uint8_t *hash,
                                Karst__V1__Reply__BodyCase answer, karst_request_id *request)
{
    karst_call *call = karst_call_new(client, sizeof(karst_transfer), request);
    if (!call)
        return NULL;
    call->answer = answer;
    call->transfer = (karst_transfer *)(call + 1);
    memcpy(call->transfer->assembly.asset.hash, hash, KARST_HASH_SIZE);
    return call;
}

static karst_status queue_transfer(karst_client *client, karst_call *call, bool is_packed)
{
    if (!is_packed) {
        karst_call_free(call);
        return karst_fail(&client->refusal, KARST_ERR_NO_MEMORY, "no memory for the request");
    }
    karstd_list_move_last(&client->calls[KARST_WAITING_PLAIN], &call->entry.link);
    return KARST_OK;
}

karst_status karst_client_put_asset(karst_client *client, const karst_asset *asset,
                                    karst_request_id *request)
{
    if (!asset || !asset->bytes || asset->size == 0 || asset->size > KARST_ASSET_BYTES_MAX)
        return karst_fail(&client->refusal, KARST_ERR_BAD_REQUEST,
                          "an asset has from 1 byte to %d MiB", KARST_ASSET_BYTES_MAX >> 20);
    karst_call *call =
        new_transfer(client, asset->hash, KARST__V1__REPLY__BODY_ASSET_PROGRESS, request);
    void *copy = call ? malloc(asset->size) : NULL;
    if (copy) {
        call->transfer->assembly.asset.bytes = memcpy(copy, asset->bytes, asset->size);
        call->transfer->assembly.asset.size = asset->size;
    }
    return queue_transfer(client, call, copy && pack_upload(call, 0, 0));
}

karst_status karst_client_get_asset(karst_client *client, const char *world,
                                    const uint8_t hash[KARST_ASSET_HASH_SIZE],
                                    karst_request_id *request)
{
    if (karst_call_check_world(client, world) != KARST_OK)
        return client->refusal.status;
    if (!hash)
        return karst_fail(&client->refusal, KARST_ERR_BAD_REQUEST, "the hash is NULL");
    karst_call *call = new_transfer(client, hash, KARST__V1__REPLY__BODY_ASSET_CHUNKS, request);
    if (call)
        (void)snprintf(call->transfer->world, sizeof call->transfer->world, "%s", world);
    return queue_transfer(client, call, call && pack_download(call));
}

/* A server may ask for a chunk again, as it does when two calls upload one asset. */
static bool go_on_uploading(karst_call *call, const Karst__V1__AssetProgress *progress)
{
    uint32_t count = karst_chunk_count(call->transfer->assembly.asset.size);
    if (progress->stored)
        return true;
    if (progress->next < count && call->transfer->requests <= 4 * count)
        return pack_upload(call, progress->next, 1);
    karst_asset_fail(call->transfer->assembly.asset.hash,
                     "was sent, but the server did not keep it", &call->outcome);
    return true;
}

static bool go_on_downloading(karst_call *call, const Karst__V1__AssetChunks *chunks)
{
    karst_assembly *assembly = &call->transfer->assembly;
    if (karst_assembly_take(assembly, chunks, &call->outcome) != KARST_OK)
        return true;
    call->results.asset = &assembly->asset;
    return karst_assembly_is_whole(assembly) || pack_download(call);
}

void karst_transfer_take(karst_call *call, const Karst__V1__Reply *reply)
{
    bool had_memory = reply->body_case == KARST__V1__REPLY__BODY_ASSET_PROGRESS
                          ? go_on_uploading(call, reply->asset_progress)
                          : go_on_downloading(call, reply->asset_chunks);
    if (!had_memory)
        karst_fail(&call->outcome, KARST_ERR_NO_MEMORY, "no memory for a request");
}

karst_asset karst_client_take_asset(karst_client *client)
{
    karst_asset *held = &client->emitted_call->transfer->assembly.asset, asset = *held;
    held->bytes = NULL;
    return asset;
}

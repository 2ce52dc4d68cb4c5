/* This file adapts the messages that upload and download assets. */
#include "runtime/session/handlers.h"

#include "base/process.h"
#include "runtime/session/replies.h"
#include "runtime/worlds/upload.h"

/* ---- PutAsset ---- */

static void reply_progress(karstd_calls *calls, uint64_t id, uint32_t next, bool is_stored)
{
    Karst__V1__AssetProgress body = KARST__V1__ASSET_PROGRESS__INIT;
    body.next = next;
    body.stored = is_stored;
    karstd_output_add(calls->replies, KARSTD_REPLY(id, ASSET_PROGRESS, asset_progress, &body),
                      NULL);
}

static void on_stored(void *owner, const karst_problem *problem)
{
    karstd_call *call = owner;
    bool is_answer = problem->status == KARST_OK || problem->status == KARST_ERR_NO_ASSET;
    if (is_answer)
        reply_progress(call->owner, call->id, 0, problem->status == KARST_OK);
    karstd_call_end(call, is_answer ? NULL : problem);
}

/* Takes the message's upload off the session's list, or starts one. Past as many as a recipe can
 * name, the one that has waited longest is dropped. */
static karstd_upload *take_upload(karstd_calls *calls, const Karst__V1__AssetChunks *message)
{
    size_t count = 0;
    KARSTD_EACH (karstd_upload, each, &calls->uploads, link) {
        count++;
        if (each->asset.size != message->size ||
            memcmp(each->asset.hash, message->hash.data, KARST_HASH_SIZE) != 0)
            continue;
        karstd_link_remove(&each->link);
        return each;
    }
    if (count == KARST_ASSETS_MAX)
        karstd_upload_free(KARSTD_OWNER(calls->uploads.next, karstd_upload, link));
    karstd_upload *upload = karstd_upload_new(calls->batches->runtime->worlds);
    memcpy(upload->asset.hash, message->hash.data, KARST_HASH_SIZE);
    upload->asset.size = message->size;
    return upload;
}

karst_status karstd_calls_put_asset(karstd_calls *calls, uint64_t id,
                                    const Karst__V1__AssetChunks *request, karst_problem *problem)
{
    if (karst_chunks_check(request, problem) != KARST_OK)
        return problem->status;
    karstd_upload *upload = take_upload(calls, request);
    karst_status status = karstd_upload_add(upload, request, problem);
    uint32_t count = upload->chunk_count;
    if (status == KARST_OK && count > 0 && count < karst_chunk_count(request->size)) {
        karstd_list_append(&calls->uploads, &upload->link);
        reply_progress(calls, id, count, false);
        return KARST_OK;
    }
    karstd_call *call = status == KARST_OK ? karstd_calls_add(calls, id, NULL, problem) : NULL;
    if (!call) {
        karstd_upload_free(upload);
        return problem->status;
    }
    call->upload = upload;
    (count > 0 ? karstd_upload_store : karstd_upload_renew)(upload, on_stored, call);
    return KARST_OK;
}

/* ---- GetAsset ---- */

typedef struct download {
    karstd_read_job base;
    uint64_t id;
    const karst_asset *asset; /* The job's world holds it. */
    uint32_t first, count;
    karst_buffer frames;
} download;

/* The chunks are made from the asset in memory, which has been checked. */
static karst_status pack_chunks(karstd_read_job *base, karstd_revision *revision,
                                karst_buffer *reply, karst_problem *problem)
{
    (void)revision;
    download *job = KARSTD_OWNER(base, download, base);
    while (job->count < KARST_CHUNKS_AT_ONCE &&
           job->first + job->count < karst_chunk_count(job->asset->size)) {
        if (karstd_read_pauses(base, (size_t)2 * KARST_CHUNKS_AT_ONCE * KARST_CHUNK_FRAME_MAX))
            return KARST_OK;
        if (!karst_chunk_pack(job->asset, job->first + job->count++, &job->frames))
            return karstd_no_memory("the chunks", problem);
    }
    ProtobufCBinaryData room[KARST_CHUNKS_AT_ONCE];
    Karst__V1__AssetChunks body = karst_chunks_message(job->asset, job->first, job->count,
                                                       job->frames.bytes, job->frames.size, room);
    return karst_frame_append(reply,
                              &KARSTD_REPLY(job->id, ASSET_CHUNKS, asset_chunks, &body)->base)
               ? KARST_OK
               : karstd_no_memory("the chunks", problem);
}

static void free_download(karstd_read_job *base)
{
    download *job = KARSTD_OWNER(base, download, base);
    karst_buffer_free(&job->frames);
    free(job);
}

karst_status karstd_calls_get_asset(karstd_calls *calls, uint64_t id,
                                    const Karst__V1__GetAsset *request, karst_problem *problem)
{
    karstd_world *world =
        karstd_worlds_find(calls->batches->runtime->worlds, request->world, 0, problem);
    if (!world)
        return problem->status;
    if (request->hash.len != KARST_HASH_SIZE)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "a hash has %d bytes", KARST_HASH_SIZE);
    const karst_asset *asset = karstd_asset_set_find(world->assets, request->hash.data);
    if (!asset)
        return karst_asset_fail(request->hash.data, "is not one of this world's", problem);
    if (request->first >= karst_chunk_count(asset->size))
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "the asset has only %u chunks",
                          karst_chunk_count(asset->size));
    download *job = karstd_alloc(sizeof *job);
    *job = (download){{pack_chunks, free_download}, id, asset, request->first};
    return karstd_calls_read(calls, id, world, &job->base, problem);
}

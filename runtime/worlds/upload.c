#include "runtime/worlds/upload.h"

#include <stdlib.h>

#include "base/process.h"
#include "runtime/layout/asset_files.h"

enum {
    COMMIT_CHUNKS = 4 /* Edits wait for the writer while it stores this many. */
};

karstd_upload *karstd_upload_new(karstd_worlds *worlds)
{
    karstd_upload *upload = karstd_alloc(sizeof *upload);
    upload->worlds = worlds;
    karstd_link_init(&upload->link);
    return upload;
}

void karstd_upload_free(karstd_upload *upload)
{
    if (!upload)
        return;
    karstd_asset_loader *loader = karstd_worlds_loader(upload->worlds);
    karstd_asset_loader_withdraw(loader, &upload->wait.want);
    if (upload->change)
        karstd_worlds_abandon(upload->worlds, upload->change);
    loader->upload_bytes -= upload->reserved;
    karstd_link_remove(&upload->link);
    karst_buffer_free(&upload->frames);
    free(upload);
}

karst_status karstd_upload_reserve(karstd_upload *upload, size_t size, karst_problem *problem)
{
    karstd_asset_loader *loader = karstd_worlds_loader(upload->worlds);
    uint32_t limit_mb = loader->env->settings.upload_memory_mb;
    uint64_t limit = (uint64_t)limit_mb << 20;
    if ((uint64_t)loader->upload_bytes + size > limit)
        return karst_fail(problem,
                          upload->reserved + size > limit ? KARST_ERR_TOO_LARGE : KARST_ERR_LIMIT,
                          "the uploads under way would be over the limit of %u MiB "
                          "(upload_memory_mb)",
                          limit_mb);
    loader->upload_bytes += size;
    upload->reserved += size;
    return KARST_OK;
}

karst_status karstd_upload_add(karstd_upload *upload, const Karst__V1__AssetChunks *message,
                               karst_problem *problem)
{
    for (size_t i = 0; i < message->n_chunks; i++) {
        if (message->first + i != upload->chunk_count)
            continue;
        if (karstd_upload_reserve(upload, message->chunks[i].len, problem) != KARST_OK)
            return problem->status;
        if (!karst_buffer_append(&upload->frames, message->chunks[i].data, message->chunks[i].len))
            return karstd_no_memory("the upload", problem);
        upload->chunk_count++;
    }
    return KARST_OK;
}

/* Gives the message of the next few gathered chunks, and moves `*offset` past them. */
static Karst__V1__AssetChunks next_part(const karst_asset *asset, const karst_buffer *frames,
                                        uint32_t first, size_t *offset,
                                        ProtobufCBinaryData room[KARST_CHUNKS_AT_ONCE])
{
    uint32_t left = karst_chunk_count(asset->size) - first;
    Karst__V1__AssetChunks part =
        karst_chunks_message(asset, first, left < COMMIT_CHUNKS ? left : COMMIT_CHUNKS,
                             left ? frames->bytes + *offset : NULL, frames->size - *offset, room);
    for (size_t i = 0; i < part.n_chunks; i++)
        *offset += room[i].len;
    return part;
}

/* ---- Storing ---- */

static void store_more(karstd_upload *upload);

static void on_stored(void *owner, const karstd_outcome *outcome)
{
    karstd_upload *upload = owner;
    upload->change = NULL;
    if (outcome->problem.status == KARST_OK &&
        upload->stored_count < karst_chunk_count(upload->asset.size))
        store_more(upload);
    else
        upload->done(upload->owner, &outcome->problem);
}

static void store_more(karstd_upload *upload)
{
    ProtobufCBinaryData room[KARST_CHUNKS_AT_ONCE];
    Karst__V1__AssetChunks part = next_part(&upload->asset, &upload->frames, upload->stored_count,
                                            &upload->stored_bytes, room);
    upload->stored_count += (uint32_t)part.n_chunks;
    upload->change = karstd_worlds_put_chunks(upload->worlds, &part, on_stored, upload);
}

static void on_checked(karstd_asset_wait *wait, const karst_problem *problem)
{
    karstd_upload *upload = KARSTD_OWNER(wait, karstd_upload, wait);
    if (problem->status == KARST_OK)
        store_more(upload);
    else
        upload->done(upload->owner, problem);
}

void karstd_upload_renew(karstd_upload *upload, karstd_upload_done *done, void *owner)
{
    upload->done = done;
    upload->owner = owner;
    upload->stored_count = karst_chunk_count(upload->asset.size);
    upload->wait.done = on_checked;
    karstd_asset_verify(karstd_worlds_loader(upload->worlds), upload->asset.hash,
                        upload->asset.size, &upload->wait);
}

/* ---- Checking and converting ---- */

/* The job owns all that it uses, since its upload may be freed while it runs. */
typedef struct preparation {
    karstd_job job;
    karst_asset asset;
    karst_buffer file, frames;
    karst_asset_use use;
    karst_problem problem;
    char name[];
} preparation;

static void check_chunks(karstd_job *job, void *connection)
{
    (void)connection;
    preparation *self = KARSTD_OWNER(job, preparation, job);
    karst_assembly assembly = {self->asset};
    size_t offset = 0;
    while (self->problem.status == KARST_OK && !karst_assembly_is_whole(&assembly) &&
           !job->is_cancelled) {
        ProtobufCBinaryData room[KARST_CHUNKS_AT_ONCE];
        Karst__V1__AssetChunks part =
            next_part(&self->asset, &self->frames, assembly.next, &offset, room);
        self->problem.status = karst_assembly_take(&assembly, &part, &self->problem);
    }
    karst_assembly_free(&assembly);
    if (self->problem.status == KARST_ERR_NO_ASSET)
        self->problem.status = KARST_ERR_BAD_REQUEST;
}

static karst_status pack(preparation *self, const karst_buffer *converted)
{
    karst_asset asset = {.kind = karst_asset_check(converted->bytes, converted->size),
                         .bytes = converted->bytes,
                         .size = converted->size};
    if (!asset.kind)
        return karst_fail(&self->problem, KARST_ERR_INTERNAL, "it gave an asset that is not valid");
    karst_hash(asset.bytes, asset.size, asset.hash);
    for (uint32_t i = 0; i < karst_chunk_count(asset.size) && !self->job.is_cancelled; i++) {
        if (!karst_chunk_pack(&asset, i, &self->frames))
            return karstd_no_memory("the asset", &self->problem);
    }
    self->asset = asset;
    self->asset.bytes = NULL;
    return KARST_OK;
}

static void convert_file(karstd_job *job, void *connection)
{
    (void)connection;
    preparation *self = KARSTD_OWNER(job, preparation, job);
    karst_buffer converted = {0};
    karst_status status = karst_asset_convert(&self->use, &self->file, &converted, &self->problem);
    karst_buffer_free(&self->file);
    self->problem.status = status == KARST_OK ? pack(self, &converted) : status;
    karst_buffer_free(&converted);
    karst_problem cause = self->problem;
    if (cause.status != KARST_OK)
        karst_fail(&self->problem,
                   cause.status == KARST_ERR_BAD_LAYOUT || cause.status == KARST_ERR_UNSUPPORTED
                       ? KARST_ERR_BAD_REQUEST
                       : cause.status,
                   "cannot use '%.100s': %s", self->name, cause.message);
}

static void finish_preparation(karstd_job *job)
{
    preparation *self = KARSTD_OWNER(job, preparation, job);
    karstd_want *want = karstd_job_pop(job);
    if (!want)
        return;
    karstd_upload *upload = KARSTD_OWNER(want, karstd_upload, wait.want);
    upload->asset = self->asset;
    upload->frames = self->frames;
    self->frames = (karst_buffer){0};
    /* A small file may have grown. */
    if (self->problem.status == KARST_OK && upload->frames.size > upload->reserved)
        karstd_upload_reserve(upload, upload->frames.size - upload->reserved, &self->problem);
    on_checked(&upload->wait, &self->problem);
}

static void free_preparation(karstd_job *job)
{
    preparation *self = KARSTD_OWNER(job, preparation, job);
    karst_buffer_free(&self->file);
    karst_buffer_free(&self->frames);
    free(self);
}

static void prepare(karstd_upload *upload, preparation *self, karstd_upload_done *done, void *owner)
{
    upload->done = done;
    upload->owner = owner;
    karstd_asset_loader_submit(karstd_worlds_loader(upload->worlds), &self->job, &upload->wait.want,
                               false);
}

void karstd_upload_store(karstd_upload *upload, karstd_upload_done *done, void *owner)
{
    static const karstd_job_kind kind = {check_chunks, finish_preparation, free_preparation};
    preparation *self = karstd_alloc(sizeof *self);
    *self = (preparation){{&kind}, upload->asset, .frames = upload->frames};
    upload->frames = (karst_buffer){0};
    prepare(upload, self, done, owner);
}

void karstd_upload_file(karstd_upload *upload, const karst_asset_use *use, karst_buffer *file,
                        karstd_upload_done *done, void *owner)
{
    static const karstd_job_kind kind = {convert_file, finish_preparation, free_preparation};
    preparation *self = karstd_alloc(sizeof *self + strlen(use->name) + 1);
    *self = (preparation){{&kind}, .file = *file, .use = *use};
    self->use.name = memcpy(self->name, use->name, strlen(use->name) + 1);
    *file = (karst_buffer){0};
    prepare(upload, self, done, owner);
}

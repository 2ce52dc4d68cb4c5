#include "client-lib/local/download.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/process.h"
#include "client-lib/assets.h"
#include "runtime/store/folder.h"

enum {
    LOOK_MILLISECONDS = 20 /* A download that waits for the server looks this often for its end. */
};

typedef struct download {
    karstd_job job;
    const karst_local *local;
    karst_reconnector server; /* It is a copy, since the loop may change its token. */
    char world[KARST_WORLD_NAME_MAX + 1];
    karstd_asset_set *assets;
    karst_problem problem;
} download;

/* ---- The folder. It only spares downloads, so its failures do not fail one. ---- */

static karstd_path path_of(const download *self, const uint8_t *hash, const char *suffix)
{
    char text[KARST_HASH_TEXT_SIZE], name[64];
    (void)snprintf(name, sizeof name, "%s.asset%s", karst_hash_text(hash, text), suffix);
    return karstd_path_in(self->local->asset_folder, name);
}

/* libuv takes a path as UTF-8 on every system, which stdio does not. Returns false unless all of
 * the bytes were moved. */
static bool move_file(const char *path, bool writes, void *bytes, size_t size)
{
    uv_fs_t request;
    int flags = writes ? UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL : UV_FS_O_RDONLY;
    uv_file file = karstd_fs_finish(&request, uv_fs_open(NULL, &request, path, flags, 0644, NULL));
    if (file < 0)
        return false;
    size_t done = 0;
    for (int moved = 1; done < size && moved > 0; done += moved > 0 ? (size_t)moved : 0) {
        uv_buf_t rest = uv_buf_init((char *)bytes + done, (unsigned)(size - done));
        moved = karstd_fs_finish(&request, (writes ? uv_fs_write : uv_fs_read)(NULL, &request, file,
                                                                               &rest, 1, -1, NULL));
    }
    return karstd_fs_finish(&request, uv_fs_close(NULL, &request, file, NULL)) == 0 && done == size;
}

static bool read_kept(const download *self, karst_asset *asset)
{
    karstd_path path = path_of(self, asset->hash, "");
    uint64_t size = karstd_file_size(path.text);
    void *bytes = size > 0 && size <= KARST_ASSET_BYTES_MAX ? malloc((size_t)size) : NULL;
    uint8_t hash[KARST_HASH_SIZE];
    if (bytes && move_file(path.text, false, bytes, (size_t)size)) {
        karst_hash(bytes, (size_t)size, hash);
        if (memcmp(hash, asset->hash, sizeof hash) == 0 &&
            (asset->kind = karst_asset_check(bytes, (size_t)size)) != 0) {
            asset->bytes = bytes;
            asset->size = (size_t)size;
            return true;
        }
    }
    free(bytes);
    return false;
}

/* Several games may share the folder, so a file gets its name only once it is whole. */
static void keep(const download *self, const karst_asset *asset)
{
    uv_fs_t request;
    char suffix[16];
    (void)snprintf(suffix, sizeof suffix, ".%08x", randombytes_random());
    karstd_path draft = path_of(self, asset->hash, suffix), path = path_of(self, asset->hash, "");
    karstd_fs_finish(&request, uv_fs_mkdir(NULL, &request, self->local->asset_folder, 0755, NULL));
    if (move_file(draft.text, true, (void *)asset->bytes, asset->size) &&
        karstd_fs_finish(&request, uv_fs_rename(NULL, &request, draft.text, path.text, NULL)) == 0)
        return;
    karstd_file_remove(draft.text);
    karstd_log_to(&self->local->runtime.env.logger, KARSTD_WARNING, "cannot write %s", path.text);
}

/* ---- The job ---- */

static karst_status fetch(download *self, karst_asset *asset)
{
    if (!self->server.client && !karst_reconnector_try(&self->server, 0))
        return karstd_no_memory("a connection", &self->problem);
    karst_client *client = self->server.client;
    karst_request_id request = 0;
    const karst_event *event = NULL;
    karst_status status = karst_client_get_asset(client, self->world, asset->hash, &request);
    if (status != KARST_OK)
        return karstd_no_memory("a request", &self->problem);
    do
        status = karst_client_await(client, request, LOOK_MILLISECONDS, &event);
    while (!event && !self->job.is_cancelled);
    /* A session's client cannot be given the statuses that only libkarst has. */
    if (status != KARST_OK)
        return karst_fail(&self->problem,
                          karst_is_transient(status) ? KARST_ERR_UNAVAILABLE : status, "%s",
                          karst_client_message(client));
    *asset = karst_client_take_asset(client);
    if (self->local->asset_folder)
        keep(self, asset);
    return KARST_OK;
}

/* Downloads run one at a time, so a second for the same world finds its assets loaded. */
static void run(karstd_job *job, void *connection)
{
    (void)connection;
    download *self = KARSTD_OWNER(job, download, job);
    for (karstd_asset *lacking; !job->is_cancelled && self->problem.status == KARST_OK &&
                                (lacking = karstd_asset_set_lacking(self->assets));) {
        karst_asset asset = lacking->content;
        bool is_kept = self->local->asset_folder && read_kept(self, &asset);
        if ((is_kept || fetch(self, &asset) == KARST_OK) &&
            karstd_asset_cache_reserve(lacking->cache, asset.size, &self->problem) == KARST_OK)
            karstd_asset_fill(lacking, &asset);
        free((void *)asset.bytes);
    }
}

static void finish(karstd_job *job)
{
    karstd_want *want = karstd_job_pop(job);
    if (!want)
        return;
    karstd_asset_wait *wait = KARSTD_OWNER(want, karstd_asset_wait, want);
    wait->done(wait, &KARSTD_OWNER(job, download, job)->problem);
}

static void free_download(karstd_job *job)
{
    download *self = KARSTD_OWNER(job, download, job);
    karst_reconnector_free(&self->server);
    karstd_asset_set_free(self->assets);
    free(self);
}

karst_status karst_download_start(karst_upstream *upstream, const Karst__V1__World *world,
                                  karstd_asset_wait *wait, karst_problem *problem)
{
    static const karstd_job_kind kind = {run, finish, free_download};
    karstd_asset_loader *loader = karstd_worlds_loader(upstream->local->runtime.worlds);
    download *self = karstd_alloc(sizeof *self);
    *self = (download){{&kind}, upstream->local};
    if (karst_reconnector_init(&self->server, &upstream->reconnector.def, problem) != KARST_OK) {
        free_download(&self->job);
        return problem->status;
    }
    (void)snprintf(self->world, sizeof self->world, "%s", world->name);
    self->assets = karstd_asset_set_new(&loader->cache, world->recipe.data, world->recipe.len);
    karstd_asset_loader_submit(loader, &self->job, &wait->want, false);
    return KARST_OK;
}

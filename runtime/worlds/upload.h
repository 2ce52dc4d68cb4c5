/* An upload takes one asset from a client to the database. It gathers the chunks or the file in
 * memory, has the loader's threads check or convert that, and gives the writer a few chunks at a
 * time. Only the loop's thread may call these functions. */
#ifndef KARST_RUNTIME_WORLDS_UPLOAD_H
#define KARST_RUNTIME_WORLDS_UPLOAD_H

#include "runtime/layout/asset_source.h"
#include "runtime/worlds/asset_loader.h"
#include "runtime/worlds/worlds.h"

/* The problem's status is KARST_OK if the asset is stored. This may free the upload. */
typedef void karstd_upload_done(void *owner, const karst_problem *problem);

typedef struct karstd_upload {
    karstd_link link;     /* This is for the owner. */
    karst_asset asset;    /* It has no bytes. A file's is known once it is stored. */
    uint32_t chunk_count; /* This many have been gathered. */

    karstd_worlds *worlds;
    karst_buffer frames;
    size_t reserved;
    karstd_asset_wait wait;
    karstd_change *change;
    uint32_t stored_count;
    size_t stored_bytes;
    karstd_upload_done *done;
    void *owner;
} karstd_upload;

karstd_upload *karstd_upload_new(karstd_worlds *worlds);

/* It may be freed at any stage, and `done` is then not called. NULL is fine. */
void karstd_upload_free(karstd_upload *upload);

/* Counts more bytes against the setting upload_memory_mb, until the upload is freed. */
karst_status karstd_upload_reserve(karstd_upload *upload, size_t size, karst_problem *problem);

/* Gathers those chunks of a checked message that come next. The owner has set the asset's hash and
 * size. */
karst_status karstd_upload_add(karstd_upload *upload, const Karst__V1__AssetChunks *message,
                               karst_problem *problem);

/* Each of these three is called once at most, and ends with `done`. The first stores an asset whose
 * chunks have all been gathered. */
void karstd_upload_store(karstd_upload *upload, karstd_upload_done *done, void *owner);

/* This one has no chunks. It keeps a stored asset for as long as if it had just been uploaded, and
 * fails with KARST_ERR_NO_ASSET unless that is sound. */
void karstd_upload_renew(karstd_upload *upload, karstd_upload_done *done, void *owner);

/* This one takes over a file as its tool saved it. */
void karstd_upload_file(karstd_upload *upload, const karst_asset_use *use, karst_buffer *file,
                        karstd_upload_done *done, void *owner);

#endif

#include "runtime/store/reserve.h"

#include <sodium.h>

#include "runtime/store/folder.h"
#include "runtime/store/sqlite.h"

#define RESERVE_FILE "reserve"

enum {
    LEAST_BYTES = 256 << 10,
    MOST_BYTES = 8 << 20, /* This is twice what SQLite lets its log grow to. */
    CHUNK_BYTES = 64 << 10
};

static uint64_t size_in(const char *folder, const char *name)
{
    return karstd_file_size(karstd_path_in(folder, name).text);
}

void karstd_reserve_fill(karstd_db *db, const char *folder)
{
    uint64_t stored =
        size_in(folder, KARSTD_WORLDS_FILE) + size_in(folder, KARSTD_WORLDS_FILE "-wal");
    uint64_t size = size_in(folder, RESERVE_FILE), wanted = LEAST_BYTES;
    while (wanted < stored && wanted < MOST_BYTES)
        wanted *= 2;
    db->is_on_reserve = false;
    if (size >= wanted)
        return;
    uv_fs_t request;
    uv_file file = uv_fs_open(NULL, &request, karstd_path_in(folder, RESERVE_FILE).text,
                              UV_FS_O_WRONLY | UV_FS_O_CREAT, 0666, NULL);
    uv_fs_req_cleanup(&request);
    if (file < 0)
        return;
    /* A file system that compresses would keep no room for zeros. */
    char noise[CHUNK_BYTES];
    uv_buf_t chunk = uv_buf_init(noise, sizeof noise);
    for (int written = 1; written > 0 && size < wanted; size += sizeof noise) {
        uint8_t seed[randombytes_SEEDBYTES] = {(uint8_t)(size / sizeof noise)};
        randombytes_buf_deterministic(noise, sizeof noise, seed);
        written = uv_fs_write(NULL, &request, file, &chunk, 1, (int64_t)size, NULL);
        uv_fs_req_cleanup(&request);
    }
    uv_fs_close(NULL, &request, file, NULL);
    uv_fs_req_cleanup(&request);
}

bool karstd_reserve_spend(karstd_db *db, const char *folder)
{
    if (!db->has_lacked_room || size_in(folder, RESERVE_FILE) == 0)
        return false;
    db->has_lacked_room = false;
    karstd_file_remove(karstd_path_in(folder, RESERVE_FILE).text);
    db->is_on_reserve = true;
    return true;
}

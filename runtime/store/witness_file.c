/* The file has two slots, and a write replaces the older. So a torn write spoils only that one, and
 * unlike a rename it needs no room on a disk that is full. */
#include "runtime/store/witness_file.h"

#include "base/bytes.h"
#include "base/hash.h"
#include "runtime/store/folder.h"

enum {
    COMMIT_SIZE = 16,
    SLOT_SIZE = COMMIT_SIZE + KARST_HASH_SIZE,
    SLOT_SPACING = 4096 /* The slots are in different sectors. */
};

static void encode(karstd_commit_id commit, uint8_t slot[SLOT_SIZE])
{
    karst_store64(slot, commit.run);
    karst_store64(slot + 8, commit.number);
    karst_hash(slot, COMMIT_SIZE, slot + COMMIT_SIZE);
}

static karstd_commit_id decode(const uint8_t slot[SLOT_SIZE])
{
    karstd_commit_id commit = {karst_load64(slot), karst_load64(slot + 8)};
    uint8_t sound[SLOT_SIZE];
    encode(commit, sound);
    return memcmp(slot, sound, SLOT_SIZE) == 0 ? commit : (karstd_commit_id){0};
}

/* This and the next two return a negative error of libuv's if they fail. */
static uv_file open_file(const char *folder, int flags)
{
    uv_fs_t request;
    return karstd_fs_finish(&request, uv_fs_open(NULL, &request,
                                                 karstd_path_in(folder, KARSTD_WITNESS_FILE).text,
                                                 flags, 0666, NULL));
}

static int read_slots(uv_file file, karstd_commit_id slots[2])
{
    uint8_t bytes[SLOT_SPACING + SLOT_SIZE] = {0};
    uv_buf_t buffer = uv_buf_init((char *)bytes, sizeof bytes);
    uv_fs_t request;
    int result = karstd_fs_finish(&request, uv_fs_read(NULL, &request, file, &buffer, 1, 0, NULL));
    slots[0] = decode(bytes);
    slots[1] = decode(bytes + SLOT_SPACING);
    return result;
}

static int write_slot(uv_file file, int64_t index, karstd_commit_id commit)
{
    uint8_t slot[SLOT_SIZE];
    encode(commit, slot);
    uv_buf_t buffer = uv_buf_init((char *)slot, sizeof slot);
    uv_fs_t request;
    int result = karstd_fs_finish(
        &request, uv_fs_write(NULL, &request, file, &buffer, 1, index * SLOT_SPACING, NULL));
    if (result != SLOT_SIZE)
        return result < 0 ? result : UV_ENOSPC;
    return karstd_fs_finish(&request, uv_fs_fdatasync(NULL, &request, file, NULL));
}

static karst_status close_file(uv_file file, int result, const char *verb, karst_problem *problem)
{
    uv_fs_t request;
    if (file >= 0)
        karstd_fs_finish(&request, uv_fs_close(NULL, &request, file, NULL));
    return result >= 0 ? KARST_OK
                       : karst_fail(problem, KARST_ERR_STORAGE, "cannot %s %s: %s", verb,
                                    KARSTD_WITNESS_FILE, uv_strerror(result));
}

karst_status karstd_witness_file_read(const char *folder, karstd_commit_id *commit,
                                      karst_problem *problem)
{
    karstd_commit_id slots[2] = {{0}};
    uv_file file = open_file(folder, UV_FS_O_RDONLY);
    int result = file < 0 ? file : read_slots(file, slots);
    *commit = slots[slots[1].number > slots[0].number];
    return close_file(file, result == UV_ENOENT ? 0 : result, "read", problem);
}

karst_status karstd_witness_file_write(const char *folder, karstd_commit_id commit,
                                       karst_problem *problem)
{
    karstd_commit_id slots[2] = {{0}};
    uv_file file = open_file(folder, UV_FS_O_RDWR | UV_FS_O_CREAT);
    int result = file < 0 ? file : read_slots(file, slots);
    if (result >= 0)
        result = write_slot(file, slots[1].number < slots[0].number, commit);
    return close_file(file, result, "write", problem);
}

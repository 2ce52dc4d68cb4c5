#include "runtime/worlds/deletion.h"

#include <stdlib.h>

#include "base/process.h"
#include "runtime/store/reserve.h"

/* Marked worlds are looked for this often, since the node that marked one may have stopped. */
#define LOOK_NANOSECONDS UINT64_C(5000000000)

enum {
    RESERVE_NANOSECONDS = 100000000 /* While the writer is busy, the reserve grows this often. */
};

void karstd_deleter_free(karstd_deleter *deleter)
{
    free(deleter->folder);
    karst_buffer_free(&deleter->unwanted);
}

/* Tells whether a write that ended so is worth another try, now that it has the reserve's room. */
static bool made_room(karstd_deleter *deleter, karst_status status)
{
    return status == KARST_ERR_STORAGE && deleter->folder &&
           karstd_reserve_spend(deleter->catalog->db, deleter->folder);
}

static karst_status mark_deleted(karstd_db *db, const uint64_t *worlds, size_t count,
                                 karst_problem *problem)
{
    karst_status status = karstd_db_begin(db, problem);
    for (size_t i = 0; i < count && status == KARST_OK; i++)
        status = karstd_store_delete_world(db, worlds[i], problem);
    return karstd_db_conclude(db, status, problem);
}

karst_status karstd_deleter_delete(karstd_deleter *deleter, const uint64_t *worlds, size_t count,
                                   karst_problem *problem)
{
    karstd_catalog *catalog = deleter->catalog;
    karst_status status = mark_deleted(catalog->db, worlds, count, problem);
    if (made_room(deleter, status))
        status = mark_deleted(catalog->db, worlds, count, problem);
    deleter->due_at = 0;
    if (status != KARST_OK)
        return status;
    for (size_t i = 0; i < count; i++) {
        karstd_catalog_entry *entry = karstd_catalog_numbered(catalog, worlds[i]);
        if (entry && entry->is_loading) /* Changes wait for it, and hear at its next slice. */
            entry->is_deleted = true;
        else if (entry)
            karstd_catalog_close(catalog, entry);
    }
    karstd_catalog_count(catalog, &(uint64_t){0}, &(karst_problem){0});
    return KARST_OK;
}

void karstd_deleter_retry_later(karstd_deleter *deleter, uint64_t world)
{
    karstd_append(&deleter->unwanted, &world, sizeof world);
}

static karst_status mark_trimmed(karstd_db *db, uint64_t world, uint64_t revision,
                                 karst_problem *problem)
{
    karst_status status = karstd_db_begin(db, problem);
    if (status == KARST_OK)
        status = karstd_store_trim_world(db, world, revision, problem);
    return karstd_db_conclude(db, status, problem);
}

karst_status karstd_deleter_trim(karstd_deleter *deleter, uint64_t world, uint64_t revision,
                                 karst_problem *problem)
{
    karst_status status = mark_trimmed(deleter->catalog->db, world, revision, problem);
    if (made_room(deleter, status))
        status = mark_trimmed(deleter->catalog->db, world, revision, problem);
    deleter->due_at = 0;
    return status;
}

/* One that still cannot be deleted goes to the end, so that it holds up no other. */
static void delete_unwanted(karstd_deleter *deleter)
{
    uint64_t world;
    karst_problem problem;
    memcpy(&world, deleter->unwanted.bytes, sizeof world);
    karst_buffer_consume(&deleter->unwanted, sizeof world);
    karst_status status = karstd_deleter_delete(deleter, &world, 1, &problem);
    if (status == KARST_OK || status == KARST_ERR_NO_WORLD)
        return;
    karstd_deleter_retry_later(deleter, world);
    deleter->due_at = uv_hrtime() + LOOK_NANOSECONDS;
}

/* Returns false if there is nothing more to do for now. */
static bool reclaim_some(karstd_deleter *deleter)
{
    karstd_catalog *catalog = deleter->catalog;
    karst_problem problem;
    bool is_done = false;
    if (karstd_health_is_down(catalog->health))
        return false;
    karst_status status = karstd_reclaim(&deleter->reclaimer, catalog->db, &is_done, &problem);
    if (status == KARST_OK || made_room(deleter, status))
        return !is_done;
    karstd_health_fail(catalog->health, &problem);
    return false;
}

void karstd_deleter_run(karstd_deleter *deleter)
{
    karstd_db *db = deleter->catalog->db;
    uint64_t now = uv_hrtime();
    bool has_ended = now >= deleter->due_at && !reclaim_some(deleter);
    if (has_ended)
        deleter->due_at = now + LOOK_NANOSECONDS;
    if (has_ended && deleter->unwanted.size > 0 && !karstd_health_is_down(deleter->catalog->health))
        delete_unwanted(deleter);
    if (deleter->folder && (db->is_on_reserve ? has_ended : now >= deleter->reserve_at)) {
        karstd_reserve_fill(db, deleter->folder);
        deleter->reserve_at = now + RESERVE_NANOSECONDS;
    }
}

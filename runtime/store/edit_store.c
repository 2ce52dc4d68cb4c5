#include "runtime/store/edit_store.h"

#include "base/process.h"

enum {
    PAGE_BYTES = 1 << 20
};

#define HEAD "SELECT revision, checkpoint, digest FROM "

static karst_status read_head(karstd_db *db, const char *sql, uint64_t world,
                              karstd_stored_head *head, karst_problem *problem)
{
    const karstd_value *row = KARSTD_SELECT(db, sql, karstd_number(world));
    bool is_sound = row && row->kind == KARSTD_IS_NUMBER && row[1].number <= row[0].number;
    if (is_sound)
        *head = (karstd_stored_head){row[0].number, row[1].number, row[2].number};
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    if (!row)
        return karst_fail(problem, KARST_ERR_NO_WORLD, "the world was deleted");
    return is_sound ? KARST_OK : karstd_damaged(db, problem, "a world has no head");
}

karst_status karstd_store_read_head(karstd_db *db, uint64_t world, karstd_stored_head *head,
                                    karst_problem *problem)
{
    return read_head(db, HEAD "worlds LEFT JOIN heads USING (world) WHERE world = $1", world, head,
                     problem);
}

karst_status karstd_store_lock_head(karstd_db *db, uint64_t world, bool waits,
                                    karstd_stored_head *head, karst_problem *problem)
{
    return read_head(db,
                     waits ? HEAD "heads WHERE world = $1 FOR UPDATE"
                           : HEAD "heads WHERE world = $1 FOR UPDATE SKIP LOCKED",
                     world, head, problem);
}

karst_status karstd_store_read_head_at(karstd_db *db, uint64_t world, uint64_t revision,
                                       karstd_head *head, karst_problem *problem)
{
    karstd_records one = {0};
    karst_status status =
        revision ? karstd_store_read_records(db, world, revision, revision, &one, problem)
                 : KARST_OK;
    *head = karstd_records_count(&one) ? karstd_records_at(&one, 0)->head : (karstd_head){0};
    karstd_records_free(&one);
    return status;
}

karst_status karstd_store_append(karstd_db *db, uint64_t world, const karstd_records *records,
                                 karst_problem *problem)
{
    uint64_t before = karstd_records_at(records, 0)->head.revision - 1;
    size_t count = karstd_records_count(records);
    bool follows =
        KARSTD_SELECT(
            db, "UPDATE heads SET revision = $1 WHERE world = $2 AND revision = $3 RETURNING 1",
            karstd_number(before + count), karstd_number(world), karstd_number(before)) != NULL;
    karst_status status = karstd_db_end(db, problem);
    if (status == KARST_OK && !follows)
        return karst_fail(problem, KARST_ERR_CONFLICT, "another writer has changed the world");
    for (size_t i = 0; i < count && status == KARST_OK; i++) {
        const karstd_record *record = karstd_records_at(records, i);
        status = KARSTD_EXECUTE(db, problem, "INSERT INTO edits VALUES ($1, $2, $3, $4)",
                                karstd_number(world), karstd_number(record->head.revision),
                                karstd_text(record->id[0] ? record->id : NULL),
                                karstd_bytes(record->stored, record->stored_size));
    }
    return status;
}

karst_status karstd_store_read_records(karstd_db *db, uint64_t world, uint64_t first, uint64_t last,
                                       karstd_records *records, karst_problem *problem)
{
    size_t bytes = 0;
    karst_status status = KARST_OK;
    const karstd_value *row =
        KARSTD_SELECT(db,
                      "SELECT record FROM edits WHERE world = $1 AND revision BETWEEN $2 AND $3 "
                      "ORDER BY revision",
                      karstd_number(world), karstd_number(first), karstd_number(last));
    for (; row && bytes < PAGE_BYTES; row = karstd_db_next(db), first++) {
        karstd_record *record = NULL;
        status = karst_buffer_reserve(&records->pointers, sizeof(karstd_record *))
                     ? karstd_record_load(row->bytes, row->size, first, &record)
                     : KARST_ERR_NO_MEMORY;
        if (status != KARST_OK)
            break;
        bytes += row->size;
        karstd_records_add(records, record);
    }
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    if (status == KARST_ERR_NO_MEMORY)
        return karstd_no_memory("the edits", problem);
    return first > last || bytes >= PAGE_BYTES
               ? KARST_OK
               : karstd_damaged(db, problem, "an edit is missing or altered");
}

karst_status karstd_store_find_record(karstd_db *db, uint64_t world, const char *id,
                                      karstd_record **record, karst_problem *problem)
{
    const karstd_value *row =
        KARSTD_SELECT(db, "SELECT record, revision FROM edits WHERE world = $1 AND id = $2",
                      karstd_number(world), karstd_text(id));
    *record = NULL;
    karst_status status =
        row ? karstd_record_load(row[0].bytes, row[0].size, row[1].number, record) : KARST_OK;
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    if (status == KARST_ERR_NO_MEMORY)
        return karstd_no_memory("the earlier edit", problem);
    return status == KARST_OK ? KARST_OK : karstd_damaged(db, problem, "an edit is altered");
}

#include "runtime/store/edit_store.h"

#include <inttypes.h>

#include "base/bytes.h"
#include "base/process.h"
#include "runtime/store/lineage.h"

enum {
    PAGE_BYTES = 1 << 20
};

/* ---- Heads ---- */

typedef struct last_edit {
    uint8_t digest[8], chain[KARST_HASH_SIZE];
} last_edit;

static last_edit last_edit_of(const karstd_head *head)
{
    last_edit last;
    karst_store64(last.digest, head->digest);
    memcpy(last.chain, head->chain, sizeof last.chain);
    return last;
}

karstd_head karstd_head_of_row(const karstd_value *revision, const karstd_value *last)
{
    karstd_head head = {revision->number};
    if (last->size == sizeof(last_edit)) {
        const last_edit *stored = last->bytes;
        head.digest = karst_load64(stored->digest);
        memcpy(head.chain, stored->chain, sizeof head.chain);
    }
    return head;
}

karst_status karstd_store_insert_head(karstd_db *db, uint64_t world, const karstd_head *head,
                                      uint64_t checkpoint, uint64_t digest, karst_problem *problem)
{
    last_edit last = last_edit_of(head);
    return KARSTD_EXECUTE(db, problem, "INSERT INTO heads VALUES ($1, $2, $3, $4, $5, 0)",
                          karstd_number(world), karstd_number(head->revision),
                          karstd_number(checkpoint), karstd_number(digest),
                          karstd_bytes(&last, sizeof last));
}

#define HEAD_WITH(protection) "SELECT revision, checkpoint, digest, " protection " FROM "
#define HEAD HEAD_WITH("protection")
#define OF_WORLD "worlds LEFT JOIN heads USING (world) WHERE world = $1"

static karst_status read_head(karstd_db *db, const char *sql, uint64_t world,
                              karstd_stored_head *head, karst_problem *problem)
{
    const karstd_value *row = KARSTD_SELECT(db, sql, karstd_number(world));
    bool is_sound = row && row->kind == KARSTD_IS_NUMBER && row[1].number <= row[0].number;
    if (is_sound)
        *head = (karstd_stored_head){row[0].number, row[1].number, row[2].number, row[3].number};
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    if (!row)
        return karst_fail(problem, KARST_ERR_NO_WORLD, "the world was deleted");
    return is_sound ? KARST_OK : karstd_damaged(db, problem, "a world has no head");
}

karst_status karstd_store_read_head(karstd_db *db, uint64_t world, karstd_stored_head *head,
                                    karst_problem *problem)
{
    return read_head(db, db->has_format_1 ? HEAD_WITH("0") OF_WORLD : HEAD OF_WORLD, world, head,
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

karst_status karstd_store_read_checkpoint(karstd_db *db, uint64_t world,
                                          const karstd_stored_head *stored, karstd_head *head,
                                          karst_problem *problem)
{
    if (karstd_store_read_head_at(db, world, stored->checkpoint, head, problem) != KARST_OK)
        return problem->status;
    return head->digest == stored->digest
               ? KARST_OK
               : karstd_damaged(db, problem, "a checkpoint disagrees with the log");
}

/* ---- The log ---- */

karst_status karstd_store_insert_record(karstd_db *db, uint64_t world, const karstd_record *record,
                                        karst_problem *problem)
{
    return KARSTD_EXECUTE(db, problem, "INSERT INTO edits VALUES ($1, $2, $3, $4)",
                          karstd_number(world), karstd_number(record->head.revision),
                          karstd_text(record->id[0] ? record->id : NULL),
                          karstd_bytes(record->stored, record->stored_size));
}

karst_status karstd_store_read_last_record(karstd_db *db, uint64_t world, karstd_head *head,
                                           karst_problem *problem)
{
    const karstd_value *row = KARSTD_SELECT(
        db, "SELECT revision FROM edits WHERE world = $1 ORDER BY revision DESC LIMIT 1",
        karstd_number(world));
    uint64_t revision = row ? row->number : 0;
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    return karstd_store_read_head_at(db, world, revision, head, problem);
}

karst_status karstd_store_append(karstd_db *db, uint64_t world, const karstd_records *records,
                                 karst_problem *problem)
{
    uint64_t before = karstd_records_at(records, 0)->head.revision - 1;
    size_t count = karstd_records_count(records);
    last_edit last = last_edit_of(&karstd_records_at(records, count - 1)->head);
    if (karstd_db_check_room(db, problem) != KARST_OK)
        return problem->status;
    bool follows = KARSTD_SELECT(db,
                                 "UPDATE heads SET revision = $1, last_edit = $2 WHERE world = $3 "
                                 "AND revision = $4 RETURNING 1",
                                 karstd_number(before + count), karstd_bytes(&last, sizeof last),
                                 karstd_number(world), karstd_number(before)) != NULL;
    karst_status status = karstd_db_end(db, problem);
    if (status == KARST_OK && !follows)
        return karst_fail(problem, KARST_ERR_CONFLICT, "another writer has changed the world");
    for (size_t i = 0; i < count && status == KARST_OK; i++)
        status = karstd_store_insert_record(db, world, karstd_records_at(records, i), problem);
    return status;
}

karst_status karstd_history_trimmed(uint64_t first_revision, karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_DIVERGED,
                      "the history before revision %" PRIu64 " was trimmed", first_revision);
}

/* This is how far a read of records has come. */
typedef struct log_page {
    karstd_records *records;
    uint64_t next;
    size_t bytes;
} log_page;

/* Reads the rows that one world has stored itself, and stops at one that is missing or altered. */
static karst_status read_rows(karstd_db *db, uint64_t owner, uint64_t last, log_page *page,
                              karst_problem *problem)
{
    karst_status status = KARST_OK;
    const karstd_value *row =
        KARSTD_SELECT(db,
                      "SELECT record FROM edits WHERE world = $1 AND revision BETWEEN $2 AND $3 "
                      "ORDER BY revision",
                      karstd_number(owner), karstd_number(page->next), karstd_number(last));
    for (; row && page->bytes < PAGE_BYTES; row = karstd_db_next(db), page->next++) {
        karstd_record *record = NULL;
        status = karst_buffer_reserve(&page->records->pointers, sizeof(karstd_record *))
                     ? karstd_record_load(row->bytes, row->size, page->next, &record)
                     : KARST_ERR_NO_MEMORY;
        if (status != KARST_OK)
            break;
        page->bytes += row->size;
        karstd_records_add(page->records, record);
    }
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    return status == KARST_ERR_NO_MEMORY ? karstd_no_memory("the edits", problem) : KARST_OK;
}

/* A run of a world's edits is stored under one number: its own, or an ancestor's. */
typedef struct run {
    uint64_t owner, last;
} run;

/* Appends the runs that hold the revisions from `first` to `last`, the latest run first. */
static karst_status list_runs(karstd_db *db, uint64_t world, uint64_t first, uint64_t last,
                              karst_buffer *runs, karst_problem *problem)
{
    karstd_lineage lineage = {.parent = world};
    while (first <= last) {
        karst_status status = karstd_lineage_read(db, lineage.parent, &lineage, problem);
        if (status != KARST_OK)
            return status == KARST_ERR_NO_WORLD
                       ? karstd_store_missing(db, world, "a fork has no parent", problem)
                       : status;
        if (lineage.world == world && first < lineage.first_revision)
            return karstd_history_trimmed(lineage.first_revision, problem);
        if (last <= lineage.fork_revision)
            continue;
        karstd_append(runs, &(run){lineage.world, last}, sizeof(run));
        last = lineage.fork_revision;
    }
    return KARST_OK;
}

/* The world may have been trimmed or deleted since the read began. */
static karst_status explain_gap(karstd_db *db, uint64_t world, uint64_t revision,
                                karst_problem *problem)
{
    karstd_lineage lineage;
    if (karstd_lineage_read(db, world, &lineage, problem) != KARST_OK)
        return problem->status;
    return revision < lineage.first_revision
               ? karstd_history_trimmed(lineage.first_revision, problem)
               : karstd_store_missing(db, world, "an edit is missing or altered", problem);
}

karst_status karstd_store_read_records(karstd_db *db, uint64_t world, uint64_t first, uint64_t last,
                                       karstd_records *records, karst_problem *problem)
{
    log_page page = {records, first};
    karst_buffer list = {0};
    karst_status status = list_runs(db, world, first, last, &list, problem);
    const run *runs = (const void *)list.bytes;
    for (size_t i = list.size / sizeof *runs;
         i-- > 0 && status == KARST_OK && page.bytes < PAGE_BYTES;) {
        status = read_rows(db, runs[i].owner, runs[i].last, &page, problem);
        if (status == KARST_OK && page.next <= runs[i].last && page.bytes < PAGE_BYTES)
            status = explain_gap(db, world, page.next, problem);
    }
    karst_buffer_free(&list);
    return status;
}

/* Every edit with an id comes here, so each generation takes only one statement. A trimmed edit
 * still counts while the world's own row of it is there, since no second row can have that id. */
karst_status karstd_store_find_record(karstd_db *db, uint64_t world, const char *id,
                                      karstd_record **record, karst_problem *problem)
{
    karstd_lineage lineage = {.parent = world};
    *record = NULL;
    for (uint64_t first = 1, last = INT64_MAX; !*record && first <= last;) {
        const karstd_value *row =
            KARSTD_SELECT(db,
                          "SELECT " KARSTD_LINEAGE_COLUMNS ", record, revision FROM lineage LEFT "
                          "JOIN edits ON edits.world = $1 AND id = $2 WHERE lineage.world = $1",
                          karstd_number(lineage.parent), karstd_text(id));
        karst_status status = karstd_lineage_of_row(row, &lineage) ? KARST_OK : KARST_ERR_STORAGE;
        bool is_own = lineage.world == world;
        first = is_own ? lineage.first_revision : first;
        const karstd_value *found = status == KARST_OK ? row + KARSTD_AFTER_LINEAGE : NULL;
        if (found && found[1].number >= (is_own ? 1 : first) && found[1].number <= last)
            status = karstd_record_load(found[0].bytes, found[0].size, found[1].number, record);
        if (karstd_db_end(db, problem) != KARST_OK)
            return problem->status;
        if (status == KARST_ERR_NO_MEMORY)
            return karstd_no_memory("the earlier edit", problem);
        if (status != KARST_OK)
            return karstd_store_missing(db, world, "an edit or a lineage is altered", problem);
        last = lineage.fork_revision < last ? lineage.fork_revision : last;
    }
    return KARST_OK;
}

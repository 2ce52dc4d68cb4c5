#include "runtime/store/lineage.h"

#include "base/bytes.h"
#include "base/hash.h"
#include "base/process.h"

enum {
    FIELDS = KARSTD_AFTER_LINEAGE - 1
};

_Static_assert(sizeof(karstd_lineage) == FIELDS * sizeof(uint64_t), "each field is a column");

static uint64_t checksum_of(const uint64_t fields[FIELDS])
{
    uint8_t bytes[8 * FIELDS], hash[KARST_HASH_SIZE];
    for (size_t i = 0; i < FIELDS; i++)
        karst_store64(bytes + 8 * i, fields[i]);
    karst_hash(bytes, sizeof bytes, hash);
    return karst_load64(hash);
}

bool karstd_lineage_of_row(const karstd_value *row, karstd_lineage *lineage)
{
    uint64_t fields[FIELDS] = {0};
    for (size_t i = 0; row && i < FIELDS; i++)
        fields[i] = row[i].number;
    memcpy(lineage, fields, sizeof fields);
    return row && row[FIELDS].number == checksum_of(fields);
}

karst_status karstd_store_missing(karstd_db *db, uint64_t world, const char *what,
                                  karst_problem *problem)
{
    bool exists =
        KARSTD_SELECT(db, "SELECT 1 FROM worlds WHERE world = $1", karstd_number(world)) != NULL;
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    return exists ? karstd_damaged(db, problem, what)
                  : karst_fail(problem, KARST_ERR_NO_WORLD, "the world was deleted");
}

#define LINEAGES "SELECT " KARSTD_LINEAGE_COLUMNS " FROM lineage "

static karst_status read_one(karstd_db *db, const char *sql, uint64_t world,
                             karstd_lineage *lineage, karst_problem *problem)
{
    const karstd_value *row = KARSTD_SELECT(db, sql, karstd_number(world));
    bool is_sound = karstd_lineage_of_row(row, lineage) && lineage->world == world;
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    if (!row)
        return karstd_store_missing(db, world, "a world has no lineage", problem);
    return is_sound ? KARST_OK : karstd_damaged(db, problem, "a world's lineage is altered");
}

karst_status karstd_lineage_read(karstd_db *db, uint64_t world, karstd_lineage *lineage,
                                 karst_problem *problem)
{
    *lineage = karstd_lineage_new(world);
    return db->has_format_1 ? KARST_OK
                            : read_one(db, LINEAGES "WHERE world = $1", world, lineage, problem);
}

karst_status karstd_lineage_lock(karstd_db *db, uint64_t world, karstd_lineage *lineage,
                                 karst_problem *problem)
{
    return db->is_shared
               ? read_one(db, LINEAGES "WHERE world = $1 FOR UPDATE", world, lineage, problem)
               : karstd_lineage_read(db, world, lineage, problem);
}

karst_status karstd_lineage_list_forks(karstd_db *db, uint64_t world, karst_buffer *forks,
                                       karst_problem *problem)
{
    karstd_lineage fork;
    const karstd_value *row =
        KARSTD_SELECT(db, LINEAGES "WHERE parent = $1 ORDER BY first_needed", karstd_number(world));
    for (; karstd_lineage_of_row(row, &fork) && fork.parent == world; row = karstd_db_next(db))
        karstd_append(forks, &fork, sizeof fork);
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    return row ? karstd_damaged(db, problem, "a fork's lineage is altered") : KARST_OK;
}

karst_status karstd_lineage_write(karstd_db *db, const karstd_lineage *lineage,
                                  karst_problem *problem)
{
    uint64_t fields[FIELDS];
    karstd_value values[FIELDS + 2] = {{KARSTD_IS_END}};
    memcpy(fields, lineage, sizeof fields);
    for (size_t i = 0; i < FIELDS; i++)
        values[i] = karstd_number(fields[i]);
    values[FIELDS] = karstd_number(checksum_of(fields));
    return db->driver->execute(
        db,
        "INSERT INTO lineage VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT "
        "(world) DO UPDATE SET parent = $2, fork_revision = $3, first_revision = $5, "
        "first_needed = $6, forks = $7, shared_checkpoint = $8, deleted = $9, sweeps = $10, "
        "checksum = $11",
        values, problem);
}

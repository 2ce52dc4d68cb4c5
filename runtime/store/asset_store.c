/* An asset's row counts its users, and asset_uses lists them. It is freed only if both say that it
 * has none, so that no single damaged row can destroy it. */
#include "runtime/store/asset_store.h"

#define IS_MISSING "is missing; upload it"

static karstd_value key_of(const uint8_t hash[KARST_HASH_SIZE])
{
    return karstd_bytes(hash, KARST_HASH_SIZE);
}

karst_status karstd_store_asset_size(karstd_db *db, const uint8_t hash[KARST_HASH_SIZE],
                                     size_t *size, karst_problem *problem)
{
    const karstd_value *row =
        KARSTD_SELECT(db, "SELECT size FROM assets WHERE hash = $1", key_of(hash));
    *size = row && row->number <= KARST_ASSET_BYTES_MAX ? (size_t)row->number : 0;
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    return *size > 0 ? KARST_OK : karst_asset_fail(hash, IS_MISSING, problem);
}

karst_status karstd_store_read_chunk(karstd_db *db, size_t size, karst_assembly *assembly,
                                     karst_problem *problem)
{
    const karstd_value *row =
        KARSTD_SELECT(db, "SELECT content FROM asset_chunks WHERE hash = $1 AND number = $2",
                      key_of(assembly->asset.hash), karstd_number(assembly->next));
    /* The statement ends first, since a database in memory is locked until then. */
    karst_buffer frame = {0};
    bool has_room = !row || karst_buffer_append(&frame, row->bytes, row->size);
    karst_status status = karstd_db_end(db, problem);
    if (status == KARST_OK)
        status = has_room ? karst_assembly_add(assembly, size, frame.bytes, frame.size, problem)
                          : karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory for an asset");
    karst_buffer_free(&frame);
    return status == KARST_ERR_NO_ASSET
               ? karst_asset_fail(assembly->asset.hash, "is damaged; upload it again", problem)
               : status;
}

/* ---- Storing ---- */

/* An upload that stalled for long may have lost its first chunks. */
static karst_status complete(karstd_db *db, const Karst__V1__AssetChunks *part,
                             karst_problem *problem)
{
    karstd_value hash = key_of(part->hash.data);
    uint32_t count = karst_chunk_count(part->size);
    const karstd_value *row =
        KARSTD_SELECT(db, "SELECT count(*) FROM asset_chunks WHERE hash = $1 AND number < $2", hash,
                      karstd_number(count));
    bool is_whole = row && row->number == count;
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    if (!is_whole)
        return karst_asset_fail(part->hash.data, "expired as it was stored; upload it again",
                                problem);
    return KARSTD_EXECUTE(db, problem, "UPDATE assets SET size = $1 WHERE hash = $2",
                          karstd_number(part->size), hash);
}

karst_status karstd_store_put_chunks(karstd_db *db, const Karst__V1__AssetChunks *part,
                                     uint64_t expires, karst_problem *problem)
{
    karstd_value hash = key_of(part->hash.data);
    if (karstd_db_check_room(db, problem) != KARST_OK)
        return problem->status;
    karst_status status = karstd_db_begin(db, problem);
    if (status == KARST_OK)
        status = KARSTD_EXECUTE(
            db, problem,
            "INSERT INTO assets VALUES ($1, 0, (SELECT count(*) FROM asset_uses WHERE hash = $1), "
            "$2) ON CONFLICT (hash) DO UPDATE SET expires = $2",
            hash, karstd_number(expires));
    for (size_t i = 0; i < part->n_chunks && status == KARST_OK; i++)
        status = KARSTD_EXECUTE(db, problem,
                                "INSERT INTO asset_chunks VALUES ($1, $2, $3) ON CONFLICT (hash, "
                                "number) DO UPDATE SET content = excluded.content",
                                hash, karstd_number(part->first + i),
                                karstd_bytes(part->chunks[i].data, part->chunks[i].len));
    if (status == KARST_OK && part->first + part->n_chunks == karst_chunk_count(part->size))
        status = complete(db, part, problem);
    return karstd_db_conclude(db, status, problem);
}

/* ---- Freeing ---- */

#define UNUSED                                                                                \
    "SELECT hash FROM assets WHERE users = 0 AND expires < $1 AND NOT EXISTS (SELECT 1 FROM " \
    "asset_uses WHERE asset_uses.hash = assets.hash) AND length(hash) = 16 LIMIT 1"

static karst_status find_unused(karstd_db *db, const char *sql, uint64_t now,
                                uint8_t hash[KARST_HASH_SIZE], bool *is_done,
                                karst_problem *problem)
{
    const karstd_value *row = KARSTD_SELECT(db, sql, karstd_number(now));
    *is_done = !row || row->size != KARST_HASH_SIZE;
    if (!*is_done)
        memcpy(hash, row->bytes, KARST_HASH_SIZE);
    return karstd_db_end(db, problem);
}

/* Without its size it counts as missing, so no world can take it any more. */
static karst_status free_chunks(karstd_db *db, karstd_value hash, karst_problem *problem)
{
    if (KARSTD_EXECUTE(db, problem, "UPDATE assets SET size = 0 WHERE hash = $1", hash) !=
            KARST_OK ||
        KARSTD_EXECUTE(db, problem,
                       "DELETE FROM asset_chunks WHERE hash = $1 AND number IN (SELECT number FROM "
                       "asset_chunks WHERE hash = $1 LIMIT 4)",
                       hash) != KARST_OK)
        return problem->status;
    return KARSTD_EXECUTE(db, problem,
                          "DELETE FROM assets WHERE hash = $1 AND NOT EXISTS (SELECT 1 FROM "
                          "asset_chunks WHERE hash = $1)",
                          hash);
}

karst_status karstd_store_free_some_asset(karstd_db *db, uint64_t now, bool *is_done,
                                          karst_problem *problem)
{
    uint8_t hash[KARST_HASH_SIZE];
    karst_status status = find_unused(db, UNUSED, now, hash, is_done, problem);
    if (status != KARST_OK || *is_done)
        return status;
    status = karstd_db_begin(db, problem);
    if (status == KARST_OK && db->is_shared) /* Another node may be taking it. */
        status = find_unused(db, UNUSED " FOR UPDATE SKIP LOCKED", now, hash, is_done, problem);
    if (status == KARST_OK && !*is_done)
        status = free_chunks(db, key_of(hash), problem);
    return karstd_db_conclude(db, status, problem);
}

/* ---- Users ---- */

#define OF_WORLD "hash IN (SELECT hash FROM asset_uses WHERE world = $1)"

/* Rows are locked in one order, so that no two nodes can wait for each other. */
static karst_status lock_assets(karstd_db *db, karstd_value world, karst_problem *problem)
{
    return db->is_shared
               ? KARSTD_RUN(db, problem,
                            "SELECT size FROM assets WHERE " OF_WORLD " ORDER BY hash FOR UPDATE",
                            world)
               : KARST_OK;
}

karst_status karstd_store_use_assets(karstd_db *db, uint64_t world, const karstd_asset_set *set,
                                     karst_problem *problem)
{
    if (!set)
        return KARST_OK;
    karstd_value number = karstd_number(world);
    karst_status status = KARST_OK;
    for (int32_t i = 0; i < set->count && status == KARST_OK; i++)
        status = KARSTD_EXECUTE(db, problem,
                                "INSERT INTO asset_uses VALUES ($1, $2) ON CONFLICT DO NOTHING",
                                number, key_of(set->at[i]->content.hash));
    if (status == KARST_OK)
        status = lock_assets(db, number, problem);
    for (int32_t i = 0; i < set->count && status == KARST_OK; i++)
        status = karstd_store_asset_size(db, set->at[i]->content.hash, &(size_t){0}, problem);
    if (status != KARST_OK)
        return status;
    return KARSTD_EXECUTE(db, problem, "UPDATE assets SET users = users + 1 WHERE " OF_WORLD,
                          number);
}

karst_status karstd_store_release_assets(karstd_db *db, uint64_t world, karst_problem *problem)
{
    karstd_value number = karstd_number(world);
    if (lock_assets(db, number, problem) != KARST_OK ||
        KARSTD_EXECUTE(db, problem, "UPDATE assets SET users = users - 1 WHERE " OF_WORLD,
                       number) != KARST_OK)
        return problem->status;
    return KARSTD_EXECUTE(db, problem, "DELETE FROM asset_uses WHERE world = $1", number);
}

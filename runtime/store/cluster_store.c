#include "runtime/store/cluster_store.h"

#include "base/process.h"
#include "runtime/store/world_store.h"

#define OLD_PARTS_LIFE "interval '1 minute'"
#define NODE_GRACE "interval '5 minutes'"

enum {
    OLD_PARTS_AT_ONCE = 2048
};

karst_status karstd_store_list_extents(karstd_db *db, const char *numbers, karst_buffer *extents,
                                       karst_problem *problem)
{
    for (const karstd_value *row = KARSTD_SELECT(
             db,
             "SELECT world, first_revision, revision FROM worlds LEFT JOIN heads USING (world) LEFT"
             " JOIN lineage USING (world) WHERE world = ANY (string_to_array($1, ',')::bigint[])"
             " ORDER BY world",
             karstd_text(numbers));
         row; row = karstd_db_next(db))
        karstd_append(extents, &(karstd_extent){row[0].number, row[1].number, row[2].number},
                      sizeof(karstd_extent));
    return karstd_db_end(db, problem);
}

/* After an outage every node has been silent. So only the silence since a node's own last word
 * counts, and a node that has been gone itself grants all others their time anew. */
static const char *const STEPS[] = {
    "UPDATE nodes SET seen = now() WHERE NOT EXISTS"
    " (SELECT FROM nodes WHERE node = $1 AND seen > now() - interval '1 minute')",
    "INSERT INTO nodes VALUES ($1, now()) ON CONFLICT (node) DO UPDATE SET seen = now()",
    "DELETE FROM nodes WHERE node <> $1 AND seen < now() - " NODE_GRACE};

karst_status karstd_store_tidy(karstd_db *db, uint64_t node, karst_problem *problem)
{
    for (size_t i = 0; i < sizeof STEPS / sizeof *STEPS; i++) {
        if (KARSTD_RUN(db, problem, STEPS[i], karstd_number(node)) != KARST_OK)
            return problem->status;
    }
    const karstd_value *row = KARSTD_SELECT(
        db, "SELECT world FROM worlds WHERE owner <> 0 AND owner NOT IN (SELECT node FROM nodes)",
        {KARSTD_IS_END});
    uint64_t orphan = row ? row->number : 0;
    if (karstd_db_end(db, problem) != KARST_OK)
        return problem->status;
    if (!orphan)
        return KARST_OK;
    karst_status status = karstd_db_begin(db, problem);
    if (status == KARST_OK)
        status = karstd_store_delete_world(db, orphan, problem);
    return karstd_db_conclude(db, status, problem);
}

karst_status karstd_store_drop_old_parts(karstd_db *db, bool *has_more, karst_problem *problem)
{
    const karstd_value *row = KARSTD_SELECT(
        db,
        "WITH dropped AS (DELETE FROM old_parts WHERE ctid = ANY (ARRAY (SELECT ctid FROM old_parts"
        " WHERE replaced < now() - " OLD_PARTS_LIFE " ORDER BY replaced LIMIT $1"
        " FOR UPDATE SKIP LOCKED)) RETURNING 1) SELECT count(*) FROM dropped",
        karstd_number(OLD_PARTS_AT_ONCE));
    *has_more = row && row->number == OLD_PARTS_AT_ONCE;
    return karstd_db_end(db, problem);
}

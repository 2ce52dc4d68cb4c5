#include "runtime/store/db.h"

#include <inttypes.h>

karst_status karstd_db_conclude(karstd_db *db, karst_status status, karst_problem *problem)
{
    karst_problem unused;
    if (status == KARST_OK)
        status = KARSTD_RUN(db, problem, "COMMIT", {KARSTD_IS_END});
    if (status != KARST_OK)
        KARSTD_RUN(db, &unused, "ROLLBACK", {KARSTD_IS_END});
    return status;
}

karst_status karstd_damaged(const karstd_db *db, karst_problem *problem, const char *what)
{
    return karst_fail(problem, KARST_ERR_STORAGE, "%s is damaged (%s); restore a backup", db->name,
                      what);
}

karst_status karstd_db_check_version(const karstd_db *db, int64_t version, int newest,
                                     karst_problem *problem)
{
    if (version >= 1 && version <= newest)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_VERSION,
                      "%s has format %" PRId64
                      " and this karstd reads up to format %d; run a newer karstd",
                      db->name, version, newest);
}

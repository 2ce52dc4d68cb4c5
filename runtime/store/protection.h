/* A protection is the list of a world's protected boxes. It never changes, and any thread may share
 * it. NULL is the empty one.
 *
 * The list has a row of its own, and its checksum is in the world's head. So a row that is lost or
 * altered cannot pass for an open world, and a node that locks the head to commit an edit learns
 * in that same read whether its list is still the true one. */
#ifndef KARST_RUNTIME_STORE_PROTECTION_H
#define KARST_RUNTIME_STORE_PROTECTION_H

#include "proto/edits/edit.h"
#include "runtime/store/db.h"

typedef struct karstd_protection {
    atomic_uint references;
    uint64_t sum; /* It is never 0. */
    Karst__V1__Protection *list;
} karstd_protection;

static inline uint64_t karstd_protection_sum(const karstd_protection *protection)
{
    return protection ? protection->sum : 0;
}

/* The result lives as long as the protection. */
const Karst__V1__Protection *karstd_protection_list(const karstd_protection *protection);

/* Makes `*holder` a reference to `protection`, and releases the one that it was. */
void karstd_protection_hold(karstd_protection **holder, karstd_protection *protection);

/* Fails with KARST_ERR_FORBIDDEN if a stroke of a checked edit can reach a box. */
karst_status karstd_protection_check(const karstd_protection *protection,
                                     const karst_edit_request *edit, karst_problem *problem);

/* Does so if these voxels meet one. */
karst_status karstd_protection_check_region(const karstd_protection *protection,
                                            const karst_region *voxels, karst_problem *problem);

/* Reads a world's protection into `*holder`, which stays as it was after a failure. */
karst_status karstd_store_read_protection(karstd_db *db, uint64_t world, karstd_protection **holder,
                                          karst_problem *problem);

/* ---- These run within the caller's transaction, which has locked the worlds' heads. ---- */

/* Checks a change, and stores what it makes of the stored protection. */
karst_status karstd_store_change_protection(karstd_db *db, uint64_t world,
                                            const Karst__V1__Protect *change,
                                            karst_problem *problem);

/* Gives a new world the boxes of another. */
karst_status karstd_store_copy_protection(karstd_db *db, uint64_t source, uint64_t world,
                                          karst_problem *problem);

#endif

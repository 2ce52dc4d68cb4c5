/* The deleter deletes worlds on the writer's thread, and afterwards frees their rows and those of
 * trimmed worlds. It does so on a full disk too. */
#ifndef KARST_RUNTIME_WORLDS_DELETION_H
#define KARST_RUNTIME_WORLDS_DELETION_H

#include "runtime/store/reclaim.h"
#include "runtime/worlds/catalog.h"

/* The owner sets the first two fields, and zeroes the rest. */
typedef struct karstd_deleter {
    karstd_catalog *catalog;
    char *folder; /* It owns this path of worlds.db's folder, which is NULL for other databases. */
    karstd_reclaimer reclaimer;
    karst_buffer unwanted; /* It holds the numbers of temporary worlds that could not be deleted. */
    uint64_t due_at, reserve_at; /* Both are by uv_hrtime. */
} karstd_deleter;

void karstd_deleter_free(karstd_deleter *deleter);

/* Deletes worlds in one transaction, and closes their entries. */
karst_status karstd_deleter_delete(karstd_deleter *deleter, const uint64_t *worlds, size_t count,
                                   karst_problem *problem);

/* Has a temporary world deleted once the database is back. */
void karstd_deleter_retry_later(karstd_deleter *deleter, uint64_t world);

/* Marks a world's history before a revision as trimmed. Its checkpoint must have reached that. */
karst_status karstd_deleter_trim(karstd_deleter *deleter, uint64_t world, uint64_t revision,
                                 karst_problem *problem);

/* Works for a few milliseconds, if `due_at` has come. */
void karstd_deleter_run(karstd_deleter *deleter);

#endif

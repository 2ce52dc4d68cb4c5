/* This tracks the failures of the worlds' database, as the writer's thread meets them. */
#ifndef KARST_RUNTIME_WORLDS_HEALTH_H
#define KARST_RUNTIME_WORLDS_HEALTH_H

#include "runtime/env/env.h"
#include "runtime/store/db.h"

/* The owner sets the first two fields, and zeroes the last. */
typedef struct karstd_health {
    karstd_env *env;
    karstd_database *database;
    karst_problem last_failure; /* This one is in the log already. */
} karstd_health;

/* Counts a failure, and logs it unless it repeats the last. KARST_ERR_UNAVAILABLE marks the
 * database as down, so that requests fail at once instead of waiting for it. */
void karstd_health_fail(karstd_health *health, const karst_problem *problem);

/* Marks the database as up, since it has just answered. */
void karstd_health_recover(karstd_health *health);

static inline bool karstd_health_is_down(const karstd_health *health)
{
    return health->database->is_down;
}

#endif

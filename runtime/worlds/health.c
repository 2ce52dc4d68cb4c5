#include "runtime/worlds/health.h"

#include <string.h>

void karstd_health_fail(karstd_health *health, const karst_problem *problem)
{
    if (problem->status == KARST_ERR_CANCELLED)
        return;
    if (problem->status == KARST_ERR_UNAVAILABLE) {
        health->database->is_down = true;
        karstd_gauge(&health->env->metrics, KARSTD_DATABASE_DOWN, 1);
    } else {
        karstd_count(&health->env->metrics, KARSTD_STORE_ERRORS, 1);
    }
    if (strcmp(problem->message, health->last_failure.message) != 0)
        karstd_log_to(&health->env->logger, KARSTD_ERROR, "%s", problem->message);
    health->last_failure = *problem;
}

void karstd_health_recover(karstd_health *health)
{
    if (!karstd_health_is_down(health))
        return;
    karstd_log_to(&health->env->logger, KARSTD_INFO, "the database is back");
    health->last_failure = (karst_problem){0};
    health->database->is_down = false;
    karstd_gauge(&health->env->metrics, KARSTD_DATABASE_DOWN, 0);
}

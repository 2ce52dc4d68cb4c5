#include "runtime/env/settings.h"

#include <stddef.h>
#include <uv.h>

karstd_settings karstd_settings_default(void)
{
#define DEFAULT(name, min, max, fallback, help) .name = (fallback),
    return (karstd_settings){.isa = karst_isa_best(), KARSTD_SETTINGS(DEFAULT)};
}

karst_status karstd_settings_resolve(karstd_settings *settings, karst_problem *problem)
{
#define RANGE(name, min, max, fallback, help) {#name, settings->name, min, max},
    const struct {
        const char *name;
        uint32_t value, min, max;
    } rows[] = {KARSTD_SETTINGS(RANGE)};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (rows[i].value < rows[i].min || rows[i].value > rows[i].max)
            return karst_fail(problem, KARST_ERR_BAD_REQUEST, "%s must be from %u to %u, not %u",
                              rows[i].name, rows[i].min, rows[i].max, rows[i].value);
    }
    if (!karst_isa_available(settings->isa))
        return karst_fail(problem, KARST_ERR_UNSUPPORTED,
                          "this processor or build lacks the instruction set that was asked for");
    if (settings->workers == 0)
        settings->workers = uv_available_parallelism();
    if (settings->workers > KARSTD_WORKERS_MAX)
        settings->workers = KARSTD_WORKERS_MAX;
    if (settings->batch_tiles > settings->tiles_in_flight)
        settings->batch_tiles = settings->tiles_in_flight;
    return KARST_OK;
}

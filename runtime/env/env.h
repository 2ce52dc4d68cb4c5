/* Every layer of one runtime is given this, in place of globals. Any thread may use it. */
#ifndef KARST_RUNTIME_ENV_ENV_H
#define KARST_RUNTIME_ENV_ENV_H

#include "base/log.h"
#include "runtime/env/metrics.h"
#include "runtime/env/settings.h"

typedef struct karstd_env {
    karstd_settings settings; /* They do not change while the runtime is open. */
    karstd_logger logger;
    karstd_metrics metrics;
} karstd_env;

#endif

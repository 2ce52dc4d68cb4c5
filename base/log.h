/* The log: one line for each entry, on standard error. Any thread may write to it. */
#ifndef KARST_BASE_LOG_H
#define KARST_BASE_LOG_H

#include <stdbool.h>

#include "base/problem.h"

typedef enum karstd_level {
    KARSTD_ERROR,
    KARSTD_WARNING,
    KARSTD_INFO,
    KARSTD_DEBUG /* All that a client can cause at will. */
} karstd_level;

extern const char *const karstd_level_names[]; /* Ends with NULL. */

/* Between these two a thread does the writing, so that a reader who falls behind holds nobody up.
 * Entries that it has no room for are dropped, and counted in the next. */
void karstd_log_start(karstd_level most, bool as_json);
void karstd_log_stop(void);

/* Control characters and stray bytes in the message become '?'. */
void karstd_log(karstd_level level, const char *format, ...) KARST_PRINTF(2, 3);

/* An error, written before this returns: for last words. */
void karstd_log_now(const char *message);

#endif

/* karstd's log has one line for each entry, on standard error. Any thread may write to it. */
#ifndef KARST_SERVER_LOG_H
#define KARST_SERVER_LOG_H

#include <stdbool.h>

#include "base/log.h"

/* The names are indexed by karstd_level, and end with NULL. */
extern const char *const karstd_level_names[];

/* Between these two calls a thread does the writing, so that a reader who falls behind holds nobody
 * up. Entries that its queue has no room for are dropped, and a later entry counts them. */
void karstd_log_start(karstd_level most, bool as_json);
void karstd_log_stop(void);

/* Returns the logger that the runtime is given, so that its entries go to this log too. */
const karstd_logger *karstd_stderr_logger(void);

void karstd_log(karstd_level level, const char *format, ...) KARST_PRINTF(2, 3);

/* Writes an error before it returns, for a process that is about to end. */
void karstd_log_now(const char *message);

#endif

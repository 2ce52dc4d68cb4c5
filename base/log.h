/* A log's entries go to a callback, so that the program decides where they are written. */
#ifndef KARST_BASE_LOG_H
#define KARST_BASE_LOG_H

#include <stdarg.h>

#include "base/problem.h"

typedef enum karstd_level {
    KARSTD_ERROR,
    KARSTD_WARNING,
    KARSTD_INFO,
    KARSTD_DEBUG /* Whatever a client can cause at will is logged at this level. */
} karstd_level;

enum {
    KARSTD_LOG_MESSAGE_SIZE = 1024 /* A longer message is cut to this many bytes, with its NUL. */
};

/* A zeroed logger drops every entry. */
typedef struct karstd_logger {
    /* Any thread may call this, and several at once. The message is one line of valid UTF-8. */
    void (*write)(void *context, karstd_level level, const char *message);
    void *context;
    karstd_level most; /* Entries that are more detailed than this are dropped. */
} karstd_logger;

/* Formats an entry and passes it on. Control characters and stray bytes become '?'. */
void karstd_log_to(const karstd_logger *logger, karstd_level level, const char *format, ...)
    KARST_PRINTF(3, 4);
void karstd_log_list(const karstd_logger *logger, karstd_level level, const char *format,
                     va_list arguments) KARST_PRINTF(3, 0);

#endif

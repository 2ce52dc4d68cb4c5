#include "base/log.h"

#include <stdio.h>

void karstd_log_list(const karstd_logger *logger, karstd_level level, const char *format,
                     va_list arguments)
{
    if (!logger->write || level > logger->most)
        return;
    char message[KARSTD_LOG_MESSAGE_SIZE];
    (void)vsnprintf(message, sizeof message, format, arguments);
    karst_text_tame(message);
    logger->write(logger->context, level, message);
}

void karstd_log_to(const karstd_logger *logger, karstd_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    karstd_log_list(logger, level, format, arguments);
    va_end(arguments);
}

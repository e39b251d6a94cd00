/* The server's log: one line for each event, on standard error. */
#pragma once

#include "core/base/attributes.h"

/* The values are syslog's priorities. */
enum log_level {
	LOG_AT_ERROR = 3,
	LOG_AT_WARNING = 4,
	LOG_AT_INFO = 6,
};

/* Safe in any thread. Control characters in the text cannot forge a second line. */
void log_line(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

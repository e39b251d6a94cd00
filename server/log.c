#include "server/log.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/base/msec.h"
#include "core/base/text.h"

void
log_line(enum log_level level, const char *format, ...)
{
	const char *label = level == LOG_AT_ERROR     ? "error: "
	                    : level == LOG_AT_WARNING ? "warning: "
	                                              : "";
	struct arena *arena = arena_open();
	const char *text;
	va_list args;

	va_start(args, format);
	text = text_clean(arena, str_of(arena_vprintf(arena, format, args)), KIB(4));
	va_end(args);
	/* journald adds the time itself, and reads the priority from the prefix. */
	if (getenv("JOURNAL_STREAM"))
		fprintf(stderr, "<%d>%s%s\n", (int)level, label, text);
	else
		fprintf(stderr, "%s %s%s\n", msec_format_date(msec_now() / SECOND * SECOND).text,
		        label, text);
	arena_close(arena);
}

#include "core/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void
err_fill(struct err *err, enum err_kind kind, const char *format, ...)
{
	va_list args;

	err->kind = kind;
	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
}

void
err_prefix(struct err *err, const char *format, ...)
{
	struct err cause = *err;
	char context[sizeof(err->text) / 2];
	va_list args;

	va_start(args, format);
	vsnprintf(context, sizeof(context), format, args);
	va_end(args);
	err_fill(err, cause.kind, "%s: %s", context, cause.text);
}

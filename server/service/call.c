/* What every operation of the service may do with its call. */
#include "server/service/service.h"

void
call_log(struct call *call, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*VEC_PUSH(call->arena, &call->log) = arena_vprintf(call->arena, format, args);
	va_end(args);
}

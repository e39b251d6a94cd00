#include "client/output.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/export/lists_json.h"

const struct flag all_steps_flag = {"steps", NULL,
                                    "list every step, not only those that matter most"};

struct report_style
output_style(const struct args *args)
{
	const char *no_colour = getenv("NO_COLOR");
	struct report_style style = {.all_steps = args_get(args, &all_steps_flag) != NULL};
	struct winsize size;

	if (!isatty(STDOUT_FILENO))
		return style;
	style.colour = !(no_colour && no_colour[0]) && !str_is(str_of(getenv("TERM")), "dumb");
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
		style.width = size.ws_col;
	return style;
}

int
output_flush(struct invocation *invocation, struct err *err)
{
	struct str text = buffer_str(&invocation->out);
	bool written = fwrite(text.data, 1, text.len, stdout) == text.len && fflush(stdout) == 0;

	buffer_truncate(&invocation->out, 0);
	return written ? 0
	               : err_set(err, ERR_INVALID, "cannot write the result: %s", strerror(errno));
}

void
output_done(struct invocation *invocation, const char *what, const char *name, const char *sentence)
{
	if (wants_json(invocation))
		done_as_json(&invocation->out, what, name);
	else
		buffer_printf(&invocation->out, "%s\n", sentence);
}

void
output_notice(const char *format, ...)
{
	struct arena *arena = arena_open();
	va_list args;

	va_start(args, format);
	fprintf(stderr, "lapwing: %s\n",
	        text_clean(arena, str_of(arena_vprintf(arena, format, args)), KIB(4)));
	va_end(args);
	arena_close(arena);
}

void
output_warnings(const char *about, const text_list *warnings)
{
	VEC_EACH(warning, warnings)
		output_notice("warning: %s%s%s", about ? about : "", about ? ": " : "", *warning);
}

bool
diff_mixes_formats(const struct diff *diff)
{
	return !msec_known(diff->delta) && diff->profile->run->outcome == RUN_OK &&
	       diff->profile->run->steps.count > 0 && diff->baseline &&
	       !str_is(str_of(diff->baseline->usual->format), diff->profile->run->format);
}

void
output_diff_warnings(const struct diff *diff)
{
	output_warnings(NULL, &diff->warnings);
	if (diff_mixes_formats(diff))
		output_notice("warning: this run's format is %s, and the baseline's is %s",
		              diff->profile->run->format, diff->baseline->usual->format);
}

bool
output_can_redraw(void)
{
	return isatty(STDERR_FILENO) && !str_is(str_of(getenv("TERM")), "dumb");
}

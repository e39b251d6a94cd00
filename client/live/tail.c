#include "client/live/tail.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "client/live/watch.h"
#include "client/output.h"
#include "core/model/series.h"

/* An error's detail follows its first line. */
#define QUIET_AFTER_RUN SECOND
/* An apply may follow a plan. */
#define QUIET_AFTER_AUXILIARY MINUTE

static void
show_left(const char *text)
{
	fprintf(stderr, "\033[K%s\r", text);
}

static bool
has_ended(const struct watch *watch)
{
	const struct run *run = watch->run;
	const struct format *format;
	struct err err;

	if (!run || run->outcome == RUN_INCOMPLETE)
		return false;
	/* The logs of agents and clusters, which come in many files, have no end mark. */
	if (format_find(run->format, &format, &err) == 0 && format->spans_files)
		return false;
	return llabs(msec_now() - watch_written_at(watch)) >=
	       (run->kind == RUN_AUXILIARY ? QUIET_AFTER_AUXILIARY : QUIET_AFTER_RUN);
}

/* False if it was cut short. */
static bool
rest(const sigset_t *stops, msec time)
{
	return sigtimedwait(stops, NULL,
	                    &(struct timespec){time / SECOND, time % SECOND * 1000000}) < 0;
}

int
tail_log(struct invocation *invocation, const char *path, struct err *err)
{
	struct watch watch = {invocation, path};
	const char *series = invocation->settings.series;
	sigset_t stops, original;
	struct stat file = {0};
	int result;

	if (strcmp(path, "-") != 0 && stat(path, &file) < 0)
		return err_set(err, ERR_NOT_FOUND, "cannot follow '%s': %s", path, strerror(errno));
	if (!S_ISREG(file.st_mode))
		return err_set(err, ERR_INVALID,
		               "--follow takes a file; for a command's output, use `lapwing run`");
	if (series && series_check_name(series, err) < 0)
		return -1;
	if (isatty(STDERR_FILENO) && !str_is(str_of(getenv("TERM")), "dumb"))
		watch.show_left = show_left;
	/* Before any connection starts threads, which must block them too. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigprocmask(SIG_BLOCK, &stops, &original);
	result = watch_open(&watch, err);
	if (result == 0)
		output_notice("following %s until its run ends, or Ctrl-C%s", path,
		              series || watch.baseline ? ""
		                                       : "; warnings need --series or --baseline");
	for (msec time = 0; result == 0 && !has_ended(&watch) && rest(&stops, time);)
		time = watch_look(&watch);
	if (watch.show_left)
		show_left("");
	watch_close(&watch);
	sigprocmask(SIG_SETMASK, &original, NULL);
	return result;
}

/* lapwingd: reads its flags, wires the parts together and runs until it is told to stop. */
#include <event2/thread.h>
#include <signal.h>
#include <stdio.h>

#include "core/analysis/threshold_flags.h"
#include "core/base/paths.h"
#include "core/base/version.h"
#include "server/log.h"
#include "server/nng_front.h"

enum {
	EXIT_ERROR = 2
};

static const struct flag version_flag = {"version", NULL, "print the version"};
static const struct flag help_flag = {"help", NULL, "print this help", 'h'};
static const struct flag *const flags[] = {
	&config_flag,      &db_flag,      &listen_flag, &min_percent_flag,
	&min_seconds_flag, &version_flag, &help_flag,   NULL,
};

static void
print_help(void)
{
	struct buffer help = {0};

	flags_describe(&help, flags);
	printf("Usage: lapwingd [FLAGS]\n\n"
	       "Stores deployments, judges each against its series' baseline and raises alerts.\n\n"
	       "Flags:\n%s\nExample:\n  lapwingd --db /var/lib/lapwing/lapwing.db\n",
	       help.data);
	buffer_free(&help);
}

static int
read_settings(struct arena *arena, const struct args *args, struct settings *settings,
              struct err *err)
{
	if (args->words.count > 0)
		return err_set(err, ERR_INVALID, "unexpected argument '%s'; see `lapwingd --help`",
		               args->words.items[0]);
	if (settings_load(arena, args, settings, err) < 0)
		return -1;
	if (settings->database)
		return 0;
	settings->database = path_for_user(arena, USER_DATA, "lapwing.db");
	if (!settings->database)
		return err_set(err, ERR_INVALID, "HOME is not set; pass --db");
	return path_make_parents(arena, settings->database, err);
}

static void
on_stop_signal(evutil_socket_t signal_number, short what, void *loop)
{
	event_base_loopbreak(loop);
}

static int
serve_on(struct event_base *loop, const struct settings *settings, struct err *err)
{
	struct nng_front *front;
	struct workers *workers;

	if (workers_start(loop, settings->database, settings, &workers, err) < 0)
		return -1;
	if (nng_front_open(loop, workers, settings->url, &front, err) < 0) {
		workers_stop(workers);
		return -1;
	}
	log_line(LOG_AT_INFO, "lapwingd " LAPWING_VERSION " with the database %s",
	         settings->database);
	log_line(LOG_AT_INFO, "listening on %s", nng_front_url(front));
	event_base_dispatch(loop);
	nng_front_drain(front);
	workers_stop(workers);
	nng_front_close(front);
	log_line(LOG_AT_INFO, "stopped");
	return 0;
}

static int
serve(const struct settings *settings, struct err *err)
{
	static const int stop_signals[] = {SIGTERM, SIGINT};
	struct event *stops[COUNT_OF(stop_signals)];
	struct event_base *loop;
	int result;

	signal(SIGPIPE, SIG_IGN);
	evthread_use_pthreads();
	loop = must_have(event_base_new());
	for (size_t i = 0; i < COUNT_OF(stops); i++) {
		stops[i] = must_have(evsignal_new(loop, stop_signals[i], on_stop_signal, loop));
		evsignal_add(stops[i], NULL);
	}
	result = serve_on(loop, settings, err);
	for (size_t i = 0; i < COUNT_OF(stops); i++)
		event_free(stops[i]);
	event_base_free(loop);
	return result;
}

static int
run(struct arena *arena, int argc, char **argv, struct err *err)
{
	struct settings settings;
	struct args args;

	if (args_parse(arena, flags, argc, argv, &args, err) < 0)
		return err_wrap(err, "see `lapwingd --help`");
	if (args_get(&args, &help_flag))
		print_help();
	else if (args_get(&args, &version_flag))
		puts("lapwingd " LAPWING_VERSION);
	else if (read_settings(arena, &args, &settings, err) < 0 || serve(&settings, err) < 0)
		return -1;
	return 0;
}

int
main(int argc, char **argv)
{
	struct arena *arena = arena_open();
	struct err err;
	int result = run(arena, argc, argv, &err);

	if (result < 0)
		log_line(LOG_AT_ERROR, "%s", err.text);
	arena_close(arena);
	return result < 0 ? EXIT_ERROR : 0;
}

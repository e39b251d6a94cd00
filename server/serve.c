#include "server/serve.h"

#include <event2/thread.h>
#include <malloc.h>
#include <signal.h>

#include "core/base/version.h"
#include "server/exposure.h"
#include "server/http/front.h"
#include "server/log.h"
#include "server/notify/notifier.h"
#include "server/retention.h"
#include "server/rpc/front.h"

struct server {
	struct arena *arena;
	const struct args *args;
	const struct settings *at_start;
	struct event_base *loop;
	struct workers *workers;
	struct rpc_front *nng;
	struct notifier *notifier;
	struct http_front *http;
	struct retention *retention;
};

static void
on_stop(evutil_socket_t signal_number, short what, void *context)
{
	struct server *server = context;

	event_base_loopbreak(server->loop);
}

static void
warn_if_changed(const char *name, const char *old, const char *new)
{
	if (!str_same(str_of(old), str_of(new)))
		log_line(LOG_AT_WARNING, "the change to '%s' needs a restart", name);
}

/* Links need an address. The one that is listened on will do, unless it stands for all. */
static const struct settings *
with_links(struct server *server, const struct settings *given)
{
	struct settings *settings = arena_copy(server->arena, given, 1, sizeof(*given));
	const char *url = server->http ? http_front_url(server->http) : NULL;

	settings->bound_url = arena_strdup(server->arena, rpc_front_url(server->nng));
	if (url && !settings->notify.public_url && !strstr(url, "//0.0.0.0:") &&
	    !strstr(url, "//[::]:") && !strstr(url, "//:"))
		settings->notify.public_url = arena_strdup(server->arena, url);
	return settings;
}

/* The old settings stay in the arena: a job may still be using them. */
static void
on_reload(evutil_socket_t signal_number, short what, void *context)
{
	struct server *server = context;
	const struct settings *settings;
	struct settings loaded;
	struct err err;

	if (settings_load(server->arena, server->args, &loaded, &err) < 0) {
		log_line(LOG_AT_ERROR, "the settings stay as they were: %s", err.text);
		return;
	}
	settings = with_links(server, &loaded);
	warn_if_changed("db", server->at_start->database, settings->database);
	warn_if_changed("listen", server->at_start->url, settings->url);
	warn_if_changed("http", server->at_start->http, settings->http);
	if (!link_settings_same(&server->at_start->link, &settings->link))
		log_line(LOG_AT_WARNING,
		         "the change to TLS or the connection limits needs a restart");
	if (server->at_start->series_memory_mib != settings->series_memory_mib)
		log_line(LOG_AT_WARNING, "the change to 'series_memory_mib' needs a restart");
	workers_use_settings(server->workers, settings);
	notifier_use_settings(server->notifier, &settings->notify);
	retention_schedule(server->retention, settings);
	log_line(LOG_AT_INFO, "reloaded the settings");
}

static void
add_counts(void *context, struct arena *arena, struct server_counts *counts)
{
	const struct server *server = context;
	struct job_counts jobs = workers_counts(server->workers);
	struct notifier_counts notifications = notifier_counts(server->notifier);
	struct rpc_front_counts agents = rpc_front_count(server->nng);

	counts_add(arena, &counts->counters, "reads_total", jobs.done[STORE_READ]);
	counts_add(arena, &counts->counters, "writes_total", jobs.done[STORE_WRITE]);
	counts_add(arena, &counts->counters, "denials_total", jobs.denied);
	counts_add(arena, &counts->counters, "store_errors_total", jobs.store_errors);
	counts_add(arena, &counts->gauges, "notifications_pending",
	           (uint64_t)notifications.pending);
	counts_add(arena, &counts->counters, "notification_failures_total",
	           (uint64_t)notifications.failures);
	counts_add(arena, &counts->gauges, "agent_connections", agents.connections);
	counts_add(arena, &counts->gauges, "parked_polls", agents.parked_polls);
	counts_add(arena, &counts->gauges, "needs_restart", agents.needs_restart);
	counts_add(arena, &counts->gauges, "large_request_bytes", agents.bytes_in_flight);
	counts_add(arena, &counts->counters, "refused_connections_total",
	           agents.refused_connections);
	counts_add(arena, &counts->counters, "expired_connections_total",
	           agents.expired_connections);
	counts_add(arena, &counts->counters, "refused_polls_total", agents.refused_polls);
	counts_add(arena, &counts->counters, "refused_requests_total", agents.refused_requests);
}

/* Nobody asked for the default port, so a second server on one machine does without it. */
static int
start_http(struct server *server, struct err *err)
{
	const struct settings *settings = server->at_start;

	if (!settings->http)
		return 0;
	if (exposure_check(settings, settings->http, err) < 0)
		return -1;
	if (http_front_open(server->loop, server->workers, settings,
	                    (struct counts_source){add_counts, server}, &server->http, err) == 0)
		log_line(LOG_AT_INFO, "serving HTTP on %s", http_front_url(server->http));
	else if (settings->default_http)
		log_line(LOG_AT_WARNING, "%s", err->text);
	else
		return -1;
	return 0;
}

static int
start_parts(struct server *server, struct err *err)
{
	const struct settings *settings = server->at_start;

	if (exposure_check(settings, settings->url, err) < 0 ||
	    workers_start(server->loop, settings, &server->workers, err) < 0 ||
	    rpc_front_open(server->loop, server->workers, settings, &server->nng, err) < 0 ||
	    start_http(server, err) < 0)
		return -1;
	settings = with_links(server, settings);
	workers_use_settings(server->workers, settings);
	server->notifier = notifier_open(server->loop, server->workers, &settings->notify);
	server->retention = retention_open(server->loop, server->workers);
	retention_schedule(server->retention, settings);
	log_line(LOG_AT_INFO, "lapwingd " LAPWING_VERSION " with the database %s",
	         store_location_shown(server->arena, settings->database));
	log_line(LOG_AT_INFO, "listening on %s", rpc_front_url(server->nng));
	return 0;
}

/* The fronts outlive the workers, whose last jobs still have to be answered. */
static void
stop_parts(struct server *server)
{
	if (server->notifier)
		notifier_drain(server->notifier);
	if (server->nng)
		rpc_front_drain(server->nng);
	if (server->retention)
		retention_drain(server->retention);
	if (server->workers)
		workers_stop(server->workers);
	if (server->notifier)
		notifier_close(server->notifier);
	if (server->nng)
		rpc_front_close(server->nng);
	if (server->http)
		http_front_close(server->http);
	if (server->retention)
		retention_close(server->retention);
}

int
serve(struct arena *arena, const struct args *args, const struct settings *settings,
      struct err *err)
{
	static const int signal_numbers[] = {SIGTERM, SIGINT, SIGHUP};
	struct server server = {arena, args, settings};
	struct event *signals[COUNT_OF(signal_numbers)];
	int result;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error, like a full disk */
	/* Each judgement frees a few MiB, which the next would have to fault in again. */
	mallopt(M_MMAP_THRESHOLD, MIB(4));
	mallopt(M_TRIM_THRESHOLD, MIB(8));
	evthread_use_pthreads();
	server.loop = must_have(event_base_new());
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		signals[i] = must_have(
			evsignal_new(server.loop, signal_numbers[i],
		                     signal_numbers[i] == SIGHUP ? on_reload : on_stop, &server));
		evsignal_add(signals[i], NULL);
	}
	result = start_parts(&server, err);
	if (result == 0)
		event_base_dispatch(server.loop);
	stop_parts(&server);
	if (result == 0)
		log_line(LOG_AT_INFO, "stopped");
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		event_free(signals[i]);
	event_base_free(server.loop);
	return result;
}

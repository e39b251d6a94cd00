/*
 * Runs jobs against the store on other threads, so that the event loop never waits for it.
 *
 * One thread writes. It takes all the jobs that are waiting, runs each in a part of one
 * transaction and commits once, so many agents share the cost of reaching the disk. Other threads
 * read, and yet others prepare jobs for the writer, so that a slow page delays no submission. Heavy
 * jobs of both sorts have threads of their own, and no series can take them all.
 * `done` is called exactly once, on the loop, after the commit or the failure.
 */
#pragma once

#include <event2/event.h>

#include "server/job.h"

struct job_counts {
	uint64_t done[2]; /* for each store_access */
	uint64_t denied;
	uint64_t store_errors;
};

struct workers;

int workers_start(struct event_base *loop, const struct settings *settings, struct workers **out,
                  struct err *err);
/* Finishes the jobs that were queued, calling their `done`, and closes the store. */
void workers_stop(struct workers *workers);

/* For the jobs that start from now on. The old settings must stay valid. */
void workers_use_settings(struct workers *workers, const struct settings *settings);
void workers_queue(struct workers *workers, struct job *job);
/* Adds a watcher: `changed` is called on the loop after each commit that changed an alert. */
void workers_watch_alerts(struct workers *workers, void (*changed)(void *context), void *context);
/* On the loop only. */
struct job_counts workers_counts(const struct workers *workers);

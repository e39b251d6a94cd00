/* A piece of work against the store, which workers.h runs. */
#pragma once

#include "server/service/service.h"

struct job {
	/* Set by the caller, who leaves the job alone until `done`. */
	enum store_access access;
	struct arena *arena;
	int (*run)(struct job *job, struct call *call, struct err *err);
	void (*done)(struct job *job);
	/* May be NULL. Comes before `run`, in a reading transaction; its failure ends the job. */
	int (*prepare)(struct job *job, struct call *call, struct err *err);
	bool heavy;         /* preparing it, or else its reading, may take long */
	const char *series; /* whose turn it waits for; may be NULL */

	/* May be set by `prepare`: the series that `run` stays within, as store.h means it. */
	const char *within;
	/* Set by a `run` that did nothing, since what was prepared no longer holds. */
	bool prepare_again;

	/* If `failed`, nothing was stored, and whatever `run` prepared must be discarded. */
	bool failed;
	struct err err;

	struct call call;
	struct job *next;
	struct job *next_in_turn;
};

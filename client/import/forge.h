/* What differs between GitHub and GitLab: how past runs are listed, and how one is fetched. */
#pragma once

#include "client/import/api.h"
#include "core/model/run.h"

/* A run that has ended, as its CI system lists it. Text that is not known is NULL. */
struct past_run {
	int64_t id;
	msec created_at;
	enum run_outcome outcome;
	const char *branch;
	const char *commit;
	const char *url;
	const char *pull_request;
};

/* Which runs are wanted, and those that were found. */
struct past_runs {
	struct arena *arena;
	const char *project;  /* as the user names it */
	const char *workflow; /* this and the next may be NULL */
	const char *branch;
	msec since, until; /* 0 for no bound */
	int64_t most;
	const char *root; /* of the project's paths in the API; the forge sets it */
	VEC(struct past_run) found;
	struct map seen;
};

struct forge {
	const char *name;
	const char *program;
	/* Fills in `runs`, newest first. */
	int (*list)(const struct api *api, struct past_runs *runs, struct err *err);
	/* Saves its jobs in the API's folder, and their logs unless `expired` is NULL. */
	int (*fetch)(const struct api *api, struct arena *arena, const char *root, int64_t id,
	             bool *expired, struct err *err);
};

/* NULL for an unknown name. */
const struct forge *forge_find(const char *name);

/* Series of comparable runs, and how stored runs are named and listed. */
#pragma once

#include "core/model/run.h"
#include "core/model/verdict.h"

enum {
	SERIES_NAME_MAX_BYTES = 128,
	RUN_ID_MAX_BYTES = 256,
	PAGE_DEFAULT_ITEMS = 100,
	PAGE_MAX_ITEMS = 1000,
};

#define SERIES_NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* Labels that Lapwing itself reads. */
#define LABEL_BRANCH "branch"
#define LABEL_COMMIT "commit"
#define LABEL_JOB_URL "job_url"
#define LABEL_PULL_REQUEST "pull_request"

typedef VEC(int64_t) number_list;

/* A stored run without its steps. */
struct run_summary {
	int64_t number;
	enum run_outcome outcome;
	enum verdict verdict;
	msec received_at;
	msec started_at;
	msec duration;
	int64_t step_count;
	const char *branch; /* these three may be NULL */
	const char *commit;
	const char *job_url;
	bool in_baseline; /* later runs may be judged against it, unless others are pinned */
	bool pinned;
	bool excluded;
};

/* When it happened: its start, or else its arrival. */
static inline msec
run_date(const struct run_summary *run)
{
	return msec_known(run->started_at) ? run->started_at : run->received_at;
}

struct series_summary {
	const char *name;
	int64_t run_count;
	int64_t open_alerts;
	struct run_summary latest; /* its number is 0 when every run was deleted */
	/* The latest that speaks for it: if there is one, a deployment of its own, not excluded. */
	struct run_summary standing;
};

/* Which part of a list is wanted. Lists are in ascending order. */
struct paging {
	int64_t after; /* the `next` of the page before; 0 to begin */
	int64_t limit;
	bool last; /* the last `limit` items, not the first */
};

/* In each of these `next` is 0 on the last page. */
struct series_page {
	VEC(struct series_summary) series;
	int64_t next;
};

struct run_page {
	VEC(struct run_summary) runs;
	int64_t next;
};

/* How long one step, or with no key the whole run, took in each run. */
struct trend_point {
	struct run_summary run;
	msec duration; /* unknown when the run does not have the step */
	bool finished; /* if not, the duration says nothing of its speed */
};

struct trend {
	const char *series;
	const char *key;
	VEC(struct trend_point) points;
	int64_t next;
};

/* These values are sent: add at the end only. */
enum baseline_action {
	BASELINE_PIN,
	BASELINE_UNPIN,
	BASELINE_EXCLUDE,
	BASELINE_INCLUDE,
};

enum run_selector {
	SELECT_NUMBER,
	SELECT_LATEST,
	SELECT_BASELINE,
	SELECT_SEARCH,
};

/* SERIES@7, SERIES@latest, SERIES@baseline, or a search for the latest such run. */
struct run_name {
	const char *series;
	enum run_selector selector;
	int64_t number;
	const char *search; /* "commit:PREFIX", "pr:42" or "date:2026-03-01" */
};

int series_check_name(const char *name, struct err *err);
/* False when `text` does not have the form of a stored run. */
bool run_name_parse(struct arena *arena, const char *text, struct run_name *name);
const char *run_name_text(struct arena *arena, const char *series, int64_t number);
/* The number of the pull request whose merge a branch only tries, as in a merge queue; or NULL. */
const char *branch_pull_request(struct arena *arena, const char *branch);
/* The standing run's, unless the alert that made it `regressed` has ended. */
enum verdict series_verdict(const struct series_summary *series);
/* A hash is shortened, but not a number or any other label. */
struct str commit_short(const char *commit, size_t length);
bool baseline_action_parse(const char *verb, enum baseline_action *action);

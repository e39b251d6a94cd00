/* What the deployments of a period cost, and what would save the most. */
#pragma once

#include "core/model/run.h"
#include "core/model/verdict.h"

enum {
	SIDE_BY_SIDE_MAX_SERIES = 8,
	SIDE_BY_SIDE_MAX_STEPS = 1000,
};

struct period {
	const char *pattern; /* of series; NULL for all */
	msec since, until;   /* either may be unknown; `until` is exclusive */
	bool side_by_side;
};

struct period_run {
	int64_t number;
	msec duration;
	int64_t step_count;
	enum run_outcome outcome;
	enum verdict verdict;
	bool counts; /* towards alerts */
	msec lost;   /* to them; see figures.h */
};

typedef VEC(struct period_run) period_runs;

/* What an alert, or a later change of its level, added to each run that had its step. */
struct charge {
	const char *key; /* NULL for the whole run */
	int64_t first_run, confirming_run, last_run;
	int64_t step_count; /* of the confirming run */
	msec cost;
};

typedef VEC(struct charge) charge_list;

static inline bool
period_run_is_timed(const struct period_run *run)
{
	return run->outcome == RUN_OK && run->step_count > 0 && msec_known(run->duration);
}

/* Of a series' own deployments. The times are unknown where no run gives one. */
struct series_figures {
	const char *name;
	int64_t runs;
	int64_t failed;   /* or incomplete */
	int64_t replayed; /* how many the savings and the steps' medians come from */
	msec median, p90; /* of those that succeeded and did something */
	msec total;
	msec lost;  /* to regressions */
	msec trend; /* the median of the later half of the runs, less that of the earlier */
};

/* What halving a step would have saved. */
struct saving {
	const char *series;
	const char *key;
	const char *next_key; /* what would then limit the run; or NULL */
	int64_t runs;         /* that have the step */
	msec low, high;       /* in one of them, on average */
};

struct step_medians {
	const char *key;
	msec medians[SIDE_BY_SIDE_MAX_SERIES]; /* in the order of the series */
};

struct period_report {
	struct period period;
	VEC(struct series_figures) series; /* by name */
	VEC(struct saving) savings;        /* largest total first */
	VEC(struct step_medians) steps;    /* with `side_by_side`: those that differ most first */
	bool sampled;                      /* some series has more runs than were replayed */
};

static inline msec
saving_per_run(const struct saving *saving)
{
	return (saving->low + saving->high) / 2;
}

static inline msec
saving_total(const struct saving *saving)
{
	return saving_per_run(saving) * saving->runs;
}

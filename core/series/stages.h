/* The stages that a run goes through in series_apply, in order, and what they share. */
#pragma once

#include "core/series/comparison.h"

enum {
	/* Fewer readings at a faster level may be luck, such as a warm cache. */
	SETTLED_READINGS = 8,
	/* Any other findings are still there for the next run. */
	MOST_NEW_ALERTS = 10,
};

/* What this run shows of a live alert: whether it is `regressed` depends on who asks. */
struct symptom {
	const struct alert *alert;
	msec usual;
	msec now;
	bool over_budget;
};

struct hearing {
	struct comparison *c;
	struct transition *t;
	VEC(struct symptom) symptoms;
	size_t opened;
	size_t inquiries;
};

static inline bool
symptom_is_slow(const struct symptom *symptom, struct thresholds thresholds)
{
	return symptom->over_budget ||
	       thresholds_reached(symptom->now - symptom->usual, symptom->usual, thresholds);
}

/* A sample in two parts. */
struct finding {
	int64_t first_run;
	int64_t good_run; /* of the reading before */
	size_t earlier;
	size_t length;
	msec before; /* medians; unknown for an empty part */
	msec after;
	bool critical; /* in at least half of the later part */
};

/* finding.c */

struct finding finding_at(const struct comparison *c, const struct sample *sample,
                          int64_t first_run);
/*
 * Whether the readings have risen (`sign` 1) or fallen (-1) after the run `since`, by both
 * thresholds and beyond doubt. `share` is the part of the series' false alerts that this test may
 * raise.
 */
bool finding_confirm(const struct comparison *c, const struct sample *sample, int sign,
                     size_t fewest, double share, int64_t since, struct finding *finding);
/* How many of the latest readings, all after `since`, are back at `usual` from `slow`; or 0. */
size_t finding_recovery(const struct comparison *c, const struct sample *sample,
                        const struct sample *healthy, msec usual, msec slow, int64_t since);

/* alerting.c */

/* Follows each live alert: it may end, get worse, or get better in part. */
void alerting_review(struct hearing *hearing);
struct alert *alerting_open(struct hearing *hearing, const char *key, struct finding finding,
                            msec cost, const char *reason) NEVER_NULL;
/* With `alert` NULL the new level simply becomes the usual one. */
void alerting_add_change(struct hearing *hearing, struct subject *subject, struct finding finding,
                         msec cost, const struct alert *alert);
void alerting_add_entry(struct arena *arena, struct transition *t, struct alert *alert,
                        struct alert_entry entry);

/* confirm.c */

/* Finds changes of level, and opens one alert for each cause of a slow-down. */
void confirm_changes(struct hearing *hearing);

/* arrivals.c */

/*
 * New work that stays is one alert. The newest is tried first, as an older step may only have
 * replaced another. True while some is arriving, whether or not it has an alert.
 */
bool arrivals_confirm(struct hearing *hearing);

/* budgets.c */

/* The lowest budget of the step, or with no key of the run, that `time` breaks; or NULL. */
const struct budget *budgets_broken(const struct policy *policy, const char *key, msec time);
/* How many of the latest durations, in a row and after `since`, are over a budget or else not. */
size_t budgets_streak(const struct comparison *c, const char *key, bool over, int64_t since,
                      struct sample *durations);
void budgets_confirm(struct hearing *hearing);
/* Says which budget the run breaks; NULL if none. */
const char *budgets_complaint(const struct comparison *c);

/* verdict.c */

struct judgement verdict_of_run(const struct hearing *hearing, struct thresholds thresholds);

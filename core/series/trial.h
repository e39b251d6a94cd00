/* The working state that the stages of judge_run share, and the stages. */
#pragma once

#include "core/series/window.h"

struct trial {
	struct arena *arena;   /* for what goes into the judgement */
	struct arena *scratch; /* gone when it is made */
	const struct history *history;
	const struct policy *policy;
	const struct run *run;
	int64_t number;
	bool pinned;
	struct window window;
	alert_list
		known; /* the history's and those just opened: their causes need no other alert */
	alert_list shown; /* the live ones that this run suffers from */
	struct judgement judgement;
};

/* A lasting slow-down of one step or, with no `step`, of the run. */
struct finding {
	const struct step *step;
	const struct column *first;
	size_t runs; /* that have it, from `first` on */
	msec usual;
	msec now;
	msec cost;
	const char *reason;
};

static inline bool
is_slow(enum verdict verdict)
{
	return verdict == VERDICT_SLOWER || verdict == VERDICT_REGRESSED;
}

static inline const struct column *
newest_column(const struct trial *trial)
{
	return &trial->window.columns.items[trial->window.columns.count - 1];
}

/* budgets.c */

/* The lowest budget of the step, or with no key of the run, that `time` breaks; or NULL. */
const struct budget *budget_broken(const struct policy *policy, const char *key, msec time);
/* Makes a run that breaks a budget slower. */
void budgets_judge(struct trial *trial);
void budgets_confirm(struct trial *trial);

/* confirm.c */

/* Opens an alert for each lasting slow-down that has none. */
void confirm_regressions(struct trial *trial);
/* The times of `step`, or of the run, in the baseline before `first` and in the runs from it on. */
struct finding finding_from(const struct trial *trial, const struct step *step,
                            const struct column *first);

/* blame.c */

/* Opens an alert for a step that has slowed, if that cost time. */
void blame_step(struct trial *trial, struct finding finding);
/* Opens alerts for what has made the runs slower. In a `streak`, each run must be slower. */
void blame_run(struct trial *trial, struct finding finding, bool streak);

/* alerting.c */

/* Resolves the alerts that are over, and fills in `known` and `shown`. */
void alerts_review(struct trial *trial);
/* Whether an alert stands for this step taking `time`, or with no key for the run. */
bool alerts_cover(const struct trial *trial, const char *key, msec time);
/* Does nothing if an alert stands for the finding already. */
void alerts_open(struct trial *trial, const struct finding *finding);
/* Judges `diff` again without the ignored steps, and without what `alerts` stand for. */
void alerts_excuse(const struct trial *trial, struct diff *diff, const alert_list *alerts);

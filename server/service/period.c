/* The report of a period. Its figures come from every run, and its savings from as many as fit. */
#include "store/period.h"

#include "core/base/text.h"
#include "core/period/figures.h"
#include "core/period/savings.h"
#include "core/stats/spread.h"
#include "server/service/access.h"
#include "server/service/history.h"

enum {
	/* Over all series, so that a report takes about a second however many runs it covers. */
	MOST_STEPS_REPLAYED = 240000,
	MOST_STEPS_LOOKED_UP = 1000000,
	/* What loading a run costs, in steps. */
	RUN_OVERHEAD = 20,
};

/* 2^32 over the golden ratio. Its multiples spread evenly, and fall in with no rhythm of runs. */
#define GOLDEN_STEP 2654435769U

struct covered {
	struct series_record series;
	enum run_kind kind;
	period_runs runs;
	int64_t timed, cost; /* of replaying them all */
};

struct reporter {
	struct call *call;
	struct period_report *report;
	VEC(struct covered) covered;
	struct map rows;
	int64_t share; /* the most of MOST_STEPS_REPLAYED that one series gets */
	int64_t looked_up;
};

static int
cover_series(struct reporter *r, const char *name, struct err *err)
{
	struct call *call = r->call;
	struct arena *scratch = arena_open();
	struct run_record *standing = NULL;
	struct covered covered = {0};
	int result = store_find_series(call->store, scratch, name, &covered.series, err) < 0
	                     ? -1
	                     : store_standing_run(call->store, scratch, covered.series.id,
	                                          &standing, err);

	covered.kind = standing ? standing->kind : RUN_DEPLOYMENT;
	if (result == 0)
		result = store_period_runs(call->store, scratch, &covered.series, covered.kind,
		                           r->report->period, &covered.runs, err);
	VEC_DETACH(call->arena, &covered.runs);
	arena_close(scratch);
	VEC_EACH(run, &covered.runs) {
		covered.timed += period_run_is_timed(run);
		covered.cost += period_run_is_timed(run) ? run->step_count + RUN_OVERHEAD : 0;
	}
	if (covered.runs.count > 0)
		*VEC_PUSH(call->arena, &r->covered) = covered;
	return result;
}

/* What the small series do not need goes to the others. */
static int64_t
fair_share(const struct reporter *r)
{
	size_t count = r->covered.count;
	msec *costs = ARENA_ARRAY(r->call->arena, msec, count);
	int64_t left = MOST_STEPS_REPLAYED;

	for (size_t i = 0; i < count; i++)
		costs[i] = r->covered.items[i].cost;
	sort_items(costs, count, sizeof(*costs), compare_times);
	for (size_t i = 0; i < count; left -= costs[i++]) {
		if (costs[i] > left / (int64_t)(count - i))
			return left / (int64_t)(count - i);
	}
	return MOST_STEPS_REPLAYED;
}

/* Finds what the run lost and, with a `tally`, what it could save. */
static int
study_run(struct reporter *r, const struct covered *covered, struct period_run *run,
          const charge_list *charges, struct savings_tally *tally, struct err *err)
{
	bool looks_up = r->looked_up < MOST_STEPS_LOOKED_UP && loss_needs_steps(run, charges);
	struct arena *scratch = tally || looks_up ? arena_open() : NULL;
	struct run *steps = NULL;
	int result = scratch ? history_load_number(r->call, scratch, &covered->series, run->number,
	                                           &steps, err)
	                     : 0;

	r->looked_up += looks_up ? run->step_count + RUN_OVERHEAD : 0;
	run->lost = loss_of(run, looks_up ? steps : NULL, charges);
	if (tally && steps && msec_known(steps->duration))
		savings_add_run(tally, steps);
	if (scratch)
		arena_close(scratch);
	return result;
}

static int
add_series(struct reporter *r, struct arena *scratch, struct covered *covered, struct err *err)
{
	struct call *call = r->call;
	struct period_report *report = r->report;
	struct savings_tally tally = {scratch, report->period.side_by_side};
	double sampled = (double)r->share / (double)MAX(covered->cost, 1) * UINT32_MAX;
	struct series_figures *figures;
	int64_t first = INT64_MAX;
	uint32_t draw = 0;
	charge_list charges;

	VEC_EACH(run, &covered->runs)
		first = MIN(first, run->number);
	if (store_charges(call->store, scratch, &covered->series, covered->kind, first, &charges,
	                  err) < 0)
		return -1;
	for (size_t i = covered->runs.count; i-- > 0;) {
		struct period_run *run = &covered->runs.items[i];

		if (study_run(r, covered, run, &charges,
		              period_run_is_timed(run) && draw <= sampled ? &tally : NULL, err) < 0)
			return -1;
		draw += period_run_is_timed(run) ? GOLDEN_STEP : 0;
	}
	figures = VEC_PUSH(call->arena, &report->series);
	*figures = figures_of(covered->series.name, &covered->runs);
	figures->replayed = tally.runs;
	report->sampled |= covered->cost > r->share;
	savings_report(&tally, call->arena, figures->name, covered->timed, report);
	if (tally.with_medians)
		savings_lay_beside(&tally, call->arena, &r->rows, report);
	return 0;
}

static int
compare_names(const void *left, const void *right)
{
	const struct series_summary *a = left, *b = right;

	return strcmp(a->name, b->name);
}

static int
cover_matching(struct reporter *r, struct err *err)
{
	struct period period = r->report->period;
	bool matched = !period.pattern;
	struct series_page all;

	if (service_list_all_series(r->call, &all, err) < 0)
		return -1;
	VEC_SORT(&all.series, compare_names);
	VEC_EACH(series, &all.series) {
		if (period.pattern && !pattern_matches(period.pattern, series->name))
			continue;
		matched = true;
		if (cover_series(r, series->name, err) < 0)
			return -1;
	}
	if (period.side_by_side && r->covered.count > SIDE_BY_SIDE_MAX_SERIES)
		return err_set(err, ERR_LIMIT,
		               "at most %d series go side by side; narrow the pattern",
		               SIDE_BY_SIDE_MAX_SERIES);
	return matched ? 0
	               : err_set(err, ERR_NOT_FOUND, "no series matches '%s'; see `lapwing series`",
	                         period.pattern);
}

int
service_report(struct call *call, struct period period, struct period_report *out, struct err *err)
{
	struct reporter reporter = {call, out};
	int result = 0;

	*out = (struct period_report){period};
	if (msec_known(period.until) && period.until <= period.since)
		return err_set(err, ERR_INVALID, "the period must end later than it begins");
	if (str_of(period.pattern).len > SERIES_NAME_MAX_BYTES ||
	    !text_is_clean(str_of(period.pattern)))
		return err_set(err, ERR_INVALID,
		               "a pattern of series is a name in which * stands for any text");
	if (cover_matching(&reporter, err) < 0)
		return -1;
	reporter.share = fair_share(&reporter);
	for (size_t i = 0; i < reporter.covered.count && result == 0; i++) {
		struct arena *scratch = arena_open();

		result = add_series(&reporter, scratch, &reporter.covered.items[i], err);
		arena_close(scratch);
	}
	savings_rank(out);
	return result;
}

/* The report of a period. Its figures come from every run, and its savings from as many as fit. */
#include "store/period.h"

#include "core/base/text.h"
#include "core/period/figures.h"
#include "core/period/savings.h"
#include "server/service/access.h"
#include "server/service/history.h"

enum {
	/* Over all series, so that a report takes about a second however many runs it covers. */
	MOST_STEPS_REPLAYED = 240000,
	/* What loading a run costs, in steps. */
	RUN_OVERHEAD = 20,
};

struct reporter {
	struct call *call;
	struct period_report *report;
	struct map rows;
	int64_t share; /* of MOST_STEPS_REPLAYED, for each series */
};

/* Runs at even distances stand for those between them. */
static int
replay_runs(struct reporter *r, const struct series_record *series, const period_runs *runs,
            struct savings_tally *tally, int64_t *timed, struct err *err)
{
	int64_t cost = 0, wanted, seen = 0;

	VEC_EACH(run, runs) {
		*timed += period_run_is_timed(run);
		cost += period_run_is_timed(run) ? run->step_count + RUN_OVERHEAD : 0;
	}
	wanted = cost <= r->share ? *timed : MAX(*timed * r->share / cost, 1);
	for (size_t i = runs->count; i-- > 0;) {
		struct arena *scratch;
		struct run *run;
		int result;

		if (!period_run_is_timed(&runs->items[i]) ||
		    (seen++ * wanted + *timed / 2) % *timed >= wanted)
			continue;
		scratch = arena_open();
		result = history_load_number(r->call, scratch, series, runs->items[i].number, &run,
		                             err);
		if (result == 0 && run && msec_known(run->duration))
			savings_add_run(tally, run);
		arena_close(scratch);
		if (result < 0)
			return -1;
	}
	return 0;
}

static int
add_series(struct reporter *r, struct arena *scratch, const char *name, struct err *err)
{
	struct call *call = r->call;
	struct period_report *report = r->report;
	struct savings_tally tally = {scratch, report->period.side_by_side};
	int64_t first = INT64_MAX, timed = 0;
	struct series_figures *figures;
	struct series_record series;
	charge_list charges;
	period_runs runs;

	if (store_find_series(call->store, scratch, name, &series, err) < 0 ||
	    store_period_runs(call->store, scratch, &series, report->period, &runs, err) < 0)
		return -1;
	if (runs.count == 0)
		return 0;
	if (tally.with_medians && report->series.count == SIDE_BY_SIDE_MAX_SERIES)
		return err_set(err, ERR_LIMIT,
		               "at most %d series go side by side; narrow the pattern",
		               SIDE_BY_SIDE_MAX_SERIES);
	VEC_EACH(run, &runs)
		first = MIN(first, run->number);
	if (store_charges(call->store, scratch, &series, first, &charges, err) < 0 ||
	    replay_runs(r, &series, &runs, &tally, &timed, err) < 0)
		return -1;
	figures = VEC_PUSH(call->arena, &report->series);
	*figures = figures_of(name, &runs, &charges);
	figures->replayed = tally.runs;
	savings_report(&tally, call->arena, name, timed, report);
	if (tally.with_medians)
		savings_lay_beside(&tally, call->arena, &r->rows, report);
	return 0;
}

static int
compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

int
service_report(struct call *call, struct period period, struct period_report *out, struct err *err)
{
	struct reporter reporter = {call, out};
	struct series_page all;
	text_list names = {0};
	int result = 0;

	*out = (struct period_report){period};
	if (msec_known(period.until) && period.until <= period.since)
		return err_set(err, ERR_INVALID, "the period must end later than it begins");
	if (str_of(period.pattern).len > SERIES_NAME_MAX_BYTES ||
	    !text_is_clean(str_of(period.pattern)))
		return err_set(err, ERR_INVALID,
		               "a pattern of series is a name in which * stands for any text");
	if (service_list_all_series(call, &all, err) < 0)
		return -1;
	VEC_EACH(series, &all.series) {
		if (!period.pattern || pattern_matches(period.pattern, series->name))
			*VEC_PUSH(call->arena, &names) = series->name;
	}
	if (period.pattern && names.count == 0)
		return err_set(err, ERR_NOT_FOUND, "no series matches '%s'; see `lapwing series`",
		               period.pattern);
	VEC_SORT(&names, compare_names);
	reporter.share = MOST_STEPS_REPLAYED / (int64_t)MAX(names.count, 1);
	for (size_t i = 0; i < names.count && result == 0; i++) {
		struct arena *scratch = arena_open();

		result = add_series(&reporter, scratch, names.items[i], err);
		arena_close(scratch);
	}
	savings_rank(out);
	return result;
}

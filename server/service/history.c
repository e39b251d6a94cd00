#include "server/service/history.h"

#include "server/service/access.h"

int
history_find_series(struct call *call, enum role role, const char *name,
                    struct series_record *series, struct err *err)
{
	if (series_check_name(name, err) < 0 || service_authorize(call, role, name, err) < 0)
		return -1;
	return store_find_series(call->store, call->arena, name, series, err);
}

int
history_load_records(struct call *call, const record_list *records, past_runs *runs,
                     struct err *err)
{
	*runs = (past_runs){0};
	VEC_EACH(record, records) {
		struct past_run *past = VEC_PUSH(call->arena, runs);

		past->verdict = record->summary.verdict;
		if (loans_borrow_past(call->loans, call->store, record->body, past, err) < 0)
			return -1;
	}
	return 0;
}

int
history_find_baseline(struct call *call, const struct series_record *series, record_list *records,
                      struct err *err)
{
	struct policy policy = settings_policy(call->arena, call->settings, series->name);

	*records = (record_list){0};
	for (enum run_kind kind = 0; kind < RUN_KIND_COUNT && records->count == 0; kind++) {
		if (store_latest_runs(call->store, call->arena, series, RUNS_PINNED, kind,
		                      MAX_BASELINE_RUNS, records, err) < 0)
			return -1;
		if (records->count == 0 &&
		    store_latest_runs(call->store, call->arena, series, RUNS_WHOLE, kind,
		                      policy.baseline_runs, records, err) < 0)
			return -1;
	}
	return 0;
}

int
history_read(struct call *call, const struct series_record *series, enum run_kind kind,
             const struct policy *policy, struct stored_history *stored, struct err *err)
{
	const int64_t limits[PART_COUNT] = {
		[PART_WHOLE] = policy->baseline_runs + RECENT_RUNS,
		[PART_PARTIAL] = policy->baseline_runs + RECENT_RUNS,
		[PART_PINNED] = MAX_BASELINE_RUNS,
		[PART_COUNTED] = RECENT_RUNS,
	};

	return store_read_history(call->store, call->arena, series, kind, limits, stored, err);
}

int
history_load(struct call *call, const struct stored_history *stored, struct history *history,
             struct err *err)
{
	past_runs *const parts[PART_COUNT] = {
		[PART_WHOLE] = &history->whole,
		[PART_PARTIAL] = &history->partial,
		[PART_PINNED] = &history->pinned,
		[PART_COUNTED] = &history->recent,
	};

	*history = (struct history){.alerts = stored->alerts};
	VEC_EACH(entry, &stored->entries) {
		struct past_run past = {.verdict = entry->verdict};

		if (loans_borrow_past(call->loans, call->store, entry->body, &past, err) < 0)
			return -1;
		*VEC_PUSH(call->arena, parts[entry->part]) = past;
	}
	return 0;
}

int
history_load_alone(struct call *call, const char *name, int64_t number, const struct run **run,
                   struct err *err)
{
	struct run_name wanted = {name, SELECT_NUMBER, number};
	struct run_record *record;

	loans_return(call->loans);
	if (service_find_run(call, wanted, &record, err) < 0)
		return -1;
	return loans_borrow(call->loans, call->store, record->body, run, err);
}

static int
load_numbers(struct call *call, const struct series_record *series, const number_list *numbers,
             past_runs *runs, struct err *err)
{
	record_list records = {0};

	VEC_EACH(number, numbers) {
		struct run_record *record;

		if (store_find_run(call->store, call->arena, series, *number, &record, err) < 0)
			return -1;
		if (record)
			*VEC_PUSH(call->arena, &records) = *record;
	}
	return history_load_records(call, &records, runs, err);
}

int
history_diff_as_judged(struct call *call, const struct series_record *series,
                       const struct run_record *record, struct thresholds thresholds,
                       const struct diff **out, struct err *err)
{
	const struct run *run;
	past_runs baseline;
	struct diff *diff;

	if (loans_borrow(call->loans, call->store, record->body, &run, err) < 0 ||
	    load_numbers(call, series, &record->judged_against, &baseline, err) < 0)
		return -1;
	diff = diff_run(call->arena, baseline_from_past(call->arena, &baseline), run, thresholds);
	diff->verdict = record->summary.verdict;
	diff->reason = record->reason;
	*out = diff;
	return 0;
}

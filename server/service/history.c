#include "server/service/history.h"

static int
add_past_run(struct call *call, const struct run_record *record, past_runs *runs, struct err *err)
{
	struct past_run *past = VEC_PUSH(call->arena, runs);

	past->number = record->summary.number;
	past->verdict = record->summary.verdict;
	return run_cache_get(call->cache, call->store, record, &past->run, err);
}

static int
load_latest(struct call *call, const struct series_record *series, enum run_filter filter,
            enum run_kind kind, int64_t limit, past_runs *runs, struct err *err)
{
	record_list records;

	*runs = (past_runs){0};
	if (store_latest_runs(call->store, call->arena, series, filter, kind, limit, &records,
	                      err) < 0)
		return -1;
	VEC_EACH(record, &records) {
		if (add_past_run(call, record, runs, err) < 0)
			return -1;
	}
	return 0;
}

int
history_load_baseline(struct call *call, const struct series_record *series, past_runs *runs,
                      struct err *err)
{
	*runs = (past_runs){0};
	for (enum run_kind kind = 0; kind < RUN_KIND_COUNT && runs->count == 0; kind++) {
		if (load_latest(call, series, RUNS_WHOLE, kind, DEFAULT_BASELINE_RUNS, runs, err) <
		    0)
			return -1;
	}
	return 0;
}

int
history_load(struct call *call, const struct series_record *series, enum run_kind kind,
             struct history *history, struct err *err)
{
	struct alert_page live;

	*history = (struct history){0};
	if (load_latest(call, series, RUNS_WHOLE, kind, DEFAULT_BASELINE_RUNS, &history->whole,
	                err) < 0 ||
	    load_latest(call, series, RUNS_PARTIAL, kind, DEFAULT_BASELINE_RUNS, &history->partial,
	                err) < 0 ||
	    load_latest(call, series, RUNS_COMPARED, kind, RECENT_RUNS, &history->recent, err) <
	            0 ||
	    store_list_alerts(call->store, call->arena, (struct alert_filter){series->name, true},
	                      (struct page){.limit = PAGE_MAX_ITEMS}, &live, err) < 0)
		return -1;
	VEC_EACH(alert, &live.alerts) {
		if (alert->run_kind == kind)
			*VEC_PUSH(call->arena, &history->alerts) = *alert;
	}
	return 0;
}

int
history_load_numbers(struct call *call, const struct series_record *series,
                     const number_list *numbers, past_runs *runs, struct err *err)
{
	*runs = (past_runs){0};
	VEC_EACH(number, numbers) {
		struct run_record *record;

		if (store_find_run(call->store, call->arena, series, *number, &record, err) < 0 ||
		    (record && add_past_run(call, record, runs, err) < 0))
			return -1;
	}
	return 0;
}

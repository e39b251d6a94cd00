/* A series' baseline: reading it, pinning it, and keeping runs out of it. */
#include <inttypes.h>

#include "core/diff/baseline.h"
#include "server/service/history.h"
#include "server/service/state.h"

/* The runs of the series' deployments or, if it has none, of the next kind of run. */
static int
find_baseline(struct call *call, const struct series_record *series, record_list *records,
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

static int
refuse_no_baseline(const char *name, struct err *err)
{
	return err_set(err, ERR_NOT_FOUND,
	               "the series '%s' has no baseline yet; submit a successful run", name);
}

int
service_get_baseline(struct call *call, const char *name, enum run_kind first_kind,
                     const struct baseline **baseline, struct err *err)
{
	/* A submitter watches its run by it, and gets it in every receipt anyway. */
	enum role role = token_allows(&call->caller, ROLE_SUBMIT, NULL) ? ROLE_SUBMIT : ROLE_READ;
	struct baseline *found = NULL;
	struct series_record series;
	struct series_state state;
	int result;

	if (history_find_series(call, role, name, &series, err) < 0)
		return -1;
	result = state_open_latest(call, &series, first_kind, &state, err) < 0
	                 ? -1
	                 : state_baseline(&state, NULL, &found, err);
	*baseline = found ? baseline_copy(call->arena, found) : NULL;
	state_close(&state);
	if (result < 0)
		return -1;
	return *baseline ? 0 : refuse_no_baseline(name, err);
}

int
service_list_baseline(struct call *call, const char *name, struct run_page *out, struct err *err)
{
	struct series_record series;
	record_list records;

	*out = (struct run_page){0};
	if (history_find_series(call, ROLE_READ, name, &series, err) < 0 ||
	    find_baseline(call, &series, &records, err) < 0)
		return -1;
	VEC_EACH(record, &records)
		*VEC_PUSH(call->arena, &out->runs) = record->summary;
	return 0;
}

static int
find_runs(struct call *call, const char *name, const number_list *numbers, record_list *records,
          struct err *err)
{
	*records = (record_list){0};
	if (numbers->count > MAX_BASELINE_RUNS)
		return err_set(err, ERR_LIMIT, "name at most %d runs", MAX_BASELINE_RUNS);
	VEC_EACH(number, numbers) {
		struct run_record *record;

		if (service_find_run(call, (struct run_name){name, SELECT_NUMBER, *number}, &record,
		                     err) < 0)
			return -1;
		*VEC_PUSH(call->arena, records) = *record;
	}
	return 0;
}

static int
expect_readable(struct call *call, const char *name, const record_list *records, struct err *err)
{
	struct str body;

	VEC_EACH(record, records) {
		if (service_get_body(call, name, record, &body, err) < 0)
			return -1;
	}
	return 0;
}

static int
pin(struct call *call, const struct series_record *series, record_list *records, struct err *err)
{
	if (records->count == 0 && find_baseline(call, series, records, err) < 0)
		return -1;
	if (records->count == 0)
		return refuse_no_baseline(series->name, err);
	if (expect_readable(call, series->name, records, err) < 0 ||
	    store_unpin_all(call->store, series, err) < 0)
		return -1;
	VEC_EACH(record, records) {
		const struct run_summary *run = &record->summary;

		if (run->outcome != RUN_OK || run->step_count == 0)
			return err_set(err, ERR_INVALID, "cannot pin %s@%" PRId64 ": it %s",
			               series->name, run->number,
			               run->outcome == RUN_OK ? "changed nothing"
			                                      : "did not succeed");
		if (store_set_pinned(call->store, record, err) < 0)
			return -1;
	}
	return store_forget_accepted(call->store, series, err);
}

static int
set_excluded(struct call *call, const record_list *records, bool excluded, struct err *err)
{
	if (records->count == 0)
		return err_set(err, ERR_INVALID, "name the runs, such as SERIES@7");
	VEC_EACH(record, records) {
		if (store_set_excluded(call->store, record, excluded, err) < 0)
			return -1;
	}
	return 0;
}

int
service_change_baseline(struct call *call, const char *name, enum baseline_action action,
                        const number_list *numbers, struct err *err)
{
	struct series_record series;
	record_list records;

	if (history_find_series(call, ROLE_ADMIN, name, &series, err) < 0 ||
	    find_runs(call, name, numbers, &records, err) < 0 ||
	    store_revise_series(call->store, &series, true, err) < 0)
		return -1;
	call_log(call, "the baseline of %s was changed", name);
	switch (action) {
	case BASELINE_PIN:
		return pin(call, &series, &records, err);
	case BASELINE_UNPIN:
		if (records.count > 0)
			return err_set(
				err, ERR_INVALID,
				"unpin takes the series alone; to change the pins, pin again");
		return store_unpin_all(call->store, &series, err);
	case BASELINE_EXCLUDE:
		return set_excluded(call, &records, true, err);
	case BASELINE_INCLUDE:
		return expect_readable(call, name, &records, err) < 0
		               ? -1
		               : set_excluded(call, &records, false, err);
	}
	return err_set(err, ERR_INVALID, "this server does not know that change; upgrade lapwingd");
}

#include "server/service/resend.h"

#include <inttypes.h>
#include <stdlib.h>

#include "proto/run_id.h"
#include "server/service/history.h"
#include "store/names.h"

enum {
	/* Runs seldom overlap, and each of these is read in full. */
	MOST_OVERLAPPING = 16
};

/* Labels may differ: a resend can come from a later job. */
static bool
has_same_times(const struct run *a, const struct run *b)
{
	if (a->outcome != b->outcome || a->duration != b->duration ||
	    a->steps.count != b->steps.count)
		return false;
	for (size_t i = 0; i < a->steps.count; i++) {
		if (a->steps.items[i].duration != b->steps.items[i].duration)
			return false;
	}
	return true;
}

/* Keys may have gained a command since, but a step's line and its start in time are the log's. */
static struct str
place_of(struct arena *arena, const struct run *run, const struct step *step, bool dated)
{
	return str_of(
		arena_printf(arena, "%" PRIu32 " %" PRId64, step->line,
	                     dated ? msec_add(run->started_at, step->start) : step->duration));
}

/* Naming 0 began a run up to a second early, at a line that was stamped in whole seconds. */
static bool
shares_an_end(const struct run *stored, const struct run *run)
{
	msec end = msec_add(stored->started_at, stored->duration);
	bool found = end == msec_add(run->started_at, run->duration) ||
	             stored->started_at == run->started_at;

	VEC_EACH(step, &run->steps)
		found |= stored->started_at == msec_add(run->started_at, step->start) ||
		         end == msec_add(run->started_at, step_end(step));
	return found;
}

static bool
is_earlier_reading(struct arena *scratch, const struct run *stored, const struct run *run)
{
	bool dated = msec_known(stored->started_at) && msec_known(run->started_at);
	struct map places = {0};

	if (stored->naming >= run->naming ||
	    (dated && stored->steps.count == 0 && !shares_an_end(stored, run)))
		return false;
	VEC_EACH(step, &run->steps)
		*map_slot_borrowed(scratch, &places, place_of(scratch, run, step, dated)) = step;
	VEC_EACH(step, &stored->steps) {
		if (!map_get(&places, place_of(scratch, stored, step, dated)))
			return false;
	}
	return true;
}

struct search {
	struct call *call;
	struct arena *scratch;
	const struct series_record *series;
	text_list names; /* that the series has had */
	struct resend *found;
};

static int
load_found(struct search *search, struct run_record *record, struct err *err)
{
	*search->found = (struct resend){record};
	return record && !record->damaged
	               ? history_load_body(search->call, search->scratch, record->body,
	                                   &search->found->stored, err)
	               : 0;
}

static int
find_by_times(struct search *search, const struct run *run, struct err *err)
{
	struct call *call = search->call;
	record_list near = {0};

	if (msec_known(run->started_at) && msec_known(run->resolution) &&
	    store_runs_started_in(
		    call->store, call->arena, search->series, run->started_at - SECOND,
		    run->started_at + msec_max(run->duration, 0), MOST_OVERLAPPING, &near, err) < 0)
		return -1;
	VEC_EACH(other, &near) {
		if (load_found(search, other, err) < 0)
			return -1;
		if (search->found->stored &&
		    is_earlier_reading(search->scratch, search->found->stored, run))
			return 0;
	}
	return load_found(search, NULL, err);
}

/* `identity` may be NULL. */
static int
find_by_id(struct search *search, const char *id, const char *identity, struct err *err)
{
	struct call *call = search->call;
	struct run_record *record;

	if (store_find_run_by_uid(call->store, call->arena, search->series, id, &record, err) < 0)
		return -1;
	for (size_t i = 0; identity && !record && i < search->names.count; i++) {
		const char *other =
			run_id_of_log(search->scratch, search->names.items[i], identity, NULL);

		if (strcmp(other, id) != 0 &&
		    store_find_run_by_uid(call->store, call->arena, search->series, other, &record,
		                          err) < 0)
			return -1;
	}
	return load_found(search, record, err);
}

/* Of a damaged run only the summary is left. */
static bool
is_same_run(struct arena *scratch, const struct resend *found, const struct run *run)
{
	const struct run_summary *summary = &found->record->summary;

	if (!found->stored)
		return summary->outcome == run->outcome && summary->duration == run->duration &&
		       summary->step_count == (int64_t)run->steps.count;
	return has_same_times(found->stored, run) ||
	       (runs_differ_in_naming(found->stored, run) &&
	        is_earlier_reading(scratch, found->stored, run));
}

int
resend_find(struct call *call, struct arena *scratch, const struct series_record *series,
            const struct submission *submission, const struct run *run, struct resend *found,
            struct err *err)
{
	struct search search = {call, scratch, series, .found = found};

	if ((submission->identity &&
	     store_series_names(call->store, scratch, series, &search.names, err) < 0) ||
	    find_by_id(&search, submission->id, submission->identity, err) < 0)
		return -1;
	if (found->record && !is_same_run(scratch, found, run))
		return err_set(
			err, ERR_CONFLICT, "the id '%s' belongs to %s@%" PRId64 ", which is %s",
			found->record->uid, series->name, found->record->summary.number,
			found->stored ? "a different run; pass another --id"
				      : "damaged and may be a different run; delete it, or pass "
					"another --id");
	if (found->record || !submission->former_id)
		return 0;
	if (find_by_id(&search, submission->former_id, submission->former_identity, err) < 0)
		return -1;
	return found->stored && found->stored->naming < run->naming
	               ? 0
	               : find_by_times(&search, run, err);
}

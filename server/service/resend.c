#include "server/service/resend.h"

#include <inttypes.h>
#include <stdlib.h>

#include "server/service/history.h"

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

static int
find_by_times(struct call *call, struct arena *scratch, const struct series_record *series,
              const struct run *run, struct run_record **record, struct run **stored,
              struct err *err)
{
	record_list near;

	if (!msec_known(run->started_at) || !msec_known(run->resolution))
		return 0;
	if (store_runs_started_in(call->store, call->arena, series, run->started_at - SECOND,
	                          run->started_at + msec_max(run->duration, 0), MOST_OVERLAPPING,
	                          &near, err) < 0)
		return -1;
	VEC_EACH(other, &near) {
		if (history_load_body(call, scratch, other->body, stored, err) < 0)
			return -1;
		if (is_earlier_reading(scratch, *stored, run)) {
			*record = other;
			return 0;
		}
	}
	return 0;
}

static int
find_by_id(struct call *call, struct arena *scratch, const struct series_record *series,
           const char *id, struct run_record **record, struct run **stored, struct err *err)
{
	if (store_find_run_by_uid(call->store, call->arena, series, id, record, err) < 0)
		return -1;
	return *record ? history_load_body(call, scratch, (*record)->body, stored, err) : 0;
}

int
resend_find(struct call *call, struct arena *scratch, const struct series_record *series,
            const struct submission *submission, const struct run *run, struct run_record **record,
            struct run **stored, struct err *err)
{
	if (find_by_id(call, scratch, series, submission->id, record, stored, err) < 0)
		return -1;
	if (*record && !has_same_times(*stored, run) &&
	    !(runs_differ_in_naming(*stored, run) && is_earlier_reading(scratch, *stored, run)))
		return err_set(err, ERR_CONFLICT,
		               "the id '%s' belongs to %s@%" PRId64
		               ", which is a different run; pass another --id",
		               (*record)->uid, series->name, (*record)->summary.number);
	if (*record || !submission->former_id)
		return 0;
	if (find_by_id(call, scratch, series, submission->former_id, record, stored, err) < 0)
		return -1;
	if (*record && (*stored)->naming < run->naming)
		return 0;
	*record = NULL;
	return find_by_times(call, scratch, series, run, record, stored, err);
}

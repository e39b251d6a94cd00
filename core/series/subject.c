#include "core/series/subject.h"

#include "core/stats/change.h"

uint32_t
trial_number(const struct comparison *c, int64_t run)
{
	const struct tracks *earlier = c->event->earlier;
	size_t place = 0;

	while (earlier && place < earlier->column_count && earlier->columns[place].run < run)
		place++;
	return (uint32_t)(c->event->number + (int64_t)place);
}

static void
append(struct sample *sample, const struct reading *readings, size_t count)
{
	memcpy(sample->items + sample->count, readings, count * sizeof(*readings));
	sample->count += count;
}

static void
step_readings(const struct comparison *c, const struct subject *subject, struct sample *sample)
{
	const struct track *pinned = tracks_find(c->series->pinned, subject->key);
	const struct track *own = tracks_find(c->event->earlier, subject->key),
			   *recent = subject->recent;
	size_t from = 0, to = recent ? recent->count : 0;

	if (pinned) {
		append(sample, pinned->readings, sample->pinned = pinned->count);
		/* Few enough that even a slow change can begin right after the pins. */
		from = to - MIN(to, CHANGE_LONGEST - TRIAL_RUNS - 1);
		while (from < to &&
		       recent->readings[from].run <= pinned->readings[pinned->count - 1].run)
			from++;
	}
	if (from < to)
		append(sample, recent->readings + from, to - from);
	for (size_t i = 0; own && i < own->count; i++) {
		append(sample, &own->readings[i], 1);
		sample->items[sample->count - 1].run = trial_number(c, own->readings[i].run);
	}
	/* With no steps in it now, as in a job whose log is lost, it stands for those it once had.
	 */
	if (subject->seen && profile_timing(c->now->profile, subject->seen->step)->leaf) {
		for (size_t i = 0; i < sample->count; i++)
			sample->items[i].time = sample->items[i].duration & READING_MAX_MS;
	}
	if (subject->seen) {
		append(sample, &subject->seen->reading, 1);
		sample->items[sample->count - 1].run = (uint32_t)comparison_own_peer(c)->column.run;
	}
}

/* A larger run has more pauses, so idle time is compared between runs of about the same size. */
static msec
peer_reading(const struct comparison *c, const struct subject *subject, const struct peer_run *peer)
{
	int64_t steps = c->now->column.steps;

	if (!subject->key)
		return peer->same_work ? peer->total : MSEC_UNKNOWN;
	return !peer->named_otherwise && peer->column.steps * 2 > steps &&
	                       peer->column.steps < steps * 2
	               ? peer->column.idle
	               : MSEC_UNKNOWN;
}

static void
run_readings(const struct comparison *c, const struct subject *subject, bool only_at_level,
             struct sample *sample)
{
	VEC_EACH(peer, &c->peers) {
		msec time = peer_reading(c, subject, peer);

		if (time < 0 || time > READING_MAX_MS || (only_at_level && !peer->at_level))
			continue;
		sample_add(sample, peer->column.run, time);
		sample->pinned += peer->pinned;
	}
}

static bool
is_step(const struct subject *subject)
{
	return subject->key && subject->key[0];
}

void
comparison_readings(const struct comparison *c, const struct subject *subject,
                    struct sample *sample)
{
	sample->count = sample->pinned = 0;
	if (is_step(subject))
		step_readings(c, subject, sample);
	else
		run_readings(c, subject, false, sample);
}

/* To a pull request, what its target does now is usual. */
static bool
holds(const struct comparison *c, const struct alert *alert)
{
	return alert && alert_is_live(alert) && c->event->kind != SERIES_TRIAL;
}

bool
change_spares(const struct comparison *c, const struct change_link *change, int64_t run,
              bool pinned)
{
	const struct alert *alert = change->alert;

	if (alert && alert->state == ALERT_DISMISSED)
		return true;
	if (alert && alert->state == ALERT_RESOLVED)
		return pinned || run < change->point->first_run || run > alert->last_slow_run;
	if (holds(c, alert))
		return pinned || run < change->point->first_run;
	/* Pins from before a level give way to it only if a person has accepted it. */
	return run >= change->point->first_run ||
	       (pinned && !alert &&
	        c->series->pinned->columns[c->series->pinned->column_count - 1].run <
	                change->point->first_run);
}

bool
change_is_in_force(const struct change_link *change, const struct sample *sample)
{
	return change->alert || sample_count_before(sample, change->point->first_run) <
	                                sample_count_before(sample, change->point->found_run + 1);
}

static void
keep_learned(const struct comparison *c, const struct subject *subject, struct sample *sample)
{
	for (const struct change_link *change = subject->changes; change; change = change->next) {
		size_t count = 0, pinned = 0;

		if (!change_is_in_force(change, sample))
			continue;
		for (size_t i = 0; i < sample->count; i++) {
			if (!change_spares(c, change, sample->items[i].run, i < sample->pinned))
				continue;
			pinned += i < sample->pinned;
			sample->items[count++] = sample->items[i];
		}
		sample->count = count;
		sample->pinned = pinned;
	}
}

void
comparison_learned(const struct comparison *c, const struct subject *subject, struct sample *sample)
{
	sample->count = sample->pinned = 0;
	if (is_step(subject))
		step_readings(c, subject, sample);
	else
		run_readings(c, subject, !subject->key, sample);
	/* A step's own time changes when the steps in it get names. */
	if (c->named_since > 0 && subject->seen &&
	    !profile_timing(c->now->profile, subject->seen->step)->leaf)
		sample_drop_before(sample, c->named_since);
	keep_learned(c, subject, sample);
}

/* Under pins a dismissed level never becomes usual, so it must be excused for longer. */
static bool
is_dismissal_fresh(const struct comparison *c, const struct alert *alert,
                   const struct sample *sample)
{
	return sample->pinned ? c->event->number - alert->closed_run <= DISMISSAL_RUNS
	                      : sample_count_before(sample, alert->closed_run + 1) > 0;
}

static void
read_changes(const struct comparison *c, struct subject *subject, const struct sample *sample)
{
	const struct alert *previous = NULL;

	for (const struct change_link *change = subject->changes; change; change = change->next) {
		const struct alert *alert = change->alert;
		bool undone = holds(c, alert) || (alert && alert->state == ALERT_RESOLVED);

		if (!subject->holder && !(undone && alert == previous))
			subject->by_changes = undone ? change->point->before : change->point->after;
		previous = alert;
		if (holds(c, alert))
			subject->holder = alert;
		else if (alert)
			subject->since = MAX(subject->since, alert->state == ALERT_RESOLVED
			                                             ? alert->last_slow_run
			                                             : alert->closed_run);
		if (alert && alert->state == ALERT_DISMISSED &&
		    is_dismissal_fresh(c, alert, sample))
			subject->dismissed = change->point->after;
	}
}

static int
trend_of(const struct sample *sample, msec usual)
{
	int over = 0;

	for (size_t back = 1; back <= FEWEST_READINGS && back < sample->count; back++)
		over += COMPARE((msec)sample->items[sample->count - back].time, usual);
	/* In a short track the latest readings have moved the median themselves. */
	if (sample->count > FEWEST_READINGS && sample->count <= (size_t)ARRIVAL_RUNS * 2 &&
	    over >= 0)
		return 1;
	return over / FEWEST_READINGS;
}

void
subject_find_usual(const struct comparison *c, struct subject *subject, const struct sample *sample)
{
	size_t to = sample_count_before(sample, c->event->number),
	       from = sample_usual_range(sample, &to, c->series->policy);
	msec durations[SAMPLE_MAX], room[SAMPLE_MAX];
	bool all_own = true;

	read_changes(c, subject, sample);
	for (size_t i = from; i < to; i++) {
		durations[to - 1 - i] = sample->items[i].duration;
		all_own &= sample->items[i].duration == sample->items[i].time;
	}
	subject->spread = spread_of(durations, to - from, room, &subject->usual_duration);
	subject->usual = all_own ? subject->usual_duration : sample_median(sample, from, to);
	if (from == to)
		subject->usual = subject->by_changes;
	subject->trend = subject->holder || !msec_known(subject->usual)
	                         ? 0
	                         : trend_of(sample, subject->usual);
}

struct subject
subject_new(const struct comparison *c, const char *key)
{
	return (struct subject){
		.key = key,
		.recent = key ? tracks_find(c->series->recent, key) : NULL,
		.changes = map_get(&c->changes, str_of(key ? key : TOTAL_SLOT)),
		.since = c->event->kind == SERIES_TRIAL ? c->event->number - 1 : 0,
		.dismissed = MSEC_UNKNOWN,
		.by_changes = MSEC_UNKNOWN,
		.ignored = key && key[0] &&
	                   any_pattern_matches(&c->series->policy->ignored_steps, key)};
}

struct subject
comparison_subject(const struct comparison *c, const char *key)
{
	const struct subject *own = key ? map_get(&c->by_key, str_of(key)) : NULL;
	struct subject subject;
	struct sample sample;

	if (!key || !key[0])
		return key ? c->idle : c->total;
	if (own)
		return *own;
	subject = subject_new(c, key);
	comparison_learned(c, &subject, &sample);
	subject_find_usual(c, &subject, &sample);
	return subject;
}

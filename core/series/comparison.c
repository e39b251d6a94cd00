#include "core/series/comparison.h"

#include <math.h>

#include "core/profile/retime.h"
#include "core/stats/change.h"

#define TOTAL_SLOT "\n"

enum {
	/* A run is compared if so many of its steps have a usual time, or a quarter of them. */
	FEWEST_KNOWN = 3,
	/* A series is steady if so many runs did the same work, or all of a younger one's. */
	STEADY_RUNS = 16,
	/* In any other series it takes so many runs of the same work to say what is usual. */
	TELLING_PEERS = 8,
};

double
level_of(msec time)
{
	return log1p((double)time / SECOND);
}

void
sample_add(struct sample *sample, int64_t run, msec time)
{
	uint32_t kept = (uint32_t)MIN(time, READING_MAX_MS);

	sample->items[sample->count++] =
		(struct reading){(uint32_t)MAX(run, 0), kept & READING_MAX_MS, true, kept};
}

void
sample_drop_before(struct sample *sample, int64_t run)
{
	size_t count = sample_count_before(sample, run);

	sample->count -= count;
	sample->pinned -= MIN(sample->pinned, count);
	memmove(sample->items, sample->items + count, sample->count * sizeof(*sample->items));
}

size_t
sample_count_before(const struct sample *sample, int64_t run)
{
	size_t count = sample->count;

	while (count > 0 && sample->items[count - 1].run >= run)
		count--;
	return count;
}

msec
sample_median(const struct sample *sample, size_t from, size_t to)
{
	msec times[SAMPLE_MAX];

	for (size_t i = from; i < to; i++)
		times[i - from] = sample->items[i].time;
	return median_of(times, to - from);
}

msec
sample_latest(const struct sample *sample)
{
	return sample_median(sample, sample->count - MIN(sample->count, FEWEST_READINGS),
	                     sample->count);
}

size_t
sample_usual_range(const struct sample *sample, size_t *to, const struct policy *policy)
{
	if (sample->pinned == 0)
		return *to - MIN(*to, (size_t)policy->baseline_runs);
	*to = MIN(*to, sample->pinned);
	return 0;
}

msec
sample_usual(const struct sample *sample, size_t to, const struct policy *policy)
{
	size_t from = sample_usual_range(sample, &to, policy);

	return sample_median(sample, from, to);
}

/* A trial's runs lie among its target's, so they are numbered as if they all came last. */
static uint32_t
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
	if (subject->seen) {
		append(sample, &subject->seen->reading, 1);
		sample->items[sample->count - 1].run = (uint32_t)comparison_own_peer(c)->column.run;
	}
}

/* A larger run has more pauses, so idle time is compared between runs of about the same size. */
static msec
peer_reading(const struct comparison *c, const struct subject *subject, const struct peer *peer)
{
	int64_t steps = c->now->column.steps;

	if (!subject->key)
		return peer->same_work ? peer->total : MSEC_UNKNOWN;
	return peer->column.steps * 2 > steps && peer->column.steps < steps * 2 ? peer->column.idle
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

/* Whether a change point leaves the reading of `run` to be learned from. */
static bool
spares(const struct comparison *c, const struct change_link *change, int64_t run, bool pinned)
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

/* A level that nobody accepted falls with its runs, if they are excluded or deleted. */
static bool
is_in_force(const struct change_link *change, const struct sample *sample)
{
	return change->alert || sample_count_before(sample, change->point->first_run) <
	                                sample_count_before(sample, change->point->found_run + 1);
}

static void
keep_learned(const struct comparison *c, const struct subject *subject, struct sample *sample)
{
	for (const struct change_link *change = subject->changes; change; change = change->next) {
		size_t count = 0, pinned = 0;

		if (!is_in_force(change, sample))
			continue;
		for (size_t i = 0; i < sample->count; i++) {
			if (!spares(c, change, sample->items[i].run, i < sample->pinned))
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
	if (sample->count > FEWEST_READINGS && sample->count <= ARRIVAL_RUNS * 2 && over >= 0)
		return 1;
	return over / FEWEST_READINGS;
}

/* `sample` is its learned readings. */
static void
find_usual(const struct comparison *c, struct subject *subject, const struct sample *sample)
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

static struct subject
new_subject(const struct comparison *c, const char *key)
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
	const struct subject *own = !key      ? &c->total
	                            : !key[0] ? &c->idle
	                                      : map_get(&c->by_key, str_of(key));
	struct subject subject;
	struct sample sample;

	if (own)
		return *own;
	subject = new_subject(c, key);
	comparison_learned(c, &subject, &sample);
	find_usual(c, &subject, &sample);
	return subject;
}

static void
index_changes(struct comparison *c)
{
	for (size_t i = c->series->changes.count; i-- > 0;) {
		const struct change_point *point = &c->series->changes.items[i];
		void **slot = map_slot_borrowed(c->arena, &c->changes,
		                                str_of(point->key ? point->key : TOTAL_SLOT));
		struct change_link change = {
			point, alerts_find(&c->series->alerts, point->alert_id), *slot};

		*slot = arena_copy(c->arena, &change, 1, sizeof(change));
	}
}

static void
add_peers(struct comparison *c, const struct tracks *tracks, size_t most)
{
	for (size_t i = tracks ? tracks->column_count - MIN(tracks->column_count, most) : 0;
	     tracks && i < tracks->column_count; i++) {
		struct peer peer = {tracks->columns[i], tracks == c->series->pinned,
		                    .at_level = true};

		if (tracks == c->event->earlier)
			peer.column.run = trial_number(c, peer.column.run);
		if (msec_known(peer.column.work) &&
		    (c->peers.count == 0 || peer.column.run > comparison_own_peer(c)->column.run))
			*VEC_PUSH(c->arena, &c->peers) = peer;
	}
}

static void
list_peers(struct comparison *c)
{
	struct peer own = {c->now->column, .at_level = true};

	add_peers(c, c->series->pinned, MAX_BASELINE_RUNS);
	add_peers(c, c->series->recent,
	          c->peers.count ? CHANGE_LONGEST - TRIAL_RUNS - 1 : c->series->recent->kept);
	add_peers(c, c->event->earlier, TRIAL_RUNS);
	own.column.run = trial_number(c, INT64_MAX);
	*VEC_PUSH(c->arena, &c->peers) = own;
	VEC_EACH(peer, &c->peers) {
		peer->total = msec_known(peer->column.wall) ? peer->column.wall : peer->column.work;
		peer->absent = peer->column.work;
		peer->lacking = own.column.work;
	}
}

/* A run in which a step that matters was at another level says nothing of the usual total. */
static void
mark_other_levels(struct comparison *c, const struct subject *subject, const struct sample *all)
{
	for (const struct change_link *change = subject->changes; change; change = change->next) {
		if (change->point->cost == 0 || !is_in_force(change, all))
			continue;
		VEC_EACH(peer, &c->peers)
			peer->at_level &= spares(c, change, peer->column.run, peer->pinned);
	}
}

/* The learned readings leave out an earlier stay that was reverted. */
static size_t
count_arrival(const struct comparison *c, const struct subject *subject, const struct sample *all,
              const struct sample *learned)
{
	size_t count = learned->count;

	if (subject->holder)
		return msec_known(subject->usual) ? 0 : MIN(all->count, c->peers.count);
	if (msec_known(subject->by_changes) || count == 0 || count > ARRIVAL_RUNS ||
	    count >= c->peers.count || learned->items[0].run <= subject->since)
		return 0;
	return learned->items[0].run == c->peers.items[c->peers.count - count].column.run ? count
	                                                                                  : 0;
}

static void
share_with_peers(struct comparison *c, const struct subject *subject, const struct sample *all)
{
	const struct reading *now = &subject->seen->reading, *reading = all->items + all->count;

	for (struct peer *peer = c->peers.items + c->peers.count; peer-- > c->peers.items;) {
		while (reading > all->items && reading[-1].run > peer->column.run)
			reading--;
		if (reading == all->items || reading[-1].run != peer->column.run) {
			peer->newer += subject->arrived ? now->time : 0;
			continue;
		}
		peer->absent -= reading[-1].time;
		peer->lacking -= now->time;
		if (subject->ignored && (reading[-1].critical || now->critical))
			peer->total += msec_max(subject->usual, 0) - reading[-1].time;
	}
}

static void
add_step(struct comparison *c, const struct observed *seen)
{
	struct subject *subject = VEC_PUSH(c->arena, &c->steps);
	struct sample all, learned;

	*subject = new_subject(c, seen->step->key);
	subject->seen = seen;
	*map_slot_borrowed(c->arena, &c->by_key, str_of(subject->key)) = subject;
	comparison_readings(c, subject, &all);
	if (subject->changes)
		comparison_learned(c, subject, &learned);
	find_usual(c, subject, subject->changes ? &learned : &all);
	subject->arrived = count_arrival(c, subject, &all, subject->changes ? &learned : &all);
	c->known += msec_known(subject->usual) || subject->holder;
	share_with_peers(c, subject, &all);
	mark_other_levels(c, subject, &all);
}

/* Work is the same if the steps that only one run has could not reach half of the threshold. */
static bool
is_same_work(const struct comparison *c, const struct peer *peer, bool but_for_arrivals)
{
	const struct peer *own = comparison_own_peer(c);
	msec newer = but_for_arrivals ? peer->newer : 0;
	double differing = (double)(MAX(peer->absent - newer, 0) + peer->lacking - newer);

	return msec_known(peer->column.wall) == msec_known(own->column.wall) &&
	       differing * 200 <=
	               (double)MIN(peer->total, own->total) * c->series->policy->thresholds.percent;
}

static void
find_same_work(struct comparison *c)
{
	size_t before = 0;

	c->steady = true;
	for (size_t back = 1; back <= MIN(c->peers.count, STEADY_RUNS); back++) {
		const struct peer *peer = &c->peers.items[c->peers.count - back];

		c->steady &= is_same_work(c, peer, true);
		before += !is_same_work(c, peer, false);
	}
	c->steady &= before == 0 || before >= FEWEST_READINGS;
	VEC_EACH(peer, &c->peers)
		peer->same_work =
			peer == comparison_own_peer(c) || is_same_work(c, peer, c->steady);
}

/* A change of the total belongs to the work that its runs did, while those are remembered. */
static const struct change_link *
changes_of_this_work(const struct comparison *c, const struct change_link *change)
{
	bool remembered = false, same_work = false;
	struct change_link own;

	if (!change)
		return NULL;
	VEC_EACH(peer, &c->peers) {
		bool inside = peer->column.run >= change->point->first_run &&
		              peer->column.run <= change->point->found_run;

		remembered |= inside;
		same_work |= inside && peer->same_work;
	}
	own = *change;
	own.next = changes_of_this_work(c, change->next);
	return (remembered ? same_work : c->steady) ? arena_copy(c->arena, &own, 1, sizeof(own))
	                                            : own.next;
}

struct run *
comparison_retime(const struct comparison *c, const msec *growth, double pause_scale)
{
	const struct run *run = c->now->profile->run;
	msec *by_step = ARENA_ARRAY(c->arena, msec, run->steps.count), work = c->now->column.work;
	struct run *retimed;

	for (size_t i = 0; i < c->steps.count; i++) {
		by_step[c->steps.items[i].seen->step - run->steps.items] = growth[i];
		work += growth[i];
	}
	retimed = retime(c->arena, c->now->profile, by_step, pause_scale);
	if (!msec_known(run->duration))
		retimed->duration = work;
	return retimed;
}

struct run *
comparison_at_usual_times(const struct comparison *c, bool with_new_steps)
{
	msec *growth = ARENA_ARRAY(c->arena, msec, c->steps.count), idle = c->now->column.idle;

	VEC_EACH(step, &c->steps) {
		if (msec_known(step->usual) || step->holder || !with_new_steps)
			growth[step - c->steps.items] =
				msec_max(step->usual, 0) - step->seen->reading.time;
	}
	return comparison_retime(c, growth,
	                         c->idle.usual >= 0 && idle > c->idle.usual
	                                 ? (double)c->idle.usual / (double)idle
	                                 : 1);
}

static void
add_run_subjects(struct comparison *c)
{
	struct sample sample;
	size_t peers;

	c->idle = new_subject(c, IDLE_KEY);
	comparison_learned(c, &c->idle, &sample);
	find_usual(c, &c->idle, &sample);
	mark_other_levels(c, &c->idle, &sample);
	c->total = new_subject(c, NULL);
	c->total.changes = changes_of_this_work(c, c->total.changes);
	VEC_EACH(step, &c->steps)
		c->total.since =
			MAX(c->total.since, step->seen->reading.critical ? step->since : 0);
	comparison_learned(c, &c->total, &sample);
	find_usual(c, &c->total, &sample);
	peers = c->total.spread.count;
	c->by_peers = peers >= TELLING_PEERS || (peers > 0 && (c->steady || sample.pinned));
	c->expected = c->by_peers || c->total.holder ? c->total.usual
	                                             : comparison_at_usual_times(c, true)->duration;
}

bool
comparison_has_enough(const struct comparison *c)
{
	return c->peers.items[0].column.run < c->event->number &&
	       (c->known >= FEWEST_KNOWN || c->known * 4 >= c->steps.count);
}

const struct column *
comparison_model(const struct tracks *tracks)
{
	static const struct column none = {0};
	const struct column *end = tracks->column_count ? tracks->columns + tracks->column_count
	                                                : &none,
			    *first = end - MIN(tracks->column_count, TRACK_READINGS),
			    *model = &none;
	int64_t best = 0;

	for (const struct column *column = first; column < end; column++) {
		int64_t steps = 0;

		for (const struct column *other = first; other < end; other++)
			steps += other->keys == column->keys && msec_known(other->work)
			                 ? other->steps
			                 : 0;
		/* A stray log is one run, and small applies are few steps. */
		if (steps > 0 && steps * column->steps >= best) {
			best = steps * column->steps;
			model = column;
		}
	}
	return model;
}

struct comparison *
comparison_make(struct arena *arena, const struct series *series, const struct series_event *event)
{
	struct comparison *c = ARENA_NEW(arena, struct comparison);
	const struct observation *now = event->seen;

	*c = (struct comparison){arena, series, event, now};
	/* Sized at once, as the index points into it. */
	c->steps.items = ARENA_ARRAY(arena, struct subject, c->steps.capacity = now->steps.count);
	map_reserve(arena, &c->by_key, now->steps.count);
	index_changes(c);
	list_peers(c);
	VEC_EACH(seen, &now->steps)
		add_step(c, seen);
	find_same_work(c);
	add_run_subjects(c);
	return c;
}
